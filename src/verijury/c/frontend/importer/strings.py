"""The characters of a string literal, from clang's spelling of it (`StringLiteral::outputString`)."""

import re

from verijury.c.frontend.tree import String
from verijury.c.frontend.types import Array, Integer

_ESCAPES = {"a": 7, "b": 8, "t": 9, "n": 10, "v": 11, "f": 12, "r": 13, "\\": 92, '"': 34}
#: Clang puts `""` between a hexadecimal escape and a digit.
_CHARACTER = re.compile(
    r'\\(?P<octal>[0-7]{3})|\\(?P<hex>x[0-9A-F]+|u[0-9A-F]{4}|U[0-9A-F]{8})|\\(?P<named>.)|""|(?P<plain>.)'
)


def string(spelling: str, unit: Integer) -> String:
    units: list[int] = []
    for found in _CHARACTER.finditer(spelling, spelling.index('"') + 1, len(spelling) - 1):
        if found["plain"]:
            units.append(ord(found["plain"]))
        elif found["named"]:
            units.append(_ESCAPES[found["named"]])
        elif found["octal"]:
            units.append(int(found["octal"], 8))
        elif found["hex"]:
            units += _encoded(int(found["hex"][1:], 16), unit)
    return String(Array(unit, len(units) + 1), (*map(unit.wrapped, units), 0))


def _encoded(code_point: int, unit: Integer) -> tuple[int, ...]:
    if unit.bits == 16 and code_point > 0xFFFF:
        high, low = divmod(code_point - 0x10000, 0x400)
        return 0xD800 + high, 0xDC00 + low
    return (code_point,)
