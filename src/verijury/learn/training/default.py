"""Training the default selector."""

import os

import numpy as np
from sklearn.ensemble import ExtraTreesRegressor

from verijury.learn import chances
from verijury.learn.chances import LEVELS, LIMIT
from verijury.learn.data import RIGHT, WRONG, Array, Dataset
from verijury.learn.models.arrays import Json
from verijury.learn.models.default import LEAF, QUANTILES, UNKNOWN
from verijury.learn.training.common import best_first, heading, packed

#: A wrong answer costs so many unsolved tasks: what SV-COMP charges for one, against a right one.
WRONG_PENALTY = 16.0
_TREES, _LANDMARKS = 200, 1_000
#: A table of more tasks has fewer trees, so that a model stays quick to read.
_MOST_LEAF_ENTRIES = 700_000
#: The targets say who has answered at the limit, and at these parts of it.
_HORIZONS = (1, 4, 16)
#: The trust in similar tasks, for one that was measured and for one within reach. Only a schedule can hedge cheaply.
_MOST_TRUST, _TRUST_IN_A_SCHEDULE = 0.99, 0.97


def train(data: Dataset, seed: int = 0, wrong: float = WRONG_PENALTY) -> Json:
    data = best_first(data, wrong)
    quantiles, ranks = _ranks(data.features)
    runs = _runs(data)
    landmarks = np.sort(np.random.default_rng(seed).permutation(len(data))[:_LANDMARKS])
    # A family counts with the root of its size, as the next task is not likely to be of the largest.
    prior = np.bincount(data.families)[data.families] ** -0.5
    solved = runs[runs < LEVELS]
    return heading("default", data) | {
        "penalty": data.penalty,
        "wrong_penalty": wrong,
        "trust": _trust(ranks, landmarks, data),
        "lowest": int(np.quantile(solved, 0.1)) if solved.size else 0,
        "late": dict(zip(data.verifiers, map(_late_chance, runs.T), strict=True)),
        "runs": {name: packed("B", column) for name, column in zip(data.verifiers, runs.T, strict=True)},
        "prior": packed("f", prior / prior.sum()),
        "quantiles": packed("d", quantiles),
        "landmarks": packed("B", ranks[landmarks]),
        "forest": _forest(ranks, _targets(data), seed),
    }


def _ranks(features: Array) -> tuple[Array, Array]:
    """Each feature's quantiles, and each value's rank among them."""
    quantiles, ranks = [], []
    for column in features.T:
        known = column[~np.isnan(column)]
        quantiles.append(np.quantile(known if known.size else [0], np.linspace(0, 1, QUANTILES), method="lower"))
        ranks.append(np.where(np.isnan(column), UNKNOWN, np.searchsorted(quantiles[-1], column)))
    return np.array(quantiles, float), np.array(ranks).T


def _runs(data: Dataset) -> Array:
    is_over = np.isfinite(data.ends)
    ways = np.select(
        [data.answers == RIGHT, data.answers == WRONG, is_over],
        [chances.RIGHT, chances.WRONG, chances.GAVE_UP],
        chances.TIMEOUT,
    )
    levels = np.vectorize(chances.level_of)(np.where(is_over, data.ends, 0), data.limit or 1.0)
    return np.asarray(ways * LEVELS + levels)


def _late_chance(runs: Array) -> float:
    """The chance that a run succeeds at a level, given that it reaches it, over the last four before the limit."""
    levels = np.where(runs // LEVELS == chances.TIMEOUT, LIMIT, runs % LEVELS)
    reached = np.clip(levels - (LIMIT - 4), 0, 4)
    return float((((runs < LEVELS) & (reached > 0)).sum() + 0.5) / (reached.sum() + 20))


def _targets(data: Dataset) -> Array:
    """How much better than the others each verifier is: at the limit, and long before it."""
    limits = [data.limit / divisor for divisor in _HORIZONS] if data.limit else [np.inf]
    parts = []
    for order, limit in enumerate(limits):
        worth = np.where(data.ends <= limit, data.answers, 0) / (1 + order)
        parts.append(worth - worth.mean(1, keepdims=True))
    return np.hstack(parts)


def _forest(ranks: Array, targets: Array, seed: int) -> Json:
    """Nodes are in depth-first order, and so are the tasks of each tree. `skips` are a left side's nodes less one."""
    forest = ExtraTreesRegressor(
        max(30, min(_TREES, _MOST_LEAF_ENTRIES // len(ranks))),
        min_samples_leaf=1 if len(ranks) < 50 else 2 if len(ranks) < 2_000 else 3,
        max_features=min(ranks.shape[1], round(2 * ranks.shape[1] ** 0.5)),
        random_state=seed,
        n_jobs=len(os.sched_getaffinity(0)) if len(ranks) > 500 else 1,
    ).fit(ranks, targets)
    trees = [estimator.tree_ for estimator in forest.estimators_]
    tests, thresholds, sizes = (
        np.concatenate([getattr(tree, key) for tree in trees]) for key in ("feature", "threshold", "n_node_samples")
    )
    skips = np.concatenate([tree.children_right - np.arange(tree.node_count) - 2 for tree in trees])
    return {
        "roots": packed("I", np.cumsum([0, *(tree.node_count for tree in trees[:-1])])),
        "tests": packed("H", np.where(tests < 0, LEAF, tests)),
        "ranks": packed("B", np.maximum(thresholds, 0).astype(int)),
        "skips": packed("H", np.maximum(skips, 0)),
        "sizes": packed("H", sizes),
        "tasks": packed("H", np.argsort(forest.apply(ranks).T, kind="stable")),
    }


def _trust(ranks: Array, landmarks: Array, data: Dataset) -> list[tuple[float, float]]:
    """Distances from the nearest landmark, each with the trust there. It is linear between them.

    Nine tasks in ten are within the second. The third is that of two tasks that are taken at random.
    """
    points, programs = ranks[landmarks].astype(float), data.programs[landmarks]
    squares = (points**2).sum(1)
    distances = np.sqrt(np.maximum(squares[:, None] + squares - 2 * points @ points.T, 0))
    nearest = np.where(programs[:, None] == programs, distances.max(), distances).min(1)
    near, usual = float(np.quantile(nearest, 0.9)), float(np.median(distances))
    within_reach = _TRUST_IN_A_SCHEDULE if data.limit else _MOST_TRUST
    return [(0, _MOST_TRUST), (near + 1, within_reach), (max(usual, 1.5 * near + 2), 0)]
