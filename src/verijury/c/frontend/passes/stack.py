"""Frames, variable-length arrays and blocks of `alloca` that together exceed the stack are a fault of memory.

No two compilers make the same frames. So a prover counts more than GCC takes at -O0, and a native run counts less.
"""

import math
from collections.abc import Iterator, Sequence
from functools import partial

from verijury.c.analysis import library
from verijury.c.frontend import build
from verijury.c.frontend.passes.checks import is_call_of
from verijury.c.frontend.passes.faults import fault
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
from verijury.c.frontend.types import Array, Integer, Pointer, Signature, Type, has_variable_size
from verijury.c.frontend.walk import bodies_of, called, mentions, statements, with_bodies

_BYTES = Integer(64, False)
#: For a prover: each object is padded to this, and each frame has this much for registers and spilled values.
_PADDING, _OVERHEAD = 16, 128
#: For a prover, a function is left as it is if it and its callees need at most this part of the stack.
_SMALL = 1 / 16


def check_stack(unit: Unit, limit: int, is_native: bool) -> None:
    stack = _Stack(unit, limit, is_native)
    if stack.need(unit.functions["main"]) > limit:
        for function in unit.definitions:
            if stack.is_counted(function):
                stack.instrument(function)
        unit.statics.append(stack.used.variable)


class _Stack:
    def __init__(self, unit: Unit, limit: int, is_native: bool) -> None:
        self._unit, self._limit, self._is_native = unit, limit, is_native
        #: The bytes that are in use when a function is called.
        self.used = build.name(Variable("stack_used", _BYTES, Storage.STATIC))
        self._addressed = [function for function in unit.definitions if function.is_addressed]
        self._needs: dict[Function, float] = {}

    def _size(self, type: Type) -> int:
        return self._unit.machine.size_of(type) or 0

    def _callees(self, function: Function) -> Iterator[Function]:
        calls = {called(one) for one in statements(function.body or ()) if isinstance(one, Invoke)}
        yield from (callee for callee in calls if callee and callee.body is not None)
        if any(not callee or callee.name in library.CONTROLLING for callee in calls):
            yield from self._addressed

    def need(self, function: Function) -> float:
        """At most, with its callees. It is infinite for recursion, and for a size that only a run tells."""
        if function not in self._needs:
            self._needs[function] = math.inf
            deepest = max(map(self.need, self._callees(function)), default=0)
            if not any(_grows_the_stack(statement) for statement in statements(function.body or ())):
                self._needs[function] = self._largest_frame(function) + deepest
        return self._needs[function]

    def is_counted(self, function: Function) -> bool:
        return self._is_native or self.need(function) > _SMALL * self._limit

    def _largest_frame(self, function: Function) -> int:
        types = [parameter.type for parameter in function.parameters]
        slack = 0
        for statement in statements(function.body or ()):
            if isinstance(statement, Declare):
                types.append(statement.variable.type)
                slack += statement.variable.alignment - 1
            elif isinstance(statement, Invoke):
                types += [argument.type for argument in statement.arguments if self._size(argument.type) > _PADDING]
                match statement.callee.type:
                    case Pointer(Signature(result)) if not statement.result and self._size(result) > _PADDING:
                        # A struct that is dropped still needs a place.
                        types.append(result)
        alignments = (self._unit.machine.alignment_of(type) for type in types)
        slack += sum(alignment for alignment in alignments if alignment > _PADDING)
        return _OVERHEAD + slack + sum(-(-self._size(type) // _PADDING) * _PADDING for type in types)

    def _smallest_frame(self, function: Function) -> int:
        """The return address, the frame pointer, and the user's own variables. Blocks side by side may share space."""
        used = mentions(function.body or ())

        def of_block(body: Body) -> int:
            own = (one.variable for one in body if isinstance(one, Declare) and one.variable in used)
            inner = (of_block(block) for statement in body for block in bodies_of(statement))
            return sum(self._size(one.type) for one in own if one.at != NOWHERE) + max(inner, default=0)

        return self._unit.machine.pointer_bits // 4 + of_block(function.body or ())

    def instrument(self, function: Function) -> None:
        at = function.at
        if self._is_native:
            frame = self._smallest_frame(function)
        else:
            small = (self.need(callee) for callee in self._callees(function) if not self.is_counted(callee))
            frame = self._largest_frame(function) + int(max(small, default=0))
        entry, fixed = (build.name(Variable(name, _BYTES)) for name in ("stack_at_entry", "stack_with_frame"))
        leaving = Store(NOWHERE, self.used, entry)

        def counted(body: Body, depth: Expr) -> Body:
            """`fixed` grows with each `alloca`. `depth` adds the variable-length arrays that are in scope."""
            result: list[Statement] = []
            for statement in body:
                if isinstance(statement, Declare) and has_variable_size(statement.variable.type):
                    size = build.name(Variable("size_of_array", _BYTES))
                    result += self._measuring(statement.at, size, *_factors(statement.variable.type, self._unit))
                    depth = build.binary("+", depth, size)
                    result.append(self._check(statement.at, depth))
                elif isinstance(statement, Invoke) and is_call_of(statement, "alloca"):
                    asked = build.converted(statement.arguments[0], _BYTES)
                    result += [self._check(statement.at, asked), Store(at, fixed, self._grown(fixed, asked))]
                    result.append(self._check(statement.at, depth))
                elif isinstance(statement, Invoke) and self._may_call_counted(statement):
                    result.append(Store(statement.at, self.used, depth))
                elif isinstance(statement, Return):
                    result.append(leaving)
                result.append(with_bodies(statement, partial(counted, depth=depth)))
            return tuple(result)

        function.body = (
            Declare(at, entry.variable, self.used),
            Declare(at, fixed.variable, build.binary("+", entry, frame)),
            self._check(at, fixed),
            *counted(function.body or (), fixed),
            leaving,
        )

    def _may_call_counted(self, call: Invoke) -> bool:
        callee = called(call)
        if callee and callee.body is None:
            return callee.name in library.CONTROLLING
        return not callee or self.is_counted(callee)

    def _grown(self, depth: Expr, size: Expr) -> Expr:
        return build.binary("+", depth, size if self._is_native else build.binary("+", size, 2 * _PADDING))

    def _measuring(self, at: int, size: Name, element: Expr, *lengths: Expr) -> Iterator[Statement]:
        """Each factor and each product is checked, so that none wraps."""
        yield Declare(at, size.variable, element)
        for length in lengths:
            yield self._check(at, length)
            yield Store(at, size, build.binary("*", size, length))
            yield self._check(at, size)
        yield Store(at, size, self._grown(build.zero(_BYTES), size))

    def _check(self, at: int, depth: Expr) -> Statement:
        failure = fault(self._unit, at, "a stack overflow", self._is_native)
        return If(at, build.binary(">", depth, self._limit), (failure,))


def _grows_the_stack(statement: Statement) -> bool:
    if isinstance(statement, Declare):
        return has_variable_size(statement.variable.type)
    return is_call_of(statement, "alloca")


def _factors(array: Type, unit: Unit) -> Sequence[Expr]:
    """The size of an element of constant size, and the lengths."""
    lengths: list[Expr] = []
    while isinstance(array, Array) and has_variable_size(array):
        lengths.append(build.converted(build.length_of(array), _BYTES))
        array = array.element
    return Constant(_BYTES, unit.machine.size_of(array) or 0), *lengths
