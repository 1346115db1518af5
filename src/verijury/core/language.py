"""What a language contributes. Everything else is written once and knows no language."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Hashable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, Generic, NamedTuple, TypeVar

from verijury.core.actor import Context
from verijury.core.description import Description
from verijury.core.errors import InputError, UsageError
from verijury.core.events import Observer
from verijury.core.evidence import Counterexample, Overruled, Proof
from verijury.core.options import PROJECT_OPTIONS, Options
from verijury.core.verdict import Reason, Undecided, Verdict
from verijury.core.workspace import Sharing

if TYPE_CHECKING:
    from verijury.core.mutation import Mutable


class Task(Sharing):
    """One question about one program, ready to be verified. Each language has a subclass."""

    property_name = ""
    language = "C"

    def fingerprint(self) -> bytes | None:
        """All that the answer depends on, but for options and tools. Without one, no answer is cached."""
        return None

    def description(self) -> Description:
        return Description()

    def warnings(self, context: Context) -> list[str]:
        """What the user should know of it, whatever the verdict."""
        return []

    def fitting(self, verifiers: "Sequence[Verifier[Any]]", options: Options) -> "Sequence[Verifier[Any]]":
        """Those of a jury that are worth running on it, in the order in which to try them."""
        return verifiers

    def check_read(self) -> None:
        """Raises `InputError` if a verifier has found the file to be at fault."""


class JointTask(Task):
    """Several properties of one model, which a verifier decides in one go."""

    def __init__(self, asked: Sequence[str]) -> None:
        super().__init__()
        self.asked = tuple(asked)
        #: Whether a verifier may stop at the first failure.
        self.is_one_enough = False
        self.property_name = self.language


T = TypeVar("T", bound=Task)
Finding = Proof | Counterexample | Undecided


class Verifier(ABC, Generic[T]):
    """An adapter: it builds commands and reads their output, and keeps no state."""

    name: str
    #: That of the tasks that it takes.
    language = "C"
    #: The entry of the tool catalogue that it runs, if it runs one.
    tool: str | None = None
    #: The entries that it uses too, where they are installed.
    other_tools: tuple[str, ...] = ()
    #: Whether it can answer true.
    proves = True
    #: The properties that it can decide.
    properties: tuple[str, ...] = ("unreach-call",)
    #: The verdicts that it says it can give, which the conformance suite then asks of it on trivial programs.
    promises: tuple[Verdict, ...] = ()
    #: The names that `configured` takes.
    parameters: tuple[str, ...] = ()

    def absence(self) -> Undecided | None:
        """Why it cannot run on this machine, if it lacks something other than its `tool`."""
        return None

    def prepare(self, options: Options, observer: Observer) -> None:
        """Get what it needs before the clock starts."""

    def warm_up(self, context: Context) -> None:
        """Start what lasts from task to task, so that no turn has to pay for it."""

    def configured(self, parameters: Mapping[str, object]) -> "Verifier[T]":
        """The same verifier with other values for some of its parameters. Raises `UsageError`."""
        raise UsageError(f"{self.name} has no parameter {next(iter(parameters))!r}")

    @abstractmethod
    def verify(self, task: T, context: Context) -> Proof | Counterexample | Overruled:
        """A proof that passed its guards, or an alarm that no replay refuted. Else raises `Undecided`."""


class JointVerifier(Verifier[T]):
    """One for a `JointTask`."""

    def verify(self, task: T, context: Context) -> Proof | Counterexample | Overruled:
        raise Undecided(Reason.UNSUPPORTED, f"it takes only {self.language}", "")

    @abstractmethod
    def verify_all(
        self, task: T, names: Sequence[str], proved: Sequence[str], context: Context
    ) -> Iterator[tuple[str, Finding]]:
        """What it finds on the properties `names`, given that others are `proved`. A later finding replaces an earlier.

        If it raises `Undecided`, that is the finding on the rest.
        """


class Question(NamedTuple, Generic[T]):
    """What a file and the options ask, known before any tool runs."""

    property: str
    #: Entries of the tool catalogue that it needs besides verifiers.
    needs: tuple[str, ...]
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
    needs: tuple[str, ...] = ()
    #: False if the file lists its properties, and this is not among them.
    is_asked: bool = True
    #: The option `property` that asks just this, if the file would ask more.
    narrowed: str | None = None


class Language(ABC, Generic[T]):
    name: str
    suffixes: tuple[str, ...]
    #: Those that tend to answer soonest come first.
    verifiers: tuple[Verifier[T], ...]

    @abstractmethod
    def ask(self, path: Path, options: Options) -> Question[T]:
        """Raises `InputError` or `UsageError`."""

    def ask_all(self, path: Path, options: Options) -> list[Question[T]]:
        """A question for each property that `verify` is to decide."""
        return [self.ask(path, options)]

    @abstractmethod
    def survey(self, path: Path, options: Options) -> Survey:
        """Raises what `ask` raises."""

    def describe(self, path: Path, options: Options, context: Context) -> Description:
        """That of the loaded task. A language may give it at less cost, and for a file that cannot be verified."""
        return self.ask_all(path, options)[0].load(context.workspace.scratch, context).description()

    def refuse_project_options(self, path: Path, options: Options, but: Sequence[str] = ()) -> None:
        if flag := next((one for one in PROJECT_OPTIONS if getattr(options, one) and one not in but), None):
            raise InputError(f"--{flag.replace('_', '-')} does not apply to {self.name}", str(path))

    def mutable(self, path: Path, options: Options, of_assertions: bool) -> "Mutable":
        """The task as a subject of mutation. `of_assertions` allows changes to its properties too."""
        raise InputError(f"there are no mutation operators for {self.name}", str(path))

    def tasks_among(self, files: list[Path]) -> list[Path]:
        """Of files with its suffixes that a search has found, those that are tasks of their own."""
        return files
