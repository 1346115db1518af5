"""What follows for a proof or an alarm when a prover reaches a function without a body.

A prover takes such a function to return any value and to do nothing else.
"""

import re
from collections.abc import Sequence, Set
from typing import Protocol

from verijury.c.analysis import library
from verijury.c.analysis.program import Program
from verijury.core.verdict import Reason, Undecided

#: The declaration of an `extern` variable or array. The group is its name.
_EXTERN_VARIABLE = re.compile(r"\bextern\b[^;(){}=]*?(?<![\w$])([\w$]++)\s*+(?:\[[^;]*)?[;,]")
#: The most functions that a message names.
_MOST_NAMED = 5


class Calls(Protocol):
    """What the typed tree shows of a program's pointers to functions."""

    @property
    def addressed_functions(self) -> Sequence[str]: ...

    @property
    def given_functions(self) -> Sequence[str]: ...


def check_proof(reached: Set[str], program: Program, core: Calls, *, assume_harmless: bool) -> list[str]:
    """What a proof assumes of the bodyless functions that the prover reached. Raises `Undecided` if it may not."""
    opaque = sorted(name for name in reached if not _is_harmless(name, core))
    if not opaque:
        return []
    for name in opaque:
        if not _may_be_assumed_harmless(name, program, core):
            raise Undecided(Reason.GUARD, f"it has no trusted model of {name}, which the program calls")
    if not assume_harmless:
        detail = f"the program calls {', '.join(opaque[:_MOST_NAMED])}, which has no body and may write anything"
        advice = "link the file that defines it, or verify one function with --function, which gives it a stub"
        raise Undecided(Reason.GUARD, detail, advice)
    return [f"{', '.join(opaque)}: no effect but an arbitrary result (--assume-harmless)"]


def check_alarm(reached: Set[str], program: Program) -> None:
    """An alarm that no replay confirmed may not rest on a guess at a function or variable of the C library.

    Output is exempt, with its two streams.
    """
    functions = set(reached) - library.OUTPUT
    variables = {declaration[1] for declaration in program.search(_EXTERN_VARIABLE)} - {"stdout", "stderr"}
    for name in sorted(functions | variables):
        if name in library.MODELLED or library.is_builtin(name) or library.in_c_library(name):
            raise Undecided(Reason.GUARD, f"its alarm was not confirmed, and it has no trusted model of {name}")


def unmodelled(program: Program) -> frozenset[str]:
    """The bodyless functions that a tool can only guess at. They all count if it does not say which it reached."""
    library_calls = program.externals - library.conventions(program.error_function)
    return frozenset(name for name in library_calls if library.base_name(name) not in library.MODELLED)


def _is_harmless(name: str, core: Calls) -> bool:
    """Whether the function is known to change nothing that the program can read."""
    # `printf` writes with `%n`. Core C has a gap before a call that may, but sees no call through a pointer.
    if name in library.PRINTING and name in core.addressed_functions:
        return False
    is_pure = library.base_name(name) in library.EXACT | library.READING
    return is_pure or name in library.HARMLESS or name.startswith(library.NONDET)


def _may_be_assumed_harmless(name: str, program: Program, core: Calls) -> bool:
    """The user cannot vouch for a function that is known to write or jump, or that is handed a function to call."""
    if name in library.CONTROLLING | library.NATIVE | library.MODELLED or library.is_builtin(name):
        return False
    if name.startswith(("pthread_", "sem_")) or name.endswith("scanf"):
        return False
    # A name that is not in the program's text is Verijury's own, such as `__more_than_32_exit_handlers`.
    return name in program.uses and name not in core.given_functions
