"""What a program in core C contains, gathered once for all the guards."""

from collections import defaultdict
from collections.abc import Iterator
from typing import TypeVar, cast

from verijury.c.frontend.effects import Effects
from verijury.c.frontend.tree import Declare, Expr, Function, Gap, Invoke, Statement, Unit, Variable
from verijury.c.frontend.types import Array, Record, Type, is_function_pointer
from verijury.c.frontend.walk import all_statements, expressions_of, external_called, parts, statements

_Node = TypeVar("_Node")


class Survey:
    """`functions` are those that `main` reaches. `endless` is the place that `sequence` gives."""

    def __init__(self, unit: Unit, functions: list[Function], effects: Effects, endless: Gap | None) -> None:
        self.unit = unit
        self.effects = effects
        self.endless = endless
        self.externals = {function.name: function for function in functions if function.body is None}
        #: The statements of each function at any depth, in the order of the text.
        self.bodies = {function: list(statements(function.body)) for function in functions if function.body is not None}
        self._nodes: dict[type, list[tuple[int, Expr | Statement]]] = defaultdict(list)
        for body in self.bodies.values():
            for statement in body:
                self._nodes[type(statement)].append((statement.at, statement))
                for expression in expressions_of(statement):
                    self._note(statement.at, expression)
        for variable in unit.statics:
            if variable.value:
                self._note(variable.at, variable.value)

    def _note(self, at: int, expression: Expr) -> None:
        for part in parts(expression):
            self._nodes[type(part)].append((at, part))

    def all(self, kind: type[_Node]) -> list[tuple[int, _Node]]:
        """Each node of exactly that class, after the offset of its statement."""
        return cast(list[tuple[int, _Node]], self._nodes[kind])

    def calls_of(self, *names: str) -> Iterator[Invoke]:
        """The calls of these functions without a body."""
        return (call for _, call in self.all(Invoke) if external_called(call) in names)

    def variables(self) -> list[Variable]:
        """The static and the local variables, without the parameters."""
        return [*self.unit.statics, *(declaration.variable for _, declaration in self.all(Declare))]

    def longest_array_in_a_union(self) -> int:
        return max((_longest_array(record) for record in self.unit.records if record.is_union), default=0)

    def largest_object(self) -> int:
        """The size of the largest variable to which a pointer may lead."""
        addressed = (variable for variable in self.variables() if variable.is_addressed)
        return max((self.unit.machine.size_or_zero(variable.type) for variable in addressed), default=0)


def _has_a_function_pointer(argument: Expr) -> bool:
    return any(is_function_pointer(part.type) for part in parts(argument))


def _longest_array(type: Type) -> int:
    match type:
        case Array(element, int(length)):
            return max(length, _longest_array(element))
        case Array(element):
            return _longest_array(element)
        case Record():
            return max((_longest_array(field.type) for field in type.members), default=0)
    return 0


def given_functions(unit: Unit) -> list[str]:
    """The functions without a body that are given a function, which they may call."""
    calls = (statement for statement in all_statements(unit) if isinstance(statement, Invoke))
    giving = (call for call in calls if any(map(_has_a_function_pointer, call.arguments)))
    return sorted(set(filter(None, map(external_called, giving))))
