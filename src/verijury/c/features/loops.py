"""Counting the loops of functions. The patterns are for shapes, whose letters `shapes.py` explains."""

import re
from collections import Counter
from collections.abc import Iterator
from itertools import compress
from typing import Literal, NamedTuple

from verijury.c.features.shapes import ARRAY_WRITE, NON_LINEAR, OPERAND, Code

#: A loop has the first of these that its condition fits.
_CONDITIONS = {
    "endless": re.compile(r"\A[1-9]?\Z"),
    "on_input": re.compile("Y"),
    "on_pointer": re.compile(r"[p@](?!\[)"),
    "on_array": re.compile(r"\["),
    "on_float": re.compile("[fd]"),
    "to_constant": re.compile(r"[<e]-?\d|\d[<e]"),
    "to_variable": re.compile("[<e]"),
}
_OTHER_CONDITION = "other_condition"
#: A loop has each of these that its text fits.
_BODIES = {
    "with_array": re.compile(r"\["),
    "with_array_write": ARRAY_WRITE,
    "with_pointer": re.compile(rf"@|(?<![{OPERAND}T])\*[p(]"),
    "with_call": re.compile(r"F\("),
    "with_input": re.compile("Y"),
    "with_branch": re.compile("[IS?]"),
    "with_exit": re.compile("[BGN]"),
    "with_float": re.compile("[fd]"),
    "with_non_linear": NON_LINEAR,
}
_LOOP = re.compile(r"[RW]\(|D")
_LABEL_OR_GOTO = re.compile(r"(?<=[;{}:])[a-zFX]:|G.")
#: The head of a `for`, `while`, `if` or `switch`.
_HEAD = re.compile(r"[RWIS]\(")
#: Only so much of a body is searched, so that deep nests take linear time.
_SEARCHED = 2_000
_Keyword = Literal["for", "while", "do", "goto"]


class _Loop(NamedTuple):
    start: int
    end: int
    keyword: _Keyword
    #: Its shape.
    condition: str


class Loops:
    """Gathers the loops of each function. Loops of one shape are then looked at only once."""

    def __init__(self) -> None:
        self._heads: list[tuple[_Keyword, str]] = []
        self._bodies: list[str] = []
        #: For each loop, the number of loops that it is in, counting itself.
        self._depths: list[int] = []
        self._longest = 0

    def read(self, code: Code) -> None:
        loops = list(_structured(code))
        if "G" in code.shape:
            loops += _by_goto(code)
        ends_of_enclosing: list[int] = []
        for start, end, keyword, condition in sorted(loops):
            while ends_of_enclosing and ends_of_enclosing[-1] <= start:
                ends_of_enclosing.pop()
            ends_of_enclosing.append(end)
            self._depths.append(len(ends_of_enclosing))
            self._heads.append((keyword, condition))
            self._bodies.append(code.shape[start : min(end, start + _SEARCHED)])
            self._longest = max(self._longest, end - start)

    def totals(self) -> dict[str, int]:
        counts = dict.fromkeys(("for", "while", "do", "goto", "bound_digits", *_CONDITIONS, _OTHER_CONDITION), 0)
        for (keyword, condition), number in Counter(self._heads).items():
            counts[keyword] += number
            if keyword == "goto":
                continue
            form = _form_of(condition)
            counts[form] += number
            if form == "to_constant":
                digits = [int(letter) for letter in condition if letter.isdigit()]
                counts["bound_digits"] = max(counts["bound_digits"], *digits)
        bodies = Counter(self._bodies)
        for name, pattern in _BODIES.items():
            counts[name] = sum(compress(bodies.values(), map(pattern.search, bodies)))
        counts["nested"] = sum(depth > 1 for depth in self._depths)
        counts["deepest"] = max(self._depths, default=0)
        counts["all"] = len(self._heads)
        counts["longest"] = self._longest
        return counts


def _form_of(condition: str) -> str:
    for form, pattern in _CONDITIONS.items():
        if pattern.search(condition):
            return form
    return _OTHER_CONDITION


def _structured(code: Code) -> Iterator[_Loop]:
    """`do ... while (0)` is no loop."""
    shape = code.shape
    whiles_of_dos = set()
    known_ends: dict[int, int] = {}
    for keyword in _LOOP.finditer(shape):
        start = keyword.start()
        if shape[start] == "D":
            its_while = _statement_end(code, start + 1, known_ends)
            whiles_of_dos.add(its_while)
            end = code.after(its_while + 1)
            condition = shape[its_while + 2 : end - 1]
            if condition != "0":
                yield _Loop(start, end, "do", condition[:_SEARCHED])
        elif start not in whiles_of_dos:
            in_parentheses = shape[start + 2 : min(code.after(start + 1) - 1, start + _SEARCHED)]
            end = _statement_end(code, start, known_ends)
            if shape[start] == "W":
                yield _Loop(start, end, "while", in_parentheses)
            else:
                clauses = in_parentheses.split(";")
                yield _Loop(start, end, "for", clauses[1] if len(clauses) > 1 else "")


def _statement_end(code: Code, position: int, known_ends: dict[int, int]) -> int:
    """The position after the statement. `known_ends` keeps those of inner statements, so a nest takes linear time."""
    shape = code.shape
    open_heads: list[int] = []
    ifs_without_else: set[int] = set()
    while True:
        while position not in known_ends and _HEAD.match(shape, position):
            open_heads.append(position)
            if shape[position] == "I":
                ifs_without_else.add(position)
            position = code.after(position + 1)
        if position in known_ends:
            end = known_ends[position]
        elif shape.startswith("{", position):
            end = code.after(position)
        else:
            semicolon = shape.find(";", position)
            end = semicolon + 1 if semicolon >= 0 else len(shape)
        # The open statements end here too, up to an `if` that goes on with an `else`.
        while open_heads and not (open_heads[-1] in ifs_without_else and shape.startswith("E", end)):
            known_ends[open_heads.pop()] = end
        if not open_heads:
            return end
        ifs_without_else.remove(open_heads[-1])
        position = end + 1


def _by_goto(code: Code) -> list[_Loop]:
    """Such a loop reaches from a label to the last `goto` that jumps back to it."""
    labels: dict[str, int] = {}
    ends: dict[int, int] = {}
    for match in _LABEL_OR_GOTO.finditer(code.shape):
        position = match.start()
        if code.shape[position] != "G":
            labels[code.tokens[position]] = position
        elif (label := code.tokens[position + 1]) in labels:
            ends[labels[label]] = match.end()
    return [_Loop(start, end, "goto", "") for start, end in ends.items()]
