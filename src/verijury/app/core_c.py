"""The core C that the provers are given."""

import os
from dataclasses import replace
from pathlib import Path
from typing import Any

from verijury.app.provide import provide
from verijury.app.registry import language_of
from verijury.app.setting import setting
from verijury.c.core import readable_core
from verijury.c.task import CTask
from verijury.core.errors import InputError
from verijury.core.events import ignore
from verijury.core.options import Options
from verijury.core.verdict import Undecided
from verijury.process.meter import interruptible


def to_core(task: str | os.PathLike[str], options: Options | None = None, **changes: Any) -> str:
    """That for the task's first property. Keyword arguments are fields of `Options`. Raises `InputError`."""
    options, path = replace(options or Options(), **changes), Path(task)
    language = language_of(path)
    if language.name != "C":
        raise InputError("only a C program has core C", str(path))
    question = language.ask_all(path, options)[0]
    provide(question.needs, (), options, ignore)
    with setting(options, path, ignore) as context:
        try:
            with interruptible(context.budget):
                loaded = question.load(context.workspace.scratch, context)
                assert isinstance(loaded, CTask)
                return readable_core(loaded, context)
        except Undecided as why:
            raise InputError(why.detail, str(path)) from None
