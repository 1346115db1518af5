"""Where facts about all indices should be stated again, as no head of a loop can name the index that is read."""

from collections.abc import Iterable, Iterator

from verijury.c.invariants.flow.cycles import Cycle
from verijury.c.invariants.flow.graph import Function, Point, Step, reachable
from verijury.c.invariants.terms.expression import Expr, Variable


def late_reads(function: Function, loops: list[Cycle]) -> Iterator[Point]:
    """The statements that read at an index which is set after a loop has begun, other than by counting."""
    later = reachable(loops[0].head.step) if loops else function.steps
    late = {variable for variable, _ in _stores(later)} | set(() if loops else function.parameters)
    for point in function.statements:
        step = point.step
        parts = list(step.as_written.walk()) if step.as_written else []
        stored = [part.args[0] for part in parts if part.op == "=" and part.args[0] not in part.args[1].walk()]
        indices = (part.args[1] for part in parts if part.op == "index" and part not in stored)
        around = [loop for loop in loops if step in loop.steps]
        named = (variable for index in indices for variable in index.variables if variable in late)
        if any(not any(_counts(variable, loop) for loop in around) for variable in named):
            yield point


def _stores(steps: Iterable[Step]) -> Iterator[tuple[Variable, Expr]]:
    for part in (part for step in steps if step.as_written for part in step.as_written.walk()):
        if part.op == "declare" or (part.op == "=" and part.args[0].op == "variable"):
            yield part.value if part.op == "declare" else part.args[0].value, part


def _counts(variable: Variable, loop: Cycle) -> bool:
    stores = [store for one, store in _stores(loop.steps) if one is variable]
    values = (store for store in stores if store.op == "=" and store.args[1].op != "number")
    return any(store.op == "=" for store in stores) and all(variable in one.args[1].variables for one in values)
