"""Property-directed reachability, by Z3's Spacer. A plain solver checks each invariant that it finds."""

import time
from collections.abc import Iterator, Sequence

import z3

from verijury.scr.answers import Answer, Hint, Proved
from verijury.scr.expression import all_of, any_of, of
from verijury.scr.machine import Judge, Machine
from verijury.scr.smt.encoding import Encoding, SolverGaveUp, Term, is_possible, state_of
from verijury.scr.spec import RANGE, State

#: Slicing and inlining would change the relation whose ground facts are the trace.
_SETTINGS = {"engine": "spacer", "xform.slice": False, "xform.inline_linear": False, "xform.inline_eager": False}
_SETTINGS |= {
    "spacer.iuc": 0,
    "xform.subsumption_checker": False,
    "xform.compress_unbound": False,
    "xform.tail_simplifier_pve": False,
}


def decide(
    machine: Machine, names: Sequence[str], proved: Sequence[str], seconds: float
) -> Iterator[tuple[str, Answer]]:
    """All are asked together, as they share most of an invariant. If that is too hard, each gets its share of time."""
    spacer, end = _Spacer(machine, proved), time.monotonic() + seconds
    for name in (failed := Judge(machine, names).initially()):
        yield name, [machine.spec.initial]
    groups = [own] if (own := [name for name in names if name not in failed]) else []
    for is_last in (False, True):
        waiting, groups = groups, []
        while waiting:
            group = waiting.pop(0)
            share = 1 / 3 if len(group) > 1 else 1 / (len(waiting) + 1)
            try:
                trace = spacer.violation(
                    group, (end - time.monotonic()) * share if waiting or share < 1 or groups else None
                )
            except SolverGaveUp as why:
                if len(group) > 1:
                    waiting += [[name] for name in group]
                elif "cancel" not in str(why) and "timeout" not in str(why):
                    yield group[0], Hint(f"Spacer gave up: {' '.join(str(why).split())[:100]}")
                elif not is_last:
                    groups.append(group)
                continue
            if trace is None:
                yield from ((name, Proved("property-directed reachability")) for name in group)
                continue
            failed = Judge(machine, group).on(*trace[-2:]) or group
            yield from ((name, trace) for name in failed)
            waiting += [rest] if (rest := [name for name in group if name not in failed]) else []


class _Spacer:
    def __init__(self, machine: Machine, proved: Sequence[str]) -> None:
        self._spec, self._encoding = machine.spec, Encoding(machine.spec)
        encoding = self._encoding
        known = all_of([encoding.conditions_hold(), *(machine.spec.claim(name).state for name in proved)])
        self._start, self._in_range = encoding.terms([encoding.is_in(machine.spec.initial), encoding.in_range()])
        self._step = z3.And(encoding.terms([encoding.step(), known]))
        self._reached = z3.Function("reached", *(term.sort() for term in encoding.old), z3.BoolSort())

    def violation(self, names: Sequence[str], seconds: float | None) -> list[State] | None:
        """A trace whose last step violates one of the properties, if there is one. Raises `SolverGaveUp`."""
        encoding, spec = self._encoding, self._spec
        claims = all_of(spec.claim(name).on_step for name in names if name != RANGE)
        outside = [of("not", encoding.in_range())] * (RANGE in names)
        bad = encoding.term(any_of([all_of((encoding.in_range(), of("not", claims))), *outside]))
        now, then, failure = self._reached(*encoding.old), self._reached(*encoding.new), z3.Bool("failure")
        engine = z3.Fixedpoint()
        engine.set(**_SETTINGS, **({} if seconds is None else {"timeout": max(1, int(1000 * seconds))}))
        engine.register_relation(self._reached, failure.decl())
        engine.declare_var(*encoding.old, *encoding.new, encoding.input)
        engine.rule(now, self._start)
        engine.rule(then, [now, self._step, self._in_range])
        engine.rule(failure, [now, self._step, bad])
        try:
            answer = engine.query(failure)
        except z3.Z3Exception as error:
            raise SolverGaveUp(str(error)) from None
        if answer == z3.unknown:
            raise SolverGaveUp(engine.reason_unknown())
        if answer == z3.unsat:
            self._certify(engine.get_cover_delta(-1, self._reached), bad)
            return None
        trace = self._facts(engine.get_answer()) or [spec.initial]
        last = z3.SimpleSolver()
        last.add(encoding.term(encoding.is_in(trace[-1])), self._step, bad)
        if not is_possible(last):
            raise SolverGaveUp("its trace ends in no violation")
        return [*trace, encoding.states(last.model())[1]]

    def _certify(self, invariant: Term, bad: Term) -> None:
        now, then = (z3.substitute_vars(invariant, *side) for side in (self._encoding.old, self._encoding.new))
        escape = z3.Or(bad, z3.And(self._in_range, z3.Not(then)))
        solver = z3.SimpleSolver()
        solver.add(z3.Or(z3.And(self._start, z3.Not(now)), z3.And(now, self._step, escape)))
        if is_possible(solver):
            raise SolverGaveUp("its invariant does not prove the property")

    def _facts(self, proof: Term) -> list[State]:
        """The states that a refutation passes through. It is a chain, and each link ends in its conclusion."""
        states = []
        while proof is not None:
            *premises, conclusion = proof.children()
            if z3.is_app(conclusion) and conclusion.decl().eq(self._reached):
                states.append(state_of(conclusion.children()))
            proof = next((one for one in premises if one.decl().kind() == z3.Z3_OP_PR_HYPER_RESOLVE), None)
        return states[::-1]
