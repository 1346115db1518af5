"""Cross-validation. A selector sees nothing of a test fold but each task's features, when it plans for that task."""

from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

import numpy as np

from verijury.core.plan import Turn
from verijury.learn.data import RIGHT, WRONG, Array, Dataset, split
from verijury.learn.models.arrays import Json
from verijury.learn.models.default import Default
from verijury.learn.models.stored import model_of
from verijury.learn.plan import Allowance
from verijury.learn.recipe import Recipe
from verijury.learn.replay import replay
from verijury.learn.training.selectors import trained

#: Two baselines that are chosen on the training folds, like a selector, and need no features.
WINNER, FIXED = "winner", "fixed"
#: In the figures, a wrong answer costs so many unsolved tasks.
WRONG_PENALTY = 2.0
_UNSEEN = "_unseen_families"


class _Outcomes(NamedTuple):
    answers: Array
    times: Array


def cross_validate(
    data: Dataset, selectors: Sequence[str], folds: int, recipe: Recipe, tell: Callable[[str], None]
) -> Json:
    costs = data.costs(WRONG_PENALTY)
    best, picks = int(costs.mean(0).argmin()), (np.arange(len(data)), np.lexsort((data.ends, costs))[:, 0])
    single = _figures(data, _Outcomes(data.answers[:, best], data.ends[:, best]))
    virtual = _figures(data, _Outcomes(data.answers[picks], data.ends[picks]))
    given = data.folds if data.folds is not None and len(set(data.folds)) > 1 else None
    splits = {"": split(data.programs, folds, recipe.seed) if given is None else given}
    if len(set(data.families)) > 1:
        splits[_UNSEEN] = split(_whole_families(data), folds, recipe.seed)
    results: dict[str, Json] = {name: {} for name in (WINNER, FIXED, *selectors)}
    for suffix in ("", _UNSEEN):
        places = splits.get(suffix)
        found = _held_out(data, selectors, places, recipe, tell, suffix) if places is not None and places.any() else {}
        for name, result in results.items():
            own = _figures(data, found[name]) if found else dict.fromkeys(single)
            own |= {
                "gap_closed": _gap(own, single, virtual, "cost"),
                "gap_closed_solved": _gap(own, single, virtual, "solved"),
            }
            result |= {key + suffix: value for key, value in own.items()}
    return {
        "tasks": len(data),
        "verifiers": list(data.verifiers),
        "features": len(data.names),
        "families": len(set(data.families)),
        "cpu_limit": data.limit,
        "measure": f"PAR{data.penalty:g}" if data.limit else "unsolved",
        "feature_cost": float(data.feature_costs.mean()) if data.limit else None,
        "folds": len(set(splits[""])),
        "given_folds": given is not None,
        "single_best": {"verifier": data.verifiers[best], **single},
        "virtual_best": virtual,
        "fixed_schedule": results.pop(FIXED),
        "trained_single_best": results.pop(WINNER),
        "selectors": results,
    }


def _whole_families(data: Dataset) -> Array:
    """A program that is in two families counts for the first."""
    _, firsts, programs = np.unique(data.programs, return_index=True, return_inverse=True)
    return data.families[firsts][programs]


def _held_out(
    data: Dataset, selectors: Sequence[str], folds: Array, recipe: Recipe, tell: Callable[[str], None], suffix: str
) -> dict[str, _Outcomes]:
    found = {name: _Outcomes(np.zeros(len(data), int), np.zeros(len(data))) for name in (WINNER, FIXED, *selectors)}
    for number, fold in enumerate(distinct := np.unique(folds), 1):
        tell(f"Fold {number} of {len(distinct)}{' of families' * bool(suffix)}")
        tested = np.flatnonzero(folds == fold)
        for name, task, turns, spent in _plans(
            data, selectors, data.rows(np.flatnonzero(folds != fold)), tested, recipe
        ):
            found[name].answers[task], found[name].times[task] = replay(turns, data, task, spent)
    return found


def _plans(
    data: Dataset, selectors: Sequence[str], known: Dataset, tested: Array, recipe: Recipe
) -> Iterator[tuple[str, int, Sequence[Turn], float]]:
    """Each with the time that its features took. The papers' selectors make one choice."""
    limit = data.limit or 1.0
    winner = [Turn(data.verifiers[int(known.costs(WRONG_PENALTY).mean(0).argmin())])]
    default = Default(trained("default", known, recipe))
    fixed = default.fixed_plan(data.verifiers, Allowance(limit)).lanes[0]
    yield from ((name, task, turns, 0.0) for name, turns in ((WINNER, winner), (FIXED, fixed)) for task in tested)
    if len(set(known.programs)) < 2:
        yield from ((name, task, winner, 0.0) for name in selectors for task in tested)
        return
    for name in selectors:
        model = default if name == "default" else model_of(trained(name, known, recipe))
        for task in tested:
            spent = float(data.feature_costs[task]) if data.limit else 0.0
            if name == "encoder" and model.encoder and data.outlines:
                values = model.encoder.encode(data.outlines[task])
            else:
                values = dict(zip(data.names, data.features[task].tolist(), strict=True))
            turns = model.plan(model.row(values), data.verifiers, Allowance(max(limit - spent, limit / 1e3))).lanes[0]
            yield name, task, turns if name == "default" else turns[:1], spent


def _figures(data: Dataset, outcomes: _Outcomes) -> Json:
    right, wrong = outcomes.answers == RIGHT, outcomes.answers == WRONG
    costs = np.where(right, outcomes.times, np.where(wrong, WRONG_PENALTY, 1.0) * data.unsolved_cost)
    return {"solved": int(right.sum()), "wrong": int(wrong.sum()), "cost": float(costs.mean())}


def _gap(own: Json, single: Json, virtual: Json, key: str) -> float | None:
    """None if there is no gap."""
    gap = virtual[key] - single[key]
    return round((own[key] - single[key]) / gap + 0.0, 4) if own[key] is not None and abs(gap) > 1e-12 else None
