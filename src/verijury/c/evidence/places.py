"""Between a witness's lines and columns, which count in the file as saved, and offsets in the preprocessed text.

Lines are matched through the preprocessor's line markers. Within a line, the tokens of the two texts are aligned,
so that comments, spacing and macros do not shift a column.
"""

import re
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterator, Set
from difflib import SequenceMatcher
from pathlib import PurePosixPath
from typing import NamedTuple

from verijury.c.analysis.lexer import TOKEN, Span, mask
from verijury.c.analysis.program import Program, unquote
from verijury.c.definition import Subject
from verijury.c.unpreprocessed import source_text

#: A literal that is not closed, as under `#if 0`, ends with its line, as it does for GCC.
_LITERAL_OR_COMMENT = re.compile(
    r""" "(?:[^"\\\n]++|\\.)*+"? | '(?:[^'\\\n]++|\\.)*+'? | (?P<comment>//(?:\\\n|[^\n])*+ | /\*.*?\*/) """,
    re.VERBOSE | re.DOTALL,
)
_LINE_DIRECTIVE = re.compile(r'[ \t]*#[ \t]*(?:line[ \t]+)?(?P<line>\d{1,10})(?:[ \t]+"(?P<file>(?:[^"\\]++|\\.)*+)")?')
#: Alignment takes quadratic time, so a longer stretch of tokens that differ gets no columns.
_ALIGNED_TOKENS = 1000
#: Fewer tokens in a row match by chance, as the brackets of a macro's use and of its expansion do.
_SHORTEST_MATCH = 3
#: The file and the number that the preprocessor gives a line. Line markers and `#line` change them.
_Label = tuple[str, int]


class Position(NamedTuple):
    """`file` is None for the source itself, else a header. A token that a macro made has no `column`."""

    file: str | None
    line: int
    column: int | None


