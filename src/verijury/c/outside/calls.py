"""How a program uses its functions, going by its text, which is all that an outside tool is given."""

import re

from verijury.c.analysis import library
from verijury.c.analysis.bodies import FAILS, INDIRECT, OPAQUE
from verijury.c.analysis.calls import LITERAL
from verijury.c.analysis.effects import Effects
from verijury.c.analysis.lexer import arguments_at, names_in
from verijury.c.analysis.program import Program
from verijury.c.guards.calls import Uses

#: A %n, or an escape that could spell one.
_MAY_WRITE = re.compile(r"%[^A-Za-z%\\]*[hlLqjzZtI]*n|\\(?:[xuU]|0?45|[01][0-7]{2})")
_DECLARED_OR_ASSIGNED = re.compile(r"\s*(?:=([^;]*))?;")


def uses_in_text(effects: Effects) -> Uses:
    program = effects.program
    harmful = {name for name in library.PRINTING if not _only_prints(program, name)}
    # A handler runs last, so it matters only if it can fail.
    if any(effects.of_function(handler).writes & (FAILS | OPAQUE | INDIRECT) for handler in effects.address_taken):
        harmful.add("atexit")
    given = (name for name in program.externals if _is_given_a_function(name, effects))
    return Uses(frozenset(effects.address_taken), frozenset(given), frozenset(harmful))


def _is_given_a_function(name: str, effects: Effects) -> bool:
    program = effects.program
    for offset in program.uses.get(name, ()):
        passed = (name for span in arguments_at(program.code, offset) for name in names_in(program.code, *span))
        if program.item_at(offset).body is not None and effects.address_taken.intersection(passed):
            return True
    return False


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
