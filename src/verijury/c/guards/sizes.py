"""Objects too large for a prover that keeps an offset in part of a pointer's bits, where it would wrap."""

import math
import re
from collections.abc import Iterator

from verijury.c.analysis.effects import Effects
from verijury.c.guards.constructs import Finding

_DIMENSIONS = re.compile(r"(?<![\w$])([\w$]++)\s++\**+\s*+[\w$]++\s*+((?:\[[^\]]+\]\s*)+)")
_ELEMENT_BYTES = 16


def large_arrays(effects: Effects, limit: int) -> Iterator[Finding]:
    """Declared arrays that may exceed `limit` bytes. Without pointers they are only indexed, which is exact."""
    program = effects.program
    if not effects.pointers:
        return
    for body in effects.bodies.values():
        yield from ((offset, "pointers beside an array of variable size") for offset in effects.variable_arrays(body))
    for match in program.search(_DIMENSIONS, program.plain):
        if match[1] not in ("return", "else", "sizeof", "do"):
            numbers = [int(n, 0) for n in re.findall(r"\b(?:0[xX][0-9a-fA-F]+|[1-9]\d*)", match[2])]
            if math.prod(numbers) * _ELEMENT_BYTES >= limit or ("<<" in match[2] and max(numbers, default=0) > 12):
                yield match.start(), "pointers beside a very large array"
