"""What a file asks, which is known before any tool runs, and loading that as a task."""

from collections.abc import Callable, Hashable
from pathlib import Path
from typing import Any, Generic, NamedTuple, TypeVar

from verijury.core.actor import Context
from verijury.core.sharing import Memo
from verijury.core.task import Task
from verijury.core.verdict import Undecided, Verdict
from verijury.process.meter import interruptible
from verijury.process.pool import scratch_folder
from verijury.tools.tool import Tool

T = TypeVar("T", bound=Task)
_TASKS = Memo[Hashable, Task]()


class Question(NamedTuple, Generic[T]):
    property: str
    #: The tools that it needs besides verifiers.
    needs: tuple[Tool, ...]
    #: Given a scratch folder, the task. Raises `InputError` if the file is at fault, else `Undecided`.
    load: Callable[[Path, Context], T]
    #: Equal for questions that load to the same task.
    identity: Hashable
    #: Gives what the task's `fingerprint` stands for, at less cost than loading it.
    fingerprint: Callable[[Context], bytes] | None = None


class Survey(NamedTuple):
    """What a benchmark knows of a task. No verifier is given it."""

    #: The property, with whatever else makes this another question than the file's own.
    property: str
    expected: Verdict | None
    #: Every file that loading the task may read, but for the system's.
    files: tuple[Path, ...]
    #: Changes whenever the answer may, and does not depend on where the files are.
    digest: str
    needs: tuple[Tool, ...] = ()
    #: False if the file lists its properties, and this is not among them.
    is_asked: bool = True
    #: The option `property` that asks just this, if the file would ask more.
    narrowed: str | None = None


def loaded(question: Question[Any], context: Context) -> Task:
    """The same task for all the actors of a run. Raises `InputError` if the file is at fault, else `Undecided`."""
    workspace = context.workspace

    def load() -> Task:
        with interruptible(context.budget):
            folder = workspace.cleanup.enter_context(scratch_folder(workspace.scratch))
            task: Task = question.load(folder, context)
        return task

    return workspace.once(_TASKS, question.identity, context.budget, load)


def loaded_or_undecided(question: Question[Any], context: Context) -> Task | Undecided:
    """The task, or the reason that each verifier will give for having no verdict. Raises `InputError`."""
    try:
        return loaded(question, context)
    except Undecided as undecided:
        return undecided
