"""Training the default selector."""

import os

import numpy as np
from sklearn.ensemble import ExtraTreesRegressor

from verijury.learn.chances import LEVELS, LIMIT_LEVEL, Ending, level_of
from verijury.learn.data import RIGHT, WRONG, Array, Dataset
from verijury.learn.models.arrays import Json
from verijury.learn.models.default import LEAF, QUANTILES, UNKNOWN
from verijury.learn.training.common import best_first, heading, packed

#: A wrong answer costs so many unsolved tasks: what SV-COMP charges for a wrong answer, against a right answer.
WRONG_PENALTY = 16.0
_MOST_TREES = 200
_FEWEST_TREES = 30
#: Each tree lists every task. So a table of more tasks has fewer trees, and a model stays quick to read.
_MOST_LEAF_ENTRIES = 700_000
#: A forest of more tasks than this is fitted on all cores.
_MOST_TASKS_ON_ONE_CORE = 500
#: How far a task is from all that was measured is judged by its distance from so many training tasks.
_LANDMARKS = 1_000
#: The targets say who has answered at the limit, at a quarter of it and at a sixteenth.
_LIMIT_DIVISORS = (1, 4, 16)
#: A verifier's chance past the limit is estimated from so many levels before the limit.
_LAST_LEVELS = 4
#: The trust in similar tasks, for a task that was measured.
_MOST_TRUST = 0.99
#: For a task within reach of a measured task, it is less in a schedule, as only a schedule can hedge cheaply.
_TRUST_IN_A_SCHEDULE = 0.97


def train(data: Dataset, seed: int = 0, wrong: float = WRONG_PENALTY) -> Json:
    data = best_first(data, wrong)
    quantiles, ranks = _ranks(data.features)
    codes = _codes(data)
    codes_by_verifier = dict(zip(data.verifiers, codes.T, strict=True))
    landmarks = np.sort(np.random.default_rng(seed).permutation(len(data))[:_LANDMARKS])
    return heading("default", data) | {
        "penalty": data.penalty,
        "wrong_penalty": wrong,
        "trust": _trust(ranks, landmarks, data),
        "lowest": _lowest_level(codes),
        "late": {name: _late_chance(column) for name, column in codes_by_verifier.items()},
        "runs": {name: packed("B", column) for name, column in codes_by_verifier.items()},
        "prior": packed("f", _prior(data.families)),
        "quantiles": packed("d", quantiles),
        "landmarks": packed("B", ranks[landmarks]),
        "forest": _packed_forest(_fitted_forest(ranks, _targets(data), seed), ranks),
    }


def _ranks(features: Array) -> tuple[Array, Array]:
    """Each feature's quantiles, and each value's rank among them."""
    all_quantiles = []
    all_ranks = []
    for column in features.T:
        is_unknown = np.isnan(column)
        known = [0] if is_unknown.all() else column[~is_unknown]
        quantiles = np.quantile(known, np.linspace(0, 1, QUANTILES), method="lower")
        all_quantiles.append(quantiles)
        all_ranks.append(np.where(is_unknown, UNKNOWN, np.searchsorted(quantiles, column)))
    return np.array(all_quantiles, float), np.array(all_ranks).T


def _codes(data: Dataset) -> Array:
    """The code of each run, as `Ending` describes it."""
    has_ended = np.isfinite(data.ends)
    endings = np.select(
        [data.answers == RIGHT, data.answers == WRONG, has_ended],
        [Ending.RIGHT, Ending.WRONG, Ending.GAVE_UP],
        default=Ending.TIMEOUT,
    )
    levels = np.vectorize(level_of)(np.where(has_ended, data.ends, 0), data.limit or 1.0)
    return np.asarray(endings * LEVELS + levels)


def _prior(families: Array) -> Array:
    """A family counts with the root of its size, as the next task is not likely to be of the largest family."""
    weights = np.bincount(families)[families] ** -0.5
    return np.asarray(weights / weights.sum())


def _lowest_level(codes: Array) -> int:
    """No turn is to be shorter than the quickest tenth of the right answers."""
    endings, levels = np.divmod(codes, LEVELS)
    levels_if_right = levels[endings == Ending.RIGHT]
    return int(np.quantile(levels_if_right, 0.1)) if levels_if_right.size else 0


