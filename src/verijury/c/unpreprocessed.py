"""Quick looks at a C file as it was saved, before GCC has seen it. Macros and `#if` can mislead each of them."""

import os
import re
from collections.abc import Iterator

from verijury.files.read import without_bom

#: The character literal `'"'` is among these, as its quote would begin a string.
_COMMENT_OR_STRING = re.compile(rb"""/\*.*?(?:\*/|\Z)|//[^\n\r]*|"(?:[^"\\\n]++|\\.)*+"?|'\\?"\'""", re.DOTALL)
#: In text without strings, so that a call of `__assert_fail` begins with a comma.
_ASSERTION = re.compile(rb"\b(?:(?:__CPROVER_|__ESBMC_)?assert\s*\(|__assert_fail\s*\(\s*,)")
_DEFINITION_OF_REACH_ERROR = re.compile(rb"\breach_error\s*\([^()]*\)\s*\{(?:[^{}]++|\{[^{}]*+\})*+\}")
#: Any but a line marker or `#line`. A comment may carry it over several lines.
_DIRECTIVE = re.compile(rb"(?:#|%:)[ \t]*(?![ \t\d]|line\b)(?:[^\n/]++|/\*.*?\*/|/)*+", re.DOTALL)
_QUOTED = re.compile(rb'"([^"\0\n]+)"')
_LIKE_A_FILE_NAME = re.compile(rb"(?<![\w./+-])[\w./+-]+\.[A-Za-z]\w*")
#: What follows the name in a function's definition.
_REST_OF_A_HEAD = re.compile(
    rb"""\)?\s*                                                   # the name may be in parentheses
    \( (?: [^(){};] | \( (?: [^(){};] | \([^(){};]*\) )* \) )* \)  # the parameters, nested up to three deep
    (?: \s*+ \w[\w\s*,\[\]]*+ ; )*+                                # the declarations of old-style parameters
    \s* (?: \#.*\s* )* \{                                          # any directives, and the brace of the body
    """,
    re.VERBOSE,
)


def source_text(content: bytes) -> str:
    """With line feeds, and as Latin-1 like GCC's output, so that a byte beyond ASCII is the same character in both."""
    return without_bom(content).decode("latin-1").replace("\r\n", "\n").replace("\r", "\n")


def without_comments(content: bytes) -> bytes:
    """The code with a space for each comment and each string literal."""
    return _COMMENT_OR_STRING.sub(b" ", without_bom(content))


def defines(content: bytes, function: str) -> bool:
    """Whether the file seems to define the function."""
    name = os.fsencode(function)
    if name not in without_bom(content):
        return False
    code = without_comments(content)
    uses = re.finditer(rb"(?<![\w.>])" + re.escape(name), code)
    return any(_REST_OF_A_HEAD.match(code, use.end()) for use in uses)


def names_reach_error(content: bytes) -> bool:
    if b"reach_error" not in without_bom(content):
        return False
    return re.search(rb"\breach_error\b", without_comments(content)) is not None


def has_assertions(content: bytes) -> bool:
    """An assertion in the body of `reach_error` does not count: it is how SV-COMP's programs define that function."""
    code = _DEFINITION_OF_REACH_ERROR.sub(b"", without_comments(content))
    return _ASSERTION.search(code) is not None


def possible_headers(content: bytes) -> Iterator[str]:
    """Any text in quotes or like a file's name in any directive, as a macro may have it included."""
    joined_lines = re.sub(rb"\\\r?\n", b"", without_bom(content)).replace(b"\r", b"\n")
    for directive in _DIRECTIVE.findall(joined_lines):
        yield from map(os.fsdecode, _QUOTED.findall(directive))
        yield from map(os.fsdecode, _LIKE_A_FILE_NAME.findall(directive))
