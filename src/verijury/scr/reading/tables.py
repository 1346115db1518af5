"""Reading a table, and putting the tables in an order of evaluation."""

import graphlib
from collections.abc import Sequence
from contextlib import suppress
from typing import cast

from lark import Token

from verijury.core.spelling import nearest
from verijury.scr.expression import after, all_of, any_of, of, old, reads
from verijury.scr.reading.grammar import Mistake, Node, Piece, mistake_at, parse
from verijury.scr.reading.lines import Declaration, is_rule
from verijury.scr.reading.scope import BOOL, Scope
from verijury.scr.spec import Row, Table

_LABELS = {
    "transitions": ("from", "event", "to"),
    "events": ("modes", "event", "value"),
    "conditions": ("modes", "condition", "value"),
}


def read_table(declaration: Declaration, scope: Scope, mistakes: list[Mistake]) -> Table:
    """A mistake in a row is added to `mistakes`, and one in the heading is raised."""
    kind, line = declaration.keyword, declaration.rest.line
    name, *rest = cast(list[Token], parse(declaration.rest, "heading").children)
    if rest and (kind == "transitions" or rest[0].lower() != "by"):
        raise mistake_at(rest[0], f"expected {'' if kind == 'transitions' else '`by` or '}the end of the heading")
    own = _variable(name, scope, ("mode",) if kind == "transitions" else ("mode", "term", "controlled"))
    by = own if kind == "transitions" else _variable(rest[1], scope, ("mode",)) if rest else None
    table, rows = Table(kind, own, by, (), line), []
    try:
        body = _body(declaration, table, scope)
    except Mistake as mistake:
        mistakes.append(mistake)
        return table
    for cells in body:
        try:
            rows.append(_row(cells, table, scope))
        except Mistake as mistake:
            mistakes.append(mistake)
    return table._replace(rows=tuple(rows))


def _variable(name: Token, scope: Scope, roles: tuple[str, ...]) -> int:
    fitting = [variable.name for variable in scope.variables if variable.role in roles]
    if name in fitting:
        return scope.numbers[name]
    what = "a mode class" if len(roles) == 1 else "a mode class, a term or a controlled variable"
    raise mistake_at(name, f"{name[:60]!r} is not {what}{nearest(name, fitting)}")


def _labels(table: Table) -> tuple[str, ...]:
    return _LABELS[table.kind][table.by is None :]


def _body(declaration: Declaration, table: Table, scope: Scope) -> list[list[Piece]]:
    """A first row that may be meant as data is never dropped as the header."""
    wanted = f"expected the header row | {' | '.join(_labels(table))} |"
    if not declaration.rows:
        raise declaration.rest.mistake(f"{wanted} below this heading")
    header, *rest = declaration.rows
    has_rule = bool(rest) and is_rule(rest[0])
    given, labels = [cell.text.lower().rstrip("s") for cell in header], [one.rstrip("s") for one in _labels(table)]
    if given != labels:
        is_data = any("@" in cell.text for cell in header)
        for cell, own in zip(header[::-1], (scope.variables[table.variable].type, BOOL), strict=False):
            with suppress(Mistake):
                is_data = is_data or bool(scope.value(cast(Node, parse(cell, "cell").children[0]), own))
        if is_data or not has_rule or len(given) != len(labels) or sorted(given) == sorted(labels):
            by = "; a column of modes needs `by MODECLASS` in the heading" * (len(given) > len(labels) == 2)
            raise header[0].mistake(wanted + by)
    return rest[has_rule:]


def _row(cells: list[Piece], table: Table, scope: Scope) -> Row:
    if len(cells) != len(labels := _labels(table)):
        raise cells[0].mistake(f"expected {len(labels)} cells ({', '.join(labels)}), but found {len(cells)}")
    modes: tuple[int, ...] = ()
    guards = []
    if table.by is not None and cells[0].text != "*":
        kind = scope.variables[table.by].type
        listed = cast(list[Node], parse(cells[0], "modes").children)
        modes = tuple(scope.constant(node, kind) for node in listed)
        if stray := next((node for node, mode in zip(listed, modes, strict=True) if mode not in kind.values), None):
            raise mistake_at(stray, f"this is no mode of {scope.variables[table.by].name}")
        guards.append(any_of(of("=", old(table.by), kind.constant(mode)) for mode in modes))
    place = "a conditions table" * (table.kind == "conditions")
    test, result = (cast(Node, parse(cell, "cell").children[0]) for cell in cells[-2:])
    guard = all_of([*guards, scope.value(test, BOOL, place)])
    value = scope.value(result, scope.variables[table.variable].type, place)
    guard, value = (after(guard), after(value)) if place else (guard, value)
    return Row(guard, value, cells[0].line, modes, " ".join(cells[-2].text.split()))


def in_order(tables: Sequence[Table], scope: Scope) -> tuple[Table, ...]:
    owners = {table.variable: table for table in tables}
    needs = {own: [one for one in reads(*t.expressions, states=("new",)) if one in owners] for own, t in owners.items()}
    try:
        return tuple(owners[own] for own in graphlib.TopologicalSorter(needs).static_order())
    except graphlib.CycleError as error:
        cycle = error.args[1][::-1]
        names = " -> ".join(scope.variables[own].name for own in cycle)
        raise Mistake(
            f"a cycle: each table reads the new value of the next in {names}", owners[cycle[0]].line
        ) from None
