"""External tools: verifiers that users add, for which Verijury has no adapter of its own."""

import copy
from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple, Self, TypeVar

from verijury.core.actor import Context
from verijury.core.errors import UsageError
from verijury.core.events import Observer
from verijury.core.evidence import Counterexample, Proof
from verijury.core.options import BaseOptions
from verijury.core.task import Task
from verijury.core.verdict import Reason, Undecided, Verdict
from verijury.jury.verifier import Verifier
from verijury.process.pool import scratch_folder

T = TypeVar("T", bound=Task)


class Job(NamedTuple):
    """What an external tool is to verify. The files have neutral names, so that no tool can go by a task's name.

    `property` is a file that states the property. `data_model` and `error_function` are empty unless the program is C.
    """

    folder: Path
    program: Path
    property: Path
    data_model: str
    error_function: str
    property_name: str = ""


class Reply(NamedTuple):
    """A tool's word on whether the property holds, and the witness that it wrote."""

    holds: bool
    witness: bytes = b""


class Outsider(ABC):
    """An external tool. It is only asked, and the task's language decides what its word is worth."""

    name: str
    #: The language that it reads. None stands for C.
    language: str | None = None
    #: These three are as in `Verifier`.
    proves = True
    promises: tuple[Verdict, ...] = ()
    parameters: tuple[str, ...] = ()
    #: The fields of a `Job` that reach the tool. Its proof does not count where it depends on another.
    told: frozenset[str] = frozenset(Job._fields)
    #: The data models for which its proofs count, if that does not follow from `told`.
    data_models: Sequence[str] | None = None
    #: For a tool that knows nothing of SV-COMP's conventions: its statements that fail, and that end a run.
    fail: str | None = None
    stop: str | None = None
    #: The words of its command, or its module, which may show the prover that it is built on.
    origin: tuple[str, ...] = ()

    @abstractmethod
    def ask(self, job: Job, context: Context) -> Reply:
        """Run the tool. Raises `Undecided` if it has no verdict."""

    def absence(self) -> Undecided | None:
        return None

    def versions(self) -> list[str]:
        return []

    def prepare(self, options: BaseOptions, observer: Observer) -> None:  # noqa: B027
        """Get what it needs before the clock starts."""

    def configured(self, parameters: Mapping[str, object]) -> "Outsider":
        raise UsageError(f"{self.name} has no parameter {next(iter(parameters))!r}")


class Adapter(Verifier[T]):
    """The verifier that stands for an external tool in a jury. A subclass checks the tool's answers."""

    def __init__(self, outsider: Outsider) -> None:
        self.outsider = outsider
        self.name = outsider.name
        self.proves = outsider.proves
        self.promises = outsider.promises
        self.parameters = outsider.parameters

    @property
    def is_own(self) -> bool:
        return type(self.outsider).__module__.startswith("verijury.")

    def absence(self) -> Undecided | None:
        return self.outsider.absence()

    def versions(self) -> list[str]:
        return self.outsider.versions()

    def prepare(self, options: BaseOptions, observer: Observer) -> None:
        self.outsider.prepare(options, observer)

    def configured(self, parameters: Mapping[str, object]) -> Self:
        changed = copy.copy(self)
        changed.outsider = self.outsider.configured(parameters)
        return changed

    def ask(self, job: Job, context: Context) -> Reply:
        """The tool's reply. It comes from users' code, so its type is checked."""
        reply = self.outsider.ask(job, context)
        if not (isinstance(reply, Reply) and isinstance(reply.holds, bool) and isinstance(reply.witness, bytes)):
            raise Undecided(Reason.CRASH, f"its adapter must give a Reply of a bool and bytes, not {reply!r}"[:200])
        return reply


class UncheckedAdapter(Adapter[Task]):
    """For a language that cannot check an external tool. A proof names the tool, and an alarm is never confirmed."""

    def __init__(self, outsider: Outsider, language: str, source: Callable[[Task], bytes], has_one_property: bool):
        super().__init__(outsider)
        self.language = language
        self._source = source
        self._has_one_property = has_one_property

    def verify(self, task: Task, context: Context) -> Proof | Counterexample:
        if not (self._has_one_property or self.outsider.told & {"property", "property_name"}):
            # Neither answer would say which of the properties it is about.
            advice = "use {property_name} in its description"
            raise Undecided(Reason.GUARD, f"it is not told that the property is {task.property_name}", advice)
        with scratch_folder(context.workspace.scratch) as folder:
            program = folder / f"program{task.path.suffix.lower()}"
            program.write_bytes(self._source(task))
            statement = folder / "property.txt"
            statement.write_text(f"{task.property_name}\n")
            reply = self.ask(Job(folder, program, statement, "", "", task.property_name), context)
        return unchecked(self.name, reply, self.language)


def unchecked(name: str, reply: Reply, language: str) -> Proof | Counterexample:
    """The evidence for an answer that Verijury can only pass on."""
    if reply.holds:
        return Proof("its own method", (f"{name} is sound as it was set up",))
    return Counterexample(note=f"the alarm of an external tool is not replayed for {language}")
