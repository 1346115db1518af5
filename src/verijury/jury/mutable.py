"""A task as the subject of a mutation study."""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from verijury.core.actor import Context
from verijury.core.mutation import Edit
from verijury.core.task import Task
from verijury.jury.question import Question


class Mutable(ABC):
    """`text` is the content of `file`, which is the one that is changed."""

    file: Path
    text: str

    @abstractmethod
    def edits(self) -> Iterator[Edit]:
        """Every single change that an operator can make."""

    @abstractmethod
    def ask(self, text: str) -> list[Question[Any]]:
        """What is asked of the task if the file has this text."""

    def encoded(self, text: str) -> bytes:
        return text.encode()

    def flaws(self, task: Task, context: Context) -> list[str]:
        """What sets a mutant aside though it loads, unless the original has it too."""
        return []
