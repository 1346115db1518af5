"""For `memory`: the functions and constants that its code refers to. Each is added to the unit when first needed."""

from collections.abc import Callable
from enum import StrEnum
from functools import partial

from verijury.c.analysis import library
from verijury.c.frontend import build
from verijury.c.frontend.passes.faults import fault
from verijury.c.frontend.tree import (
    NOWHERE,
    Binary,
    Body,
    Braces,
    Constant,
    Declare,
    Expr,
    Function,
    Gap,
    If,
    Statement,
    Storage,
    Store,
    Unit,
    Variable,
    While,
)
from verijury.c.frontend.types import BYTE, BYTE_POINTER, INT, Array, Integer, Pointer, Record, Type, target_of


class Operation(StrEnum):
    """Its value is part of the name of the function that does it."""

    COPY = "copy"
    #: A copy between objects that may overlap.
    MOVE = "move"
    FILL = "fill"


class MemoryHelpers:
    """Each function takes a pointer to its target, then a pointer to its source or a byte, and a length in bytes."""

    def __init__(self, unit: Unit) -> None:
        self._unit = unit
        self._machine = unit.machine
        #: By the stem of their name, and the type of their elements.
        self._functions: dict[tuple[str, Type], Function] = {}
        #: By their type, and the value of each of their bytes.
        self._constants: dict[tuple[Type, int], Variable] = {}

    def repeated(self, byte: Expr, element: Type) -> Expr:
        """The element that has this value in each byte. Unless the element is an integer, the byte must be 0."""
        if isinstance(element, Record):
            return self.constant(element, 0)
        if not isinstance(element, Integer):
            return build.zero(element)
        # A byte times 0x0101...01 is that byte in each position.
        factor = int.from_bytes(b"\1" * self._machine.size_or_zero(element))
        if (value := build.value_of(byte)) is not None:
            return Constant(element, element.wrapped(value * factor))
        word = Integer(max(element.bits, INT.bits), is_signed=False)
        return build.converted(build.binary("*", build.converted(byte, word), factor), element)

    def constant(self, type: Type, byte: int) -> Expr:
        """A static object, as only those have their padding and the whole of each union zeroed."""
        if (type, byte) not in self._constants:
            variable = Variable("filled" if byte else "zeros", type, Storage.STATIC)
            self._constants[type, byte] = variable
            self._unit.statics.append(variable)
            if byte:
                variable.value = self._filled_block(type, byte)
        return build.name(self._constants[type, byte])

    def _filled_block(self, block: Type, byte: int) -> Braces:
        """`block` is a struct that holds just an array of integers."""
        assert isinstance(block, Record)
        (field,) = block.members
        array = field.type
        assert isinstance(array, Array)
        assert isinstance(array.length, int)
        element = self.repeated(Constant(BYTE, byte), array.element)
        return Braces(block, (field,), (Braces(array, tuple(range(array.length)), (element,) * array.length),))

    def check_of_overlap(self) -> Function:
        """Like AddressSanitizer, it lets an object be copied onto itself."""

        def body(to: Expr, source: Expr, length: Expr) -> Body:
            first, second = self._as_number(to), self._as_number(source)
            is_just_above = build.binary("<", build.binary("-", first, second), length)
            is_just_below = build.binary("<", build.binary("-", second, first), length)
            is_near = build.binary("||", is_just_above, is_just_below)
            overlaps = build.binary("&&", build.binary("!=", to, source), is_near)
            return (If(NOWHERE, overlaps, (fault(self._unit, NOWHERE),)),)

        return self._function("overlap", BYTE, Variable("from", BYTE_POINTER), body)

    def loop(self, operation: Operation, element: Type, length: Expr) -> Function:
        """If the length is written as a multiple of the element's size, no prover is troubled with a rest of bytes."""
        size = self._machine.size_or_zero(element)
        has_rest = size > 1 and not _is_multiple(length, size)
        stem = f"{operation}_with_rest" if has_rest else operation.value
        second = Variable("byte", BYTE) if operation is Operation.FILL else Variable("from", Pointer(element))
        return self._function(stem, element, second, partial(self._loop_body, operation, has_rest=has_rest))

    def _loop_body(self, operation: Operation, to: Expr, given: Expr, length: Expr, *, has_rest: bool) -> Body:
        element = target_of(to.type)
        size = self._machine.size_or_zero(element)
        count = build.binary("/", length, size) if size > 1 else length
        rest: Body = ()
        if has_rest:
            rest = (self._on_the_rest(operation, to, given, length, size),)
        elif size > 1:
            # A product that has wrapped around may leave a rest after all.
            overflow = Gap(NOWHERE, "a length in bytes that overflows")
            rest = (If(NOWHERE, build.binary("%", length, size), (overflow,)),)

        def fill(index: Expr) -> Body:
            return (Store(NOWHERE, build.index(to, index), self.repeated(given, element)),)

        def copy(index: Expr) -> Body:
            kept = build.name(build.temporary(element))
            reading = Declare(NOWHERE, kept.variable, build.index(given, index))
            return reading, Store(NOWHERE, build.index(to, index), kept)

        upwards = (*_upwards(count, fill if operation is Operation.FILL else copy), *rest)
        if operation is not Operation.MOVE:
            return upwards
        # The direction is such that no byte of the source is written before it is read.
        is_below = build.binary("<=", self._as_number(to), self._as_number(given))
        return (If(NOWHERE, is_below, upwards, (*rest, *_downwards(count, copy))),)

    def _on_the_rest(self, operation: Operation, to: Expr, given: Expr, length: Expr, size: int) -> Statement:
        """The same operation on the bytes behind the last whole element."""
        rest = build.binary("%", length, size)
        done = build.binary("-", length, rest)
        if operation is not Operation.FILL:
            given = build.bytes_after(given, done, BYTE_POINTER)
        on_bytes = self.loop(operation, BYTE, rest)
        call = build.invoke(NOWHERE, on_bytes, build.bytes_after(to, done, BYTE_POINTER), given, rest)
        return If(NOWHERE, rest, (call,))

    def _as_number(self, pointer: Expr) -> Expr:
        """Pointers into different objects cannot be compared, but their numbers can."""
        return build.converted(pointer, self._machine.size_type)

    def _function(
        self, stem: str, element: Type, second: Variable, body: Callable[[Expr, Expr, Expr], Body]
    ) -> Function:
        if (stem, element) not in self._functions:
            function = build.declared(self._unit, f"{library.MODEL}{stem}_{len(self._functions) + 1}")
            self._functions[stem, element] = function
            to = Variable("to", Pointer(element))
            length = Variable("length", self._machine.size_type)
            build.define(function, (to, second, length), body(build.name(to), build.name(second), build.name(length)))
        return self._functions[stem, element]


def _is_multiple(length: Expr, size: int) -> bool:
    """Whether it is a product with a constant factor that is a multiple of the size, other than 0."""
    if not (isinstance(length, Binary) and length.operator == "*"):
        return False
    factors = (build.value_of(length.left), build.value_of(length.right))
    return any(factor % size == 0 for factor in factors if factor)


def _upwards(count: Expr, step: Callable[[Expr], Body]) -> Body:
    index = build.name(Variable("i", count.type))
    increment = Store(NOWHERE, index, build.binary("+", index, 1))
    loop = While(NOWHERE, build.binary("<", index, count), (*step(index), increment))
    return Declare(NOWHERE, index.variable, build.zero(index.type)), loop


def _downwards(count: Expr, step: Callable[[Expr], Body]) -> Body:
    index = build.name(Variable("i", count.type))
    decrement = Store(NOWHERE, index, build.binary("-", index, 1))
    loop = While(NOWHERE, build.binary(">", index, 0), (decrement, *step(index)))
    return Declare(NOWHERE, index.variable, count), loop
