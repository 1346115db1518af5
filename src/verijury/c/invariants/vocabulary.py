"""The numbers that guesses at a cut are about."""

from collections.abc import Callable, Iterator

from verijury.c.invariants.facts import INDICES, defined, dimensions_of
from verijury.c.invariants.flow.graph import Step, reachable
from verijury.c.invariants.plan import AFTER, LEMMA, LOOP, STATEMENT, Cut, Plan
from verijury.c.invariants.sweeps import Sweep, accesses_in, assignments_in, find_sweeps, indices_of
from verijury.c.invariants.terms.expression import (
    FALSE,
    PLACES,
    PURE,
    TRUE,
    Expr,
    Unreadable,
    Variable,
    element,
    member,
    pointee,
    read,
)
from verijury.c.invariants.terms.types import ADDED, Kind
from verijury.c.invariants.writes import callees, root_of
from verijury.core.lazy import lazy

_SCALAR_LIMIT, _CELL_LIMIT = 40, 24


class Vocabulary:
    """`scalars` start with the `changing` ones. `cells` name arbitrary indices, and each has its `bounds`."""

    def __init__(self, plan: Plan, cut: Cut, sweeps: list[Sweep], parts: list[Expr]) -> None:
        """`parts` are all expressions of the program, and all of theirs."""
        self.plan, self.cut = plan, cut
        self._visible = {variable for variable in plan.unit.variables if plan.is_worth_naming(variable, cut)}
        self._visible.update(one.value for one in (*cut.extra.values(), *INDICES))
        self.sweeps = [one for one in sweeps if any(self.knows(one.abstracted(access)) for access in one.accesses)]
        used = dict.fromkeys(one.value for one in parts if one.op == "variable")
        variables = [*(one for one in used if one in self._visible and self._matters(one))]
        fixed = [one for one in parts if one.op in PLACES and one.args and one.type.is_integer and _is_fixed(one)]
        scalars = [
            *cut.extra.values(),
            *map(read, variables),
            *(one for one in fixed if root_of(one).value in variables),
        ]
        if cut.kind == AFTER:
            scalars += map(read, cut.function.parameters)
        scalars = [one for one in dict.fromkeys(scalars) if one.type.is_integer and self._bounds(one)]
        self.changing = [one for one in scalars if self._changes(one)][:_SCALAR_LIMIT]
        self.scalars = list(dict.fromkeys([*self.changing, *scalars]))[:_SCALAR_LIMIT]
        pointing = {root_of(one).value for one in parts if one.op == "*p"} - {
            root_of(access).value for one in parts for access in accesses_in(one) if one.op == "index"
        }
        cells = [cell for one in variables if one not in pointing for cell in _cells(read(one), 0)]
        cells += [one.abstracted(access) for one in self.sweeps for access in one.accesses]
        cells = [cell for cell in dict.fromkeys(cells) if root_of(cell).value in variables and self._is_steady(cell)]
        known = {
            cell: bounds for cell in cells if sweeps and cut.kind in (LOOP, LEMMA) and (bounds := self._bounds(cell))
        }
        self.bounds = dict(list(known.items())[:_CELL_LIMIT])
        self.cells = list(self.bounds)
        self.indices = list(INDICES[: max(map(dimensions_of, self.cells), default=0)])
        #: The columns of a state. Bounds are 0 or 1, and a cell outside its bounds has any value.
        self.atoms = [*self.scalars, *self.indices, *self.cells, *dict.fromkeys(self.bounds.values())]

    def knows(self, expression: Expr) -> bool:
        """Whether its variables can be named at the cut."""
        return expression.is_pure and self._visible.issuperset(expression.variables)

    def covers(self, expression: Expr) -> bool:
        """Whether the atoms decide its value."""
        if expression.op in PLACES:
            return expression in self._atoms
        return expression.op in {*PURE, "sum"} and expression.type.is_integer and all(map(self.covers, expression.args))

    @lazy
    def _atoms(self) -> set[Expr]:
        return set(self.atoms)

    def _bounds(self, place: Expr) -> Expr | None:
        try:
            bounds = defined(place, self.plan, self.cut) if self.knows(place) else None
        except Unreadable:
            return None
        return None if bounds == FALSE else bounds

    def _changes(self, scalar: Expr) -> bool:
        cut = self.cut
        return (
            scalar in cut.numbers
            or scalar == read(cut.function.result)
            or (bool(scalar.args) and root_of(scalar).value in cut.written)
        )

    def _is_steady(self, cell: Expr) -> bool:
        named = [one for index in indices_of(cell) for one in index.walk() if one.op in PLACES]
        return dimensions_of(cell) > 0 and not any(one in self.cut.numbers or one.args for one in named)

    def _matters(self, variable: Variable) -> bool:
        """One that the loop changes must be live. Any other may be dead, if it has a value to compare with."""
        cut = self.cut
        if cut.kind not in (LOOP, LEMMA) or variable.is_static:
            return not variable.is_static or variable in self._named
        if _is_live(variable, cut.point.step):
            return True
        is_set = variable in cut.function.parameters or variable in self._assigned
        return is_set and variable.type.is_integer and variable not in cut.written

    @lazy
    def _assigned(self) -> set[Variable]:
        steps = self.cut.function.steps
        later = set(reachable(self.cut.point.step))
        earlier = (step.expression for step in steps if step.expression and step not in later)
        return {target.value for one in earlier for target, _ in assignments_in(one) if target.op == "variable"}

    @lazy
    def _named(self) -> set[Variable]:
        """The global variables that it makes sense to speak of."""
        functions = self.plan.functions
        if self.cut.kind not in (LOOP, LEMMA):
            functions = [self.cut.function, *callees(self.plan.unit, self.cut.function.expressions)]
        return {variable for function in functions for one in function.expressions for variable in one.variables}


