"""The simulator: the semantics of SCR, executed. Every counterexample is judged here."""

import math
import operator
from collections.abc import Callable, Iterator, Sequence
from typing import Any, Generic, TypeVar

from verijury.scr.expression import CONSTANTS, Expr, nodes
from verijury.scr.spec import RANGE, Claim, Row, Spec, State, Table

T = TypeVar("T")
#: The values before a step, followed by those after it.
Step = Sequence[int]
Evaluator = Callable[[Step], int]
_BINARY: dict[str, Callable[[int, int], Any]] = {
    "=": operator.eq,
    "!=": operator.ne,
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
    "<=>": operator.eq,
    "=>": operator.le,
}
_REMEMBERED = 5_000


def evaluator(expr: Expr, width: int) -> Evaluator:
    """`width` is the number of variables."""
    op, value = expr.op, expr.value
    if op in CONSTANTS:
        return lambda step: value
    if op in ("old", "new"):
        return operator.itemgetter(value + width * (op == "new"))
    parts = [evaluator(arg, width) for arg in expr.args]
    first, last = parts[0], parts[-1]
    if op in _BINARY:
        apply = _BINARY[op]
        return lambda step: apply(first(step), last(step))
    return {
        "not": lambda step: not first(step),
        "neg": lambda step: -first(step),
        "and": lambda step: all(part(step) for part in parts),
        "or": lambda step: any(part(step) for part in parts),
        "+": lambda step: sum(part(step) for part in parts),
        "*": lambda step: math.prod(part(step) for part in parts),
    }[op]


class _Remembered(Generic[T]):
    """A function of a step that reads only what `expressions` read."""

    def __init__(self, function: Callable[[Step], T], expressions: Sequence[Expr], width: int) -> None:
        places = {one.value + width * (one.op == "new") for one in nodes(*expressions) if one.op in ("old", "new")}
        self._key: Callable[[Step], object] = operator.itemgetter(*places) if places else lambda step: None
        self._function = function
        self._known: dict[object, T] = {}

    def at(self, step: Step) -> T:
        try:
            return self._known[self._key(step)]
        except KeyError:
            if len(self._known) > _REMEMBERED:
                self._known.clear()
            self._known[self._key(step)] = value = self._function(step)
            return value


class Machine:
    def __init__(self, spec: Spec) -> None:
        self.spec, self.width = spec, len(spec.variables)
        self.inputs = spec.monitored
        #: For each table in order: its variable, and the distinct values of the rows that a step enables.
        self._tables = [(table.variable, self._offered(table)) for table in spec.tables]
        self._assumptions = [(claim, self.test(claim.on_step)) for claim in spec.assumptions]
        self._types = [(table.variable, spec.variables[table.variable].type.values) for table in spec.tables]

    def test(self, expr: Expr) -> Evaluator:
        return _Remembered(evaluator(expr, self.width), [expr], self.width).at

    def _offered(self, table: Table) -> Callable[[Step], tuple[int, ...]]:
        rows = [(evaluator(row.guard, self.width), evaluator(row.value, self.width)) for row in table.rows]

        def offered(step: Step) -> tuple[int, ...]:
            return tuple(dict.fromkeys(int(value(step)) for guard, value in rows if guard(step)))

        return _Remembered(offered, table.expressions, self.width).at

    def enabled(self, table: Table, step: Step) -> list[Row]:
        return [row for row in table.rows if evaluator(row.guard, self.width)(step)]

    def move(self, state: State, variable: int, value: int, choose: Callable[[int, Sequence[int]], int]) -> State:
        """Where an input leads, if assumptions and types allow. `choose` picks a variable's value if rows overlap."""
        width, step = self.width, [*state, *state]
        step[width + variable] = value
        for own, offered in self._tables:
            if values := offered(step):
                step[width + own] = values[0] if len(values) == 1 else choose(own, values)
        return tuple(step[width:])

    def moves(self, state: State, variable: int, value: int) -> Iterator[State]:
        """What `move` gives, for every choice."""
        start = [*state, *state]
        start[self.width + variable] = value
        pending = [(0, start)]
        while pending:
            done, step = pending.pop()
            if done == len(self._tables):
                yield tuple(step[self.width :])
                continue
            own, offered = self._tables[done]
            for one in reversed(offered(step) or (state[own],)):
                pending.append((done + 1, [*step[: self.width + own], one, *step[self.width + own + 1 :]]))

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

    def objection(self, state: State, following: State) -> str | None:
        """Why there is no step between the two. A step that violates `range` is one."""
        spec, step = self.spec, state + following
        changed = [index for index in self.inputs if state[index] != following[index]]
        if len(changed) != 1:
            return f"{len(changed)} monitored variables change"
        if following[changed[0]] not in spec.variables[changed[0]].type.values:
            return f"{spec.variables[changed[0]].name} leaves its type"
        for variable, offered in self._tables:
            if following[variable] not in (offered(step) or (state[variable],)):
                return f"the table of {spec.variables[variable].name} does not give it that value"
        broken = self.broken_assumption(step)
        return broken and f"the assumption {broken.name} does not hold"


class Judge:
    """Says which of some properties a state or a step violates."""

    def __init__(self, machine: Machine, names: Sequence[str]) -> None:
        self._machine, self._has_range = machine, RANGE in names
        self._claims = [machine.spec.claim(name) for name in names if name != RANGE]
        self._tests = [(claim.name, machine.test(claim.on_step)) for claim in self._claims]

    def initially(self) -> list[str]:
        state, width = self._machine.spec.initial, self._machine.width
        return [claim.name for claim in self._claims if not evaluator(claim.state, width)(state)]

    def on(self, state: State, following: State) -> list[str]:
        if self._machine.out_of_range(following) is not None:
            return [RANGE] * self._has_range
        step = state + following
        return [name for name, holds in self._tests if not holds(step)]
