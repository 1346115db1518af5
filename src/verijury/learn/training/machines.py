"""The support vector machines of MUX, each for one pair of verifiers."""

import warnings
from enum import Enum
from typing import NamedTuple

import numpy as np
from sklearn import config_context
from sklearn.metrics.pairwise import rbf_kernel
from sklearn.svm import SVC, LinearSVC

from verijury.learn.data import Array

#: A difference in time is discretised in steps of this share of the timeout.
_STEP = 0.1
_TOLERANCE = 1e-2
#: A solver that has not converged after so many steps gives what it has.
_LINEAR_STEPS = 200
_GAUSSIAN_STEPS = 20_000
_GAUSSIAN_STEPS_A_TASK = 10


class Weighting(Enum):
    """How much a task counts in training: as much as any other, or by how far the two verifiers differ on it."""

    NONE = "without weights"
    BY_GAP = "with weights"
    BY_DISCRETE_GAP = "with discretised weights"


class Machine(NamedTuple):
    """It prefers the first verifier of its pair where its value is not negative."""

    bias: float
    #: A linear machine has a weight for each feature, and a Gaussian machine for each of its `support_rows`.
    #: A machine that always prefers the same verifier has none.
    weights: Array
    #: The training tasks that are the support vectors of a Gaussian machine.
    support_rows: Array


class Setting(NamedTuple):
    """`inverse_penalty` is the `C` of the literature. A linear machine has no `gamma`."""

    weighting: Weighting
    inverse_penalty: float
    gamma: float | None = None

    def __str__(self) -> str:
        return f"C {self.inverse_penalty:g}" + (f", gamma {self.gamma:.3g}" if self.gamma else "")


_NO_ROWS = np.zeros(0, int)


def fit_all(points: Array, leads: list[Array], setting: Setting, rows: Array) -> list[Machine]:
    """A machine for each pair, from the tasks in `rows`.

    A pair's lead on a task is how much less its first verifier costs than its second, in timeouts.
    """
    kernel = rbf_kernel(points[rows], gamma=setting.gamma) if setting.gamma else None
    # The checks would be repeated for every pair and setting, and the warnings are of solvers that were cut short.
    with warnings.catch_warnings(action="ignore"), config_context(assume_finite=True, skip_parameter_validation=True):
        return [_fit(points, lead, setting, kernel, rows) for lead in leads]


def _fit(points: Array, lead: Array, setting: Setting, kernel: Array | None, rows: Array) -> Machine:
    """`kernel` is the Gaussian kernel among the `rows`."""
    # Ties teach nothing. `untied` are positions in `rows`, and so in the kernel.
    untied = np.flatnonzero(lead[rows])
    untied_rows = rows[untied]
    is_first_better = lead[untied_rows] > 0
    if is_first_better.all():
        return Machine(1.0, np.zeros(0), _NO_ROWS)
    if not is_first_better.any():
        return Machine(-1.0, np.zeros(0), _NO_ROWS)
    weights = _task_weights(np.abs(lead[untied_rows]), setting.weighting)
    if kernel is None:
        linear = LinearSVC(C=setting.inverse_penalty, dual=False, tol=_TOLERANCE, max_iter=_LINEAR_STEPS)
        linear.fit(points[untied_rows], is_first_better, weights)
        return Machine(float(linear.intercept_[0]), linear.coef_[0], _NO_ROWS)
    steps = _GAUSSIAN_STEPS + _GAUSSIAN_STEPS_A_TASK * len(untied)
    gaussian = SVC(C=setting.inverse_penalty, kernel="precomputed", tol=_TOLERANCE, max_iter=steps)
    gaussian.fit(kernel[np.ix_(untied, untied)], is_first_better, weights)
    return Machine(float(gaussian.intercept_[0]), gaussian.dual_coef_[0], untied_rows[gaussian.support_])


def _task_weights(gaps: Array, weighting: Weighting) -> Array:
    """Their mean is 1, so that `C` means the same under every weighting."""
    match weighting:
        case Weighting.NONE:
            weights = np.ones(len(gaps))
        case Weighting.BY_GAP:
            weights = gaps
        case Weighting.BY_DISCRETE_GAP:
            weights = np.ceil(gaps / _STEP)
    return np.asarray(np.maximum(weights / weights.mean(), 1e-6))


def all_support_rows(machines: list[Machine]) -> Array:
    """In ascending order."""
    return np.unique(np.concatenate([machine.support_rows for machine in machines]))


def preferences(machines: list[Machine], setting: Setting, points: Array, asked: Array) -> Array:
    """For each machine, the tasks among `asked` on which it prefers the first. `points` are the training tasks."""
    if setting.gamma:
        rows = all_support_rows(machines)
        inputs = rbf_kernel(asked, points[rows], gamma=setting.gamma) if len(rows) else np.zeros((len(asked), 0))
        weights = np.zeros((len(rows), len(machines)))
        for column, machine in enumerate(machines):
            weights[np.searchsorted(rows, machine.support_rows), column] = machine.weights
    else:
        inputs = asked
        no_weights = np.zeros(asked.shape[1])
        weights = np.array([machine.weights if len(machine.weights) else no_weights for machine in machines]).T
    values = inputs @ weights + [machine.bias for machine in machines]
    return np.asarray((values >= 0).T)
