"""Training one logistic regression for each verifier."""

import math
import warnings
from collections.abc import Iterable

import numpy as np
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import LogisticRegression

from verijury.learn.data import RIGHT, Array, Dataset
from verijury.learn.models.arrays import Json
from verijury.learn.training.common import Scaling, best_first, heading

#: scikit-learn's `C`, the inverse of the penalty on large weights.
_INVERSE_PENALTY = 0.1


def train(data: Dataset) -> Json:
    data = best_first(data, wrong=2)
    return heading("hardness", data) | {"models": {name: _model(data, name) for name in data.verifiers}}


def with_verifiers(content: Json, data: Dataset, names: Iterable[str]) -> Json:
    """The model with these verifiers added, or trained anew. The data has the model's features, in its order."""
    models = content["models"] | {name: _model(data, name) for name in names}
    return content | {"verifiers": list(models), "models": models}


def _model(data: Dataset, name: str) -> Json:
    """From the tasks on which this verifier was run. A wrong answer is a failure."""
    column = data.verifiers.index(name)
    measured = data.rows(np.flatnonzero(data.measured[:, column]))
    scaling = Scaling.fitted(measured.features)
    weights, bias = _regression(scaling.applied(measured.features), failed=measured.answers[:, column] != RIGHT)
    return {
        "tasks": len(measured),
        "bias": round(bias, 6),
        "weights": _to_six_digits(weights),
        "means": _to_six_digits(scaling.means),
        "scales": _to_six_digits(scaling.scales),
    }


def _regression(points: Array, failed: Array) -> tuple[Array, float]:
    """The weights and the bias."""
    if failed.all() or not failed.any():
        # scikit-learn needs both classes. Half a task more in each keeps the log odds finite.
        return np.zeros(points.shape[1]), math.log((failed.sum() + 0.5) / ((~failed).sum() + 0.5))
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        fitted = LogisticRegression(C=_INVERSE_PENALTY, max_iter=300).fit(points, failed)
    return fitted.coef_[0], float(fitted.intercept_[0])


def _to_six_digits(values: Array) -> list[float]:
    return [float(f"{value:.6g}") for value in values]
