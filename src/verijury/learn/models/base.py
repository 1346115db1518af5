"""What all models have in common."""

import math
from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping, Sequence

from verijury.core.plan import Influence, Plan, Turn
from verijury.learn.models.arrays import Json
from verijury.learn.models.encoder import Encoder
from verijury.learn.plan import Allowance

_SHOWN_INFLUENCES = 6
#: A standardised value is at most so many deviations from the mean, so that no outlier decides alone.
MOST_DEVIATIONS = 5.0


class Model(ABC):
    """A trained selector. `content` is what its file holds, and a row has a value for each of `features`."""

    #: What a score is.
    measure = ""
    is_higher_better = True

    def __init__(self, content: Json) -> None:
        self.content = content
        self.selector: str = content["selector"]
        self.verifiers: tuple[str, ...] = tuple(content["verifiers"])
        self.features: tuple[str, ...] = tuple(content["features"])
        origin = content["origin"]
        #: The set of features that it was trained on, if they are Verijury's.
        self.feature_set: str = origin["features"]
        self.properties: list[str] = list(origin["properties"])
        self.encoder = Encoder(origin["encoder"]) if "encoder" in origin else None
        #: Each feature's median on the training tasks.
        self._typical = [float(value) for value in content["typical"]]
        has_names = all(isinstance(name, str) for name in self.verifiers + self.features)
        if not has_names or len(self._typical) != len(self.features):
            raise ValueError("its names do not fit its numbers")

    @abstractmethod
    def scores(self, row: Sequence[float]) -> Sequence[float]:
        """A score for each verifier. NaN in the row stands for a value that is not known."""

    def row(self, features: Mapping[str, float]) -> list[float]:
        return [features.get(name, math.nan) for name in self.features]

    def ranked(self, scores: Sequence[float], among: Iterable[str]) -> dict[str, float]:
        """The best first. Of equals, the verifier that was better on the training tasks."""
        wanted = set(among)
        by_name = {name: score for name, score in zip(self.verifiers, scores, strict=True) if name in wanted}
        names = sorted(by_name, key=lambda name: by_name[name], reverse=self.is_higher_better)
        return {name: by_name[name] for name in names}

    def plan(self, row: Sequence[float], among: Iterable[str], allowance: Allowance) -> Plan:
        """The best verifier on each lane. The others follow only if it gives up."""
        scores = self.ranked(self.scores(row), among)
        turns = tuple(Turn(name) for name in scores)
        count = min(allowance.lanes, len(turns))
        lanes = tuple(turns[first::count] for first in range(count))
        return Plan(self.selector, lanes, scores, self.measure)

    def influences(self, row: Sequence[float], among: Sequence[str]) -> tuple[Influence, ...]:
        """The features without which the best verifier's lead over the others would shrink most."""
        favoured, *_ = self.ranked(self.scores(row), among)
        lead = self._lead(favoured, row, among)
        influences = []
        for index, (name, value, typical) in enumerate(zip(self.features, row, self._typical, strict=True)):
            if value == typical or math.isnan(value):
                continue
            effect = lead - self._lead(favoured, [*row[:index], typical, *row[index + 1 :]], among)
            if abs(effect) > 1e-9:
                influences.append(Influence(name, value, typical, favoured, effect))
        influences.sort(key=lambda influence: -influence.effect)
        return tuple(influences[:_SHOWN_INFLUENCES])

    def _lead(self, verifier: str, row: Sequence[float], among: Sequence[str]) -> float:
        """How much better the verifier's score is than the mean."""
        scores = self.ranked(self.scores(row), among)
        above_mean = scores[verifier] - sum(scores.values()) / len(scores)
        return above_mean if self.is_higher_better else -above_mean


def standardised(row: Sequence[float], means: Sequence[float], scales: Sequence[float]) -> list[float]:
    """Signed logarithms, as deviations from their means. An unknown value is taken to be the mean."""
    logs = (math.copysign(math.log1p(abs(value)), value) for value in row)
    deviations = ((log - mean) / scale for log, mean, scale in zip(logs, means, scales, strict=True))
    return [0.0 if math.isnan(value) else max(-MOST_DEVIATIONS, min(MOST_DEVIATIONS, value)) for value in deviations]
