"""A specification that has been read and found well formed."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from verijury.scr.expression import TRUE, Expr, after, all_of, any_of, before, new, of, old

RANGE, DISJOINTNESS, COVERAGE = "range", "disjointness", "coverage"
#: A value for each variable. A truth value is 0 or 1, and a literal is its code.
State = tuple[int, ...]


class Type(NamedTuple):
    """`kind` is `bool`, `int` or `literal`. A literal has one code in all the types that list it."""

    kind: str
    values: Sequence[int]

    @property
    def size(self) -> int:
        return self.values[-1] - self.values[0] + 1 if self.kind == "int" else len(self.values)

    def constant(self, value: int) -> Expr:
        return Expr(self.kind, value=value)

    def has(self, expr: Expr) -> Expr:
        if self.kind == "int":
            return all_of(
                (of(">=", expr, self.constant(self.values[0])), of("<=", expr, self.constant(self.values[-1])))
            )
        return TRUE if self.kind == "bool" else any_of(of("=", expr, self.constant(one)) for one in self.values)


class Variable(NamedTuple):
    """`role` is `monitored`, `mode`, `term` or `controlled`."""

    name: str
    role: str
    type: Type
    initial: int
    line: int


class Row(NamedTuple):
    """`guard` includes the `modes`, which are empty for all. `text` is the event or condition as it was written."""

    guard: Expr
    value: Expr
    line: int
    modes: tuple[int, ...]
    text: str


class Table(NamedTuple):
    """`kind` is `transitions`, `events` or `conditions`. The rows of the last read the new state only."""

    kind: str
    variable: int
    by: int | None
    rows: tuple[Row, ...]
    line: int

    @property
    def expressions(self) -> list[Expr]:
        return [expr for row in self.rows for expr in (row.guard, row.value)]

    @property
    def any_row(self) -> Expr:
        return any_of(row.guard for row in self.rows)

    @property
    def by_a_row(self) -> Expr:
        """The new value is that of an enabled row."""
        return any_of(all_of((row.guard, of("=", new(self.variable), row.value))) for row in self.rows)

    @property
    def disjoint(self) -> Expr:
        """Every enabled row has the new value."""
        return all_of(of("=>", row.guard, of("=", new(self.variable), row.value)) for row in self.rows)


class Claim(NamedTuple):
    """An assumption or assertion: `state` speaks of each state, in old values, and `step` of each step."""

    name: str
    line: int
    state: Expr = TRUE
    step: Expr = TRUE

    @property
    def on_step(self) -> Expr:
        """What is left to hold on each step, once `state` holds initially."""
        return all_of((after(self.state), self.step))


class Spec(NamedTuple):
    """The tables are in an order of evaluation."""

    name: str
    file: str
    variables: tuple[Variable, ...]
    tables: tuple[Table, ...]
    assumptions: tuple[Claim, ...]
    assertions: tuple[Claim, ...]
    literals: tuple[str, ...]
    constants: Mapping[str, int]

    @property
    def initial(self) -> State:
        return tuple(variable.initial for variable in self.variables)

    @property
    def monitored(self) -> list[int]:
        return [index for index, variable in enumerate(self.variables) if variable.role == "monitored"]

    @property
    def well_typed(self) -> Expr:
        return all_of(variable.type.has(old(index)) for index, variable in enumerate(self.variables))

    @property
    def properties(self) -> list[str]:
        """Those that are verified unless others are named."""
        return [*(claim.name for claim in self.assertions), RANGE]

    def claim(self, name: str) -> Claim:
        """An assertion, or a built-in property. `range` alone is judged on steps that lead to no state."""
        if found := next((claim for claim in self.assertions if claim.name == name), None):
            return found
        conditions = [table for table in self.tables if table.kind == "conditions"]
        if name == COVERAGE:
            return Claim(name, 1, before(all_of(table.any_row for table in conditions)))
        if name == DISJOINTNESS:
            on_steps = all_of(table.disjoint for table in self.tables if table.kind != "conditions")
            return Claim(name, 1, before(all_of(table.disjoint for table in conditions)), on_steps)
        return {RANGE: Claim(RANGE, 1, self.well_typed)}[name]

    def shown(self, variable: int, value: int) -> bool | int | str:
        """A value as JSON has it."""
        kind = self.variables[variable].type.kind
        return bool(value) if kind == "bool" else self.literals[value] if kind == "literal" else int(value)

    def spelled(self, variable: int, value: int) -> str:
        shown = self.shown(variable, value)
        return str(shown).lower() if isinstance(shown, bool) else str(shown)

    def setting(self, variable: int, value: int) -> str:
        return f"{self.variables[variable].name} = {self.spelled(variable, value)}"

    def values(self, state: State) -> dict[str, bool | int | str]:
        return {variable.name: self.shown(index, state[index]) for index, variable in enumerate(self.variables)}

    def type_text(self, variable: int) -> str:
        own = self.variables[variable].type
        if own.kind == "int":
            return f"{own.values[0]}..{own.values[-1]}"
        return "bool" if own.kind == "bool" else f"{{{', '.join(self.literals[code] for code in own.values)}}}"
