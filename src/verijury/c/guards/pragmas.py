"""Pragmas. The front end is given none but `pack`, so they are read from the text's directives."""

import re

from verijury.c.analysis.program import Program
from verijury.c.frontend.protocol import Finding

#: The directives other than pragmas that are left in preprocessed text: line markers and `#ident`.
_NO_PRAGMA = r"\d|ident\b"
#: GCC ignores every pragma that it does not know, so only those that change a program's meaning are listed.
_FOLLOWED_BY_GCC = r"weak|redefine_extname|scalar_storage_order|ms_struct|GCC\s+(?:optimize|target)"
_INERT_FOR_GCC = re.compile(rf"\s*#\s*(?:{_NO_PRAGMA}|pragma\s+(?!{_FOLLOWED_BY_GCC}))")
#: Another tool may know more: ESBMC takes `#pragma unroll 2` for a bound. So only the harmless ones are listed.
#: The probe of layouts covers `pack`, and `merger` is a remark of CIL's.
_HARMLESS = r"pack|once|merger|warning|GCC\s+(?:diagnostic|visibility|system_header)"
_INERT_FOR_ANY_TOOL = re.compile(rf"\s*#\s*(?:{_NO_PRAGMA}|pragma\s+(?:{_HARMLESS})\b)")


def meaningful_pragmas(program: Program) -> list[Finding]:
    """The pragmas by which GCC builds another program than core C describes."""
    return _directives_other_than(_INERT_FOR_GCC, program)


def pragmas_that_a_tool_may_follow(program: Program) -> list[Finding]:
    return _directives_other_than(_INERT_FOR_ANY_TOOL, program)


def _directives_other_than(inert: re.Pattern[str], program: Program) -> list[Finding]:
    return [Finding(line.start(), line[0].strip()[:60]) for line in program.directives if not inert.match(line[0])]
