"""What a language makes of a file for its verifiers, as a text to read."""

import os
from dataclasses import replace
from pathlib import Path
from typing import Any

from verijury.app.members import chosen_members
from verijury.core.errors import InputError
from verijury.core.events import ignore
from verijury.core.verdict import Undecided
from verijury.jury.session import session
from verijury.process.meter import interruptible
from verijury.registry.languages import Options, language_of, languages
from verijury.registry.tools import provide

File = str | os.PathLike[str]


def printout(name: str, path: Path, options: Options, folder: Path = Path()) -> str:
    """The text of `verify --print-NAME`, if it were saved in `folder`. Raises `InputError` or `UsageError`."""
    language = language_of(path)
    wanted = next((own for own in language.printouts if own.name == name), None)
    if wanted is None:
        refusals = (other.refusal for owner in languages() for other in owner.printouts if other.name == name)
        raise InputError(next(refusals), str(path))
    jury = chosen_members(language, options)
    if wanted.runs_tools:
        provide(language.ask_all(path, options)[0].needs, (), options, ignore)
    with session(options, path, ignore) as context:
        try:
            with interruptible(context.budget):
                return wanted.make(path, options, jury, folder, context)
        except Undecided as undecided:
            raise InputError(undecided.detail, str(path)) from None


def to_core(task: File, options: Options | None = None, **changes: Any) -> str:
    """The core C for the task's first property. Keyword arguments are fields of `Options`. Raises `InputError`."""
    return printout("core", Path(task), replace(options or Options(), **changes))


def harness(task: File, options: Options | None = None, *, folder: File = ".", **changes: Any) -> str:
    """The C program that `verify` checks for `function`. It includes the source by its path from `folder`."""
    return printout("harness", Path(task), replace(options or Options(), **changes), Path(folder))


def to_viper(task: File, options: Options | None = None, **changes: Any) -> str:
    """The Viper of the first variant of the jury. Keyword arguments are fields of `Options`. Raises `InputError`."""
    return printout("viper", Path(task), replace(options or Options(), **changes))
