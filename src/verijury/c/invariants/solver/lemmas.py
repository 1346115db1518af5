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

    def difference(self, equation: Term) -> Polynomial:
        if (key := equation.get_id()) not in self._known:
            left, right = map(self.polynomial, equation.children())
            self._known[key] = equation, self.ring.plus(left, right, -1)
        return self._known[key][1]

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

    def __init__(self, value: Callable[[Term], Term], relevant: Sequence[tuple[Term, bool]], reader: Reader) -> None:
        """`relevant` are comparisons, each with whether it holds."""
        self._value, self._reader = value, reader
        equations = [one for one, holds in relevant if holds and z3.is_eq(one)]
        #: Equations, each with whether it is a premise. The others always hold.
        self._equations = [(one, True) for one in equations if one.arg(0).size() >= reader.bits]
        self._tight = [one for one, _ in relevant if one.decl().kind() in _ORDERS]
        self._tight += [one for one in equations if 1 < one.arg(0).size() < reader.bits]
        self._explained: dict[int, None] = {}
        self._guessed: list[tuple[Term, bool]] | None = None

    def lemma(self, goal: Term, may_guess: bool) -> Term | None:
        """If it `may_guess`, equations that just happen to hold in the model can be premises too."""
        try:
            wanted = self._reader.difference(goal)
            self._explain([wanted, *(self._reader.difference(equation) for equation, _ in self._equations)])
            if (lemma := self._derive(goal, wanted, self._equations)) is not None or not may_guess:
                return lemma
            if self._guessed is None:
                self._guessed = [(one, True) for one in self._coincidences()]
            return self._derive(goal, wanted, [*self._equations, *self._guessed])
        except TooHard:
            return None

    def _derive(self, goal: Term, wanted: Polynomial, equations: list[tuple[Term, bool]]) -> Term | None:
        given = [self._reader.difference(equation) for equation, _ in equations]
        used = self._reader.ring.combination(wanted, given)
        if used is None:
            return None
        return z3.Or(*(z3.Not(equations[index][0]) for index in used if equations[index][1]), goal)

    def _explain(self, pending: list[Polynomial]) -> None:
        """Add what the model says about each of their variables that is no mere name."""
        while pending:
            for variable in sorted({one for monomial in pending.pop() for one in monomial} - self._explained.keys()):
                self._explained[variable] = None
                for equation, is_premise in self._about(self._reader.variables[variable]):
                    if not is_premise or z3.is_true(self._value(equation)):
                        self._equations.insert(0, (equation, is_premise))
                        pending.append(self._reader.difference(equation))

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
        for left, right in (one.children() for one in self._tight):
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
        for variable in (self._reader.variables[number] for number in self._explained):
            if not (first := firsts.setdefault((variable.size(), self._value(variable).as_long()), variable)).eq(
                variable
            ):
                yield _equal(first, variable)


def _equal(left: Term, right: Term) -> Term:
    return z3.BoolRef(z3.Z3_mk_eq(left.ctx_ref(), left.as_ast(), right.as_ast()), left.ctx)
