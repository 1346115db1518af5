"""What a language supplies. Everything outside the languages' own packages goes through this interface.

A language must say its `name`, `suffixes` and `verifiers`, and turn a file into questions. All else has a default.
docs/internals/contributing.md walks through an example.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable, Collection, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, Generic, NamedTuple, TypeVar

from verijury.core.actor import Actor, Context
from verijury.core.description import Description
from verijury.core.errors import InputError, NotAsked
from verijury.core.options import BaseOptions, Scope, overlaid
from verijury.core.outcome import Outcome
from verijury.core.task import Task
from verijury.core.verdict import Verdict
from verijury.files.read import read_raw
from verijury.jury.external import Outsider, UncheckedAdapter
from verijury.jury.question import Question, Survey
from verijury.jury.schedule import Capacity, Lanes, even_lanes
from verijury.jury.verifier import Verifier
from verijury.tools.find import status_of
from verijury.tools.status import ToolStatus
from verijury.tools.tool import Tool

if TYPE_CHECKING:
    from verijury.jury.exchange import Exchange
    from verijury.jury.mutable import Mutable
    from verijury.jury.witnessing import Witnessing

T = TypeVar("T", bound=Task)


class Property(NamedTuple):
    name: str
    #: One sentence that holds if the verdict is true. SARIF shows it as the rule.
    statement: str
    #: Whether it is decided when the user names no property.
    is_default: bool = True


class Printout(NamedTuple):
    """A text that `verify --print-NAME` shows in the place of verifying."""

    name: str
    help: str
    #: Why a file of another language has none.
    refusal: str
    #: Given the file, the options, the jury and the folder that the text is meant for. Raises `Undecided`.
    make: Callable[[Path, BaseOptions, Sequence[Verifier[Any]], Path, Context], str]
    #: Whether it runs the tools that the task needs, which are then installed first.
    runs_tools: bool = True


class Sources(NamedTuple):
    """The files that went into a verification, besides the task's own."""

    #: Those that were read. A report quotes only the ones with these `suffixes`, in the project or below these `roots`.
    read: Collection[Path] = ()
    suffixes: tuple[str, ...] = ()
    roots: Collection[Path] = ()
    #: The further sources of the program.
    linked: Sequence[str] = ()
    #: The files that gave flags.
    configuration: tuple[str, ...] = ()


class Probe(NamedTuple):
    """A small task of the conformance suite. `lesson` says what a verifier that gets it wrong has missed."""

    lesson: str
    expected: Verdict
    suffix: str
    source: str
    #: The text of its property file, and its other options.
    specification: str | None = None
    options: Mapping[str, Any] = {}


