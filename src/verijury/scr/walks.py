"""Seeded random walks through the states, after the tool Lurch.

The numbers here are heuristics. They decide how soon a failure is found, and no verdict rests on them.
"""

import random
from collections.abc import Iterator, Sequence
from itertools import accumulate, islice
from typing import NamedTuple

from verijury.scr.answers import Hint, Trace
from verijury.scr.expression import Constant, Sort, nodes
from verijury.scr.machine import Judge, Machine
from verijury.scr.spec import Spec, State

#: A walk ends after so many tries in a row that lead to no state, and two more for each input.
_TRIES = 40
#: After so many of those tries, the bias is taken to be the cause and is set aside.
_BIASED_TRIES = _TRIES // 4

#: No trace is longer, so that replaying and showing one stays cheap.
_DEPTH_LIMIT = 20_000
#: The steps that a walk may make without finding anything new, unless its number makes it deeper.
_BASE_DEPTH = 60
_MOST_DOUBLINGS = 4
#: This share of the walks goes on from a lead. The others start in the initial state.
_FROM_A_LEAD = 0.6
#: Only so many of the latest leads are kept.
_LEAD_LIMIT = 1_000

#: The search is saturated once the last `_PATIENCE` tries have found less than the share `_TRICKLE` of all novelties.
_PATIENCE = 25_000
_TRICKLE = 0.01
#: Past so many novelties nothing counts as new, which bounds the memory.
_NOVELTY_LIMIT = 300_000
#: The values of a wide input are grouped into at most so many buckets, or nearly every value would be new.
_BUCKETS = 2_000


class _Bias:
    """Which inputs a walk prefers, and how it changes a number.

    A walk keeps a bias for a while. With one uniform mix for all steps, a counter would seldom get far.
    """

    def __init__(self, cumulative_weights: list[float], nearby: float, upward: float, stride: int) -> None:
        self.cumulative_weights = cumulative_weights
        #: The chance that a number moves by at most `stride`, and does not jump.
        self.nearby = nearby
        #: The chance that such a move is upward.
        self.upward = upward
        self.stride = stride


_NO_BIAS = _Bias([], nearby=0.5, upward=0.5, stride=1)


class Walker:
    def __init__(self, machine: Machine, seed: int) -> None:
        spec = machine.spec
        self._machine = machine
        self._dice = random.Random(seed)
        self._inputs = spec.changeable_inputs
        self._domains = [variable.type.values for variable in spec.variables]
        self._sizes = [variable.type.size for variable in spec.variables]
        self._integers = [index for index, variable in enumerate(spec.variables) if variable.type.sort is Sort.INT]
        #: Any other input has no use for a bias, as it is not ordered or has only one value to change to.
        self._wide_integers = {index for index in self._integers if self._sizes[index] > 2}
        self._numbers = sorted({0, 1} | _magnitudes_in(spec))
        #: The moves that all its walks have tried.
        self.tries = 0

    def walk(self, state: State) -> Iterator[tuple[State, State]]:
        """Steps from a state, until none is found. A step that violates `range` is given, but is not taken."""
        if not self._inputs:
            return
        machine = self._machine
        dice = self._dice
        failure_limit = _TRIES + 2 * len(self._inputs)
        failures = 0
        bias_ends = 0
        while failures < failure_limit:
            if self.tries >= bias_ends:
                bias_ends = self.tries + dice.choice((20, 60, 200, 5_000))
                bias = self._new_bias()
            self.tries += 1
            if failures > _BIASED_TRIES:
                monitored = dice.choice(self._inputs)
                value = self._other_value(state, monitored, _NO_BIAS)
            else:
                (monitored,) = dice.choices(self._inputs, cum_weights=bias.cumulative_weights)
                value = self._other_value(state, monitored, bias)
            successor = machine.move(state, monitored, value, self._choose_row)
            failures += 1
            if machine.broken_assumption(state + successor):
                # Assumptions often limit how fast an input changes.
                bias.stride -= bias.stride // 4
                continue
            yield state, successor
            if machine.out_of_range(successor) is None:
                state = successor
                failures = 0

    def _new_bias(self) -> _Bias:
        dice = self._dice
        # At 0 all inputs are alike, and at 8 a few take nearly all steps. No weight is 0, so each stays possible.
        sharpness = dice.choice((0, 1, 3, 8))
        weights = [dice.random() ** sharpness + 1e-4 for _ in self._inputs]
        nearby = dice.choice((0.1, 0.5, 0.9, 1))
        upward = dice.choice((0, 0.1, 0.5, 0.9, 1))
        long_stride = dice.choice(self._numbers) or 2
        return _Bias(list(accumulate(weights)), nearby, upward, stride=dice.choice((1, long_stride)))

    def _choose_row(self, variable: int, offered: Sequence[int]) -> int:
        return self._dice.choice(offered)

    def _other_value(self, state: State, monitored: int, bias: _Bias) -> int:
        """A value of the input's type, other than the value that it has."""
        dice = self._dice
        domain = self._domains[monitored]
        current = state[monitored]
        if monitored in self._wide_integers:
            if dice.random() < bias.nearby:
                direction = 1 if dice.random() < bias.upward else -1
                value = current + direction * dice.choice((bias.stride, dice.randint(1, bias.stride)))
            else:
                value = self._jump(state, monitored)
            if value != current and value in domain:
                return value
        # The last value is not drawn. It stands in for the current value, so that all others are equally likely.
        value = domain[dice.randrange(self._sizes[monitored] - 1)]
        return domain[-1] if value == current else value

    def _jump(self, state: State, monitored: int) -> int:
        """A value at which a comparison is likely to change. The current value stands for a uniform draw."""
        dice = self._dice
        domain = self._domains[monitored]
        near_a_constant = dice.choice(self._numbers) * dice.choice((1, 1, 1, -1)) + dice.choice((-1, 0, 0, 1))
        of_a_variable = state[dice.choice(self._integers)]
        end_of_the_type = domain[-1] if dice.getrandbits(1) else domain[0]
        return dice.choice((near_a_constant, of_a_variable, state[monitored], end_of_the_type))


