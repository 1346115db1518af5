"""The properties of a C program, and the files that state them."""

import re
from pathlib import Path
from typing import NamedTuple

from verijury.core.errors import InputError
from verijury.files.read import read_text

UNREACH = "unreach-call"
MEMORY = "valid-memsafety"
OVERFLOW = "no-overflow"
DIVISION = "no-division-by-zero"
SHIFTS = "valid-shifts"
DEFINED = "defined-behaviour"
ASSERTIONS = "assertions"
CLEANUP = "valid-memcleanup"
TERMINATION = "termination"
RACES = "no-data-race"


class Record(NamedTuple):
    """All that the command, the reports and the reader of property files know of a property."""

    name: str
    statement: str
    #: Whether ordinary C is checked for it.
    is_default: bool = False
    #: Its formulas in an SV-COMP property file, sorted and without spaces.
    formulas: tuple[str, ...] = ()


#: The defaults are decided in this order. A failure of an early one is the most likely to obscure the others.
RECORDS = (
    Record(UNREACH, "No run calls the error function."),
    Record(
        MEMORY,
        "Every access and every free is valid.",
        is_default=True,
        formulas=("Gvalid-deref", "Gvalid-free", "Gvalid-memtrack"),
    ),
    Record(OVERFLOW, "No signed operation overflows.", is_default=True, formulas=("G!overflow",)),
    Record(DIVISION, "No integer is divided by zero.", is_default=True),
    Record(SHIFTS, "Every shift is defined.", is_default=True),
    Record(
        DEFINED,
        "No uninitialised value is used, and no access, conversion or built-in function is undefined.",
        is_default=True,
    ),
    Record(ASSERTIONS, "No assertion fails.", is_default=True),
    Record(CLEANUP, "Every block is freed.", formulas=("Gvalid-memcleanup",)),
    Record(TERMINATION, "Every run ends.", formulas=("Fend",)),
    Record(RACES, "No two threads race.", formulas=("G!data-race",)),
)
PROPERTIES = tuple(record.name for record in RECORDS)
ORDINARY = tuple(record.name for record in RECORDS if record.is_default)
#: For every property but unreach-call, this is the error function.
FAILED_ASSERTION = "__assert_fail"

_CHECK = re.compile(r"CHECK\(init\((\w+)\(\)\),LTL\((.*?)\)\)(?=CHECK|$)", re.ASCII)
_FORMULAS = {record.formulas: record.name for record in RECORDS if record.formulas}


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