class Language(ABC, Generic[T]):
    name: str
    #: Those of its files, in lower case.
    suffixes: tuple[str, ...]
    #: Those that tend to answer soonest come first.
    verifiers: tuple[Verifier[T], ...]
    #: Empty if each file names its own.
    properties: tuple[Property, ...] = ()
    #: The external programs that it knows. `verijury tools` lists and installs them.
    tools: tuple[Tool, ...] = ()
    #: The class that declares its options. The methods below get all options, so they begin with `self.options.of`.
    options: type[BaseOptions] = BaseOptions
    printouts: tuple[Printout, ...] = ()
    #: In bytes. A larger file is refused.
    size_limit = 2_000_000

    # Asking

    @abstractmethod
    def ask_all(self, path: Path, options: BaseOptions) -> list[Question[T]]:
        """A question for each property that `verify` is to decide. Raises `InputError` or `UsageError`."""

    def ask(self, path: Path, options: BaseOptions) -> Question[T]:
        """The one question that an actor of a composition is to decide."""
        question, *others = self.ask_all(path, options)
        if others:
            raise NotAsked("an actor decides one property, so name it with --property", str(path))
        return question

    @abstractmethod
    def survey(self, path: Path, options: BaseOptions) -> Survey:
        """What a benchmark stores of the task. Raises what `ask_all` raises."""

    def refuse_foreign_options(self, path: Path, options: BaseOptions) -> None:
        """Raises `InputError` for an option that describes a program of another language, as it would be ignored."""
        own = self.options.flags()
        for name, value in options.given(Scope.FUNCTION, Scope.PROJECT).items():
            if value and name not in own:
                raise InputError(f"--{name.replace('_', '-')} does not apply to {self.name}", str(path))

    def programs(self, files: Sequence[str], given: Mapping[str, Any]) -> list[tuple[str, dict[str, Any]]]:
        """The tasks that its files on a command line make up, each with its options. `given` are the flags."""
        return [(file, dict(given)) for file in files]

    def configured(
        self, path: Path, defaults: Mapping[str, Any], given: Mapping[str, Any], may_search: bool
    ) -> dict[str, Any]:
        """The options of a task, from the flags that were `given` and what a `verijury.toml` says of the program.

        That file serves all the files of a repository, so most of these `defaults` are meant for another language.
        `may_search` allows a look for other files that configure the project.
        """
        own = self.options.flags(Scope.QUESTION)
        return overlaid({name: value for name, value in defaults.items() if name in own}, given)

    def tasks_among(self, files: list[Path]) -> list[Path]:
        """Of files with its suffixes that a search has found, those that are tasks of their own."""
        return files

    # The jury

    def default_jury(self) -> list[Verifier[Any]]:
        """The members if the user names none."""
        return list(self.verifiers)

    def fitting(self, task: T, verifiers: Sequence[Verifier[Any]], options: BaseOptions) -> Sequence[Verifier[Any]]:
        """Those of a jury that are worth running on the task, in the order in which to try them."""
        return verifiers

    def opening(self, task: T, verifiers: Sequence[Verifier[Any]]) -> Verifier[Any] | None:
        """For `--strategy auto`: a verifier that has a turn alone, before the schedule begins."""
        return None

    def schedule(self, members: Mapping[str, Actor], capacity: Capacity) -> Lanes:
        """The turns of `--strategy auto` for two or more members, which are given by their names."""
        return even_lanes(list(members.values()), capacity)

    def is_planned_by_the_model(self, task: T, members: Collection[str], seconds: float) -> bool:
        """Whether, in one lane of so many seconds, the shipped model was measured to beat `schedule`."""
        return False

    def tool_status(self, tool: Tool, afresh: bool = False) -> ToolStatus:
        """Whether one of its `tools` works here."""
        return status_of(tool, afresh)

    # External tools and compositions

    def adapter(self, outsider: Outsider) -> Verifier[Any]:
        """An external tool as a member of its jury."""
        return UncheckedAdapter(outsider, self.name, self.source_for_tools, len(self.properties) == 1)

    def source_for_tools(self, task: Any) -> bytes:
        """The task's program as one file, which an external tool reads in another folder."""
        content: bytes | None = task.content
        return read_raw(task.path, self.size_limit) if content is None else content

    def exchange(self) -> "Exchange[T]":
        from verijury.jury.exchange import Exchange

        return Exchange()

    def probes(self) -> Sequence[Probe]:
        """The tasks of `verijury tools check`. The first is true, the second is false, and both are trivial."""
        return ()

    # Reports

    def sources(self, path: Path, options: BaseOptions, context: Context) -> Sources:
        """It is called at the end of a run, in which a cached answer may have left the tasks unloaded."""
        return Sources()

    def called_among(self, task: T, linked: Sequence[str]) -> list[str] | None:
        """Those of the linked sources of which something may run, if that is known."""
        return None

    def advice(self, outcome: Outcome, options: BaseOptions) -> tuple[str, ...]:
        """What to try next, beside what the verifiers' own reasons suggest."""
        return ()

    def witnessing(self, task: T) -> "Witnessing | None":
        """What writes the task's evidence as witnesses and test suites, if the language has those."""
        return None

    # Studies

    def describe(self, path: Path, options: BaseOptions, context: Context) -> Description:
        """That of the loaded task. A language may give it at less cost, and for a file that cannot be verified."""
        return self.ask_all(path, options)[0].load(context.workspace.scratch, context).description()

    def mutable(self, path: Path, options: BaseOptions, of_assertions: bool) -> "Mutable":
        """The task as a subject of mutation. `of_assertions` allows changes to its properties too."""
        raise InputError(f"there are no mutation operators for {self.name}", str(path))
