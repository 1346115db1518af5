"""Reading the values that a harness made back from a run's inputs."""

from collections import defaultdict, deque
from collections.abc import Callable, Mapping, Sequence

from verijury.c.task import HARNESS
from verijury.core.evidence import Input

UNKNOWN_VALUE = "?"
_ESCAPES = {'"': '\\"', "\\": "\\\\", "\n": "\\n", "\t": "\\t", "\r": "\\r"}
#: An unconfirmed trace may give any number as a length. No more elements than this are shown.
_LONGEST_SHOWN = 1 << 16


class Reading:
    """A run's inputs, by the line of the harness's body that reads them. Each line has at most one input call."""

    def __init__(self, inputs: Sequence[Input], lines_before_body: int) -> None:
        self._inputs: dict[int, deque[Input]] = defaultdict(deque)
        for read in inputs:
            if read.location and read.location.file == HARNESS:
                self._inputs[read.location.line - lines_before_body].append(read)
        #: The last value of each place, as a length.
        self.counts: dict[str, int] = defaultdict(int)

    def number(self, line: int, place: str, width: int | None, constants: Mapping[int, str]) -> str:
        """The next value that the line stores in the place.

        Only a bit-field has a `width`. Only an enumeration has `constants`, which go by their values in 32 bits.
        """
        read = self._take(line)
        if read is None:
            self.counts[place] = 0
            return UNKNOWN_VALUE
        stored = read.bits % 2**width if width else read.bits
        self.counts[place] = min(stored, _LONGEST_SHOWN)
        if stored % 2**32 in constants:
            return constants[stored % 2**32]
        return read.value if stored == read.bits else f"{read.value} in {width} bits"

    def count(self, line: int) -> int:
        """The line's next input, as a length."""
        read = self._take(line)
        return min(read.bits, _LONGEST_SHOWN) if read else 0

    def is_true(self, line: int) -> bool:
        read = self._take(line)
        return read is not None and read.value == "1"

    def _take(self, line: int) -> Input | None:
        """A prover's trace may lack a value that does not matter."""
        return self._inputs[line].popleft() if self._inputs[line] else None


#: Takes the inputs of one value from a reading, and writes that value like a C initialiser.
Reader = Callable[[Reading], str]


def always(text: str) -> Reader:
    """For a value that depends on no input."""
    return lambda reading: text


def as_list(values: Sequence[str]) -> str:
    return "{" + ", ".join(values) + "}"


def as_string(values: Sequence[str]) -> str:
    return '"' + "".join(map(_as_character, values)) + '"'


def _as_character(value: str) -> str:
    if not value.lstrip("-").isdigit():
        return UNKNOWN_VALUE
    character = chr(int(value) % 256)
    if character in _ESCAPES:
        return _ESCAPES[character]
    return character if " " <= character <= "~" else f"\\{ord(character):03o}"
