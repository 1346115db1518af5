"""What a proof of a property other than unreach-call needs beyond the general guards, and when it needs no prover."""

import re
from collections.abc import Iterator, Set

from verijury.c.analysis import library
from verijury.c.analysis.calls import calls_of, printed_texts
from verijury.c.analysis.program import Program
from verijury.c.properties import (
    ASSERTIONS,
    CLEANUP,
    DEFINED,
    DIVISION,
    FAILED_ASSERTION,
    MEMORY,
    RACES,
    SHIFTS,
    TERMINATION,
    UNREACH,
)
from verijury.c.task import CTask

#: These read through a pointer that nothing checks.
_UNCHECKED = frozenset({"fopen", "fclose", "getc", "fgetc", "strspn", "strcspn", "strnlen", "atoi", "atol", "atoll"})
_KNOWN = (library.NATIVE | library.HARMLESS | library.HALTING.keys() | {library.ASSUME}) - {"div", "ldiv", "lldiv"}
_OPERATORS = {DIVISION: (re.compile(r"[/%]"), "division"), SHIFTS: (re.compile(r"<<|>>"), "shift")}


def absent_construct(task: CTask) -> str | None:
    """What the property is about, if the program has none of it."""
    program, name = task.program, task.property_name
    if any(extension.kind == "asm" and item.body for item in program.live for extension in program.extensions(item)):
        return None
    if not calls_only_known_functions(program):
        return None
    called = _called(program)
    if name in _OPERATORS:
        return None if any(program.search(_OPERATORS[name][0])) else _OPERATORS[name][1]
    if name == ASSERTIONS:
        return None if program.error_function in program.uses else "assertion"
    if name == CLEANUP and called <= _KNOWN - library.ALLOCATING:
        return "allocation"
    return "threads" if name == RACES and called <= _KNOWN else None


def calls_only_known_functions(program: Program) -> bool:
    return _called(program) <= _KNOWN | library.THREADS


def _called(program: Program) -> set[str]:
    return {library.base_name(one) for one in program.externals if not one.startswith(library.NONDET)}


def find_gaps(task: CTask, reached: Set[str], addressed: Set[str]) -> Iterator[tuple[int, str]]:
    """Any code may violate these properties, so none may be skipped.

    `reached` are functions without a body, and `addressed` the functions whose address is taken.
    """
    program, name = task.program, task.property_name
    if name == UNREACH:
        for at in program.uses.get(FAILED_ASSERTION, ()) if task.checks.minds_assertions else ():
            if program.location(at).function not in (None, program.error_function):
                yield at, "an assertion, which only --property assertions checks"
        return
    unmodelled = set(_UNCHECKED if name in (MEMORY, DEFINED) else ()) | (library.THREADS if name != RACES else set())
    unmodelled |= {"getchar", "getc", "fgetc"} if name == TERMINATION else set()
    unmodelled -= library.THREADS if name == ASSERTIONS else set()
    yield from ((program.uses[one][-1], f"the call of {one}") for one in sorted(unmodelled & program.externals))
    if name in (MEMORY, DEFINED):
        for call, span in printed_texts(program):
            if call.name in reached and not (span and program.code[slice(*span)].startswith(f"{library.MODEL}text")):
                yield call.start, f"what {call.name} reads"
        yield from ((program.uses[one][-1], f"a pointer to {one}") for one in library.OUTPUT & addressed)
    if f"{library.MODEL}{library.ERRNO}" in program.functions:
        yield from (
            (program.uses[one][-1], f"what {one} does to errno")
            for one in sorted(library.HARMLESS.intersection(reached))
        )
    for one in (one for one, dimensions in program.variables.items() if dimensions and name == MEMORY):
        yield from [(program.uses[one][-1], f"the array {one}, which is not defined")] * program.is_only_declared(one)
    if name == CLEANUP or (name == MEMORY and task.checks.tracks):
        for one in program.externals & {"malloc", "calloc"}:
            calls = {call.start for call in calls_of(program, one)}
            if one in addressed:
                yield next(at for at in reversed(program.uses[one]) if at not in calls), f"a pointer to {one}"
