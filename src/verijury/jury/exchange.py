"""How a language's tasks and answers travel through a composition, whose actors hand files to each other."""

from dataclasses import replace
from typing import Generic, NamedTuple, TypeVar

from verijury.compose.artifacts import Program, Specification
from verijury.core.actor import Context
from verijury.core.evidence import Counterexample, Overruled, Proof
from verijury.core.options import BaseOptions
from verijury.core.outcome import Run
from verijury.core.task import Task
from verijury.core.verdict import Reason, Undecided
from verijury.jury.external import Reply, unchecked

T = TypeVar("T", bound=Task)


class Restated(NamedTuple):
    """A task as a composition is given it. What its members leave unsaid is as in the `options`."""

    program: Program
    specification: Specification
    options: BaseOptions


class Exchange(Generic[T]):
    """As it stands, it is for a language without property files and witnesses."""

    #: The properties on which a composition can serve as a verifier. None stands for all.
    properties: tuple[str, ...] | None = None

    def restate(self, task: T, context: Context) -> Restated:
        """Raises `Undecided` if the artifacts cannot say all that the task does."""
        program = Program(task.path) if task.content is None else Program(content=task.content, name=task.path.name)
        return Restated(program, Specification(), replace(context.workspace.options, property=task.property_name))

    def is_faithful(self, restated: T, task: T) -> bool:
        """Whether the task that members load from what `restate` gave is the same, so that its evidence counts."""
        return True

    def check_stands_for(self, proved: Task, task: T) -> None:
        """Raises `Undecided` unless a proof of another task, such as a transformed program, may go on to `checked`."""
        raise Undecided(Reason.GUARD, "its proof is about another program or another property")

    def checked(self, name: str, reply: Reply, task: T, context: Context) -> Proof | Counterexample | Overruled:
        """The evidence for a verdict with no run on this task behind it. It counts like that of an external tool."""
        return unchecked(name, reply, task.language)

    def witness(self, task: T, run: Run) -> bytes:
        """That of the run's answer. It is empty if there is none."""
        return b""
