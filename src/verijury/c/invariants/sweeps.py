"""How the loops of a program move through its arrays."""

from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

from verijury.c.invariants.facts import INDICES
from verijury.c.invariants.flow.graph import Step
from verijury.c.invariants.plan import LOOP, Cut, Plan
from verijury.c.invariants.terms.expression import PLACES, TRUE, Expr, binary, read
from verijury.c.invariants.terms.types import Kind
from verijury.c.invariants.terms.values import folded


class Counter(NamedTuple):
    """An index variable of a loop. It goes from one of the `lows` to below one of the `highs`, or back."""

    variable: Expr
    loop: Cut
    lows: tuple[Expr, ...]
    highs: tuple[Expr, ...]
    is_falling: bool

    @property
    def border(self) -> Expr:
        """The first index of the upper one of the parts that are done and still to do."""
        return successor(self.variable) if self.is_falling else self.variable


class Sweep(NamedTuple):
    """Nested counters, outermost first, and the numbers in arrays that the innermost loop names by just those."""

    counters: tuple[Counter, ...]
    accesses: tuple[Expr, ...]

    def abstracted(self, expression: Expr) -> Expr:
        """With arbitrary indices in place of the counters."""
        return expression.replaced({one.variable: index for one, index in zip(self.counters, INDICES, strict=False)})


def successor(term: Expr) -> Expr:
    if term.op == "-" and term.args[1] == TRUE:
        return term.args[0]
    return folded(binary("+", term, TRUE))


def indices_of(access: Expr) -> tuple[Expr, ...]:
    if access.op not in PLACES or not access.args:
        return ()
    return indices_of(access.args[0]) + access.args[1:]


def accesses_in(expression: Expr) -> Iterator[Expr]:
    """Those of integers in arrays."""
    for part in expression.walk():
        if part.op in ("index", "member") and part.type.is_integer and indices_of(part) and part.is_pure:
            yield part


def assignments_in(expression: Expr) -> Iterator[tuple[Expr, Expr]]:
    for part in expression.walk():
        if part.op == "=":
            yield part.args[0], part.args[1]
        elif part.op == "declare" and part.args and part.value.type.kind is not Kind.ARRAY:
            yield read(part.value), part.args[0]


def expressions_of(loop: Cut) -> list[Expr]:
    return [step.as_written for step in loop.function.steps if step in loop.steps and step.as_written]


def find_sweeps(plan: Plan) -> list[Sweep]:
    found: dict[tuple[Counter, ...], dict[Expr, None]] = defaultdict(dict)
    for function in plan.functions:
        loops = [cut for cut in plan.cuts if cut.function is function and cut.kind == LOOP]
        for step in function.steps:
            for access in accesses_in(step.as_written) if step.as_written else ():
                named = [read(variable) for index in indices_of(access) for variable in index.variables]
                counters = [counter for one in dict.fromkeys(named) if (counter := _counter(one, step, loops))]
                if 0 < len(counters) <= len(INDICES):
                    found[tuple(sorted(counters, key=lambda counter: -len(counter.loop.steps)))][access] = None
    return [Sweep(counters, tuple(accesses)) for counters, accesses in found.items()]


def _counter(variable: Expr, step: Step, loops: list[Cut]) -> Counter | None:
    around = [loop for loop in loops if step in loop.steps and variable in loop.numbers]
    if not around:
        return None
    loop = min(around, key=lambda loop: len(loop.steps))
    inside = expressions_of(loop)
    steps = [value for one in inside for target, value in assignments_in(one) if target == variable]
    is_falling = bool(steps) and all(value.op == "-" and value.args[0] == variable for value in steps)
    earlier = loop.function.steps[: loop.function.steps.index(loop.point.step)]
    given = [
        value for one in earlier if one.as_written for to, value in assignments_in(one.as_written) if to == variable
    ]
    starts = [value for value in given[-1:] if value.is_pure and variable.value not in value.variables]
    lows, highs = ([], list(map(successor, starts))) if is_falling else (starts, [])
    for part in (part for one in inside for part in one.walk() if part.op in ("<", "<=", ">", ">=", "!=")):
        for op, (left, right) in ((part.op, part.args), (part.op.translate({60: 62, 62: 60}), part.args[::-1])):
            if left == variable and right.is_pure and right.type.is_integer and variable.value not in right.variables:
                is_low = op[0] == ">" or (op == "!=" and is_falling)
                bound = successor(right) if op in (">", "<=") or (op == "!=" and is_falling) else right
                (lows if is_low else highs).append(bound)
    return Counter(variable, loop, tuple(dict.fromkeys(lows)), tuple(dict.fromkeys(highs)), is_falling)
