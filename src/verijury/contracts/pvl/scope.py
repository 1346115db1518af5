"""What can be named at a place in a routine, and which constructs may stand there."""

from collections import ChainMap
from collections.abc import Iterable, Iterator
from contextlib import AbstractContextManager, contextmanager
from enum import Enum

from verijury.contracts.cursor import NOWHERE, Mistake, Span
from verijury.contracts.pvl.tree import Variable


class Construct(Enum):
    """What an expression may have only in some places. The value is its name in a message."""

    THIS = "`this`"
    RESULT = "`\\result`"
    YIELDED = "what is yielded"
    OLD = "`\\old`"
    EFFECT = "a call of a method, or `new`,"
    HELD_AMOUNT = "`perm`, which belongs in statements such as `assert`,"


class Scope:
    def __init__(self) -> None:
        self.variables: ChainMap[str, Variable] = ChainMap()
        self._allowed: frozenset[Construct] = frozenset()

    @contextmanager
    def declaring(self, variables: Iterable[Variable] = ()) -> Iterator[None]:
        """An inner scope, whose variables may hide those from outside."""
        self.variables = self.variables.new_child()
        for variable in variables:
            self.declare(variable)
        yield
        self.variables = self.variables.parents

    def declare(self, variable: Variable) -> None:
        # A generated variable must not hide one of the user's.
        if variable.span == NOWHERE:
            return
        innermost = self.variables.maps[0]
        if variable.name in innermost:
            raise Mistake(f"{variable.name} is declared already", variable.span)
        innermost[variable.name] = variable

    @contextmanager
    def allowing_only(self, *constructs: Construct) -> Iterator[None]:
        before = self._allowed
        self._allowed = frozenset(constructs)
        yield
        self._allowed = before

    def forbidding(self, construct: Construct) -> AbstractContextManager[None]:
        return self.allowing_only(*self._allowed - {construct})

    def allows(self, construct: Construct) -> bool:
        return construct in self._allowed

    def check_allows(self, construct: Construct, span: Span) -> None:
        if not self.allows(construct):
            raise Mistake(f"{construct.value} cannot stand here", span)
