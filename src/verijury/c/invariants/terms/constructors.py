"""Making terms with the types that C gives them, and combining conditions."""

from collections.abc import Iterable
from typing import Literal

from verijury.c.invariants.terms.expression import (
    NEGATED,
    Arithmetic,
    Binary,
    BinaryOperator,
    Cast,
    Comparison,
    Dereference,
    Expr,
    Index,
    Logical,
    Member,
    Number,
    Unary,
    UnaryOperator,
)
from verijury.c.invariants.terms.types import INT, LONG_LONG, UNKNOWN, UNSIGNED_LONG_LONG, Type

Connective = Literal["&&", "||"]


def number(value: int) -> Number:
    """Of the first type that a decimal literal with this value could have."""
    for type in (INT, LONG_LONG):
        if abs(value) <= type.highest:
            return Number(value, type)
    return Number(value, UNSIGNED_LONG_LONG)


ZERO = FALSE = number(0)
ONE = TRUE = number(1)


def cast(type: Type, operand: Expr) -> Expr:
    """A number that has the type already needs no cast."""
    return operand if operand.type == type and type.is_number else Cast(operand, type)


def unary(operator: UnaryOperator, operand: Expr) -> Unary:
    return Unary(operator, operand, INT if operator == "!" else operand.type.promoted)


def binary(operator: BinaryOperator, left: Expr, right: Expr) -> Binary:
    if operator in NEGATED:
        return Comparison(operator, left, right)
    if operator in ("&&", "||"):
        return Logical(operator, left, right)
    return Arithmetic(operator, left, right, Arithmetic.result_type(operator, left.type, right.type))


def element(base: Expr, index: Expr) -> Index:
    return Index(base, index, base.type.element)


def member(record: Expr, name: str) -> Member:
    members = record.type.record.members if record.type.record else {}
    return Member(record, name, members.get(name, UNKNOWN))


def pointee(address: Expr) -> Expr:
    """`*address`, which for an array is its first element."""
    if address.type.is_array:
        return element(address, ZERO)
    return Dereference(address, address.type.element)


def negation(condition: Expr) -> Expr:
    match condition:
        # With a NaN, `!(a < b)` is not `a >= b`, so only integers get the opposite operator.
        case Comparison(operator, left, right) if left.type.is_integer and right.type.is_integer:
            return Comparison(NEGATED[operator], left, right)
        case Number(value):
            return FALSE if value else TRUE
        case Unary("!", operand) if operand.is_boolean:
            return operand
    return unary("!", condition)


def flattened(connective: Connective, condition: Expr) -> list[Expr]:
    """The conjuncts or the disjuncts of a condition, in order."""
    if isinstance(condition, Logical) and condition.operator == connective:
        return flattened(connective, condition.left) + flattened(connective, condition.right)
    return [condition]


def all_of(*conditions: Expr) -> Expr:
    return _chain("&&", conditions, neutral=TRUE, absorbing=FALSE)


def any_of(*conditions: Expr) -> Expr:
    return _chain("||", conditions, neutral=FALSE, absorbing=TRUE)


def implies(premise: Expr, conclusion: Expr) -> Expr:
    return any_of(negation(premise), conclusion)


def _chain(connective: Connective, conditions: Iterable[Expr], neutral: Expr, absorbing: Expr) -> Expr:
    """Repeats are dropped. The order stays, as an earlier condition may be what makes a later one defined."""
    chain = neutral
    for link in dict.fromkeys(part for condition in conditions for part in flattened(connective, condition)):
        if link == absorbing:
            return absorbing
        if link != neutral:
            chain = link if chain is neutral else Logical(connective, chain, link)
    return chain
