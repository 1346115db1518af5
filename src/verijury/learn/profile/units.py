"""Learned unit times (Mulder, section 3.3): a run's time for each syntax node, averaged for each kind of node."""

from collections.abc import Iterable, Mapping
from typing import NamedTuple

from verijury.core.description import Constructs

FRACTION = 0.25


class Observation(NamedTuple):
    """One run, and the constructs of its task."""

    task: str
    seconds: float
    constructs: Constructs

    @property
    def counts(self) -> Mapping[str, int]:
        return {**self.constructs.nodes, **self.constructs.special}


class Units(NamedTuple):
    """In milliseconds, the highest first."""

    times: dict[str, float]
    deviations: dict[str, float]


def learned_units(observations: Iterable[Observation], fraction: float = FRACTION) -> Units:
    """Each run moves the values of its constructs by `fraction` towards its own, so the latest runs count most.

    Special constructs are moved too, but do not add to the number of nodes. A construct's first run sets its time.
    """
    times: dict[str, float] = {}
    deviations: dict[str, float] = {}
    for run in observations:
        if nodes := sum(run.constructs.nodes.values()):
            unit = 1000 * run.seconds / nodes
            for name in filter(run.counts.get, run.counts):
                old = times.get(name, unit)
                times[name] = (1 - fraction) * old + fraction * unit
                deviations[name] = (1 - fraction) * deviations.get(name, 0.0) + fraction * abs(unit - old)
    return Units(_descending(times), _descending(deviations))


def _descending(values: Mapping[str, float]) -> dict[str, float]:
    return dict(sorted(values.items(), key=lambda pair: (-pair[1], pair[0])))
