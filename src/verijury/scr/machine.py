"""The semantics of SCR, executed. Every counterexample is judged here."""

import math
import operator
from collections.abc import Callable, Iterator, Sequence
from typing import Generic, TypeVar

from verijury.scr.expression import Constant, Expr, Op, Operation, Read, Side, nodes
from verijury.scr.spec import RANGE, Claim, Row, Spec, State, Table

T = TypeVar("T")
#: The values before a step, followed by the values after it. A state will do where only old values are read.
Step = Sequence[int]
Evaluator = Callable[[Step], int]
#: Given a variable and the values of its enabled rows, it picks one of the values.
Chooser = Callable[[int, Sequence[int]], int]

_BINARY: dict[Op, Callable[[int, int], int]] = {
    Op.EQ: operator.eq,
    Op.NE: operator.ne,
    Op.LT: operator.lt,
    Op.LE: operator.le,
    Op.GT: operator.gt,
    Op.GE: operator.ge,
    Op.IFF: operator.eq,
    Op.IMPLIES: operator.le,  # of truth values, only 1 <= 0 is false
}
#: A memo is emptied at this size, so that a variable with a wide type cannot fill the memory.
_MEMO_LIMIT = 5_000


def evaluator(expr: Expr, width: int) -> Evaluator:
    """The expression as a closure, so that its tree is walked only once. `width` is the number of variables."""
    if isinstance(expr, Operation):
        return _applied(expr.op, [evaluator(operand, width) for operand in expr.operands])
    if isinstance(expr, Constant):
        value = expr.value
        return lambda step: value
    return operator.itemgetter(_position(expr, width))


def _applied(op: Op, operands: list[Evaluator]) -> Evaluator:
    if op in _BINARY:
        apply = _BINARY[op]
        left, right = operands
        return lambda step: apply(left(step), right(step))
    first = operands[0]
    match op:
        case Op.AND:
            return lambda step: all(operand(step) for operand in operands)
        case Op.OR:
            return lambda step: any(operand(step) for operand in operands)
        case Op.NOT:
            return lambda step: not first(step)
        case Op.NEGATE:
            return lambda step: -first(step)
        case Op.ADD:
            return lambda step: sum(operand(step) for operand in operands)
        case Op.MULTIPLY:
            return lambda step: math.prod(operand(step) for operand in operands)
    raise AssertionError(op)


def _position(read: Read, width: int) -> int:
    """Where a `Step` has the value."""
    return width + read.variable if read.side is Side.NEW else read.variable


class _Memo(Generic[T]):
    """A function of a step, with its results kept by the values that `expressions` read. It must read no others."""

    def __init__(self, function: Callable[[Step], T], expressions: Sequence[Expr], width: int) -> None:
        positions = {_position(node, width) for node in nodes(*expressions) if isinstance(node, Read)}
        self._key: Callable[[Step], object] = operator.itemgetter(*positions) if positions else lambda step: None
        self._function = function
        self._results: dict[object, T] = {}

    def at(self, step: Step) -> T:
        try:
            return self._results[self._key(step)]
        except KeyError:
            if len(self._results) > _MEMO_LIMIT:
                self._results.clear()
            result = self._results[self._key(step)] = self._function(step)
            return result


