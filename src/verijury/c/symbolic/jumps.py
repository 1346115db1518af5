"""What the executor needs to know of a body before it runs it: its labels, its backward jumps and its assignments."""

from verijury.c.frontend.tree import (
    Body,
    Case,
    Declare,
    Goto,
    Invoke,
    Label,
    Mark,
    Name,
    Statement,
    Store,
    Switch,
    Variable,
)
from verijury.c.frontend.walk import bodies_of, statements

#: A label, or the identity of a case or of a statement that is left.
Destination = Label | int


class Outline:
    """It remembers its answers by the identities of nodes, which the unit keeps alive."""

    def __init__(self) -> None:
        self._entrances: dict[int, frozenset[Destination]] = {}
        self._loops: dict[int, dict[int, int]] = {}
        self._assigned: dict[tuple[int, ...], list[Variable]] = {}

    def entrances(self, statement: Statement) -> frozenset[Destination]:
        """The destinations within it."""
        if id(statement) not in self._entrances:
            found: set[Destination] = set()
            if isinstance(statement, Mark):
                found.add(statement.label)
            elif isinstance(statement, Case):
                found.add(id(statement))
            for body in bodies_of(statement):
                found.update(*map(self.entrances, body))
            self._entrances[id(statement)] = frozenset(found)
        return self._entrances[id(statement)]

    def loops(self, body: Body) -> dict[int, int]:
        """For the index of each label to which a later statement jumps, the index at which that loop ends.

        Of two such loops that overlap, the first is made to enclose the second.
        """
        if id(body) not in self._loops:
            ends: dict[int, int] = {}
            for index, mark in reversed(list(enumerate(body))):
                if not isinstance(mark, Mark):
                    continue
                jumping = [later for later in range(index, len(body)) if _jumps_to(body[later], mark.label)]
                if jumping:
                    end = jumping[-1] + 1
                    ends[index] = max([end, *(other for start, other in ends.items() if start < end)])
            self._loops[id(body)] = ends
        return self._loops[id(body)]

    def assigned(self, body: Body) -> list[Variable]:
        key = tuple(map(id, body))
        if key not in self._assigned:
            variables: dict[Variable, None] = {}
            for statement in statements(body):
                match statement:
                    case Store(_, Name(_, variable)) | Invoke(_, Variable() as variable) | Declare(_, variable):
                        variables[variable] = None
            self._assigned[key] = list(variables)
        return self._assigned[key]


def _jumps_to(statement: Statement, label: Label) -> bool:
    return any(isinstance(inner, Goto) and inner.label is label for inner in statements((statement,)))


def cases_of(body: Body) -> list[Case]:
    """Those of the switch with this body."""
    cases = []
    for statement in body:
        if isinstance(statement, Case):
            cases.append(statement)
        elif not isinstance(statement, Switch):
            for inner in bodies_of(statement):
                cases += cases_of(inner)
    return cases
