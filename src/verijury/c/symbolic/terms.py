"""Terms over the unbounded integers, and conditions on them.

Equal terms are one object, so `is` compares them. Each term has a range that holds for all values of its symbols.
A condition is a term too, whose range is within 0 and 1.
"""

from __future__ import annotations

import itertools
from collections.abc import Callable, Hashable, Iterable, Mapping
from enum import Enum, auto
from math import gcd


class Kind(Enum):
    NUMBER = auto()
    SYMBOL = auto()
    #: The value of an uninterpreted function.
    APPLICATION = auto()
    SUM = auto()
    PRODUCT = auto()
    #: As in SMT-LIB. For a positive divisor the quotient is rounded down, and the remainder is not negative.
    QUOTIENT = auto()
    REMAINDER = auto()
    #: The number within the term's range that is congruent to its operand.
    WRAPPED = auto()
    BIT_AND = auto()
    BIT_OR = auto()
    BIT_XOR = auto()
    CHOICE = auto()
    TRUTH = auto()
    FLAG = auto()
    AT_MOST_ZERO = auto()
    IS_ZERO = auto()
    NOT = auto()
    ALL = auto()
    ANY = auto()


CONDITIONS = frozenset({Kind.TRUTH, Kind.FLAG, Kind.AT_MOST_ZERO, Kind.IS_ZERO, Kind.NOT, Kind.ALL, Kind.ANY})
_serials = itertools.count()


class Term:
    """`numbers` are a sum's constant and coefficients, or what tells two symbols or two functions apart."""

    __slots__ = ("has_data", "high", "is_enumerated", "kind", "low", "numbers", "operands", "serial", "symbols")

    def __init__(self, kind: Kind, operands: tuple[Term, ...], numbers: tuple[int, ...], low: int, high: int) -> None:
        self.kind = kind
        self.operands = operands
        self.numbers = numbers
        self.low = low
        self.high = high
        self.serial = next(_serials)
        #: The symbols and functions in it, as a set of bits. A younger symbol has a higher bit.
        self.symbols = 0
        #: Whether it depends on what was read from arbitrary memory.
        self.has_data = kind is Kind.APPLICATION
        for operand in operands:
            self.symbols |= operand.symbols
            self.has_data |= operand.has_data
        #: Whether it is a number, or a choice among numbers.
        self.is_enumerated: bool = kind is Kind.NUMBER or (
            kind is Kind.CHOICE and operands[1].is_enumerated and operands[2].is_enumerated
        )

    @property
    def is_number(self) -> bool:
        return self.kind is Kind.NUMBER

    def __add__(self, other: Term | int) -> Term:
        return _combined(self, other, 1)

    def __sub__(self, other: Term | int) -> Term:
        return _combined(self, other, -1)

    def __mul__(self, other: Term | int) -> Term:
        return product(self, as_term(other))

    def __neg__(self) -> Term:
        return self * -1


TRUE = Term(Kind.TRUTH, (), (), 1, 1)
FALSE = Term(Kind.TRUTH, (), (), 0, 0)
ZERO = Term(Kind.NUMBER, (), (), 0, 0)
ONE = Term(Kind.NUMBER, (), (), 1, 1)


class _Pool:
    """The terms of one analysis."""

    def __init__(self) -> None:
        self.terms: dict[Hashable, Term] = {0: ZERO, 1: ONE}
        self.symbol_count = 0


_pool = _Pool()


def forget_all() -> None:
    """Begin another analysis. No earlier term may be used in it, but for the four constants above."""
    vars(_pool).update(vars(_Pool()))


def new_bit() -> int:
    """The position of a new symbol or function in `Term.symbols`."""
    _pool.symbol_count += 1
    return _pool.symbol_count - 1


def symbols_so_far() -> int:
    return (1 << _pool.symbol_count) - 1


