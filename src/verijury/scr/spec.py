"""A specification that has been read and found well formed.

Throughout the package, an `int` that is called `variable` is an index into `Spec.variables` and into a `State`.
"""

from collections.abc import Mapping, Sequence
from enum import StrEnum
from typing import NamedTuple

from verijury.scr.expression import (
    TRUE,
    Constant,
    Expr,
    Op,
    Sort,
    after,
    all_of,
    any_of,
    before,
    equal,
    implies,
    new,
    old,
    operation,
)

#: The built-in properties.
RANGE = "range"
DISJOINTNESS = "disjointness"
COVERAGE = "coverage"
#: These are verified only if they are named.
OPTIONAL_PROPERTIES = (DISJOINTNESS, COVERAGE)

#: A value for each variable. A truth value is 0 or 1, and a literal is its code.
State = tuple[int, ...]
#: A value as JSON has it.
Value = bool | int | str


class Role(StrEnum):
    """The environment sets the monitored variables. Each other variable has a table."""

    MONITORED = "monitored"
    MODE = "mode"
    TERM = "term"
    CONTROLLED = "controlled"


class TableKind(StrEnum):
    """The rows of a `CONDITIONS` table read only the new state. The rows of the others may read both states."""

    TRANSITIONS = "transitions"
    EVENTS = "events"
    CONDITIONS = "conditions"


class Type(NamedTuple):
    """The `values` of an integer type are a `range`. A literal has the same code in all the types that list it."""

    sort: Sort
    values: Sequence[int]

    @property
    def low(self) -> int:
        return self.values[0]

    @property
    def high(self) -> int:
        return self.values[-1]

    @property
    def size(self) -> int:
        # `len` fails on a range of more values than a machine word can count.
        return self.high - self.low + 1 if self.sort is Sort.INT else len(self.values)

    def constant(self, value: int) -> Constant:
        return Constant(self.sort, value)

    def has(self, expr: Expr) -> Expr:
        """The formula that the value of `expr` is in this type."""
        match self.sort:
            case Sort.BOOL:
                return TRUE
            case Sort.INT:
                lower_bound = operation(Op.GE, expr, self.constant(self.low))
                upper_bound = operation(Op.LE, expr, self.constant(self.high))
                return all_of((lower_bound, upper_bound))
            case Sort.LITERAL:
                return any_of(equal(expr, self.constant(code)) for code in self.values)


class Variable(NamedTuple):
    name: str
    role: Role
    type: Type
    initial: int
    line: int


class Row(NamedTuple):
    #: It includes the test for the `modes`.
    guard: Expr
    value: Expr
    line: int
    #: Empty if the row applies in every mode.
    modes: tuple[int, ...]
    #: The event or condition as it was written.
    text: str

    def applies_in(self, mode: int | None) -> bool:
        return not self.modes or mode in self.modes


class Table(NamedTuple):
    kind: TableKind
    variable: int
    #: The variable whose modes the first column lists, if there is such a column.
    mode_class: int | None
    rows: tuple[Row, ...]
    line: int

    @property
    def is_conditions(self) -> bool:
        return self.kind is TableKind.CONDITIONS

    @property
    def expressions(self) -> list[Expr]:
        return [expr for row in self.rows for expr in (row.guard, row.value)]

    @property
    def some_row_enabled(self) -> Expr:
        return any_of(row.guard for row in self.rows)

    @property
    def some_row_taken(self) -> Expr:
        """The new value is the value of an enabled row."""
        return any_of(all_of((row.guard, equal(new(self.variable), row.value))) for row in self.rows)

    @property
    def enabled_rows_agree(self) -> Expr:
        """The new value is the value of every enabled row."""
        return all_of(implies(row.guard, equal(new(self.variable), row.value)) for row in self.rows)


