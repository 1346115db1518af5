"""Loading each task once for all the actors of a run, and remembering what they answered about it."""

from typing import Any

from verijury.core.actor import Context
from verijury.core.language import Question, Task
from verijury.core.outcome import Run
from verijury.process.meter import interruptible
from verijury.process.pool import scratch_folder


def loaded(question: Question[Any], context: Context) -> Task:
    """Raises `InputError` if the file is at fault, else `Undecided`."""
    workspace = context.workspace

    def load() -> Task:
        with interruptible(context.budget):
            task: Task = question.load(workspace.cleanup.enter_context(scratch_folder(workspace.scratch)), context)
        return task

    return workspace.shared(("task", question.identity), context.budget, load)


def runs_on(task: Task, context: Context) -> list[Run]:
    """Every run that an actor has made on the task, including those that a composition then passed over."""
    return task.shared("runs", context.budget, list)
