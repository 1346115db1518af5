"""What a proof of a property other than unreach-call needs beyond the general guards, and when it needs no prover."""

import re
from collections.abc import Iterator, Set

from verijury.c.analysis import library
from verijury.c.analysis.calls import calls_of, printed_texts
from verijury.c.analysis.effects import Effects
from verijury.c.analysis.program import Program
from verijury.c.guards.constructs import Finding
from verijury.c.properties import ASSERTIONS, CLEANUP, DIVISION, MEMORY, RACES, SHIFTS, TERMINATION, UNREACH
from verijury.c.task import CTask

_UNCALLED = frozenset({"constructor", "destructor", "cleanup"})
#: These read through a pointer that nothing checks.
_UNCHECKED = frozenset({"fopen", "fclose", "getc", "fgetc", "strspn", "strcspn", "strnlen", "atoi", "atol", "atoll"})
_TO_INTEGER = re.compile(r"\([\w\s]*(?:ptr_t|size_t|long|int|unsigned)\s*\)[\s(]*(\w+)\b(?!\s*(?:->|[.\[(]))")
_OPERATORS = {DIVISION: (re.compile(r"[/%]"), "division"), SHIFTS: (re.compile(r"<<|>>"), "shift")}


def absent_construct(task: CTask) -> str | None:
    """What the property is about, if the program has none of it."""
    program, name = task.program, task.property_name
    if any(extension.kind == "asm" and item.body for item in program.live for extension in program.extensions(item)):
        return None
    known = (library.NATIVE | library.HARMLESS | library.HALTING.keys() | {library.ASSUME}) - {"div", "ldiv", "lldiv"}
    called = {library.base_name(one) for one in program.externals if not one.startswith(library.NONDET)}
    if not called <= known | library.THREADS:
        return None
    if name in _OPERATORS:
        return None if any(program.search(_OPERATORS[name][0])) else _OPERATORS[name][1]
    if name == ASSERTIONS:
        return None if program.error_function in program.uses else "assertion"
    if name == CLEANUP and called <= known - library.ALLOCATING:
        return "allocation"
    return "threads" if name == RACES and called <= known else None


def find_gaps(task: CTask, effects: Effects, reached: Set[str]) -> Iterator[Finding]:
    """Any code may violate these properties, so none may be skipped. `reached` are functions without a body."""
    program, name = task.program, task.property_name
    if name == UNREACH:
        return
    for item in program.live:
        attributes = (attribute for extension in program.extensions(item) for attribute in extension.attributes)
        yield from ((one.start, f"the attribute {one.name}") for one in attributes if one.name in _UNCALLED)
    unmodelled = {"atexit"} | (_UNCHECKED if name == MEMORY else set()) | (library.THREADS if name != RACES else set())
    unmodelled |= {"getchar", "getc", "fgetc"} if name == TERMINATION else set()
    unmodelled -= library.THREADS if name == ASSERTIONS else set()
    yield from ((program.uses[one][-1], f"the call of {one}") for one in sorted(unmodelled & program.externals))
    if name == MEMORY:
        for call, span in printed_texts(program):
            if call.name in reached and not (span and program.code[slice(*span)].startswith(f"{library.MODEL}text")):
                yield call.start, f"what {call.name} reads"
        yield from ((program.uses[one][-1], f"a pointer to {one}") for one in library.OUTPUT & effects.address_taken)
    if f"{library.MODEL}{library.ERRNO}" in program.functions:
        yield from (
            (program.uses[one][-1], f"what {one} does to errno")
            for one in sorted(library.HARMLESS.intersection(reached))
        )
    for one in (one for one, dimensions in program.variables.items() if dimensions and name == MEMORY):
        yield from [(program.uses[one][-1], f"the array {one}, which is not defined")] * program.is_only_declared(one)
    if name == MEMORY and program.externals & {"free", "realloc"}:
        casts = (cast for cast in program.search(_TO_INTEGER) if cast[1] in effects.pointer_names)
        yield from ((cast.start(), "an address as a number, which a later block may have again") for cast in casts)
    if name == MEMORY:
        from verijury.c.models.members import unchecked_members

        yield from (
            (program.uses[one][-1], f"the members {one}, of which one is open-ended")
            for one in unchecked_members(program)
        )
        yield from ((offset, "a pointer to an array, whose rows no prover keeps apart") for offset in _rows(program))
    if name == CLEANUP or (name == MEMORY and task.checks.tracks):
        for one in program.externals & {f"__builtin_{allocator}" for allocator in ("malloc", "calloc", "realloc")}:
            yield program.uses[one][-1], f"the built-in function {one}"
        for one in program.externals & {"malloc", "calloc"}:
            calls = {call.start for call in calls_of(program, one)}
            if one in effects.address_taken:
                yield next(at for at in reversed(program.uses[one]) if at not in calls), f"a pointer to {one}"
    halting = sum(map(effects.bit, program.externals & library.conventions("") - {program.error_function}))
    for offset, operands in (one for body in effects.bodies.values() for one in body.unordered):
        resolved = [effect for effect in map(effects.resolve, operands) if any(effect)]
        if len(resolved) > 1 and any(effect.calls & halting for effect in resolved):
            yield offset, "an operand that may end the run before another is evaluated"


def _rows(program: Program) -> Iterator[int]:
    for found in program.search(re.compile(r"((?<!\w)\w++|,)[\s*]*+\(\s*\*\s*+\w*\s*\)\s*\["), program.plain):
        yield from [found.start()] * (found[1] not in ("return", "else"))
    for item in program.live:
        head, whole = (
            program.spell_out(program.plain[item.start : end]) for end in (item.body or item.start, item.end)
        )
        if re.search(r"\]\s*\w*\s*\[", head) or re.search(r" \[\]\s*(?:const\s*|\w[^;]*,\s*)?\*", whole):
            yield item.end - 1
