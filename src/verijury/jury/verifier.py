"""The base class of adapters: what is called when, and what each call may rely on.

1. `absence` and `prepare` are called before the clock starts.
2. `warm_up` is called on the first member of a jury, once the task is loaded.
3. `verify` is called for each turn, only with a task of the verifier's `language` and one of its `properties`.

Turns of several verifiers run in threads at the same time, and one verifier may have several turns on a task. So an
adapter keeps no state of its own. What it wants to remember goes into `task.state` or `task.once`.
"""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping, Sequence
from typing import Generic, TypeVar

from verijury.core.actor import Context
from verijury.core.errors import UsageError
from verijury.core.events import Observer
from verijury.core.evidence import Counterexample, Overruled, Proof
from verijury.core.options import BaseOptions
from verijury.core.task import Task
from verijury.core.verdict import Reason, Undecided, Verdict
from verijury.tools.find import absence_of, described_version
from verijury.tools.tool import Tool

T = TypeVar("T", bound=Task)
#: What a verifier says of one property.
Finding = Proof | Counterexample | Overruled | Undecided


class Verifier(ABC, Generic[T]):
    """An adapter: it builds commands and reads their output."""

    name: str
    #: The name of the language whose tasks it takes.
    language: str
    #: The external program that it runs, if it runs one.
    tool: Tool | None = None
    #: The programs that `tool` cannot do without. `verijury tools install` brings them along.
    required_tools: tuple[Tool, ...] = ()
    #: The programs that it uses too, where they are installed. A change to one voids its cached answers.
    other_tools: tuple[Tool, ...] = ()
    #: Whether it can answer true.
    proves = True
    #: The properties that it can decide. None stands for all.
    properties: tuple[str, ...] | None = None
    #: The verdicts that it says it can give, which the conformance suite then asks of it on trivial programs.
    promises: tuple[Verdict, ...] = ()
    #: The names that `configured` takes.
    parameters: tuple[str, ...] = ()

    @property
    def is_own(self) -> bool:
        """Whether its code is Verijury's. Only then is an exception in it an internal fault."""
        return type(self).__module__.startswith("verijury.")

    def absence(self) -> Undecided | None:
        """Why it cannot run on this machine, if it cannot."""
        tools = (self.tool, *self.required_tools) if self.tool else self.required_tools
        return next(filter(None, map(absence_of, tools)), None)

    def versions(self) -> list[str]:
        """Each tool that it runs with its version, which tells one column of a benchmark from another."""
        return [described_version(self.tool)] if self.tool else []

    def prepare(self, options: BaseOptions, observer: Observer) -> None:
        """Get what it needs before the clock starts."""

    def warm_up(self, context: Context) -> None:
        """Start what lasts from task to task, so that no turn has to pay for it."""

    def configured(self, parameters: Mapping[str, object]) -> "Verifier[T]":
        """The same verifier with other values for some of its parameters. Raises `UsageError`."""
        raise UsageError(f"{self.name} has no parameter {next(iter(parameters))!r}")

    def for_language(self, language: str) -> "Verifier[T]":
        """What takes its place in a jury for this language. A composition fits any, and most verifiers only one."""
        return self

    @abstractmethod
    def verify(self, task: T, context: Context) -> Proof | Counterexample | Overruled:
        """A proof that passed its guards, or an alarm that no replay refuted. Else raises `Undecided`.

        It returns soon after `context.budget` says to stop. `context.whole` pays for checking an answer that it has.
        """


class JointVerifier(Verifier[T]):
    """It decides the properties of a `JointTask` in one go. Any other verifier is asked about each in turn."""

    def verify(self, task: T, context: Context) -> Proof | Counterexample | Overruled:
        raise Undecided(Reason.UNSUPPORTED, f"it takes only {self.language}", "")

    @abstractmethod
    def verify_all(
        self, task: T, names: Sequence[str], proved: Sequence[str], context: Context
    ) -> Iterator[tuple[str, Finding]]:
        """What it finds on the properties `names`, given that others are `proved`. A later finding replaces an earlier.

        If it raises `Undecided`, that is the finding on the rest.
        """
