"""Training one logistic regression for each verifier."""

import math
import warnings
from collections.abc import Iterable

import numpy as np
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import LogisticRegression

from verijury.learn.data import RIGHT, Dataset
from verijury.learn.models.arrays import Json
from verijury.learn.training.common import best_first, heading, standardise

#: scikit-learn's `C`, the inverse of the penalty on large weights.
_FREEDOM = 0.1


def train(data: Dataset) -> Json:
    data = best_first(data, 2)
    return heading("hardness", data) | {"models": {name: _model(data, name) for name in data.verifiers}}


def with_verifiers(content: Json, data: Dataset, names: Iterable[str]) -> Json:
    """The model with these verifiers added, or trained anew. The data has the model's features, in its order."""
    models = content["models"] | {name: _model(data, name) for name in names}
    return content | {"verifiers": list(models), "models": models}


def _model(data: Dataset, name: str) -> Json:
    """From the tasks on which this verifier was run. A wrong answer is a failure."""
    column = data.verifiers.index(name)
    own = data.rows(np.flatnonzero(data.measured[:, column]))
    features, means, scales = standardise(own.features)
    failed = own.answers[:, column] != RIGHT
    weights, bias = np.zeros(len(means)), math.log((failed.sum() + 0.5) / ((~failed).sum() + 0.5))
    if failed.any() and not failed.all():
        with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
            fitted = LogisticRegression(C=_FREEDOM, max_iter=300).fit(features, failed)
        weights, bias = fitted.coef_[0], float(fitted.intercept_[0])
    arrays = {"weights": weights, "means": means, "scales": scales}
    return {"tasks": len(own), "bias": round(bias, 6)} | {
        key: [float(f"{value:.6g}") for value in values] for key, values in arrays.items()
    }
