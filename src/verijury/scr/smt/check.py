"""Looking for overlaps and gaps, over all well-typed steps that meet the assumptions."""

from collections.abc import Iterator
from functools import cached_property
from typing import Any

import z3

from verijury.scr.expression import of, reads
from verijury.scr.flaws import OVERLAP_LIMIT, Flaw
from verijury.scr.machine import Machine
from verijury.scr.smt.encoding import Encoding, Term, is_possible, relation, smt
from verijury.scr.spec import Spec, Table
from verijury.scr.walks import Walker

_RINGS = 3


class Checker:
    """Most tables are sound whatever the others do, which is much cheaper to see than what whole steps allow."""

    def __init__(self, spec: Spec) -> None:
        self._spec, self._encoding = spec, Encoding(spec)
        self._alone = self._solver(self._encoding.one_input(), spec.well_typed, self._encoding.in_range())
        self._tables = {table.variable: table for table in spec.tables}

    def _solver(self, *formulas: Any) -> Any:
        solver = z3.SimpleSolver()
        solver.add(self._encoding.terms(formulas))
        return solver

    @cached_property
    def _whole(self) -> Any:
        return self._solver(self._encoding.step(), self._encoding.in_range())

    def can_start(self) -> bool:
        """Whether the initial state has a step."""
        if next(Walker(Machine(self._spec), 0).walk(self._spec.initial), None):
            return True
        return is_possible(self._solver(self._encoding.step(), self._encoding.is_in(self._spec.initial)))

    def flaws(self) -> Iterator[Flaw]:
        for index, table in enumerate(self._spec.tables):
            yield from self._overlaps(index, table)
            if table.kind == "conditions":
                yield from self._gaps(index, table)

    def _overlaps(self, index: int, table: Table) -> Iterator[Flaw]:
        make = z3.Bool if self._spec.variables[table.variable].type.kind == "bool" else z3.Int
        own = {"first": z3.Int("first"), "second": z3.Int("second"), "one": make("one"), "other": make("other")}
        rows = [(nth, smt(row.guard), smt(row.value)) for nth, row in enumerate(table.rows)]
        picks = (
            " ".join(
                ["(or false", *(f"(and (= {pick} {nth}) {guard} (= {result} {to}))" for nth, guard, to in rows), ")"]
            )
            for pick, result in (("first", "one"), ("second", "other"))
        )
        question = self._encoding.terms([*picks, "(< first second)", "(distinct one other)"], **own)
        found = []
        for model in self._models(question, table, [own["first"], own["second"]]):
            pair = (model.eval(own["first"]).as_long(), model.eval(own["second"]).as_long())
            found.append(Flaw("overlap", index, pair, *self._encoding.states(model)))
        yield from sorted(found)

    def _gaps(self, index: int, table: Table) -> Iterator[Flaw]:
        question = self._encoding.terms([of("not", table.any_row)])
        found = []
        for model in self._models(question, table, [] if table.by is None else [self._encoding.new[table.by]]):
            state, following = self._encoding.states(model)
            mode = None if table.by is None else following[table.by]
            rows = tuple(nth for nth, row in enumerate(table.rows) if not row.modes or mode in row.modes)
            found.append(Flaw("gap", index, rows, state, following, mode))
        yield from sorted(found, key=lambda flaw: flaw.mode or 0)

    def _is_ruled_out(self, question: list[Term], table: Table) -> bool:
        """By the table alone, or with the tables whose new values it reads, and then with theirs."""
        solver, known, nearest = self._alone, {table.variable}, [table]
        solver.push()
        solver.add(question)
        for _ in range(_RINGS):
            if (answer := solver.check()) == z3.unsat:
                break
            read = reads(*(expr for one in nearest for expr in one.expressions), states=("new",))
            nearest = [self._tables[one] for one in read if one in self._tables and one not in known]
            known.update(read)
            solver.add(self._encoding.terms(map(relation, nearest)))
        solver.pop()
        return bool(answer == z3.unsat)

    def _models(self, question: list[Term], table: Table, distinct: list[Term]) -> list[Any]:
        """Steps that meet the question, and differ in the terms `distinct`."""
        if self._is_ruled_out(question, table):
            return []
        models: list[Any] = []
        self._whole.push()
        self._whole.add(question)
        while len(models) < OVERLAP_LIMIT and is_possible(self._whole):
            models.append(model := self._whole.model())
            self._whole.add(z3.Or([term != model.eval(term, model_completion=True) for term in distinct]))
        self._whole.pop()
        return models
