"""String literals and constants that a program may write to, which provers take for ordinary objects."""

import re
from collections.abc import Iterator

from verijury.c.analysis import library
from verijury.c.analysis.bodies import MEMORY
from verijury.c.analysis.effects import Effects
from verijury.c.analysis.lexer import enclosing_call, token_before
from verijury.c.analysis.program import Program
from verijury.c.guards.constructs import Finding
from verijury.c.task import HARNESS, MODELS

_LITERAL = re.compile(r'(?:"\s*"\s*)+')
#: These write through their first argument, or return a pointer into it that is not const.
_UNSAFE = re.compile(r"mem(?:cpy|move|set|chr)|strn?(?:cpy|cat)|strr?chr|strstr|strpbrk|free|realloc")
_COPYING = re.compile(r"mem(?:cpy|move|set)|strn?(?:cpy|cat)")
_CONSTANT = re.compile(r"\bconst\b[\w\s]*?(?:\{[^{}]*\}\s*)?\b(\w+)\s*(?:\[[^\]]*\]\s*)*=")
_TO_MUTABLE = re.compile(r"[(,]\s*+(?![\s\w]*\bconst\b)[\s\w]*\b(?:char|void)\b[\s\w]*[*\[]")


def writable_literals(effects: Effects, only_constants: bool = False) -> Iterator[Finding]:
    """A literal is safe while it is only copied, printed or held as const, or if nothing writes through a pointer."""
    program = effects.program
    own = [item for item in program.live if program.location(item.end - 1).file not in (HARNESS, MODELS)]
    bodies = [body for body in effects.bodies.values() if body.item in own]
    writes = any(body.effect.writes & MEMORY for body in bodies)
    copies = any(_COPYING.fullmatch(_plain(name)) for name in (*program.externals, *program.functions))
    if not (writes or copies):
        return
    code = program.spell_out(" ".join(program.plain[item.body : item.end] for item in own if item.body))
    loses_const = bool(re.search(r"\(\s*(?!const\b)\w[\w\s]*\*\s*\)\s*[^\s0]|str(?:r?chr|str|pbrk)|memchr", code))
    if loses_const:
        constants = (found for item in own for found in _CONSTANT.finditer(program.plain, *program.span(item)))
        for name, declared, is_array in (*((c[1], c.start(1), "[" in c[0]) for c in constants), ("__func__", -1, True)):
            uses = (at for at in program.uses.get(name, ()) if at > declared and program.item_at(at) in own)
            exposed = (at for at in uses if _is_an_address(program, at, at + len(name), is_array))
            yield from ((at, f"the constant {name}, which may be written to") for at in exposed)
    for item in () if only_constants else own:
        for found in _LITERAL.finditer(program.plain, *program.span(item)):
            if not _is_safe(program, found.start(), loses_const):
                yield found.start(), "a string literal that may be written to"


def _is_an_address(program: Program, start: int, end: int, is_array: bool) -> bool:
    plain = program.plain
    if enclosing_call(plain, start) in ("sizeof", *library.OUTPUT, f"{library.MODEL}text", *library.HALTING):
        return False
    is_whole = is_array and not re.compile(r"\s*\[").match(plain, end)
    return token_before(plain, start)[0] == "&" or is_whole or plain.startswith(".", end)


def _plain(name: str) -> str:
    return library.base_name(name.removeprefix(library.MODEL))


def _is_safe(program: Program, offset: int, loses_const: bool) -> bool:
    plain, item = program.plain, program.item_at(offset)
    if token_before(plain, offset)[0] in ("!", "&") and not re.search(r"[^&]&\s*$", plain[offset - 9 : offset]):
        return True
    callee = enclosing_call(plain, offset)
    if callee in program.externals or callee.startswith(library.MODEL) or callee == "sizeof":
        return not (_UNSAFE.fullmatch(_plain(callee)) and token_before(plain, offset)[0] != ",")
    statement = plain[max(plain.rfind(";", item.start, offset) + 1, item.start, min(item.body or 0, offset)) : offset]
    if re.search(r"\bchar\s+\w+\s*(?:\[[^\]]*\]\s*)+=\s*(?:\{[^;=]*)?$", statement) or re.match(
        r'"\s*"\s*\[', plain[offset:]
    ):
        return True
    if loses_const:
        return False
    if function := program.functions.get(callee):
        head = program.spell_out(plain[function.declarators[0].offset : function.body])
        return not (_TO_MUTABLE.search(head) or ";" in head or "..." in head)
    if re.search(r"\breturn\b", statement) and "=" not in statement.replace("==", ""):
        return "const" in program.code[item.start : item.declarators[0].offset]
    return bool(re.search(r"\bconst\s+char\s*\*[\w\s\[\]]*=[^;]*$", statement))
