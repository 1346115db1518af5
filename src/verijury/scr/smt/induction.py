"""Proofs by induction over the steps, after the tool Salsa."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import z3

from verijury.scr.answers import Answer, Hint, Proved, SolverGaveUp
from verijury.scr.candidates import Candidate, candidates
from verijury.scr.expression import TRUE, Expr, after, all_of, not_, variables_read
from verijury.scr.machine import Judge, Machine, evaluator
from verijury.scr.smt.encoding import Encoding, assuming, is_satisfiable
from verijury.scr.spec import RANGE, Claim, Role, Spec, State

#: A hint names so many variables of each state.
_SHOWN = 8


class FailingStep(NamedTuple):
    """A counterexample to induction. Its first state may be unreachable."""

    state: State
    successor: State


class Induction:
    """Its solver holds the steps from every state that meets all the invariants that have been proved so far."""

    def __init__(self, machine: Machine) -> None:
        self._machine = machine
        self._encoding = encoding = Encoding(machine.spec)
        self._solver = encoding.solver(encoding.step(), encoding.conditions_hold())
        self._in_range = encoding.term(encoding.in_range())

    def assume_proved(self, claim: Claim) -> None:
        """Use a claim that another verifier has proved. That proof says nothing of a step that violates `range`."""
        state, step = self._encoding.terms([claim.state, claim.on_step])
        self._solver.add(state, z3.Implies(self._in_range, step))

    def strengthen(self, formulas: Sequence[Expr]) -> list[Expr]:
        """Prove and keep the largest subset of the formulas that holds initially and together survives each step.

        This is the Houdini algorithm: each counterexample to induction removes the formulas that it breaks.
        """
        encoding = self._encoding
        initial = self._machine.spec.initial
        holds = {formula: evaluator(formula, self._machine.width) for formula in formulas if formula != TRUE}
        alive = [formula for formula in holds if holds[formula](initial)]
        before_step = dict(zip(alive, encoding.terms(alive), strict=True))
        after_step = dict(zip(alive, encoding.terms(map(after, alive)), strict=True))
        while alive:
            hypothesis = z3.And([before_step[formula] for formula in alive])
            goal = z3.And([after_step[formula] for formula in alive])
            with assuming(self._solver, self._in_range, hypothesis, z3.Not(goal)):
                if not is_satisfiable(self._solver):
                    break
                successor = encoding.new_state(self._solver.model())
            survivors = [formula for formula in alive if holds[formula](successor)]
            if len(survivors) == len(alive):
                raise SolverGaveUp("its model violates nothing")
            alive = survivors
        self._solver.add([before_step[formula] for formula in alive])
        return alive

    def strengthen_with_candidates(self, formulas: Sequence[Expr]) -> list[Candidate]:
        """As `strengthen`, with generated candidates beside the formulas. Gives the candidates that were proved."""
        by_formula = {candidate.formula(self._machine.spec): candidate for candidate in candidates(self._machine)}
        proved = self.strengthen([*by_formula, *formulas])
        return [by_formula[formula] for formula in proved if formula in by_formula]

    def failing_step(self, claim: Claim) -> FailingStep | None:
        """A step that violates the claim from a state that meets it. The base case is left to the caller."""
        encoding = self._encoding
        question = [encoding.term(all_of((claim.state, not_(claim.on_step))))]
        if claim.name != RANGE:
            question.append(self._in_range)
        with assuming(self._solver, *question):
            if not is_satisfiable(self._solver):
                return None
            model = self._solver.model()
            return FailingStep(encoding.old_state(model), encoding.new_state(model))


def prove(machine: Machine, names: Sequence[str], proved: Sequence[str]) -> Iterator[tuple[str, Answer]]:
    """All assertions support each other, whether or not they are asked. Invariants are generated only if need be.

    The hint of the first stage is given at once, in case the time runs out in the second.
    """
    spec = machine.spec
    induction = Induction(machine)
    false_initially = Judge(machine, names).violated_initially()
    for name in false_initially:
        yield name, [spec.initial]
    for name in proved:
        induction.assume_proved(spec.claim(name))
    open_claims = [spec.claim(name) for name in names if name not in false_initially]
    lemmas = [claim.state for claim in (*spec.assertions, *open_claims) if claim.name != RANGE]
    stages = (
        ("induction over the steps", induction.strengthen),
        ("induction with generated invariants", induction.strengthen_with_candidates),
    )
    for method, strengthen in stages:
        if not open_claims:
            return
        strengthen(lemmas)
        failing_steps = [(claim, induction.failing_step(claim)) for claim in open_claims]
        for claim, step in failing_steps:
            yield claim.name, Proved(method) if step is None else _hint(spec, claim, step)
        open_claims = [claim for claim, step in failing_steps if step is not None]


def are_proved(machine: Machine, claims: Sequence[Claim]) -> list[bool]:
    """For each claim, whether induction with generated invariants proves it."""
    spec = machine.spec
    induction = Induction(machine)
    induction.strengthen_with_candidates([claim.state for claim in (*spec.assertions, *claims)])

    def is_proved(claim: Claim) -> bool:
        holds_initially = bool(machine.evaluate(claim.state, spec.initial))
        return holds_initially and induction.failing_step(claim) is None

    return [is_proved(claim) for claim in claims]


def _hint(spec: Spec, claim: Claim, step: FailingStep) -> Hint:
    state, successor = step
    changed = [variable for variable, value in enumerate(state) if value != successor[variable]]
    # The input comes first.
    changed.sort(key=lambda variable: spec.variables[variable].role is not Role.MONITORED)
    # `range` reads every variable, which would say nothing.
    claimed = [] if claim.name == RANGE else variables_read(claim.state, claim.step)
    relevant = list(dict.fromkeys(claimed + changed + spec.with_role(Role.MODE)))
    start = ", ".join(spec.setting(variable, state[variable]) for variable in relevant[:_SHOWN])
    end = ", ".join(spec.setting(variable, successor[variable]) for variable in changed[:_SHOWN])
    return Hint(f"it is not inductive: it fails on a step from {start} to {end}, but that state may be unreachable")
