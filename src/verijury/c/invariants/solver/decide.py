"""Deciding a formula by algebra, then over the integers, and last bit by bit.

`unsat` is always right. A model may be one of an abstraction alone, which at worst drops a good candidate or a proof.
"""

import time
from typing import NamedTuple

import z3

from verijury.c.invariants.solver.algebra import Abstraction, Algebra
from verijury.c.invariants.solver.over_integers import IntegerSolver
from verijury.c.invariants.solver.terms import Term, Valuation
from verijury.core.verdict import GaveUp


class _Turn(NamedTuple):
    #: A value of Z3's option `smt.arith.solver`.
    engine: int
    #: Its time limit, as a multiple of the seconds that `decide` is given.
    share: float


#: Z3's old and new engines for arithmetic. Each is quick on formulas that the other is slow on.
_SIMPLEX, _LRA = 2, 6
_LINEAR_TURNS = (_Turn(_LRA, 0.8), _Turn(_SIMPLEX, 1.0), _Turn(_LRA, 3.0))
_NONLINEAR_TURNS = (_Turn(_LRA, 0.35),)
_ALGEBRA_SHARE = 2.0
#: For bit-blasting if there is a model of an abstraction to fall back on. Else it has no limit.
_BIT_BLASTING_SHARE = 0.5
#: The value of Z3's option `timeout` that stands for no limit.
_NO_TIMEOUT = 2**32 - 1


class NoAnswer(GaveUp):
    """No method has decided the formula."""


class _Refinement(NamedTuple):
    is_refuted: bool
    #: They are all valid.
    lemmas: list[Term]
    #: A model of the abstraction against which no lemma was found.
    model: Valuation | None = None


def decide(formula: Term, asked: list[Term], seconds: float, seconds_for_products: float) -> list[Term] | None:
    """The values of the `asked` terms in a model, or None if there is no model. Raises `NoAnswer`.

    Each time limit is a multiple of `seconds`. `seconds_for_products` is 0 if the program has no products. Else it
    takes the place of `seconds` once algebra has found a model that it cannot refute.
    """
    lemmas: list[Term] = []
    # The values in a model of an abstraction. They are the answer unless a later method does better.
    tentative: list[Term] | None = None
    if seconds_for_products:
        refinement = _refine(formula, deadline=time.process_time() + _ALGEBRA_SHARE * seconds)
        if refinement.is_refuted:
            return None
        lemmas = refinement.lemmas
        if refinement.model:
            tentative = list(map(refinement.model, asked))
        if tentative:
            seconds = seconds_for_products

    integers = IntegerSolver(asked)
    integers.add(formula, *lemmas)
    answer = _in_turns(integers, _NONLINEAR_TURNS if seconds_for_products else _LINEAR_TURNS, seconds)
    if answer == z3.unsat:
        return None
    if answer == z3.sat:
        tentative = integers.values(asked)
        if integers.is_exact:
            return tentative

    bits = z3.Solver()
    bits.set("timeout", int(1000 * _BIT_BLASTING_SHARE * seconds) if tentative else _NO_TIMEOUT)
    bits.add(formula, *lemmas)
    answer = bits.check()
    if answer == z3.unsat:
        return None
    if answer == z3.sat:
        model = bits.model()
        return [model.eval(term, model_completion=True) for term in asked]
    if tentative is None:
        raise NoAnswer(bits.reason_unknown())
    return tentative


def _in_turns(solver: IntegerSolver, turns: tuple[_Turn, ...], seconds: float) -> z3.CheckSatResult:
    for engine, share in turns:
        answer = solver.check(share * seconds, engine)
        if answer != z3.unknown:
            return answer
    return z3.unknown


def _refine(formula: Term, deadline: float) -> _Refinement:
    """Abstraction refinement: solve without the products, add lemmas that the model breaks, and solve again."""
    abstraction = Abstraction()
    algebra = Algebra(formula, abstraction)
    solver = IntegerSolver() if _has_only_bit_vectors(formula) else _BitVectorSolver()
    solver.add(abstraction.of(formula))
    lemmas: list[Term] = []
    while (seconds_left := deadline - time.process_time()) > 0:
        answer = solver.check(seconds_left)
        if answer != z3.sat:
            return _Refinement(is_refuted=answer == z3.unsat, lemmas=lemmas)
        model = abstraction.valuation(solver.model())
        broken = list(algebra.lemmas_against(model))
        if not broken:
            return _Refinement(is_refuted=False, lemmas=lemmas, model=model)
        lemmas += broken
        solver.add(*map(abstraction.of, broken))
    return _Refinement(is_refuted=False, lemmas=lemmas)


def _has_only_bit_vectors(formula: Term) -> bool:
    """Only then does `IntegerSolver` give a whole model, as it has no values for arrays."""
    goal = z3.Goal()
    goal.add(formula)
    return bool(z3.Probe("is-qfbv")(goal))


class _BitVectorSolver:
    """Z3's own solver, with the methods of `IntegerSolver` that refinement uses."""

    def __init__(self) -> None:
        self._solver = z3.Solver()

    def add(self, *formulas: Term) -> None:
        self._solver.add(*formulas)

    def check(self, seconds: float) -> z3.CheckSatResult:
        # A timeout of 0 would mean no limit.
        self._solver.set("timeout", int(1000 * seconds) + 1)
        return self._solver.check()

    def model(self) -> z3.ModelRef:
        return self._solver.model()
