"""A function's harness as a file to read and edit."""

import os
from dataclasses import replace
from pathlib import Path
from typing import Any

from verijury.app.setting import setting
from verijury.c.definition import SOURCE_LIMIT, define_all
from verijury.c.preprocess import Preprocessor
from verijury.c.project.assemble import Project
from verijury.c.project.sources import OWN_MAIN
from verijury.c.toolchain import compiler_for
from verijury.core.errors import UsageError
from verijury.core.events import ignore
from verijury.core.options import Options
from verijury.core.verdict import Undecided
from verijury.files.read import read_raw
from verijury.process.meter import interruptible


def harness(
    task: str | os.PathLike[str],
    options: Options | None = None,
    *,
    folder: str | os.PathLike[str] = ".",
    **changes: Any,
) -> str:
    """The C program that `verify` checks for `function`. It includes the source by its path from `folder`."""
    options = replace(options or Options(), **changes)
    if options.function in (None, "main"):
        raise UsageError("a harness is for --function NAME")
    definition = define_all(Path(task), options)[0]
    with setting(options, definition.source, ignore) as context:
        try:
            preprocessor = Preprocessor(compiler_for(definition.data_model), context.workspace.scratch, context)
            raw = read_raw(definition.source, SOURCE_LIMIT)
            with interruptible(context.budget):
                source, made = Project(definition, raw, options, preprocessor).harness()
        except Undecided as why:
            raise UsageError(f"no harness can be written: {why.detail}") from None
    if set(included := os.path.relpath(source.path, folder)) & set('"\n'):
        raise UsageError(f"C cannot include a file named {included!r}")
    lines = [
        f"/* A harness that Verijury wrote for {made.function}. Verify it in the place of the file that it includes."
    ]
    lines += (
        ["   It assumes that", *(f"   - {bound}".replace("*/", "* /") for bound in made.bounds)] if made.bounds else []
    )
    return "\n".join([*lines, "*/", f"#define main {OWN_MAIN}", f'#include "{included}"', "#undef main", "", made.text])
