"""Pragmas. The front end is given none but `pack`, so they are read from the text's directives."""

import re
from collections.abc import Iterator

from verijury.c.analysis.program import Program
from verijury.c.frontend.protocol import Finding

#: GCC ignores every pragma that it does not know.
_INERT_FOR_GCC = re.compile(
    r"\s*#\s*(?:\d|ident\b|pragma\s+(?!weak|redefine_extname|scalar_storage_order|ms_struct|GCC\s+(?:optimize|target)))"
)
#: Another tool may know more: ESBMC takes `#pragma unroll 2` for a bound. `merger` is a remark of CIL's.
_INERT_FOR_ANY_TOOL = re.compile(
    r"\s*#\s*(?:\d|ident\b|pragma\s+(?:pack|once|merger|warning|GCC\s+(?:diagnostic|visibility|system_header))\b)"
)


def meaningful_pragmas(program: Program) -> Iterator[Finding]:
    return _other_than(_INERT_FOR_GCC, program)


def pragmas_that_a_tool_may_follow(program: Program) -> Iterator[Finding]:
    return _other_than(_INERT_FOR_ANY_TOOL, program)


def _other_than(inert: re.Pattern[str], program: Program) -> Iterator[Finding]:
    return (Finding(line.start(), line[0].strip()[:60]) for line in program.directives if not inert.match(line[0]))
