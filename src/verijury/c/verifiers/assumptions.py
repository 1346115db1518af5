"""What a proof takes for granted, in words for the user."""

import re
from collections.abc import Set

from verijury.c.analysis import library
from verijury.c.analysis.program import Program
from verijury.c.properties import CLEANUP, DEFINED, DIVISION, MEMORY, OVERFLOW, RACES, SHIFTS, UNREACH
from verijury.c.task import CTask

#: It may match too much, which only costs a native search and an assumption that was not needed.
_BEYOND_INTEGERS = re.compile(
    r"""
      [\["']                                                         # an array, a string or a character
    | -> | \.                                                        # a member, or a floating-point constant
    | \(\s*\{                                                        # a statement expression
    | (?: [(,=] | \b(?:void|char|short|int|long|unsigned) ) \s*[*&]  # a pointer
    | \b(?:struct|union|enum|float|double|sizeof|typeof|_Generic)\b
    | \b__(?!VERIFIER)\w+\b                                          # an extension or a built-in function of GCC
    """,
    re.VERBOSE,
)
_ARRAY_OF_ARRAYS = re.compile(r"\]\s*\[")
#: Each of these properties rules out one kind of undefined behaviour.
_ABOUT_UNDEFINED_BEHAVIOUR = (MEMORY, OVERFLOW, DIVISION, SHIFTS, DEFINED, RACES)


def is_elementary(program: Program) -> bool:
    """Whether the program has only integer variables, their operators, inputs and calls of its own functions.

    Every prover is known to model those exactly.
    """
    library_calls = program.externals - library.conventions(program.error_function)
    if any(not name.startswith(library.NONDET) for name in library_calls):
        return False
    for item in program.live:
        is_prototype = not item.body and all(declarator.function for declarator in item.declarators)
        if not is_prototype and _BEYOND_INTEGERS.search(program.code, *program.span(item)):
            return False
    return True


def assumptions_of(task: CTask, reached: Set[str], modelled: Set[str], *, is_elementary: bool) -> list[str]:
    """`reached` are the bodyless functions that the prover reached, and `modelled` those of which it has a model."""
    program = task.program
    called = {library.base_name(name) for name in program.externals}
    assumptions = [f"the data model is {task.compiler.data_model}"]
    if task.property_name in _ABOUT_UNDEFINED_BEHAVIOUR:
        assumptions.append("the program has no other undefined behaviour")
    else:
        assumptions.append("the program has no undefined behaviour")
    if task.property_name == MEMORY:
        assumptions += _limits_of_memory_safety(task, called)
    if called & library.ALLOCATING and task.checks.competition:
        assumptions.append("allocation never returns a null pointer")
    if "pthread_create" in called:
        assumptions.append("threads are sequentially consistent")
    if not is_elementary:
        assumptions.append("no branch depends on the numeric value of an address, or on the sign of a NaN")
    if "volatile" in program.uses:
        assumptions.append("nothing outside the program changes a volatile variable")
    if used_models := sorted((called & modelled) - reached):
        assumptions.append(f"the verifier's models are right for {', '.join(used_models)}")
    if harmless := sorted(reached & library.HARMLESS):
        assumptions.append(f"{', '.join(harmless)}: no effect on the program's memory")
    if task.property_name == UNREACH and program.error_function not in program.uses:
        assumptions.append(f"only a call of {program.error_function} is a failure, and the program has none")
    return assumptions


def _limits_of_memory_safety(task: CTask, called: Set[str]) -> list[str]:
    """What a user may expect a proof of memory safety to rule out, and this one does not."""
    limits = []
    if task.program.records or any(task.program.search(_ARRAY_OF_ARRAYS)):
        limits.append("a pointer into a struct or an array of arrays may be moved within the whole of it")
    if not task.checks.stack:
        limits.append("the stack does not run out, and an array of variable length has a size above 0")
    if not task.checks.tracks and f"{library.FAILING}malloc" in called:
        limits.append(f"a leak is no failure; --property {CLEANUP} looks for those")
    return limits
