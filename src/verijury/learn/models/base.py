"""What all models have in common."""

import math
from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping, Sequence

from verijury.core.plan import Influence, Plan, Turn
from verijury.learn.models.arrays import Json
from verijury.learn.models.encoder import Encoder
from verijury.learn.plan import Allowance

_SHOWN_INFLUENCES = 6


class Model(ABC):
    """A trained selector. `content` is what its file holds, and a row has a value for each of `features`."""

    #: What a score is, and whether a higher one is better.
    measure = ""
    _sign = 1

    def __init__(self, content: Json) -> None:
        self.content = content
        self.selector: str = content["selector"]
        self.verifiers: tuple[str, ...] = tuple(content["verifiers"])
        self.features: tuple[str, ...] = tuple(content["features"])
        #: The set of features that it was trained on, if they are Verijury's.
        self.feature_set: str = content["origin"]["features"]
        self.properties: list[str] = list(content["origin"]["properties"])
        self.encoder = Encoder(content["origin"]["encoder"]) if "encoder" in content["origin"] else None
        self._typical = [float(value) for value in content["typical"]]
        if len(self._typical) != len(self.features) or not all(type(n) is str for n in self.verifiers + self.features):
            raise ValueError("its names do not fit its numbers")

    @abstractmethod
    def scores(self, row: Sequence[float]) -> Sequence[float]:
        """One for each verifier. NaN in the row stands for a value that is not known."""

    def row(self, features: Mapping[str, float]) -> list[float]:
        return [features.get(name, math.nan) for name in self.features]

    def ranked(self, scores: Sequence[float], among: Iterable[str]) -> dict[str, float]:
        """The best first. Of equals, the one that was better on the training tasks."""
        wanted = set(among)
        pairs = (pair for pair in zip(self.verifiers, scores, strict=True) if pair[0] in wanted)
        return dict(sorted(pairs, key=lambda pair: -self._sign * pair[1]))

    def plan(self, row: Sequence[float], among: Iterable[str], allowance: Allowance) -> Plan:
        """The best verifier on each lane. The others follow only if it gives up."""
        scores = self.ranked(self.scores(row), among)
        names, lanes = list(scores), min(allowance.lanes, len(scores))
        return Plan(self.selector, tuple(tuple(map(Turn, names[i::lanes])) for i in range(lanes)), scores, self.measure)

    def influences(self, row: Sequence[float], among: Sequence[str]) -> tuple[Influence, ...]:
        """The features without which the best verifier's lead over the others would shrink most."""
        favoured = next(iter(self.ranked(self.scores(row), among)))

        def lead(values: Sequence[float]) -> float:
            scores = self.ranked(self.scores(values), among)
            return self._sign * (scores[favoured] - sum(scores.values()) / len(scores))

        actual, found = lead(row), []
        for index, (name, value, typical) in enumerate(zip(self.features, row, self._typical, strict=True)):
            if value != typical and not math.isnan(value):
                effect = actual - lead([*row[:index], typical, *row[index + 1 :]])
                found += [Influence(name, value, typical, favoured, effect)] if abs(effect) > 1e-9 else []
        return tuple(sorted(found, key=lambda one: -one.effect)[:_SHOWN_INFLUENCES])


def standardised(row: Sequence[float], means: Sequence[float], scales: Sequence[float]) -> list[float]:
    """Signed logarithms in units of their deviation, within 5 of the mean. An unknown value is the mean."""
    logs = (math.copysign(math.log1p(abs(value)), value) for value in row)
    units = ((log - mean) / scale for log, mean, scale in zip(logs, means, scales, strict=True))
    return [0.0 if math.isnan(unit) else max(-5.0, min(5.0, unit)) for unit in units]
