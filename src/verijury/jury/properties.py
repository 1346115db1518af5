"""Sharing the time of a run among the properties of one program."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

from verijury.core.actor import Context
from verijury.core.events import Asked
from verijury.core.outcome import Outcome, Run
from verijury.core.task import JointTask, Task
from verijury.core.verdict import Reason, Undecided, Verdict
from verijury.jury.consult import consult, opening, without_a_task
from verijury.jury.language import Language
from verijury.jury.verifier import Verifier

#: Once a failure is confirmed, each further property gets at most so many seconds of CPU time.
_AFTER_A_FAILURE = 5.0
#: A second round starts only if the time that is left is this share of the time that was used. Less would end no sooner
#: than the first round did.
_WORTH_A_ROUND = 0.2


def consult_on_each(
    language: Language[Any], verifiers: Sequence[Verifier[Any]], tasks: Mapping[str, Task | Undecided], context: Context
) -> tuple[Run, ...]:
    """The runs on each property, which they name. In the place of a task may stand the reason for having none.

    Each property has an equal share of the time that is left. Those that run out of it share what remains.
    """
    first = next(iter(tasks.values()))
    if isinstance(first, JointTask):
        places = {name: index for index, name in enumerate(first.asked)}
        runs = [_if_it_counts(run, first) for run in consult(language, verifiers, first, context).runs]
        return tuple(sorted(runs, key=lambda run: places[run.property_name or ""]))
    outcomes = dict.fromkeys(tasks, Outcome())

    def has_failed() -> bool:
        return any(outcome.confirmed for outcome in outcomes.values())

    def hold_round(names: Sequence[str]) -> None:
        for index, name in enumerate(names):
            turn = context
            if len(tasks) > 1:
                context.observer(Asked(name))
                seconds = _AFTER_A_FAILURE if has_failed() else math.inf
                turn = context.within(context.budget.part(seconds, share=1 / (len(names) - index)))
            if isinstance(task := tasks[name], Undecided):
                outcomes[name] += without_a_task(verifiers, task)
            else:
                outcomes[name] += consult(language, verifiers, task, turn)

    for name, task in tasks.items():
        if isinstance(task, Task):
            outcomes[name] = opening(language, verifiers, task, context)
    hold_round([name for name, outcome in outcomes.items() if not _is_answered(outcome)])
    if len(tasks) > 1 and not has_failed() and context.budget.left >= _WORTH_A_ROUND * context.budget.wall_time:
        hold_round([name for name, outcome in outcomes.items() if _ran_out_of_time(outcome)])
    return tuple(
        replace(_if_it_counts(run, tasks[name]), property_name=name)
        for name, outcome in outcomes.items()
        for run in outcome.runs
    )


def _is_answered(outcome: Outcome) -> bool:
    return outcome.settled or any(run.hint and run.hint.is_final for run in outcome.runs)


def _ran_out_of_time(outcome: Outcome) -> bool:
    return (
        outcome.verdict is Verdict.UNKNOWN
        and not _is_answered(outcome)
        and any(run.reason is Reason.TIMEOUT for run in outcome.runs)
    )


def _if_it_counts(run: Run, task: Task | Undecided) -> Run:
    """A proof counts only if the verifiers saw all that the source claims. This holds for plug-ins and tools alike."""
    doubt = task.unchecked() if isinstance(task, Task) else None
    if doubt is None or run.verdict is not Verdict.TRUE:
        return run
    return replace(
        run, verdict=Verdict.UNKNOWN, proof=None, reason=doubt.reason, detail=doubt.detail, advice=doubt.advice
    )
