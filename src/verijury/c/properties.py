"""The properties of a C program, and the files that state them."""

import re
from pathlib import Path
from typing import NamedTuple

from verijury.core.errors import InputError
from verijury.files.read import read_text

UNREACH, ASSERTIONS = "unreach-call", "assertions"
MEMORY, CLEANUP = "valid-memsafety", "valid-memcleanup"
OVERFLOW, DIVISION, SHIFTS = "no-overflow", "no-division-by-zero", "valid-shifts"
TERMINATION, RACES = "termination", "no-data-race"
DEFINED = "defined-behaviour"
#: What ordinary C is checked for. A failure of an early one is the most likely to obscure the others.
ORDINARY = (MEMORY, OVERFLOW, DIVISION, SHIFTS, DEFINED, ASSERTIONS)
PROPERTIES = (UNREACH, *ORDINARY, CLEANUP, TERMINATION, RACES)
#: For every property but unreach-call, this is the error function.
FAILED_ASSERTION = "__assert_fail"

_CHECK = re.compile(r"CHECK\(init\((\w+)\(\)\),LTL\((.*?)\)\)(?=CHECK|$)", re.ASCII)
_FORMULAS = {
    ("Gvalid-deref", "Gvalid-free", "Gvalid-memtrack"): MEMORY,
    ("Gvalid-memcleanup",): CLEANUP,
    ("G!overflow",): OVERFLOW,
    ("Fend",): TERMINATION,
    ("G!data-race",): RACES,
}


class Goal(NamedTuple):
    """A property, with the function that may not be called if it is unreach-call."""

    name: str
    function: str = FAILED_ASSERTION


class Checks(NamedTuple):
    """Properties that are decided on one preparation of the program.

    Under the `competition`'s rules allocation never fails. `tracks` says that a lost block violates memory safety.
    """

    properties: tuple[str, ...] = (UNREACH,)
    competition: bool = True
    tracks: bool = False
    #: The size of the stack in bytes. Under the competition's rules it has no end, and this is 0.
    stack: int = 0
    #: Whether a proof must not leave out an `assert`, as the user has named no property.
    minds_assertions: bool = False


def goal_in(text: str, file: str = "") -> Goal | None:
    """None if the text is not one of the properties."""
    compact = "".join(text.split())
    found = _CHECK.findall(compact)
    if not found or _CHECK.sub("", compact):
        return None
    call = re.fullmatch(r"G!call\((\w+)\(\)\)", found[0][1], re.ASCII) if len(found) == 1 else None
    name = UNREACH if call else _FORMULAS.get(tuple(sorted({formula for _, formula in found})))
    if name and file and (any(entry != "main" for entry, _ in found) or (call and call[1] == "main")):
        raise InputError("the entry point must be main, and the forbidden function another", file, 1)
    return (Goal(name, call[1]) if call else Goal(name)) if name else None


def goal_of(path: Path) -> Goal | None:
    return goal_in(read_text(path), str(path))
