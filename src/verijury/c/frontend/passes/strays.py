"""Pointers that have left their object, where a prover no longer computes as the machine does.

CBMC and ESBMC take a pointer below its object for one far above it. CBMC cuts off the high bits of an offset. Eva
drops a run that moves the null pointer back. Other such pointers, as `container_of` makes, cost no proof.
"""

from collections.abc import Iterator, Sequence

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
from verijury.c.frontend.types import ANY_POINTER, BOOL, INT, Array, Integer, Pointer
from verijury.c.frontend.walk import expressions_of, parts, statements

#: A step forward needs no check up to this many bytes, by the width of a pointer. No unwinding adds up to more.
_NEAR = {32: 1 << 12, 64: 1 << 38}
_ORDERING = ("<", ">", "<=", ">=", "-")


def check_strays(unit: Unit, checks_memory: bool) -> None:
    strays = _Strays(unit, checks_memory)
    bodies = (function.body or () for function in unit.definitions)
    expressions = [one for body in bodies for statement in statements(body) for one in expressions_of(statement)]
    expressions += [variable.value for variable in unit.statics if variable.value]
    if any(strays.may_stray(part) for expression in expressions for part in parts(expression)):
        for function in unit.definitions:
            function.body = with_checks(function.body or (), strays.check)


class _Strays:
    def __init__(self, unit: Unit, checks_memory: bool) -> None:
        self._unit, self._machine, self._checks_memory = unit, unit.machine, checks_memory

    def may_stray(self, expression: Expr) -> bool:
        match expression:
            case Cast(Pointer(), operand) if isinstance(operand.type, Integer):
                return True
        return next(self._doubtful_steps(expression), None) is not None

    def check(self, expression: Expr, statement: Statement) -> Sequence[Statement]:
        checks = []
        for pointer, distance in self._doubtful_steps(expression):
            is_far = build.declared(self._unit, IS_FAR, INT, ANY_POINTER, self._machine.size_type)
            checks.append(
                self._unless(statement.at, "a pointer that is moved far from its object", is_far, pointer, distance)
            )
        for pointer in _measured_by(expression):
            is_below = build.declared(self._unit, IS_BELOW, INT, ANY_POINTER)
            checks.append(
                self._unless(statement.at, "a comparison of a pointer that lies below its object", is_below, pointer)
            )
        return checks

    def _unless(self, at: int, what: str, test: Function, *arguments: Expr) -> Statement:
        """For memory safety it is an alarm too, as the replay may well show a bad access."""
        strays = build.temporary(INT)
        alarm = (fault(self._unit, at),) if self._checks_memory else ()
        asking = build.invoke(at, test, *arguments, result=strays)
        return Block(at, (Declare(at, strays), asking, If(at, build.name(strays), (Gap(at, what), *alarm))))

    def _doubtful_steps(self, expression: Expr) -> Iterator[tuple[Expr, Expr]]:
        """Each pointer that the expression may move back or far, with the distance in bytes, which wraps."""
        size_type = self._machine.size_type
        for pointer, operator, count in _steps(expression):
            assert isinstance(pointer.type, Pointer)
            size = self._machine.size_of(pointer.type.target) or 1
            if operator == "-" or _most(count) * size > _NEAR[size_type.bits]:
                factor = Constant(size_type, size_type.wrapped(size if operator == "+" else -size))
                yield pointer, build.binary("*", build.converted(count, size_type), factor)


def _steps(expression: Expr) -> Iterator[tuple[Expr, str, Expr]]:
    match expression:
        case Binary(Pointer(), "+" | "-" as operator, pointer, count):
            yield pointer, operator, count
        case Address(_, place) | Decay(_, place):
            while isinstance(place, (Member, Index)):
                if isinstance(place, Member):
                    place = place.record
                elif isinstance(place.base.type, Array):
                    yield build.decay(place.base), "+", place.subscript
                    place = place.base
                else:
                    yield place.base, "+", place.subscript
                    break


def _most(count: Expr) -> float:
    """It is infinite if the count may be negative."""
    if (value := build.value_of(count)) is not None:
        return value if value >= 0 else float("inf")
    assert isinstance(count.type, Integer)
    most = float("inf") if count.type.is_signed else count.type.most
    if (
        isinstance(count, Cast)
        and isinstance(count.operand.type, Integer)
        and count.operand.type.bits < count.type.bits
    ):
        return min(most, _most(count.operand))
    return most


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
