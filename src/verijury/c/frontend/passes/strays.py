"""Pointers that have left their object, where a prover no longer computes as the machine does.

CBMC and ESBMC take a pointer below its object for one far above it. CBMC cuts off the high bits of an offset. Eva
drops a run that moves the null pointer back. Other such pointers, as `container_of` makes, cost no proof.

Needs: a sequenced unit without pointers to variable-length arrays.
Guarantees: a run gets to a gap before it moves a pointer too far, and before it measures one that is below its object.
"""

import math
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from verijury.c.frontend import build
from verijury.c.frontend.passes.checks import with_checks
from verijury.c.frontend.passes.faults import fault
from verijury.c.frontend.protocol import IS_BELOW, IS_FAR
from verijury.c.frontend.tree import (
    Address,
    Binary,
    Block,
    Cast,
    Constant,
    Decay,
    Declare,
    Expr,
    Function,
    Gap,
    If,
    Index,
    Member,
    Statement,
    Unit,
)
from verijury.c.frontend.types import ANY_POINTER, BOOL, INT, Array, Integer, Pointer, target_of
from verijury.c.frontend.walk import all_parts

#: A step forward needs no check up to this many bytes, by the width of a pointer. No unwinding adds up to more.
_NEAR = {32: 1 << 12, 64: 1 << 38}
#: The operators on two pointers whose result depends on which of them is the lower.
_ORDERING = ("<", ">", "<=", ">=", "-")


class _Step(NamedTuple):
    """`pointer + elements` or `pointer - elements`."""

    pointer: Expr
    operator: str
    elements: Expr


def check_strays(unit: Unit, *, checks_memory: bool) -> None:
    assert unit.is_sequenced
    strays = _Strays(unit, checks_memory=checks_memory)
    if any(map(strays.may_stray, all_parts(unit))):
        for function in unit.definitions:
            function.body = with_checks(function.code, strays.check)


class _Strays:
    def __init__(self, unit: Unit, *, checks_memory: bool) -> None:
        self._unit = unit
        self._machine = unit.machine
        self._checks_memory = checks_memory

    def may_stray(self, expression: Expr) -> bool:
        """Whether it may make a pointer that is below its object or far from it."""
        match expression:
            case Cast(Pointer(), operand) if isinstance(operand.type, Integer):
                return True
        return any(map(self._may_go_back_or_far, _steps(expression)))

    def check(self, expression: Expr, statement: Statement) -> Sequence[Statement]:
        checks = []
        for step in filter(self._may_go_back_or_far, _steps(expression)):
            is_far = build.declared(self._unit, IS_FAR, INT, ANY_POINTER, self._machine.size_type)
            what = "a pointer that is moved far from its object"
            checks.append(self._gap_if(statement.at, what, is_far, step.pointer, self._distance(step)))
        for pointer in _measured_by(expression):
            is_below = build.declared(self._unit, IS_BELOW, INT, ANY_POINTER)
            what = "a comparison of a pointer that lies below its object"
            checks.append(self._gap_if(statement.at, what, is_below, pointer))
        return checks

    def _gap_if(self, at: int, what: str, test: Function, *arguments: Expr) -> Statement:
        reaction: list[Statement] = [Gap(at, what)]
        if self._checks_memory:
            # For memory safety it is an alarm too, as the replay may well show a bad access.
            reaction.append(fault(self._unit, at))
        strays = build.temporary(INT)
        asking = build.invoke(at, test, *arguments, result=strays)
        return Block(at, (Declare(at, strays), asking, If(at, build.name(strays), tuple(reaction))))

    def _element_size(self, step: _Step) -> int:
        return max(self._machine.size_or_zero(target_of(step.pointer.type)), 1)

    def _may_go_back_or_far(self, step: _Step) -> bool:
        if step.operator == "-":
            return True
        return _upper_bound(step.elements) * self._element_size(step) > _NEAR[self._machine.pointer_bits]

    def _distance(self, step: _Step) -> Expr:
        """In bytes. It is unsigned, so a step back wraps."""
        size_type = self._machine.size_type
        size = self._element_size(step)
        factor = Constant(size_type, size_type.wrapped(size if step.operator == "+" else -size))
        return build.binary("*", build.converted(step.elements, size_type), factor)


def _steps(expression: Expr) -> Iterator[_Step]:
    """The steps that the expression itself takes. Each index in an address, as in `&a[i].b[j]`, is one."""
    match expression:
        case Binary(Pointer(), "+" | "-" as operator, pointer, count):
            yield _Step(pointer, operator, count)
        case Address(_, place) | Decay(_, place):
            yield from _steps_to(place)


def _steps_to(place: Expr) -> Iterator[_Step]:
    match place:
        case Member(_, whole):
            yield from _steps_to(whole)
        case Index(_, array, subscript) if isinstance(array.type, Array):
            yield _Step(build.decay(array), "+", subscript)
            yield from _steps_to(array)
        case Index(_, pointer, subscript):
            yield _Step(pointer, "+", subscript)


def _upper_bound(count: Expr) -> float:
    """It is infinite if the count may be negative."""
    if (value := build.value_of(count)) is not None:
        return value if value >= 0 else math.inf
    assert isinstance(count.type, Integer)
    bound = math.inf if count.type.is_signed else count.type.most
    match count:
        case Cast(Integer(bits), narrow) if isinstance(narrow.type, Integer) and narrow.type.bits < bits:
            return min(bound, _upper_bound(narrow))
    return bound


def _measured_by(expression: Expr) -> Sequence[Expr]:
    """The pointers whose place in their object gives the expression its value."""
    match expression:
        case Binary(Integer(), operator, left, right) if operator in _ORDERING and isinstance(left.type, Pointer):
            pointers = [left, right]
        case Cast(Integer() as type, operand) if type != BOOL and isinstance(operand.type, Pointer):
            pointers = [operand]
        case _:
            return ()
    return [pointer for pointer in pointers if not isinstance(pointer, Constant)]