def _magnitudes_in(spec: Spec) -> set[int]:
    constants = (node for node in nodes(*spec.claim_expressions, *spec.table_expressions) if isinstance(node, Constant))
    return {abs(constant.value) for constant in constants if constant.sort is Sort.INT}


class _Lead(NamedTuple):
    """A run that ended in something new: the first `length` states of `trace`, which several leads share."""

    trace: Trace
    length: int


def search(machine: Machine, names: Sequence[str], seed: int) -> Iterator[tuple[str, Trace | Hint]]:
    """A trace for each property that a walk violates. Once the search is saturated, a hint for each of the others."""
    initial = machine.spec.initial
    open_names = list(names)
    for name in Judge(machine, names).violated_initially():
        open_names.remove(name)
        yield name, [initial]
    judge = Judge(machine, open_names)
    walker = Walker(machine, seed)
    novelty = _Novelty(machine.spec)
    dice = random.Random(seed + 1)
    leads = [_Lead([initial], 1)]
    walks = 0
    # Each walk counts as a try, so that the search also ends where no input can change.
    while open_names and not novelty.is_saturated(walker.tries + walks):
        walks += 1
        trace = _start_of_a_walk(leads, dice)
        steps_left = _depth_of_walk(walks)
        for state, successor in walker.walk(trace[-1]):
            if violated := judge.violated_on(state, successor):
                for name in violated:
                    open_names.remove(name)
                    yield name, [*trace, successor]
                judge = Judge(machine, open_names)
            steps_left -= 1
            if machine.out_of_range(successor) is None:
                trace.append(successor)
                if novelty.note(state, successor, walker.tries):
                    # The further it was to this novelty, the further it may be to the next.
                    steps_left = max(steps_left, _BASE_DEPTH + len(trace) // 4)
                    leads.append(_Lead(trace, len(trace)))
            if not open_names or steps_left <= 0 or len(trace) > _DEPTH_LIMIT:
                break
        del leads[1:-_LEAD_LIMIT]
    for name in open_names:
        yield name, Hint(f"no violation in {walks:,} walks, and they find little that is new")


def _start_of_a_walk(leads: Sequence[_Lead], dice: random.Random) -> Trace:
    """The first lead is the initial state. Of the others, the latest are the likeliest."""
    lead = leads[0]
    if dice.random() < _FROM_A_LEAD:
        latest = dice.choice((5, 50, _LEAD_LIMIT))
        lead = dice.choice(leads[-latest:])
    return lead.trace[: lead.length]


def _depth_of_walk(number: int) -> int:
    """Every second walk is twice as deep, every fourth four times, and so on."""
    trailing_zeros = (number & -number).bit_length() - 1
    return _BASE_DEPTH << min(trailing_zeros, _MOST_DOUBLINGS)


class _Novelty:
    """What the search has seen: each value of each input, and each combination of values of the other variables."""

    def __init__(self, spec: Spec) -> None:
        self._dependent = [table.variable for table in spec.tables]
        self._bucket_widths = [(index, spec.variables[index].type.size // _BUCKETS + 1) for index in spec.monitored]
        #: The number of tries at which each was first seen, in that order.
        self._first_seen: dict[object, int] = {}

    def note(self, state: State, successor: State, tries: int) -> bool:
        """Record a step, and say whether it has anything new."""
        first_seen = self._first_seen
        count = len(first_seen)
        if count > _NOVELTY_LIMIT:
            return False
        first_seen.setdefault(hash(tuple([successor[variable] for variable in self._dependent])), tries)
        for monitored, bucket_width in self._bucket_widths:
            if successor[monitored] != state[monitored]:
                first_seen.setdefault((monitored, successor[monitored] // bucket_width), tries)
        return len(first_seen) > count

    def is_saturated(self, tries: int) -> bool:
        trickle = int(_TRICKLE * len(self._first_seen))
        latest_first = reversed(self._first_seen.values())
        before_the_trickle = next(islice(latest_first, trickle, None), 0)
        return tries - before_the_trickle > _PATIENCE
