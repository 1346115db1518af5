"""Refuting a formula with products.

Each product is taken for a variable of its own, which only adds models. Valid lemmas then rule out the models that
algebra can refute.
"""

from collections.abc import Callable, Iterator
from typing import NamedTuple

import z3

from verijury.c.invariants.solver.lemmas import DIVISIONS, Prover, Reader, Term

_SUMS = (z3.Z3_OP_BADD, z3.Z3_OP_BSUB, z3.Z3_OP_BNEG)
Model = Callable[[Term], Term]


class _Abstract(NamedTuple):
    original: Term
    term: Term
    is_constant: bool = False
    is_variable: bool = False


class Abstraction:
    """A product becomes a variable, as does a sum with one."""

    def __init__(self) -> None:
        self._known: dict[int, _Abstract] = {}

    def of(self, term: Term) -> Term:
        pending: list[tuple[Term, list[Term] | None]] = [(term, None)]
        while pending:
            top, parts = pending.pop()
            if parts is not None:
                self._known[top.get_id()] = self._made(top, [self._known[part.get_id()] for part in parts])
            elif top.get_id() not in self._known:
                parts = top.children() if z3.is_app(top) else []
                pending += [(top, parts), *((part, None) for part in parts)]
        return self._known[term.get_id()].term

    def _made(self, term: Term, parts: list[_Abstract]) -> _Abstract:
        if all(part.is_constant for part in parts):
            return _Abstract(term, term, bool(parts) or z3.is_bv_value(term))
        kind = term.decl().kind()
        is_product = kind == z3.Z3_OP_BMUL or (kind in DIVISIONS and not parts[1].is_constant)
        if is_product or (kind in _SUMS and any(part.is_variable for part in parts)):
            return _Abstract(term, z3.FreshConst(term.sort(), "product"), is_variable=True)
        is_same = all(part.original is part.term for part in parts)
        return _Abstract(term, term if is_same else term.update(*(part.term for part in parts)))


class Algebra:
    """Lemmas against models of the abstraction."""

    def __init__(self, formula: Term, abstraction: Abstraction) -> None:
        self._formula, self._abstraction = formula, abstraction
        self._readers: dict[int, Reader] = {}
        self._shapes: dict[int, tuple[int, list[Term], bool]] = {}

    def lemmas(self, value: Model) -> Iterator[Term]:
        relevant = [(one, z3.is_true(value(one))) for one in self._comparisons(value)]
        provers: dict[int, Prover] = {}
        for goal in (one for one, holds in relevant if not holds and z3.is_eq(one)):
            has_products, (left, right) = not self._abstraction.of(goal).eq(goal), goal.children()
            if (bits := left.size()) >= 8 and (has_products or left.num_args() or not z3.is_bv_value(right)):
                reader = self._readers.setdefault(bits, Reader(bits))
                prover = provers.get(bits) or provers.setdefault(bits, Prover(value, relevant, reader))
                if (lemma := prover.lemma(goal, may_guess=has_products)) is not None and z3.is_false(value(lemma)):
                    yield lemma

    def _comparisons(self, value: Model) -> Iterator[Term]:
        """The comparisons of bit-vectors that the model's satisfying the formula rests on."""
        pending, seen = [self._formula], set()
        while pending:
            if (key := (term := pending.pop()).get_id()) in seen:
                continue
            seen.add(key)
            kind, parts, is_comparison = self._shapes.get(key) or self._shapes.setdefault(key, _shape(term))
            if kind == z3.Z3_OP_ITE:
                parts = [parts[0], parts[1 if z3.is_true(value(parts[0])) else 2]]
            elif kind in (z3.Z3_OP_AND, z3.Z3_OP_OR) and z3.is_true(value(term)) == (kind == z3.Z3_OP_OR):
                parts = [next((part for part in parts if z3.is_true(value(part)) == (kind == z3.Z3_OP_OR)), parts[0])]
            elif is_comparison:
                yield term
            pending += parts


def _shape(term: Term) -> tuple[int, list[Term], bool]:
    """Its operator and operands, and whether it compares numbers, other than a truth value that is kept as one."""
    if not z3.is_app(term):
        return 0, [], False
    parts = term.children()
    is_comparison = z3.is_bool(term) and len(parts) == 2 and z3.is_bv(parts[0])
    if is_comparison and z3.is_app_of(parts[0], z3.Z3_OP_ITE):
        is_comparison = not all(z3.is_bv_value(one) and one.as_long() < 2 for one in (parts[0].arg(1), parts[1]))
    return term.decl().kind(), parts, is_comparison
