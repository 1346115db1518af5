"""A specification as formulas. They are written in SMT-LIB, which Z3 reads much faster than it builds terms.

Variable 3 is `old3` before a step and `new3` after it. A literal is the integer that is its code.
"""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import Any

import z3

from verijury.scr.answers import SolverGaveUp
from verijury.scr.expression import (
    Expr,
    Op,
    Operation,
    Read,
    Side,
    Sort,
    after,
    all_of,
    any_of,
    before,
    equal,
    implies,
    new,
    not_,
    old,
)
from verijury.scr.spec import Spec, State, Table

# With this, Z3's Python interface would check the arguments of each call. Only the worker process imports this module.
z3.z3.Z3_DEBUG = False

#: Z3 has no annotations, so these names only say what is meant.
Term = Any
Model = Any
Solver = Any
#: An expression, or its text in SMT-LIB.
Formula = Expr | str

#: The operators that SMT-LIB spells in another way than SCR.
_SPELLINGS = {Op.NE: "distinct", Op.IFF: "=", Op.NEGATE: "-"}


def smt(expr: Expr) -> str:
    if isinstance(expr, Operation):
        return f"({_SPELLINGS.get(expr.op, expr.op)} {' '.join(map(smt, expr.operands))})"
    if isinstance(expr, Read):
        return f"{expr.side}{expr.variable}"
    if expr.sort is Sort.BOOL:
        return "true" if expr.value else "false"
    return str(expr.value) if expr.value >= 0 else f"(- {-expr.value})"


def declared(name: str, sort: Sort) -> Term:
    return z3.Bool(name) if sort is Sort.BOOL else z3.Int(name)


def relation(table: Table) -> Expr:
    """The variable takes the value of an enabled row. Without one, it keeps its value."""
    is_kept = equal(new(table.variable), old(table.variable))
    return any_of((table.some_row_taken, all_of((not_(table.some_row_enabled), is_kept))))


class Encoding:
    def __init__(self, spec: Spec) -> None:
        self.spec = spec
        self.old = self._variables(Side.OLD)
        self.new = self._variables(Side.NEW)
        #: Which of the monitored variables changes, counted from 0.
        self.input = z3.Int("input")
        self._by_name = {term.decl().name(): term for term in (*self.old, *self.new, self.input)}

    def _variables(self, side: Side) -> list[Term]:
        variables = enumerate(self.spec.variables)
        return [declared(smt(Read(index, side)), variable.type.sort) for index, variable in variables]

    def terms(self, formulas: Iterable[Formula], **auxiliary: Term) -> list[Term]:
        """A term for each formula. `auxiliary` are further constants that a text may name."""
        texts = [formula if isinstance(formula, str) else smt(formula) for formula in formulas]
        script = "".join(f"(assert {text})" for text in texts)
        terms = list(z3.parse_smt2_string(script, decls=self._by_name | auxiliary))
        assert len(terms) == len(texts)
        return terms

    def term(self, formula: Formula) -> Term:
        return self.terms([formula])[0]

    def solver(self, *formulas: Formula) -> Solver:
        solver = z3.SimpleSolver()
        solver.add(self.terms(formulas))
        return solver

    def one_input_changes(self) -> str:
        """Exactly one monitored variable changes, to a value of its type."""
        inputs = self.spec.monitored
        changes = " ".join(
            f"(= (= input {number}) (distinct {smt(old(variable))} {smt(new(variable))}))"
            for number, variable in enumerate(inputs)
        )
        in_types = all_of(self.spec.variables[variable].type.has(new(variable)) for variable in inputs)
        return f"(and (<= 0 input) (< input {len(inputs)}) {changes} {smt(in_types)})"

    def step(self) -> str:
        """A step from a well-typed state that meets the assumptions. It may violate `range`."""
        conjuncts = [self.spec.well_typed, *map(relation, self.spec.tables)]
        for assumption in self.spec.assumptions:
            conjuncts += [assumption.state, assumption.on_step]
        return f"(and {self.one_input_changes()} {smt(all_of(conjuncts))})"

    def in_range(self) -> Expr:
        """The step leads to a state."""
        return after(self.spec.well_typed)

    def conditions_hold(self) -> Expr:
        """In the old state, each conditions table with an enabled row has the value of such a row.

        This is an invariant. Every step establishes it, and the reader has checked it of the initial state.
        """
        tables = self.spec.condition_tables
        return before(all_of(implies(table.some_row_enabled, table.some_row_taken) for table in tables))

    def old_state(self, model: Model) -> State:
        return state_of(model.eval(term, model_completion=True) for term in self.old)

    def new_state(self, model: Model) -> State:
        return state_of(model.eval(term, model_completion=True) for term in self.new)


def state_of(values: Iterable[Term]) -> State:
    return tuple(value.as_long() if isinstance(value, z3.IntNumRef) else int(z3.is_true(value)) for value in values)


def is_satisfiable(solver: Solver) -> bool:
    """Raises `SolverGaveUp`, so that `False` always means that there is no model."""
    try:
        answer = solver.check()
    except z3.Z3Exception as error:
        raise SolverGaveUp(str(error)) from None
    if answer == z3.unknown:
        raise SolverGaveUp(solver.reason_unknown())
    return bool(answer == z3.sat)


@contextmanager
def assuming(solver: Solver, *terms: Term) -> Iterator[None]:
    """The terms, and all else that is added to the solver within the block, are taken back at its end."""
    solver.push()
    try:
        solver.add(*terms)
        yield
    finally:
        solver.pop()
