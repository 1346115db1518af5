"""What each name means at each offset."""

from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

from verijury.c.tree.expression import Expr, Variable
from verijury.c.tree.types import Type

EVERYWHERE = 1 << 62


class Binding(NamedTuple):
    """The name of a type or a tag means a `Type`. A variable, function or enumerator means an `Expr`."""

    start: int
    end: int
    meaning: Type | Expr


class Scopes:
    def __init__(self) -> None:
        self._bindings: dict[str, list[Binding]] = defaultdict(list)
        #: The spans of the blocks that are being read.
        self.blocks = [(0, EVERYWHERE)]

    def bind(self, name: str, start: int, meaning: Type | Expr) -> None:
        self._bindings[name].append(Binding(start, self.blocks[-1][1], meaning))

    def binding(self, name: str, at: int) -> Binding | None:
        return next((one for one in reversed(self._bindings.get(name, ())) if one.start <= at < one.end), None)

    def meaning(self, name: str, at: int) -> Type | Expr | None:
        found = self.binding(name, at)
        return found.meaning if found else None

    def is_visible(self, variable: Variable, at: int) -> bool:
        meaning = self.meaning(variable.name, at)
        return isinstance(meaning, Expr) and meaning.value is variable

    def variables(self, at: int) -> Iterator[Variable]:
        for name in self._bindings:
            if isinstance(meaning := self.meaning(name, at), Expr) and meaning.op == "variable":
                yield meaning.value
