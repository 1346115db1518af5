"""The selector that MUX synthesises: one pair's classifier, a vote of all pairs, or a regression of each time."""

import math
from collections.abc import Sequence
from operator import mul
from typing import NamedTuple

from verijury.learn.models.arrays import Json, rows_of, unpack
from verijury.learn.models.base import Model, standardised


class _Pair(NamedTuple):
    """A support vector machine that chooses between two verifiers, which are given by their indices."""

    first: int
    second: int
    bias: float
    #: A linear machine has a weight for each feature, and a Gaussian machine for each of its `support_vectors`.
    weights: Sequence[float]
    #: Indices into the vectors that all pairs share.
    support_vectors: Sequence[int] | None

    @staticmethod
    def read(content: Json) -> "_Pair":
        if "vectors" in content:
            weights = unpack(content["weights"])
            return _Pair(content["first"], content["second"], content["bias"], weights, unpack(content["vectors"]))
        return _Pair(content["first"], content["second"], content["bias"], content["weights"], support_vectors=None)

    def choice(self, point: Sequence[float], kernel: Sequence[float]) -> int:
        """`kernel` has the point's likeness to each of the shared vectors."""
        inputs = point if self.support_vectors is None else [kernel[index] for index in self.support_vectors]
        return self.first if self.bias + sum(map(mul, self.weights, inputs)) >= 0 else self.second


class Mux(Model):
    """A tie goes to the verifier that was best on the training set, which is the earliest."""

    measure = "votes"

    def __init__(self, content: Json) -> None:
        super().__init__(content)
        self._means = content["means"]
        self._scales = content["scales"]
        #: A regression has a line for each verifier: its intercept, and then a slope for each feature.
        self._lines: list[list[float]] = content.get("lines", [])
        self._pairs = [_Pair.read(pair) for pair in content.get("pairs", [])]
        self._gamma = float(content.get("gamma", 0))
        self._vectors = rows_of(unpack(content["vectors"]), len(self.features)) if "vectors" in content else []
        if self._lines:
            self.measure = "predicted cost"
            self.is_higher_better = False

    def scores(self, row: Sequence[float]) -> list[float]:
        point = standardised(row, self._means, self._scales)
        if self._lines:
            return [intercept + sum(map(mul, slopes, point)) for intercept, *slopes in self._lines]
        kernel = [math.exp(-self._gamma * math.dist(vector, point) ** 2) for vector in self._vectors]
        votes = [0.0] * len(self.verifiers)
        for pair in self._pairs:
            votes[pair.choice(point, kernel)] += 1
        return votes
