"""What a language contributes. Everything else is written once and knows no language."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from pathlib import Path
from typing import Generic, TypeVar

from verijury.core.actor import Context
from verijury.core.evidence import Counterexample, Proof
from verijury.core.options import Options


class Task:
    """One question about one program, ready to be verified. Each language has a subclass."""


T = TypeVar("T", bound=Task)


class Verifier(ABC, Generic[T]):
    """An adapter: it builds commands and reads their output, and keeps no state."""

    name: str
    #: The entry of the tool catalogue that it runs.
    tool: str
    #: Whether it can answer true.
    proves = True

    @abstractmethod
    def verify(self, task: T, context: Context) -> Proof | Counterexample:
        """A proof that passed its guards, or an alarm that no replay refuted. Else raises `Undecided`."""


class Language(ABC, Generic[T]):
    name: str
    suffixes: tuple[str, ...]
    verifiers: Mapping[str, Verifier[T]]

    @abstractmethod
    def properties(self, path: Path, options: Options) -> tuple[str, ...]:
        """The names of the properties to be checked. Raises `InputError` or `UsageError`."""

    @abstractmethod
    def needs(self, path: Path, options: Options) -> tuple[str, ...]:
        """Entries of the tool catalogue that this task needs besides its verifiers."""

    @abstractmethod
    def load(self, path: Path, options: Options, scratch: Path, context: Context) -> T:
        """Read a task. Raises `InputError` if the file is at fault, and `Undecided` if the machine is."""
