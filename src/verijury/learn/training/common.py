"""What the content of every model has."""

import warnings

import numpy as np

from verijury.learn.data import Array, Dataset
from verijury.learn.models.arrays import Json, pack


def best_first(data: Dataset, wrong: float) -> Dataset:
    return data.columns([data.verifiers[index] for index in np.argsort(data.costs(wrong).mean(0), kind="stable")])


def heading(selector: str, data: Dataset) -> Json:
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


def standardise(features: Array, means: Array | None = None, scales: Array | None = None) -> tuple[Array, Array, Array]:
    """What `standardised` gives for each row, with the means and scales. Those are fitted unless they are given."""
    logs = np.sign(features) * np.log1p(np.abs(features))
    if means is None or scales is None:
        with warnings.catch_warnings(action="ignore", category=RuntimeWarning):
            means, scales = np.nan_to_num(np.nanmean(logs, 0)), np.nan_to_num(np.nanstd(logs, 0))
        scales = np.where(scales > 1e-9, scales, 1.0)
    return np.clip(np.nan_to_num((logs - means) / scales), -5, 5), means, scales
