"""Property-directed reachability, by Z3's Spacer. A plain solver checks each invariant that it finds."""

import time
from collections.abc import Iterator, Sequence

import z3

from verijury.scr.answers import Answer, Hint, Proved, SolverGaveUp, Trace
from verijury.scr.expression import Expr, all_of, any_of, not_
from verijury.scr.machine import Judge, Machine
from verijury.scr.smt.encoding import Encoding, Term, is_satisfiable, state_of
from verijury.scr.spec import RANGE, Spec

_SETTINGS = {
    "engine": "spacer",
    # Spacer's older way to get lemmas from unsatisfiable cores. Either way, its answer is checked.
    "spacer.iuc": 0,
    # The trace and the invariant are read off the relation `reached`, so Z3 must not transform its rules.
    "xform.slice": False,
    "xform.inline_linear": False,
    "xform.inline_eager": False,
    "xform.subsumption_checker": False,
    "xform.compress_unbound": False,
    "xform.tail_simplifier_pve": False,
}
#: Several properties together get this share of the time, which leaves most of it for asking them one by one.
_JOINT_SHARE = 1 / 3
#: The level of the lemmas that hold at every depth.
_INDUCTIVE_LEVEL = -1


def decide(
    machine: Machine, names: Sequence[str], proved: Sequence[str], seconds: float
) -> Iterator[tuple[str, Answer]]:
    """The properties are asked together, as they share most of an invariant.

    If that is too hard, each gets an equal share of the time. Those that run out of it share what the others leave.
    """
    spacer = _Spacer(machine.spec, proved)
    deadline = time.monotonic() + seconds
    false_initially = Judge(machine, names).violated_initially()
    for name in false_initially:
        yield name, [machine.spec.initial]
    open_names = [name for name in names if name not in false_initially]
    waiting = [open_names] if open_names else []
    for is_last_round in (False, True):
        postponed: list[list[str]] = []
        while waiting:
            group = waiting.pop(0)
            seconds_left = deadline - time.monotonic()
            if len(group) > 1:
                limit = seconds_left * _JOINT_SHARE
            elif waiting or postponed:
                limit = seconds_left / (len(waiting) + 1)
            else:
                # Nothing else waits, so the budget of the process is limit enough.
                limit = None
            try:
                trace = spacer.violation(group, limit)
            except SolverGaveUp as gave_up:
                reason = " ".join(str(gave_up).split())
                is_out_of_time = "cancel" in reason or "timeout" in reason
                if len(group) > 1:
                    waiting += [[name] for name in group]
                elif not is_out_of_time:
                    yield group[0], Hint(f"Spacer gave up: {reason[:100]}")
                elif not is_last_round:
                    postponed.append(group)
                continue
            if trace is None:
                for name in group:
                    yield name, Proved("property-directed reachability")
                continue
            # A trace that violates nothing is given for the whole group, so that its replay says what is wrong with it.
            violated = Judge(machine, group).violated_on(trace[-2], trace[-1]) or group
            for name in violated:
                yield name, trace
            if rest := [name for name in group if name not in violated]:
                waiting.append(rest)
        waiting = postponed


class _Spacer:
    def __init__(self, spec: Spec, proved: Sequence[str]) -> None:
        self._spec = spec
        self._encoding = encoding = Encoding(spec)
        known_invariant = all_of([encoding.conditions_hold(), *(spec.claim(name).state for name in proved)])
        self._initial, self._in_range = encoding.terms([spec.is_in(spec.initial), encoding.in_range()])
        self._step = z3.And(encoding.terms([encoding.step(), known_invariant]))
        self._reached = z3.Function("reached", *(term.sort() for term in encoding.old), z3.BoolSort())

    def violation(self, names: Sequence[str], seconds: float | None) -> Trace | None:
        """A trace whose last step violates one of the properties, or None if no step does. Raises `SolverGaveUp`."""
        bad_step = self._encoding.term(self._violating(names))
        failure = z3.Bool("failure")
        engine = self._horn_clauses(bad_step, failure, seconds)
        try:
            answer = engine.query(failure)
        except z3.Z3Exception as error:
            raise SolverGaveUp(str(error)) from None
        if answer == z3.unknown:
            raise SolverGaveUp(engine.reason_unknown())
        if answer == z3.unsat:
            self._certify(engine.get_cover_delta(_INDUCTIVE_LEVEL, self._reached), bad_step)
            return None
        return self._with_last_step(self._states_in(engine.get_answer()) or [self._spec.initial], bad_step)

    def _violating(self, names: Sequence[str]) -> Expr:
        """The step violates one of the properties. Only `range` is judged on a step that leads to no state."""
        in_range = self._encoding.in_range()
        claims = all_of(self._spec.claim(name).on_step for name in names if name != RANGE)
        ways = [all_of((in_range, not_(claims)))]
        if RANGE in names:
            ways.append(not_(in_range))
        return any_of(ways)

    def _horn_clauses(self, bad_step: Term, failure: Term, seconds: float | None) -> z3.Fixedpoint:
        """An engine in which `failure` can be derived if, and only if, a reachable state has a bad step."""
        encoding = self._encoding
        old_reached = self._reached(*encoding.old)
        new_reached = self._reached(*encoding.new)
        engine = z3.Fixedpoint()
        settings = dict(_SETTINGS)
        if seconds is not None:
            settings["timeout"] = max(1, int(1000 * seconds))
        engine.set(**settings)
        engine.register_relation(self._reached, failure.decl())
        engine.declare_var(*encoding.old, *encoding.new, encoding.input)
        engine.rule(old_reached, self._initial)
        engine.rule(new_reached, [old_reached, self._step, self._in_range])
        engine.rule(failure, [old_reached, self._step, bad_step])
        return engine

    def _certify(self, invariant: Term, bad_step: Term) -> None:
        """Raises `SolverGaveUp` unless the invariant holds initially, survives each step, and allows no bad step."""
        holds_before = z3.substitute_vars(invariant, *self._encoding.old)
        holds_after = z3.substitute_vars(invariant, *self._encoding.new)
        escapes = z3.Or(bad_step, z3.And(self._in_range, z3.Not(holds_after)))
        fails_initially = z3.And(self._initial, z3.Not(holds_before))
        fails_on_a_step = z3.And(holds_before, self._step, escapes)
        solver = z3.SimpleSolver()
        solver.add(z3.Or(fails_initially, fails_on_a_step))
        if is_satisfiable(solver):
            raise SolverGaveUp("its invariant does not prove the property")

    def _states_in(self, derivation: Term) -> Trace:
        """The states that the derivation of `failure` passes through, from the first.

        It is a chain of hyper-resolutions from the failure backwards. The last child of each is its conclusion.
        """
        states = []
        while True:
            *premises, conclusion = derivation.children()
            if z3.is_app(conclusion) and conclusion.decl().eq(self._reached):
                states.append(state_of(conclusion.children()))
            earlier = [premise for premise in premises if z3.is_app_of(premise, z3.Z3_OP_PR_HYPER_RESOLVE)]
            if not earlier:
                return states[::-1]
            derivation = earlier[0]

    def _with_last_step(self, trace: Trace, bad_step: Term) -> Trace:
        """The derivation has only states that are `reached`, so the end of the bad step has to be found again."""
        solver = z3.SimpleSolver()
        solver.add(self._encoding.term(self._spec.is_in(trace[-1])), self._step, bad_step)
        if not is_satisfiable(solver):
            raise SolverGaveUp("its trace ends in no violation")
        return [*trace, self._encoding.new_state(solver.model())]
