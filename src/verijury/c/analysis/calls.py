"""The calls of a function, and the strings that calls print."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from verijury.c.analysis import library
from verijury.c.analysis.lexer import (
    TYPE_WORDS,
    Span,
    arguments_at,
    is_after_member_operator,
    token_before,
    word_before,
)
from verijury.c.analysis.program import Program

OPENING = re.compile(r"\s*\(")
#: One or more string literals, perhaps with casts before them, in code whose literals are masked.
_LITERAL = re.compile(r'\s*(?:\([\w\s*]+\)\s*)*(?:"\s*+"\s*+)++')
_INSIDE_OF_A_STRING = re.compile(r'"((?:[^"\\]++|\\.)*+)"')
_DIRECTIVE = re.compile(r"(?m)^[ \t]*#.*")
_CONVERSION = re.compile(r"%[-+ #0']*(?:\*|\d*)(?:\.(?P<precision>\*|\d*))?(?:hh|ll|[hlLqjzt])?(?P<specifier>.)")
#: `%n` is not among these, as it writes through its argument.
_KNOWN_SPECIFIERS = "%mdiouxXeEfFgGaAcps"
_SPECIFIERS_WITHOUT_ARGUMENT = "%m"
#: A null pointer stands for all streams in `fflush`.
_STANDARD_STREAM = re.compile(r"[\s(]*(?:stdout|stderr|(?:\(\s*void\s*\*\s*\)\s*)?0)[\s)]*")


class _Printer(NamedTuple):
    """Which arguments of a function that prints are its text and its stream, counting from 0."""

    text: int | None = None
    stream: int | None = None


_PRINTERS = {
    "printf": _Printer(text=0),
    "fprintf": _Printer(text=1, stream=0),
    "puts": _Printer(text=0),
    "perror": _Printer(text=0),
    "fputs": _Printer(text=0, stream=1),
    "fputc": _Printer(stream=1),
    "putc": _Printer(stream=1),
    "fflush": _Printer(stream=0),
}


class Call(NamedTuple):
    """It reaches from the name to after the closing parenthesis."""

    name: str
    start: int
    end: int
    arguments: list[Span]


def calls_of(program: Program, name: str) -> Iterator[Call]:
    """The calls that name the function, in the bodies of live functions."""
    code = program.code
    for offset in program.uses.get(name, ()):
        body = program.item_at(offset).body
        if body is None or offset <= body or not OPENING.match(code, offset + len(name)):
            continue
        if _is_after_a_type(code, offset) or is_after_member_operator(code, offset):
            continue
        arguments = arguments_at(code, offset)
        _, closing_parenthesis = arguments[-1]
        yield Call(name, offset, closing_parenthesis + 1, arguments)


def _is_after_a_type(code: str, offset: int) -> bool:
    """Whether the name at `offset` is being declared, as in `int f(` and `char *f(`."""
    word, start = token_before(code, offset)
    if word == "*":
        word = word_before(code, start)
    return word in TYPE_WORDS


def printed_texts(program: Program) -> Iterator[tuple[Call, Span | None]]:
    """Each argument that a call prints as a string, but for literals. None stands for a read that is not understood."""
    for name in program.externals & _PRINTERS.keys():
        for call in calls_of(program, name):
            for string in _reads(program, call):
                if string is None or not _LITERAL.fullmatch(program.code, *string):
                    yield call, string


def _reads(program: Program, call: Call) -> Iterator[Span | None]:
    printer = _PRINTERS[call.name]
    if printer.stream is not None and not _STANDARD_STREAM.fullmatch(program.code, *_argument(call, printer.stream)):
        yield None
    if printer.text is None:
        return
    if call.name in library.PRINTING:
        yield from _reads_of_a_format(program, call, printer.text)
    else:
        yield _argument(call, printer.text)


def _argument(call: Call, position: int) -> Span:
    """An empty span if the call has too few arguments."""
    return call.arguments[position] if position < len(call.arguments) else (0, 0)


def _reads_of_a_format(program: Program, call: Call, position: int) -> Iterator[Span | None]:
    """The argument of each `%s` in the format that is the argument at `position`."""
    start, end = _argument(call, position)
    if not _LITERAL.fullmatch(program.code, start, end):
        yield None
        return
    # A line marker between two literals has a string of its own.
    literals = _DIRECTIVE.sub("", program.text[start:end])
    remaining = iter(call.arguments[position + 1 :])
    for conversion in _CONVERSION.finditer("".join(_INSIDE_OF_A_STRING.findall(literals))):
        specifier = conversion["specifier"]
        # A width or precision that is a `*` takes an argument too.
        needed = conversion[0].count("*")
        if specifier not in _SPECIFIERS_WITHOUT_ARGUMENT:
            needed += 1
        taken = [next(remaining, None) for _ in range(needed)]
        is_wide_string = conversion[0].endswith("ls")
        if specifier not in _KNOWN_SPECIFIERS or None in taken or is_wide_string:
            yield None
        elif specifier == "s":
            # With a precision, the string need not be read to its end.
            yield taken[-1] if conversion["precision"] is None else None
