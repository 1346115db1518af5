"""Refuting a formula with products.

Each product is taken for a variable of its own, which only adds models. Valid lemmas then rule out the models that
algebra can refute.
"""

from collections.abc import Iterator
from typing import NamedTuple

import z3

from verijury.c.invariants.solver.lemmas import LemmaFinder, Literal, PolynomialReader
from verijury.c.invariants.solver.terms import DIVISIONS, Fold, Term, Valuation

_SUMS = (z3.Z3_OP_BADD, z3.Z3_OP_BSUB, z3.Z3_OP_BNEG)
#: No number of C is narrower, so an equation on fewer bits is about flags.
_NARROWEST = 8


class _Abstracted(NamedTuple):
    original: Term
    term: Term
    is_constant: bool = False
    #: Whether `term` is a new variable.
    is_replaced: bool = False


class Abstraction:
    """A product becomes a variable. So do a division by a variable, and a sum with an operand that became one."""

    def __init__(self) -> None:
        self._abstracted = Fold(_abstracted)

    def of(self, term: Term) -> Term:
        return self._abstracted.of(term).term

    def valuation(self, model: z3.ModelRef) -> Valuation:
        """The values that a model of the abstraction gives to the original terms."""
        return lambda term: model.eval(self.of(term), model_completion=True)


def _abstracted(term: Term, operands: list[_Abstracted]) -> _Abstracted:
    if not operands:
        return _Abstracted(term, term, is_constant=z3.is_bv_value(term))
    if all(operand.is_constant for operand in operands):
        return _Abstracted(term, term, is_constant=True)
    kind = term.decl().kind()
    is_product = kind == z3.Z3_OP_BMUL or (kind in DIVISIONS and not operands[1].is_constant)
    if is_product or (kind in _SUMS and any(operand.is_replaced for operand in operands)):
        return _Abstracted(term, z3.FreshConst(term.sort(), "product"), is_replaced=True)
    if all(operand.original is operand.term for operand in operands):
        return _Abstracted(term, term)
    return _Abstracted(term, term.update(*(operand.term for operand in operands)))


class _Node(NamedTuple):
    """What is needed of a term in every round. It is kept, as each question to Z3 is a foreign call."""

    kind: int | None
    operands: list[Term]
    #: Whether it compares two numbers.
    is_comparison: bool


class Algebra:
    """Finds lemmas against the models of a formula's abstraction."""

    def __init__(self, formula: Term, abstraction: Abstraction) -> None:
        self._formula = formula
        self._abstraction = abstraction
        #: By their width.
        self._readers: dict[int, PolynomialReader] = {}
        #: By the ids of the formula's subterms.
        self._nodes: dict[int, _Node] = {}

    def lemmas_against(self, value: Valuation) -> Iterator[Term]:
        """Valid formulas that are false in the model. Each derives an equation that the model needs to be false."""
        literals = [Literal(atom, z3.is_true(value(atom))) for atom in self._relevant_comparisons(value)]
        finders: dict[int, LemmaFinder] = {}
        for goal, holds in literals:
            if holds or not z3.is_eq(goal):
                continue
            left, right = goal.children()
            bits = left.size()
            has_products = not self._abstraction.of(goal).eq(goal)
            compares_a_name_with_a_constant = left.num_args() == 0 and z3.is_bv_value(right)
            if bits < _NARROWEST or (compares_a_name_with_a_constant and not has_products):
                continue
            if bits not in finders:
                finders[bits] = LemmaFinder(value, literals, self._readers.setdefault(bits, PolynomialReader(bits)))
            lemma = finders[bits].lemma_for(goal, may_use_coincidences=has_products)
            if lemma is not None and z3.is_false(value(lemma)):
                yield lemma

    def _relevant_comparisons(self, value: Valuation) -> Iterator[Term]:
        """The comparisons of bit-vectors on which it rests that the model satisfies the formula."""
        pending = [self._formula]
        seen: set[int] = set()
        while pending:
            term = pending.pop()
            key = term.get_id()
            if key in seen:
                continue
            seen.add(key)
            if key not in self._nodes:
                self._nodes[key] = _node(term)
            node = self._nodes[key]
            if node.is_comparison:
                yield term
            pending += _deciding_operands(term, node, value)


def _deciding_operands(term: Term, node: _Node, value: Valuation) -> list[Term]:
    """The operands that fix the term's value in the model."""
    if node.kind == z3.Z3_OP_ITE:
        condition, then, otherwise = node.operands
        return [condition, then if z3.is_true(value(condition)) else otherwise]
    if node.kind in (z3.Z3_OP_AND, z3.Z3_OP_OR):
        # One true operand decides a disjunction, and one false operand a conjunction.
        decisive = node.kind == z3.Z3_OP_OR
        if z3.is_true(value(term)) == decisive:
            for operand in node.operands:
                if z3.is_true(value(operand)) == decisive:
                    return [operand]
            return node.operands[:1]
    return node.operands


def _node(term: Term) -> _Node:
    if not z3.is_app(term):
        return _Node(None, [], is_comparison=False)
    operands = term.children()
    compares_bit_vectors = z3.is_bool(term) and len(operands) == 2 and z3.is_bv(operands[0])
    return _Node(term.decl().kind(), operands, compares_bit_vectors and not _tests_a_truth_value(*operands))


def _tests_a_truth_value(left: Term, right: Term) -> bool:
    """Whether the two are compared as in `(c ? 1 : 0) == 0`, where C keeps a truth value as a number."""
    if not z3.is_app_of(left, z3.Z3_OP_ITE):
        return False
    return all(z3.is_bv_value(constant) and constant.as_long() in (0, 1) for constant in (left.arg(1), right))
