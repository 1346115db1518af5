"""The mutation operators of Owen, Cukic and Menzies, on the tokens of a specification.

docs/guide/mutation.md says what each of their abbreviations stands for.
"""

import itertools
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from lark import Token

from verijury.core.actor import Context
from verijury.core.mutation import Edit
from verijury.core.task import Task
from verijury.files.read import read_text
from verijury.jury.mutable import Mutable
from verijury.jury.question import Question
from verijury.scr.asking import SIZE_LIMIT
from verijury.scr.checking import look_for_flaws
from verijury.scr.expression import COMPARISONS, EQUALITIES, ORDERINGS, Sort
from verijury.scr.reading.grammar import Piece, lex
from verijury.scr.reading.lines import Keyword, declarations, is_rule
from verijury.scr.reading.reader import spec_of
from verijury.scr.spec import Table, TableKind, Type
from verijury.scr.task import ScrTask

#: For each of these mutation operators, the signs that it replaces by each other.
_FAMILIES = {"AOR": ("+", "-", "*"), "IOR": ("=>", "<=>"), "LCR": ("and", "or"), "SOR": ("@T", "@F", "@C")}
#: A minus after one of these tokens is a subtraction, and any other is a negation.
_ENDS_OF_OPERANDS = ("NAME", "NUMBER", "PRIME", "RPAR")
#: A variable so many tokens away is taken for what a sign or a literal is compared with.
_REACH = 3


class _Replacements(NamedTuple):
    """The texts that one mutation operator puts in the place of a token."""

    operator: str
    texts: Sequence[str]


class _Occurrence(NamedTuple):
    """A literal in the text."""

    start: int
    name: str
    line: int

    @property
    def end(self) -> int:
        return self.start + len(self.name)


