"""The value of a term over integers, and the interval in which that value must lie."""

from collections.abc import Callable, Mapping
from operator import add, and_, eq, ge, gt, le, lshift, lt, mul, ne, or_, rshift, sub, xor
from typing import NamedTuple

from verijury.c.invariants.terms.expression import (
    SHIFTS,
    Arithmetic,
    Binary,
    BinaryOperator,
    Cast,
    Conditional,
    Constant,
    Expr,
    Logical,
    Number,
    Sum,
    Unary,
)
from verijury.c.invariants.terms.types import Type, common
from verijury.core.verdict import GaveUp

#: The width of C's widest integer. No shift goes as far.
_WIDEST = 64


class NoValue(GaveUp):
    """The term is undefined, or is about more than the integers that are known."""


class Interval(NamedTuple):
    """Both ends are included."""

    low: int
    high: int

    def fits(self, type: Type) -> bool:
        return type.lowest <= self.low and self.high <= type.highest


def _quotient(dividend: int, divisor: int) -> int:
    """C rounds towards zero, and Python downwards."""
    magnitude = abs(dividend) // abs(divisor)
    return magnitude if (dividend < 0) == (divisor < 0) else -magnitude


def _remainder(dividend: int, divisor: int) -> int:
    """In C it has the sign of the dividend."""
    magnitude = abs(dividend) % abs(divisor)
    return magnitude if dividend >= 0 else -magnitude


_OPERATIONS: dict[BinaryOperator, Callable[[int, int], int]] = {
    "+": add,
    "-": sub,
    "*": mul,
    "/": _quotient,
    "%": _remainder,
    "&": and_,
    "|": or_,
    "^": xor,
    "<<": lshift,
    ">>": rshift,
    "<": lt,
    "<=": le,
    ">": gt,
    ">=": ge,
    "==": eq,
    "!=": ne,
}


def value_of(term: Expr, known: Mapping[Expr, int]) -> int:
    """With the values that are `known` of its subterms. Signed arithmetic wraps. Raises `NoValue`."""
    if (value := known.get(term)) is not None:
        return value
    if not term.type.is_integer:
        raise NoValue
    match term:
        case Number():
            return term.value
        case Sum():
            values = [value_of(operand, known) for operand in term.operands]
            return term.constant + sum(map(mul, term.coefficients, values))
        case Logical():
            if term.operator == "&&":
                return int(value_of(term.left, known) != 0 and value_of(term.right, known) != 0)
            return int(value_of(term.left, known) != 0 or value_of(term.right, known) != 0)
        case Binary():
            return _binary_value(term, value_of(term.left, known), value_of(term.right, known))
        case Cast():
            return term.type.wrapped(value_of(term.operand, known))
        case Unary():
            return term.type.wrapped(_unary_value(term, value_of(term.operand, known)))
        case Conditional():
            arm = term.then if value_of(term.condition, known) else term.otherwise
            return term.type.wrapped(value_of(arm, known))
    raise NoValue


def _unary_value(term: Unary, operand: int) -> int:
    match term.operator:
        case "-":
            return -operand
        case "~":
            return ~operand
        case "!":
            return int(operand == 0)


def _binary_value(term: Binary, left: int, right: int) -> int:
    if term.operator in SHIFTS:
        if not 0 <= right < (term.type.bits or _WIDEST):
            raise NoValue
    else:
        operand_type = common(term.left.type, term.right.type)
        left = operand_type.wrapped(left)
        right = operand_type.wrapped(right)
        if right == 0 and term.operator in ("/", "%"):
            raise NoValue
    return term.type.wrapped(int(_OPERATIONS[term.operator](left, right)))


def folded(term: Expr) -> Expr:
    """Its value, if it is an operator on constants that is defined and does not overflow. Else the term itself."""
    if not term.operands or not all(isinstance(operand, Constant) for operand in term.operands):
        return term
    try:
        value = value_of(term, {})
    except NoValue:
        return term
    return term if may_overflow(term) else Number(value, term.type)


def may_overflow(term: Expr) -> bool:
    """Whether its outermost operator is a signed one whose result may not fit. Division is not counted."""
    match term:
        case Arithmetic("+" | "-" | "*" | "<<") | Unary("-") if term.type.signed and term.type.bits:
            exact = exact_interval(term)
            return exact is None or not exact.fits(term.type)
    return False


def interval_of(term: Expr) -> Interval:
    """The term must have one of C's integer types."""
    exact = exact_interval(term)
    return exact if exact and exact.fits(term.type) else Interval(term.type.lowest, term.type.highest)


def exact_interval(term: Expr) -> Interval | None:
    """The interval of its outermost operator's result before that wraps, if it is known."""
    if isinstance(term, Number):
        return Interval(term.value, term.value)
    if term.is_boolean:
        return Interval(0, 1)
    if not all(operand.type.is_integer for operand in term.operands):
        return None
    match term:
        case Cast():
            return interval_of(term.operand)
        case Unary("-"):
            low, high = interval_of(term.operand)
            return Interval(-high, -low)
        case Arithmetic("/" | "%"):
            return _interval_of_division(term)
        case Arithmetic("+" | "-" | "*" | "<<"):
            return _interval_by_corners(term)
    return None


def _interval_of_division(term: Arithmetic) -> Interval | None:
    dividend = interval_of(term.left)
    divisor = interval_of(term.right)
    # An unsigned division first converts a negative dividend to a large one.
    if divisor.low <= 0 or (dividend.low < 0 and not term.type.signed):
        return None
    if term.operator == "/":
        return Interval(min(dividend.low, 0), max(dividend.high, 0))
    return Interval(max(min(dividend.low, 0), 1 - divisor.high), divisor.high - 1)


def _interval_by_corners(term: Arithmetic) -> Interval | None:
    """For an operator that is monotone in each operand, and so has its extremes at the ends of their intervals."""
    left = interval_of(term.left)
    right = interval_of(term.right)
    if term.operator == "<<" and not (right.low >= 0 and right.high < _WIDEST):
        return None
    corners = [_OPERATIONS[term.operator](left_end, right_end) for left_end in left for right_end in right]
    return Interval(min(corners), max(corners))
