"""The strongest facts of some simple shapes that hold of all states seen so far under a premise."""

from bisect import bisect_left
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from math import gcd
from typing import NamedTuple

from verijury.c.invariants.guess.linear import Hull, congruence, relation
from verijury.c.invariants.terms.expression import Expr, any_of, binary
from verijury.c.invariants.terms.values import NoValue, value_of

#: A bound that only keeps a sum from overflowing.
_HUGE = 1 << 30
#: A bound on several numbers is raised by at most this much beyond what was seen.
_NEAR = 100
#: The values of a cut's atoms, and of the conditions that have been evaluated on them.
Row = dict[Expr, int]
#: Numbers with their factors.
Template = tuple[tuple[Expr, int], ...]


class Candidate(NamedTuple):
    premises: tuple[Expr, ...]
    body: Expr


def holds(condition: Expr, row: Row) -> bool:
    if (value := row.get(condition)) is None:
        try:
            value = row[condition] = value_of(condition, row)
        except NoValue:
            value = row[condition] = 0
    return bool(value)


@dataclass
class _Bound:
    """An upper bound, which may be raised `patience` more times."""

    value: int
    patience: int


class Shapes(NamedTuple):
    """Equations solve for the earliest of the `columns`. Each template is bounded both ways, by `thresholds` at best.

    With `cells`, only facts about those are stated.
    """

    columns: Sequence[Expr]
    templates: Sequence[Template]
    periodic: Sequence[Template]
    tests: Sequence[Expr]
    thresholds: Sequence[int]
    cells: frozenset[Expr] = frozenset()


class Region:
    """`bounds` are premises that go without saying. What one of the `wider` regions says is not repeated."""

    def __init__(
        self, premises: tuple[Expr, ...], shapes: Shapes, wider: Sequence["Region"] = (), bounds: tuple[Expr, ...] = ()
    ) -> None:
        self.premises, self.shapes, self.bounds, self._wider = premises, shapes, bounds, wider
        self._hull: Hull | None = None
        self._tests = list(shapes.tests)
        self._limits: dict[tuple[Template, int], _Bound] = {}
        self._periods: dict[Template, tuple[int, int]] = {}
        self._bodies: dict[Expr, None] | None = None

    def add(self, rows: Sequence[Row]) -> None:
        rows = [row for row in rows if all(holds(one, row) for one in (*self.premises, *self.bounds))]
        if not rows:
            return
        is_first, self._bodies = self._hull is None, None
        self._tests = [test for test in self._tests if all(holds(test, row) for row in rows)]
        values = {column: [row[column] for row in rows] for column in self.shapes.columns}
        self._join(values, is_first)
        for template in self.shapes.templates:
            signs = [sign for sign in (1, -1) if is_first or (template, sign) in self._limits]
            sums = _sums(template, values) if signs else []
            for sign in signs:
                self._raise(template, sign, sums, is_first)
        for template in self.shapes.periodic if is_first else list(self._periods):
            sums = _sums(template, values)
            first, period = self._periods.get(template, (sums[0], 0))
            self._periods[template] = first, gcd(period, *(one - first for one in sums))
            if self._periods[template][1] == 1:
                del self._periods[template]

    def candidates(self) -> Iterator[Candidate]:
        said = [region.bodies() for region in self._wider]
        if all(region._hull for region in self._wider):
            yield from (
                Candidate(self.premises, body) for body in self.bodies() if not any(body in one for one in said)
            )

    def bodies(self) -> dict[Expr, None]:
        if self._bodies is None:
            self._bodies = dict.fromkeys(self._state() if self._hull else [self._nothing()])
        return self._bodies

    def _nothing(self) -> Expr:
        """What holds of no state within the bounds of all cells."""
        return any_of(*(binary("!=", cell, cell) for cell in self.shapes.columns if cell in self.shapes.cells))

    def _join(self, values: dict[Expr, list[int]], is_first: bool) -> None:
        columns = self.shapes.columns
        for point in map(list, zip(*values.values(), strict=True)) if columns else [[]]:
            self._hull = self._hull or Hull(point)
            for equation, amount in self._hull.add(point):
                factors = [(atom, factor) for atom, factor in zip(columns, equation[1:], strict=True) if factor]
                size = 1 << max(atom.type.bits for atom, _ in factors)
                if not is_first and amount % size == 0 and size > 2 and self._is_own(factors):
                    self._tests.append(congruence(factors, equation[0], size))

    def _raise(self, template: Template, sign: int, sums: list[int], is_first: bool) -> None:
        extreme = max(sums) if sign > 0 else min(sums)
        value, thresholds = sign * extreme, self.shapes.thresholds
        if is_first:
            patience = (6 if len(template) == 1 else 2) + 2 * (len(sums) < 3)
            bound = self._limits[template, sign] = _Bound(value, patience)
            is_tight = len(sums) < 3 or sums.count(extreme) > 2
        elif value > (bound := self._limits[template, sign]).value:
            bound.patience -= 1
            is_tight = bound.patience > (3 if len(template) == 1 else 1) and abs(value) < _HUGE
        else:
            return
        above = list(thresholds[bisect_left(thresholds, value) :])
        if abs(template[-1][1]) > 2 and value < _HUGE:
            above = [*above[:1] * (bound.patience > 0), _HUGE]
        elif template[1:]:
            above = [limit for limit in above[:1] if limit - value <= _NEAR]
        if bound.patience < 0 or not (is_tight or above):
            del self._limits[template, sign]
        else:
            bound.value = value if is_tight else above[-1] if not bound.patience and len(template) == 1 else above[0]

    def _is_own(self, factors: Sequence[tuple[Expr, int]]) -> bool:
        return not self.shapes.cells or any(atom in self.shapes.cells for atom, factor in factors if factor)

    def _state(self) -> Iterator[Expr]:
        assert self._hull
        for constant, *factors in self._hull.equations:
            if self._is_own(pairs := list(zip(self.shapes.columns, factors, strict=True))):
                yield relation("==", pairs, constant)
        yield from self._tests
        for (template, sign), bound in self._limits.items():
            opposite = self._limits.get((template, -sign))
            is_equation = opposite is not None and opposite.value == -bound.value
            if not is_equation and bound.value < self._implied(template, sign) and self._is_own(template):
                yield relation("<=", ((atom, sign * factor) for atom, factor in template), -bound.value)
        for template, (first, period) in self._periods.items():
            own = gcd(*(self._periods.get(((atom, 1),), (0, 1))[1] for atom, _ in template)) if template[1:] else 1
            if period > own and self._is_own(template):
                yield congruence(template, -(first % period), period)

    def _implied(self, template: Template, sign: int) -> int:
        """The bound that follows from those on its numbers."""
        most = 0
        for atom, factor in template:
            direction = 1 if sign * factor > 0 else -1
            known = self._limits.get((((atom, 1),), direction)) if template[1:] else None
            most += abs(factor) * (known.value if known else atom.type.highest if direction > 0 else -atom.type.lowest)
        return most


def _sums(template: Template, values: dict[Expr, list[int]]) -> list[int]:
    atom, factor = template[0]
    sums = values[atom] if factor == 1 else [factor * value for value in values[atom]]
    for atom, factor in template[1:]:
        sums = [known + factor * value for known, value in zip(sums, values[atom], strict=True)]
    return sums
