"""Deciding a formula with products.

Each product is first taken for a variable of its own, which only adds models. Valid lemmas then rule out the models
that algebra can refute. So `unsat` is always right, while a model may be one of the abstraction alone.
"""

from collections.abc import Callable, Iterator

import z3

from verijury.c.invariants.solver.lemmas import DIVISIONS, Prover, Term

_ROUNDS = 400
Model = Callable[[Term], Term]


class Abstraction:
    def __init__(self) -> None:
        self._known: dict[int, tuple[Term, Term, bool]] = {}
        self.products = 0

    def of(self, term: Term) -> Term:
        pending = [term]
        while pending:
            top = pending[-1]
            parts = [] if top.get_id() in self._known or not z3.is_app(top) else top.children()
            if missing := [part for part in parts if part.get_id() not in self._known]:
                pending += missing
            elif pending.pop().get_id() not in self._known:
                self._known[top.get_id()] = self._made(top, parts)
        return self._known[term.get_id()][1]

    def _made(self, term: Term, parts: list[Term]) -> tuple[Term, Term, bool]:
        """With whether it is a constant."""
        known = [self._known[part.get_id()] for part in parts]
        kind = term.decl().kind() if parts else None
        is_constant = all(one[2] for one in known) if parts else z3.is_bv_value(term)
        if (kind == z3.Z3_OP_BMUL and sum(not one[2] for one in known) > 1) or (kind in DIVISIONS and not known[1][2]):
            self.products += 1
            return term, z3.FreshConst(term.sort(), "product"), False
        is_same = all(one[0].eq(one[1]) for one in known)
        return term, term if is_same else term.update(*(one[1] for one in known)), is_constant


def decide(formula: Term, seconds: float) -> Model | None:
    """None if there is no model. `seconds` is for deciding the products bit by bit, once algebra has no more to say."""
    abstraction, lemmas = Abstraction(), []
    solver = _solver(formula)
    solver.add(abstraction.of(formula))
    for _ in range(_ROUNDS):
        if (answer := solver.check()) == z3.unsat:
            return None
        if answer != z3.sat:
            raise z3.Z3Exception(solver.reason_unknown())
        model = solver.model()

        def value(term: Term, model: z3.ModelRef = model) -> Term:
            return model.eval(abstraction.of(term), model_completion=True)

        if not (found := list(_lemmas(formula, value)) if abstraction.products else []):
            break
        lemmas += found
        solver.add(*map(abstraction.of, found))
    if not abstraction.products or z3.is_true(model.eval(formula, model_completion=True)):
        return value if not abstraction.products else lambda term: model.eval(term, model_completion=True)
    exact = z3.Solver()
    exact.set("timeout", int(1000 * seconds))
    exact.add(formula, *lemmas)
    if (answer := exact.check()) == z3.sat:
        return lambda term: exact.model().eval(term, model_completion=True)
    return None if answer == z3.unsat else value


def _solver(formula: Term) -> z3.Solver:
    goal = z3.Goal()
    goal.add(formula)
    return z3.SolverFor("QF_BV") if z3.Probe("is-qfbv")(goal) else z3.Solver()


def _lemmas(formula: Term, value: Model) -> Iterator[Term]:
    relevant = list(_comparisons(formula, value))
    provers: dict[int, Prover] = {}
    for goal in relevant:
        if z3.is_eq(goal) and (bits := goal.arg(0).size()) >= 8 and z3.is_false(value(goal)) and _has_arithmetic(goal):
            prover = provers.get(bits) or provers.setdefault(bits, Prover(value, relevant, bits))
            if (lemma := prover.lemma(goal)) is not None and z3.is_false(value(lemma)):
                yield lemma


def _has_arithmetic(equation: Term) -> bool:
    """Other than the test of a truth value."""
    left, right = equation.children()
    is_flag = (
        left.decl().kind() in (z3.Z3_OP_ITE, z3.Z3_OP_BOR) and z3.is_bv_value(left.arg(1)) and z3.is_bv_value(right)
    )
    return not is_flag


def _comparisons(formula: Term, value: Model) -> Iterator[Term]:
    """The comparisons of bit-vectors that the model's satisfying the formula rests on."""
    pending, seen = [formula], set()
    while pending:
        if (term := pending.pop()).get_id() in seen or not z3.is_app(term):
            continue
        seen.add(term.get_id())
        kind, parts = term.decl().kind(), term.children()
        if kind == z3.Z3_OP_ITE:
            parts = [parts[0], parts[1 if z3.is_true(value(parts[0])) else 2]]
        elif kind in (z3.Z3_OP_AND, z3.Z3_OP_OR):
            deciding = (part for part in parts if z3.is_true(value(part)) == (kind == z3.Z3_OP_OR))
            parts = [first] if (first := next(deciding, None)) is not None else parts
        elif z3.is_bool(term) and len(parts) == 2 and z3.is_bv(parts[0]):
            yield term
        pending += parts
