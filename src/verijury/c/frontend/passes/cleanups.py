"""The function of a `cleanup` attribute is called on each way out of its variable's scope.

Needs: a sequenced unit, in which no jump stands within an expression.
Guarantees: the calls are statements, so no later pass needs to know of the attribute.
"""

from collections.abc import Iterator
from functools import partial

from verijury.c.frontend import build
from verijury.c.frontend.tree import (
    Block,
    Body,
    Break,
    Declare,
    Goto,
    If,
    Label,
    Mark,
    Return,
    Statement,
    Switch,
    Unit,
    Variable,
    While,
)
from verijury.c.frontend.walk import bodies_of, declared_in, with_bodies

#: The variables with a cleanup that are in scope, the innermost last.
_Scope = tuple[Variable, ...]


def call_cleanups(unit: Unit) -> None:
    assert unit.is_sequenced
    for function in unit.definitions:
        if any(variable.cleanup for variable in declared_in(function.code)):
            at_labels = dict(_scopes_of_labels(function.code, ()))
            function.body = _with_calls(function.code, outer=(), after_break=(), at_labels=at_labels)


def _scopes_of_labels(body: Body, scope: _Scope) -> Iterator[tuple[Label, _Scope]]:
    for statement in body:
        if isinstance(statement, Declare) and statement.variable.cleanup:
            scope = (*scope, statement.variable)
        elif isinstance(statement, Mark):
            yield statement.label, scope
        for inner in bodies_of(statement):
            yield from _scopes_of_labels(inner, scope)


def _calls(at: int, source: _Scope, target: _Scope) -> Iterator[Statement]:
    """The calls on the way from one scope to another, the innermost variable first."""
    for variable in reversed(source):
        if variable not in target:
            assert variable.cleanup
            yield build.invoke(at, variable.cleanup, build.address(build.name(variable)))


def _with_calls(body: Body, outer: _Scope, after_break: _Scope, at_labels: dict[Label, _Scope]) -> Body:
    result: list[Statement] = []
    scope = outer
    for statement in body:
        match statement:
            case Declare(_, variable) if variable.cleanup:
                scope = (*scope, variable)
            case Goto(at, label):
                result += _calls(at, scope, at_labels[label])
            case Break(at):
                result += _calls(at, scope, after_break)
            case Return(at, None):
                result += _calls(at, scope, ())
            case Return(at, value) if value and scope:
                # The value is computed before the cleanups, which may change it.
                kept = build.temporary(value.type)
                statement = Block(at, (Declare(at, kept, value), *_calls(at, scope, ()), Return(at, build.name(kept))))
            case If() | Block() | While() | Switch():
                inner_break = scope if isinstance(statement, (While, Switch)) else after_break
                rewrite = partial(_with_calls, outer=scope, after_break=inner_break, at_labels=at_labels)
                statement = with_bodies(statement, rewrite)
        result.append(statement)
    if body:
        result += _calls(body[-1].at, scope, outer)
    return tuple(result)
