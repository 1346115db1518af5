"""Arranging the members of a jury by the strategy of the options, and saying how for `--explain`."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from verijury.core.actor import Actor, Context
from verijury.core.events import Notice
from verijury.core.plan import REST, Lane, Plan, Turn
from verijury.core.task import Task
from verijury.core.verdict import Undecided
from verijury.jury import strategies
from verijury.jury.language import Language
from verijury.jury.schedule import Capacity, Lanes, even_lanes, side_by_side
from verijury.jury.strategies import Slice
from verijury.process.meter import interruptible


@dataclass
class Plans:
    """With the option `explain`, the first plan that was made for each property."""

    by_property: dict[str, Plan] = field(default_factory=dict)


def arranged(language: Language[Any], members: Mapping[str, Actor], task: Task, cores: int, context: Context) -> Actor:
    """The members as one actor, which adds their runs to the artifact `outcome`."""
    options, budget = context.workspace.options, context.budget
    capacity = Capacity(cores, is_cpu_bound=options.cpu_time is not None and options.cpu_time <= options.time)
    why_not_selected = None
    if _selects(language, members, task, capacity, context):
        from verijury.jury.selection import as_jury

        plan = _selected(members, task, cores, context)
        if isinstance(plan, Plan):
            _explain(plan, task, context)
            return as_jury(plan, members, min(budget.wall_left, budget.cpu_left / len(plan.lanes)))
        why_not_selected = plan
    jurors = list(members.values())
    match options.strategy:
        case "sequence":
            name, lanes = "sequence", [strategies.equal_slices(jurors)]
            jury = strategies.sequence(lanes[0])
        case "race":
            name, lanes = "race", [[Slice(juror)] for juror in jurors]
            jury = strategies.race(jurors)
        case "ensemble":
            name, lanes = "ensemble", even_lanes(jurors, Capacity(cores, is_cpu_bound=False))
            jury = strategies.ensemble(jurors, cores)
        case _:
            name = "the fixed schedule"
            lanes = language.schedule(members, capacity) if len(jurors) > 1 else [[Slice(jurors[0])]]
            jury = side_by_side(lanes)
    _explain(Plan(name, _in_seconds(lanes, budget.left), note=why_not_selected), task, context)
    return jurors[0] if len(jurors) == 1 else jury


def _selects(
    language: Language[Any], members: Mapping[str, Actor], task: Task, capacity: Capacity, context: Context
) -> bool:
    options = context.workspace.options
    if len(members) == 1:
        return False
    if options.selects():
        return True
    seconds = min(options.time, options.cpu_time or options.time)
    is_one_lane = options.strategy == "auto" and capacity.lanes == 1
    return is_one_lane and language.is_planned_by_the_model(task, members, seconds)


def _selected(members: Mapping[str, Actor], task: Task, cores: int, context: Context) -> Plan | str:
    """The model's plan, or why it has none. Only a user who asked for selection is told."""
    from verijury.jury.selection import model_file, planned

    options = context.workspace.options
    try:
        with interruptible(context.budget):
            plan = planned(model_file(options.model), task, list(members), context, cores if options.selects() else 1)
    except Undecided as undecided:
        plan = f"the task could not be described ({undecided.detail})"
    note = plan if isinstance(plan, str) else plan.note
    if note and options.selects():
        context.observer(Notice(f"Selection: {note}."))
    return plan


def _explain(plan: Plan, task: Task, context: Context) -> None:
    if context.workspace.options.explain:
        context.workspace.state(Plans).by_property.setdefault(task.property_name, plan)


def _in_seconds(lanes: Lanes, seconds: float) -> tuple[Lane, ...]:
    return tuple(_lane_in_seconds(lane, seconds) for lane in lanes)


def _lane_in_seconds(slices: Sequence[Slice], left: float) -> Lane:
    """The seconds are those that each turn has if all before it use theirs up."""
    turns = []
    for actor, share, most, *_ in slices:
        if share == 1 and most == REST:
            turns.append(Turn(actor.name, REST))
        else:
            turns.append(Turn(actor.name, min(most, share * left)))
            left -= turns[-1].seconds
    return tuple(turns)
