"""Looking for overlaps and gaps, over all well-typed steps that meet the assumptions."""

from collections.abc import Iterator
from functools import cached_property

import z3

from verijury.scr.expression import Side, not_, variables_read
from verijury.scr.flaws import FLAW_LIMIT, Flaw, FlawKind
from verijury.scr.machine import Machine
from verijury.scr.smt.encoding import Encoding, Model, Solver, Term, assuming, declared, is_satisfiable, relation, smt
from verijury.scr.spec import Spec, Table
from verijury.scr.walks import Walker

#: A flaw is first tried against the table alone, then with the tables that it reads, and then with theirs too.
_PARTIAL_TRIES = 3


class Checker:
    """Most tables are sound whatever the others do, which is much cheaper to see than what whole steps allow."""

    def __init__(self, spec: Spec) -> None:
        self._spec = spec
        self._encoding = encoding = Encoding(spec)
        #: It allows the variables with tables any new values of their types.
        self._without_tables = encoding.solver(encoding.one_input_changes(), spec.well_typed, encoding.in_range())
        self._table_of = {table.variable: table for table in spec.tables}

    @cached_property
    def _whole_steps(self) -> Solver:
        return self._encoding.solver(self._encoding.step(), self._encoding.in_range())

    def can_start(self) -> bool:
        """Whether the initial state has a step. A walk mostly finds one, and saves asking Z3."""
        initial = self._spec.initial
        if any(Walker(Machine(self._spec), seed=0).walk(initial)):
            return True
        return is_satisfiable(self._encoding.solver(self._encoding.step(), self._spec.is_in(initial)))

    def flaws(self) -> Iterator[Flaw]:
        for index, table in enumerate(self._spec.tables):
            yield from self._overlaps(index, table)
            if table.is_conditions:
                yield from self._gaps(index, table)

    def _overlaps(self, index: int, table: Table) -> list[Flaw]:
        """Z3 picks two enabled rows with different values, so that the question is only linear in the rows."""
        encoding = self._encoding
        sort = self._spec.variables[table.variable].type.sort
        first = z3.Int("first")
        second = z3.Int("second")
        formulas = [
            _is_enabled_row(table, "first", "first_value"),
            _is_enabled_row(table, "second", "second_value"),
            "(< first second)",
            "(distinct first_value second_value)",
        ]
        values = {name: declared(name, sort) for name in ("first_value", "second_value")}
        question = encoding.terms(formulas, first=first, second=second, **values)
        overlaps = []
        for model in self._models(question, table, differing_in=[first, second]):
            rows = (model.eval(first).as_long(), model.eval(second).as_long())
            overlaps.append(Flaw(FlawKind.OVERLAP, index, rows, encoding.old_state(model), encoding.new_state(model)))
        return sorted(overlaps, key=lambda overlap: overlap.row_indices)

    def _gaps(self, index: int, table: Table) -> list[Flaw]:
        """One for each mode that has any. A table without modes has one at most."""
        encoding = self._encoding
        question = encoding.terms([not_(table.some_row_enabled)])
        mode_terms = [] if table.mode_class is None else [encoding.new[table.mode_class]]
        gaps = []
        for model in self._models(question, table, differing_in=mode_terms):
            state = encoding.old_state(model)
            successor = encoding.new_state(model)
            mode = None if table.mode_class is None else successor[table.mode_class]
            rows = tuple(number for number, row in enumerate(table.rows) if row.applies_in(mode))
            gaps.append(Flaw(FlawKind.GAP, index, rows, state, successor, mode))
        return sorted(gaps, key=lambda gap: gap.mode or 0)

    def _models(self, question: list[Term], table: Table, differing_in: list[Term]) -> list[Model]:
        """Whole steps that meet the question. No two have the same values for all the terms `differing_in`."""
        if self._is_ruled_out(question, table):
            return []
        solver = self._whole_steps
        models: list[Model] = []
        with assuming(solver, *question):
            while len(models) < FLAW_LIMIT and is_satisfiable(solver):
                model = solver.model()
                models.append(model)
                solver.add(z3.Or([term != model.eval(term, model_completion=True) for term in differing_in]))
        return models

    def _is_ruled_out(self, question: list[Term], table: Table) -> bool:
        """Whether a few tables are enough to refute the question. `False` decides nothing."""
        solver = self._without_tables
        included = {table.variable}
        latest = [table]
        with assuming(solver, *question):
            for _ in range(_PARTIAL_TRIES):
                if solver.check() == z3.unsat:
                    return True
                read = variables_read(*(expr for table in latest for expr in table.expressions), side=Side.NEW)
                added = [variable for variable in read if variable in self._table_of and variable not in included]
                included.update(added)
                latest = [self._table_of[variable] for variable in added]
                solver.add(self._encoding.terms(map(relation, latest)))
        return False


def _is_enabled_row(table: Table, index: str, value: str) -> str:
    """The formula that the constant `index` is the index of an enabled row, and `value` is the value of that row."""
    cases = [
        f"(and (= {index} {number}) {smt(row.guard)} (= {value} {smt(row.value)}))"
        for number, row in enumerate(table.rows)
    ]
    return f"(or false {' '.join(cases)})"
