"""Cross-validation. A selector sees nothing of a test fold but each task's features, when it plans for that task."""

from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

import numpy as np

from verijury.core.plan import Turn
from verijury.learn.data import RIGHT, WRONG, Array, Dataset, split
from verijury.learn.models.arrays import Json
from verijury.learn.models.base import Model
from verijury.learn.models.default import Default
from verijury.learn.models.stored import model_of
from verijury.learn.plan import Allowance
from verijury.learn.recipe import Recipe
from verijury.learn.replay import replay
from verijury.learn.training.selectors import trained

#: Two baselines that are chosen on the training folds, like a selector, and need no features.
_SINGLE_BEST = "single best"
_FIXED_SCHEDULE = "fixed schedule"
#: In the figures, a wrong answer costs so many unsolved tasks.
WRONG_PENALTY = 2.0


class _Outcomes(NamedTuple):
    """For each task, the answer and its time."""

    answers: Array
    times: Array


class _Figures(NamedTuple):
    solved: int
    wrong: int
    #: The mean over the tasks.
    cost: float


class _Planned(NamedTuple):
    """What a selector or a baseline would run on a task, after it has spent `feature_seconds` on the features."""

    contender: str
    task: int
    turns: Sequence[Turn]
    feature_seconds: float = 0.0


def cross_validate(
    data: Dataset, selectors: Sequence[str], folds: int, recipe: Recipe, tell: Callable[[str], None]
) -> Json:
    """What `evaluate --json` prints. `tell` is given the progress."""
    best = _best_verifier(data)
    single = _figures(data, _Outcomes(data.answers[:, best], data.ends[:, best]))
    virtual = _figures(data, _virtual_best(data))
    given_folds = data.folds if data.folds is not None and len(set(data.folds)) > 1 else None
    by_program = split(data.programs, folds, recipe.seed) if given_folds is None else given_folds
    by_family = split(_whole_families(data), folds, recipe.seed)
    on_any = _held_out(data, selectors, by_program, recipe, tell)
    on_unseen = _held_out(data, selectors, by_family, recipe, lambda progress: tell(f"{progress} of families"))

    def report(contender: str) -> Json:
        usual = _compared(on_any.get(contender), single, virtual)
        unseen = _compared(on_unseen.get(contender), single, virtual)
        return usual | {f"{key}_unseen_families": value for key, value in unseen.items()}

    return {
        "tasks": len(data),
        "verifiers": list(data.verifiers),
        "features": len(data.names),
        "families": len(set(data.families)),
        "cpu_limit": data.limit,
        "measure": f"PAR{data.penalty:g}" if data.limit else "unsolved",
        "feature_cost": float(data.feature_costs.mean()) if data.limit else None,
        "folds": len(set(by_program)),
        "given_folds": given_folds is not None,
        "single_best": {"verifier": data.verifiers[best], **single._asdict()},
        "virtual_best": virtual._asdict(),
        "fixed_schedule": report(_FIXED_SCHEDULE),
        "trained_single_best": report(_SINGLE_BEST),
        "selectors": {selector: report(selector) for selector in selectors},
    }


def _best_verifier(data: Dataset) -> int:
    return int(data.costs(WRONG_PENALTY).mean(axis=0).argmin())


def _virtual_best(data: Dataset) -> _Outcomes:
    """Each task goes to the verifier that costs least on it, and of those to the verifier that ends first."""
    # `lexsort` sorts by its last key first.
    choices = np.lexsort((data.ends, data.costs(WRONG_PENALTY)))[:, 0]
    tasks = np.arange(len(data))
    return _Outcomes(data.answers[tasks, choices], data.ends[tasks, choices])


def _whole_families(data: Dataset) -> Array:
    """Each task's family. A program that is in two families counts for the first."""
    _, first_task_of_program, program_of_task = np.unique(data.programs, return_index=True, return_inverse=True)
    return data.families[first_task_of_program][program_of_task]


