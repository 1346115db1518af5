"""The query that gives a program's `Marked` tree."""

import pickle
from collections.abc import Sequence
from typing import Any

from verijury.c.frontend import build
from verijury.c.frontend.importer.scopes import bindings
from verijury.c.frontend.lowering import core_tree
from verijury.c.frontend.marked import CLAIM, Head, Marked
from verijury.c.frontend.protocol import Options
from verijury.c.frontend.tree import (
    NOWHERE,
    Address,
    Assignment,
    Binary,
    Block,
    Call,
    Cast,
    Compound,
    Conditional,
    Constant,
    Decay,
    Dereference,
    Expr,
    Index,
    Loop,
    Mark,
    Member,
    Name,
    Statement,
    Unary,
    Unit,
    Update,
    While,
)
from verijury.c.frontend.types import Field
from verijury.c.frontend.walk import (
    external_called,
    parts,
    rewrite_expressions,
    rewrite_statements,
    with_operands,
    with_statements,
)

_PURE = (Constant, Name, Dereference, Index, Member, Address, Decay, Cast, Unary, Binary, Conditional)


def marked(text: str, models: str, fields: Sequence[Any]) -> str:
    """Pickled, with a character for each byte. `fields` are those of `Options`."""
    options = Options(*fields)
    marker = _Marker()
    unit, endless = core_tree(text, models, options, marker.prepare)
    rewrite_statements(unit, marker.with_a_late_head)
    whole = Marked(unit, endless, marker.members, bindings(text, options.data_model), marker.impure_claims)
    return pickle.dumps(whole).decode("latin-1")


class _Marker:
    """The user's loops are marked before the passes, as core C does not show where a `do` loop has its condition."""

    def __init__(self) -> None:
        self.members: frozenset[Field] = frozenset()
        self.impure_claims: dict[int, str] = {}
        #: The offsets of the loops that have a head.
        self._marked_loops: set[int] = set()

    def prepare(self, unit: Unit) -> None:
        self.members = frozenset(field for record in unit.records for field in record.members)
        rewrite_expressions(unit, self._expression)
        rewrite_statements(unit, self._with_a_head)

    def _expression(self, expression: Expr) -> Expr:
        if isinstance(expression, Call) and external_called(expression) == CLAIM:
            return self._claim(expression)
        expression = with_operands(expression, self._expression)
        if isinstance(expression, Compound):
            return expression._replace(body=with_statements(expression.body, self._with_a_head))
        return expression

    def _claim(self, call: Call) -> Expr:
        """An impure claim loses its condition, which the passes would turn into code."""
        number, condition = call.arguments
        assert isinstance(number, Constant)
        impure = [part for part in parts(condition) if not isinstance(part, _PURE)]
        if not impure:
            return call
        has_effects = any(isinstance(part, (Assignment, Update, Call)) for part in impure)
        what = "a side effect or a call" if has_effects else "an operator that it does not evaluate"
        self.impure_claims[int(number.value)] = what
        return call._replace(arguments=(number, build.zero(condition.type)))

    def _with_a_head(self, statement: Statement) -> Sequence[Statement]:
        if not isinstance(statement, Loop) or statement.at == NOWHERE:
            return (statement,)
        condition = statement.condition
        runs_once = not statement.tests_first and isinstance(condition, Constant) and not condition.value
        if runs_once:
            return (statement,)
        self._marked_loops.add(statement.at)
        head = Mark(statement.at, Head("loop"))
        return (statement._replace(condition=Compound(condition.type, (head,), condition)),)

    def with_a_late_head(self, statement: Statement) -> Sequence[Statement]:
        """Mark the loops of models, and the loops that a pass has made."""
        if not isinstance(statement, While) or statement.at in self._marked_loops:
            return (statement,)
        at = statement.at
        test = build.break_unless(at, statement.condition)
        return (While(at, build.ONE, (Mark(at, Head("loop")), test, Block(at, statement.body))),)
