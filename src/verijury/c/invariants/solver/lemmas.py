"""Lemmas of the form "these equations imply that one", which hold in every commutative ring.

A bit-vector is read as a polynomial modulo 2 to the width of the conclusion. Sums, differences and products are
taken apart, as are extensions and extractions that keep the low bits. Every other term is a variable.
"""

from collections.abc import Callable, Iterator, Sequence
from typing import TypeAlias

import z3

from verijury.c.invariants.solver.ring import Polynomial, Ring, TooHard

Term: TypeAlias = z3.ExprRef
_EXTENSIONS = (z3.Z3_OP_SIGN_EXT, z3.Z3_OP_ZERO_EXT)
_ORDERS = (
    z3.Z3_OP_SLEQ,
    z3.Z3_OP_SLT,
    z3.Z3_OP_SGEQ,
    z3.Z3_OP_SGT,
    z3.Z3_OP_ULEQ,
    z3.Z3_OP_ULT,
    z3.Z3_OP_UGEQ,
    z3.Z3_OP_UGT,
)
_SIGNED, _UNSIGNED = (z3.Z3_OP_BSDIV, z3.Z3_OP_BSREM), (z3.Z3_OP_BUDIV, z3.Z3_OP_BUREM)
DIVISIONS = _SIGNED + _UNSIGNED


class Reader:
    def __init__(self, bits: int) -> None:
        self.bits, self.ring = bits, Ring(bits)
        self.variables: list[Term] = []
        self._known: dict[int, tuple[Term, Polynomial]] = {}

    def difference(self, left: Term, right: Term) -> Polynomial:
        return self.ring.plus(self.polynomial(left), self.polynomial(right), -1)

    def polynomial(self, term: Term) -> Polynomial:
        """The term has at least `bits`."""
        if term.get_id() not in self._known:
            self._known[term.get_id()] = term, self._read(term)
        return self._known[term.get_id()][1]

    def _read(self, term: Term) -> Polynomial:
        ring, kind, parts = self.ring, term.decl().kind(), term.children()
        if kind == z3.Z3_OP_BNUM:
            return ring.plus({}, {(): term.as_long()})
        if kind in (z3.Z3_OP_BADD, z3.Z3_OP_BSUB, z3.Z3_OP_BMUL):
            result = self.polynomial(parts[0])
            for other in map(self.polynomial, parts[1:]):
                sign = 1 if kind == z3.Z3_OP_BADD else -1
                result = ring.times(result, other) if kind == z3.Z3_OP_BMUL else ring.plus(result, other, sign)
            return result
        if kind == z3.Z3_OP_BNEG:
            return ring.plus({}, self.polynomial(parts[0]), -1)
        if (kind in _EXTENSIONS and parts[0].size() >= self.bits) or (
            kind == z3.Z3_OP_EXTRACT and not term.params()[1]
        ):
            return self.polynomial(parts[0])
        self.variables.append(term)
        return {(len(self.variables) - 1,): 1}


