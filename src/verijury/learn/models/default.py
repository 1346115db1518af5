"""The default selector: a forest finds the measured tasks that are like this one, and a schedule is made for those."""

import math
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterable, Sequence
from functools import cached_property
from itertools import pairwise
from operator import mul
from typing import NamedTuple

from verijury.core.plan import Plan, Turn
from verijury.learn import chances
from verijury.learn.chances import CODES, LEVELS, LIMIT_LEVEL, Ending
from verijury.learn.models.arrays import Json, rows_of, unpack
from verijury.learn.models.base import Model
from verijury.learn.plan import Allowance, in_lanes
from verijury.learn.scheduling import Stakes, schedule

#: A feature is replaced by its rank among so many quantiles of the training tasks.
QUANTILES = 127
#: The rank of a value that is not known. It lies apart from all others, so that a tree can tell it from them.
UNKNOWN = QUANTILES + 16
#: In the place of the feature that a node tests.
LEAF = 0xFFFF


class _Forest(NamedTuple):
    """Its fields are the keys in the file. The nodes of all trees are in one row, each tree in depth-first order."""

    #: The first node of each tree.
    roots: Sequence[int]
    #: For each node: the feature that it tests, and the highest rank that goes to the left.
    tests: Sequence[int]
    ranks: Sequence[int]
    #: For each node: how many nodes are below its left child, and how many training tasks are below itself.
    skips: Sequence[int]
    sizes: Sequence[int]
    #: For each tree, all training tasks in the order of its leaves.
    tasks: Sequence[int]

    def similar_tasks(self, ranks: Sequence[int], task_count: int) -> dict[int, float]:
        """The training tasks that share a leaf with a task of these ranks. Their weights add up to 1."""
        weights: dict[int, float] = defaultdict(float)
        # `first` is the place in `tasks` of the first task below the node.
        for node, first in zip(self.roots, range(0, len(self.tasks), task_count), strict=True):
            while (feature := self.tests[node]) != LEAF:
                left = node + 1
                if ranks[feature] <= self.ranks[node]:
                    node = left
                else:
                    first += self.sizes[left]
                    node = left + 1 + self.skips[node]
            size = self.sizes[node]
            weight = 1 / size / len(self.roots)
            for task in self.tasks[first : first + size]:
                weights[task] += weight
        return weights


class _Belief(NamedTuple):
    """The training tasks that are like a task, each with its weight, and the trust in them. The prior has the rest."""

    similar: dict[int, float]
    trust: float


_NO_KNOWLEDGE = _Belief({}, 0.0)


