"""Random terms of the symbolic execution, each with the number that plain arithmetic gives for it."""

import math
import operator
import random
from collections.abc import Mapping

from verijury.c.symbolic import terms
from verijury.c.symbolic.bits import bitwise
from verijury.c.symbolic.terms import Kind, Term

BITWISE = {Kind.BIT_AND: operator.and_, Kind.BIT_OR: operator.or_, Kind.BIT_XOR: operator.xor}
_RANGES = ((0, 1), (0, 7), (-4, 3), (0, 255), (-128, 127), (-9, -2), (0, 2**32 - 1))
_TYPES = ((0, 3), (-4, 3), (0, 255), (-128, 127), (0, 2**32 - 1))
_NUMBERS = (0, 1, -1, 2, 3, 4, -4, 6, 8, 15, 16, -16, 0x55, 0xF0, 255, 256, 0x5555)


def divided(dividend: int, divisor: int) -> tuple[int, int]:
    """As in SMT-LIB, the remainder is never negative."""
    remainder = dividend % abs(divisor)
    return (dividend - remainder) // divisor, remainder


def evaluated(term: Term, values: Mapping[Term, int]) -> int:
    """It also asserts that each part is within its range."""
    known = dict(values)

    def value_of(part: Term) -> int:
        if part not in known:
            known[part] = _computed(part, [value_of(operand) for operand in part.operands])
            assert part.low <= known[part] <= part.high
        return known[part]

    return value_of(term)


def _computed(term: Term, operands: list[int]) -> int:
    match term.kind:
        case Kind.NUMBER | Kind.TRUTH:
            return term.low
        case Kind.SUM:
            return term.numbers[0] + sum(map(operator.mul, term.numbers[1:], operands))
        case Kind.PRODUCT:
            return math.prod(operands)
        case Kind.QUOTIENT:
            return divided(*operands)[0]
        case Kind.REMAINDER:
            return divided(*operands)[1]
        case Kind.WRAPPED:
            return (operands[0] - term.low) % (term.high - term.low + 1) + term.low
        case Kind.CHOICE:
            return operands[1] if operands[0] else operands[2]
        case Kind.AT_MOST_ZERO:
            return operands[0] <= 0
        case Kind.IS_ZERO | Kind.NOT:
            return operands[0] == 0
        case Kind.ALL:
            return all(operands)
        case Kind.ANY:
            return any(operands)
    return BITWISE[term.kind](*operands)


class Sample:
    """A few symbols with their values. It begins a new analysis."""

    def __init__(self, seed: int) -> None:
        terms.forget_all()
        self.random = random.Random(seed)
        self.values: dict[Term, int] = {}
        self._symbols = [self.symbol(*self.random.choice(_RANGES)) for _ in range(3)]

    def symbol(self, low: int, high: int) -> tuple[Term, int]:
        symbol = terms.symbol(low, high)
        self.values[symbol] = self.random.choice((low, high, self.random.randint(low, high)))
        return symbol, self.values[symbol]

    def number(self, depth: int) -> tuple[Term, int]:
        choice = self.random.choice
        if depth == 0:
            constant = choice(_NUMBERS)
            return choice((*self._symbols, (terms.number(constant), constant), (terms.number(constant), constant)))
        (left, first), (right, second) = self.number(depth - 1), self.number(self.random.randrange(depth))
        match choice(("+", "-", "*", "/", "%", "wrap", "bits", "choice")):
            case "+":
                return left + right, first + second
            case "*":
                return left * right, first * second
            case "/" if second:
                return terms.quotient(left, right), divided(first, second)[0]
            case "%" if second:
                return terms.remainder(left, right), divided(first, second)[1]
            case "wrap":
                low, high = choice(_TYPES)
                return terms.wrapped(left, low, high), (first - low) % (high - low + 1) + low
            case "bits":
                kind = choice(list(BITWISE))
                return bitwise(kind, left, right), BITWISE[kind](first, second)
            case "choice":
                condition, holds = self.condition(depth - 1)
                return terms.choice(condition, left, right), first if holds else second
        return left - right, first - second

    def condition(self, depth: int) -> tuple[Term, bool]:
        kind = self.random.choice(("<=", "<", "==", "near", *(("not", "and", "or", "same") if depth else ())))
        if kind in ("not", "and", "or", "same"):
            (left, first), (right, second) = self.condition(depth - 1), self.condition(depth - 1)
            return {
                "not": (terms.negation(left), not first),
                "and": (terms.all_of(left, right), first and second),
                "or": (terms.any_of(left, right), first or second),
                "same": (terms.same(left, right), first == second),
            }[kind]
        (left, first), (right, second) = self.number(depth), self.number(0)
        if kind == "near":
            # A mistake in rounding shows only at the boundary.
            kind, second = self.random.choice(("<=", "==")), first + self.random.randint(-1, 1)
            right = terms.number(second)
        return {
            "<=": (terms.at_most(left, right), first <= second),
            "<": (terms.below(left, right), first < second),
            "==": (terms.equal(left, right), first == second),
        }[kind]

    def true_condition(self, depth: int) -> Term:
        condition, holds = self.condition(depth)
        return condition if holds else terms.negation(condition)
