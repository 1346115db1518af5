"""Reading a table, and putting the tables in an order of evaluation."""

import graphlib
from collections.abc import Sequence

from lark import Token

from verijury.core.spelling import nearest
from verijury.scr.expression import TRUE, Expr, Side, after, all_of, any_of, equal, old, variables_read
from verijury.scr.reading.grammar import Mistake, Piece, mistake_at, parse, parse_cell, subtrees, tokens_of
from verijury.scr.reading.lines import Declaration, is_rule
from verijury.scr.reading.scope import BOOL, OneState, Scope
from verijury.scr.spec import Role, Row, Table, TableKind, Type

#: The labels of the columns. A table without a mode class lacks the first.
_LABELS = {
    TableKind.TRANSITIONS: ("from", "event", "to"),
    TableKind.EVENTS: ("modes", "event", "value"),
    TableKind.CONDITIONS: ("modes", "condition", "value"),
}


def read_table(declaration: Declaration, scope: Scope, mistakes: list[Mistake]) -> Table:
    """A mistake in the heading is raised. A mistake in the header or in a row is added to `mistakes`."""
    table = _heading(declaration, scope)
    try:
        body = _body(declaration, table, scope)
    except Mistake as mistake:
        mistakes.append(mistake)
        return table
    rows = []
    for cells in body:
        try:
            rows.append(_row(cells, table, scope))
        except Mistake as mistake:
            mistakes.append(mistake)
    return table._replace(rows=tuple(rows))


def _heading(declaration: Declaration, scope: Scope) -> Table:
    """The table without its rows, from `NAME` or `NAME by MODECLASS`."""
    kind = TableKind(declaration.keyword)
    name, *by_clause = tokens_of(parse(declaration.rest, "heading"))
    mode_class: int | None = None
    if kind is TableKind.TRANSITIONS:
        if by_clause:
            raise mistake_at(by_clause[0], "expected the end of the heading")
        variable = mode_class = _mode_class(name, scope)
    else:
        if by_clause and by_clause[0].lower() != "by":
            raise mistake_at(by_clause[0], "expected `by` or the end of the heading")
        roles = (Role.MODE, Role.TERM, Role.CONTROLLED)
        variable = _variable(name, scope, roles, "a mode class, a term or a controlled variable")
        if by_clause:
            mode_class = _mode_class(by_clause[1], scope)
    return Table(kind, variable, mode_class, rows=(), line=declaration.rest.line)


def _mode_class(name: Token, scope: Scope) -> int:
    return _variable(name, scope, (Role.MODE,), "a mode class")


def _variable(name: Token, scope: Scope, roles: Sequence[Role], wanted: str) -> int:
    fitting = [variable.name for variable in scope.variables if variable.role in roles]
    if name not in fitting:
        raise mistake_at(name, f"{name[:60]!r} is not {wanted}{nearest(name, fitting)}")
    return scope.indices[name]


def _labels(table: Table) -> tuple[str, ...]:
    labels = _LABELS[table.kind]
    return labels[1:] if table.mode_class is None else labels


def _body(declaration: Declaration, table: Table, scope: Scope) -> list[list[Piece]]:
    """The rows below the header. Raises `Mistake` unless the first row is plainly a header, so that none is lost."""
    labels = _labels(table)
    cause = f"expected the header row | {' | '.join(labels)} |"
    if not declaration.rows:
        raise declaration.rest.mistake(f"{cause} below this heading")
    header, *rows = declaration.rows
    has_rule = bool(rows) and is_rule(rows[0])
    # Each label may be in the singular or the plural.
    written = [cell.text.lower().rstrip("s") for cell in header]
    usual = [label.rstrip("s") for label in labels]
    # A header may have labels of its own above a rule. The usual labels in another order mean that columns are swapped.
    has_own_labels = has_rule and len(written) == len(usual) and sorted(written) != sorted(usual)
    if written != usual and (not has_own_labels or _may_be_data(header, table, scope)):
        if table.mode_class is None and len(written) > len(usual):
            cause += "; a column of modes needs `by MODECLASS` in the heading"
        raise header[0].mistake(cause)
    return rows[1:] if has_rule else rows


def _may_be_data(cells: list[Piece], table: Table, scope: Scope) -> bool:
    def is_expression(cell: Piece, type_: Type) -> bool:
        try:
            scope.expression(parse_cell(cell), type_)
        except Mistake:
            return False
        return True

    *_, guard, value = cells
    has_event = any("@" in cell.text for cell in cells)
    return has_event or is_expression(value, scope.variables[table.variable].type) or is_expression(guard, BOOL)


def _row(cells: list[Piece], table: Table, scope: Scope) -> Row:
    labels = _labels(table)
    first_cell = cells[0]
    if len(cells) != len(labels):
        raise first_cell.mistake(f"expected {len(labels)} cells ({', '.join(labels)}), but found {len(cells)}")
    modes: tuple[int, ...] = ()
    in_mode: Expr = TRUE
    if table.mode_class is not None and first_cell.text != "*":
        modes = _modes(first_cell, table.mode_class, scope)
        mode_type = scope.variables[table.mode_class].type
        in_mode = any_of(equal(old(table.mode_class), mode_type.constant(mode)) for mode in modes)
    *_, guard_cell, value_cell = cells
    guard_tree = parse_cell(guard_cell)
    value_tree = parse_cell(value_cell)
    place = OneState.CONDITIONS_TABLE if table.is_conditions else None
    guard = all_of((in_mode, scope.expression(guard_tree, BOOL, place)))
    value = scope.expression(value_tree, scope.variables[table.variable].type, place)
    if table.is_conditions:
        # Its names have no primes, but mean the new state.
        guard = after(guard)
        value = after(value)
    return Row(guard, value, first_cell.line, modes, text=" ".join(guard_cell.text.split()))


def _modes(cell: Piece, mode_class: int, scope: Scope) -> tuple[int, ...]:
    variable = scope.variables[mode_class]
    listed = subtrees(parse(cell, "modes"))
    modes = tuple(scope.constant(node, variable.type) for node in listed)
    for node, mode in zip(listed, modes, strict=True):
        if mode not in variable.type.values:
            raise mistake_at(node, f"this is no mode of {variable.name}")
    return modes


def in_evaluation_order(tables: Sequence[Table], scope: Scope) -> tuple[Table, ...]:
    """Each table comes after those whose new values it reads. Raises `Mistake` for a cycle."""
    table_of = {table.variable: table for table in tables}
    dependencies = {}
    for table in tables:
        read = variables_read(*table.expressions, side=Side.NEW)
        dependencies[table.variable] = [variable for variable in read if variable in table_of]
    try:
        return tuple(table_of[variable] for variable in graphlib.TopologicalSorter(dependencies).static_order())
    except graphlib.CycleError as error:
        # The error lists each variable before the one that depends on it.
        cycle = error.args[1][::-1]
        names = " -> ".join(scope.variables[variable].name for variable in cycle)
        cause = f"a cycle: each table reads the new value of the next in {names}"
        raise Mistake(cause, table_of[cycle[0]].line) from None
