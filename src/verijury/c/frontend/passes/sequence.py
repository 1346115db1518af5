"""Side effects leave expressions and become statements. Every loop becomes a `while`.

Needs: every function that the program will have, as no later pass removes a side effect.
Guarantees: each function has only the kinds of node of core C, and the unit `is_sequenced`.
"""

from collections.abc import Sequence

from verijury.c.frontend import build
from verijury.c.frontend.passes.loops import as_while, scoped
from verijury.c.frontend.passes.order import Order
from verijury.c.frontend.passes.side_effects import SideEffects
from verijury.c.frontend.tree import (
    Assignment,
    Block,
    Body,
    Braces,
    Declare,
    Evaluate,
    Expr,
    Gap,
    If,
    Loop,
    Return,
    Statement,
    Switch,
    Unit,
    Variable,
)
from verijury.c.frontend.walk import mentions


def sequence(unit: Unit, order: Order | None) -> Gap | None:
    """Gives the first place where a loop in one operand may hide a failure in another.

    Without an `order`, no gap is put where the order of evaluation matters.
    """
    sequencer = _Sequencer(order)
    for function in unit.definitions:
        function.body = sequencer.body(function.code)
    unit.is_sequenced = True
    return order.endless if order else None


class _Sequencer:
    def __init__(self, order: Order | None) -> None:
        self._order = order

    def body(self, body: Body) -> Body:
        result: list[Statement] = []
        for statement in body:
            effects = SideEffects(statement.at, self._order, self.body)
            lowered = self._statement(statement, effects)
            result += effects.literals
            result += lowered
        return tuple(result)

    def _statement(self, statement: Statement, effects: SideEffects) -> Sequence[Statement]:
        match statement:
            case Evaluate(at, expression):
                effects.discard(expression)
                return scoped(at, effects.statements)
            case If(at, condition, then, otherwise):
                test = effects.value(condition)
                return scoped(at, [*effects.statements, If(at, test, self.body(then), self.body(otherwise))])
            case Declare(at, variable, value) if value:
                return _initialised(at, variable, value, effects)
            case Block(at, body):
                return [Block(at, self.body(body))]
            case Loop():
                return self._loop(statement, effects)
            case Switch(at, value, body):
                test = effects.value(value)
                return scoped(at, [*effects.statements, Switch(at, test, self.body(body))])
            case Return(at, value) if value:
                result = effects.value(value)
                return scoped(at, [*effects.statements, Return(at, result)])
        return [statement]

    def _loop(self, loop: Loop, effects: SideEffects) -> Sequence[Statement]:
        body = self.body(loop.body)
        with effects.apart() as testing:
            condition = effects.value(loop.condition)
        with effects.apart() as stepping:
            if loop.step:
                effects.discard(loop.step)
        return as_while(loop._replace(condition=condition, body=body, step=None), testing, stepping)


def _initialised(at: int, variable: Variable, value: Expr, effects: SideEffects) -> Sequence[Statement]:
    if isinstance(value, Braces):
        initial = effects.value(value)
        if variable not in mentions(tuple(effects.statements)):
            return [*effects.statements, Declare(at, variable, initial)]
        # The variable must exist before the calls that are given its address.
        effects.copy(build.name(variable), effects.saved(initial))
    else:
        effects.discard(Assignment(variable.type, build.name(variable), value))
    return [Declare(at, variable), *scoped(at, effects.statements)]
