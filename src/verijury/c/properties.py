"""The properties of a C program, and the files that state them."""

import re
from typing import NamedTuple

from verijury.core.errors import InputError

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

_CHECK = re.compile(r"CHECK\(init\((?P<entry>\w+)\(\)\),LTL\((?P<formula>.*?)\)\)(?=CHECK|$)", re.ASCII)
_NEVER_CALLED = re.compile(r"G!call\((?P<function>\w+)\(\)\)", re.ASCII)
_FORMULAS = {record.formulas: record.name for record in RECORDS if record.formulas}


class Goal(NamedTuple):
    """A property, with the function that may not be called if it is unreach-call."""

    name: str
    function: str = FAILED_ASSERTION


#: What unreach-call means if no file says otherwise.
REACH_ERROR = Goal(UNREACH, "reach_error")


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
    """The property that the text of a property file states. None if it is not one of the `RECORDS`.

    If the `file` is named, raises `InputError` for an entry point that is not supported.
    """
    compact = "".join(text.split())
    checks = list(_CHECK.finditer(compact))
    has_other_text = bool(_CHECK.sub("", compact))
    if not checks or has_other_text:
        return None
    goal = _goal_with([check["formula"] for check in checks])
    if goal and file and (goal.function == "main" or any(check["entry"] != "main" for check in checks)):
        raise InputError("the entry point must be main, and the forbidden function another", file, 1)
    return goal


def _goal_with(formulas: list[str]) -> Goal | None:
    if len(formulas) == 1 and (call := _NEVER_CALLED.fullmatch(formulas[0])):
        return Goal(UNREACH, call["function"])
    name = _FORMULAS.get(tuple(sorted(set(formulas))))
    return Goal(name) if name else None


def is_unreach_call(text: str) -> bool:
    goal = goal_in(text)
    return goal is not None and goal.name == UNREACH
