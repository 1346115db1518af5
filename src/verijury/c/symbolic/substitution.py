"""Putting terms in the place of symbols."""

from collections.abc import Mapping

from verijury.c.symbolic import terms
from verijury.c.symbolic.bits import bitwise
from verijury.c.symbolic.terms import Kind, Term


class Substitution:
    """It remembers its results, as the terms of one program share most of their parts."""

    def __init__(self, values: Mapping[Term, Term]) -> None:
        self._results = dict(values)
        self._symbols = 0
        for symbol in values:
            self._symbols |= symbol.symbols

    def __call__(self, term: Term) -> Term:
        if not term.symbols & self._symbols:
            return term
        if term not in self._results:
            self._results[term] = _rebuilt(term, [self(operand) for operand in term.operands])
        return self._results[term]


def _rebuilt(term: Term, operands: list[Term]) -> Term:
    match term.kind:
        case Kind.APPLICATION:
            return terms.application(term.numbers[0], tuple(operands), term.low, term.high)
        case Kind.SUM:
            result = terms.number(term.numbers[0])
            for operand, factor in zip(operands, term.numbers[1:], strict=True):
                result += operand * factor
            return result
        case Kind.PRODUCT:
            return terms.product(*operands)
        case Kind.QUOTIENT:
            return terms.quotient(*operands)
        case Kind.REMAINDER:
            return terms.remainder(*operands)
        case Kind.WRAPPED:
            return terms.wrapped(operands[0], term.low, term.high)
        case Kind.BIT_AND | Kind.BIT_OR | Kind.BIT_XOR:
            return bitwise(term.kind, *operands)
        case Kind.CHOICE:
            return terms.choice(*operands)
        case Kind.AT_MOST_ZERO:
            return terms.at_most(operands[0], 0)
        case Kind.IS_ZERO:
            return terms.equal(operands[0], 0)
        case Kind.NOT:
            return terms.negation(operands[0])
        case Kind.ALL:
            return terms.all_of(*operands)
        case Kind.ANY:
            return terms.any_of(*operands)
    raise AssertionError(f"a term of the kind {term.kind} has no operands")