def number(value: int) -> Term:
    term = _pool.terms.get(value)
    if term is None:
        term = _pool.terms[value] = Term(Kind.NUMBER, (), (), value, value)
    return term


def as_term(value: Term | int) -> Term:
    return number(value) if isinstance(value, int) else value


def made(kind: Kind, operands: tuple[Term, ...], numbers: tuple[int, ...], low: int, high: int) -> Term:
    """The one term with these parts. The range must follow from the others."""
    if low == high:
        return number(low)
    key = (kind, operands, numbers)
    term = _pool.terms.get(key)
    if term is None:
        term = _pool.terms[key] = Term(kind, operands, numbers, low, high)
    return term


def symbol(low: int, high: int, kind: Kind = Kind.SYMBOL) -> Term:
    assert low <= high
    if low == high:
        return number(low)
    bit = new_bit()
    term = Term(kind, (), (bit,), low, high)
    term.symbols = 1 << bit
    return term


def flag() -> Term:
    return symbol(0, 1, Kind.FLAG)


def application(bit: int, arguments: tuple[Term, ...], low: int, high: int) -> Term:
    """A `bit` stands for a family of unrelated functions, one for each range."""
    term = made(Kind.APPLICATION, arguments, (bit, low, high), low, high)
    if term.kind is Kind.APPLICATION:
        term.symbols |= 1 << bit
    return term


# Sums


def linear(term: Term) -> tuple[int, dict[Term, int]]:
    """Its constant, and the coefficient of each of its other summands."""
    if term.kind is Kind.SUM:
        return term.numbers[0], dict(zip(term.operands, term.numbers[1:], strict=True))
    if term.kind is Kind.NUMBER:
        return term.low, {}
    return 0, {term: 1}


def total(constant: int, coefficients: Mapping[Term, int]) -> Term:
    """No key may be a sum or a number."""
    summands = sorted((summand for summand, factor in coefficients.items() if factor), key=_serial)
    factors = [coefficients[summand] for summand in summands]
    if constant == 0 and factors == [1]:
        return summands[0]
    low = high = constant
    for summand, factor in zip(summands, factors, strict=True):
        low += factor * (summand.low if factor > 0 else summand.high)
        high += factor * (summand.high if factor > 0 else summand.low)
    return made(Kind.SUM, tuple(summands), (constant, *factors), low, high)


def _serial(term: Term) -> int:
    return term.serial


def _combined(left: Term, right: Term | int, sign: int) -> Term:
    right = as_term(right)
    if right is ZERO:
        return left
    if left.kind is Kind.NUMBER and right.kind is Kind.NUMBER:
        return number(left.low + sign * right.low)
    constant, coefficients = linear(left)
    other_constant, others = linear(right)
    for summand, factor in others.items():
        coefficients[summand] = coefficients.get(summand, 0) + sign * factor
    return total(constant + sign * other_constant, coefficients)


def product(left: Term, right: Term) -> Term:
    if left.is_number:
        left, right = right, left
    if right is ONE:
        return left
    if right.is_number:
        constant, coefficients = linear(left)
        return total(constant * right.low, {summand: factor * right.low for summand, factor in coefficients.items()})
    # A choice among numbers keeps the product linear.
    if left.is_enumerated:
        return over_choices(left, lambda factor: product(right, factor))
    if right.is_enumerated:
        return over_choices(right, lambda factor: product(left, factor))
    corners = [first * second for first in (left.low, left.high) for second in (right.low, right.high)]
    return made(Kind.PRODUCT, tuple(sorted((left, right), key=_serial)), (), min(corners), max(corners))


def congruence(term: Term) -> tuple[int, int]:
    """A modulus, and the term's remainder by it. The modulus is 0 for a number."""
    constant, coefficients = linear(term)
    modulus = gcd(*coefficients.values())
    return modulus, constant % modulus if modulus else constant


