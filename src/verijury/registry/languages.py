"""The languages: those that are built in, and those of other packages. With them, the options of all as one class."""

import os
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, make_dataclass
from functools import cache
from pathlib import Path
from typing import Any, Self, TypeAlias, cast

from verijury.c.language import C
from verijury.c.options import COptions
from verijury.contracts.language import Contracts
from verijury.contracts.options import ContractOptions
from verijury.core.actor import Actor
from verijury.core.errors import InputError, UsageError
from verijury.jury.external import Outsider
from verijury.jury.language import Language
from verijury.jury.verifier import Verifier
from verijury.scr.language import Promela, Scr, Smv
from verijury.scr.options import PromelaOptions

BUILT_IN: tuple[Language[Any], ...] = (C(), Scr(), Promela(), Smv(), Contracts())
#: That of a tool's description which names none, and the one whose properties a `verijury.toml` names.
DEFAULT = BUILT_IN[0]
ENTRY_POINTS = "verijury.languages"
#: Those that `register_language` has added. Only this process knows them.
REGISTERED: list[Language[Any]] = []
#: A member of a jury as the user gives it: its name or file, a composition, an external tool or an adapter.
Member: TypeAlias = str | os.PathLike[str] | Actor | Outsider | Verifier[Any]


@dataclass(frozen=True, kw_only=True)
class Options(COptions, PromelaOptions, ContractOptions):
    """Each field is the `verijury verify` flag of the same name. Times are seconds."""

    use: Sequence[Member] | Member | None = None

    def __new__(cls, **given: Any) -> Self:
        """With an option of a language that is not among the bases, the instance is of a subclass that has it too."""
        if given.keys() <= cls.__dataclass_fields__.keys():
            return super().__new__(cls)
        return cast(Self, object.__new__(all_options()))


def all_options() -> type[Options]:
    """The class with the options of every language, even those of other packages."""
    further: Iterator[Any] = (language.options for language in languages() if not issubclass(Options, language.options))
    return _with_bases(tuple(dict.fromkeys(further)))


@cache
def _with_bases(further: tuple[type, ...]) -> type[Options]:
    return make_dataclass("Options", [], bases=(Options, *further), frozen=True, kw_only=True) if further else Options


def register_language(language: Language[Any]) -> None:
    """Add a language for this process. For the command, a package names it by an entry point. Raises `UsageError`."""
    if language not in REGISTERED:
        _check_new(language, list(languages()))
        REGISTERED.append(language)


def languages() -> Iterator[Language[Any]]:
    """Entry points are slow to find, so a search that ends at a built-in language does not look for them."""
    yield from BUILT_IN
    yield from REGISTERED
    yield from _of_entry_points()


def language_of(path: Path) -> Language[Any]:
    for language in languages():
        if path.suffix.lower() in language.suffixes:
            return language
    known = ", ".join(suffix for language in languages() for suffix in language.suffixes)
    raise InputError(f"expected a file whose name ends in one of {known}", str(path))


def language_named(name: str) -> Language[Any]:
    for language in languages():
        if language.name.lower() == name.lower():
            return language
    raise UsageError(f"the languages are {', '.join(language.name for language in languages())}; {name!r} is not one")


@cache
def _of_entry_points() -> list[Language[Any]]:
    from importlib.metadata import entry_points

    found: list[Language[Any]] = []
    for entry in entry_points(group=ENTRY_POINTS):
        try:
            language = entry.load()
            language = language() if callable(language) else language
            _check_new(language, [*BUILT_IN, *REGISTERED, *found])
        except Exception as error:
            raise UsageError(f"the language of the plug-in {entry.name} cannot be loaded: {error}") from error
        found.append(language)
    return found


def _check_new(language: object, known: Sequence[Language[Any]]) -> None:
    """A plug-in must not take over the files of another language."""
    if not isinstance(language, Language):
        raise UsageError(f"expected an instance of Language, but was given {type(language).__name__}")
    for other in known:
        if other.name.lower() == language.name.lower():
            raise UsageError(f"there is already a language named {other.name}")
        if taken := set(other.suffixes) & set(language.suffixes):
            raise UsageError(f"{min(taken)} files are already those of {other.name}")
