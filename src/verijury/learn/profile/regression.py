"""What each construct does to the time of a run, given all the others. The order of the runs does not matter.

The logarithm of a task's time is regressed on the logarithms of its counts. Each weight has a prior of its own whose
width is fitted too (automatic relevance determination), so a construct that only keeps a slow one company gets none.
"""

import math
from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from verijury.learn.data import Array
from verijury.learn.profile.units import Observation

_ROUNDS, _SHORTEST, _NINETY_FIVE = 200, 1e-3, 1.96


class Estimate(NamedTuple):
    """The time grows by `factor` when one more than the count doubles, as from none to one. `low` to `high` is 95%."""

    factor: float
    low: float
    high: float
    tasks: int


def estimates(observations: Sequence[Observation]) -> dict[str, Estimate]:
    """The surest slowdown first. A construct with the same count in every task has none, and 3 tasks are needed."""
    runs: dict[tuple[str, tuple[tuple[str, int], ...]], list[float]] = defaultdict(list)
    for one in observations:
        runs[one.task, tuple(sorted(one.counts.items()))].append(math.log(max(one.seconds, _SHORTEST)))
    keys = sorted(runs)
    names = sorted({name for _, counts in keys for name, _ in counts})
    if len(keys) < 3 or not names:
        return {}
    counts = np.array([[own.get(name, 0) for name in names] for own in (dict(counts) for _, counts in keys)])
    varied = np.flatnonzero(np.ptp(counts, axis=0))
    inputs, times = np.log2(1 + counts[:, varied]), np.array([math.fsum(runs[key]) / len(runs[key]) for key in keys])
    means, deviations = _posterior(inputs - inputs.mean(0), times - times.mean())
    found = {}
    for index, mean, margin in zip(varied, means, _NINETY_FIVE * deviations, strict=True):
        factor, low, high = (math.exp(min(power, 700)) for power in (mean, mean - margin, mean + margin))
        found[names[index]] = Estimate(factor, low, high, int((counts[:, index] > 0).sum()))
    return dict(sorted(found.items(), key=lambda pair: (-round(pair[1].low, 9), pair[0])))


def _posterior(inputs: Array, times: Array) -> tuple[Array, Array]:
    """By expectation maximisation. The priors' floor keeps a weight that the data cannot settle uncertain."""
    gram, pull = inputs.T @ inputs, inputs.T @ times
    noise, priors = times.var() + 1e-4, np.full(len(gram), 1.0)
    for _ in range(_ROUNDS):
        covariance = np.linalg.inv(gram / noise + np.diag(1 / priors))
        means = covariance @ pull / noise
        settled = np.clip(1 - np.diag(covariance) / priors, 1e-9, 1)
        freedom = max(len(times) - 1 - settled.sum(), 1.0)
        noise = (((times - inputs @ means) ** 2).sum() + 1e-2) / freedom
        priors = (means**2 + 0.002) / (settled + 0.2)
    return means, np.sqrt(np.maximum(np.diag(covariance), 0))
