"""The value of an expression over integers, and the least and most that it can be."""

import operator
from collections.abc import Callable, Mapping

from verijury.c.invariants.terms.expression import COMPARISONS, Expr, number
from verijury.c.invariants.terms.types import common
from verijury.core.verdict import GaveUp

_OPERATORS: dict[str, Callable[[int, int], int]] = {
    "+": operator.add, "-": operator.sub, "*": operator.mul, "&": operator.and_, "|": operator.or_,
    "^": operator.xor, "<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge,
    "==": operator.eq, "!=": operator.ne, "<<": operator.lshift, ">>": operator.rshift,
    "/": lambda a, b: abs(a) // abs(b) * (1 if (a < 0) == (b < 0) else -1),
    "%": lambda a, b: abs(a) % abs(b) * (1 if a >= 0 else -1),
}  # fmt: skip
Span = tuple[int, int]


class NoValue(GaveUp):
    """The expression is undefined, or about more than the integers that are known."""


def value_of(expression: Expr, known: Mapping[Expr, int]) -> int:
    """Arithmetic wraps."""
    op, type, args = expression.op, expression.type, expression.args
    if expression in known:
        return known[expression]
    if not type.is_integer:
        raise NoValue
    if op == "number":
        return int(expression.value)
    if op == "sum":
        return int(
            expression.value[0] + sum(map(operator.mul, expression.value[1:], (value_of(a, known) for a in args)))
        )
    if op in ("&&", "||"):
        first = bool(value_of(args[0], known))
        return int(first if first == (op == "||") else bool(value_of(args[1], known)))
    if op == "?:":
        return type.wrapped(value_of(args[1 if value_of(args[0], known) else 2], known))
    if op in ("!", "~", "negate", "cast"):
        value = value_of(args[0], known)
        return type.wrapped({"!": int(not value), "~": ~value, "negate": -value, "cast": value}[op])
    if op not in _OPERATORS:
        raise NoValue
    left, right = value_of(args[0], known), value_of(args[1], known)
    if op not in ("<<", ">>"):
        both = common(args[0].type, args[1].type)
        left, right = both.wrapped(left), both.wrapped(right)
    if (op in ("/", "%") and not right) or (op in ("<<", ">>") and not 0 <= right < (type.bits or 64)):
        raise NoValue
    return type.wrapped(int(_OPERATORS[op](left, right)))


def folded(expression: Expr) -> Expr:
    """A number, if it is an operator on numbers that does not overflow."""
    if not expression.args or any(one.op != "number" for one in expression.args):
        return expression
    try:
        value = value_of(expression, {})
    except NoValue:
        return expression
    return expression if may_overflow(expression) else number(value, expression.type)


def may_overflow(expression: Expr) -> bool:
    """Whether its outermost operator is a signed one whose result may not fit."""
    type = expression.type
    if not (type.is_integer and type.signed and type.bits and expression.op in ("+", "-", "*", "negate", "<<")):
        return False
    exact = exact_span(expression)
    return not exact or exact[0] < type.lowest or exact[1] > type.highest


def span_of(expression: Expr) -> Span:
    """Of an expression of one of C's integer types."""
    type, exact = expression.type, exact_span(expression)
    return exact if exact and type.lowest <= exact[0] and exact[1] <= type.highest else (type.lowest, type.highest)


def exact_span(expression: Expr) -> Span | None:
    """That of its outermost operator before the result wraps, if it is known."""
    op, args = expression.op, expression.args
    if op == "number":
        return expression.value, expression.value
    if op in COMPARISONS or op in ("&&", "||", "!"):
        return 0, 1
    if op not in ("cast", "negate", "+", "-", "*", "%", "/", "<<") or not all(one.type.is_integer for one in args):
        return None
    spans = [span_of(one) for one in args]
    (low, high), (other_low, other_high) = spans[0], spans[-1]
    if op in ("cast", "negate"):
        return (low, high) if op == "cast" else (-high, -low)
    if op in ("%", "/"):
        if other_low <= 0 or (low < 0 and not expression.type.signed):
            return None
        return (max(min(low, 0), 1 - other_high), other_high - 1) if op == "%" else (min(low, 0), max(high, 0))
    if op == "<<" and not (other_low >= 0 and other_high < 64):
        return None
    corners = [_OPERATORS[op](a, b) for a in (low, high) for b in (other_low, other_high)]
    return min(corners), max(corners)
