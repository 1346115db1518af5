"""Seeded random walks, after Lurch."""

import random
from collections.abc import Iterator, Sequence
from itertools import islice

from verijury.scr.expression import nodes
from verijury.scr.machine import Judge, Machine
from verijury.scr.spec import State

DEPTH_LIMIT = 20_000
#: The search is saturated once the last so many steps have found less than this share of all that was new.
_PATIENCE, _TRICKLE = 25_000, 0.01
_FIRST_DEPTH, _TRIES, _REMEMBERED, _LEADS = 60, 40, 300_000, 1_000


class Walker:
    """A walk keeps a taste in inputs and values for a while, as one mix for all steps would seldom get far."""

    def __init__(self, machine: Machine, seed: int) -> None:
        spec, self._machine, self._random = machine.spec, machine, random.Random(seed)
        self._inputs = [index for index in machine.inputs if spec.variables[index].type.size > 1]
        claims = (claim.on_step for claim in (*spec.assumptions, *spec.assertions))
        expressions = [*claims, *(expr for table in spec.tables for expr in table.expressions)]
        self._numbers = sorted({0, 1} | {abs(node.value) for node in nodes(*expressions) if node.op == "int"})
        self._numeric = [index for index, variable in enumerate(spec.variables) if variable.type.kind == "int"]
        self.tries = 0

    def walk(self, state: State) -> Iterator[tuple[State, State]]:
        """Steps from a state, until none is found. One that violates `range` is not taken."""
        machine, dice, failures, until = self._machine, self._random, 0, 0
        while self._inputs and failures < _TRIES + 2 * len(self._inputs):
            if self.tries >= until:
                until, sharpness = self.tries + dice.choice((20, 60, 200, 5_000)), dice.choice((0, 1, 3, 8))
                weights = [dice.random() ** sharpness + 1e-4 for _ in self._inputs]
                nearby, upward = dice.choice((0.1, 0.5, 0.9, 1)), dice.choice((0, 0.1, 0.5, 0.9, 1))
                stride = dice.choice((1, dice.choice(self._numbers) or 2))
            self.tries += 1
            is_stuck = failures > _TRIES // 4
            variable = dice.choice(self._inputs) if is_stuck else dice.choices(self._inputs, weights)[0]
            value = self._value(state, variable, *((0.5, 0.5, 1) if is_stuck else (nearby, upward, stride)))
            following = machine.move(state, variable, value, self._choose)
            failures += 1
            if machine.broken_assumption(state + following):
                stride -= stride // 4
                continue
            yield state, following
            if machine.out_of_range(following) is None:
                state, failures = following, 0

    def _choose(self, variable: int, values: Sequence[int]) -> int:
        return self._random.choice(values)

    def _value(self, state: State, variable: int, nearby: float, upward: float, stride: int) -> int:
        own, dice, now = self._machine.spec.variables[variable].type, self._random, state[variable]
        if own.kind == "int" and own.size > 2:
            if dice.random() < nearby:
                value = now + (1 if dice.random() < upward else -1) * dice.choice((stride, dice.randint(1, stride)))
            else:
                known = dice.choice(self._numbers) * dice.choice((1, 1, 1, -1)) + dice.choice((-1, 0, 0, 1))
                value = dice.choice((known, state[dice.choice(self._numeric)], now, own.values[-dice.getrandbits(1)]))
            if value != now and value in own.values:
                return value
        value = own.values[dice.randrange(own.size - 1)]
        return own.values[-1] if value == now else value


def search(machine: Machine, names: Sequence[str], seed: int) -> Iterator[tuple[str, list[State] | str]]:
    """A trace for each property that a walk violates. At saturation, what was done for each of the others."""
    spec, walker, left = machine.spec, Walker(machine, seed), list(names)
    for name in Judge(machine, left).initially():
        left.remove(name)
        yield name, [spec.initial]
    judge, novelty = Judge(machine, left), _Novelty(machine)
    #: Runs that ended in something new. Most walks go on from one of those.
    leads, dice, walks = [([spec.initial], 1)], random.Random(seed + 1), 0
    while left and not novelty.is_saturated(walker.tries + walks):
        earlier, length = dice.choice(leads[-dice.choice((5, 50, _LEADS)) :]) if dice.random() < 0.6 else leads[0]
        trace, depth, walks = earlier[:length], _FIRST_DEPTH << min(_twos(walks + 1), 4), walks + 1
        for state, following in walker.walk(trace[-1]):
            for name in (failed := judge.on(state, following)):
                left.remove(name)
                yield name, [*trace, following]
            judge = Judge(machine, left) if failed else judge
            depth -= 1
            if machine.out_of_range(following) is None:
                trace.append(following)
                if novelty.has_news(state, following, walker.tries):
                    depth = max(depth, _FIRST_DEPTH + len(trace) // 4)
                    leads.append((trace, len(trace)))
            if not left or depth <= 0 or len(trace) > DEPTH_LIMIT:
                break
        del leads[1:-_LEADS]
    yield from ((name, f"no violation in {walks:,} walks, and they find little that is new") for name in left)


def _twos(number: int) -> int:
    """Every second walk is twice as deep, every fourth four times, and so on."""
    return (number & -number).bit_length() - 1


class _Novelty:
    """New is a value that a variable has not had, or a combination of values of the variables with tables."""

    def __init__(self, machine: Machine) -> None:
        variables = machine.spec.variables
        self._dependent = [table.variable for table in machine.spec.tables]
        self._coarse = [(i, one.type.size // 2000 + 1) for i, one in enumerate(variables) if one.role == "monitored"]
        #: The step at which each was first seen.
        self._seen: dict[object, int] = {}

    def has_news(self, state: State, following: State, now: int) -> bool:
        if (count := len(self._seen)) > _REMEMBERED:
            return False
        self._seen.setdefault(hash(tuple([following[index] for index in self._dependent])), now)
        for index, grain in self._coarse:
            if following[index] != state[index]:
                self._seen.setdefault((index, following[index] // grain), now)
        return len(self._seen) > count

    def is_saturated(self, now: int) -> bool:
        earlier = islice(reversed(self._seen.values()), int(_TRICKLE * len(self._seen)), None)
        return now - next(earlier, 0) > _PATIENCE