class ScrMutable(Mutable):
    """Tables, constants and assumptions are changed. Declarations of types and variables are not."""

    def __init__(self, file: Path, of_assertions: bool, question: Callable[[str], Question[Any]]) -> None:
        self.file = file
        self.text = read_text(file, SIZE_LIMIT)
        self._question = question
        self._spec = spec_of(self.text, str(file))
        self._mutated_keywords = [Keyword.CONST, Keyword.ASSUME]
        if of_assertions:
            self._mutated_keywords.append(Keyword.ASSERT)
        self._line_starts = [0, *itertools.accumulate(len(line) + 1 for line in self.text.split("\n"))]
        self._types = {variable.name: variable.type for variable in self._spec.variables}

    def ask(self, text: str) -> list[Question[Any]]:
        return [self._question(text)]

    def flaws(self, task: Task, context: Context) -> list[str]:
        assert isinstance(task, ScrTask)
        findings = look_for_flaws(task.spec, context)
        if findings.stop:
            raise findings.stop
        return [flaw.message(task.spec) for flaw in findings.flaws]

    def edits(self) -> Iterator[Edit]:
        table_on_line = {table.line: table for table in self._spec.tables}
        for keyword, rest, rows in declarations(self.text, mistakes=[]):
            if isinstance(keyword, TableKind):
                body = [cells for cells in rows[1:] if not is_rule(cells)]
                yield from self._edits_of_table(table_on_line[rest.line], body)
            elif keyword in self._mutated_keywords:
                _name, _colon_or_equals, *expression = lex(rest)
                yield from self._edits_of_tokens(rest, expression, column_type=None)

    def _edits_of_table(self, table: Table, body: list[list[Piece]]) -> Iterator[Edit]:
        variables = self._spec.variables
        mode_type = None if table.mode_class is None else variables[table.mode_class].type
        for cells in body:
            *_, guard, value = cells
            yield from self._edits_of_tokens(value, list(lex(value)), variables[table.variable].type)
            yield from self._edits_of_tokens(guard, list(lex(guard)), column_type=None)
            if mode_type is not None and cells[0].text != "*":
                yield from self._edits_of_tokens(cells[0], list(lex(cells[0])), mode_type)
        if mode_type is not None:
            yield from self._swaps([cells[0] for cells in body])
        yield from self._swaps([cells[-1] for cells in body])

    def _start_of(self, token: Token, piece: Piece) -> int:
        return self._line_starts[piece.line - 1] + piece.column - 1 + (token.start_pos or 0)

    def _edits_of_tokens(self, piece: Piece, tokens: list[Token], column_type: Type | None) -> Iterator[Edit]:
        """`column_type` is the type of the values in the piece, if it is a cell of modes or of a value."""
        for index, token in enumerate(tokens):
            replacements = self._replacements(tokens, index, column_type)
            if replacements is None:
                continue
            start = self._start_of(token, piece)
            end = start + len(token)
            if token.type == "NOT" and self.text[end] == " ":
                # The space goes with it.
                end += 1
            for text in replacements.texts:
                yield Edit(start, end, text, replacements.operator)

    def _replacements(self, tokens: list[Token], index: int, column_type: Type | None) -> _Replacements | None:
        token = tokens[index]
        match token.type:
            case "PRIME":
                return _Replacements("SND", [""])
            case "NOT":
                return _Replacements("UOD", [""])
            case "MINUS" if index == 0 or tokens[index - 1].type not in _ENDS_OF_OPERANDS:
                return _Replacements("UOD", [""])
            case "EQUALS" | "RELATION":
                return _other_comparisons(token, self._type_nearby(tokens, index, column_type))
            case "NUMBER":
                number = int(token)
                others = sorted({0, number - 1, number + 1} - {number})
                return _Replacements("CRP", [str(other) for other in others if other >= 0])
            case "TRUTH":
                return _Replacements("EVR", ["false" if token.lower() == "true" else "true"])
            case "NAME":
                return self._other_names(token, self._type_nearby(tokens, index, column_type))
        sign = token.upper() if token.type == "EVENT" else token.lower()
        for operator, family in _FAMILIES.items():
            if sign in family:
                return _Replacements(operator, [other for other in family if other != sign])
        return None

    def _type_nearby(self, tokens: list[Token], index: int, column_type: Type | None) -> Type | None:
        """The type of the nearest variable to the left of a token, or else to its right, or else of the column."""
        left = tokens[max(0, index - _REACH) : index]
        right = tokens[index + 1 : index + 1 + _REACH]
        for token in (*reversed(left), *right):
            if token.type == "NAME" and token in self._types:
                return self._types[token]
        return column_type

    def _other_names(self, name: str, type_nearby: Type | None) -> _Replacements | None:
        spec = self._spec
        if name in spec.constants:
            value = spec.constants[name]
            return _Replacements("CRP", [str(value - 1), str(value + 1)])
        if name in self._types:
            alike = [other for other, type_ in self._types.items() if type_ == self._types[name] and other != name]
            return _Replacements("VRP", alike)
        # Several enumerations may list a literal. The one nearby is the likeliest to keep the mutant well typed.
        code = spec.literals.index(name)
        for type_ in (type_nearby, *self._types.values()):
            if type_ is not None and type_.sort is Sort.LITERAL and code in type_.values:
                return _Replacements("EVR", [spec.literals[other] for other in type_.values if other != code])
        return None

    def _swaps(self, column: list[Piece]) -> Iterator[Edit]:
        """Two literals that follow each other in a column change places. Their order within one cell means nothing."""
        occurrences = [
            _Occurrence(self._start_of(token, cell), str(token), cell.line)
            for cell in column
            for token in lex(cell)
            if token in self._spec.literals
        ]
        for first, second in itertools.pairwise(occurrences):
            if first.name != second.name and first.line != second.line:
                between = self.text[first.end : second.start]
                yield Edit(first.start, second.end, second.name + between + first.name, "EVR-s")


def _other_comparisons(sign: str, compared: Type | None) -> _Replacements:
    """Only numbers are ordered."""
    are_numbers = sign in ORDERINGS or (compared is not None and compared.sort is Sort.INT)
    family = COMPARISONS if are_numbers else EQUALITIES
    return _Replacements("ROR", [other.value for other in family if other != sign])
