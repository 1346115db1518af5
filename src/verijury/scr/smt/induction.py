"""Proofs by induction, after Salsa."""

from collections.abc import Callable, Iterator, Sequence

import z3

from verijury.scr.answers import Answer, Hint, Proved
from verijury.scr.expression import TRUE, Expr, after, all_of, of, reads
from verijury.scr.guesses import Guess, guesses
from verijury.scr.machine import Judge, Machine, evaluator
from verijury.scr.smt.encoding import Encoding, SolverGaveUp, is_possible
from verijury.scr.spec import RANGE, Claim, Spec, State

_SHOWN = 8


class Induction:
    """Its solver has the steps from each state that meets all that has been proved."""

    def __init__(self, machine: Machine) -> None:
        self._machine, self._encoding = machine, Encoding(machine.spec)
        self._solver = z3.SimpleSolver()
        self._solver.add(self._encoding.terms([self._encoding.step(), self._encoding.conditions_hold()]))
        self._in_range = self._encoding.term(self._encoding.in_range())

    def take(self, claim: Claim) -> None:
        """A claim that has been proved in another way."""
        state, step = self._encoding.terms([claim.state, claim.on_step])
        self._solver.add(state, z3.Implies(self._in_range, step))

    def strengthen(self, candidates: Sequence[Expr]) -> list[Expr]:
        """The most of the candidates that hold initially and together survive each step. They are kept."""
        solver, width = self._solver, self._machine.width
        tests = {one: evaluator(one, width) for one in candidates if one != TRUE}
        alive = [one for one, holds in tests.items() if holds(self._machine.spec.initial)]
        now = dict(zip(alive, self._encoding.terms(alive), strict=True))
        then = dict(zip(alive, self._encoding.terms(map(after, alive)), strict=True))
        while alive:
            solver.push()
            try:
                solver.add(
                    self._in_range, z3.And([now[one] for one in alive]), z3.Not(z3.And([then[one] for one in alive]))
                )
                if not is_possible(solver):
                    break
                following = self._encoding.states(solver.model())[1]
            finally:
                solver.pop()
            if (kept := [one for one in alive if tests[one](following)]) == alive:
                raise SolverGaveUp("its model violates nothing")
            alive = kept
        solver.add([now[one] for one in alive])
        return alive

    def counterexample(self, claim: Claim) -> tuple[State, State] | None:
        """A step that violates the claim, from a state that meets it and may be unreachable."""
        broken = self._encoding.term(all_of((claim.state, of("not", claim.on_step))))
        self._solver.push()
        try:
            self._solver.add(broken, *[self._in_range] * (claim.name != RANGE))
            return self._encoding.states(self._solver.model()) if is_possible(self._solver) else None
        finally:
            self._solver.pop()

    def invariants(self, others: Sequence[Expr] = ()) -> list[Guess]:
        """Strengthen with guesses and with `others`, and give the guesses that were proved."""
        guessed = {guess.expr(self._machine.spec): guess for guess in guesses(self._machine)}
        return [guessed[one] for one in self.strengthen([*guessed, *others]) if one in guessed]


def prove(machine: Machine, names: Sequence[str], proved: Sequence[str]) -> Iterator[tuple[str, Answer]]:
    """All assertions support each other, whether or not they are asked. Invariants are guessed only if need be."""
    spec, prover = machine.spec, Induction(machine)
    for name in (failed := Judge(machine, names).initially()):
        yield name, [spec.initial]
    for name in proved:
        prover.take(spec.claim(name))
    left = [spec.claim(name) for name in names if name not in failed]
    states = [claim.state for claim in (*spec.assertions, *left) if claim.name != RANGE]
    stages: dict[str, Callable[[Sequence[Expr]], object]] = {
        "induction over the steps": prover.strengthen,
        "induction with generated invariants": prover.invariants,
    }
    for method, strengthen in stages.items():
        if left:
            strengthen(states)
        steps = [(claim, prover.counterexample(claim)) for claim in left]
        left = [claim for claim, step in steps if step]
        yield from ((claim.name, _hint(spec, claim, *step) if step else Proved(method)) for claim, step in steps)


def never_happen(machine: Machine, claims: Sequence[Claim]) -> list[bool]:
    """For each claim, whether it is proved."""
    prover = Induction(machine)
    prover.invariants([claim.state for claim in (*machine.spec.assertions, *claims)])
    initially = [evaluator(claim.state, machine.width)(machine.spec.initial) for claim in claims]
    return [bool(holds) and not prover.counterexample(claim) for claim, holds in zip(claims, initially, strict=True)]


def _hint(spec: Spec, claim: Claim, state: State, following: State) -> Hint:
    changed = [index for index, value in enumerate(state) if value != following[index]]
    changed.sort(key=lambda index: spec.variables[index].role != "monitored")
    modes = [index for index, variable in enumerate(spec.variables) if variable.role == "mode"]
    read = reads(all_of((claim.state, claim.step))) * (claim.name != RANGE)
    start = ", ".join(
        spec.setting(index, state[index]) for index in list(dict.fromkeys(read + changed + modes))[:_SHOWN]
    )
    end = ", ".join(spec.setting(index, following[index]) for index in changed[:_SHOWN])
    return Hint(f"it is not inductive: it fails on a step from {start} to {end}, but that state may be unreachable")
