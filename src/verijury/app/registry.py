"""The languages."""

from collections.abc import Container
from pathlib import Path
from typing import Any

from verijury.c.language import C
from verijury.contracts.language import Contracts
from verijury.core.errors import InputError
from verijury.core.language import Language
from verijury.scr.language import Promela, Scr, Smv

LANGUAGES: tuple[Language[Any], ...] = (C(), Scr(), Promela(), Smv(), Contracts())


def is_jury_of_another_language(names: Container[str], path: Path) -> bool:
    own = {one.name for language in LANGUAGES if path.suffix.lower() in language.suffixes for one in language.verifiers}
    return any(one.name in names and one.name not in own for language in LANGUAGES for one in language.verifiers)


def c_language_for(what: str, path: Path) -> Language[Any]:
    if not isinstance(language := language_of(path), C):
        raise InputError(f"{what} are for C programs only", str(path))
    return language


def language_of(path: Path) -> Language[Any]:
    for language in LANGUAGES:
        if path.suffix.lower() in language.suffixes:
            return language
    known = ", ".join(suffix for language in LANGUAGES for suffix in language.suffixes)
    raise InputError(f"expected a file whose name ends in one of {known}", str(path))
