"""Letting a model say which verifiers run on a task, and for how long."""

import os
import traceback
from collections.abc import Mapping, Sequence
from pathlib import Path

from verijury.core.actor import Actor, Context
from verijury.core.budget import Budget
from verijury.core.description import Description
from verijury.core.errors import UsageError
from verijury.core.faults import internal_fault
from verijury.core.plan import REST, Lane, Plan, Turn
from verijury.core.sharing import Memo
from verijury.core.task import Task
from verijury.core.verdict import GaveUp
from verijury.jury.schedule import side_by_side
from verijury.jury.strategies import Slice
from verijury.learn.models.base import Model
from verijury.learn.models.default import Default
from verijury.learn.models.stored import SHIPPED, blaming_damage, read_model
from verijury.learn.plan import MOST_OF_THE_REST, Allowance

#: Counting features may take this share of the time that is left, and so many seconds in any case.
_COUNTING_SHARE = 0.1
_COUNTING_SECONDS = 0.1
#: The speed that is assumed for counting.
_BYTES_A_SECOND = 2e6
#: A plan is made for at least so many seconds, as planning divides by the time.
_LEAST_SECONDS = 1e-3
#: A turn's share of the wall time is so many times its share of the CPU time, and no less than `_LEAST_WALL_SHARE`.
_WALL_MARGIN = 1.5
_LEAST_WALL_SHARE = 0.3
_DESCRIPTIONS = Memo[str, Description]()


class _NoFeatures(GaveUp):
    """The task's features are not known. The message says why."""


def model_file(name: str | os.PathLike[str] | None) -> Path:
    """The name of a shipped model stands for that model, unless there is a file of that name."""
    if name is None:
        return SHIPPED["default"]
    word = os.fspath(name)
    if word in SHIPPED and not os.path.isfile(word):
        return SHIPPED[word]
    return Path(word)


def planned(file: Path, task: Task, names: Sequence[str], context: Context, cores: int) -> Plan | str:
    """The plan for the verifiers `names`, or why the model has none. Raises `InputError` for a damaged model."""
    model = read_model(file)
    known = [name for name in names if name in model.verifiers]
    if not known:
        return f"the model knows only {', '.join(model.verifiers)}"
    if file in SHIPPED.values() and task.property_name not in model.properties:
        return f"the model has seen no task of {task.property_name}"
    description = task.once(_DESCRIPTIONS, task.property_name, context.budget, task.description)
    try:
        values = _counted(model, description, context)
    except _NoFeatures as lack:
        if not isinstance(model, Default):
            return str(lack)
        with blaming_damage(file):
            return model.fixed_plan(known, _allowance(context.budget, cores))._replace(note=str(lack))
    check_fit(model, values, file)
    with blaming_damage(file):
        row = model.row(values)
        plan = model.plan(row, known, _allowance(context.budget, cores))
        if context.workspace.options.explain:
            plan = plan._replace(influences=model.influences(row, known))
    if unknown := [name for name in names if name not in known]:
        return _with_reserves(plan, unknown)
    if model.feature_set not in ("", description.kind):
        note = f"the model was trained on the features {model.feature_set}, and these are {description.kind}"
        return plan._replace(note=note)
    return plan


def _allowance(budget: Budget, cores: int) -> Allowance:
    return Allowance.of(max(budget.wall_left, _LEAST_SECONDS), max(budget.cpu_left, _LEAST_SECONDS), cores)


def _with_reserves(plan: Plan, unknown: Sequence[str]) -> Plan:
    """The verifiers that the model does not know go to the end of the last lane."""
    *first_lanes, last_lane = plan.lanes
    last_lane += tuple(Turn(name) for name in unknown)
    note = f"the model does not know {', '.join(unknown)}, which will run only if the others give up"
    return plan._replace(lanes=(*first_lanes, last_lane), note=note)


def _counted(model: Model, description: Description, context: Context) -> Mapping[str, float]:
    """Raises `_NoFeatures`, as a fault in counting may cost time, but never an answer."""
    affordable_seconds = max(_COUNTING_SHARE * context.budget.left, _COUNTING_SECONDS)
    # Only the default selector has a plan for a task without features.
    if isinstance(model, Default) and description.size > affordable_seconds * _BYTES_A_SECOND:
        raise _NoFeatures("the program is too large for its features to be counted in this time")
    try:
        return values_for(model, description)
    except (GaveUp, RecursionError) as error:
        cause = str(error)
    except Exception:
        cause = internal_fault(traceback.format_exc(), context).detail
    raise _NoFeatures(f"the features could not be counted ({cause})")


def values_for(model: Model, description: Description) -> Mapping[str, float]:
    return model.encoder.encode(description.outline()) if model.encoder else description.features()


def check_fit(model: Model, values: Mapping[str, float], file: Path) -> None:
    """Raises `UsageError` if the model is for another kind of task. Features of the property do not show the kind."""
    has_all = all(name in values for name in model.features)
    has_some = any(name in values for name in model.features if not name.startswith("property."))
    if not (has_all or has_some):
        raise UsageError(
            f"{file} was trained on other features than this task has, such as {model.features[0]!r}; "
            "train one on a store, or on the output of `verijury features`"
        )


def as_jury(plan: Plan, members: Mapping[str, Actor], seconds: float) -> Actor:
    """`seconds` is the time that each lane has."""
    return side_by_side([_slices(lane, members, seconds) for lane in plan.lanes])


def _slices(lane: Lane, members: Mapping[str, Actor], seconds_left: float) -> list[Slice]:
    """A turn's limit is on CPU time. Its share of the wall time is wider, and stops a verifier that only waits."""
    slices = []
    for name, limit in lane:
        if limit == REST:
            share = 1.0
        else:
            share = _WALL_MARGIN * limit / max(seconds_left, limit)
            share = min(MOST_OF_THE_REST, max(_LEAST_WALL_SHARE, share))
            seconds_left -= limit
        slices.append(Slice(members[name], share, limit, retry=True))
    return slices
