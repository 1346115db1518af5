"""Frames, variable-length arrays and blocks of `alloca` that together exceed the stack are a fault of memory.

Needs: a complete program, as it counts the variables that the passes before it have added too.
Guarantees: a run is a fault if the bounds in `frames.py` add up to more than the limit.
"""

from collections.abc import Iterator
from functools import partial
from typing import NamedTuple

from verijury.c.analysis import library
from verijury.c.frontend import build
from verijury.c.frontend.passes.faults import fault
from verijury.c.frontend.passes.frames import PADDING, Frames
from verijury.c.frontend.tree import (
    NOWHERE,
    Body,
    Constant,
    Declare,
    Expr,
    Function,
    If,
    Invoke,
    Name,
    Return,
    Statement,
    Storage,
    Store,
    Unit,
    Variable,
)
from verijury.c.frontend.types import UINT64, Array, Type, has_variable_size
from verijury.c.frontend.walk import called, is_call_of, with_bodies

#: For a prover, a function is left as it is if it and its callees need at most this part of the stack.
_SMALL = 1 / 16


def check_stack(unit: Unit, limit: int, *, is_native: bool) -> None:
    assert unit.is_sequenced
    frames = Frames(unit)
    if frames.need(unit.functions["main"]) <= limit:
        return
    counter = _Counter(unit, frames, limit, is_native=is_native)
    for function in unit.definitions:
        if counter.is_counted(function):
            counter.instrument(function)
    unit.statics.append(counter.used.variable)


class _Frame(NamedTuple):
    """The variables in which a function counts."""

    #: The bytes that were in use when it was called.
    at_entry: Name
    #: Those with its frame, and with each block of `alloca` so far.
    with_frame: Name


class _Counter:
    def __init__(self, unit: Unit, frames: Frames, limit: int, *, is_native: bool) -> None:
        self._unit = unit
        self._frames = frames
        self._limit = limit
        self._is_native = is_native
        #: The bytes that are in use when a function is called.
        self.used = build.name(Variable("stack_used", UINT64, Storage.STATIC))

    def is_counted(self, function: Function) -> bool:
        return self._is_native or self._frames.need(function) > _SMALL * self._limit

    def instrument(self, function: Function) -> None:
        at = function.at
        frame = _Frame(build.name(Variable("stack_at_entry", UINT64)), build.name(Variable("stack_with_frame", UINT64)))
        function.body = (
            Declare(at, frame.at_entry.variable, self.used),
            Declare(at, frame.with_frame.variable, build.binary("+", frame.at_entry, self._size_of_frame(function))),
            self._check(at, frame.with_frame),
            *self._counted(function.code, at, frame, depth=frame.with_frame),
            self._leaving(frame),
        )

    def _size_of_frame(self, function: Function) -> int:
        if self._is_native:
            return self._frames.lower_bound(function)
        # A callee that does not count for itself is counted with its caller.
        small = [callee for callee in self._frames.callees(function) if not self.is_counted(callee)]
        return self._frames.upper_bound(function) + int(max(map(self._frames.need, small), default=0))

    def _counted(self, body: Body, function_at: int, frame: _Frame, depth: Expr) -> Body:
        """`depth` is the number of bytes in use: `with_frame`, and the variable-length arrays that are in scope."""
        result: list[Statement] = []
        for statement in body:
            match statement:
                case Declare(at, variable) if has_variable_size(variable.type):
                    size = build.name(Variable("size_of_array", UINT64))
                    depth = build.binary("+", depth, size)
                    result += self._measuring(at, variable.type, size)
                    result.append(self._check(at, depth))
                case Invoke(at, arguments=arguments) if is_call_of(statement, "alloca"):
                    asked = build.converted(arguments[0], UINT64)
                    # The size is checked by itself first, so that the sum does not wrap.
                    result.append(self._check(at, asked))
                    result.append(Store(function_at, frame.with_frame, self._grown(frame.with_frame, asked)))
                    result.append(self._check(at, depth))
                case Invoke(at) if self._may_call_counted(statement):
                    result.append(Store(at, self.used, depth))
                case Return():
                    result.append(self._leaving(frame))
            counted = partial(self._counted, function_at=function_at, frame=frame, depth=depth)
            result.append(with_bodies(statement, counted))
        return tuple(result)

    def _leaving(self, frame: _Frame) -> Statement:
        return Store(NOWHERE, self.used, frame.at_entry)

    def _may_call_counted(self, call: Invoke) -> bool:
        callee = called(call)
        if callee is None:
            return True
        return callee.name in library.CONTROLLING if callee.body is None else self.is_counted(callee)

    def _grown(self, depth: Expr, size: Expr) -> Expr:
        """For a prover, with room to align both ends of the new object."""
        return build.binary("+", depth, size if self._is_native else build.binary("+", size, 2 * PADDING))

    def _measuring(self, at: int, array: Type, size: Name) -> Iterator[Statement]:
        """Put the size of the array in `size`. Each factor and each product is checked, so that none wraps."""
        lengths = []
        while isinstance(array, Array) and has_variable_size(array):
            lengths.append(build.converted(build.length_of(array), UINT64))
            array = array.element
        yield Declare(at, size.variable, Constant(UINT64, self._unit.machine.size_or_zero(array)))
        for length in lengths:
            yield self._check(at, length)
            yield Store(at, size, build.binary("*", size, length))
            yield self._check(at, size)
        yield Store(at, size, self._grown(build.zero(UINT64), size))

    def _check(self, at: int, depth: Expr) -> Statement:
        failure = fault(self._unit, at, "a stack overflow", is_native=self._is_native)
        return If(at, build.binary(">", depth, self._limit), (failure,))
