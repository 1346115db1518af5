"""The default selector: a forest finds the measured tasks that are like this one, and a schedule is made for those."""

import math
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterable, Sequence
from functools import cached_property
from itertools import pairwise, repeat

from verijury.core.plan import Plan, Turn
from verijury.learn import chances
from verijury.learn.chances import LEVELS, LIMIT, RIGHT, WRONG
from verijury.learn.models.arrays import Json, unpack
from verijury.learn.models.base import Model
from verijury.learn.plan import Allowance, in_lanes
from verijury.learn.scheduling import Stakes, schedule

#: A feature is replaced by its rank among so many quantiles of the training tasks.
QUANTILES = 127
UNKNOWN, LEAF = QUANTILES + 16, 0xFFFF


class Default(Model):
    measure = "chance of a right answer"

    def __init__(self, content: Json) -> None:
        super().__init__(content)
        self._limit: float | None = content["limit"]
        self._penalty, self._wrong = float(content["penalty"]), float(content["wrong_penalty"])
        self._quantiles = unpack(content["quantiles"])
        self._runs = [unpack(content["runs"][name]).tobytes() for name in self.verifiers]
        self._late = [float(content["late"][name]) for name in self.verifiers]
        self._lowest = int(content["lowest"])
        self._prior = unpack(content["prior"])
        self._landmarks = unpack(content["landmarks"])
        self._trust = [(float(distance), float(trust)) for distance, trust in content["trust"]]
        self._forest = [
            unpack(content["forest"][key]) for key in ("roots", "tests", "ranks", "skips", "sizes", "tasks")
        ]
        if max(self._forest[0]) >= len(self._forest[1]):
            raise ValueError("a tree has no root")

    def scores(self, row: Sequence[float]) -> list[float]:
        return self._worth(*self._belief(row))

    def plan(self, row: Sequence[float], among: Iterable[str], allowance: Allowance) -> Plan:
        return self._plan(*self._belief(row), among, allowance)

    def fixed_plan(self, among: Iterable[str], allowance: Allowance) -> Plan:
        """The best plan for a task of which nothing is known."""
        return self._plan({}, 0.0, among, allowance)

    def _plan(self, alike: dict[int, float], trust: float, among: Iterable[str], allowance: Allowance) -> Plan:
        scores = self.ranked(self._worth(alike, trust), among)
        turns = self._turns(alike, trust, list(scores), allowance) if self._limit and len(scores) > 1 else []
        return Plan(self.selector, in_lanes(turns, list(scores), allowance), scores, self.measure, trust)

    def _turns(self, alike: dict[int, float], trust: float, names: list[str], allowance: Allowance) -> list[Turn]:
        limit = float(self._limit or 0)
        seconds = min(allowance.seconds, chances.seconds_at(LEVELS - 1, limit))
        top = chances.level_of(seconds, limit)
        weights = [(1 - trust) * weight for weight in self._prior]
        for task, weight in alike.items():
            weights[task] += trust * weight
        drawn = chances.sample(enumerate(weights))
        indices = map(self.verifiers.index, names)
        curves = [chances.curve(self._runs[one], drawn, self._late[one], top, one) for one in indices]
        times = [chances.seconds_at(level, limit) for level in range(top + 1)]
        total = seconds * min(allowance.lanes, len(names))
        stakes = Stakes(total, self._penalty * total, self._penalty * total * self._wrong)
        turns = schedule(curves, times, min(self._lowest, top), stakes)
        return [Turn(names[index], min(time, seconds)) for index, time in turns]

    def _belief(self, row: Sequence[float]) -> tuple[dict[int, float], float]:
        """The training tasks that share a leaf with this one, each with its weight, and the trust in them."""
        ranks = [
            UNKNOWN if math.isnan(value) else bisect_left(self._quantiles, value, start, start + QUANTILES) - start
            for value, start in zip(row, range(0, len(self._quantiles), QUANTILES), strict=True)
        ]
        distance = min(map(math.dist, self._points, repeat(ranks)))
        for (near, more), (far, less) in pairwise(self._trust):
            if distance < far:
                return self._alike(ranks), more + (less - more) * (distance - near) / (far - near)
        return {}, 0.0

    def _alike(self, ranks: Sequence[int]) -> dict[int, float]:
        roots, tests, bounds, skips, sizes, tasks = self._forest
        shares: dict[int, float] = defaultdict(float)
        for node, start in zip(roots, range(0, len(tasks), len(self._prior)), strict=True):
            while (test := tests[node]) != LEAF:
                if ranks[test] <= bounds[node]:
                    node += 1
                else:
                    node, start = node + 2 + skips[node], start + sizes[node + 1]
            share = 1 / sizes[node] / len(roots)
            for task in tasks[start : start + sizes[node]]:
                shares[task] += share
        return shares

    @cached_property
    def _points(self) -> list[tuple[int, ...]]:
        return list(zip(*[iter(self._landmarks)] * len(self.features), strict=True))

    def _worth(self, alike: dict[int, float], trust: float) -> list[float]:
        """The chance of a right answer within the measured limit, less the penalty for that of a wrong one."""
        local = (sum(weight * worth[task] for task, weight in alike.items()) for worth in self._worths)
        return [trust * own + (1 - trust) * usual for own, usual in zip(local, self._usual, strict=True)]

    @cached_property
    def _worths(self) -> list[list[float]]:
        ways = {RIGHT: 1.0, WRONG: 1 - self._wrong}
        worth = [ways.get(code // LEVELS, 0.0) * (code % LEVELS <= LIMIT) for code in range(4 * LEVELS)]
        return [list(map(worth.__getitem__, runs)) for runs in self._runs]

    @cached_property
    def _usual(self) -> list[float]:
        return [sum(map(float.__mul__, worth, self._prior)) for worth in self._worths]
