"""What a program in core C contains, gathered once for all the guards."""

from collections import defaultdict
from collections.abc import Iterator
from typing import TypeVar, cast

from verijury.c.frontend.effects import Effects
from verijury.c.frontend.tree import Declare, Expr, Function, Gap, Invoke, Statement, Unit
from verijury.c.frontend.types import Array, Pointer, Record, Signature, Type
from verijury.c.frontend.walk import expressions_of, external_called, parts, statements

_Node = TypeVar("_Node")


class Survey:
    """`functions` are those that `main` reaches. `endless` is as `sequence` gives it."""

    def __init__(self, unit: Unit, functions: list[Function], effects: Effects, endless: Gap | None) -> None:
        self.unit, self.effects, self.endless = unit, effects, endless
        self.externals = {function.name: function for function in functions if function.body is None}
        #: The statements of each function, in the order of the text.
        self.bodies = {function: list(statements(function.body)) for function in functions if function.body is not None}
        self._nodes: dict[type, list[tuple[int, Expr | Statement]]] = defaultdict(list)
        for body in self.bodies.values():
            for statement in body:
                self._nodes[statement.__class__].append((statement.at, statement))
                for expression in expressions_of(statement):
                    self._note(statement.at, expression)
        for variable in unit.statics:
            if variable.value:
                self._note(variable.at, variable.value)

    def _note(self, at: int, expression: Expr) -> None:
        for part in parts(expression):
            self._nodes[part.__class__].append((at, part))

    def all(self, kind: type[_Node]) -> list[tuple[int, _Node]]:
        """Each node of that class, with the offset of its statement."""
        return cast(list[tuple[int, _Node]], self._nodes[kind])

    def calls_of(self, *names: str) -> Iterator[Invoke]:
        """Of these functions without a body."""
        return (call for _, call in self.all(Invoke) if external_called(call) in names)

    def given_functions(self) -> list[str]:
        """The functions without a body that are given a function, which they may call."""
        given = {
            name
            for _, call in self.all(Invoke)
            if (name := external_called(call))
            for argument in call.arguments
            for part in parts(argument)
            if isinstance(part.type, Pointer) and isinstance(part.type.target, Signature)
        }
        return sorted(given)

    def longest_array_in_a_union(self) -> int:
        return max((_longest_array(record) for record in self.unit.records if record.is_union), default=0)

    def largest_object(self) -> int:
        variables = [*self.unit.statics, *(declare.variable for _, declare in self.all(Declare))]
        return max((self.unit.machine.size_of(one.type) or 0 for one in variables if one.is_addressed), default=0)


def _longest_array(type: Type) -> int:
    match type:
        case Array(element, length):
            return max(length if isinstance(length, int) else 0, _longest_array(element))
        case Record():
            return max((_longest_array(field.type) for field in type.fields or ()), default=0)
    return 0
