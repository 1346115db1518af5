"""The languages."""

from pathlib import Path
from typing import Any

from verijury.c.language import C
from verijury.contracts.language import Contracts
from verijury.core.errors import InputError
from verijury.core.language import Language
from verijury.scr.language import Promela, Scr, Smv

LANGUAGES: tuple[Language[Any], ...] = (C(), Scr(), Promela(), Smv(), Contracts())


def language_of(path: Path) -> Language[Any]:
    for language in LANGUAGES:
        if path.suffix.lower() in language.suffixes:
            return language
    known = ", ".join(suffix for language in LANGUAGES for suffix in language.suffixes)
    raise InputError(f"expected a file whose name ends in one of {known}", str(path))
