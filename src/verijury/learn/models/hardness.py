"""Hardness models (Beyer, Kanav and Richter): for each verifier, the chance that it fails on a task."""

import math
from collections.abc import Sequence
from operator import mul
from typing import NamedTuple

from verijury.learn.models.arrays import Json
from verijury.learn.models.base import Model, standardised

#: Log odds are cut off here, so that `exp` cannot overflow.
_MOST_LOG_ODDS = 50


class _Regression(NamedTuple):
    """A logistic regression on standardised features. Its fields are the keys in the file."""

    bias: float
    weights: Sequence[float]
    means: Sequence[float]
    scales: Sequence[float]

    def chance(self, row: Sequence[float]) -> float:
        log_odds = self.bias + sum(map(mul, self.weights, standardised(row, self.means, self.scales)))
        return 1 / (1 + math.exp(-max(-_MOST_LOG_ODDS, min(_MOST_LOG_ODDS, log_odds))))


class Hardness(Model):
    """Each verifier's regression stands alone, so a verifier can be added or dropped without touching the others."""

    measure = "hardness"
    is_higher_better = False

    def __init__(self, content: Json) -> None:
        super().__init__(content)
        models = [content["models"][name] for name in self.verifiers]
        self._regressions = [_Regression(*(model[key] for key in _Regression._fields)) for model in models]

    def scores(self, row: Sequence[float]) -> list[float]:
        return [regression.chance(row) for regression in self._regressions]
