"""Replaying a verifier's trace on the machine, which turns it into a confirmed counterexample or refutes it."""

from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

from verijury.core.evidence import Counterexample, Location, Moment
from verijury.core.verdict import Reason, Undecided
from verijury.scr.machine import Judge, Machine, Step
from verijury.scr.shortening import shortened
from verijury.scr.spec import COVERAGE, DISJOINTNESS, RANGE, State


class _Fault(NamedTuple):
    line: int
    description: str


def confirmed(machine: Machine, name: str, trace: Sequence[State]) -> Counterexample:
    """Raises `Undecided` unless the trace is a run that violates the property `name`."""
    judge = Judge(machine, [name])
    trace = _up_to_violation(machine, judge, trace)
    # The shorter trace is replayed like the first, so that shortening need not be trusted.
    trace = _up_to_violation(machine, judge, shortened(machine, judge, trace))
    fault = _fault(machine, name, trace)
    steps = [Moment("", machine.spec.values(trace[0]))]
    steps += [moment_after(machine, state, successor) for state, successor in pairwise(trace)]
    place = Location(machine.spec.file, fault.line)
    return Counterexample(confirmed=True, stack=(place,), fault=fault.description, steps=tuple(steps))


def moment_after(machine: Machine, state: State, successor: State) -> Moment:
    """The end of a step, with its input as the action."""
    (monitored,) = machine.changed_inputs(state, successor)
    return Moment(machine.spec.setting(monitored, successor[monitored]), machine.spec.values(successor))


def _up_to_violation(machine: Machine, judge: Judge, trace: Sequence[State]) -> Sequence[State]:
    """The part of the trace that ends at its first violation. Raises `Undecided` unless that part is a run."""
    if not trace or trace[0] != machine.spec.initial or any(len(state) != machine.width for state in trace):
        raise _refuted("it does not start in the initial state")
    if judge.violated_initially():
        return trace[:1]
    for number, (state, successor) in enumerate(pairwise(trace), 1):
        if objection := machine.objection(state, successor):
            raise _refuted(f"in step {number}, {objection}")
        if judge.violated_on(state, successor):
            return trace[: number + 1]
        if machine.out_of_range(successor) is not None:
            raise _refuted(f"step {number} leads to no state")
    raise _refuted("its last state is no violation")


def _refuted(objection: str) -> Undecided:
    return Undecided(Reason.REFUTED, f"the simulator refutes its counterexample: {objection}")


def _fault(machine: Machine, name: str, trace: Sequence[State]) -> _Fault:
    """What is wrong at the end of a trace that has been replayed. For a built-in property, the table is blamed."""
    spec = machine.spec
    if len(trace) > 1:
        last_step = trace[-2] + trace[-1]
        tables = list(spec.tables)
    else:
        # No step has been made, and only the conditions tables speak of a single state.
        last_step = trace[0] + trace[0]
        tables = spec.condition_tables
    if name == RANGE:
        return _range_fault(machine, last_step, trace[-1])
    is_built_in = name not in spec.properties
    if is_built_in:
        for table in tables:
            rows = machine.enabled_rows(table, last_step)
            if name == COVERAGE and table.is_conditions and not rows:
                return _Fault(table.line, f"a gap in the table of {spec.variables[table.variable].name}")
            if name == DISJOINTNESS and not machine.evaluate(table.enabled_rows_agree, last_step):
                lines = ", ".join(str(row.line) for row in rows)
                return _Fault(rows[0].line, f"an overlap of the rows on lines {lines}")
    return _Fault(spec.claim(name).line, f"a violation of {name}")


def _range_fault(machine: Machine, step: Step, successor: State) -> _Fault:
    """The first row that gives the value which is outside its type."""
    spec = machine.spec
    variable = machine.out_of_range(successor)
    assert variable is not None
    value = successor[variable]
    (table,) = (table for table in spec.tables if table.variable == variable)
    rows = [row for row in machine.enabled_rows(table, step) if machine.evaluate(row.value, step) == value]
    return _Fault(rows[0].line, f"{spec.setting(variable, value)}, outside {spec.type_text(variable)}")
