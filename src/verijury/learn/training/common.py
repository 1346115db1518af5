"""What the content of every model has."""

import warnings
from typing import NamedTuple

import numpy as np

from verijury.learn.data import Array, Dataset
from verijury.learn.models.arrays import Json, pack
from verijury.learn.models.base import MOST_DEVIATIONS


def best_first(data: Dataset, wrong: float) -> Dataset:
    """The verifiers in the order of their mean cost, which is how a model breaks ties."""
    order = np.argsort(data.costs(wrong).mean(axis=0), kind="stable")
    return data.columns([data.verifiers[index] for index in order])


def heading(selector: str, data: Dataset) -> Json:
    # NumPy warns of a feature that is unknown for every task.
    with warnings.catch_warnings(action="ignore", category=RuntimeWarning):
        typical = np.nan_to_num(np.nanquantile(data.features, 0.5, axis=0, method="lower"))
    return {
        "selector": selector,
        "verifiers": list(data.verifiers),
        "tasks": len(data),
        "limit": data.limit,
        "origin": data.origin,
        "features": list(data.names),
        "typical": typical.tolist(),
    }


def packed(code: str, values: Array) -> str:
    return pack(code, np.ravel(values).tolist())


class Scaling(NamedTuple):
    """The mean and the deviation of each feature's signed logarithm."""

    means: Array
    scales: Array

    @staticmethod
    def fitted(features: Array) -> "Scaling":
        logs = _signed_logs(features)
        with warnings.catch_warnings(action="ignore", category=RuntimeWarning):
            means = np.nan_to_num(np.nanmean(logs, axis=0))
            deviations = np.nan_to_num(np.nanstd(logs, axis=0))
        # A feature that never varies must not be divided by 0.
        return Scaling(means, np.where(deviations > 1e-9, deviations, 1.0))

    def applied(self, features: Array) -> Array:
        """What `models.base.standardised` gives for each row."""
        deviations = np.nan_to_num((_signed_logs(features) - self.means) / self.scales)
        return np.asarray(np.clip(deviations, -MOST_DEVIATIONS, MOST_DEVIATIONS))


def _signed_logs(features: Array) -> Array:
    return np.asarray(np.sign(features) * np.log1p(np.abs(features)))
