"""Verifying one task."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from verijury.app.cache import Cache, Entry
from verijury.app.members import check_fit, chosen_members
from verijury.app.result import Result
from verijury.app.sources import Linked, quotable_files
from verijury.core.actor import Context
from verijury.core.events import Notice, Observer, ignore
from verijury.core.outcome import JointOutcome
from verijury.core.task import JointTask, Task
from verijury.core.verdict import Undecided
from verijury.jury.language import Language
from verijury.jury.planning import Plans
from verijury.jury.properties import consult_on_each
from verijury.jury.question import Question, loaded_or_undecided
from verijury.jury.session import session
from verijury.process.meter import interruptible
from verijury.registry.languages import Options, language_of
from verijury.registry.tools import provide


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
    provide([need for question in questions for need in question.needs], verifiers, options, observer)
    with session(options, path, observer) as context:
        _check_model(options, observer)
        cache = Cache(language, questions, verifiers, context)
        recalled = cache.recall()
        # A cached answer needs no task, unless the task had to be loaded for its fingerprint anyway.
        needed = [question for question in questions if not (recalled and question.fingerprint)]
        tasks = {question.property: loaded_or_undecided(question, context) for question in needed}
        loaded = {name: task for name, task in tasks.items() if isinstance(task, Task)}
        remarks = tuple(warning for task in loaded.values() for warning in _warnings(task, context))
        runs = recalled.runs if recalled else consult_on_each(language, verifiers, tasks, context)
        for read in loaded.values():
            read.check_read()
        sources = language.sources(path, options, context)
    called = recalled.called if recalled else _called(language, loaded, sources.linked)
    result = Result(
        runs,
        task=os.fspath(task),
        language=language,
        property_name=_asked(questions, loaded),
        remarks=remarks,
        cpu_time=context.budget.cpu_time,
        wall_time=context.budget.wall_time,
        memory=context.budget.peak_memory,
        function=options.function,
        cached=recalled is not None,
        configuration=sources.configuration,
        linked=tuple(Linked(file, None if called is None else file in called) for file in sources.linked),
        quotable=quotable_files(path, sources),
        plans=context.workspace.state(Plans).by_property,
        own_advice=language.advice(JointOutcome(runs), options),
        witnessing={name: writer for name, task in loaded.items() if (writer := language.witnessing(task))},
        faults=tuple(context.workspace.faults),
    )
    if not recalled and result.settled:
        cache.keep(Entry(runs, called))
    if options.learn or options.profile is not None:
        from verijury.app.observe import learn_from

        name = f"{result.task} {options.function}" if options.function else result.task
        learn_from(name, runs, loaded, options.profile, observer)
    return result


def _check_model(options: Options, observer: Observer) -> None:
    """A damaged model is refused even if this task would not need it."""
    if options.selects():
        from verijury.jury.selection import model_file
        from verijury.learn.models.stored import read_model

        read_model(model_file(options.model))
    elif options.model is not None:
        observer(Notice(f"The model is not used, as the strategy is {options.strategy}."))


def _asked(questions: Sequence[Question[Any]], tasks: Mapping[str, Task]) -> str:
    for task in tasks.values():
        if isinstance(task, JointTask):
            return ", ".join(task.asked)
    return ", ".join(question.property for question in questions)


def _called(language: Language[Any], tasks: Mapping[str, Task], linked: Sequence[str]) -> list[str] | None:
    return language.called_among(next(iter(tasks.values())), linked) if tasks and linked else None


def _warnings(task: Task, context: Context) -> list[str]:
    try:
        with interruptible(context.budget):
            return task.warnings(context)
    except Undecided as undecided:
        return [f"the search for warnings did not end ({undecided.detail})"]
