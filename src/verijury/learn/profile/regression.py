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

_ROUNDS = 200
_FEWEST_TASKS = 3
#: A shorter time counts as this, as 0 has no logarithm.
_SHORTEST_SECONDS = 1e-3
#: 95% of a normal distribution is within so many deviations of its mean.
_DEVIATIONS_FOR_95 = 1.96
#: A larger power of e comes close to what a float can hold.
_LARGEST_POWER = 700


class Estimate(NamedTuple):
    """The time grows by `factor` when one more than the count doubles, as from none to one. `low` to `high` is 95%."""

    factor: float
    low: float
    high: float
    #: How many tasks have the construct.
    tasks: int


class _Task(NamedTuple):
    counts: dict[str, int]
    #: The mean over its runs.
    log_time: float


def estimates(observations: Sequence[Observation]) -> dict[str, Estimate]:
    """The surest slowdown first. A construct with the same count in every task has no estimate."""
    tasks = _tasks(observations)
    names = sorted({name for task in tasks for name in task.counts})
    if len(tasks) < _FEWEST_TASKS or not names:
        return {}
    counts = np.array([[task.counts.get(name, 0) for name in names] for task in tasks])
    varying = np.flatnonzero(np.ptp(counts, axis=0))
    inputs = np.log2(1 + counts[:, varying])
    log_times = np.array([task.log_time for task in tasks])
    weights, deviations = _posterior(inputs - inputs.mean(axis=0), log_times - log_times.mean())
    by_name = {}
    for column, weight, margin in zip(varying, weights, _DEVIATIONS_FOR_95 * deviations, strict=True):
        having = int((counts[:, column] > 0).sum())
        by_name[names[column]] = Estimate(_exp(weight), _exp(weight - margin), _exp(weight + margin), having)
    # Rounded, so that noise in the last digits does not order constructs that always occur together.
    surest_first = sorted(by_name, key=lambda name: (-round(by_name[name].low, 9), name))
    return {name: by_name[name] for name in surest_first}


def _tasks(observations: Sequence[Observation]) -> list[_Task]:
    """A program that has changed between two runs counts as two tasks."""
    log_times: dict[tuple[str, tuple[tuple[str, int], ...]], list[float]] = defaultdict(list)
    for run in observations:
        counts = tuple(sorted(run.counts.items()))
        log_times[run.task, counts].append(math.log(max(run.seconds, _SHORTEST_SECONDS)))
    # The sorting and `fsum` make the result the same for any order of the runs.
    return [_Task(dict(counts), math.fsum(logs) / len(logs)) for (_, counts), logs in sorted(log_times.items())]


def _exp(power: float) -> float:
    return math.exp(min(power, _LARGEST_POWER))


def _posterior(inputs: Array, targets: Array) -> tuple[Array, Array]:
    """The mean and the deviation of each weight, by expectation maximisation.

    The small constants are floors on the variances. They keep a weight that the data cannot settle uncertain.
    """
    gram = inputs.T @ inputs
    moments = inputs.T @ targets
    noise_variance = targets.var() + 1e-4
    prior_variances = np.full(len(gram), 1.0)
    for _ in range(_ROUNDS):
        covariance = np.linalg.inv(gram / noise_variance + np.diag(1 / prior_variances))
        means = covariance @ moments / noise_variance
        # How far the data, and not the prior, determine each weight: from 0 to 1.
        determined = np.clip(1 - np.diag(covariance) / prior_variances, 1e-9, 1)
        degrees_of_freedom = max(len(targets) - 1 - determined.sum(), 1.0)
        noise_variance = (((targets - inputs @ means) ** 2).sum() + 1e-2) / degrees_of_freedom
        prior_variances = (means**2 + 0.002) / (determined + 0.2)
    return means, np.sqrt(np.maximum(np.diag(covariance), 0))
