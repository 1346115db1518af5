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
_TREES, _TRIED_FEATURES, _LANDMARKS = 200, 0.3, 1_000
#: A table of more tasks has fewer trees, so that a model stays quick to read.
_MOST_LEAF_ENTRIES = 700_000
#: The targets say who has answered at the limit, and at these parts of it.
_HORIZONS = (1, 8, 64)
#: The most trust in similar tasks. A schedule can hedge at little cost, and a single choice cannot.
_TRUST_IN_A_SCHEDULE, _TRUST_IN_A_CHOICE = 0.9, 0.97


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
    """Nodes are in depth-first order. A node links to its leaf, or says how many nodes its left side has less one."""
    forest = ExtraTreesRegressor(
        max(30, min(_TREES, _MOST_LEAF_ENTRIES // len(ranks))),
        min_samples_leaf=1 if len(ranks) < 50 else 2 if len(ranks) < 2_000 else 3,
        max_features=max(min(3, ranks.shape[1]), int(_TRIED_FEATURES * ranks.shape[1])),
        random_state=seed,
        n_jobs=len(os.sched_getaffinity(0)) if len(ranks) > 500 else 1,
    ).fit(ranks, targets)
    parts: dict[str, list[Array]] = {key: [] for key in ("tests", "ranks", "links", "sizes", "tasks")}
    leaves = 0
    for estimator, places in zip(forest.estimators_, forest.apply(ranks).T, strict=True):
        tree = estimator.tree_
        is_leaf = tree.children_left < 0
        parts["tests"].append(np.where(is_leaf, LEAF, tree.feature))
        parts["ranks"].append(np.where(is_leaf, 0, np.floor(tree.threshold)).astype(int))
        skips = tree.children_right - np.arange(tree.node_count) - 2
        parts["links"].append(np.where(is_leaf, leaves + np.cumsum(is_leaf) - 1, skips))
        parts["sizes"].append(np.bincount(places, minlength=tree.node_count)[is_leaf])
        parts["tasks"].append(np.argsort(places, kind="stable"))
        leaves += is_leaf.sum()
    whole = {key: np.concatenate(arrays) for key, arrays in parts.items()}
    whole["roots"] = np.cumsum([0, *map(len, parts["tests"][:-1])])
    whole["starts"] = np.concatenate([[0], np.cumsum(whole["sizes"])])
    codes = {"roots": "I", "tests": "H", "ranks": "B", "links": "I", "starts": "I", "tasks": "H"}
    return {key: packed(code, whole[key]) for key, code in codes.items()}


def _trust(ranks: Array, landmarks: Array, data: Dataset) -> list[float]:
    """Two distances from the nearest landmark, and the trust at the first. At the second it is none.

    The first is within reach of nine tasks in ten, and the second is that of two tasks that are taken at random.
    """
    points, programs = ranks[landmarks].astype(float), data.programs[landmarks]
    squares = (points**2).sum(1)
    distances = np.sqrt(np.maximum(squares[:, None] + squares - 2 * points @ points.T, 0))
    nearest = np.where(programs[:, None] == programs, distances.max(), distances).min(1)
    near, usual = float(np.quantile(nearest, 0.9)), float(np.median(distances))
    return [near, max(usual, 1.5 * near + 1), _TRUST_IN_A_SCHEDULE if data.limit else _TRUST_IN_A_CHOICE]
