"""What a language says of a task for the purpose of learning. None of it comes from names or paths."""

from collections.abc import Mapping
from typing import NamedTuple

#: For each function, its statements. For each statement, the kinds of syntax node in it, sorted.
Outline = tuple[tuple[tuple[str, ...], ...], ...]


class Constructs(NamedTuple):
    """How often each kind of syntax node occurs. The `special` constructs are made of those nodes."""

    nodes: Mapping[str, int]
    special: Mapping[str, int]


class Description:
    """A task's structure. A language has a subclass, which degrades on odd syntax and raises nothing."""

    #: Names the set of features. It changes whenever the meaning of one does.
    kind = ""
    #: The bytes that counting would read.
    size = 0

    def features(self) -> Mapping[str, float]:
        return {}

    def constructs(self) -> Constructs:
        return Constructs({}, {})

    def outline(self) -> Outline:
        return ()
