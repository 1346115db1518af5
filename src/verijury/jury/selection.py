"""Letting a model say which verifiers run on a task, and for how long."""

import math
import os
import traceback
from collections.abc import Mapping, Sequence
from pathlib import Path

from verijury.core.actor import Actor, Context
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
from verijury.learn.models.stored import DAMAGE, SHIPPED, damaged, read_model
from verijury.learn.plan import MOST_OF_THE_REST, Allowance

#: Features are counted only if that should take less than this share of the time, at so many bytes a second.
_AFFORDABLE, _BYTES_A_SECOND = 0.1, 2e6
_DESCRIPTIONS = Memo[str, Description]()
_TOO_LARGE = "the program is too large for its features to be counted in this time"


def model_file(name: str | os.PathLike[str] | None) -> Path:
    """A name of one of the shipped models stands for that, unless there is such a file."""
    word = os.fspath("default" if name is None else name)
    return SHIPPED[word] if word in SHIPPED and (name is None or not os.path.isfile(word)) else Path(word)


def planned(file: Path, task: Task, names: Sequence[str], context: Context, cores: int) -> Plan | str:
    """The plan, or why the model has none. Raises `InputError` for a damaged model."""
    model, budget = read_model(file), context.budget
    known = [name for name in names if name in model.verifiers]
    if not known:
        return f"the model knows only {', '.join(model.verifiers)}"
    if file in SHIPPED.values() and task.property_name not in model.properties:
        return f"the model has seen no task of {task.property_name}"
    description = task.once(_DESCRIPTIONS, task.property_name, budget, task.description)
    is_large = isinstance(model, Default) and description.size > max(_AFFORDABLE * budget.left, 0.1) * _BYTES_A_SECOND
    values, note = (None, _TOO_LARGE) if is_large else _values(model, description, file, context)
    allowance = Allowance.of(max(budget.wall_left, 1e-3), max(budget.cpu_left, 1e-3), cores)
    try:
        if values is None:
            return model.fixed_plan(known, allowance)._replace(note=note) if isinstance(model, Default) else str(note)
        plan = model.plan(row := model.row(values), known, allowance)
        influences = model.influences(row, known) if context.workspace.options.explain else ()
    except DAMAGE as error:
        raise damaged(error, file) from None
    if model.feature_set not in ("", description.kind):
        note = f"the model was trained on the features {model.feature_set}, and these are {description.kind}"
    if others := [name for name in names if name not in known]:
        note = f"the model does not know {', '.join(others)}, which will run only if the others give up"
    lanes = (*plan.lanes[:-1], (*plan.lanes[-1], *map(Turn, others)))
    return plan._replace(lanes=lanes, influences=influences, note=note)


def _values(
    model: Model, description: Description, file: Path, context: Context
) -> tuple[Mapping[str, float] | None, str | None]:
    """A fault in counting features may cost time, but never an answer."""
    try:
        values = values_for(model, description)
    except (GaveUp, RecursionError) as error:
        return None, f"the features could not be counted ({error})"
    except Exception:
        fault = internal_fault(traceback.format_exc(), context)
        return None, f"the features could not be counted ({fault.detail})"
    check_fit(model, values, file)
    return values, None


def values_for(model: Model, description: Description) -> Mapping[str, float]:
    return model.encoder.encode(description.outline()) if model.encoder else description.features()


def check_fit(model: Model, values: Mapping[str, float], file: Path) -> None:
    if not any(name in values for name in model.features if not name.startswith("property.")) and not all(
        name in values for name in model.features
    ):
        raise UsageError(
            f"{file} was trained on other features than this task has, such as {model.features[0]!r}; "
            "train one on a store, or on the output of `verijury features`"
        )


def as_jury(plan: Plan, members: Mapping[str, Actor], seconds: float) -> Actor:
    """`seconds` are those of a lane."""
    return side_by_side([_slices(lane, members, seconds) for lane in plan.lanes])


def _slices(lane: Lane, members: Mapping[str, Actor], seconds: float) -> list[Slice]:
    """A turn's limit is on CPU time. Its share of the wall time is wider, and stops a verifier that only waits."""
    slices = []
    for name, limit in lane:
        share = 1.0 if limit == REST else min(MOST_OF_THE_REST, max(0.3, 1.5 * limit / max(seconds, limit)))
        slices.append(Slice(members[name], share, limit, retry=True))
        seconds -= 0 if math.isinf(limit) else limit
    return slices
