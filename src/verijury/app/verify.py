"""Verifying one task."""

import math
import os
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from verijury.app.cases import loaded
from verijury.app.jury import consult, plans
from verijury.app.members import check_fit, chosen_members
from verijury.app.provide import provide
from verijury.app.registry import language_of
from verijury.app.result import Result
from verijury.app.setting import setting
from verijury.app.sources import Linked, linked_files, quotable_files
from verijury.c.compiled import compiled
from verijury.c.task import CTask
from verijury.core.actor import Context
from verijury.core.events import Asked, Notice, Observer, ignore
from verijury.core.language import JointTask, Question, Task, Verifier
from verijury.core.options import Options
from verijury.core.outcome import Outcome, Run
from verijury.core.verdict import Reason, Undecided, Verdict
from verijury.process.meter import interruptible

#: Once a failure is confirmed, each further property gets at most so many seconds of CPU time.
_AFTER_A_FAILURE = 5.0


def verify(
    task: str | os.PathLike[str], options: Options | None = None, *, observer: Observer = ignore, **changes: Any
) -> Result:
    """Put a task to the jury. Keyword arguments are fields of `Options`, and override those of `options`.

    Raises `InputError` or `UsageError` if nothing could be verified. A missing, broken or slow verifier is
    never an error: it is a run with the verdict `unknown`.
    """
    options = replace(options or Options(), **changes)
    path = Path(task)
    language = language_of(path)
    verifiers = chosen_members(language, options)
    check_fit(language, verifiers, path)
    questions = language.ask_all(path, options)
    provide({need for question in questions for need in question.needs}, verifiers, options, observer)
    if options.model is not None and not options.selects():
        observer(Notice(f"The model is not used, as the strategy is {options.strategy}."))
    learns = options.learn or options.profile is not None
    with setting(options, path, observer) as context:
        cache = None
        if options.selects():
            from verijury.app.learning.select import model_file
            from verijury.learn.models.stored import read_model

            read_model(model_file(options.model))
        if options.cache and not (options.explain or learns):
            from verijury.app.cache import Answer, Cache

            cache = Cache([_fingerprint(question, context) for question in questions], verifiers, options)
        recalled = cache and cache.recall()
        needed = [question for question in questions if not (recalled and question.fingerprint)]
        tasks = {question.property: ready(question, context) for question in needed}
        joint = [one for one in tasks.values() if isinstance(one, JointTask)]
        read = [one for one in tasks.values() if isinstance(one, Task)]
        remarks = tuple(warning for one in read for warning in _warnings(one, context))
        runs = recalled.runs if recalled else consult_on_each(verifiers, tasks, context)
        for one in read:
            one.check_read()
        sources = compiled(context)
    linked = linked_files(options, sources, path)
    called = recalled.called if recalled else _called(linked, read)
    result = Result(
        runs,
        task=os.fspath(task),
        property_name=", ".join(joint[0].asked if joint else (question.property for question in questions)),
        remarks=remarks,
        cpu_time=context.budget.cpu_time,
        wall_time=context.budget.wall_time,
        memory=context.budget.peak_memory,
        function=options.function,
        cached=bool(recalled),
        configuration=_configuration(options),
        linked=tuple(Linked(file, None if called is None else file in called) for file in linked),
        quotable=quotable_files(path, options, sources.files),
        plans=plans(context),
        subjects={name: subject for name, one in tasks.items() if (subject := getattr(one, "subject", None))},
    )
    if cache and not recalled and result.settled:
        cache.keep(Answer(runs, called))
    if learns:
        from verijury.app.learning.observe import learn_from

        learn_from(
            result.task + f" {options.function}" * bool(options.function), runs, tasks, options.profile, observer
        )
    return result


def _called(linked: Sequence[str], tasks: Sequence[Task]) -> list[str] | None:
    programs = [task for task in tasks if isinstance(task, CTask)]
    return sorted(programs[0].called_among(linked)) if programs and linked else None


def _configuration(options: Options) -> tuple[str, ...]:
    if options.compile_commands is None:
        return ()
    from verijury.c.project.database import database_at

    return (str(database_at(options.compile_commands)),)


def _fingerprint(question: Question[Any], context: Context) -> bytes | None:
    try:
        with interruptible(context.budget):
            return question.fingerprint(context) if question.fingerprint else loaded(question, context).fingerprint()
    except Undecided:
        return None


def _warnings(task: Task, context: Context) -> list[str]:
    try:
        with interruptible(context.budget):
            return task.warnings(context)
    except Undecided as why:
        return [f"the search for warnings did not end ({why.detail})"]


def ready(question: Question[Any], context: Context) -> Task | Undecided:
    try:
        return loaded(question, context)
    except Undecided as why:
        return why


def consult_on_each(
    verifiers: Sequence[Verifier[Any]], tasks: Mapping[str, Task | Undecided], context: Context
) -> tuple[Run, ...]:
    """Each property has an equal share of the time that is left. Those that run out of it share what remains."""
    if isinstance(joint := next(iter(tasks.values())), JointTask):
        places = {name: index for index, name in enumerate(joint.asked)}
        return tuple(sorted(consult(verifiers, joint, context).runs, key=lambda run: places[run.property_name or ""]))
    outcomes: dict[str, Outcome] = {}
    waiting = list(tasks)
    for is_last in (False, True):
        for index, name in enumerate(waiting):
            has_failed = any(outcome.confirmed for outcome in outcomes.values())
            part = context.budget.part(_AFTER_A_FAILURE if has_failed else math.inf, 1 / (len(waiting) - index))
            if len(tasks) > 1:
                context.observer(Asked(name))
            own = context._replace(budget=part) if len(tasks) > 1 else context
            outcomes[name] = outcomes.get(name, Outcome()) + consult(verifiers, tasks[name], own)
        late = (name for name in waiting if any(run.reason is Reason.TIMEOUT for run in outcomes[name].runs))
        waiting = [name for name in late if outcomes[name].verdict is Verdict.UNKNOWN]
        if (
            is_last
            or len(tasks) == 1
            or context.budget.left < 0.2 * context.budget.wall_time
            or any(o.confirmed for o in outcomes.values())
        ):
            break
    return tuple(
        replace(_covering(run, tasks[name]), property_name=name)
        for name, outcome in outcomes.items()
        for run in outcome.runs
    )


def _covering(run: Run, task: Task | Undecided) -> Run:
    """A proof counts only if the verifiers saw all that the source claims. This holds for plug-ins and tools alike."""
    doubt = task.unchecked() if isinstance(task, CTask) else None
    if doubt is None or run.verdict is not Verdict.TRUE:
        return run
    return replace(
        run, verdict=Verdict.UNKNOWN, proof=None, reason=doubt.reason, detail=doubt.detail, advice=doubt.advice
    )
