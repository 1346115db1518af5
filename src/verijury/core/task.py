"""A task: one question about one program, loaded and ready to be verified."""

import copy
from collections.abc import Sequence
from pathlib import Path
from typing import Self

from verijury.core.actor import Context
from verijury.core.description import Description
from verijury.core.evidence import Counterexample, Overruled, Proof
from verijury.core.outcome import Run
from verijury.core.sharing import Sharing
from verijury.core.verdict import Undecided


class Task(Sharing):
    """A language subclasses it, to hold what its verifiers read. All of them share one task, from several threads."""

    def __init__(self, language: str, path: Path, property_name: str) -> None:
        super().__init__()
        self.language = language
        self.path = path
        self.property_name = property_name
        #: What stands in for the content of the file at `path`, if the task is about a mutant.
        self.content: bytes | None = None
        #: What the actors of a composition have answered, including what the composition then passed over.
        self.runs: list[Run] = []

    def __str__(self) -> str:
        return str(self.path)

    def fingerprint(self) -> bytes | None:
        """All that the answer depends on, but for options and tools. Without one, no answer is cached."""
        return None

    def description(self) -> Description:
        """Its structure, for selection and cost profiles."""
        return Description()

    def warnings(self, context: Context) -> list[str]:
        """What the user should know of it, whatever the verdict."""
        return []

    def unchecked(self) -> Undecided | None:
        """Why no proof counts, from any verifier: the source claims something that they were not shown."""
        return None

    def weighed(self, finding: Proof | Counterexample | Overruled) -> Proof | Counterexample | Overruled:
        """What any verifier's finding means for the user's question. Raises `Undecided` if that is no verdict."""
        return finding

    def check_read(self) -> None:
        """Raises `InputError` if a verifier has found the file to be at fault."""


class JointTask(Task):
    """Several properties of one model, which a verifier decides in one go."""

    def __init__(self, language: str, path: Path, asked: Sequence[str]) -> None:
        # Plans and models know a task by its property. The names in `asked` are the user's, so they would not do.
        super().__init__(language, path, property_name=language)
        self.asked = tuple(asked)
        #: Whether a verifier may stop at the first failure.
        self.is_one_enough = False

    def about(self, property_name: str) -> Self:
        """The same model with one of its properties, for a verifier that decides one at a time."""
        narrowed = copy.copy(self)
        narrowed.asked = (property_name,)
        narrowed.property_name = property_name
        narrowed.runs = []
        return narrowed
