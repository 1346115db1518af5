"""How a prover is to treat each function without a body, and what follows when it meets one."""

import re
from collections.abc import Iterable

from verijury.c.analysis import library
from verijury.c.analysis.bodies import FAILS, INDIRECT, OPAQUE
from verijury.c.analysis.effects import Effects
from verijury.c.analysis.lexer import closing, split
from verijury.c.analysis.program import Program
from verijury.core.verdict import Reason, Undecided

_ADVICE = "add the missing code, or pass --assume-harmless if it changes nothing that the program reads"
_OUTPUT = frozenset({"puts", "putchar", "fputs", "fputc", "putc", "fflush", "perror"}) | library.PRINTING


def check_proof(reached: Iterable[str], effects: Effects, assume_harmless: bool) -> list[str]:
    """What a proof assumes of the bodyless functions that the prover reached. Raises if it may not."""
    unknown = sorted(name for name in set(reached) if not _is_harmless(name, effects))
    for name in unknown:
        if not _may_be_assumed(name, effects):
            raise Undecided(Reason.GUARD, f"it has no trusted model of {name}, which the program calls")
    if unknown and not assume_harmless:
        detail = f"the program calls {', '.join(unknown[:5])}, which has no body and may write anything"
        raise Undecided(Reason.GUARD, detail, _ADVICE)
    return [f"{', '.join(unknown)}: no effect but an arbitrary result (--assume-harmless)"] if unknown else []


def check_alarm(reached: Iterable[str]) -> None:
    """An alarm that no replay confirmed may not rest on a guess at what the C library does."""
    for name in sorted(set(reached) - _OUTPUT):
        if name in library.MODELLED or library.is_builtin(name) or library.in_c_library(name):
            raise Undecided(Reason.GUARD, f"its alarm was not confirmed, and it has no trusted model of {name}")


def _is_harmless(name: str, effects: Effects) -> bool:
    program = effects.program
    if name.startswith(library.NONDET):
        return True
    if name == "atexit":
        # A handler runs last, so it matters only if it can fail.
        handlers = [effects.of_function(handler) for handler in effects.address_taken]
        return not any(handler.writes & (FAILS | OPAQUE | INDIRECT) for handler in handlers)
    if name in library.PRINTING:
        return name not in effects.address_taken and _only_prints(program, name)
    return name in library.HARMLESS or library.base_name(name) in library.EXACT | library.READING


def _only_prints(program: Program, name: str) -> bool:
    """Whether each format is a literal without %n, which writes."""
    for offset in program.uses.get(name, []):
        if program.item_at(offset).body is None:
            continue
        opening = program.code.index("(", offset)
        arguments = list(split(program.code, opening + 1, closing(program.code, opening) - 1, ","))
        start, end = arguments[min(name == "fprintf", len(arguments) - 1)]
        literal = re.fullmatch(r'\s*(?:\([\w\s*]+\)\s*)*(?:"\s*"\s*)+', program.code[start:end])
        text = re.sub(r'"\s*"', "", program.text[start:end]).replace("%%", "")
        if not literal or re.search(r"%[^A-Za-z]*[hlLqjzZtI\d$]*n|\\(?:[xuU]|0?45|156)", text):
            return False
    return True


def _may_be_assumed(name: str, effects: Effects) -> bool:
    """The user cannot vouch for what is known to write or jump, or for what is handed a function to call."""
    program = effects.program
    known = library.CONTROLLING | library.NATIVE | library.MODELLED
    if name in known or name.startswith(("pthread_", "sem_")) or name.endswith("scanf") or name not in program.uses:
        return False
    for offset in program.uses[name]:
        opening = program.code.find("(", offset)
        arguments = re.findall(r"[\w$]+", program.code[opening : closing(program.code, opening)])
        if program.item_at(offset).body is not None and effects.address_taken.intersection(arguments):
            return False
    return True
