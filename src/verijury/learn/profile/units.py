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

    @property
    def occurring(self) -> dict[str, int]:
        """The counts that are not 0."""
        return {construct: count for construct, count in self.counts.items() if count}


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
        nodes = sum(run.constructs.nodes.values())
        if nodes == 0:
            continue
        unit_time = 1000 * run.seconds / nodes
        for construct in run.occurring:
            old_time = times.get(construct, unit_time)
            old_deviation = deviations.get(construct, 0.0)
            times[construct] = (1 - fraction) * old_time + fraction * unit_time
            deviations[construct] = (1 - fraction) * old_deviation + fraction * abs(unit_time - old_time)
    return Units(_descending(times), _descending(deviations))


def _descending(values: Mapping[str, float]) -> dict[str, float]:
    return {name: values[name] for name in sorted(values, key=lambda name: (-values[name], name))}
