"""Putting one loaded task to some verifiers."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from typing import Any

from verijury.compose.perform import perform
from verijury.core.actor import Context
from verijury.core.budget import Budget
from verijury.core.outcome import JointOutcome, Outcome, Run
from verijury.core.task import JointTask, Task
from verijury.core.verdict import Reason, Undecided
from verijury.jury.juror import Juror
from verijury.jury.language import Language
from verijury.jury.planning import arranged
from verijury.jury.verifier import Verifier
from verijury.process.meter import interruptible
from verijury.process.processors import available_cores, some_processors


def consult(
    language: Language[Any], verifiers: Sequence[Verifier[Any]], task: Task, context: Context, traced: bool = True
) -> Outcome:
    """Each verifier has a run in the outcome, unless it was not needed. `traced` makes the jury a step of the trace."""
    options = context.workspace.options
    # In an abandoned run no verifier has a turn, and each says why.
    with suppress(Undecided), interruptible(context.budget):
        verifiers = language.fitting(task, verifiers, options)
    start = outcome_on(task)
    present = []
    absent: list[Run] = []
    for verifier in verifiers:
        if hindrance := _unfit(verifier, task) or verifier.absence():
            absent += [Run.of(verifier.name, hindrance, name) for name in _parts(start)]
        else:
            present.append(verifier)
    if not present:
        return outcome_on(task, absent)
    present[0].warm_up(context)
    available = available_cores()
    cores = min(options.cores or available, available)
    if options.strategy == "race" and cores < min(len(present), available):
        context = context._replace(cpus=some_processors(cores))
    jurors = {verifier.name: Juror(verifier, thorough=options.strategy == "ensemble") for verifier in present}
    jury = arranged(language, jurors, task, cores, context)
    given = {"task": task, "outcome": start}
    outcome: Outcome = (perform(jury, given, context) if traced else jury.act(given, context))["outcome"]
    return outcome_on(task, [*outcome.runs, *_unheard(list(jurors), outcome, context.budget), *absent])


def opening(language: Language[Any], verifiers: Sequence[Verifier[Any]], task: Task, context: Context) -> Outcome:
    """The run that comes before the jury's, if the language has one for this task."""
    opener = language.opening(task, verifiers) if context.workspace.options.strategy == "auto" else None
    if opener is None or _unfit(opener, task) or opener.absence():
        return Outcome()
    outcome: Outcome = Juror(opener).act({"task": task, "outcome": Outcome()}, context)["outcome"]
    return outcome


def outcome_on(task: Task, runs: Sequence[Run] = ()) -> Outcome:
    return JointOutcome(tuple(runs), task.asked) if isinstance(task, JointTask) else Outcome(tuple(runs))


def without_a_task(verifiers: Sequence[Verifier[Any]], cause: Undecided) -> Outcome:
    """The outcome if the task could not be loaded. A verifier that is not installed says so, after the others."""
    absences = {verifier.name: verifier.absence() for verifier in verifiers}
    present = [Run.of(name, cause) for name, absence in absences.items() if absence is None]
    absent = [Run.of(name, absence) for name, absence in absences.items() if absence is not None]
    return Outcome((*present, *absent))


def _parts(outcome: Outcome) -> Mapping[Any, Outcome]:
    """By the property that their runs name. Those on a task with one property name none yet."""
    return outcome.parts if isinstance(outcome, JointOutcome) else {None: outcome}


def _unfit(verifier: Verifier[Any], task: Task) -> Undecided | None:
    if verifier.language != task.language:
        return Undecided(Reason.UNSUPPORTED, f"it does not take {task.language}", "")
    if verifier.properties is not None and task.property_name not in verifier.properties:
        return Undecided(Reason.UNSUPPORTED, f"it does not decide {task.property_name}", "")
    return None


def _unheard(jurors: Sequence[str], outcome: Outcome, budget: Budget) -> list[Run]:
    """A run for each member that had no turn on a property that is not settled."""
    if (abandoned := budget.abandoned) and abandoned.reason is Reason.OUT_OF_MEMORY:
        no_turn = abandoned
    else:
        no_turn = Undecided(Reason.CANCELLED if budget.left else Reason.TIMEOUT, "it had no turn")
    runs = []
    for name, part in _parts(outcome).items():
        if not part.settled:
            heard = {run.verifier for run in part.runs}
            runs += [Run.of(juror, no_turn, name) for juror in jurors if juror not in heard]
    return runs
