"""Enumerations. GCC makes one unsigned unless it has a negative value."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from verijury.c.analysis.lexer import NAME, Edit, closing, split
from verijury.c.analysis.program import Program

_ENUM = re.compile(rf"(?<![\w$])enum(?![\w$])\s*({NAME})?(\s*\{{)?")
_SIMPLE = re.compile(rf"\s*(?:{NAME}\s*(?:=\s*(?:-\s*[1-9]\d{{0,8}}|\d{{1,9}}|0[xX][0-9a-fA-F]{{1,7}})\s*)?)?")


class Enum(NamedTuple):
    """`signed` is a guess unless the definition is `simple`: small literal values and no attribute."""

    tag: str | None
    start: int
    end: int
    names: tuple[str, ...]
    signed: bool
    simple: bool


def find_enums(program: Program) -> list[Enum]:
    enums: list[Enum] = []
    for match in program.search(_ENUM, program.plain):
        if match[2]:
            end = closing(program.plain, match.end() - 1)
            parts = [program.plain[a:b] for a, b in split(program.plain, match.end(), end - 1, ",")]
            names = tuple(part.partition("=")[0].strip() for part in parts if part.strip())
            attributed = "__attr" in program.code[match.start() : end] + program.code[end : end + 200].lstrip()[:6]
            repeated = match[1] is not None and any(enum.tag == match[1] for enum in enums)
            simple = not attributed and not repeated and all(map(_SIMPLE.fullmatch, parts))
            signed = any(re.search(r"=[\s(]*[-~]", part) for part in parts)
            enums.append(Enum(match[1], match.start(), end, names, signed, simple))
    return enums


def spell_unsigned(program: Program) -> Iterator[Edit]:
    """Edits that write `unsigned` for each enumerated type that GCC makes so. The constants stay."""
    unsigned = [enum for enum in find_enums(program) if not enum.signed]
    tags = {enum.tag for enum in unsigned} - {None}
    for enum in unsigned:
        if not re.match(r"\s*;", program.plain[enum.end : enum.end + 200]):
            yield enum.start, enum.start, "__typeof__((unsigned) sizeof("
            yield enum.end, enum.end, "))"
    for match in program.search(_ENUM, program.plain):
        if match[1] in tags and not match[2] and not re.match(r"\s*;", program.plain[match.end() : match.end() + 9]):
            yield match.start(), match.end(), "unsigned int"
