"""Deciding a formula with products.

Each product is first taken for a variable of its own, which only adds models. Valid lemmas then rule out the models
that algebra can refute. So `unsat` is always right, while a model may be one of the abstraction alone.
"""

import re
import time
from collections.abc import Callable, Iterator
from typing import NamedTuple

import z3

from verijury.c.invariants.solver.integers import Translation
from verijury.c.invariants.solver.lemmas import DIVISIONS, Prover, Term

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


def decide(formula: Term, asked: list[Term], seconds: float, has_products: bool) -> list[Term] | None:
    """The values of the `asked` terms in a model, or None if there is none. All but the last way get `seconds`."""
    lemmas: list[Term] = []
    guess = None
    if has_products:
        if (model := _refined(formula, lemmas, time.process_time() + seconds)) is None:
            return None
        guess, seconds = list(map(model, asked)), seconds / 2
    formula = z3.And(formula, *lemmas)
    answer, values = _over_integers(formula, asked, seconds)
    if answer != z3.unknown:
        return values
    exact = z3.Solver()
    if guess := values or guess:
        exact.set("timeout", int(1000 * seconds))
    exact.add(formula)
    if (answer := exact.check()) == z3.unknown and guess is None:
        raise z3.Z3Exception(exact.reason_unknown())
    return (
        list(map(_reading(exact.model(), lambda term: term), asked))
        if answer == z3.sat
        else None
        if answer == z3.unsat
        else guess
    )


def _over_integers(formula: Term, asked: list[Term], seconds: float) -> tuple[z3.CheckSatResult, list[Term] | None]:
    """A model that rests on operators without a rule is given as `unknown`."""
    translation, context = Translation(), z3.Context()

    def send(*lines: str) -> str:
        return str(z3.Z3_eval_smtlib2_string(context.ref(), "\n".join(lines)))

    image = translation.of(formula)
    is_exact = translation.is_exact
    texts = {index: translation.of(term).text for index, term in enumerate(asked) if z3.is_bool(term) or z3.is_bv(term)}
    answer = send(
        f"(set-option :timeout {int(1000 * seconds)})", *translation.lines, f"(assert {image.text})", "(check-sat)"
    )
    if answer.strip() != "sat":
        return z3.unsat if answer.strip() == "unsat" else z3.unknown, None
    words = dict(
        zip(
            texts,
            re.findall(r"\(- \d+\)|\w+", send(*(f"(eval {texts[i]} :completion true)" for i in texts))),
            strict=True,
        )
    )
    anything, values = z3.Model(), []
    for index, term in enumerate(asked):
        if (word := words.get(index)) is None:
            values.append(anything.eval(term, model_completion=True))
        else:
            values.append(
                z3.BoolVal(word == "true")
                if z3.is_bool(term)
                else z3.BitVecVal(int(re.sub("[() ]", "", word)), term.size())
            )
    return z3.sat if is_exact else z3.unknown, values


def _refined(formula: Term, lemmas: list[Term], deadline: float) -> Model | None:
    """A model of the abstraction that no lemma was found against."""
    abstraction, solver = Abstraction(), _solver(formula)
    solver.add(abstraction.of(formula))
    while (answer := solver.check()) == z3.sat:
        value = _reading(solver.model(), abstraction.of)
        if time.process_time() > deadline or not (found := list(_lemmas(formula, value))):
            return value
        lemmas += found
        solver.add(*map(abstraction.of, found))
    if answer != z3.unsat:
        raise z3.Z3Exception(solver.reason_unknown())
    return None


def _reading(model: z3.ModelRef, change: Callable[[Term], Term]) -> Model:
    return lambda term: model.eval(change(term), model_completion=True)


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
