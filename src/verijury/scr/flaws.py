"""Overlaps and gaps."""

from typing import NamedTuple

from verijury.scr.expression import all_of, any_of, before, new, of, reads
from verijury.scr.spec import Claim, Row, Spec, State, Table

#: Of one table's overlaps, so many are listed.
OVERLAP_LIMIT = 50


class Flaw(NamedTuple):
    """`kind` is `overlap` or `gap`, and `table` is a place in `Spec.tables`. `rows` are places in that table.

    The example is the step from `before` to `after`. `mode` is that in which a table with modes has a gap.
    """

    kind: str
    table: int
    rows: tuple[int, ...]
    before: State
    after: State
    mode: int | None = None
    #: Whether induction has proved that no reachable step has it.
    is_unreachable: bool = False

    def parts(self, spec: Spec) -> tuple[Table, list[Row]]:
        table = spec.tables[self.table]
        return table, [table.rows[index] for index in self.rows]

    def line(self, spec: Spec) -> int:
        table, rows = self.parts(spec)
        return rows[0].line if self.kind == "overlap" else table.line

    def message(self, spec: Spec) -> str:
        table, rows = self.parts(spec)
        owner = spec.variables[table.variable].name
        if self.kind == "overlap":
            return f"the rows of {owner} on lines {rows[0].line} and {rows[1].line} overlap with different values"
        where = "" if table.by is None or self.mode is None else f" when {spec.setting(table.by, self.mode)}"
        return f"the conditions of {owner} have a gap{where}"

    def relevant(self, spec: Spec) -> list[int]:
        """The variables that its rows read."""
        table, rows = self.parts(spec)
        read = reads(*(expr for row in rows for expr in (row.guard, row.value)))
        return read if table.by is None else sorted({*read, table.by})

    def absence(self, spec: Spec) -> Claim:
        """The claim that it never happens."""
        table, rows = self.parts(spec)
        if self.kind == "overlap":
            happens = all_of((rows[0].guard, rows[1].guard, of("!=", rows[0].value, rows[1].value)))
        else:
            happens = of("not", any_of(row.guard for row in rows))
            if table.by is not None and self.mode is not None:
                happens = all_of((of("=", new(table.by), spec.variables[table.by].type.constant(self.mode)), happens))
        claim = Claim(self.kind, table.line)
        never = of("not", happens)
        return claim._replace(state=before(never)) if table.kind == "conditions" else claim._replace(step=never)
