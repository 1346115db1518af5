"""The operators of C on integers. A signed result that is checked is left exact, as no run goes on if it overflows."""

from verijury.c.frontend.types import BYTE, Integer
from verijury.c.properties import DIVISION, OVERFLOW, SHIFTS
from verijury.c.symbolic import terms
from verijury.c.symbolic.bits import bitwise
from verijury.c.symbolic.state import State
from verijury.c.symbolic.terms import ONE, TRUE, ZERO, Kind, Term, at_most, below, choice, equal, negation, number
from verijury.c.symbolic.trace import Checker

_BITWISE = {"&": Kind.BIT_AND, "|": Kind.BIT_OR, "^": Kind.BIT_XOR}


def as_number(condition: Term) -> Term:
    return choice(condition, ONE, ZERO)


def as_stored(type: Integer) -> Integer:
    """A copy or a cast can put any byte into a `_Bool`, and compiled code then uses that number."""
    return BYTE if type.bits == 1 else type


def compared(operator: str, left: Term, right: Term) -> Term:
    match operator:
        case "==":
            return equal(left, right)
        case "!=":
            return negation(equal(left, right))
        case "<":
            return below(left, right)
        case "<=":
            return at_most(left, right)
        case ">":
            return below(right, left)
    assert operator == ">="
    return at_most(right, left)


def converted(state: State, value: Term, type: Integer) -> Term:
    if type.bits == 1:
        return as_number(negation(equal(value, 0)))
    low, high = state.path.range_of(value)
    if type.least <= low and high <= type.most:
        return value
    return terms.wrapped(value, type.least, type.most)


class Arithmetic:
    def __init__(self, checker: Checker) -> None:
        self._checker = checker

    def result(self, state: State, exact: Term, type: Integer) -> Term:
        if not (type.is_signed and self._checker.checks(OVERFLOW)):
            return converted(state, exact, type)
        self._checker.require(OVERFLOW, state, terms.between(type.least, exact, type.most), "a signed operation")
        return exact

    def apply(self, state: State, operator: str, left: Term, right: Term, type: Integer) -> Term:
        match operator:
            case "+":
                return self.result(state, left + right, type)
            case "-":
                return self.result(state, left - right, type)
            case "*":
                return self.result(state, left * right, type)
            case "/" | "%":
                return self._division(state, operator, left, right, type)
            case "<<" | ">>":
                return self._shift(state, operator, left, right, type)
        return bitwise(_BITWISE[operator], left, right)

    def _division(self, state: State, operator: str, left: Term, right: Term, type: Integer) -> Term:
        """C rounds towards 0."""
        self._checker.require(DIVISION, state, negation(equal(right, 0)), "a division")
        if type.is_signed:
            overflows = terms.all_of(equal(left, type.least), equal(right, -1))
            # It crashes the program, so it is checked wherever a division by zero is.
            property_name = OVERFLOW if self._checker.checks(OVERFLOW) else DIVISION
            self._checker.require(property_name, state, negation(overflows), "a signed division")
        is_natural = state.path.decided(at_most(0, left))
        divisor = choice(state.path.decided(at_most(0, right)), right, -right)
        operation = terms.quotient if operator == "/" else terms.remainder
        result = operation(left, divisor)
        if is_natural is not TRUE:
            result = choice(is_natural, result, -operation(-left, divisor))
        return choice(state.path.decided(at_most(0, right)), result, -result) if operator == "/" else result

    def _shift(self, state: State, operator: str, left: Term, count: Term, type: Integer) -> Term:
        is_valid = state.path.decided(terms.between(0, count, type.bits - 1))
        self._checker.require(SHIFTS, state, is_valid, "the count of a shift")
        low, high = state.path.range_of(count)
        counts = range(max(low, 0), min(high, type.bits - 1) + 1) or range(1)
        power = number(1 << counts[-1])
        for bits in reversed(counts[:-1]):
            power = choice(at_most(count, bits), number(1 << bits), power)
        if operator == ">>":
            result = terms.over_choices(power, lambda divisor: terms.quotient(left, divisor))
        else:
            result = self._shifted_left(state, left, power, type)
        if is_valid is TRUE or self._checker.checks(SHIFTS):
            return result
        return choice(is_valid, result, terms.symbol(type.least, type.most))

    def _shifted_left(self, state: State, left: Term, power: Term, type: Integer) -> Term:
        exact = left * power
        if type.is_signed:
            is_defined = terms.all_of(at_most(0, left), at_most(exact, type.most))
            for property_name in (SHIFTS, OVERFLOW):
                self._checker.require(property_name, state, is_defined, "a left shift of a signed number")
        return converted(state, exact, type)
