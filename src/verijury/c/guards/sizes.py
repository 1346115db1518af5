"""Objects too large for a prover that keeps an offset in part of a pointer's bits, where it would wrap."""

import math
import re
from collections.abc import Iterator

from verijury.c.analysis import library
from verijury.c.analysis.effects import Effects
from verijury.c.analysis.lexer import Edit, arguments_at, token_before
from verijury.c.analysis.program import Program
from verijury.c.guards.constructs import Finding

#: Takes a size and returns it. The prover's prelude defines it, with an assertion that the size is small.
CHECKED_SIZE = "__vj_size"
_SIZE_ARGUMENTS = {"malloc": slice(0, 1), "alloca": slice(0, 1), "realloc": slice(1, 2), "calloc": slice(0, 2)}
_OF_A_TYPE = re.compile(r"\s*(?:\([\w\s]+\)\s*)?sizeof\s*\([^()]*\)\s*")
_EFFECT = re.compile(r"(?<!sizeof)(?<!sizeof )(?<=[\w)])\s*\(|\+\+|--|=|\{")
_DIMENSIONS = re.compile(r"(?<![\w$])([\w$]++)\s++\**+\s*+[\w$]++\s*+((?:\[[^\]]+\]\s*)+)")
_ELEMENT_BYTES = 16


def check_allocations(program: Program) -> Iterator[Edit]:
    """Edits that pass each computed size through `CHECKED_SIZE`.

    Where it can, the argument stays as it is written, since a prover takes the object's type from it.
    """
    for name in program.externals:
        which = _SIZE_ARGUMENTS.get(library.base_name(name))
        for offset in program.uses[name] if which else ():
            arguments = arguments_at(program.code, offset)
            spans = arguments[which or slice(0)]
            sizes = [program.code[start:end] for start, end in spans]
            declared = not program.item_at(offset).body or token_before(program.code, offset)[0] == "*"
            if declared or not sizes or not program.code[offset + len(name) :].lstrip().startswith("("):
                continue
            if any(map(_EFFECT.search, sizes)):
                for start, end in spans:
                    yield start, start, f"{CHECKED_SIZE}("
                    yield end, end, ")"
            elif len(sizes) > 1 or not _OF_A_TYPE.fullmatch(sizes[0]):
                product = " * ".join(f"(unsigned long long) (unsigned) ({size})" for size in sizes)
                yield offset, offset, f"({CHECKED_SIZE}({product}), "
                yield arguments[-1][1] + 1, arguments[-1][1] + 1, ")"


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
