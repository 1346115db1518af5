"""A `goto` back over a declaration keeps its object, if it stays within the block. A prover would make a new one.

Needs: a sequenced unit.
Guarantees: no run passes the declaration of a variable twice within its lifetime, if a pointer may lead to it.
"""

from verijury.c.frontend import build
from verijury.c.frontend.tree import (
    Block,
    Body,
    Declare,
    Expr,
    Goto,
    Label,
    Mark,
    Statement,
    Store,
    Unit,
    Variable,
    While,
)
from verijury.c.frontend.types import INT, Array, has_variable_size
from verijury.c.frontend.walk import statements, with_bodies


def hoist_redeclarations(unit: Unit) -> None:
    assert unit.is_sequenced
    for function in unit.definitions:
        if _goes_back(function.code):
            function.body = _hoisted(function.code)


def _goes_back(body: Body) -> bool:
    passed_labels: set[Label] = set()
    for statement in statements(body):
        if isinstance(statement, Mark):
            passed_labels.add(statement.label)
        elif isinstance(statement, Goto) and statement.label in passed_labels:
            return True
    return False


def _hoisted(body: Body) -> Body:
    """Such a declaration goes to the start of its block, and its initialiser becomes an assignment."""
    hoisted: list[Statement] = []
    rest: list[Statement] = []
    for position, statement in enumerate(body):
        if not (isinstance(statement, Declare) and _needs_hoisting(statement.variable, body, position)):
            rest.append(with_bodies(statement, _hoisted))
            continue
        at, variable, value = statement
        hoisted.append(Declare(at, variable))
        if value:
            # Braces can only initialise, so the value goes through a temporary.
            initial = build.temporary(variable.type)
            copying = _copying(at, build.name(variable), build.name(initial))
            rest.append(Block(at, (Declare(at, initial, value), *copying)))
    return (*hoisted, *rest)


def _copying(at: int, target: Expr, source: Expr) -> Body:
    """An array cannot be assigned, so it is copied by a loop."""
    if not isinstance(target.type, Array):
        return (Store(at, target, source),)
    index = build.name(build.temporary(INT))
    of_an_element = _copying(at, build.index(target, index), build.index(source, index))
    is_within = build.binary("<", index, build.converted(build.length_of(target.type), INT))
    increment = Store(at, index, build.binary("+", index, 1))
    return Declare(at, index.variable, build.ZERO), While(at, is_within, (*of_an_element, increment))


def _needs_hoisting(variable: Variable, block: Body, position: int) -> bool:
    """Only a pointer can tell the two objects apart. An array of variable length does end at such a jump."""
    if not variable.is_addressed or has_variable_size(variable.type):
        return False
    labels_before = {statement.label for statement in statements(block[:position]) if isinstance(statement, Mark)}
    if not labels_before:
        return False
    after = statements(block[position:])
    return any(isinstance(statement, Goto) and statement.label in labels_before for statement in after)
