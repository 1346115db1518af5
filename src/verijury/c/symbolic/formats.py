"""The contracts of `sprintf`, `snprintf` and `sscanf`, for a format that is known."""

import re
from collections.abc import Iterator, Sequence

from verijury.c.properties import MEMORY
from verijury.c.symbolic import terms
from verijury.c.symbolic.contents import Arbitrary, Slice, Sort
from verijury.c.symbolic.expressions import Value
from verijury.c.symbolic.memory import Memory
from verijury.c.symbolic.pointers import Pointer
from verijury.c.symbolic.state import State
from verijury.c.symbolic.strings import Strings
from verijury.c.symbolic.terms import ONE, ZERO, Term, at_most, below, choice, equal, number
from verijury.c.symbolic.trace import Checker
from verijury.core.verdict import GaveUp

_PRINTED = re.compile(
    r"%(?P<flags>[-+ #0]*)(?P<width>\d*)(?:\.(?P<precision>\d*|\*))?(?P<size>hh|h|ll|l|z|j|t)?(?P<kind>.?)", re.DOTALL
)
_SCANNED = re.compile(r"%(?P<is_skipped>\*)?\d*(?P<size>hh|h|ll|l|z)?(?P<kind>.?)", re.DOTALL)
_BASES = {"d": 10, "i": 10, "u": 10, "o": 8, "x": 16, "X": 16}
_LONGEST_FORMAT = 1000
#: Beside its precision: a sign, a point, and the digits of the largest double or of an exponent.
_LONGEST_REAL = {"f": 311, "F": 311, "e": 8, "E": 8, "g": 8, "G": 8}
_LONGEST_POINTER = 18
_INT_MAX = (1 << 31) - 1


class UnknownFormat(GaveUp):
    """The format is no literal, has a conversion without a contract, or does not suit the arguments."""


