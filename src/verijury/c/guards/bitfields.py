"""The ways in which provers get bit-fields wrong."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from verijury.c.analysis import library
from verijury.c.analysis.declarations import Record
from verijury.c.analysis.effects import Effects
from verijury.c.analysis.lexer import split
from verijury.c.analysis.program import Program
from verijury.c.guards.constructs import Finding

# A long has either size, and whatever straddles the larger unit straddles the smaller.
_UNITS = ((r"\bchar\b|\b_Bool\b", 8), (r"\bshort\b", 16), (r"\b(?:int|long|unsigned|signed|enum)\b", 32))
_INITIALISER = re.compile(r"[=)]\s*\{")


class Member(NamedTuple):
    """`width` is None for an ordinary member, and -1 if it is not a plain decimal. Typedefs are spelled out."""

    offset: int
    declaration: str
    name: str
    width: int | None

    @property
    def unit(self) -> int | None:
        return next((bits for pattern, bits in _UNITS if re.search(pattern, self.declaration)), None)


def wide_fields(effects: Effects) -> Iterator[Finding]:
    """GCC computes in the width of such a field."""
    for field in _all_fields(effects.program):
        computed = field.width == -1 and (field.unit is None or "long" in field.declaration)
        if (computed or (field.width or 0) > 32) and len(effects.program.uses.get(field.name, ())) > 1:
            yield field.offset, "a bit-field that may be wider than int"


def straddling_fields(effects: Effects) -> Iterator[Finding]:
    """GCC moves a field that would cross its storage unit. Only a program that views the bytes can tell."""
    program = effects.program
    casts = program.search(re.compile(r"\*\s*\)\s*[&(A-Za-z_]|\b(?:void|char)\s*\*\s*\w+\s*[=,)]"))
    if not ("union" in program.uses or program.externals & library.WRITING or any(casts)):
        return
    for record in (record for record in program.records if record.keyword == "struct"):
        starts = {0}
        for member in _members(program, record):
            unit = member.unit or 8
            if member.width is None and (member.unit is None or re.search(r"[\[{]", member.declaration)):
                starts = set(range(0, 32, 8))
            elif member.width is None:
                unit = 32 if "*" in member.declaration else unit
                starts = {_round_up(start, unit) + unit for start in starts}
            elif member.width < 0 or any(start % unit + member.width > unit for start in starts):
                yield member.offset, "a bit-field that may cross a storage unit"
                break
            else:
                starts = {start + member.width if member.width else _round_up(start, unit) for start in starts}


def field_arithmetic(effects: Effects) -> Iterator[Finding]:
    program = effects.program
    fields = _all_fields(program)
    if names := "|".join(re.escape(field.name) for field in fields if field.name):
        pattern = re.compile(rf"(?:\.|->)\s*(?:{names})[\s)]*(?:[/%]=|(?:\+\+|--)(?!\s*;))")
        yield from ((match.start(), "arithmetic on a bit-field") for match in program.search(pattern))
    boolean = [field for field in fields if field.unit is None or "_Bool" in field.declaration]
    for match in program.search(_INITIALISER, program.plain) if boolean else ():
        before = program.plain[max(0, match.start() - 200) : match.start() + 1]
        head = program.spell_out(re.split(r"[;{]", before)[-1])
        if program.item_at(match.start()).body != match.end() - 1 and re.search(r"\b(?:struct|union)\b|}", head):
            yield boolean[0].offset, "a _Bool bit-field in a program that initialises structs"


def _round_up(bits: int, unit: int) -> int:
    return -(-bits // unit) * unit


def _all_fields(program: Program) -> list[Member]:
    return [member for record in program.records for member in _members(program, record) if member.width is not None]


def _members(program: Program, record: Record) -> Iterator[Member]:
    plain = program.plain
    if ":" not in plain[record.start : record.end]:
        return
    for start, end in split(plain, plain.index("{", record.start) + 1, record.end - 1, ";"):
        for a, b in split(plain, start, end, ",") if plain[start:end].strip() else ():
            field = re.search(r"((?<![\w$])[\w$]++(?=\s*+:)|(?=:))\s*+:\s*+([^:;{}\]]*+)$", plain[a:b].rstrip())
            width = None if not field else int(field[2]) if re.fullmatch(r"0|[1-9]\d*", field[2]) else -1
            yield Member(a, program.spell_out(plain[start:end]), field[1] if field else "", width)
