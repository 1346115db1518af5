"""The strongest candidates of some simple shapes that hold of all states seen so far under some premises."""

from bisect import bisect_left
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from math import gcd
from typing import NamedTuple

from verijury.c.invariants.guess.linear import AffineHull, Equation, Summand, congruence, relation
from verijury.c.invariants.terms.constructors import any_of, binary
from verijury.c.invariants.terms.expression import Comparison, Expr
from verijury.c.invariants.terms.values import NoValue, value_of

#: A bound that only keeps a sum from overflowing.
_HUGE = 1 << 30
#: A bound on several atoms is raised by at most this much beyond what was seen.
_NEAR = 100
#: An extreme that so many states share is probably the true bound. Fewer states than that say little about a bound.
_ENOUGH_STATES = 3
#: A state at a cut point: the values of its atoms, and of the conditions that have been evaluated on them.
Row = dict[Expr, int]
#: A linear combination of atoms.
Template = tuple[Summand, ...]


class Clause(NamedTuple):
    """A candidate invariant as the guesser keeps it: the premises imply the body."""

    premises: tuple[Expr, ...]
    body: Expr

    def walk(self) -> Iterator[Expr]:
        for term in (*self.premises, self.body):
            yield from term.walk()


class Shapes(NamedTuple):
    """What a region may state."""

    #: The atoms of its linear equations, which are solved for the earliest ones.
    columns: Sequence[Expr]
    #: Each gets an upper and a lower bound.
    bounded: Sequence[Template]
    #: Each gets a congruence.
    periodic: Sequence[Template]
    #: Conditions that are kept as long as they hold.
    predicates: Sequence[Expr]
    #: The values to which a bound is widened, in order.
    thresholds: Sequence[int]
    #: If there are any, only what names one of these is stated.
    cells: frozenset[Expr] = frozenset()


@dataclass
class _Bound:
    """An upper bound, which may be raised `patience` more times. Each raise costs a query, so they are limited."""

    value: int
    patience: int


class _Period(NamedTuple):
    """All values so far are `first` plus a multiple of `length`, which is 0 while they are all the same."""

    first: int
    length: int


def is_an_equation(condition: Expr) -> bool:
    return isinstance(condition, Comparison) and condition.operator == "=="


def _holds(condition: Expr, row: Row) -> bool:
    """A condition that is undefined does not. The answer is kept in the row."""
    value = row.get(condition)
    if value is None:
        try:
            value = value_of(condition, row)
        except NoValue:
            value = 0
        row[condition] = value
    return value != 0