def vocabularies(plan: Plan, check: Callable[[], None] = lambda: None) -> dict[Cut, Vocabulary]:
    """`check` is called between cuts, and may raise to stop the work."""
    sweeps = find_sweeps(plan)
    roots = (one for function in plan.functions for one in function.as_written)
    parts = list(dict.fromkeys(part for root in roots for part in root.walk() if part.op in PLACES))
    words = {}
    for cut in (cut for cut in plan.cuts if not cut.declined and cut.kind != STATEMENT):
        check()
        words[cut] = Vocabulary(plan, cut, sweeps, parts)
    return words


def _is_fixed(place: Expr) -> bool:
    return root_of(place).op == "variable" and all(index.op == "number" for index in indices_of(place))


def _cells(place: Expr, used: int) -> Iterator[Expr]:
    type = place.type
    if type.is_integer and used:
        yield place
    elif type.record:
        inner = (member(place, name) for name in type.record.members if not name.startswith(ADDED))
        yield from (
            cell for one in inner if one.type.kind is not Kind.POINTER or not used for cell in _cells(one, used)
        )
    elif type.kind is Kind.POINTER and type.element.record and place.op != "variable":
        return
    elif type.is_address and used < len(INDICES) and type.count != 1:
        if type.kind is Kind.POINTER and type.element.record:
            yield from _cells(pointee(place), used)
        if type.element.kind is not Kind.POINTER:
            yield from _cells(element(place, INDICES[used]), used + 1)


def _is_live(variable: Variable, start: Step) -> bool:
    place, pending, seen = read(variable), [start], {start}
    while pending:
        expression = (step := pending.pop()).expression or TRUE
        is_set = (expression.op == "=" and expression.args[0] == place) or expression.value is variable
        is_set &= expression.op != "variable"
        used = expression.args[-1] if is_set and expression.args else expression
        if place in used.walk():
            return True
        if not is_set:
            pending += (one for one in step.successors if one not in seen)
            seen.update(step.successors)
    return False
