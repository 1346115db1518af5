"""Deciding a formula in several ways. `unsat` is always right, while a model may be one of an abstraction alone."""

import time

import z3

from verijury.c.invariants.solver.algebra import Abstraction, Algebra, Model
from verijury.c.invariants.solver.lemmas import Term
from verijury.c.invariants.solver.over_integers import IntegerSolver

#: Z3's engines for arithmetic, with their time. Each is quick on formulas that the other is slow on.
_LINEAR, _NONLINEAR = ((6, 0.8), (2, 1.0), (6, 3.0)), ((6, 0.35),)
_NEVER = 2**32 - 1


class _Refuted(Exception):
    pass


def decide(formula: Term, asked: list[Term], seconds: float, for_products: float) -> list[Term] | None:
    """The values of the `asked` terms in a model, or None if there is none.

    `seconds` scales each time limit. If there are products, `for_products` scales those after algebra has had its say.
    """
    lemmas: list[Term] = []
    guess = None
    if for_products:
        try:
            model = _refined(formula, lemmas, time.process_time() + 2 * seconds)
        except _Refuted:
            return None
        guess = model and list(map(model, asked))
        seconds = for_products if guess else seconds
    integers = IntegerSolver(asked)
    integers.add(formula, *lemmas)
    for engine, share in _NONLINEAR if for_products else _LINEAR:
        if (answer := integers.check(share * seconds, engine)) != z3.unknown:
            break
    guess = integers.values(asked) if answer == z3.sat else guess
    if answer == z3.unsat or (answer == z3.sat and integers.is_exact):
        return None if answer == z3.unsat else guess
    bits = z3.Solver()
    bits.set("timeout", int(500 * seconds) if guess else _NEVER)
    bits.add(formula, *lemmas)
    if (answer := bits.check()) == z3.sat:
        return [bits.model().eval(term, model_completion=True) for term in asked]
    if answer != z3.unsat and guess is None:
        raise z3.Z3Exception(bits.reason_unknown())
    return None if answer == z3.unsat else guess


def _refined(formula: Term, lemmas: list[Term], deadline: float) -> Model | None:
    """A model of the abstraction that no lemma was found against, or None if time ran out."""
    abstraction, goal = Abstraction(), z3.Goal()
    goal.add(formula)
    algebra, solver = Algebra(formula, abstraction), IntegerSolver() if z3.Probe("is-qfbv")(goal) else z3.Solver()
    solver.add(abstraction.of(formula))
    while (left := deadline - time.process_time()) > 0:
        if isinstance(solver, z3.Solver):
            solver.set("timeout", int(1000 * left) + 1)
        if (answer := solver.check(left) if isinstance(solver, IntegerSolver) else solver.check()) == z3.unsat:
            raise _Refuted
        if answer != z3.sat:
            break
        value = _reading(solver.model(), abstraction)
        if not (found := list(algebra.lemmas(value))):
            return value
        lemmas += found
        solver.add(*map(abstraction.of, found))
    return None


def _reading(model: z3.ModelRef, abstraction: Abstraction) -> Model:
    return lambda term: model.eval(abstraction.of(term), model_completion=True)
