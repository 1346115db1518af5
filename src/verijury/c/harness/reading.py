"""Reading the values that a harness made back from a run's inputs."""

import itertools
from collections import Counter, defaultdict, deque
from collections.abc import Callable, Mapping, Sequence

from verijury.c.analysis.library import HARNESS
from verijury.c.harness.code import Line
from verijury.core.evidence import Argument, Input

UNKNOWN_VALUE = "?"
_ESCAPES = {'"': '\\"', "\\": "\\\\", "\n": "\\n", "\t": "\\t", "\r": "\\r"}
#: An unconfirmed trace may give any number as a length. No more elements than this are read.
_LONGEST_READ = 1 << 17
#: So many equal elements in a row are shown as a range.
_LONG_RUN = 6


class RunEnded(Exception):
    """The run has no inputs left, as it has ended in the last call that was read."""


class Reading:
    """A run's inputs, by the line of the harness that reads them. Each line has at most one input call."""

    def __init__(self, inputs: Sequence[Input]) -> None:
        self._inputs: dict[int, deque[Input]] = defaultdict(deque)
        for read in inputs:
            if read.location and read.location.file == HARNESS:
                self._inputs[read.location.line].append(read)
        #: The last value of each place.
        self.numbers: dict[str, int] = defaultdict(int)
        #: What the run needs that a caller may well never do.
        self.guesses: list[str] = []
        #: Why a block that the run loses may be one that only the harness has dropped.
        self.doubts_about_leaks: list[str] = []
        #: The calls so far as C, the arguments of the last, and the names that the harness's objects have in that C.
        self.calls: list[str] = []
        self.arguments: list[Argument] = []
        self.objects: dict[str, str] = {}
        #: How many more links the maker of a linked structure may add.
        self.depth = 0
        self._names: Counter[str] = Counter()

    def new_object(self, name: str) -> str:
        self._names[name] += 1
        return name if self._names[name] == 1 else f"{name}_{self._names[name]}"

    def choice(self, line: Line) -> int:
        read = self._take(line)
        return read.bits if read else 0

    def number(
        self, line: Line, place: str, width: int | None = None, constants: Mapping[int, str] | None = None
    ) -> str:
        """The next value that the line stores in the place.

        Only a bit-field has a `width`. Only an enumeration has `constants`, which go by their values in 32 bits.
        """
        read = self._take(line)
        if read is None:
            self.numbers[place] = 0
            return UNKNOWN_VALUE
        stored = read.bits % 2**width if width else read.bits
        self.numbers[place] = -1 if read.value.startswith("-") else stored
        if constants and stored % 2**32 in constants:
            return constants[stored % 2**32]
        if constants:
            self.guesses.append(f"{place} is none of the constants of its enumeration")
        return read.value if stored == read.bits else f"{read.value} in {width} bits"

    def count(self, line: Line) -> int:
        """The line's next input, as a length."""
        read = self._take(line)
        return min(read.bits, _LONGEST_READ) if read else 0

    def value_of(self, count: str) -> int | None:
        """That of the C for a length. None if it is more than a number or one place."""
        if count.isdecimal():
            return int(count)
        place = count.rpartition(" : ")[2].strip("()")
        return max(self.numbers[place], 0) if place in self.numbers else None

    def is_true(self, line: Line) -> bool:
        read = self._take(line)
        return read is not None and read.bits != 0

    def has_more(self, line: Line) -> bool:
        return bool(self._inputs[line.number])

    def elements(self, line: Line, count: int | None) -> list[str]:
        """Without a `count`, all that the line has read."""
        values: list[str] = []
        while self.has_more(line) and (count is None or len(values) < count):
            values.append(self._inputs[line.number].popleft().value)
        return values

    def _take(self, line: Line) -> Input | None:
        """A prover's trace may lack a value that does not matter."""
        return self._inputs[line.number].popleft() if self.has_more(line) else None


#: Takes the inputs of one value from a reading, and writes that value like a C initialiser.
Reader = Callable[[Reading], str]


def always(text: str) -> Reader:
    """For a value that depends on no input."""
    return lambda reading: text


def as_list(values: Sequence[str]) -> str:
    """A long run of one value is a range, as GNU C writes it."""
    parts, index = [], 0
    for value, run in itertools.groupby(values):
        count = len(list(run))
        parts += [f"[{index} ... {index + count - 1}] = {value}"] if count >= _LONG_RUN else [value] * count
        index += count
    return "{" + ", ".join(parts) + "}"


def without_repetitions(calls: Sequence[str]) -> list[str]:
    """A call that is made many times in a row becomes a loop."""
    statements = []
    for call, run in itertools.groupby(calls):
        count = len(list(run))
        statements += [f"for (int i = 0; i < {count}; i++) {call}"] if count > 2 else [call] * count
    return statements


def as_string(values: Sequence[str]) -> str:
    return '"' + "".join(map(_as_character, values)) + '"'


def _as_character(value: str) -> str:
    if not value.lstrip("-").isdigit():
        return UNKNOWN_VALUE
    # The harness puts a space in the place of a 0.
    character = chr(int(value) % 256 or ord(" "))
    if character in _ESCAPES:
        return _ESCAPES[character]
    return character if " " <= character <= "~" else f"\\{ord(character):03o}"
