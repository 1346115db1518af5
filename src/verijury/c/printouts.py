"""The texts that Verijury makes of a C program, as files to read: its core C, and the harness of a function."""

import os
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from verijury.c.core import readable_core
from verijury.c.definition import SOURCE_LIMIT, define_all
from verijury.c.options import COptions
from verijury.c.preprocess import Preprocessor
from verijury.c.questions import questions
from verijury.c.toolchain import compiler_for
from verijury.core.actor import Context
from verijury.core.errors import UsageError
from verijury.core.options import BaseOptions
from verijury.core.verdict import Undecided
from verijury.files.read import read_raw
from verijury.jury.language import Printout
from verijury.jury.verifier import Verifier


def _core(path: Path, given: BaseOptions, jury: Sequence[Verifier[Any]], folder: Path, context: Context) -> str:
    """That for the task's first property."""
    options = COptions.of(given)
    question = questions(define_all(path, options)[0], options)[0]
    return readable_core(question.load(context.workspace.scratch, context), context)


def _harness(path: Path, given: BaseOptions, jury: Sequence[Verifier[Any]], folder: Path, context: Context) -> str:
    """It includes the source by its path from `folder`."""
    from verijury.c.project.assemble import Project
    from verijury.c.project.sources import OWN_MAIN

    options = COptions.of(given)
    if options.function in (None, "main"):
        raise UsageError("a harness is for --function NAME")
    definition = define_all(path, options)[0]
    try:
        preprocessor = Preprocessor(compiler_for(definition.data_model), context.workspace.scratch, context)
        project = Project(definition, read_raw(definition.source, SOURCE_LIMIT), options, preprocessor)
        source, harness = project.harness()
    except Undecided as undecided:
        raise UsageError(f"no harness can be written: {undecided.detail}") from None
    included = os.path.relpath(source.path, folder)
    if '"' in included or "\n" in included:
        raise UsageError(f"C cannot include a file named {included!r}")
    lines = [
        f"/* A harness that Verijury wrote for {harness.function}. Verify it in the place of the file that it includes."
    ]
    # C has no way to write a variable of another function or file.
    unnamed = {f"{name} has any value": f"{name} has its initial value" for name in harness.open_statics}
    if harness.bounds:
        lines.append("   It assumes that")
        # A bound quotes the user's text, which must not end the comment.
        lines += [f"   - {unnamed.get(bound, bound)}".replace("*/", "* /") for bound in harness.bounds]
    lines += ["*/", f"#define main {OWN_MAIN}", f'#include "{included}"', "#undef main", "", harness.text]
    return "\n".join(lines)


PRINTOUTS = (
    Printout("core", "the core C that the provers read", "only a C program has core C", _core),
    Printout("harness", "the harness of the function", "only a function in C has a harness", _harness),
)
