"""Cutting a text into declarations, and its tables into cells."""

import re
from typing import NamedTuple

from verijury.core.spelling import nearest
from verijury.scr.reading.grammar import Mistake, Piece

ROLES = ("monitored", "mode", "term", "controlled")
TABLES = ("transitions", "events", "conditions")
KEYWORDS = ("spec", "const", "type", *ROLES, "assume", "assert", *TABLES)


class Declaration(NamedTuple):
    """`rest` follows the keyword. `rows` are those of a table, its header and rule included."""

    keyword: str
    rest: Piece
    rows: list[list[Piece]]


def declarations(text: str, mistakes: list[Mistake]) -> list[Declaration]:
    found: list[Declaration] = []
    rows: list[list[Piece]] | None = None
    for number, whole in enumerate(text.split("\n"), 1):
        line = whole.partition("#")[0].rstrip()
        if not (first := re.match(r"\s*(\w+|\S)\s*", line)):
            continue
        keyword, column = first[1].lower(), first.start(1) + 1
        is_row = "|" in line and (keyword not in KEYWORDS or (rows is not None and ":" not in line))
        if is_row and rows is not None:
            rows += [_cells(line, number)] if line.replace("|", "").strip() else []
        elif keyword in KEYWORDS:
            found.append(Declaration(keyword, Piece(line[first.end() :], number, first.end() + 1), []))
            rows = found[-1].rows if keyword in TABLES else None
        else:
            cause = f"{first[1][:40]!r} starts no declaration{nearest(first[1], KEYWORDS)}"
            cause = "a row must follow `transitions`, `events` or `conditions`" if is_row else cause
            mistakes.append(Mistake(cause, number, column))
            rows = []
    return found


def _cells(line: str, number: int) -> list[Piece]:
    """The pipes at the ends are optional, as in Markdown."""
    cells, column = [], 1
    for text in line.split("|"):
        cells.append(Piece(text.strip(), number, column + len(text) - len(text.lstrip())))
        column += len(text) + 1
    return cells[not cells[0].text : len(cells) - (not cells[-1].text)]


def is_rule(cells: list[Piece]) -> bool:
    return all(re.fullmatch(r":?-+:?", cell.text) for cell in cells)
