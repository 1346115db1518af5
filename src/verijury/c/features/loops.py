"""The shapes of a function's loops."""

import re
from collections import Counter
from collections.abc import Iterator
from itertools import compress

from verijury.c.features.shapes import OPERAND, Code

NON_LINEAR = re.compile(r"[vfn\])][*/%m]\(*[vfna]")
#: A loop has the first of these that its condition fits.
_CONDITIONS = {
    "endless": re.compile(r"\A[1-9]?\Z"),
    "on_input": re.compile("Y"),
    "on_pointer": re.compile(r"[p@](?!\[)"),
    "on_array": re.compile(r"\["),
    "on_float": re.compile("[fd]"),
    "to_constant": re.compile(r"[<e]-?\d|\d[<e]"),
    "to_variable": re.compile("[<e]"),
    "other_condition": re.compile(""),
}
_BODIES = {
    "with_array": re.compile(r"\["),
    "with_array_write": re.compile(r"\][=um#]"),
    "with_pointer": re.compile(rf"@|(?<![{OPERAND}T])\*[p(]"),
    "with_call": re.compile(r"F\("),
    "with_input": re.compile("Y"),
    "with_branch": re.compile("[IS?]"),
    "with_exit": re.compile("[BGN]"),
    "with_float": re.compile("[fd]"),
    "with_non_linear": NON_LINEAR,
}
_LOOP = re.compile(r"[RW]\(|D")
_LABEL = re.compile(r"(?<=[;{}:])[a-zFX]:|G.")
_HEADS = re.compile(r"[RWIS]\(")
#: Only so much of a body is searched, so that deep nests take linear time.
_SEARCHED = 2_000


class Loops:
    """Gathers the loops of each function. Those of one shape are then looked at once."""

    def __init__(self) -> None:
        self._heads: list[tuple[str, str]] = []
        self._bodies: list[str] = []
        self._depths, self._longest = [0], 0

    def read(self, code: Code) -> None:
        shape, around = code.shape, [len(code.shape) + 1]
        for start, end, kind, condition in sorted([*_structured(code), *(_by_goto(code) if "G" in shape else ())]):
            while around[-1] <= start:
                around.pop()
            self._depths.append(len(around))
            around.append(end)
            self._heads.append((kind, condition))
            self._bodies.append(shape[start : min(end, start + _SEARCHED)])
            self._longest = max(self._longest, end - start)

    def totals(self) -> dict[str, int]:
        counts = dict.fromkeys(("for", "while", "do", "goto", "bound_digits", *_CONDITIONS), 0)
        for (kind, condition), number in Counter(self._heads).items():
            counts[kind] += number
            if kind != "goto":
                counts[form := next(name for name, one in _CONDITIONS.items() if one.search(condition))] += number
                digits = filter(str.isdigit, condition) if form == "to_constant" else ()
                counts["bound_digits"] = max([counts["bound_digits"], *map(int, digits)])
        bodies = Counter(self._bodies)
        counts |= {name: sum(compress(bodies.values(), map(one.search, bodies))) for name, one in _BODIES.items()}
        nesting = {"nested": sum(depth > 1 for depth in self._depths), "deepest": max(self._depths)}
        return counts | nesting | {"all": len(self._heads), "longest": self._longest}


def _structured(code: Code) -> Iterator[tuple[int, int, str, str]]:
    """Each loop's span, kind and condition. `do ... while (0)` is no loop."""
    shape, tails = code.shape, set()
    ends: dict[int, int] = {}
    for found in _LOOP.finditer(shape):
        start = found.start()
        if shape[start] == "D":
            tails.add(tail := _statement_end(code, start + 1, ends))
            if (condition := shape[tail + 2 : code.after(tail + 1) - 1]) != "0":
                yield start, code.after(tail + 1), "do", condition[:_SEARCHED]
        elif start not in tails:
            head = shape[start + 2 : min(code.after(start + 1) - 1, start + _SEARCHED)]
            kind, condition = ("for", [*head.split(";"), ""][1]) if shape[start] == "R" else ("while", head)
            yield start, _statement_end(code, start, ends), kind, condition


def _statement_end(code: Code, position: int, known: dict[int, int]) -> int:
    """`known` has the ends of the heads that were passed before."""
    shape = code.shape
    #: The heads that are open, each with whether it may still have an `else`.
    passed: list[tuple[int, bool]] = []
    while True:
        while position not in known and _HEADS.match(shape, position):
            passed.append((position, shape[position] == "I"))
            position = code.after(position + 1)
        end = known.get(position) or (code.after(position) if shape.startswith("{", position) else 0)
        end = end or shape.find(";", position) + 1 or len(shape)
        while passed and not (passed[-1][1] and shape.startswith("E", end)):
            known[passed.pop()[0]] = end
        if not passed:
            return end
        passed[-1], position = (passed[-1][0], False), end + 1


def _by_goto(code: Code) -> Iterator[tuple[int, int, str, str]]:
    labels: dict[str, int] = {}
    ends = {}
    for found in _LABEL.finditer(code.shape):
        if found[0][0] != "G":
            labels[code.tokens[found.start()]] = found.start()
        elif (start := labels.get(code.tokens[found.start() + 1])) is not None:
            ends[start] = found.end()
    return ((start, end, "goto", "") for start, end in ends.items())
