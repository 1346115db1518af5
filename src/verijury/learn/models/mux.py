"""The selector that MUX synthesises: one pair's classifier, a vote of all pairs, or a regression of each time."""

import math
from collections.abc import Sequence
from operator import mul

from verijury.learn.models.arrays import Json, unpack
from verijury.learn.models.base import Model, standardised


class Mux(Model):
    """A tie goes to the verifier that was best on the training set, which is the earliest."""

    def __init__(self, content: Json) -> None:
        super().__init__(content)
        self._means, self._scales = content["means"], content["scales"]
        self._lines: list[list[float]] = content.get("lines", [])
        self._pairs: list[Json] = content.get("pairs", [])
        self._gamma = float(content.get("gamma", 0))
        self._vectors = list(zip(*[iter(unpack(content.get("vectors", "f:")))] * len(self.features), strict=True))
        self._supports = [(unpack(p["vectors"]), unpack(p["weights"])) if "vectors" in p else None for p in self._pairs]
        self.measure, self._sign = ("predicted cost", -1) if self._lines else ("votes", 1)

    def scores(self, row: Sequence[float]) -> list[float]:
        point = standardised(row, self._means, self._scales)
        if self._lines:
            return [line[0] + sum(map(mul, line[1:], point)) for line in self._lines]
        kernel = [math.exp(-self._gamma * math.dist(vector, point) ** 2) for vector in self._vectors]
        votes = [0.0] * len(self.verifiers)
        for pair, support in zip(self._pairs, self._supports, strict=True):
            weights, values = (support[1], map(kernel.__getitem__, support[0])) if support else (pair["weights"], point)
            votes[pair["first"] if pair["bias"] + sum(map(mul, weights, values)) >= 0 else pair["second"]] += 1
        return votes
