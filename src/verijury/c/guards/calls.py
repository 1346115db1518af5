"""How a prover is to treat each function without a body, and what follows when it meets one."""

import re
from collections.abc import Iterable

from verijury.c.analysis import library
from verijury.c.analysis.bodies import FAILS, INDIRECT, OPAQUE
from verijury.c.analysis.calls import LITERAL
from verijury.c.analysis.effects import Effects
from verijury.c.analysis.lexer import arguments_at, names_in
from verijury.c.analysis.program import Program
from verijury.core.verdict import Reason, Undecided

ADD_THE_CODE = "add the file that defines it"
_ADVICE = "add the missing code, or pass --assume-harmless if it changes nothing that the program reads"
_EXTERN = re.compile(r"\bextern\b[^;(){}=]*?(?<![\w$])([\w$]++)\s*+(?:\[[^;]*)?[;,]")
#: A %n, or an escape that could spell one.
_MAY_WRITE = re.compile(r"%[^A-Za-z%\\]*[hlLqjzZtI]*n|\\(?:[xuU]|0?45|[01][0-7]{2})")
_DECLARED_OR_ASSIGNED = re.compile(r"\s*(?:=([^;]*))?;")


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
    """Whether each format is known, and without %n, which writes."""
    for offset in program.uses.get(name, []):
        if program.item_at(offset).body is None:
            continue
        arguments = arguments_at(program.code, offset)
        start, end = arguments[min(name == "fprintf", len(arguments) - 1)]
        if not _is_plain_format(program, start, end) and not _holds_plain_formats(program, start, end):
            return False
    return True


def _is_plain_format(program: Program, start: int, end: int) -> bool:
    text = re.sub(r'"\s*"', "", program.text[start:end]).replace("%%", "")
    return bool(LITERAL.fullmatch(program.code, start, end)) and not _MAY_WRITE.search(text)


def _holds_plain_formats(program: Program, start: int, end: int) -> bool:
    """Whether the span is a local pointer that is only declared, given plain formats and used there."""
    name, item = program.code[start:end].strip(), program.item_at(start)
    if name not in program.uses or name in program.variables:
        return False
    for offset in program.uses[name]:
        if item.start <= offset < item.end and not start <= offset < end:
            after = _DECLARED_OR_ASSIGNED.match(program.code, offset + len(name))
            if not after or offset < (item.body or 0):
                return False
            if after[1] is None and not re.search(r"\bchar\b[\w\s]*\*[\w\s]*$", program.code[offset - 60 : offset]):
                return False
            if after[1] is not None and not _is_plain_format(program, *after.span(1)):
                return False
    return True


def _may_be_assumed(name: str, effects: Effects) -> bool:
    """The user cannot vouch for what is known to write or jump, or for what is handed a function to call."""
    program = effects.program
    known = library.CONTROLLING | library.NATIVE | library.MODELLED
    if name in known or name.startswith(("pthread_", "sem_")) or name.endswith("scanf") or name not in program.uses:
        return False
    for offset in program.uses[name]:
        passed = (name for span in arguments_at(program.code, offset) for name in names_in(program.code, *span))
        if program.item_at(offset).body is not None and effects.address_taken.intersection(passed):
            return False
    return True
