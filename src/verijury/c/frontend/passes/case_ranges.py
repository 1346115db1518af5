"""A value within one of GNU C's case ranges is replaced by the first value of that range before the `switch`.

Needs: a sequenced unit, in which no `switch` stands within an expression.
Guarantees: no `Case` has a `last` value.
"""

from collections.abc import Iterator, Sequence

from verijury.c.frontend import build
from verijury.c.frontend.tree import Block, Body, Case, Declare, If, Statement, Store, Switch, Unit
from verijury.c.frontend.walk import bodies_of, rewrite_statements, with_statements


def lower_case_ranges(unit: Unit) -> None:
    assert unit.is_sequenced
    rewrite_statements(unit, _without_ranges)


def _without_ranges(switch: Statement) -> Sequence[Statement]:
    """The switches within this one have been done."""
    if not isinstance(switch, Switch):
        return (switch,)
    ranges = [(case.value, case.last) for case in _cases(switch.body) if case.value and case.last]
    if not ranges:
        return (switch,)
    at = switch.at
    value = build.name(build.temporary(switch.value.type))
    before: list[Statement] = [Declare(at, value.variable, switch.value)]
    for first, last in ranges:
        is_within = build.binary("&&", build.binary(">=", value, first), build.binary("<=", value, last))
        before.append(If(at, is_within, (Store(at, value, first),)))
    return (Block(at, (*before, Switch(at, value, with_statements(switch.body, _first_value_only)))),)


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
