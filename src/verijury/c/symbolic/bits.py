"""Bitwise operations on terms. Integers are taken in two's complement, with as many bits as they need.

A constant mask is exact, by quotients and remainders. Of any other operation the solver knows only `lemma`.
"""

import operator
import re

from verijury.c.symbolic.terms import (
    TRUE,
    ZERO,
    Kind,
    Term,
    all_of,
    at_most,
    equal,
    implies,
    linear,
    made,
    number,
    over_choices,
    quotient,
    remainder,
)

_ON_NUMBERS = {Kind.BIT_AND: operator.and_, Kind.BIT_OR: operator.or_, Kind.BIT_XOR: operator.xor}
#: A mask with more runs of ones, such as 0x5555, would cost the solver more than it tells.
_MOST_RUNS = 4
#: More than any integer type has.
_ALL_BITS = 256


def bitwise(kind: Kind, left: Term, right: Term) -> Term:
    if left.is_number:
        left, right = right, left
    if left.is_number:
        return number(_ON_NUMBERS[kind](left.low, right.low))
    if left is right:
        return ZERO if kind is Kind.BIT_XOR else left
    if right.is_number and left.is_enumerated:
        return over_choices(left, lambda value: bitwise(kind, value, right))
    if _lies_below_the_bits_of(left, right) or _lies_below_the_bits_of(right, left):
        return ZERO if kind is Kind.BIT_AND else left + right
    if kind is Kind.BIT_AND and right.is_number and (exact := _masked(left, right.low)):
        return exact
    return made(kind, (left, right), (), *_range(kind, left, right))


def _range(kind: Kind, left: Term, right: Term) -> tuple[int, int]:
    not_negative = [operand.high for operand in (left, right) if operand.low >= 0]
    if kind is Kind.BIT_AND and not_negative:
        return 0, min(not_negative)
    width = max(max(operand.high, ~operand.low).bit_length() for operand in (left, right))
    return 0 if len(not_negative) == 2 else -(1 << width), (1 << width) - 1


def _lies_below_the_bits_of(small: Term, large: Term) -> bool:
    return small.low >= 0 and small.high.bit_length() <= _trailing_zeros(large)


def _trailing_zeros(term: Term) -> int:
    """At least so many of its lowest bits are 0."""
    if term.kind is Kind.WRAPPED:
        return min(_trailing_zeros(term.operands[0]), _zeros_of(term.high - term.low + 1))
    if term.kind not in (Kind.SUM, Kind.NUMBER):
        return 0
    constant, coefficients = linear(term)
    of_summands = [_zeros_of(factor) + _trailing_zeros(summand) for summand, factor in coefficients.items()]
    return min([_zeros_of(constant), *of_summands])


def _zeros_of(value: int) -> int:
    return (value & -value).bit_length() - 1 if value else _ALL_BITS


def _masked(term: Term, mask: int) -> Term | None:
    if term.low >= 0:
        mask &= (1 << term.high.bit_length()) - 1
    if mask < 0:
        cleared = _masked(term, ~mask)
        return term - cleared if cleared else None
    runs = [run.span() for run in re.finditer("1+", f"{mask:b}"[::-1])]
    if len(runs) > _MOST_RUNS:
        return None
    result = ZERO
    for start, end in runs:
        result += remainder(quotient(term, number(1 << start)), number(1 << (end - start))) * (1 << start)
    return result


def lemma(operation: Term) -> Term:
    """What holds of a bitwise operation, beside its range."""
    left, right = operation.operands
    if operation.kind is Kind.BIT_AND:
        return all_of(*(_within(operation, operand) for operand in (left, right)))
    if right.is_number and (common := _masked(left, right.low)):
        return equal(operation, left + right - common * (1 if operation.kind is Kind.BIT_OR else 2))
    lower = TRUE
    if operation.kind is Kind.BIT_OR:
        lower = all_of(at_most(left, operation), at_most(right, operation))
    are_natural = all_of(at_most(0, left), at_most(0, right))
    return implies(are_natural, all_of(lower, at_most(0, operation), at_most(operation, left + right)))


def _within(conjunction: Term, operand: Term) -> Term:
    return implies(at_most(0, operand), all_of(at_most(0, conjunction), at_most(conjunction, operand)))
