"""The declarations that a `goto` or a `switch` may jump past. Such a variable exists, and has no value."""

from collections import defaultdict
from collections.abc import Callable, Iterable
from typing import NamedTuple

from verijury.c.frontend.tree import Body, Case, Declare, Goto, Label, Mark, Statement, Switch, Variable
from verijury.c.frontend.walk import bodies_of, with_bodies

#: A jump is known by the identity of its statement, as two equal ones may stand in different scopes.
Jump = int
#: The variables that are in scope at some point.
_Scope = tuple[Variable, ...]


class _Departure(NamedTuple):
    #: The label of a `goto`. A `switch` stands for all of its cases itself.
    target: Label | Jump
    scope: _Scope


def skipped_declarations(body: Body) -> dict[Jump, set[Variable]]:
    """For each jump that skips any, the variables that are in scope at its target and not where it starts."""
    departures: dict[Jump, _Departure] = {}
    at_targets: dict[Label | Jump, set[Variable]] = defaultdict(set)

    def visit(block: Body, scope: _Scope, switch: Statement | None) -> None:
        for statement in block:
            match statement:
                case Declare(_, variable):
                    scope += (variable,)
                case Goto(_, label):
                    departures[id(statement)] = _Departure(label, scope)
                case Switch():
                    departures[id(statement)] = _Departure(id(statement), scope)
                case Mark(_, label):
                    at_targets[label].update(scope)
                case Case():
                    at_targets[id(switch)].update(scope)
            for inner in bodies_of(statement):
                visit(inner, scope, statement if isinstance(statement, Switch) else switch)

    visit(body, scope=(), switch=None)
    skipped = {jump: at_targets[target].difference(scope) for jump, (target, scope) in departures.items()}
    return {jump: variables for jump, variables in skipped.items() if variables}


def before_skipping(body: Body, added: Callable[[int, set[Variable]], Iterable[Statement]]) -> Body:
    """Put statements before each jump that skips declarations. `added` is given its offset, and their variables."""
    skipped = skipped_declarations(body)

    def rewritten(block: Body) -> Body:
        result: list[Statement] = []
        for statement in block:
            if id(statement) in skipped:
                result += added(statement.at, skipped[id(statement)])
            result.append(with_bodies(statement, rewritten))
        return tuple(result)

    return rewritten(body) if skipped else body
