"""Cutting a text into declarations, and its tables into cells."""

import re
from enum import StrEnum
from typing import NamedTuple

from verijury.core.spelling import nearest
from verijury.scr.reading.grammar import Mistake, Piece
from verijury.scr.spec import Role, TableKind


class Keyword(StrEnum):
    """Those that declare neither a variable nor a table."""

    SPEC = "spec"
    CONST = "const"
    TYPE = "type"
    ASSUME = "assume"
    ASSERT = "assert"


_KEYWORDS: dict[str, Keyword | Role | TableKind] = {
    **{keyword.value: keyword for keyword in Keyword},
    **{role.value: role for role in Role},
    **{kind.value: kind for kind in TableKind},
}
_FIRST_WORD = re.compile(r"\s*(?P<word>\w+|\S)\s*")
#: What `as_text` makes of a byte that is not UTF-8. SCR itself has no use for a backslash.
_ESCAPED_BYTE = re.compile(r"\\x([89a-f][0-9a-f])")


class Declaration(NamedTuple):
    keyword: Keyword | Role | TableKind
    #: What follows the keyword on its line.
    rest: Piece
    #: The cells of each row of a table, with its header and the rule below that.
    rows: list[list[Piece]]


def declarations(text: str, mistakes: list[Mistake]) -> list[Declaration]:
    """A line that cannot be read is added to `mistakes`. The rows that follow it are dropped without more of those."""
    declared: list[Declaration] = []
    #: Where a row goes. It is None if the last declaration was no table.
    rows: list[list[Piece]] | None = None
    for number, line_with_comment in enumerate(text.split("\n"), 1):
        line = line_with_comment.partition("#")[0].rstrip()
        first = _FIRST_WORD.match(line)
        if first is None:
            continue
        keyword = _KEYWORDS.get(first["word"].lower())
        # A row without its first pipe may start with a name that is also a keyword. A declaration then has a colon.
        is_row = "|" in line and (keyword is None or (rows is not None and ":" not in line))
        if escape := _ESCAPED_BYTE.search(line):
            cause = f"the byte 0x{escape[1].upper()} is not UTF-8; save the file as UTF-8"
            mistakes.append(Mistake(cause, number, escape.start() + 1))
            rows = []
        elif is_row and rows is not None:
            is_blank = not line.replace("|", "").strip()
            if not is_blank:
                rows.append(_cells(line, number))
        elif keyword is not None:
            declaration = Declaration(keyword, Piece(line[first.end() :], number, first.end() + 1), rows=[])
            declared.append(declaration)
            rows = declaration.rows if isinstance(keyword, TableKind) else None
        else:
            if is_row:
                cause = "a row must follow `transitions`, `events` or `conditions`"
            else:
                cause = f"{first['word'][:40]!r} starts no declaration{nearest(first['word'], _KEYWORDS)}"
            mistakes.append(Mistake(cause, number, first.start("word") + 1))
            rows = []
    return declared


def _cells(line: str, number: int) -> list[Piece]:
    """The pipes at the ends are optional, as in Markdown."""
    cells = []
    column = 1
    for text in line.split("|"):
        indentation = len(text) - len(text.lstrip())
        cells.append(Piece(text.strip(), number, column + indentation))
        column += len(text) + len("|")
    if not cells[0].text:
        del cells[0]
    if not cells[-1].text:
        del cells[-1]
    return cells


def is_rule(cells: list[Piece]) -> bool:
    """Whether it is a row of dashes, as Markdown has below a header."""
    return all(re.fullmatch(r":?-+:?", cell.text) for cell in cells)