def quotient(dividend: Term, divisor: Term) -> Term:
    """By a divisor of 0 it is some number within its range."""
    if not (divisor.is_number and divisor.low > 0):
        largest = max(-dividend.low, dividend.high)
        low = 0 if dividend.low >= 0 and divisor.low >= 0 else -largest
        return made(Kind.QUOTIENT, (dividend, divisor), (), low, largest)
    constant, coefficients = linear(dividend)
    by = divisor.low
    if all(factor % by == 0 for factor in coefficients.values()):
        return total(constant // by, {summand: factor // by for summand, factor in coefficients.items()})
    return made(Kind.QUOTIENT, (dividend, divisor), (), dividend.low // by, dividend.high // by)


def remainder(dividend: Term, divisor: Term) -> Term:
    """By a divisor of 0 it is some number within its range."""
    if not (divisor.is_number and divisor.low > 0):
        return made(Kind.REMAINDER, (dividend, divisor), (), 0, max(-divisor.low, divisor.high, 1) - 1)
    by = divisor.low
    if by == 1:
        return ZERO
    if dividend.low // by == dividend.high // by:
        return dividend - dividend.low // by * by
    if _modulus_of(dividend) % by == 0:
        return remainder(dividend.operands[0], divisor)
    constant, coefficients = linear(dividend)
    # A number that is shifted left again and again becomes plainly 0 by this rule.
    if (common := gcd(by, constant, *coefficients.values())) > 1:
        return remainder(quotient(dividend, number(common)), number(by // common)) * common
    reduced = total(constant % by, {summand: factor for summand, factor in coefficients.items() if factor % by})
    if reduced is not dividend:
        return remainder(reduced, divisor)
    return made(Kind.REMAINDER, (dividend, divisor), (), 0, by - 1)


def _modulus_of(term: Term) -> int:
    """It is congruent to its first operand by this number, unless that is 1."""
    if term.kind is Kind.REMAINDER and term.operands[1].is_number and term.operands[1].low > 0:
        return term.operands[1].low
    return term.high - term.low + 1 if term.kind is Kind.WRAPPED else 1


def wrapped(term: Term, low: int, high: int) -> Term:
    modulus = high - low + 1
    turns = (term.low - low) // modulus
    if turns == (term.high - low) // modulus:
        return term - turns * modulus
    if term.kind is Kind.WRAPPED and (term.high - term.low + 1) % modulus == 0:
        return wrapped(term.operands[0], low, high)
    if term.is_enumerated:
        return over_choices(term, lambda value: wrapped(value, low, high))
    return made(Kind.WRAPPED, (term,), (low, high), low, high)


def choice(condition: Term, then: Term, otherwise: Term) -> Term:
    """Between two numbers, or between two conditions."""
    if condition is TRUE or then is otherwise:
        return then
    if condition is FALSE:
        return otherwise
    if then.kind in CONDITIONS:
        return _choice_of_conditions(condition, then, otherwise)
    if condition.kind is Kind.NOT:
        return choice(condition.operands[0], otherwise, then)
    low, high = min(then.low, otherwise.low), max(then.high, otherwise.high)
    return made(Kind.CHOICE, (condition, then, otherwise), (), low, high)


def _choice_of_conditions(condition: Term, then: Term, otherwise: Term) -> Term:
    if then is TRUE:
        return any_of(condition, otherwise)
    if otherwise is TRUE:
        return implies(condition, then)
    return any_of(all_of(condition, then), all_of(negation(condition), otherwise))


def over_choices(enumerated: Term, function: Callable[[Term], Term]) -> Term:
    """The function's result for whichever number is chosen."""
    results: dict[Term, Term] = {}

    def result(term: Term) -> Term:
        if term not in results:
            if term.kind is Kind.CHOICE:
                condition, then, otherwise = term.operands
                results[term] = choice(condition, result(then), result(otherwise))
            else:
                results[term] = function(term)
        return results[term]

    return result(enumerated)


def least(left: Term, right: Term) -> Term:
    return choice(at_most(left, right), left, right)


def greatest(left: Term, right: Term) -> Term:
    return choice(at_most(right, left), left, right)


# Conditions


def truth(holds: bool) -> Term:
    return TRUE if holds else FALSE


def at_most(left: Term | int, right: Term | int) -> Term:
    difference = as_term(left) - right
    if difference.high <= 0 or difference.low > 0:
        return truth(difference.high <= 0)
    constant, coefficients = linear(difference)
    if len(coefficients) == 1 and (summand := next(iter(coefficients))).is_enumerated:
        return over_choices(summand, lambda value: truth(coefficients[summand] * value.low + constant <= 0))
    divisor = gcd(*coefficients.values())
    if divisor > 1:
        difference = total(-(-constant // divisor), {key: factor // divisor for key, factor in coefficients.items()})
    return made(Kind.AT_MOST_ZERO, (difference,), (), 0, 1)


def below(left: Term | int, right: Term | int) -> Term:
    return at_most(as_term(left) + 1, right)


def between(low: Term | int, term: Term, high: Term | int) -> Term:
    return all_of(at_most(low, term), at_most(term, high))


def equal(left: Term | int, right: Term | int) -> Term:
    difference = as_term(left) - right
    if difference.is_number or difference.low > 0 or difference.high < 0:
        return truth(difference is ZERO)
    constant, coefficients = linear(difference)
    divisor = gcd(*coefficients.values())
    if constant % divisor:
        return FALSE
    if next(iter(coefficients.values())) < 0:
        divisor = -divisor
    if len(coefficients) == 1 and (simpler := _equal_to_number(next(iter(coefficients)), -constant // divisor)):
        return simpler
    difference = total(constant // divisor, {key: factor // divisor for key, factor in coefficients.items()})
    return made(Kind.IS_ZERO, (difference,), (), 0, 1)


def _equal_to_number(term: Term, value: int) -> Term | None:
    if term.is_enumerated:
        return over_choices(term, lambda chosen: truth(chosen.low == value))
    if term.kind is Kind.WRAPPED:
        # As for a byte that is read as a signed character: just one value of the operand gives this one.
        operand = term.operands[0]
        modulus = term.high - term.low + 1
        if operand.high - operand.low < modulus:
            return equal(operand, (value - operand.low) % modulus + operand.low)
    return None


def same(left: Term, right: Term) -> Term:
    """For two numbers, or two conditions."""
    return choice(left, right, negation(right)) if left.kind in CONDITIONS else equal(left, right)


def negation(condition: Term) -> Term:
    if condition.kind is Kind.TRUTH:
        return truth(condition is FALSE)
    if condition.kind is Kind.NOT:
        return condition.operands[0]
    if condition.kind is Kind.AT_MOST_ZERO:
        return made(Kind.AT_MOST_ZERO, (ONE - condition.operands[0],), (), 0, 1)
    return made(Kind.NOT, (condition,), (), 0, 1)


def all_of(*conditions: Term) -> Term:
    return _junction(Kind.ALL, conditions, neutral=TRUE, decisive=FALSE)


def any_of(*conditions: Term) -> Term:
    return _junction(Kind.ANY, conditions, neutral=FALSE, decisive=TRUE)


def implies(premise: Term, conclusion: Term) -> Term:
    return TRUE if conclusion is TRUE else any_of(negation(premise), conclusion)


def _junction(kind: Kind, conditions: Iterable[Term], neutral: Term, decisive: Term) -> Term:
    operands = dict.fromkeys(conditions)
    if decisive in operands:
        return decisive
    operands.pop(neutral, None)
    if len(operands) <= 1:
        return next(iter(operands), neutral)
    if any(operand.kind is Kind.NOT and operand.operands[0] in operands for operand in operands):
        return decisive
    return made(kind, tuple(operands), (), 0, 1)
