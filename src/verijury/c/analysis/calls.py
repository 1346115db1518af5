"""The calls of a function, and the texts that calls print."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from verijury.c.analysis import library
from verijury.c.analysis.lexer import TYPE_WORDS, arguments_at, token_before
from verijury.c.analysis.program import Program

OPENING = re.compile(r"\s*\(")
LITERAL = re.compile(r'\s*(?:\([\w\s*]+\)\s*)*(?:"\s*+"\s*+)++')
_CONVERSION = re.compile(r"%[-+ #0']*(\*|\d*)(?:\.(\*|\d*))?(?:hh|ll|[hlLqjzt])?(.)")
_STREAM = re.compile(r"[\s(]*(?:stdout|stderr|(?:\(\s*void\s*\*\s*\)\s*)?0)[\s)]*")
#: For each function that prints: the places of its text and of its stream.
_PRINTERS = {
    "printf": (0, None), "fprintf": (1, 0), "puts": (0, None), "perror": (0, None), "fputs": (0, 1),
    "fputc": (None, 1), "putc": (None, 1), "fflush": (None, 0),
}  # fmt: skip
Span = tuple[int, int]


class Call(NamedTuple):
    """It reaches from the name to after the closing parenthesis."""

    name: str
    start: int
    end: int
    arguments: list[Span]


def calls_of(program: Program, name: str) -> Iterator[Call]:
    """Those by its name in the bodies of live functions."""
    code = program.code
    for at in program.uses.get(name, ()):
        body = program.item_at(at).body
        before, start = token_before(code, at)
        is_declared = token_before(code, start)[0] in TYPE_WORDS if before == "*" else before in TYPE_WORDS
        is_member = before == "." or code[start - 1 : start + 1] == "->"
        if body is not None and at > body and OPENING.match(code, at + len(name)) and not (is_declared or is_member):
            arguments = arguments_at(code, at)
            yield Call(name, at, arguments[-1][1] + 1, arguments)


def printed_texts(program: Program) -> Iterator[tuple[Call, Span | None]]:
    """The arguments other than literals that are read to their end. None stands for a read that is not understood."""
    for name in program.externals & _PRINTERS.keys():
        for call in calls_of(program, name):
            text, stream = ([*call.arguments, (0, 0), (0, 0)][n] if n is not None else None for n in _PRINTERS[name])
            if stream and not _STREAM.fullmatch(program.code, *stream):
                yield call, None
            spans = _strings(program, call, text) if text and name in library.PRINTING else [text] if text else []
            yield from ((call, span) for span in spans if not span or not LITERAL.fullmatch(program.code, *span))


def _strings(program: Program, call: Call, text: Span) -> Iterator[Span | None]:
    if not LITERAL.fullmatch(program.code, *text):
        yield None
        return
    values = iter(call.arguments[call.arguments.index(text) + 1 :])
    spelled = "".join(re.findall(r'"((?:[^"\\]++|\\.)*+)"', re.sub(r"(?m)^[ \t]*#.*", "", program.text[slice(*text)])))
    for found in _CONVERSION.finditer(spelled):
        taken = [next(values, None) for _ in range(found[0].count("*") + (found[3] not in "%m"))]
        if found[3] not in "%mdiouxXeEfFgGaAcps" or None in taken or found[0].endswith("ls"):
            yield None
        elif found[3] == "s":
            yield taken[-1] if found[2] is None else None