class Default(Model):
    """`training/default.py` says how each part of the content is made."""

    measure = "chance of a right answer"

    def __init__(self, content: Json) -> None:
        super().__init__(content)
        self._limit: float | None = content["limit"]
        self._penalty = float(content["penalty"])
        self._wrong_penalty = float(content["wrong_penalty"])
        self._quantiles = unpack(content["quantiles"])
        #: For each verifier: the code of its run on each training task, and its chance at a level past the limit.
        self._codes = [unpack(content["runs"][name]).tobytes() for name in self.verifiers]
        self._late_chances = [float(content["late"][name]) for name in self.verifiers]
        self._lowest_level = int(content["lowest"])
        #: The weight of each training task if nothing is known of the task at hand.
        self._prior = unpack(content["prior"])
        self._landmark_ranks = unpack(content["landmarks"])
        self._trust_by_distance = [(float(distance), float(trust)) for distance, trust in content["trust"]]
        self._forest = _Forest(*(unpack(content["forest"][key]) for key in _Forest._fields))
        if max(self._forest.roots) >= len(self._forest.tests):
            raise ValueError("a tree has no root")

    def scores(self, row: Sequence[float]) -> list[float]:
        return self._scores(self._belief(row))

    def plan(self, row: Sequence[float], among: Iterable[str], allowance: Allowance) -> Plan:
        return self._plan(self._belief(row), among, allowance)

    def fixed_plan(self, among: Iterable[str], allowance: Allowance) -> Plan:
        """The best plan for a task of which nothing is known."""
        return self._plan(_NO_KNOWLEDGE, among, allowance)

    def _plan(self, belief: _Belief, among: Iterable[str], allowance: Allowance) -> Plan:
        scores = self.ranked(self._scores(belief), among)
        names = list(scores)
        # A model without times can only rank the verifiers.
        turns = self._turns(belief, names, float(self._limit), allowance) if self._limit and len(names) > 1 else []
        return Plan(self.selector, in_lanes(turns, names, allowance), scores, self.measure, belief.trust)

    def _turns(self, belief: _Belief, names: list[str], limit: float, allowance: Allowance) -> list[Turn]:
        """A schedule for the time of all lanes together, in which no turn is longer than a lane."""
        lane_seconds = min(allowance.seconds, chances.seconds_at(LEVELS - 1, limit))
        top = chances.level_of(lane_seconds, limit)
        weights = [(1 - belief.trust) * weight for weight in self._prior]
        for task, weight in belief.similar.items():
            weights[task] += belief.trust * weight
        drawn = chances.sample(weights)
        curves = [
            chances.curve(self._codes[index], drawn, self._late_chances[index], top, seed=index)
            for index in map(self.verifiers.index, names)
        ]
        times = [chances.seconds_at(level, limit) for level in range(top + 1)]
        all_seconds = lane_seconds * min(allowance.lanes, len(names))
        unsolved = self._penalty * all_seconds
        stakes = Stakes(all_seconds, unsolved, wrong=unsolved * self._wrong_penalty)
        turns = schedule(curves, times, min(self._lowest_level, top), stakes)
        return [Turn(names[index], min(seconds, lane_seconds)) for index, seconds in turns]

    def _belief(self, row: Sequence[float]) -> _Belief:
        """The trust falls with the distance from the nearest landmark, linearly between the stored points."""
        ranks = self._ranks(row)
        distance = min(math.dist(landmark, ranks) for landmark in self._landmarks)
        for (near, near_trust), (far, far_trust) in pairwise(self._trust_by_distance):
            if distance < far:
                trust = near_trust + (far_trust - near_trust) * (distance - near) / (far - near)
                return _Belief(self._forest.similar_tasks(ranks, len(self._prior)), trust)
        return _NO_KNOWLEDGE

    def _ranks(self, row: Sequence[float]) -> list[int]:
        # The quantiles of all features are in one array.
        starts = range(0, len(self._quantiles), QUANTILES)
        return [
            UNKNOWN if math.isnan(value) else bisect_left(self._quantiles, value, start, start + QUANTILES) - start
            for value, start in zip(row, starts, strict=True)
        ]

    @cached_property
    def _landmarks(self) -> list[tuple[float, ...]]:
        """The ranks of some training tasks."""
        return rows_of(self._landmark_ranks, len(self.features))

    def _scores(self, belief: _Belief) -> list[float]:
        """The chance of a right answer within the measured limit, less the penalty for the chance of a wrong one."""
        scores = []
        for worths, prior_score in zip(self._worths, self._prior_scores, strict=True):
            similar_score = sum(weight * worths[task] for task, weight in belief.similar.items())
            scores.append(belief.trust * similar_score + (1 - belief.trust) * prior_score)
        return scores

    @cached_property
    def _prior_scores(self) -> list[float]:
        return [sum(map(mul, worths, self._prior)) for worths in self._worths]

    @cached_property
    def _worths(self) -> list[list[float]]:
        """For each verifier, what its run on each training task is worth."""
        by_code = [0.0] * CODES
        for level in range(LIMIT_LEVEL + 1):
            by_code[Ending.RIGHT * LEVELS + level] = 1.0
            by_code[Ending.WRONG * LEVELS + level] = 1 - self._wrong_penalty
        return [[by_code[code] for code in codes] for codes in self._codes]
