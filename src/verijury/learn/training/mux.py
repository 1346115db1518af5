"""Algorithm 1 of MUX (Tulsian, Kanade, Kumar, Lal and Nori)."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import combinations
from typing import NamedTuple

import numpy as np
from sklearn.linear_model import Ridge

from verijury.core.errors import UsageError
from verijury.learn.data import NONE, RIGHT, WRONG, Array, Dataset
from verijury.learn.models.arrays import Json
from verijury.learn.training.common import heading, packed, standardise
from verijury.learn.training.machines import WEIGHTINGS, Machine, Setting, fit_all, preferences

THRESHOLD, WRONG_PENALTY = 0.35, 2.0
#: The share of the programs that is kept for validation: the paper's 15 parts to 35.
_VALIDATION = 0.3
#: So many features are taken if fewer pass the threshold.
_FEWEST = 5
_LINEAR_GRID, _GAUSSIAN_GRID, _WIDTHS, _RIDGE_GRID = (0.01, 0.1, 1, 10), (1, 10, 100), (0.5, 3), (0.1, 1, 10, 100, 1000)
#: A Gaussian machine takes quadratic time, so the grid is searched on so many tasks, and the winner trained on so many.
_SEARCHED, _FINAL = 1_000, 6_000


class _Candidate(NamedTuple):
    """`choices` has its verifier for each validation task. It is a vote unless it has a `pair`."""

    total: float
    choices: Array
    setting: Setting | float
    parts: list[Machine] | Array
    pair: int | None = None


def train(data: Dataset, seed: int = 0, wrong: float = WRONG_PENALTY, threshold: float = THRESHOLD) -> Json:
    """The model's `report` has the paper's tables 5 and 6."""
    held = _validation_set(data, _times(data, wrong), seed)
    data = data.columns([data.verifiers[i] for i in np.argsort(_times(data, wrong)[~held].sum(0), kind="stable")])
    times = _times(data, wrong)
    correlations = _correlations(standardise(data.features[~held])[0], times[~held])
    chosen = _selected(data.names, correlations, threshold)
    data = replace(data, names=tuple(data.names[index] for index in chosen), features=data.features[:, chosen])
    search = _Search(data, times, held, seed)
    methods = search.best_of_each()
    method = min(methods, key=lambda name: methods[name].total)
    methods[method] = search.on_all_tasks(methods[method])
    answers = data.answers[held]

    def figures(choices: Array) -> Json:
        given = answers[np.arange(len(choices)), choices]
        total = times[held][np.arange(len(choices)), choices].sum()
        return {"time": float(total), "timeouts": int((given == NONE).sum()), "wrong": int((given == WRONG).sum())}

    report = {
        "training_tasks": int((~held).sum()),
        "validation_tasks": int(held.sum()),
        "threshold": threshold,
        "problems": 6 * (len(search.pairs) + (len(search.pairs) > 1)) + 1,
        "correlations": {
            name: correlations[index].round(3).tolist() for name, index in zip(data.names, chosen, strict=True)
        },
        "methods": {name: figures(one.choices) | search.described(one) for name, one in methods.items()},
        "winner": method,
        "single_best": figures(np.zeros(held.sum(), int)),
        "optimal": figures(times[held].argmin(1)),
    }
    return heading("mux", data) | {"report": report} | search.content(methods[method])


def _times(data: Dataset, wrong: float) -> Array:
    """A run without an answer takes the timeout. Without times, that is 1 and a right answer takes 0."""
    timeout = data.limit or 1.0
    return np.where(data.answers == RIGHT, data.ends, np.where(data.answers == WRONG, wrong * timeout, timeout))


def _validation_set(data: Dataset, times: Array, seed: int) -> Array:
    """Whole programs, drawn evenly from those that each verifier is best on."""
    _, programs = np.unique(data.programs, return_inverse=True)
    if programs.max() < 1:
        raise UsageError("mux needs at least 2 programs, as it keeps some apart to choose among its models")
    totals = np.zeros((programs.max() + 1, times.shape[1]))
    np.add.at(totals, programs, times)
    order = np.random.default_rng(seed).permutation(len(totals))
    order = order[np.argsort(totals.argmin(1)[order], kind="stable")]
    places = np.flatnonzero(np.diff(np.floor(np.arange(len(order) + 1) * _VALIDATION + 0.5)))
    return np.isin(programs, order[places])


def _correlations(features: Array, times: Array) -> Array:
    """Pearson's, of each feature with each verifier's time. It is 0 where one of them is constant."""
    first, second = (values - values.mean(0) for values in (features, times))
    return np.asarray(
        first.T @ second / np.maximum(np.outer(*(np.linalg.norm(v, axis=0) for v in (first, second))), 1e-9)
    )


def _selected(names: tuple[str, ...], correlations: Array, threshold: float) -> list[int]:
    """Features of the property are kept if they vary, or else one program's tasks could not be told apart."""
    strengths = np.abs(correlations).max(1)
    return [
        int(index)
        for rank, index in enumerate(np.argsort(-strengths, kind="stable"))
        if strengths[index] > threshold
        or (strengths[index] > 0 and (rank < _FEWEST or names[index].startswith("property.")))
        or not rank
    ]


