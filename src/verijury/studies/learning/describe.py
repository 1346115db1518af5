"""The structure of tasks, read from their files without verifying them."""

import os
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import Any, TypeVar

from verijury.core.description import Description
from verijury.core.errors import InputError
from verijury.core.events import Observer, ignore
from verijury.core.verdict import Undecided
from verijury.jury.session import session
from verijury.process.meter import interruptible
from verijury.registry.languages import Options, language_of
from verijury.registry.tools import provide

T = TypeVar("T")


def features(task: str | os.PathLike[str], options: Options | None = None, **changes: Any) -> dict[str, float]:
    """A task's structural features by name. Keyword arguments are fields of `Options`. Raises `InputError`."""
    options = replace(options or Options(), **changes)
    return describe(Path(task), options, lambda description: dict(description.features()))


def describe(path: Path, options: Options, take: Callable[[Description], T], observer: Observer = ignore) -> T:
    """What `take` finds in the description. That counts on demand, so `take` too runs within the limits."""
    language = language_of(path)
    provide({need for question in language.ask_all(path, options) for need in question.needs}, (), options, observer)
    with session(options, path, observer) as context:
        try:
            with interruptible(context.budget):
                return take(language.describe(path, options, context))
        except Undecided as undecided:
            raise InputError("; ".join(filter(None, (undecided.detail, undecided.advice))), str(path)) from None
