"""Shortening a failing trace. The result is replayed again, so nothing here is trusted."""

from collections.abc import Sequence
from functools import partial

from verijury.scr.machine import Judge, Machine
from verijury.scr.spec import State

#: Shortening may evaluate about so many tables. A count, unlike a time, gives the same trace on every machine.
_EFFORT = 150_000
#: A long trace also gets the steps that so many replays of it would take.
_REPLAYS = 8
#: Dropping single inputs may free short runs of inputs, so the search then starts again at this length.
_RESTART_LENGTH = 4


def shortened(machine: Machine, judge: Judge, trace: Sequence[State]) -> Sequence[State]:
    """Cuts loops, and then drops runs of inputs for as long as the rest still fails.

    As in delta debugging, the runs that it tries to drop are at first half the trace, and then ever shorter.
    """
    trace = _without_loops(trace)
    # Judging a step is counted as two more tables.
    dropper = _InputDropper(machine, judge, _EFFORT // (len(machine.spec.tables) + 2) + _REPLAYS * len(trace))
    length = len(trace) // 2
    has_dropped = False
    while length and dropper.steps_left > 0:
        start = 0
        while start < len(trace) - 1 and dropper.steps_left > 0:
            if shorter := dropper.without(trace, start, start + length):
                trace = _without_loops(shorter)
                has_dropped = True
            else:
                start += length
        if length == 1 and has_dropped:
            length = min(_RESTART_LENGTH, len(trace) // 2)
            has_dropped = False
        else:
            length //= 2
    return trace


class _InputDropper:
    def __init__(self, machine: Machine, judge: Judge, steps: int) -> None:
        self._machine = machine
        self._judge = judge
        self.steps_left = steps

    def without(self, trace: Sequence[State], start: int, end: int) -> list[State] | None:
        """The run without the inputs between the states at `start` and at `end`, if it still fails."""
        machine = self._machine
        states = list(trace[: start + 1])
        for index in range(end, len(trace) - 1):
            self.steps_left -= 1
            state = states[-1]
            original = trace[index + 1]
            (monitored,) = machine.changed_inputs(trace[index], original)
            if state[monitored] == original[monitored]:
                continue
            successor = machine.move(state, monitored, original[monitored], partial(_choice_as_in, original))
            if machine.broken_assumption(state + successor):
                return None
            states.append(successor)
            if self._judge.violated_on(state, successor):
                return states
            if machine.out_of_range(successor) is not None:
                return None
        return None


def _choice_as_in(original: State, variable: int, offered: Sequence[int]) -> int:
    return original[variable] if original[variable] in offered else offered[0]


def _without_loops(trace: Sequence[State]) -> list[State]:
    """From each state, go on from its last visit. The last step stays, as it may be the violation."""
    last_visits = {state: index for index, state in enumerate(trace[:-1])}
    kept = []
    index = 0
    while index < len(trace) - 1:
        kept.append(trace[index])
        index = last_visits[trace[index]] + 1
    return [*kept, trace[-1]]
