"""Algorithm 1 of MUX (Tulsian, Kanade, Kumar, Lal and Nori)."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import combinations
from typing import NamedTuple

import numpy as np
from sklearn.linear_model import Ridge

from verijury.core.errors import UsageError
from verijury.learn.data import NONE, RIGHT, WRONG, Array, Dataset
from verijury.learn.models.arrays import Json
from verijury.learn.training.common import Scaling, heading, packed
from verijury.learn.training.machines import Machine, Setting, Weighting, all_support_rows, fit_all, preferences

THRESHOLD = 0.35
WRONG_PENALTY = 2.0
#: The share of the programs that is kept for validation: the paper's 15 parts to 35.
_VALIDATION = 0.3
#: So many features are taken if fewer pass the threshold.
_FEWEST_FEATURES = 5

# The grids, each from the simplest model to the most flexible.
_LINEAR_C = (0.01, 0.1, 1, 10)
_GAUSSIAN_C = (1, 10, 100)
#: Each is divided by the number of features.
_GAUSSIAN_GAMMA = (0.5, 3)
_RIDGE_ALPHA = (1000, 100, 10, 1, 0.1)

#: A Gaussian machine takes quadratic time, so the grid is searched on so many tasks, and the winner trained on so many.
_TASKS_IN_SEARCH = 1_000
_TASKS_FOR_WINNER = 6_000


class _Classifier(NamedTuple):
    """The machine of one `pair` of verifiers or, without a `pair`, the vote of all `machines`."""

    #: Its verifier for each validation task, and the total time of those.
    choices: Array
    total_time: float
    setting: Setting
    machines: list[Machine]
    pair: int | None


class _Regression(NamedTuple):
    """It chooses the verifier with the least predicted time. The first two fields are as in `_Classifier`."""

    choices: Array
    total_time: float
    alpha: float
    #: For each verifier, the intercept and then the slopes.
    lines: Array


_Candidate = _Classifier | _Regression


def train(data: Dataset, seed: int = 0, wrong: float = WRONG_PENALTY, threshold: float = THRESHOLD) -> Json:
    """The model's `report` has the paper's tables 5 and 6."""
    held = _validation_set(data, _times(data, wrong), seed)
    best_first = np.argsort(_times(data, wrong)[~held].sum(axis=0), kind="stable")
    data = data.columns([data.verifiers[index] for index in best_first])
    times = _times(data, wrong)

    training_features = data.features[~held]
    correlations = _correlations(Scaling.fitted(training_features).applied(training_features), times[~held])
    chosen = _selected(data.names, correlations, threshold)
    data = replace(data, names=tuple(data.names[index] for index in chosen), features=data.features[:, chosen])

    search = _Search(data, times, held, seed)
    methods = search.best_of_each()
    winner = min(methods, key=lambda name: methods[name].total_time)
    methods[winner] = search.on_more_tasks(methods[winner])

    report = {
        "training_tasks": int((~held).sum()),
        "validation_tasks": int(held.sum()),
        "threshold": threshold,
        "problems": search.problem_count(),
        "correlations": dict(zip(data.names, correlations[chosen].round(3).tolist(), strict=True)),
        "methods": {
            name: search.figures(method.choices) | search.described(method) for name, method in methods.items()
        },
        "winner": winner,
        "single_best": search.figures(np.zeros(held.sum(), int)),
        "optimal": search.figures(times[held].argmin(axis=1)),
    }
    return heading("mux", data) | {"report": report} | search.content(methods[winner])


def _times(data: Dataset, wrong: float) -> Array:
    """A run without an answer takes the timeout. Without times, that is 1 and a right answer takes 0."""
    timeout = data.limit or 1.0
    failure_times = np.where(data.answers == WRONG, wrong * timeout, timeout)
    return np.where(data.answers == RIGHT, data.ends, failure_times)


def _validation_set(data: Dataset, times: Array, seed: int) -> Array:
    """For each task, whether it is held out. Whole programs are drawn, evenly for each best verifier."""
    distinct, program_of_task = np.unique(data.programs, return_inverse=True)
    if len(distinct) < 2:
        raise UsageError("mux needs at least 2 programs, as it keeps some apart to choose among its models")
    times_by_program = np.zeros((len(distinct), len(data.verifiers)))
    np.add.at(times_by_program, program_of_task, times)
    best_verifiers = times_by_program.argmin(axis=1)
    shuffled = np.random.default_rng(seed).permutation(len(distinct))
    by_best_verifier = shuffled[np.argsort(best_verifiers[shuffled], kind="stable")]
    # A program is taken wherever the rounded share of the programs so far goes up.
    taken_so_far = np.floor(np.arange(len(distinct) + 1) * _VALIDATION + 0.5)
    taken = by_best_verifier[np.flatnonzero(np.diff(taken_so_far))]
    return np.isin(program_of_task, taken)


def _correlations(features: Array, times: Array) -> Array:
    """Pearson's, of each feature with each verifier's time. It is 0 where either is constant."""
    features = features - features.mean(axis=0)
    times = times - times.mean(axis=0)
    norms = np.outer(np.linalg.norm(features, axis=0), np.linalg.norm(times, axis=0))
    return np.asarray(features.T @ times / np.maximum(norms, 1e-9))


def _selected(names: tuple[str, ...], correlations: Array, threshold: float) -> list[int]:
    """The features that are kept, the strongest first."""
    strengths = np.abs(correlations).max(axis=1)

    def is_kept(rank: int, feature: int) -> bool:
        # A model needs at least one feature.
        if rank == 0 or strengths[feature] > threshold:
            return True
        if strengths[feature] == 0:
            return False
        # Without the features of the property, the tasks of one program could not be told apart.
        return rank < _FEWEST_FEATURES or names[feature].startswith("property.")

    strongest_first = np.argsort(-strengths, kind="stable").tolist()
    return [feature for rank, feature in enumerate(strongest_first) if is_kept(rank, feature)]


def _quickest(candidates: Iterable[_Candidate]) -> _Candidate:
    """Of equals, the earliest."""
    return min(candidates, key=lambda candidate: candidate.total_time)


class _Search:
    """It fits candidates on the training tasks, and scores them on the tasks that are `held` out."""

    def __init__(self, data: Dataset, times: Array, held: Array, seed: int) -> None:
        self._verifiers = data.verifiers
        self._scaling = Scaling.fitted(data.features[~held])
        self._points = self._scaling.applied(data.features[~held])
        self._times = times[~held]
        self._held_points = self._scaling.applied(data.features[held])
        self._held_times = times[held]
        self._held_answers = data.answers[held]
        self._held_rows = np.arange(len(self._held_times))
        self._pairs = list(combinations(range(len(data.verifiers)), 2))
        timeout = data.limit or 1.0
        self._leads = [(self._times[:, second] - self._times[:, first]) / timeout for first, second in self._pairs]
        self._shuffled_rows = np.random.default_rng(seed).permutation(len(self._points))

    def best_of_each(self) -> dict[str, _Candidate]:
        """The best candidate of each method. Of equals, it is the earliest in the grid, which is the simplest."""
        gammas = [gamma / self._points.shape[1] for gamma in _GAUSSIAN_GAMMA]
        methods = {}
        for weighting in Weighting:
            grid = [Setting(weighting, c, gamma) for gamma in gammas for c in _GAUSSIAN_C]
            methods[f"Gaussian SVM {weighting.value}"] = self._best_classifier(grid)
        for weighting in Weighting:
            grid = [Setting(weighting, c) for c in _LINEAR_C]
            methods[f"Linear SVM {weighting.value}"] = self._best_classifier(grid)
        methods["Ridge regression"] = _quickest(self._regression(alpha) for alpha in _RIDGE_ALPHA)
        return methods

    def on_more_tasks(self, winner: _Candidate) -> _Candidate:
        """A Gaussian winner that has not seen every task is trained again, and replaced unless that is worse."""
        if isinstance(winner, _Classifier) and winner.setting.gamma and len(self._points) > _TASKS_IN_SEARCH:
            return _quickest([*self._classifiers(winner.setting, _TASKS_FOR_WINNER), winner])
        return winner

    def problem_count(self) -> int:
        """Each pair and the vote, for both kernels and every weighting, and the regression."""
        classifiers = len(self._pairs)
        if classifiers > 1:
            # The vote of a single pair is that pair.
            classifiers += 1
        return 2 * len(Weighting) * classifiers + 1

    def _best_classifier(self, grid: list[Setting]) -> _Candidate:
        return _quickest(candidate for setting in grid for candidate in self._classifiers(setting, _TASKS_IN_SEARCH))

    def _classifiers(self, setting: Setting, most_gaussian_tasks: int) -> Iterator[_Classifier]:
        """The classifier of each pair, and then their vote."""
        rows = self._shuffled_rows[:most_gaussian_tasks] if setting.gamma else self._shuffled_rows
        machines = fit_all(self._points, self._leads, setting, np.sort(rows))
        votes = np.zeros(self._held_times.shape)
        for pair, prefers_first in enumerate(preferences(machines, setting, self._points, self._held_points)):
            first, second = self._pairs[pair]
            choices = np.where(prefers_first, first, second)
            votes[self._held_rows, choices] += 1
            yield _Classifier(choices, self._total_time(choices), setting, machines, pair)
        choices = votes.argmax(axis=1)
        yield _Classifier(choices, self._total_time(choices), setting, machines, pair=None)

    def _regression(self, alpha: float) -> _Regression:
        fitted = Ridge(alpha).fit(self._points, self._times)
        choices = fitted.predict(self._held_points).argmin(axis=1)
        lines = np.column_stack([fitted.intercept_, fitted.coef_])
        return _Regression(choices, self._total_time(choices), alpha, lines)

    def _total_time(self, choices: Array) -> float:
        return float(self._held_times[self._held_rows, choices].sum())

    def figures(self, choices: Array) -> Json:
        """How these choices fare on the validation tasks."""
        answers = self._held_answers[self._held_rows, choices]
        return {
            "time": self._total_time(choices),
            "timeouts": int((answers == NONE).sum()),
            "wrong": int((answers == WRONG).sum()),
        }

    def described(self, candidate: _Candidate) -> Json:
        if isinstance(candidate, _Regression):
            return {"choice": "least predicted time", "setting": f"alpha {candidate.alpha:g}"}
        if candidate.pair is None:
            return {"choice": "vote of all pairs", "setting": str(candidate.setting)}
        first, second = self._pairs[candidate.pair]
        return {"choice": f"{self._verifiers[first]} or {self._verifiers[second]}", "setting": str(candidate.setting)}

    def content(self, winner: _Candidate) -> Json:
        """What `models/mux.py` reads."""
        scaling = {"means": self._scaling.means.tolist(), "scales": self._scaling.scales.tolist()}
        if isinstance(winner, _Regression):
            return scaling | {"lines": winner.lines.tolist()}
        kept = range(len(self._pairs)) if winner.pair is None else [winner.pair]
        machines = {self._pairs[pair]: winner.machines[pair] for pair in kept}
        if not winner.setting.gamma:
            return scaling | {"pairs": [_linear_content(pair, machine) for pair, machine in machines.items()]}
        shared_rows = all_support_rows(list(machines.values()))
        return scaling | {
            "pairs": [_gaussian_content(pair, machine, shared_rows) for pair, machine in machines.items()],
            "gamma": winner.setting.gamma,
            "vectors": packed("f", self._points[shared_rows]),
        }


def _linear_content(pair: tuple[int, int], machine: Machine) -> Json:
    first, second = pair
    return {"first": first, "second": second, "bias": machine.bias, "weights": machine.weights.tolist()}


def _gaussian_content(pair: tuple[int, int], machine: Machine, shared_rows: Array) -> Json:
    """The support vectors of all pairs are stored once, and each pair has the indices of its own."""
    first, second = pair
    return {
        "first": first,
        "second": second,
        "bias": machine.bias,
        "weights": packed("f", machine.weights),
        "vectors": packed("H", np.searchsorted(shared_rows, machine.support_rows)),
    }