class _Search:
    def __init__(self, data: Dataset, times: Array, held: Array, seed: int) -> None:
        self._verifiers = data.verifiers
        self._points, self._means, self._scales = standardise(data.features[~held])
        self._asked = standardise(data.features[held], self._means, self._scales)[0]
        self._times, self._held_times = times[~held], times[held]
        self.pairs = list(combinations(range(len(data.verifiers)), 2))
        self._leads = [(self._times[:, b] - self._times[:, a]) / (data.limit or 1.0) for a, b in self.pairs]
        self._order = np.random.default_rng(seed).permutation(len(self._points))

    def best_of_each(self) -> dict[str, _Candidate]:
        """Of equals, the earliest in the grid, which is the simplest."""
        width = self._points.shape[1]
        grids = {
            f"Gaussian SVM {weighting}": [Setting(weighting, c, g / width) for g in _WIDTHS for c in _GAUSSIAN_GRID]
            for weighting in WEIGHTINGS
        } | {f"Linear SVM {weighting}": [Setting(weighting, c, None) for c in _LINEAR_GRID] for weighting in WEIGHTINGS}
        found = {
            name: min((one for setting in grid for one in self._classifiers(setting, _SEARCHED)), key=_total)
            for name, grid in grids.items()
        }
        return found | {"Ridge regression": min(map(self._regression, reversed(_RIDGE_GRID)), key=_total)}

    def on_all_tasks(self, winner: _Candidate) -> _Candidate:
        if not isinstance(winner.setting, Setting) or not winner.setting.gamma or len(self._points) <= _SEARCHED:
            return winner
        return min([*self._classifiers(winner.setting, _FINAL), winner], key=_total)

    def _scored(
        self, choices: Array, setting: Setting | float, parts: list[Machine] | Array, pair: int | None
    ) -> _Candidate:
        return _Candidate(self._held_times[np.arange(len(choices)), choices].sum(), choices, setting, parts, pair)

    def _classifiers(self, setting: Setting, most: int) -> Iterator[_Candidate]:
        rows = np.sort(self._order[:most] if setting.gamma else self._order)
        machines = fit_all(self._points, self._leads, setting, rows)
        votes = np.zeros(self._held_times.shape)
        for index, prefers in enumerate(preferences(machines, setting, self._points, self._asked)):
            choices = np.where(prefers, *self.pairs[index])
            votes[np.arange(len(choices)), choices] += 1
            yield self._scored(choices, setting, machines, index)
        yield self._scored(votes.argmax(1), setting, machines, None)

    def _regression(self, penalty: float) -> _Candidate:
        fitted = Ridge(penalty).fit(self._points, self._times)
        lines = np.column_stack([fitted.intercept_, fitted.coef_])
        return self._scored(fitted.predict(self._asked).argmin(1), penalty, lines, None)

    def described(self, one: _Candidate) -> Json:
        if not isinstance(one.setting, Setting):
            return {"choice": "least predicted time", "setting": f"alpha {one.setting:g}"}
        pair = None if one.pair is None else " or ".join(self._verifiers[index] for index in self.pairs[one.pair])
        return {"choice": pair or "vote of all pairs", "setting": str(one.setting)}

    def content(self, winner: _Candidate) -> Json:
        scaling = {"means": self._means.tolist(), "scales": self._scales.tolist()}
        if not isinstance(winner.parts, list) or not isinstance(winner.setting, Setting):
            return scaling | {"lines": np.asarray(winner.parts).tolist()}
        kept = [
            (pair, one)
            for i, (pair, one) in enumerate(zip(self.pairs, winner.parts, strict=True))
            if winner.pair in (None, i)
        ]
        pairs: list[Json] = [
            {"first": a, "second": b, "bias": one.bias, "weights": one.weights.tolist()} for (a, b), one in kept
        ]
        if not winner.setting.gamma:
            return scaling | {"pairs": pairs}
        supports = [one.rows for _, one in kept if one.rows is not None]
        rows = np.unique(np.concatenate(supports))
        for pair, own in zip(pairs, supports, strict=True):
            pair |= {"vectors": packed("H", np.searchsorted(rows, own)), "weights": packed("f", pair["weights"])}
        return scaling | {"pairs": pairs, "gamma": winner.setting.gamma, "vectors": packed("f", self._points[rows])}


def _total(candidate: _Candidate) -> float:
    return candidate.total
