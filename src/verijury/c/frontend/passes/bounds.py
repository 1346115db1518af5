"""Checks of the indices into an array within another object: a member, or a row. A prover sees only the whole object.

A member that is meant to run past its struct is left alone. That is a flexible one, or a last one of length 0 or 1.

Needs: a sequenced unit that still has its rows, its open arrays and its calls of `memcpy` and the like.
Guarantees: an index beyond such an array is a fault, and so is a copy that plainly goes beyond a member.
"""

from collections.abc import Iterator, Sequence

from verijury.c.analysis import library
from verijury.c.frontend import build
from verijury.c.frontend.passes.checks import with_checks
from verijury.c.frontend.passes.faults import fault
from verijury.c.frontend.tree import (
    UNKNOWN_LENGTH,
    Address,
    Binary,
    Block,
    Conditional,
    Constant,
    Decay,
    Declare,
    Dereference,
    Expr,
    If,
    Index,
    Invoke,
    Member,
    Name,
    Statement,
    Store,
    String,
    Unit,
)
from verijury.c.frontend.types import UINT64, Array, Record
from verijury.c.frontend.walk import called, rewrite_statements, uncast

#: The last argument of each is the number of bytes that it writes to its first.
_WITH_A_LENGTH = frozenset({"memcpy", "memmove", "memset", "bzero", "strncpy"})


def check_bounds(unit: Unit, *, is_native: bool) -> None:
    assert unit.is_sequenced
    bounds = _Bounds(unit, is_native=is_native)
    for function in unit.definitions:
        function.body = with_checks(function.code, bounds.of_expression)
    rewrite_statements(unit, bounds.of_statement)


class _Bounds:
    def __init__(self, unit: Unit, *, is_native: bool) -> None:
        self._unit = unit
        self._is_native = is_native

    def of_expression(self, expression: Expr, statement: Statement) -> Sequence[Statement]:
        match expression:
            case Address(_, place) | Decay(_, place):
                return list(self._of_place(statement.at, place, is_accessed=False))
            case Member() | Index() | Dereference():
                return list(self._of_place(statement.at, expression))
        return ()

    def of_statement(self, statement: Statement) -> Sequence[Statement]:
        match statement:
            case Store(at, target):
                return (*self._of_place(at, target), statement)
            case Invoke():
                return (*self._of_copy(statement), statement)
        return (statement,)

    def _of_place(self, at: int, place: Expr, *, is_accessed: bool = True) -> Iterator[Statement]:
        match place:
            case Member(_, whole):
                yield from self._of_place(at, whole)
            case Index(_, array, index) | Dereference(_, Binary(_, "+", Decay(_, array), index)):
                if isinstance(array.type, Array):
                    yield from self._of_place(at, array)
                if length := _inner_length(array):
                    yield from self._of_index(at, index, length, is_accessed=is_accessed)

    def _of_index(self, at: int, index: Expr, length: Expr, *, is_accessed: bool) -> Iterator[Statement]:
        """C lets the address just past the end be taken, but whether it is then used is not followed.

        So for a prover that address is a fault too, unless the index is a constant. No run confirms such an alarm.
        """
        known_index, known_length = build.value_of(index), build.value_of(length)
        may_be_the_end = not is_accessed and (self._is_native or known_index is not None)
        if known_index is not None and known_length is not None:
            largest = known_length if may_be_the_end else known_length - 1
            if 0 <= known_index <= largest:
                return
        # A negative index becomes a large one.
        is_outside = build.binary(">" if may_be_the_end else ">=", build.converted(index, UINT64), length)
        yield self._failing_if(at, is_outside, "an index out of bounds")

    def _of_copy(self, call: Invoke) -> Iterator[Statement]:
        name = _library_function(call)
        if not (name in _WITH_A_LENGTH or name == "strcpy") or len(call.arguments) < 2:
            return
        room = self._room(call.arguments[0])
        if room is None:
            return
        at = call.at
        what = "a write beyond a member"
        if name in _WITH_A_LENGTH:
            yield self._failing_if(at, build.binary(">", build.converted(call.arguments[-1], UINT64), room), what)
            return
        strlen = build.model(self._unit, "strlen")
        length = build.temporary(strlen.type.result)
        measuring = build.invoke(at, strlen, call.arguments[1], result=length)
        # The terminator needs a byte too.
        is_too_long = build.binary(">=", build.converted(build.name(length), UINT64), room)
        yield Block(at, (Declare(at, length), measuring, self._failing_if(at, is_too_long, what)))

    def _failing_if(self, at: int, condition: Expr, what: str) -> Statement:
        return If(at, condition, (fault(self._unit, at, what, is_native=self._is_native),))

    def _room(self, target: Expr) -> Expr | None:
        """The bytes from there to the end of the member, if it plainly points into one."""
        match uncast(target):
            case Decay(_, Member() as array):
                return self._room_from(array, build.ZERO)
            case Address(_, Index(_, Member() as array, index)) | Binary(_, "+", Decay(_, Member() as array), index):
                return self._room_from(array, index)
        return None

    def _room_from(self, array: Member, index: Expr) -> Expr | None:
        length = _inner_length(array)
        if length is None:
            return None
        assert isinstance(array.type, Array)
        element_size = Constant(UINT64, self._unit.machine.size_or_zero(array.type.element))
        remaining = build.binary("-", length, build.converted(index, UINT64))
        # An index beyond the end makes the difference wrap, and leaves no room.
        is_within = build.binary("<=", remaining, length)
        return Conditional(UINT64, is_within, build.binary("*", remaining, element_size), build.zero(UINT64))


def _library_function(call: Invoke) -> str:
    """The name of the C library's function that this calls, or whose model it calls. Else the empty string."""
    function = called(call)
    if function is None or not (function.body is None or function.name.startswith(library.MODEL)):
        return ""
    return library.base_name(function.name).removeprefix(library.MODEL)


def _inner_length(array: Expr) -> Expr | None:
    """None for a whole variable, which a prover checks by itself, for a pointer, and for an open end."""
    type = array.type
    if not isinstance(type, Array) or isinstance(array, (Name, String)) or type.length in (None, 0, UNKNOWN_LENGTH):
        return None
    if isinstance(array, Member) and isinstance(array.record.type, Record):
        is_last = array.field is array.record.type.members[-1]
        if is_last and type.length == 1:
            return None
    return build.converted(build.length_of(type), UINT64)
