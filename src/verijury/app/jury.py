"""Putting a loaded task to some verifiers, by the strategy of the options."""

import os
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Any

from verijury.app.auto import auto
from verijury.app.members import built_in
from verijury.c.properties import UNREACH
from verijury.compose import strategies
from verijury.compose.juror import Juror, undecided_run
from verijury.compose.perform import perform
from verijury.core.actor import Actor, Context
from verijury.core.budget import Budget
from verijury.core.events import Notice
from verijury.core.language import JointTask, Task, Verifier
from verijury.core.options import Options
from verijury.core.outcome import JointOutcome, Outcome, Run
from verijury.core.plan import Plan
from verijury.core.verdict import Reason, Undecided
from verijury.process.meter import interruptible
from verijury.tools.find import absence

_MODEL_SECONDS = 15


def consult(
    verifiers: Sequence[Verifier[Any]], task: Task | Undecided, context: Context, traced: bool = True
) -> Outcome:
    """Each verifier has a run in the outcome, unless it was not needed. `task` may be the reason for having none."""
    options = context.workspace.options
    if not isinstance(task, Undecided):
        # In an abandoned run no verifier has a turn, and each says why.
        with suppress(Undecided), interruptible(context.budget):
            verifiers = task.fitting(verifiers, options)
    lacks = {verifier: _unfit(verifier, task) or absence(verifier) for verifier in verifiers}
    present = [verifier for verifier, why in lacks.items() if why is None]
    asked: Sequence[str | None] = task.asked if isinstance(task, JointTask) else [None]
    absent = tuple(_undecided(verifier.name, why, name) for verifier, why in lacks.items() if why for name in asked)
    if isinstance(task, Undecided):
        return Outcome(tuple(undecided_run(verifier.name, task) for verifier in present) + absent)
    if not present:
        return Outcome(absent)
    present[0].warm_up(context)
    available = sorted(os.sched_getaffinity(0))
    cores = min(options.cores or len(available), len(available))
    if options.strategy == "race" and cores < min(len(present), len(available)):
        context = context._replace(cpus=some_processors(cores))
    jurors = {verifier.name: Juror(verifier, options.strategy == "ensemble") for verifier in present}
    jury = _jury(jurors, task, context, cores)
    given = {"task": task, "outcome": JointOutcome((), task.asked) if isinstance(task, JointTask) else Outcome()}
    outcome: Outcome = (perform(jury, given, context) if traced else jury.act(given, context))["outcome"]
    parts: Mapping[Any, Outcome] = outcome.parts if isinstance(outcome, JointOutcome) else {None: outcome}
    unheard = (
        _undecided(juror, _no_turn(context.budget), name)
        for name, part in parts.items()
        for juror in jurors
        if not part.settled and all(run.verifier != juror for run in part.runs)
    )
    return Outcome((*outcome.runs, *unheard, *absent))


def _no_turn(budget: Budget) -> Undecided:
    if (why := budget.abandoned) and why.reason is Reason.OUT_OF_MEMORY:
        return why
    return Undecided(Reason.CANCELLED if budget.left else Reason.TIMEOUT, "it had no turn")


def _undecided(verifier: str, why: Undecided, property_name: str | None) -> Run:
    return replace(undecided_run(verifier, why), property_name=property_name)


def _unfit(verifier: Verifier[Any], task: Task | Undecided) -> Undecided | None:
    if isinstance(task, Undecided):
        return None
    if verifier.language != task.language:
        return Undecided(Reason.UNSUPPORTED, f"it does not take {task.language}", "")
    if isinstance(task, JointTask) or task.property_name in verifier.properties:
        return None
    return Undecided(Reason.UNSUPPORTED, f"it does not decide {task.property_name}", "")


def some_processors(cores: int) -> frozenset[int]:
    """Processors for members that outnumber the cores. The pid spreads concurrent runs over them."""
    available = sorted(os.sched_getaffinity(0))
    return frozenset(available[(os.getpid() + i) % len(available)] for i in range(min(cores, len(available))))


def plans(context: Context) -> dict[str, Plan]:
    """With the option `explain`, the first plan that was made for each property."""
    return context.workspace.shared("plans", context.budget, dict)


def _is_as_measured(members: Mapping[str, Actor], task: Task, options: Options, has_one_lane: bool) -> bool:
    """Whether `auto` is in the case in which the shipped model was measured to beat the fixed schedule."""
    is_short = min(options.time, options.cpu_time or options.time) <= _MODEL_SECONDS
    fits = task.property_name == UNREACH and members.keys() <= built_in().keys()
    return options.strategy == "auto" and has_one_lane and is_short and fits


def _jury(members: Mapping[str, Actor], task: Task, context: Context, cores: int) -> Actor:
    options, budget = context.workspace.options, context.budget
    plan: Plan | str | None = None
    cpu_bound = options.cpu_time is not None and options.cpu_time <= options.time
    if len(members) > 1 and (options.selects() or _is_as_measured(members, task, options, cores == 1 or cpu_bound)):
        from verijury.app.learning.select import as_jury, model_file, planned

        lanes = cores if options.selects() else 1
        try:
            with interruptible(budget):
                plan = planned(model_file(options.model), task, list(members), context, lanes)
        except Undecided as why:
            plan = f"the task could not be described ({why.detail})"
        if options.selects() and (note := plan if isinstance(plan, str) else plan.note):
            context.observer(Notice(f"Selection: {note}."))
        if isinstance(plan, Plan):
            if options.explain:
                plans(context).setdefault(task.property_name, plan)
            return as_jury(plan, members, min(budget.wall_left, budget.cpu_left / len(plan.lanes)))
    if options.explain:
        from verijury.app.explain import fixed_plan

        fixed = fixed_plan(members, options.strategy, cores, cpu_bound, budget.left, task.language)
        plans(context).setdefault(task.property_name, fixed._replace(note=plan if isinstance(plan, str) else None))
    jurors = list(members.values())
    if len(jurors) == 1:
        return jurors[0]
    if options.strategy == "sequence":
        return strategies.sequence(strategies.equal_slices(jurors))
    if options.strategy == "race":
        return strategies.race(jurors)
    if options.strategy == "ensemble":
        return strategies.ensemble(jurors, cores)
    return auto(members, cores, cpu_bound, task.language)
