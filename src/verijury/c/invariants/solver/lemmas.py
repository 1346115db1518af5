"""Lemmas of the form "these equations imply that one", which hold in every commutative ring.

A bit-vector is read as a polynomial modulo 2 to the width of the conclusion. Sums, differences and products are
taken apart, as are extensions and extractions that keep the low bits. Every other term is a variable.

A lemma is valid whatever its premises are. So only two things here are trusted: the reading of terms as polynomials,
and the one equation that is used without being a premise, which is the law of division.
"""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import z3

from verijury.c.invariants.solver.ring import Polynomial, Ring, TooHard
from verijury.c.invariants.solver.terms import (
    DIVISIONS,
    EXTENSIONS,
    ORDERS,
    SIGNED_DIVISIONS,
    Term,
    Valuation,
    chosen_arm,
)


class Literal(NamedTuple):
    """A comparison, and whether it holds in a model."""

    atom: Term
    holds: bool


class _Equation(NamedTuple):
    term: Term
    #: Whether it always holds, and so need not be a premise of a lemma.
    is_valid: bool = False


class PolynomialReader:
    """Reads terms of at least `bits` bits as polynomials modulo 2 to that power."""

    def __init__(self, bits: int) -> None:
        self.bits = bits
        self.ring = Ring(bits)
        #: The term that each variable of the polynomials stands for, by its number.
        self.variables: list[Term] = []
        #: By the ids of the terms.
        self._polynomials: dict[int, Polynomial] = {}
        #: Z3 gives the id of a term that was freed to another one, so the terms are kept.
        self._kept: list[Term] = []

    def polynomial(self, term: Term) -> Polynomial:
        """For an equation, it is the difference of the two sides."""
        key = term.get_id()
        if key not in self._polynomials:
            self._polynomials[key] = self._read(term)
            self._kept.append(term)
        return self._polynomials[key]

    def _read(self, term: Term) -> Polynomial:
        ring = self.ring
        kind = term.decl().kind()
        operands = term.children()
        if kind == z3.Z3_OP_BNUM:
            return ring.plus({}, {(): term.as_long()})
        if kind == z3.Z3_OP_BNEG:
            return ring.plus({}, self.polynomial(operands[0]), factor=-1)
        if kind in (z3.Z3_OP_BADD, z3.Z3_OP_BSUB, z3.Z3_OP_BMUL, z3.Z3_OP_EQ):
            result = self.polynomial(operands[0])
            for other in map(self.polynomial, operands[1:]):
                if kind == z3.Z3_OP_BMUL:
                    result = ring.times(result, other)
                else:
                    result = ring.plus(result, other, factor=1 if kind == z3.Z3_OP_BADD else -1)
            return result
        if self._keeps_the_low_bits(term, kind):
            return self.polynomial(operands[0])
        self.variables.append(term)
        return {(len(self.variables) - 1,): 1}

    def _keeps_the_low_bits(self, term: Term, kind: int) -> bool:
        if kind == z3.Z3_OP_EXTRACT:
            _, lowest_bit = term.params()
            return bool(lowest_bit == 0)
        return kind in EXTENSIONS and term.arg(0).size() >= self.bits


