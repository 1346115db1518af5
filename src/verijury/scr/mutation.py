"""The mutation operators of Owen, Cukic and Menzies, on the tokens of a specification."""

import itertools
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any, cast

from lark import Token

from verijury.core.actor import Context
from verijury.core.mutation import Edit
from verijury.core.task import Task
from verijury.files.read import read_text
from verijury.jury.mutable import Mutable
from verijury.jury.question import Question
from verijury.scr.asking import SIZE_LIMIT
from verijury.scr.checking import look_for_flaws
from verijury.scr.expression import COMPARISONS
from verijury.scr.reading.grammar import Piece, tokens
from verijury.scr.reading.lines import TABLES, declarations, is_rule
from verijury.scr.reading.reader import spec_of
from verijury.scr.task import ScrTask

_FAMILIES = {"AOR": ("+", "-", "*"), "IOR": ("=>", "<=>"), "LCR": ("and", "or"), "SOR": ("@T", "@F", "@C")}
_OPERANDS = ("NAME", "NUMBER", "PRIME", "RPAR")


class ScrMutable(Mutable):
    """Tables, constants and assumptions are changed. Declarations of types and variables are not."""

    def __init__(self, file: Path, of_assertions: bool, question: Callable[[str], Question[Any]]) -> None:
        self.file, self.text, self._question = file, read_text(file, SIZE_LIMIT), question
        self._spec = spec_of(self.text, str(file))
        self._keywords = ("const", "assume", *["assert"] * of_assertions)
        self._starts = [0, *itertools.accumulate(len(line) + 1 for line in self.text.split("\n"))]
        self._types = {variable.name: variable.type for variable in self._spec.variables}

    def ask(self, text: str) -> list[Question[Any]]:
        return [self._question(text)]

    def flaws(self, task: Task, context: Context) -> list[str]:
        spec = cast(ScrTask, task).spec
        found = look_for_flaws(spec, context)
        if found.stop:
            raise found.stop
        return [flaw.message(spec) for flaw in found.flaws]

    def edits(self) -> Iterator[Edit]:
        by_line = {table.line: table for table in self._spec.tables}
        for keyword, rest, rows in declarations(self.text, []):
            if keyword in self._keywords:
                yield from self._of(rest, list(tokens(rest))[2:], None)
            elif keyword in TABLES:
                table = by_line[rest.line]
                for cells in (cells for cells in rows[1:] if not is_rule(cells)):
                    for cell, owner in zip(cells[::-1], (table.variable, None, table.by), strict=False):
                        own = None if owner is None else self._spec.variables[owner].name
                        yield from self._of(cell, list(tokens(cell)) * (cell.text != "*"), own)
                yield from self._swaps([cells for cells in rows[1:] if not is_rule(cells)], table.by is not None)

    def _of(self, piece: Piece, words: list[Token], owner: str | None) -> Iterator[Edit]:
        """`owner` is the variable whose values the piece holds, if it holds values."""
        offset = self._starts[piece.line - 1] + piece.column - 1
        for index, word in enumerate(words):
            start, end = offset + (word.start_pos or 0), offset + (word.end_pos or 0)
            for operator, text in self._replacements(words, index, owner):
                gap = word.type == "NOT" and self.text[end] == " "
                yield Edit(start, end + gap, text, operator)

    def _replacements(self, words: list[Token], index: int, owner: str | None) -> Iterator[tuple[str, str]]:
        word, spec = words[index], self._spec
        near = [
            one
            for one in (*words[max(0, index - 3) : index][::-1], *words[index + 1 : index + 4])
            if one.type == "NAME"
        ]
        partner = next((self._types[name] for name in (*near, owner) if name in self._types), None)
        spelled = word.upper() if word.type == "EVENT" else word.lower()
        if word.type in ("NOT", "PRIME") or (word == "-" and (not index or words[index - 1].type not in _OPERANDS)):
            yield "SND" if word.type == "PRIME" else "UOD", ""
        elif word in COMPARISONS:
            are_numbers = word not in ("=", "!=") or (partner is not None and partner.kind == "int")
            yield from (("ROR", other) for other in (COMPARISONS if are_numbers else ("=", "!=")) if other != word)
        elif word.type == "NUMBER":
            yield from (("CRP", str(other)) for other in sorted({0, int(word) - 1, int(word) + 1} - {int(word), -1}))
        elif word.type == "TRUTH":
            yield "EVR", "false" if spelled == "true" else "true"
        elif word in spec.constants:
            yield from (("CRP", str(spec.constants[word] + step)) for step in (-1, 1))
        elif word in self._types:
            yield from (("VRP", name) for name, own in self._types.items() if own == self._types[word] and name != word)
        elif word in spec.literals:
            code = spec.literals.index(word)
            own = next(
                (t for t in (partner, *self._types.values()) if t and t.kind == "literal" and code in t.values), None
            )
            yield from (("EVR", spec.literals[other]) for other in (own.values if own else ()) if other != code)
        elif word.type != "NAME":
            yield from (
                (name, one)
                for name, family in _FAMILIES.items()
                if spelled in family
                for one in family
                if one != spelled
            )

    def _swaps(self, rows: list[list[Piece]], has_modes: bool) -> Iterator[Edit]:
        """Two values of a column change places. Their order within one cell means nothing."""
        for column in (0, -1) if has_modes else (-1,):
            cells = [cells[column] for cells in rows]
            words = [
                (self._starts[cell.line - 1] + cell.column - 1 + (word.start_pos or 0), str(word), cell.line)
                for cell in cells
                for word in tokens(cell)
                if word in self._spec.literals
            ]
            for (start, first, line), (later, second, other) in itertools.pairwise(words):
                if first != second and line != other:
                    yield Edit(
                        start, later + len(second), second + self.text[start + len(first) : later] + first, "EVR-s"
                    )
