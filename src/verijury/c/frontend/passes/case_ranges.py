"""A value within one of GNU C's case ranges is replaced by the first of that range before the `switch`."""

from collections.abc import Iterator, Sequence

from verijury.c.frontend import build
from verijury.c.frontend.tree import Block, Body, Case, Declare, If, Statement, Store, Switch, Unit
from verijury.c.frontend.walk import bodies_of, rewrite_statements, with_statements


def lower_case_ranges(unit: Unit) -> None:
    rewrite_statements(unit, _without_ranges)


def _without_ranges(statement: Statement) -> Sequence[Statement]:
    """The switches within this one have been done."""
    if not isinstance(statement, Switch) or not (ranges := [case for case in _cases(statement.body) if case.last]):
        return (statement,)
    at, value = statement.at, build.name(build.temporary(statement.value.type))
    before: list[Statement] = [Declare(at, value.variable, statement.value)]
    for case in ranges:
        assert case.value
        assert case.last
        is_within = build.binary("&&", build.binary(">=", value, case.value), build.binary("<=", value, case.last))
        before.append(If(at, is_within, (Store(at, value, case.value),)))
    return (Block(at, (*before, Switch(at, value, with_statements(statement.body, _first_value_only)))),)


def _cases(body: Body) -> Iterator[Case]:
    for statement in body:
        if isinstance(statement, Case):
            yield statement
        elif not isinstance(statement, Switch):
            for inner in bodies_of(statement):
                yield from _cases(inner)


def _first_value_only(statement: Statement) -> Sequence[Statement]:
    if isinstance(statement, Case) and statement.value and statement.last:
        is_empty = statement.last.value < statement.value.value
        return () if is_empty else (Case(statement.at, statement.value),)
    return (statement,)