def _late_chance(codes: Array) -> float:
    """The chance that a run succeeds at a level, given that it reaches the level, over the last before the limit."""
    endings, levels = np.divmod(codes, LEVELS)
    levels = np.where(endings == Ending.TIMEOUT, LIMIT_LEVEL, levels)
    levels_reached = np.clip(levels - (LIMIT_LEVEL - _LAST_LEVELS), 0, _LAST_LEVELS)
    successes = ((endings == Ending.RIGHT) & (levels_reached > 0)).sum()
    # With few runs, the estimate stays near half a success in 20 tries.
    return float((successes + 0.5) / (levels_reached.sum() + 20))


def _targets(data: Dataset) -> Array:
    """How much better than the others each verifier is: at the limit, and with less weight long before it."""
    limits = [data.limit / divisor for divisor in _LIMIT_DIVISORS] if data.limit else [np.inf]
    targets = []
    for position, limit in enumerate(limits, 1):
        worth = np.where(data.ends <= limit, data.answers, 0) / position
        targets.append(worth - worth.mean(axis=1, keepdims=True))
    return np.hstack(targets)


def _fitted_forest(ranks: Array, targets: Array, seed: int) -> ExtraTreesRegressor:
    tasks, features = ranks.shape
    return ExtraTreesRegressor(
        n_estimators=max(_FEWEST_TREES, min(_MOST_TREES, _MOST_LEAF_ENTRIES // tasks)),
        min_samples_leaf=_smallest_leaf(tasks),
        max_features=min(features, round(2 * features**0.5)),
        random_state=seed,
        n_jobs=len(os.sched_getaffinity(0)) if tasks > _MOST_TASKS_ON_ONE_CORE else 1,
    ).fit(ranks, targets)


def _smallest_leaf(tasks: int) -> int:
    if tasks < 50:
        return 1
    return 2 if tasks < 2_000 else 3


def _packed_forest(forest: ExtraTreesRegressor, ranks: Array) -> Json:
    """The fields of `_Forest` in `models/default.py`. scikit-learn has the nodes in depth-first order too."""
    trees = [estimator.tree_ for estimator in forest.estimators_]
    # A leaf has a negative feature, threshold and right child.
    features = np.concatenate([tree.feature for tree in trees])
    thresholds = np.concatenate([tree.threshold for tree in trees])
    # Between a node and its right child are its left child and the nodes below that.
    skips = np.concatenate([tree.children_right - np.arange(tree.node_count) - 2 for tree in trees])
    leaves_by_tree = forest.apply(ranks).T
    return {
        "roots": packed("I", np.cumsum([0, *(tree.node_count for tree in trees[:-1])])),
        "tests": packed("H", np.where(features < 0, LEAF, features)),
        "ranks": packed("B", np.maximum(thresholds, 0).astype(int)),
        "skips": packed("H", np.maximum(skips, 0)),
        "sizes": packed("H", np.concatenate([tree.n_node_samples for tree in trees])),
        "tasks": packed("H", np.argsort(leaves_by_tree, kind="stable")),
    }


def _trust(ranks: Array, landmarks: Array, data: Dataset) -> list[tuple[float, float]]:
    """Distances from the nearest landmark, each with the trust there. The trust is linear between them.

    Nine tasks in ten are within reach of a task of another program. A task that is as far from every landmark as two
    random tasks are from each other gets no trust.
    """
    distances = _distances(ranks[landmarks].astype(float))
    programs = data.programs[landmarks]
    is_same_program = programs[:, None] == programs
    nearest = np.where(is_same_program, distances.max(), distances).min(axis=1)
    reach = float(np.quantile(nearest, 0.9))
    random_distance = float(np.median(distances))
    trust_within_reach = _TRUST_IN_A_SCHEDULE if data.limit else _MOST_TRUST
    # The margins keep the three distances apart, even if all tasks have the same features.
    return [(0, _MOST_TRUST), (reach + 1, trust_within_reach), (max(random_distance, 1.5 * reach + 2), 0)]


def _distances(points: Array) -> Array:
    """The Euclidean distance between each two points."""
    squares = (points**2).sum(axis=1)
    return np.asarray(np.sqrt(np.maximum(squares[:, None] + squares - 2 * points @ points.T, 0)))
