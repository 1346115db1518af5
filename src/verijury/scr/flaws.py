"""The flaws that a table can have: overlaps and gaps."""

from enum import StrEnum
from typing import NamedTuple

from verijury.scr.expression import Expr, all_of, any_of, before, equal, new, not_, unequal, variables_read
from verijury.scr.spec import Claim, Row, Spec, State

#: So many flaws of a kind are listed for one table. It can have an overlap for each pair of its rows.
FLAW_LIMIT = 50


class FlawKind(StrEnum):
    #: Two enabled rows have different values.
    OVERLAP = "overlap"
    #: A conditions table has no enabled row.
    GAP = "gap"


class Flaw(NamedTuple):
    kind: FlawKind
    #: An index into `Spec.tables`.
    table: int
    #: Indices into the table's rows: the two that overlap, or all that apply in the mode of a gap.
    row_indices: tuple[int, ...]
    #: The states of a step on which it happens.
    before: State
    after: State
    #: The mode in which a table with modes has a gap.
    mode: int | None = None
    #: Whether induction has proved that no reachable step has it.
    is_unreachable: bool = False

    def rows(self, spec: Spec) -> list[Row]:
        return [spec.tables[self.table].rows[index] for index in self.row_indices]

    def line(self, spec: Spec) -> int:
        return self.rows(spec)[0].line if self.kind is FlawKind.OVERLAP else spec.tables[self.table].line

    def message(self, spec: Spec) -> str:
        table = spec.tables[self.table]
        name = spec.variables[table.variable].name
        if self.kind is FlawKind.OVERLAP:
            first, second = self.rows(spec)
            return f"the rows of {name} on lines {first.line} and {second.line} overlap with different values"
        if table.mode_class is None or self.mode is None:
            return f"the conditions of {name} have a gap"
        return f"the conditions of {name} have a gap when {spec.setting(table.mode_class, self.mode)}"

    def relevant_variables(self, spec: Spec) -> list[int]:
        """The variables that its rows read, and the table's mode class."""
        variables = set(variables_read(*(expr for row in self.rows(spec) for expr in (row.guard, row.value))))
        mode_class = spec.tables[self.table].mode_class
        if mode_class is not None:
            variables.add(mode_class)
        return sorted(variables)

    def absence(self, spec: Spec) -> Claim:
        """The claim that it never happens."""
        table = spec.tables[self.table]
        never = not_(self._occurrence(spec))
        if table.is_conditions:
            return Claim(self.kind.value, table.line, state=before(never))
        return Claim(self.kind.value, table.line, step=never)

    def _occurrence(self, spec: Spec) -> Expr:
        if self.kind is FlawKind.OVERLAP:
            first, second = self.rows(spec)
            return all_of((first.guard, second.guard, unequal(first.value, second.value)))
        no_row_enabled = not_(any_of(row.guard for row in self.rows(spec)))
        mode_class = spec.tables[self.table].mode_class
        if mode_class is None or self.mode is None:
            return no_row_enabled
        return all_of((equal(new(mode_class), spec.constant(mode_class, self.mode)), no_row_enabled))
