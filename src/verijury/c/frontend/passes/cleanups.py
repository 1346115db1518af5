"""The function of a `cleanup` attribute is called on each way out of its variable's scope."""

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
from verijury.c.frontend.walk import bodies_of, statements

#: The variables with a cleanup that are in scope, the innermost last.
_Active = tuple[Variable, ...]


def call_cleanups(unit: Unit) -> None:
    for function in unit.definitions:
        body = function.body or ()
        if any(isinstance(one, Declare) and one.variable.cleanup for one in statements(body)):
            at_labels: dict[Label, _Active] = {}
            _note_labels(body, (), at_labels)
            function.body = _with_calls(body, (), (), at_labels)


def _note_labels(body: Body, active: _Active, at_labels: dict[Label, _Active]) -> None:
    for statement in body:
        if isinstance(statement, Declare) and statement.variable.cleanup:
            active = (*active, statement.variable)
        elif isinstance(statement, Mark):
            at_labels[statement.label] = active
        for inner in bodies_of(statement):
            _note_labels(inner, active, at_labels)


def _calls(at: int, active: _Active, staying: _Active) -> list[Statement]:
    leaving = [variable for variable in reversed(active) if variable not in staying]
    return [build.invoke(at, one.cleanup, build.address(build.name(one))) for one in leaving if one.cleanup]


def _with_calls(body: Body, outer: _Active, at_break: _Active, at_labels: dict[Label, _Active]) -> Body:
    result: list[Statement] = []
    active = outer
    for statement in body:
        match statement:
            case Declare(_, variable) if variable.cleanup:
                active = (*active, variable)
            case Goto(at, label):
                result += _calls(at, active, at_labels[label])
            case Break(at):
                result += _calls(at, active, at_break)
            case Return(at, None):
                result += _calls(at, active, ())
            case Return(at, value) if value and active:
                kept = build.temporary(value.type)
                statement = Block(at, (Declare(at, kept, value), *_calls(at, active, ()), Return(at, build.name(kept))))
            case If(at, condition, then, otherwise):
                then, otherwise = (_with_calls(one, active, at_break, at_labels) for one in (then, otherwise))
                statement = If(at, condition, then, otherwise)
            case Block(at, inner):
                statement = Block(at, _with_calls(inner, active, at_break, at_labels))
            case While() | Switch():
                statement = statement._replace(body=_with_calls(statement.body, active, active, at_labels))
        result.append(statement)
    return (*result, *_calls(body[-1].at, active, outer)) if body else ()
