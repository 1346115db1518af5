"""Checks of the indices into an array within another object: a member, or a row. A prover sees only the whole object.

A member that is meant to run past its struct is left alone. That is a flexible one, or a last one of length 0 or 1.
"""

from collections.abc import Iterator, Sequence

from verijury.c.analysis import library
from verijury.c.frontend import build
from verijury.c.frontend.passes.checks import PLACES, with_checks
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
from verijury.c.frontend.types import Array, Integer, Record
from verijury.c.frontend.walk import called, rewrite_statements, uncast

_WIDE = Integer(64, False)
#: The last argument of each is the number of bytes that it writes to its first.
_WRITING = frozenset({"memcpy", "memmove", "memset", "bzero", "strncpy"})


def check_bounds(unit: Unit, is_native: bool) -> None:
    bounds = _Bounds(unit, is_native)
    for function in unit.definitions:
        function.body = with_checks(function.body or (), bounds.of_expression)
    rewrite_statements(unit, bounds.of_statement)


class _Bounds:
    def __init__(self, unit: Unit, is_native: bool) -> None:
        self._unit, self._is_native = unit, is_native

    def of_expression(self, expression: Expr, statement: Statement) -> Sequence[Statement]:
        if isinstance(expression, (Address, Decay)):
            return list(self._of_place(statement.at, expression[1], is_accessed=False))
        return list(self._of_place(statement.at, expression)) if isinstance(expression, PLACES) else ()

    def of_statement(self, statement: Statement) -> Sequence[Statement]:
        if isinstance(statement, Store):
            return (*self._of_place(statement.at, statement.target), statement)
        return (*self._of_copy(statement), statement) if isinstance(statement, Invoke) else (statement,)

    def _of_place(self, at: int, place: Expr, is_accessed: bool = True) -> Iterator[Statement]:
        match place:
            case Member(_, whole):
                yield from self._of_place(at, whole)
            case Index(_, array, index) | Dereference(_, Binary(_, "+", Decay(_, array), index)):
                if isinstance(array.type, Array):
                    yield from self._of_place(at, array)
                if length := _inner_length(array):
                    yield from self._of_index(at, index, length, is_accessed)

    def _of_index(self, at: int, index: Expr, length: Expr, is_accessed: bool) -> Iterator[Statement]:
        """The address just past the end may be taken, but whether it is then used is not followed.

        So with an index that varies, it is a prover's alarm that no run confirms.
        """
        fixed, count = build.value_of(index), build.value_of(length)
        may_be_the_end = not is_accessed and (self._is_native or fixed is not None)
        if fixed is None or count is None or not 0 <= fixed < count + may_be_the_end:
            # A negative index becomes a large one.
            is_outside = build.binary(">" if may_be_the_end else ">=", build.converted(index, _WIDE), length)
            yield If(at, is_outside, (fault(self._unit, at, "an index out of bounds", self._is_native),))

    def _of_copy(self, call: Invoke) -> Iterator[Statement]:
        function, at = called(call), call.at
        is_the_librarys = function and (function.body is None or function.name.startswith(library.MODEL))
        name = library.base_name(function.name).removeprefix(library.MODEL) if function and is_the_librarys else ""
        if name not in (*_WRITING, "strcpy") or len(call.arguments) < 2 or not (room := self._room(call.arguments[0])):
            return
        failure = (fault(self._unit, at, "a write beyond a member", self._is_native),)
        if name in _WRITING:
            yield If(at, build.binary(">", build.converted(call.arguments[-1], _WIDE), room), failure)
            return
        strlen = self._unit.functions[f"{library.MODEL}strlen"]
        length = build.temporary(strlen.type.result)
        measuring = build.invoke(at, strlen, call.arguments[1], result=length)
        is_too_long = build.binary(">=", build.converted(build.name(length), _WIDE), room)
        yield Block(at, (Declare(at, length), measuring, If(at, is_too_long, failure)))

    def _room(self, target: Expr) -> Expr | None:
        """The bytes from there to the end of the member, if it plainly points into one."""
        match uncast(target):
            case Decay(_, Member() as array):
                index: Expr = build.ZERO
            case Address(_, Index(_, Member() as array, index)) | Binary(_, "+", Decay(_, Member() as array), index):
                pass
            case _:
                return None
        if not (length := _inner_length(array)):
            return None
        assert isinstance(array.type, Array)
        size = Constant(_WIDE, self._unit.machine.size_of(array.type.element) or 0)
        left = build.binary("-", length, build.converted(index, _WIDE))
        # An index beyond the end leaves no room.
        return Conditional(_WIDE, build.binary("<=", left, length), build.binary("*", left, size), build.zero(_WIDE))


def _inner_length(array: Expr) -> Expr | None:
    """None for a whole variable, which a prover checks by itself, for a pointer, and for an open end."""
    type = array.type
    if not isinstance(type, Array) or isinstance(array, (Name, String)) or type.length in (None, 0, UNKNOWN_LENGTH):
        return None
    if isinstance(array, Member) and isinstance(record := array.record.type, Record):
        is_last = array.field is (record.fields or [])[-1]
        if is_last and type.length == 1:
            return None
    return build.converted(build.length_of(type), _WIDE)
