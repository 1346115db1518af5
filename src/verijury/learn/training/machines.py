"""The support vector machines of MUX, each for one pair of verifiers."""

import warnings
from typing import NamedTuple

import numpy as np
from sklearn import config_context
from sklearn.metrics.pairwise import rbf_kernel
from sklearn.svm import SVC, LinearSVC

from verijury.learn.data import Array

WEIGHTINGS = ("without weights", "with weights", "with discretised weights")
#: A difference in time is discretised in steps of this share of the timeout.
_STEP = 0.1
#: A solver that has not converged after so many steps gives what it has.
_LINEAR_STEPS, _GAUSSIAN_STEPS = 200, 20_000


class Machine(NamedTuple):
    """It prefers the first of its pair where its value is not negative. `rows` are its support vectors."""

    bias: float
    weights: Array
    rows: Array | None = None


class Setting(NamedTuple):
    """`freedom` is the `C` of the literature. A linear machine has no `gamma`."""

    weighting: str
    freedom: float
    gamma: float | None

    def __str__(self) -> str:
        return f"C {self.freedom:g}" + (f", gamma {self.gamma:.3g}" if self.gamma else "")


def fit(points: Array, lead: Array, setting: Setting, kernel: Array | None, rows: Array) -> Machine:
    """`lead` is how much less the first verifier costs than the second, in timeouts. Ties teach nothing.

    Only `rows` are learned from, and `kernel` is the Gaussian one among them.
    """
    used = np.flatnonzero(lead[rows])
    labels, gaps = lead[rows[used]] > 0, np.abs(lead[rows[used]])
    if labels.all() or not labels.any():
        return Machine(1.0 if labels.all() else -1.0, np.zeros(0), None if kernel is None else np.zeros(0, int))
    weights = dict(zip(WEIGHTINGS, (np.ones(len(gaps)), gaps, np.ceil(gaps / _STEP)), strict=True))[setting.weighting]
    weights = np.maximum(weights / weights.mean(), 1e-6)
    with config_context(assume_finite=True, skip_parameter_validation=True):
        if kernel is None:
            linear = LinearSVC(C=setting.freedom, dual=False, tol=1e-2, max_iter=_LINEAR_STEPS)
            linear.fit(points[rows[used]], labels, weights)
            return Machine(float(linear.intercept_[0]), linear.coef_[0])
        curved = SVC(C=setting.freedom, kernel="precomputed", tol=1e-2, max_iter=_GAUSSIAN_STEPS + 10 * len(used))
        curved.fit(kernel[np.ix_(used, used)], labels, weights)
    return Machine(float(curved.intercept_[0]), curved.dual_coef_[0], rows[used[curved.support_]])


def fit_all(points: Array, leads: list[Array], setting: Setting, rows: Array) -> list[Machine]:
    kernel = rbf_kernel(points[rows], gamma=setting.gamma) if setting.gamma else None
    with warnings.catch_warnings(action="ignore"):
        return [fit(points, lead, setting, kernel, rows) for lead in leads]


def preferences(machines: list[Machine], setting: Setting, points: Array, asked: Array) -> Array:
    """For each machine, the tasks among `asked` on which it prefers the first."""
    if setting.gamma:
        rows = np.unique(np.concatenate([one.rows for one in machines if one.rows is not None]))
        weights = np.zeros((len(rows), len(machines)))
        for index, one in enumerate(machines):
            weights[np.searchsorted(rows, one.rows if one.rows is not None else []), index] = one.weights
        inputs = rbf_kernel(asked, points[rows], gamma=setting.gamma) if len(rows) else np.zeros((len(asked), 0))
    else:
        inputs = asked
        weights = np.array([one.weights if len(one.weights) else np.zeros(asked.shape[1]) for one in machines]).T
    return np.asarray((inputs @ weights + [one.bias for one in machines] >= 0).T)