class Region:
    """An abstract value: the product of affine equations, template bounds, congruences and predicates."""

    def __init__(
        self, premises: tuple[Expr, ...], shapes: Shapes, wider: Sequence["Region"] = (), guards: tuple[Expr, ...] = ()
    ) -> None:
        """`guards` are premises that go without saying. What one of the `wider` regions says is not repeated."""
        self.premises = premises
        self._shapes = shapes
        self._wider = wider
        self._guards = guards
        #: None until the region has a state.
        self._hull: AffineHull | None = None
        self._predicates = list(shapes.predicates)
        #: By a template and a sign. The upper bound of a template times -1 is its lower bound.
        self._bounds: dict[tuple[Template, int], _Bound] = {}
        self._periods: dict[Template, _Period] = {}
        self._cached_bodies: dict[Expr, None] | None = None

    def add(self, rows: Sequence[Row]) -> None:
        """Those outside the region are ignored."""
        conditions = (*self.premises, *self._guards)
        rows = [row for row in rows if all(_holds(condition, row) for condition in conditions)]
        if not rows:
            return
        is_first = self._hull is None
        self._cached_bodies = None
        self._predicates = [predicate for predicate in self._predicates if all(_holds(predicate, row) for row in rows)]
        values = {column: [row[column] for row in rows] for column in self._shapes.columns}
        self._update_equations(values, is_first)
        self._update_bounds(values, is_first)
        self._update_periods(values, is_first)

    def clauses(self) -> Iterator[Clause]:
        if any(region._hull is None for region in self._wider):
            # That region is said to be empty, which covers this one.
            return
        said = [region._bodies() for region in self._wider]
        for body in self._bodies():
            if not any(body in bodies for bodies in said):
                yield Clause(self.premises, body)

    def _update_equations(self, values: dict[Expr, list[int]], is_first: bool) -> None:
        points = list(zip(*values.values(), strict=True)) or [()]
        if self._hull is None:
            self._hull = AffineHull(points[0])
        for point in points:
            broken = self._hull.add(point)
            if not is_first:
                for equation, residual in broken:
                    self._keep_if_it_only_wrapped(equation, residual)

    def _keep_if_it_only_wrapped(self, equation: Equation, residual: int) -> None:
        """An equation that is off by a multiple of its type's size may still hold modulo that size."""
        summands = self._summands_of(equation)
        size = 1 << max(atom.type.bits for atom, _ in summands)
        if residual % size == 0 and size > 2 and self._is_relevant(summands):
            self._predicates.append(congruence(summands, equation.constant, size))

    def _summands_of(self, equation: Equation) -> Template:
        pairs = zip(self._shapes.columns, equation.coefficients, strict=True)
        return tuple((atom, coefficient) for atom, coefficient in pairs if coefficient)

    def _update_bounds(self, values: dict[Expr, list[int]], is_first: bool) -> None:
        for template in self._shapes.bounded:
            signs = [sign for sign in (1, -1) if is_first or (template, sign) in self._bounds]
            if not signs:
                continue
            sums = _sums(template, values)
            for sign in signs:
                extreme = max(sums) if sign > 0 else min(sums)
                if is_first:
                    self._start_bound(template, sign, extreme, sums)
                elif sign * extreme > self._bounds[template, sign].value:
                    self._raise_bound(template, sign, sign * extreme)

    def _start_bound(self, template: Template, sign: int, extreme: int, sums: list[int]) -> None:
        """The bounds of a single atom are the likeliest to be needed, and so get the most patience."""
        patience = 6 if len(template) == 1 else 2
        has_few_states = len(sums) < _ENOUGH_STATES
        if has_few_states:
            patience += 2
        self._bounds[template, sign] = _Bound(sign * extreme, patience)
        if not has_few_states and sums.count(extreme) < _ENOUGH_STATES:
            self._widen(template, sign)

    def _raise_bound(self, template: Template, sign: int, value: int) -> None:
        """The first few times it goes just to the new value, as the true bound is often close."""
        bound = self._bounds[template, sign]
        bound.value = value
        bound.patience -= 1
        patience_for_widening = 3 if len(template) == 1 else 1
        if bound.patience <= patience_for_widening or abs(value) >= _HUGE:
            self._widen(template, sign)

    def _widen(self, template: Template, sign: int) -> None:
        """To a threshold. The bound is dropped if there is none, or if its patience is used up."""
        bound = self._bounds[template, sign]
        thresholds = self._thresholds_for(template, bound)
        if bound.patience < 0 or not thresholds:
            del self._bounds[template, sign]
        elif bound.patience == 0 and len(template) == 1:
            bound.value = thresholds[-1]
        else:
            bound.value = thresholds[0]

    def _thresholds_for(self, template: Template, bound: _Bound) -> Sequence[int]:
        thresholds = self._shapes.thresholds
        above = thresholds[bisect_left(thresholds, bound.value) :]
        _, last_coefficient = template[-1]
        if abs(last_coefficient) > 2 and bound.value < _HUGE:
            # Such a template limits the growth of a sum, where even a huge bound rules out an overflow.
            return [*above[:1], _HUGE] if bound.patience > 0 else [_HUGE]
        if len(template) > 1:
            return [threshold for threshold in above[:1] if threshold - bound.value <= _NEAR]
        return above

    def _update_periods(self, values: dict[Expr, list[int]], is_first: bool) -> None:
        for template in self._shapes.periodic if is_first else list(self._periods):
            sums = _sums(template, values)
            first, length = self._periods.get(template, _Period(sums[0], 0))
            length = gcd(length, *(value - first for value in sums))
            if length == 1:
                self._periods.pop(template, None)
            else:
                self._periods[template] = _Period(first, length)

    def _is_relevant(self, template: Template) -> bool:
        cells = self._shapes.cells
        return not cells or any(atom in cells for atom, _ in template)

    def _bodies(self) -> dict[Expr, None]:
        """An ordered set."""
        if self._cached_bodies is None:
            if self._hull is None:
                bodies = [self._emptiness()]
            else:
                bodies = [*self._equations(self._hull), *self._predicates, *self._inequalities(), *self._congruences()]
            self._cached_bodies = dict.fromkeys(bodies)
        return self._cached_bodies

    def _emptiness(self) -> Expr:
        """It is false. It names each cell, so that it says nothing where one of them is out of bounds."""
        return any_of(*(binary("!=", cell, cell) for cell in self._shapes.columns if cell in self._shapes.cells))

    def _equations(self, hull: AffineHull) -> Iterator[Expr]:
        for equation in hull.equations:
            summands = self._summands_of(equation)
            if self._is_relevant(summands):
                yield relation("==", summands, equation.constant)

    def _inequalities(self) -> Iterator[Expr]:
        for (template, sign), bound in self._bounds.items():
            opposite = self._bounds.get((template, -sign))
            is_an_equation = opposite is not None and opposite.value == -bound.value
            if not is_an_equation and bound.value < self._implied_bound(template, sign) and self._is_relevant(template):
                yield relation("<=", [(atom, sign * coefficient) for atom, coefficient in template], -bound.value)

    def _implied_bound(self, template: Template, sign: int) -> int:
        """The bound that follows from the types of its atoms and, if there are several, from their own bounds."""
        total = 0
        for atom, coefficient in template:
            direction = 1 if sign * coefficient > 0 else -1
            own = self._bounds.get((alone(atom), direction)) if len(template) > 1 else None
            of_the_type = atom.type.highest if direction > 0 else -atom.type.lowest
            total += abs(coefficient) * (own.value if own else of_the_type)
        return total

    def _congruences(self) -> Iterator[Expr]:
        for template, (first, length) in self._periods.items():
            if length > self._implied_period(template) and self._is_relevant(template):
                yield congruence(template, -(first % length), length)

    def _implied_period(self, template: Template) -> int:
        """The period that follows from those of its atoms, if there are several."""
        if len(template) == 1:
            return 1
        periods = [self._periods.get(alone(atom)) for atom, _ in template]
        return gcd(*(period.length if period else 1 for period in periods))


def alone(atom: Expr) -> Template:
    return ((atom, 1),)


def _sums(template: Template, values: dict[Expr, list[int]]) -> list[int]:
    """Its value in each state. `values` has the values of each atom."""
    (atom, coefficient), *others = template
    sums = values[atom] if coefficient == 1 else [coefficient * value for value in values[atom]]
    for atom, coefficient in others:
        sums = [total + coefficient * value for total, value in zip(sums, values[atom], strict=True)]
    return sums
