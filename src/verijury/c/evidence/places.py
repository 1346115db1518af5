"""Between a witness's lines and columns, which count in the file as saved, and offsets in the preprocessed text.

Lines are matched through the preprocessor's line markers. Within a line, the tokens of the two texts are aligned,
so that comments, spacing and macros do not shift a column.
"""

import re
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterable
from difflib import SequenceMatcher
from pathlib import PurePosixPath
from typing import NamedTuple

from verijury.c.analysis.lexer import TOKEN, mask
from verijury.c.analysis.program import Program, unquote
from verijury.c.definition import Subject
from verijury.files.read import without_bom

#: A literal that is not closed, as under `#if 0`, ends with its line, as it does for GCC.
_COMMENT = re.compile(
    r""" "(?:[^"\\\n]++|\\.)*+"? | '(?:[^'\\\n]++|\\.)*+'? | (//(?:\\\n|[^\n])*+ | /\*.*?\*/) """, re.X | re.S
)
_LINE_DIRECTIVE = re.compile(r'[ \t]*#[ \t]*(?:line[ \t]+)?(\d{1,10})(?:[ \t]+"((?:[^"\\]++|\\.)*+)")?')
#: Alignment takes quadratic time, so a longer stretch of tokens that differ gets no columns.
_ALIGNED_TOKENS = 1000
#: A file and line, as the preprocessor counts them.
_Key = tuple[str, int]
Span = tuple[int, int]


class Position(NamedTuple):
    """`file` is None for the source itself, else a header. A token that a macro made has no `column`."""

    file: str | None
    line: int
    column: int | None


class Places:
    def __init__(self, program: Program, lines: list[str], keys: list[_Key], program_keys: Iterable[_Key]) -> None:
        """`keys` has an entry for each of the `lines` of the source, and `program_keys` for each of the program."""
        self._program, self._lines, self._keys = program, lines, keys
        self._starts = [0, *(match.end() for match in re.finditer("\n", program.text))]
        self._program_keys = list(program_keys)
        self._spans: dict[_Key, list[Span]] = defaultdict(list)
        for key, start, end in zip(
            self._program_keys, self._starts, [*self._starts[1:], len(program.text)], strict=True
        ):
            if program.code[start:end].strip():
                self._spans[key].append((start, end))
        self._numbers: dict[_Key, list[int]] = defaultdict(list)
        for number, (key, line) in enumerate(zip(keys, lines, strict=True), 1):
            if line.strip():
                self._numbers[key].append(number)
        self._foreign: set[int] = set()
        self._aligned: dict[_Key, dict[int, Position]] = {}
        own = str(keys[0][0])
        self._others = {_base_name(file): file for file, _ in self._spans if _base_name(file) != _base_name(own)}

    @staticmethod
    def in_source(program: Program, subject: Subject) -> "Places":
        source = without_bom(subject.raw).decode("latin-1").replace("\r\n", "\n").replace("\r", "\n")
        foreign = {number for number, line in enumerate(source.split("\n"), 1) if not line.isascii()}
        source = _COMMENT.sub(lambda found: re.sub(".", " ", found[0]) if found[1] else found[0], source)
        keys = _keys(source.split("\n"), str(subject.path))
        places = Places(program, mask(source).split("\n"), keys, _keys(program.text.split("\n"), ""))
        places._foreign = foreign
        return places

    @staticmethod
    def in_copy(program: Program, copy: str) -> "Places":
        """For a copy that has the lines of the preprocessed text, and perhaps more after them."""
        lines = mask(copy).split("\n")
        numbered = [("", number) for number in range(max(len(lines), program.text.count("\n") + 1))]
        return Places(program, lines, numbered[: len(lines)], numbered[: program.text.count("\n") + 1])

    def spans(self, file: str | None, line: int) -> list[Span]:
        """Where a line's code is. A name that is not a header's or a line marker's stands for the source."""
        if other := self._others.get(_base_name(file or "")):
            return self._spans.get((other, line), [])
        is_code = 0 < line <= len(self._lines) and self._lines[line - 1].strip()
        return self._spans.get(self._keys[line - 1], []) if is_code else []

    def includes(self, file: str | None) -> bool:
        """Whether it is a header, or a file that a line marker names."""
        return _base_name(file or "") in self._others

    def is_ascii(self, line: int) -> bool:
        """If not, tools count its columns in different ways."""
        return line not in self._foreign

    def is_at(self, offset: int, file: str | None, line: int) -> bool:
        if self.includes(file):
            return any(start <= offset < end for start, end in self.spans(file, line))
        return self.position(offset)[:2] == (None, line)

    def position(self, offset: int) -> Position:
        """Where the token that starts at `offset` stands."""
        key = self._program_keys[bisect_right(self._starts, offset) - 1]
        if key not in self._numbers:
            return Position(*key, None)
        if key not in self._aligned:
            self._aligned[key] = self._align(key)
        return self._aligned[key].get(offset) or Position(None, self._numbers[key][0], None)

    def _align(self, key: _Key) -> dict[int, Position]:
        ours = [token for span in self._spans[key] for token in TOKEN.finditer(self._program.code, *span)]
        theirs = [(line, token) for line in self._numbers[key] for token in TOKEN.finditer(self._lines[line - 1])]
        pairs = dict(_common([token[0] for token in ours], [token[0] for _, token in theirs]))
        positions, line = {}, self._numbers[key][0]
        for index, token in enumerate(ours):
            line, twin = theirs[pairs[index]] if index in pairs else (line, None)
            positions[token.start()] = Position(None, line, twin.start() + 1 if twin else None)
        return positions


def _common(first: list[str], second: list[str]) -> Iterable[tuple[int, int]]:
    """The indices of the tokens that two lines have in common."""
    most = min(len(first), len(second))
    head = next((i for i in range(most) if first[i] != second[i]), most)
    tail = next((i for i in range(most - head) if first[-1 - i] != second[-1 - i]), most - head)
    yield from ((i, i) for i in range(head))
    yield from ((len(first) - 1 - i, len(second) - 1 - i) for i in range(tail))
    middles = first[head : len(first) - tail], second[head : len(second) - tail]
    if max(map(len, middles)) <= _ALIGNED_TOKENS:
        for a, b, size in SequenceMatcher(None, *middles, autojunk=False).get_matching_blocks():
            # Lone brackets of a macro's use and of its expansion match by chance.
            if size > 2:
                yield from ((head + a + i, head + b + i) for i in range(size))


def _keys(lines: list[str], file: str) -> list[_Key]:
    keys, number = [], 1
    for line in lines:
        keys.append((file, number))
        number += 1
        if "#" in line and (directive := _LINE_DIRECTIVE.match(line)):
            file, number = file if directive[2] is None else unquote(directive[2]), int(directive[1])
    return keys


def _base_name(file: str) -> str:
    return PurePosixPath(file.replace("\\", "/")).name
