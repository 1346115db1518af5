"""How the loops of a program move through its arrays. It serves only for guessing."""

from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

from verijury.c.invariants.candidates import INDICES
from verijury.c.invariants.cut_points import CutPoint
from verijury.c.invariants.flow.graph import Step
from verijury.c.invariants.plan import Plan
from verijury.c.invariants.terms.constructors import ONE, binary
from verijury.c.invariants.terms.expression import MIRRORED, Arithmetic, BinaryOperator, Comparison, Expr, Read
from verijury.c.invariants.terms.places import assignment_of, cells_in, indices_of
from verijury.c.invariants.terms.values import folded


class Counter(NamedTuple):
    """An index variable of a loop. It goes from one of the `lows` to below one of the `highs`, or the other way."""

    variable: Expr
    loop: CutPoint
    lows: tuple[Expr, ...]
    highs: tuple[Expr, ...]
    is_falling: bool

    @property
    def border(self) -> Expr:
        """The indices that are done lie on one side of it, and those still to do on the other.

        It is the first index of the upper side.
        """
        return successor(self.variable) if self.is_falling else self.variable


class Traversal(NamedTuple):
    """Nested counters, outermost first, and the cells of arrays whose indices name just those counters."""

    counters: tuple[Counter, ...]
    cells: tuple[Expr, ...]

    def generalised(self, term: Expr) -> Expr:
        """With arbitrary indices in the place of the counters."""
        return term.replaced({counter.variable: index for counter, index in zip(self.counters, INDICES, strict=False)})


def successor(term: Expr) -> Expr:
    """`term + 1`."""
    if isinstance(term, Arithmetic) and term.operator == "-" and term.right == ONE:
        return term.left
    return folded(binary("+", term, ONE))


def code_of(loop: CutPoint) -> list[Expr]:
    """The expressions of its steps, as they were written."""
    return [step.as_written for step in loop.loop_steps if step.as_written]


def find_traversals(plan: Plan) -> list[Traversal]:
    cells_by_counters: dict[tuple[Counter, ...], list[Expr]] = defaultdict(list)
    for function in plan.functions:
        loops = plan.loops_of(function)
        for step in function.steps:
            if step.as_written is None:
                continue
            for cell in cells_in(step.as_written):
                counters = _counters_of(cell, step, loops)
                if 0 < len(counters) <= len(INDICES):
                    cells_by_counters[counters].append(cell)
    return [Traversal(counters, tuple(dict.fromkeys(cells))) for counters, cells in cells_by_counters.items()]


def _counters_of(cell: Expr, step: Step, loops: list[CutPoint]) -> tuple[Counter, ...]:
    """Each variable in the cell's indices is a counter of the innermost loop around the step that changes it."""
    counters = []
    for variable in dict.fromkeys(Read(variable) for index in indices_of(cell) for variable in index.variables):
        changing_loops = [loop for loop in loops if step in loop.steps and variable in loop.havoc.numbers]
        if changing_loops:
            counters.append(_counter(variable, min(changing_loops, key=lambda loop: len(loop.steps))))
    return tuple(sorted(counters, key=lambda counter: -len(counter.loop.steps)))


def _counter(variable: Read, loop: CutPoint) -> Counter:
    code = code_of(loop)
    updates = _values_given(variable, code)
    is_falling = bool(updates) and all(_is_a_decrement(update, variable) for update in updates)
    lows: list[Expr] = []
    highs: list[Expr] = []
    if start := _start_value(variable, loop):
        if is_falling:
            highs.append(successor(start))
        else:
            lows.append(start)
    for operator, limit in _comparisons_with(variable, code):
        match operator:
            case "<":
                highs.append(limit)
            case "<=":
                highs.append(successor(limit))
            case ">":
                lows.append(successor(limit))
            case ">=":
                lows.append(limit)
            case "!=" if is_falling:
                lows.append(successor(limit))
            case "!=":
                highs.append(limit)
    return Counter(variable, loop, tuple(dict.fromkeys(lows)), tuple(dict.fromkeys(highs)), is_falling)


def _values_given(variable: Read, code: list[Expr]) -> list[Expr]:
    assignments = filter(None, map(assignment_of, code))
    return [assignment.value for assignment in assignments if assignment.target == variable]


def _is_a_decrement(value: Expr, variable: Read) -> bool:
    return isinstance(value, Arithmetic) and value.operator == "-" and value.left == variable


def _start_value(counter: Read, loop: CutPoint) -> Expr | None:
    """The last value that the counter is given before the loop, if that does not depend on the counter."""
    steps = loop.function.steps
    before = [step.as_written for step in steps[: steps.index(loop.point.step)] if step.as_written]
    values = _values_given(counter, before)
    return values[-1] if values and _is_independent(values[-1], counter) else None


def _comparisons_with(counter: Read, code: list[Expr]) -> Iterator[tuple[BinaryOperator, Expr]]:
    """The operator and the limit of each comparison that can be written as `counter operator limit`."""
    for expression in code:
        for part in expression.walk():
            if not isinstance(part, Comparison):
                continue
            if part.left == counter and part.right.type.is_integer and _is_independent(part.right, counter):
                yield part.operator, part.right
            if part.right == counter and part.left.type.is_integer and _is_independent(part.left, counter):
                yield MIRRORED[part.operator], part.left


def _is_independent(term: Expr, counter: Read) -> bool:
    return term.is_pure and counter.variable not in term.variables