class Formats:
    def __init__(self, state: State, memory: Memory, checker: Checker) -> None:
        self._state = state
        self._memory = memory
        self._checker = checker
        self._strings = Strings(state, memory, checker)

    def sprintf(self, arguments: Sequence[Value]) -> Term:
        to, length = _pointer(arguments[0]), self._printed_length(arguments[0], arguments[1:])
        self._write_text(to, length)
        return _as_result(length)

    def snprintf(self, arguments: Sequence[Value]) -> Term:
        """All of the room that the caller names must be there, as with `_FORTIFY_SOURCE`."""
        to, room = _pointer(arguments[0]), _number(arguments[1])
        length = self._printed_length(to, arguments[2:])
        has_no_room = equal(room, 0)
        self._memory.checked(self._state, to, room, is_write=True, unless=has_no_room)
        written = choice(has_no_room, ZERO, terms.least(length, room - 1))
        self._memory.copy(self._state, to, written, Slice(Arbitrary()), unless=has_no_room)
        terminator = choice(has_no_room, ZERO, ONE)
        self._strings.memset(to.moved(written), ZERO, terminator)
        self._memory.add_ends(self._state, to.moved(written))
        return _as_result(length)

    def _write_text(self, to: Pointer, length: Term) -> None:
        self._memory.copy(self._state, to, length, Slice(Arbitrary()), unless=equal(length, 0))
        self._memory.store(self._state, to.moved(length), Sort(1), ZERO)

    def _text_of(self, pointer: Value) -> str:
        characters: list[str] = []
        for index in range(_LONGEST_FORMAT):
            byte = self._memory.byte_at(self._state, _pointer(pointer).moved(number(index)))
            if not byte.is_number:
                break
            if byte is ZERO:
                self._strings.strlen(_pointer(pointer))
                return "".join(characters)
            characters.append(chr(byte.low))
        raise UnknownFormat

    def _printed_length(self, to: Value, arguments: Sequence[Value]) -> Term:
        if not arguments:
            raise UnknownFormat
        format, values = self._text_of(arguments[0]), iter(arguments[1:])
        least = most = number(len(_PRINTED.sub("", format)))
        for conversion in _PRINTED.finditer(format):
            shortest, longest = self._lengths(conversion, values, _pointer(to))
            width = number(int(conversion["width"] or 0))
            least, most = least + terms.greatest(width, shortest), most + terms.greatest(width, longest)
        length = terms.symbol(0, self._memory.largest_object)
        self._state.assume(terms.between(least, length, most))
        return length

    def _lengths(self, conversion: re.Match[str], values: Iterator[Value], to: Pointer) -> tuple[Term, Term]:
        kind, precision = conversion["kind"], conversion["precision"]
        if kind == "%":
            return ONE, ONE
        if precision == "*" and kind != "s":
            raise UnknownFormat
        limit = _number(next(values, None)) if precision == "*" else number(int(precision or 0))
        value = next(values, None)
        if kind == "s" and not conversion["size"]:
            text = _pointer(value)
            self._checker.require(
                MEMORY, self._state, terms.negation(self._memory.same_object(to, text)), "a copy that may overlap"
            )
            if precision == "*":
                limit = choice(below(limit, 0), number(self._memory.largest_object), limit)
            length = self._strings.strlen(text) if precision is None else self._strings.strnlen(text, limit)
            return length, length
        if kind == "c" and not conversion["size"]:
            return ONE, ONE
        if kind == "p":
            return ONE, number(_LONGEST_POINTER)
        if kind in _LONGEST_REAL:
            return ONE, number(_LONGEST_REAL[kind] + (6 if precision is None else max(limit.low, 1)))
        if kind not in _BASES:
            raise UnknownFormat
        return ZERO if precision is not None else ONE, number(
            self._longest_integer(conversion, _number(value), limit.low)
        )

    def _longest_integer(self, conversion: re.Match[str], value: Term, precision: int) -> int:
        kind = conversion["kind"]
        bits = 32 if conversion["size"] in (None, "h", "hh") else 64
        low, high = self._state.path.range_of(value)
        # A value that does not fit the type which the format names is printed as any value of that type.
        fits = low >= 0 and high < 1 << (bits - 1 if kind in "di" else bits) and conversion["size"] not in ("h", "hh")
        is_wide_enough = bits == 32 or value.high >= 1 << 32
        largest = high if fits and is_wide_enough else (1 << bits) - 1
        digits = len(f"{largest:{'d' if _BASES[kind] == 10 else kind}}")
        has_a_sign = kind in "di" and (
            not (fits and is_wide_enough) or "+" in conversion["flags"] or " " in conversion["flags"]
        )
        return max(digits, precision) + int(has_a_sign) + (2 if "#" in conversion["flags"] else 0)

    def sscanf(self, arguments: Sequence[Value]) -> Term:
        """Only numbers. Each is stored if the result counts it."""
        if len(arguments) < 2:
            raise UnknownFormat
        self._strings.strlen(_pointer(arguments[0]))
        conversions = [found for found in _SCANNED.finditer(self._text_of(arguments[1])) if found["kind"] != "%"]
        stored = [conversion for conversion in conversions if not conversion["is_skipped"]]
        if len(stored) != len(arguments) - 2 or any(
            not found["kind"] or found["kind"] not in "diuoxXfgec" for found in conversions
        ):
            raise UnknownFormat
        count = terms.symbol(-1, len(stored))
        for index, (conversion, target) in enumerate(zip(stored, arguments[2:], strict=True)):
            size = number(self._scanned_size(conversion))
            self._memory.checked(self._state, _pointer(target), size, is_write=True)
            is_stored = at_most(index + 1, count)
            self._memory.copy(self._state, _pointer(target), choice(is_stored, size, ZERO), Slice(Arbitrary()))
        return count

    def _scanned_size(self, conversion: re.Match[str]) -> int:
        if conversion["kind"] == "c":
            if conversion[0] != "%c":
                raise UnknownFormat
            return 1
        if conversion["kind"] in "fge":
            if conversion["size"] not in (None, "l"):
                raise UnknownFormat
            return 8 if conversion["size"] else 4
        word = self._memory.machine.pointer_bits // 8
        return {None: 4, "hh": 1, "h": 2, "l": word, "z": word, "ll": 8}[conversion["size"]]


def _as_result(length: Term) -> Term:
    """A text of more than `INT_MAX` characters gives -1."""
    return choice(at_most(length, _INT_MAX), length, number(-1))


def _pointer(value: Value | None) -> Pointer:
    if not isinstance(value, Pointer):
        raise UnknownFormat
    return value


def _number(value: Value | None) -> Term:
    if not isinstance(value, Term):
        raise UnknownFormat
    return value
