"""What a proof of each property needs beyond the general guards, and when a property needs no prover."""

import re
from collections.abc import Iterator, Set

from verijury.c.analysis import library
from verijury.c.analysis.calls import calls_of, printed_texts
from verijury.c.analysis.program import Program
from verijury.c.frontend.protocol import Finding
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
_UNCHECKED_READERS = frozenset(
    {"fopen", "fclose", "getc", "fgetc", "strspn", "strcspn", "strnlen", "atoi", "atol", "atoll"}
)
#: These may wait for input for ever.
_BLOCKING = frozenset({"getchar", "getc", "fgetc"})
#: These divide, although the text has no operator for it.
_DIVIDING = frozenset({"div", "ldiv", "lldiv"})
#: These hide no division, shift, assertion or thread. Among them, only `library.ALLOCATING` allocate.
_KNOWN = (library.NATIVE | library.HARMLESS | library.HALTING.keys() | {library.ASSUME}) - _DIVIDING
_DIVISION_OPERATOR = re.compile(r"[/%]")
_SHIFT_OPERATOR = re.compile(r"<<|>>")


def absent_construct(task: CTask) -> str | None:
    """What the property is about, if the program has none of it. Assembly or an unknown function could hide any."""
    program = task.program
    if _has_assembly(program) or not calls_only_known_functions(program):
        return None
    if task.property_name == DIVISION and not any(program.search(_DIVISION_OPERATOR)):
        return "division"
    if task.property_name == SHIFTS and not any(program.search(_SHIFT_OPERATOR)):
        return "shift"
    if task.property_name == ASSERTIONS and program.error_function not in program.uses:
        return "assertion"
    if task.property_name == CLEANUP and _library_calls(program) <= _KNOWN - library.ALLOCATING:
        return "allocation"
    if task.property_name == RACES and _library_calls(program) <= _KNOWN:
        return "threads"
    return None


def calls_only_known_functions(program: Program) -> bool:
    return _library_calls(program) <= _KNOWN | library.THREADS


def _library_calls(program: Program) -> set[str]:
    return {library.base_name(name) for name in program.externals if not name.startswith(library.NONDET)}


def _has_assembly(program: Program) -> bool:
    functions = (item for item in program.live if item.body)
    return any(extension.kind == "asm" for function in functions for extension in program.extensions(function))


def find_gaps(
    task: CTask, reached: Set[str], addressed: Set[str], modelled: Set[str] = frozenset()
) -> Iterator[Finding]:
    """The places at which the property could be violated without a prover seeing it.

    `reached` are the bodyless functions that the prover reached, and `addressed` the functions whose address is taken.
    The prover checks the arguments of the `modelled` functions itself.
    """
    program = task.program
    if task.property_name == UNREACH:
        if task.checks.minds_assertions:
            yield from _unchecked_assertions(program)
        return
    # Any code may violate the other properties, so a function that only reads is no longer harmless.
    for name in sorted(_functions_beyond_a_proof(task.property_name) & program.externals - modelled):
        yield _at_last_use(program, name, f"the call of {name}")
    if task.property_name in (MEMORY, DEFINED):
        yield from _unchecked_output(program, reached, addressed)
    yield from _changes_of_errno(program, reached)
    if task.property_name == MEMORY:
        yield from _undefined_arrays(program)
    if task.property_name == CLEANUP or (task.property_name == MEMORY and task.checks.tracks):
        yield from _pointers_to_allocators(program, addressed)


def _unchecked_assertions(program: Program) -> Iterator[Finding]:
    """For unreach-call a failed assertion only ends the run, which a user who named no property does not expect."""
    for at in program.uses.get(FAILED_ASSERTION, ()):
        function = program.location(at).function
        if function is not None and function != program.error_function:
            yield Finding(at, "an assertion, which only --property assertions checks")


def _functions_beyond_a_proof(property_name: str) -> set[str]:
    functions: set[str] = set()
    if property_name not in (ASSERTIONS, RACES):
        functions |= library.THREADS
    if property_name in (MEMORY, DEFINED):
        functions |= _UNCHECKED_READERS
    if property_name == TERMINATION:
        functions |= _BLOCKING
    return functions


def _unchecked_output(program: Program, reached: Set[str], addressed: Set[str]) -> Iterator[Finding]:
    """`models/adapt.py` has a model read each text that is printed. It cannot where it does not understand the call."""
    for call, span in printed_texts(program):
        is_checked = span is not None and program.code.startswith(f"{library.MODEL}text", *span)
        if call.name in reached and not is_checked:
            yield Finding(call.start, f"what {call.name} reads")
    for name in sorted(library.OUTPUT & addressed):
        yield _at_last_use(program, name, f"a pointer to {name}")


def _changes_of_errno(program: Program, reached: Set[str]) -> Iterator[Finding]:
    """A function that is otherwise harmless may set `errno`, which matters once the program uses that."""
    if f"{library.MODEL}{library.ERRNO}" in program.functions:
        for name in sorted(library.HARMLESS & reached):
            yield _at_last_use(program, name, f"what {name} does to errno")


def _undefined_arrays(program: Program) -> Iterator[Finding]:
    """Only its definition tells how long an array really is."""
    for name, dimensions in program.variables.items():
        if dimensions and program.is_only_declared(name):
            yield _at_last_use(program, name, f"the array {name}, which is not defined")


def _pointers_to_allocators(program: Program, addressed: Set[str]) -> Iterator[Finding]:
    """Core C follows only the blocks from calls by name, so a block from a call through a pointer could leak unseen."""
    for name in sorted(program.externals & {"malloc", "calloc"} & addressed):
        calls = {call.start for call in calls_of(program, name)}
        other_uses = [at for at in program.uses[name] if at not in calls]
        yield Finding(other_uses[-1], f"a pointer to {name}")


def _at_last_use(program: Program, name: str, what: str) -> Finding:
    """The first use of a name is its declaration, which is often in a header."""
    return Finding(program.uses[name][-1], what)