class Places:
    def __init__(
        self,
        program: Program,
        program_labels: list[_Label],
        source_lines: list[str],
        source_labels: list[_Label],
        lines_beyond_ascii: Set[int] = frozenset(),
    ) -> None:
        """Each line of the program and of the source has a label. `source_lines` have only code."""
        self._program = program
        self._program_labels = program_labels
        self._source_lines = source_lines
        self._source_labels = source_labels
        self._lines_beyond_ascii = lines_beyond_ascii
        self._line_starts = [0, *(line_break.end() for line_break in re.finditer("\n", program.text))]
        line_ends = [*self._line_starts[1:], len(program.text)]
        #: By label, the lines of the program that have code.
        self._spans: dict[_Label, list[Span]] = defaultdict(list)
        for label, start, end in zip(program_labels, self._line_starts, line_ends, strict=True):
            if program.code[start:end].strip():
                self._spans[label].append((start, end))
        #: By label, the numbers of the lines of the source that have code.
        self._numbers: dict[_Label, list[int]] = defaultdict(list)
        for number, (label, line) in enumerate(zip(source_labels, source_lines, strict=True), 1):
            if line.strip():
                self._numbers[label].append(number)
        self._aligned: dict[_Label, dict[int, Position]] = {}
        source_file, _ = source_labels[0]
        #: The other files, by their base names. A witness may have been written in another folder.
        self._included = {_base_name(file): file for file, _ in self._spans}
        self._included.pop(_base_name(source_file), None)

    @staticmethod
    def in_source(program: Program, subject: Subject) -> "Places":
        source = source_text(subject.raw)
        code = _LITERAL_OR_COMMENT.sub(_blanked_if_comment, source)
        return Places(
            program,
            program_labels=_labels(program.text, ""),
            source_lines=mask(code).split("\n"),
            source_labels=_labels(code, str(subject.path)),
            lines_beyond_ascii={number for number, line in enumerate(source.split("\n"), 1) if not line.isascii()},
        )

    @staticmethod
    def in_copy(program: Program, copy: str) -> "Places":
        """For a copy that has the lines of the preprocessed text, and perhaps more after them."""
        lines = mask(copy).split("\n")
        return Places(
            program,
            program_labels=[("", index) for index in range(program.text.count("\n") + 1)],
            source_lines=lines,
            source_labels=[("", index) for index in range(len(lines))],
        )

    def spans(self, file: str | None, line: int) -> list[Span]:
        """Where a line's code is. A name that is not a header's or a line marker's stands for the source."""
        if included := self._included.get(_base_name(file or "")):
            return self._spans.get((included, line), [])
        if 0 < line <= len(self._source_lines) and self._source_lines[line - 1].strip():
            return self._spans.get(self._source_labels[line - 1], [])
        return []

    def includes(self, file: str | None) -> bool:
        """Whether it is a header, or a file that a line marker names."""
        return _base_name(file or "") in self._included

    def is_ascii(self, line: int) -> bool:
        """If not, tools count its columns in different ways."""
        return line not in self._lines_beyond_ascii

    def is_at(self, offset: int, file: str | None, line: int) -> bool:
        if self.includes(file):
            return any(start <= offset < end for start, end in self.spans(file, line))
        position = self.position(offset)
        return position.file is None and position.line == line

    def position(self, offset: int) -> Position:
        """Where the token that starts at `offset` stands."""
        label = self._program_labels[bisect_right(self._line_starts, offset) - 1]
        if label not in self._numbers:
            header, line = label
            return Position(header, line, column=None)
        if label not in self._aligned:
            self._aligned[label] = self._align(label)
        if offset in self._aligned[label]:
            return self._aligned[label][offset]
        return Position(None, self._numbers[label][0], column=None)

    def _align(self, label: _Label) -> dict[int, Position]:
        """The position of each token of the program's lines with this label, by its offset."""
        numbers = self._numbers[label]
        in_program = [token for span in self._spans[label] for token in TOKEN.finditer(self._program.code, *span)]
        in_source = [(line, token) for line in numbers for token in TOKEN.finditer(self._source_lines[line - 1])]
        twins = dict(_common_tokens([token[0] for token in in_program], [token[0] for _, token in in_source]))
        positions = {}
        # A token without a twin counts for the line of the last token that had one.
        line = numbers[0]
        for index, token in enumerate(in_program):
            column = None
            if index in twins:
                line, twin = in_source[twins[index]]
                column = twin.start() + 1
            positions[token.start()] = Position(None, line, column)
        return positions


def _common_tokens(first: list[str], second: list[str]) -> Iterator[tuple[int, int]]:
    """For each token that two lines have in common, its index in either."""
    head = _common_prefix(first, second)
    tail = _common_prefix(first[head:][::-1], second[head:][::-1])
    for index in range(head):
        yield index, index
    for distance in range(1, tail + 1):
        yield len(first) - distance, len(second) - distance
    first_middle = first[head : len(first) - tail]
    second_middle = second[head : len(second) - tail]
    if max(len(first_middle), len(second_middle)) > _ALIGNED_TOKENS:
        return
    for block in SequenceMatcher(None, first_middle, second_middle, autojunk=False).get_matching_blocks():
        if block.size >= _SHORTEST_MATCH:
            for index in range(block.size):
                yield head + block.a + index, head + block.b + index


def _common_prefix(first: list[str], second: list[str]) -> int:
    """Its length."""
    for index, (token, other) in enumerate(zip(first, second, strict=False)):
        if token != other:
            return index
    return min(len(first), len(second))


def _blanked_if_comment(token: re.Match[str]) -> str:
    """Line breaks stay."""
    return re.sub(".", " ", token[0]) if token["comment"] else token[0]


def _labels(text: str, file: str) -> list[_Label]:
    labels = []
    number = 1
    for line in text.split("\n"):
        labels.append((file, number))
        number += 1
        if "#" in line and (directive := _LINE_DIRECTIVE.match(line)):
            number = int(directive["line"])
            if directive["file"] is not None:
                file = unquote(directive["file"])
    return labels


def _base_name(file: str) -> str:
    return PurePosixPath(file.replace("\\", "/")).name