class Prover:
    """`value` gives a term's value in a model of the abstraction. It only steers the search for a lemma."""

    def __init__(self, value: Callable[[Term], Term], relevant: Sequence[Term], bits: int) -> None:
        self._value, self._reader = value, Reader(bits)
        wide = [one for one in relevant if one.arg(0).size() >= bits]
        self._orders = [one for one in relevant if one.decl().kind() in _ORDERS]
        #: Equations, each with whether it is a premise. The others always hold.
        self._equations = [(one, True) for one in wide if z3.is_eq(one) and z3.is_true(value(one))]
        self._narrow = [
            one for one in relevant if z3.is_eq(one) and 1 < one.arg(0).size() < bits and z3.is_true(value(one))
        ]
        self._explained = 0
        self._guessed: list[tuple[Term, bool]] | None = None
        self._differences: dict[int, Polynomial] = {}

    def lemma(self, goal: Term) -> Term | None:
        try:
            wanted = self._reader.difference(*goal.children())
            self._explain()
            if (lemma := self._derive(goal, wanted, self._equations)) is not None:
                return lemma
            if self._guessed is None:
                self._guessed = [(one, True) for one in self._coincidences()]
            return self._derive(goal, wanted, [*self._equations, *self._guessed])
        except TooHard:
            return None

    def _derive(self, goal: Term, wanted: Polynomial, equations: list[tuple[Term, bool]]) -> Term | None:
        given = [self._difference(equation) for equation, _ in equations]
        used = self._reader.ring.combination(wanted, given)
        if used is None:
            return None
        return z3.Or(*(z3.Not(equations[index][0]) for index in used if equations[index][1]), goal)

    def _difference(self, equation: Term) -> Polynomial:
        """Of an equation that is kept in one of the lists, so that its id stays its own."""
        if (key := equation.get_id()) not in self._differences:
            self._differences[key] = self._reader.difference(*equation.children())
        return self._differences[key]

    def _explain(self) -> None:
        """Add what the model says about each variable that is no mere name."""
        reader = self._reader
        for equation, _ in self._equations:
            self._difference(equation)
        while self._explained < len(reader.variables):
            for equation, is_premise in self._about(reader.variables[self._explained]):
                if not is_premise or z3.is_true(self._value(equation)):
                    self._equations.insert(0, (equation, is_premise))
                    self._difference(equation)
            self._explained += 1

    def _about(self, term: Term) -> Iterator[tuple[Term, bool]]:
        kind, parts = term.decl().kind(), term.children()
        if kind == z3.Z3_OP_ITE:
            yield _equal(term, parts[1 if z3.is_true(self._value(parts[0])) else 2]), True
        elif kind in DIVISIONS:
            quotient, rest = (
                (parts[0] / parts[1], z3.SRem(*parts)) if kind in _SIGNED else (z3.UDiv(*parts), z3.URem(*parts))
            )
            yield _equal(parts[0], quotient * parts[1] + rest), False
            if z3.is_bv_value(parts[1]) and parts[1].as_long() == 2:
                yield _equal(rest, self._value(rest)), True
        elif kind in _EXTENSIONS and (inner := self._extended(term, parts[0])) is not None:
            yield _equal(term, inner), True
        elif kind == z3.Z3_OP_BSHL and z3.is_bv_value(parts[1]) and parts[1].as_long() < term.size():
            yield _equal(term, parts[0] * (1 << parts[1].as_long())), True

    def _extended(self, term: Term, inner: Term) -> Term | None:
        """What the extension is if the operation inside it does not wrap."""
        kind, parts = inner.decl().kind(), inner.children()

        def wide(part: Term) -> Term:
            extended = term.decl()(part)
            return z3.simplify(z3.SignExt(term.size() - part.size(), part)) if z3.is_bv_value(part) else extended

        if kind == z3.Z3_OP_ITE:
            return wide(parts[1 if z3.is_true(self._value(parts[0])) else 2])
        if kind == z3.Z3_OP_BNUM:
            return z3.simplify(term)
        if kind in (z3.Z3_OP_BADD, z3.Z3_OP_BSUB, z3.Z3_OP_BMUL, z3.Z3_OP_BNEG):
            wides = list(map(wide, parts))
            if kind == z3.Z3_OP_BNEG:
                return -wides[0]
            return (
                sum(wides[1:], wides[0])
                if kind == z3.Z3_OP_BADD
                else wides[0] - wides[1]
                if kind == z3.Z3_OP_BSUB
                else wides[0] * wides[1]
            )
        if kind in _EXTENSIONS:
            extend = z3.SignExt if kind == z3.Z3_OP_SIGN_EXT else z3.ZeroExt
            return extend(term.size() - parts[0].size(), parts[0])
        return parts[0] if kind == z3.Z3_OP_EXTRACT and parts[0].size() == term.size() else None

    def _coincidences(self) -> Iterator[Term]:
        """Equations that the formula may imply without stating them: tight comparisons, and values that agree."""
        bits = self._reader.bits
        for left, right in (one.children() for one in (*self._orders, *self._narrow)):
            gap = self._value(left - right).as_signed_long()
            if abs(gap) <= 1:
                left, right = (
                    z3.SignExt(bits - one.size(), one) if one.size() < bits else one for one in (left, right)
                )
                left, right = (
                    z3.simplify(one) if z3.is_bv_value(one.arg(0) if one.num_args() == 1 else one) else one
                    for one in (left, right)
                )
                if z3.is_true(self._value(equation := _equal(left, right + gap))):
                    yield equation
        firsts: dict[tuple[int, int], Term] = {}
        for variable in self._reader.variables:
            if not (first := firsts.setdefault((variable.size(), self._value(variable).as_long()), variable)).eq(
                variable
            ):
                yield _equal(first, variable)


def _equal(left: Term, right: Term) -> Term:
    return z3.BoolRef(z3.Z3_mk_eq(left.ctx_ref(), left.as_ast(), right.as_ast()), left.ctx)