class Machine:
    """The steps of a specification. A *move* is a candidate step, which may yet break an assumption or a type."""

    def __init__(self, spec: Spec) -> None:
        self.spec = spec
        self.width = len(spec.variables)
        self.inputs = spec.monitored
        self._tables = [(table.variable, self._offered_values(table)) for table in spec.tables]
        self._assumptions = [(claim, self.memoized(claim.on_step)) for claim in spec.assumptions]
        self._types = [(table.variable, spec.variables[table.variable].type.values) for table in spec.tables]

    def evaluate(self, expr: Expr, step: Step) -> int:
        """For an expression that is evaluated once."""
        return evaluator(expr, self.width)(step)

    def memoized(self, expr: Expr) -> Evaluator:
        """For an expression that is evaluated on many steps."""
        return _Memo(evaluator(expr, self.width), [expr], self.width).at

    def _offered_values(self, table: Table) -> Callable[[Step], tuple[int, ...]]:
        """The function from a step to the distinct values of the rows that it enables, in the order of the rows."""
        rows = [(evaluator(row.guard, self.width), evaluator(row.value, self.width)) for row in table.rows]

        def offered(step: Step) -> tuple[int, ...]:
            return tuple(dict.fromkeys(int(value(step)) for guard, value in rows if guard(step)))

        return _Memo(offered, table.expressions, self.width).at

    def enabled_rows(self, table: Table, step: Step) -> list[Row]:
        return [row for row in table.rows if self.evaluate(row.guard, step)]

    def move(self, state: State, monitored: int, value: int, choose: Chooser) -> State:
        """The values after the variable `monitored` has changed to `value`. `choose` is asked where rows overlap."""
        width = self.width
        step = [*state, *state]
        step[width + monitored] = value
        for variable, offered in self._tables:
            if values := offered(step):
                step[width + variable] = values[0] if len(values) == 1 else choose(variable, values)
        return tuple(step[width:])

    def moves(self, state: State, monitored: int, value: int) -> Iterator[State]:
        """What `move` gives for every way to choose, with the first rows first."""
        width = self.width
        start = [*state, *state]
        start[width + monitored] = value
        pending = [(0, start)]
        while pending:
            tables_done, step = pending.pop()
            if tables_done == len(self._tables):
                yield tuple(step[width:])
                continue
            variable, offered = self._tables[tables_done]
            for choice in reversed(offered(step) or (state[variable],)):
                branch = step.copy()
                branch[width + variable] = choice
                pending.append((tables_done + 1, branch))

    def changed_inputs(self, state: State, successor: State) -> list[int]:
        return [variable for variable in self.inputs if state[variable] != successor[variable]]

    def broken_assumption(self, step: Step) -> Claim | None:
        for claim, holds in self._assumptions:
            if not holds(step):
                return claim
        return None

    def out_of_range(self, state: State) -> int | None:
        """The first variable whose table gave it a value outside its type."""
        for variable, values in self._types:
            if state[variable] not in values:
                return variable
        return None

    def objection(self, state: State, successor: State) -> str | None:
        """Why there is no step from `state` to `successor`, if there is none. A step may violate `range`."""
        variables = self.spec.variables
        changed = self.changed_inputs(state, successor)
        if len(changed) != 1:
            return f"{len(changed)} monitored variables change"
        (monitored,) = changed
        if successor[monitored] not in variables[monitored].type.values:
            return f"{variables[monitored].name} leaves its type"
        step = state + successor
        for variable, offered in self._tables:
            # Without an enabled row, the variable keeps its value.
            if successor[variable] not in (offered(step) or (state[variable],)):
                return f"the table of {variables[variable].name} does not give it that value"
        if broken := self.broken_assumption(step):
            return f"the assumption {broken.name} does not hold"
        return None


class Judge:
    """Says which of the properties `names` the initial state or a step violates."""

    def __init__(self, machine: Machine, names: Sequence[str]) -> None:
        self._machine = machine
        self._judges_range = RANGE in names
        self._claims = [machine.spec.claim(name) for name in names if name != RANGE]
        self._tests = [(claim.name, machine.memoized(claim.on_step)) for claim in self._claims]

    def violated_initially(self) -> list[str]:
        """It is never `range`, as the reader refuses an initial value outside its type."""
        initial = self._machine.spec.initial
        return [claim.name for claim in self._claims if not self._machine.evaluate(claim.state, initial)]

    def violated_on(self, state: State, successor: State) -> list[str]:
        """A step that violates `range` leads to no state, so no other property is judged on it."""
        if self._machine.out_of_range(successor) is not None:
            return [RANGE] if self._judges_range else []
        step = state + successor
        return [name for name, holds in self._tests if not holds(step)]
