"""A specification as formulas. They are written in SMT-LIB, which Z3 reads much faster than it builds terms."""

from collections.abc import Iterable
from typing import Any

import z3

from verijury.core.verdict import GaveUp
from verijury.scr.expression import Expr, after, all_of, any_of, before, new, of, old
from verijury.scr.spec import Spec, State, Table

Term = Any
_OPERATORS = {"!=": "distinct", "<=>": "=", "neg": "-"}


class SolverGaveUp(GaveUp):
    """Z3 has no answer."""


def smt(expr: Expr) -> str:
    if expr.args:
        return f"({_OPERATORS.get(expr.op, expr.op)} {' '.join(map(smt, expr.args))})"
    if expr.op in ("old", "new"):
        return f"{expr.op}{expr.value}"
    if expr.op == "bool":
        return "true" if expr.value else "false"
    return str(expr.value) if expr.value >= 0 else f"(- {-expr.value})"


class Encoding:
    def __init__(self, spec: Spec) -> None:
        self.spec = spec
        sorts = [z3.Bool if variable.type.kind == "bool" else z3.Int for variable in spec.variables]
        self.old, self.new = ([make(f"{side}{i}") for i, make in enumerate(sorts)] for side in ("old", "new"))
        #: Which monitored variable changes.
        self.input = z3.Int("input")
        self._declared = {term.decl().name(): term for term in (*self.old, *self.new, self.input)}

    def terms(self, formulas: Iterable[Expr | str], **more: Term) -> list[Term]:
        text = "".join(f"(assert {one if isinstance(one, str) else smt(one)})" for one in formulas)
        return list(z3.parse_smt2_string(text, decls=self._declared | more))

    def term(self, formula: Expr | str) -> Term:
        return self.terms([formula])[0]

    def one_input(self) -> str:
        inputs = list(enumerate(self.spec.monitored))
        changes = " ".join(f"(= (= input {nth}) (distinct old{own} new{own}))" for nth, own in inputs)
        types = all_of(self.spec.variables[own].type.has(new(own)) for _, own in inputs)
        return f"(and (<= 0 input) (< input {len(inputs)}) {changes} {smt(types)})"

    def step(self) -> str:
        """From a well-typed state that meets the assumptions. The new values may be outside their types."""
        spec = self.spec
        assumed = (part for claim in spec.assumptions for part in (claim.state, claim.on_step))
        return f"(and {self.one_input()} {smt(all_of([spec.well_typed, *map(relation, spec.tables), *assumed]))})"

    def in_range(self) -> Expr:
        return after(self.spec.well_typed)

    def conditions_hold(self) -> Expr:
        """True in every reachable state, as the reader has checked it of the initial one."""
        tables = (table for table in self.spec.tables if table.kind == "conditions")
        return before(all_of(of("=>", table.any_row, table.by_a_row) for table in tables))

    def is_in(self, state: State) -> Expr:
        return all_of(of("=", old(i), one.type.constant(state[i])) for i, one in enumerate(self.spec.variables))

    def states(self, model: Any) -> tuple[State, State]:
        first, second = ([model.eval(term, model_completion=True) for term in side] for side in (self.old, self.new))
        return state_of(first), state_of(second)


def state_of(values: Iterable[Term]) -> State:
    return tuple(value.as_long() if isinstance(value, z3.IntNumRef) else int(z3.is_true(value)) for value in values)


def is_possible(solver: Any, *assumed: Term) -> bool:
    if (answer := solver.check(*assumed)) == z3.unknown:
        raise SolverGaveUp(solver.reason_unknown())
    return bool(answer == z3.sat)


def relation(table: Table) -> Expr:
    kept = of("=", new(table.variable), old(table.variable))
    return any_of((table.by_a_row, all_of((of("not", table.any_row), kept))))