def _held_out(
    data: Dataset, selectors: Sequence[str], folds: Array, recipe: Recipe, tell: Callable[[str], None]
) -> dict[str, _Figures]:
    """The figures of each selector and baseline. There are none if all tasks are in one fold."""
    distinct = np.unique(folds)
    if len(distinct) < 2:
        return {}
    contenders = (_SINGLE_BEST, _FIXED_SCHEDULE, *selectors)
    outcomes = {name: _Outcomes(np.zeros(len(data), int), np.zeros(len(data))) for name in contenders}
    for number, fold in enumerate(distinct, 1):
        tell(f"Fold {number} of {len(distinct)}")
        training = data.rows(np.flatnonzero(folds != fold))
        for plan in _plans(data, selectors, training, np.flatnonzero(folds == fold), recipe):
            answer, seconds = replay(plan.turns, data, plan.task, plan.feature_seconds)
            outcomes[plan.contender].answers[plan.task] = answer
            outcomes[plan.contender].times[plan.task] = seconds
    return {name: _figures(data, outcomes[name]) for name in contenders}


def _plans(
    data: Dataset, selectors: Sequence[str], training: Dataset, tested: Array, recipe: Recipe
) -> Iterator[_Planned]:
    """The plan of each selector and baseline for each of the `tested` tasks."""
    single_best = [Turn(data.verifiers[_best_verifier(training)])]
    default = Default(trained("default", training, recipe))
    (fixed_schedule,) = default.fixed_plan(data.verifiers, Allowance(data.limit or 1.0)).lanes
    for task in tested:
        yield _Planned(_SINGLE_BEST, task, single_best)
        yield _Planned(_FIXED_SCHEDULE, task, fixed_schedule)
    for selector in selectors:
        if len(set(training.programs)) < 2:
            # Features cannot tell anything apart yet, and mux would have no program to validate on.
            yield from (_Planned(selector, task, single_best) for task in tested)
        else:
            model = default if selector == "default" else model_of(trained(selector, training, recipe))
            yield from (_selected(selector, model, data, task) for task in tested)


def _selected(selector: str, model: Model, data: Dataset, task: int) -> _Planned:
    if selector == "encoder" and model.encoder and data.outlines:
        values = model.encoder.encode(data.outlines[task])
    else:
        values = dict(zip(data.names, data.features[task].tolist(), strict=True))
    limit = data.limit or 1.0
    feature_seconds = float(data.feature_costs[task]) if data.limit else 0.0
    # The features may take longer than the limit, and a plan needs some time to divide.
    allowance = Allowance(max(limit - feature_seconds, limit / 1e3))
    (turns,) = model.plan(model.row(values), data.verifiers, allowance).lanes
    # The selectors of the papers make one choice.
    return _Planned(selector, task, turns if selector == "default" else turns[:1], feature_seconds)


def _figures(data: Dataset, outcomes: _Outcomes) -> _Figures:
    right = outcomes.answers == RIGHT
    wrong = outcomes.answers == WRONG
    costs = np.where(right, outcomes.times, np.where(wrong, WRONG_PENALTY, 1.0) * data.unsolved_cost)
    return _Figures(solved=int(right.sum()), wrong=int(wrong.sum()), cost=float(costs.mean()))


def _compared(figures: _Figures | None, single: _Figures, virtual: _Figures) -> Json:
    """The figures, and how much of the gap from the single best to the virtual best they close."""
    if figures is None:
        return dict.fromkeys([*_Figures._fields, "gap_closed", "gap_closed_solved"])
    return figures._asdict() | {
        "gap_closed": _gap_closed(figures.cost, single.cost, virtual.cost),
        "gap_closed_solved": _gap_closed(figures.solved, single.solved, virtual.solved),
    }


def _gap_closed(value: float, single: float, virtual: float) -> float | None:
    """None if there is no gap."""
    gap = virtual - single
    if abs(gap) <= 1e-12:
        return None
    # Adding 0.0 turns -0.0 into 0.0.
    return round((value - single) / gap + 0.0, 4)
