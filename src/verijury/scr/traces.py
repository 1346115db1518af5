"""Replaying a verifier's trace in the simulator, and shortening it."""

from collections.abc import Sequence
from itertools import pairwise

from verijury.core.evidence import Counterexample, Location, Moment
from verijury.core.verdict import Reason, Undecided
from verijury.scr.machine import Judge, Machine, evaluator
from verijury.scr.spec import COVERAGE, DISJOINTNESS, RANGE, State

Trace = Sequence[State]
#: Shortening may evaluate so many tables.
_EFFORT = 150_000


def confirmed(machine: Machine, name: str, trace: Trace) -> Counterexample:
    """Raises `Undecided` unless the trace is a run that violates the property."""
    judge = Judge(machine, [name])
    # The shorter trace is judged like the first, so that shortening need not be trusted.
    trace = _failing_part(machine, judge, _Shortener(machine, judge).of(_failing_part(machine, judge, trace)))
    line, fault = _fault(machine, name, trace)
    place = Location(machine.spec.file, line)
    return Counterexample(confirmed=True, stack=(place,), fault=fault, steps=moments(machine, trace))


def moments(machine: Machine, trace: Trace) -> tuple[Moment, ...]:
    spec = machine.spec
    actions = ["", *(spec.setting(*input_of(machine, *step)) for step in pairwise(trace))]
    return tuple(Moment(action, spec.values(state)) for action, state in zip(actions, trace, strict=True))


def input_of(machine: Machine, state: State, following: State) -> tuple[int, int]:
    return next((index, following[index]) for index in machine.inputs if state[index] != following[index])


def _failing_part(machine: Machine, judge: Judge, trace: Trace) -> Trace:
    why = "its last state is no violation"
    if not trace or trace[0] != machine.spec.initial or any(len(state) != machine.width for state in trace):
        why = "it does not start in the initial state"
    elif judge.initially():
        return trace[:1]
    else:
        for number, step in enumerate(pairwise(trace), 1):
            if objection := machine.objection(*step):
                why = f"in step {number}, {objection}"
                break
            if judge.on(*step):
                return trace[: number + 1]
            if machine.out_of_range(step[1]) is not None:
                why = f"step {number} leads to no state"
                break
    raise Undecided(Reason.REFUTED, f"the simulator refutes its counterexample: {why}")


def _fault(machine: Machine, name: str, trace: Trace) -> tuple[int, str]:
    spec, step = machine.spec, trace[max(len(trace) - 2, 0)] + trace[-1]
    if name == RANGE:
        table = next(one for one in spec.tables if one.variable == machine.out_of_range(trace[-1]))
        value = trace[-1][table.variable]
        row = next(row for row in machine.enabled(table, step) if evaluator(row.value, machine.width)(step) == value)
        return row.line, f"{spec.setting(table.variable, value)}, outside {spec.type_text(table.variable)}"
    if name not in spec.properties:
        for table in (one for one in spec.tables if len(trace) > 1 or one.kind == "conditions"):
            rows, owner = machine.enabled(table, step), spec.variables[table.variable].name
            if name == COVERAGE and table.kind == "conditions" and not rows:
                return table.line, f"a gap in the table of {owner}"
            if name == DISJOINTNESS and not evaluator(table.disjoint, machine.width)(step):
                return rows[0].line, f"an overlap of the rows on lines {', '.join(str(row.line) for row in rows)}"
    return spec.claim(name).line, f"a violation of {name}"


class _Shortener:
    """Cuts loops, and then drops runs of inputs for as long as the rest still fails."""

    def __init__(self, machine: Machine, judge: Judge) -> None:
        self._machine, self._judge = machine, judge
        self._steps_left = _EFFORT // (len(machine.spec.tables) + 2)

    def of(self, trace: Trace) -> Trace:
        trace = _without_loops(trace)
        self._steps_left += 8 * len(trace)
        size, was_cut = len(trace) // 2, False
        while size and self._steps_left > 0:
            start = 0
            while start < len(trace) - 1 and self._steps_left > 0:
                if shorter := self._without(trace, start, start + size):
                    trace, was_cut = _without_loops(shorter), True
                else:
                    start += size
            size, was_cut = (min(4, len(trace) // 2), False) if size == 1 and was_cut else (size // 2, was_cut)
        return trace

    def _without(self, trace: Trace, start: int, end: int) -> Trace | None:
        machine, states = self._machine, list(trace[: start + 1])
        for index in range(end, len(trace) - 1):
            self._steps_left -= 1
            state, model = states[-1], trace[index + 1]
            variable, value = input_of(machine, trace[index], model)
            if state[variable] == value:
                continue
            following = machine.move(state, variable, value, lambda own, values: like(model[own], values))  # noqa: B023
            if machine.broken_assumption(state + following):
                return None
            states.append(following)
            if self._judge.on(state, following):
                return states
            if machine.out_of_range(following) is not None:
                return None
        return None


def like(wanted: int, values: Sequence[int]) -> int:
    return wanted if wanted in values else values[0]


def _without_loops(trace: Trace) -> Trace:
    """The last step stays, as it may be the violation."""
    last = {state: index for index, state in enumerate(trace[:-1])}
    kept, index = [], 0
    while index < len(trace) - 1:
        kept.append(trace[index])
        index = last[trace[index]] + 1
    return [*kept, trace[-1]]