class Claim(NamedTuple):
    """An assumption or an assertion."""

    name: str
    line: int
    #: What holds in each state. It reads only old values.
    state: Expr = TRUE
    #: What holds on each step.
    step: Expr = TRUE

    @property
    def on_step(self) -> Expr:
        """What is left to hold on each step, once `state` holds initially."""
        return all_of((after(self.state), self.step))


class Spec(NamedTuple):
    name: str
    file: str
    variables: tuple[Variable, ...]
    #: Each table comes after the tables whose new values it reads.
    tables: tuple[Table, ...]
    assumptions: tuple[Claim, ...]
    assertions: tuple[Claim, ...]
    #: The name of each literal, by its code.
    literals: tuple[str, ...]
    constants: Mapping[str, int]

    @property
    def initial(self) -> State:
        return tuple(variable.initial for variable in self.variables)

    @property
    def monitored(self) -> list[int]:
        return self.with_role(Role.MONITORED)

    def with_role(self, role: Role) -> list[int]:
        return [index for index, variable in enumerate(self.variables) if variable.role is role]

    @property
    def changeable_inputs(self) -> list[int]:
        """The monitored variables that have a second value to change to."""
        return [index for index in self.monitored if self.variables[index].type.size > 1]

    @property
    def condition_tables(self) -> list[Table]:
        return [table for table in self.tables if table.is_conditions]

    @property
    def claim_expressions(self) -> list[Expr]:
        return [claim.on_step for claim in (*self.assumptions, *self.assertions)]

    @property
    def table_expressions(self) -> list[Expr]:
        return [expr for table in self.tables for expr in table.expressions]

    @property
    def well_typed(self) -> Expr:
        """Every old value is in the type of its variable."""
        return all_of(variable.type.has(old(index)) for index, variable in enumerate(self.variables))

    def is_in(self, state: State) -> Expr:
        """The old values are those of `state`."""
        return all_of(equal(old(index), self.constant(index, state[index])) for index in range(len(self.variables)))

    @property
    def properties(self) -> list[str]:
        """The properties that are verified unless others are named."""
        return [*(claim.name for claim in self.assertions), RANGE]

    def claim(self, name: str) -> Claim:
        """An assertion, or else a built-in property. Only `range` is judged on a step that leads to no state."""
        for assertion in self.assertions:
            if assertion.name == name:
                return assertion
        if name == COVERAGE:
            covered = all_of(table.some_row_enabled for table in self.condition_tables)
            return Claim(name, line=1, state=before(covered))
        if name == DISJOINTNESS:
            in_states = all_of(table.enabled_rows_agree for table in self.condition_tables)
            on_steps = all_of(table.enabled_rows_agree for table in self.tables if not table.is_conditions)
            return Claim(name, line=1, state=before(in_states), step=on_steps)
        assert name == RANGE, name
        return Claim(name, line=1, state=self.well_typed)

    def constant(self, variable: int, value: int) -> Constant:
        return self.variables[variable].type.constant(value)

    def json_value(self, variable: int, value: int) -> Value:
        match self.variables[variable].type.sort:
            case Sort.BOOL:
                return bool(value)
            case Sort.INT:
                return int(value)
            case Sort.LITERAL:
                return self.literals[value]

    def values(self, state: State) -> dict[str, Value]:
        return {variable.name: self.json_value(index, state[index]) for index, variable in enumerate(self.variables)}

    def spelled(self, variable: int, value: int) -> str:
        """A value as SCR writes it."""
        json_value = self.json_value(variable, value)
        return str(json_value).lower() if isinstance(json_value, bool) else str(json_value)

    def setting(self, variable: int, value: int) -> str:
        return f"{self.variables[variable].name} = {self.spelled(variable, value)}"

    def type_text(self, variable: int) -> str:
        type_ = self.variables[variable].type
        match type_.sort:
            case Sort.BOOL:
                return "bool"
            case Sort.INT:
                return f"{type_.low}..{type_.high}"
            case Sort.LITERAL:
                return "{" + ", ".join(self.literals[code] for code in type_.values) + "}"
