"""How a prover is to treat each function without a body, and what follows when it meets one."""

import re
from collections.abc import Iterable
from typing import NamedTuple

from verijury.c.analysis import library
from verijury.c.analysis.program import Program
from verijury.core.verdict import Reason, Undecided

ADD_THE_CODE = "add the file that defines it"
_ADVICE = "add the missing code, or pass --assume-harmless if it changes nothing that the program reads"
_EXTERN = re.compile(r"\bextern\b[^;(){}=]*?(?<![\w$])([\w$]++)\s*+(?:\[[^;]*)?[;,]")


class Uses(NamedTuple):
    """How a program uses its functions, beyond calling them by name."""

    addressed: frozenset[str]
    #: The functions without a body that are given a function, which they may call.
    given_functions: frozenset[str]
    #: Those that are harmless only in some programs, and not in this one: `printf` with `%n`, and `atexit`.
    harmful: frozenset[str]


def check_proof(reached: Iterable[str], program: Program, uses: Uses, assume_harmless: bool) -> list[str]:
    """What a proof assumes of the bodyless functions that the prover reached. Raises if it may not."""
    unknown = sorted(name for name in set(reached) if not _is_harmless(name, uses))
    for name in unknown:
        if not _may_be_assumed(name, program, uses):
            raise Undecided(Reason.GUARD, f"it has no trusted model of {name}, which the program calls")
    if unknown and not assume_harmless:
        detail = f"the program calls {', '.join(unknown[:5])}, which has no body and may write anything"
        raise Undecided(Reason.GUARD, detail, _ADVICE)
    return [f"{', '.join(unknown)}: no effect but an arbitrary result (--assume-harmless)"] if unknown else []


def unmodelled(program: Program) -> frozenset[str]:
    """The bodyless functions that a tool can only guess at. They all count if it does not say which it reached."""
    known = library.conventions(program.error_function)
    return frozenset(name for name in program.externals - known if library.base_name(name) not in library.MODELLED)


def check_alarm(reached: Iterable[str], program: Program) -> None:
    """An alarm that no replay confirmed may not rest on a guess at what the C library does."""
    declared = {statement[1] for statement in program.search(_EXTERN)} - {"stdout", "stderr"}
    for name in sorted((set(reached) - library.OUTPUT) | declared):
        if name in library.MODELLED or library.is_builtin(name) or library.in_c_library(name):
            raise Undecided(Reason.GUARD, f"its alarm was not confirmed, and it has no trusted model of {name}")


def _is_harmless(name: str, uses: Uses) -> bool:
    if name in uses.harmful or (name in library.PRINTING and name in uses.addressed):
        return False
    is_known = name in library.HARMLESS or library.base_name(name) in library.EXACT | library.READING
    return is_known or name == "atexit" or name.startswith(library.NONDET)


def _may_be_assumed(name: str, program: Program, uses: Uses) -> bool:
    """The user cannot vouch for what is known to write or jump, or for what is handed a function to call."""
    known = library.CONTROLLING | library.NATIVE | library.MODELLED
    if name in known or library.is_builtin(name) or name.startswith(("pthread_", "sem_")) or name.endswith("scanf"):
        return False
    return name in program.uses and name not in uses.given_functions
