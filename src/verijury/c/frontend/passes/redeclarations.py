"""A `goto` back over a declaration keeps its object, if it stays within the block. A prover would make a new one."""

from verijury.c.frontend import build
from verijury.c.frontend.tree import Block, Body, Declare, Expr, Goto, Label, Mark, Statement, Store, Unit, While
from verijury.c.frontend.types import INT, Array, has_variable_size
from verijury.c.frontend.walk import statements, with_bodies


def hoist_redeclarations(unit: Unit) -> None:
    for function in unit.definitions:
        if _goes_back(function.body or ()):
            function.body = _hoisted(function.body or ())


def _goes_back(body: Body) -> bool:
    marked: set[Label] = set()
    for statement in statements(body):
        if isinstance(statement, Mark):
            marked.add(statement.label)
        elif isinstance(statement, Goto) and statement.label in marked:
            return True
    return False


def _hoisted(body: Body) -> Body:
    """Such declarations go to the start of the block. Only a pointer can tell the two objects apart."""
    first: list[Statement] = []
    rest: list[Statement] = []
    for place, statement in enumerate(body):
        if not (isinstance(statement, Declare) and _is_met_again(statement, body[:place], body[place:])):
            rest.append(with_bodies(statement, _hoisted))
            continue
        at, variable, value = statement
        first.append(Declare(at, variable))
        if value:
            initial = build.temporary(variable.type)
            rest.append(
                Block(at, (Declare(at, initial, value), *_copies(at, build.name(variable), build.name(initial))))
            )
    return (*first, *rest)


def _copies(at: int, target: Expr, source: Expr) -> tuple[Statement, ...]:
    """An array cannot be assigned, so it is copied by a loop."""
    if not isinstance(target.type, Array):
        return (Store(at, target, source),)
    place = build.name(build.temporary(INT))
    copy = _copies(at, build.index(target, place), build.index(source, place))
    is_within = build.binary("<", place, build.converted(build.length_of(target.type), INT))
    step = Store(at, place, build.binary("+", place, 1))
    return Declare(at, place.variable, build.ZERO), While(at, is_within, (*copy, step))


def _is_met_again(declaration: Declare, before: Body, after: Body) -> bool:
    """An array of variable length does end at such a jump."""
    variable = declaration.variable
    if not variable.is_addressed or has_variable_size(variable.type):
        return False
    marked = {one.label for one in statements(before) if isinstance(one, Mark)}
    return bool(marked) and any(isinstance(one, Goto) and one.label in marked for one in statements(after))