class LemmaFinder:
    """For one model of the abstraction, and one width. The model only steers the search."""

    def __init__(self, value: Valuation, literals: Sequence[Literal], reader: PolynomialReader) -> None:
        self._value = value
        self._reader = reader
        true_equations = [atom for atom, holds in literals if holds and z3.is_eq(atom)]
        self._equations = [_Equation(atom) for atom in true_equations if atom.arg(0).size() >= reader.bits]
        #: The comparisons that give no equation of this width, unless their sides happen to be close.
        self._other_comparisons = [atom for atom, _ in literals if atom.decl().kind() in ORDERS]
        self._other_comparisons += [atom for atom in true_equations if 1 < atom.arg(0).size() < reader.bits]
        #: The numbers of the variables whose `_definitions` were added to the equations, in that order.
        self._defined: dict[int, None] = {}
        self._coincidences: list[_Equation] | None = None

    def lemma_for(self, goal: Term, *, may_use_coincidences: bool) -> Term | None:
        """A lemma that concludes the equation `goal`. Coincidences are equations that just happen to hold."""
        try:
            wanted = self._reader.polynomial(goal)
            self._define_variables([wanted, *self._polynomials(self._equations)])
            lemma = self._derive(goal, self._equations)
            if lemma is not None or not may_use_coincidences:
                return lemma
            if self._coincidences is None:
                self._coincidences = list(map(_Equation, [*self._tight_comparisons(), *self._equal_variables()]))
            return self._derive(goal, self._equations + self._coincidences)
        except TooHard:
            return None

    def _polynomials(self, equations: list[_Equation]) -> list[Polynomial]:
        return [self._reader.polynomial(equation.term) for equation in equations]

    def _derive(self, goal: Term, equations: list[_Equation]) -> Term | None:
        used = self._reader.ring.combination(self._reader.polynomial(goal), self._polynomials(equations))
        if used is None:
            return None
        premises = [equations[index].term for index in used if not equations[index].is_valid]
        return z3.Or(*map(z3.Not, premises), goal)

    def _define_variables(self, pending: list[Polynomial]) -> None:
        """Add the definitions of their variables that hold in the model, and so on for the variables in those."""
        while pending:
            variables = {variable for monomial in pending.pop() for variable in monomial}
            for variable in sorted(variables - self._defined.keys()):
                self._defined[variable] = None
                for equation in self._definitions(self._reader.variables[variable]):
                    if equation.is_valid or z3.is_true(self._value(equation.term)):
                        self._equations.insert(0, equation)
                        pending.append(self._reader.polynomial(equation.term))

    def _definitions(self, term: Term) -> Iterator[_Equation]:
        """Equations that tie a term which is no polynomial to its operands."""
        kind = term.decl().kind()
        if kind == z3.Z3_OP_ITE:
            yield _Equation(_equal(term, chosen_arm(term, self._value)))
        elif kind in DIVISIONS:
            yield from self._laws_of_division(*term.children(), is_signed=kind in SIGNED_DIVISIONS)
        elif kind in EXTENSIONS:
            distributed = self._distributed(term)
            if distributed is not None:
                yield _Equation(_equal(term, distributed))
        elif kind == z3.Z3_OP_BSHL:
            shifted, count = term.children()
            if z3.is_bv_value(count) and count.as_long() < term.size():
                yield _Equation(_equal(term, shifted * (1 << count.as_long())))

    def _laws_of_division(self, dividend: Term, divisor: Term, *, is_signed: bool) -> Iterator[_Equation]:
        quotient = dividend / divisor if is_signed else z3.UDiv(dividend, divisor)
        remainder = z3.SRem(dividend, divisor) if is_signed else z3.URem(dividend, divisor)
        # It holds for the divisor 0 too, as SMT-LIB then makes the remainder the dividend.
        yield _Equation(_equal(dividend, quotient * divisor + remainder), is_valid=True)
        # A remainder of 2 has so few values that refinement can go through them.
        if z3.is_bv_value(divisor) and divisor.as_long() == 2:
            yield _Equation(_equal(remainder, self._value(remainder)))

    def _distributed(self, extension: Term) -> Term | None:
        """The extension moved inwards, which keeps its value if the operation inside it does not wrap."""
        inner = extension.arg(0)
        kind = inner.decl().kind()
        operands = inner.children()

        def extended(operand: Term) -> Term:
            if z3.is_bv_value(operand):
                return z3.simplify(z3.SignExt(extension.size() - operand.size(), operand))
            return extension.decl()(operand)

        match kind:
            case z3.Z3_OP_ITE:
                return extended(chosen_arm(inner, self._value))
            case z3.Z3_OP_BNUM:
                return z3.simplify(extension)
            case z3.Z3_OP_BNEG:
                return -extended(operands[0])
            case z3.Z3_OP_BADD:
                first, *others = map(extended, operands)
                return sum(others, start=first)
            case z3.Z3_OP_BSUB:
                return extended(operands[0]) - extended(operands[1])
            case z3.Z3_OP_BMUL:
                return extended(operands[0]) * extended(operands[1])
            case z3.Z3_OP_SIGN_EXT:
                return z3.SignExt(extension.size() - operands[0].size(), operands[0])
            case z3.Z3_OP_ZERO_EXT:
                return z3.ZeroExt(extension.size() - operands[0].size(), operands[0])
            case z3.Z3_OP_EXTRACT if operands[0].size() == extension.size():
                return operands[0]
        return None

    def _tight_comparisons(self) -> Iterator[Term]:
        """An equation for each comparison whose sides differ by at most 1, as `i < n` and `i + 1 >= n` imply one."""
        for comparison in self._other_comparisons:
            left, right = comparison.children()
            gap = self._value(left - right).as_signed_long()
            if abs(gap) <= 1:
                equation = _equal(self._widened(left), self._widened(right) + gap)
                if z3.is_true(self._value(equation)):
                    yield equation

    def _widened(self, term: Term) -> Term:
        """To at least the reader's width. An operator on a constant is evaluated, to be read as a number."""
        if term.size() < self._reader.bits:
            term = z3.SignExt(self._reader.bits - term.size(), term)
        core = term.arg(0) if term.num_args() == 1 else term
        return z3.simplify(term) if z3.is_bv_value(core) else term

    def _equal_variables(self) -> Iterator[Term]:
        """An equation for each variable that has the same width and value as an earlier one."""
        first_with: dict[tuple[int, int], Term] = {}
        for number in self._defined:
            variable = self._reader.variables[number]
            first = first_with.setdefault((variable.size(), self._value(variable).as_long()), variable)
            if not first.eq(variable):
                yield _equal(first, variable)


def _equal(left: Term, right: Term) -> Term:
    """`left == right`, without the conversions that Z3's Python layer tries first."""
    return z3.BoolRef(z3.Z3_mk_eq(left.ctx_ref(), left.as_ast(), right.as_ast()), left.ctx)
