"""The declarations that a `goto` or a `switch` may jump past. Such a variable exists, and has no value."""

from collections import defaultdict
from collections.abc import Callable, Iterable

from verijury.c.frontend.tree import Body, Case, Declare, Goto, Label, Mark, Statement, Switch, Variable
from verijury.c.frontend.walk import bodies_of, with_bodies

#: A jump is known by the identity of its statement, as two equal ones may stand in different scopes.
Jump = int


def skipped_declarations(body: Body) -> dict[Jump, set[Variable]]:
    """For each jump, the variables that are in scope at its target and not where it starts."""
    at_jumps: dict[Jump, tuple[Label | Jump, tuple[Variable, ...]]] = {}
    at_targets: dict[Label | Jump, set[Variable]] = defaultdict(set)

    def visit(statements: Body, scope: tuple[Variable, ...], switch: Statement | None) -> None:
        for statement in statements:
            match statement:
                case Declare(_, variable):
                    scope += (variable,)
                case Goto(_, label):
                    at_jumps[id(statement)] = label, scope
                case Switch():
                    at_jumps[id(statement)] = id(statement), scope
                case Mark(_, label):
                    at_targets[label].update(scope)
                case Case():
                    at_targets[id(switch)].update(scope)
            for inner in bodies_of(statement):
                visit(inner, scope, statement if isinstance(statement, Switch) else switch)

    visit(body, (), None)
    skipped = {jump: at_targets[target].difference(scope) for jump, (target, scope) in at_jumps.items()}
    return {jump: variables for jump, variables in skipped.items() if variables}


def before_skipping(body: Body, added: Callable[[int, set[Variable]], Iterable[Statement]]) -> Body:
    """`added` is given the offset of each jump that skips declarations, and their variables."""
    skipped = skipped_declarations(body)

    def rewritten(statements: Body) -> Body:
        result: list[Statement] = []
        for statement in statements:
            if id(statement) in skipped:
                result += added(statement.at, skipped[id(statement)])
            result.append(with_bodies(statement, rewritten))
        return tuple(result)

    return rewritten(body) if skipped else body
