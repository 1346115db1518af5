"""Hardness models (Beyer, Kanav and Richter): for each verifier, the chance that it fails on a task."""

import math
from collections.abc import Sequence
from operator import mul

from verijury.learn.models.arrays import Json
from verijury.learn.models.base import Model, standardised


class Hardness(Model):
    """Each verifier's model stands alone, so one can be added or dropped without touching the others."""

    measure, _sign = "hardness", -1

    def __init__(self, content: Json) -> None:
        super().__init__(content)
        self._models = [content["models"][name] for name in self.verifiers]

    def scores(self, row: Sequence[float]) -> list[float]:
        return [_hardness(model, row) for model in self._models]


def _hardness(model: Json, row: Sequence[float]) -> float:
    odds = model["bias"] + sum(map(mul, model["weights"], standardised(row, model["means"], model["scales"])))
    return 1 / (1 + math.exp(-max(-50, min(50, odds))))
