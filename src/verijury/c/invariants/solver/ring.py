"""Polynomials over the integers modulo a power of two, and whether one is a combination of others."""

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from verijury.core.verdict import GaveUp

#: The numbers of its variables, in order.
Monomial = tuple[int, ...]
Polynomial = dict[Monomial, int]
_TERM_LIMIT, _ROW_LIMIT = 2000, 500


class TooHard(GaveUp):
    pass


class _Row(NamedTuple):
    """`value` is the sum of the given polynomials, each times its factor."""

    value: Polynomial
    factors: dict[int, Polynomial]


class Ring:
    def __init__(self, bits: int) -> None:
        self.size = 1 << bits

    def plus(self, first: Polynomial, second: Polynomial, factor: int = 1, shift: Monomial = ()) -> Polynomial:
        """`first + factor * shift * second`."""
        result = dict(first)
        for monomial, own in second.items():
            key = tuple(sorted(monomial + shift)) if shift else monomial
            if value := (result.get(key, 0) + factor * own) % self.size:
                result[key] = value
            else:
                result.pop(key, None)
        if len(result) > _TERM_LIMIT:
            raise TooHard
        return result

    def times(self, first: Polynomial, second: Polynomial) -> Polynomial:
        result: Polynomial = {}
        for monomial, factor in first.items():
            result = self.plus(result, second, factor, monomial)
        return result

    def combination(self, goal: Polynomial, given: Sequence[Polynomial]) -> list[int] | None:
        """The places of those given polynomials that the goal is a combination of. It is multiplied out to be sure."""
        try:
            row = self._reduce(goal, given)
            rest = goal
            for index, factor in row.factors.items():
                rest = self.plus(rest, self.times(factor, given[index]))
        except TooHard:
            return None
        return None if rest else [index for index, factor in row.factors.items() if factor]

    def _reduce(self, goal: Polynomial, given: Sequence[Polynomial]) -> _Row:
        rules: list[tuple[int, _Row]] = []
        others = []
        for index, polynomial in enumerate(given):
            row = self._substituted(_Row(polynomial, {index: {(): 1}}), rules)
            counts = Counter(variable for monomial in row.value for variable in monomial)
            solved = [
                variable for variable, count in counts.items() if count == 1 and row.value.get((variable,), 0) % 2
            ]
            if solved:
                rules.append((max(solved), row))
            elif row.value:
                others.append(row)
        rest = self._substituted(_Row(goal, {}), rules)
        rows = (self._substituted(row, rules) for row in others)
        return self._eliminated(rest, [row for row in rows if row.value]) if rest.value else rest

    def _add(self, row: _Row, other: _Row, factor: int, shift: Monomial = ()) -> _Row:
        factors = row.factors | {
            i: self.plus(row.factors.get(i, {}), p, factor, shift) for i, p in other.factors.items()
        }
        return _Row(self.plus(row.value, other.value, factor, shift), factors)

    def _substituted(self, row: _Row, rules: list[tuple[int, _Row]]) -> _Row:
        for variable, rule in rules:
            while monomial := next((monomial for monomial in row.value if variable in monomial), None):
                at = monomial.index(variable)
                factor = -row.value[monomial] * pow(rule.value[variable,], -1, self.size)
                row = self._add(row, rule, factor, monomial[:at] + monomial[at + 1 :])
        return row

    def _eliminated(self, goal: _Row, rows: list[_Row]) -> _Row:
        """By linear algebra on the multiples of the rows that could cancel a term."""
        pivots: dict[Monomial, _Row] = {}
        tried: set[tuple[int, Monomial]] = set()
        wanted, degree = set(goal.value), max(map(len, goal.value))
        for _ in range(3):
            for monomial in sorted(wanted, key=_order, reverse=True):
                for index, row in enumerate(rows):
                    for term in row.value:
                        shift = _quotient(monomial, term)
                        is_small = shift is not None and len(shift) + max(map(len, row.value)) <= degree + 1
                        if shift is not None and is_small and (index, shift) not in tried and len(tried) < _ROW_LIMIT:
                            tried.add((index, shift))
                            multiple = self._add(_Row({}, {}), row, 1, shift)
                            wanted.update(multiple.value)
                            self._insert(multiple, pivots)
            if not (goal := self._cancelled(goal, pivots)).value:
                break
        return goal

    def _cancelled(self, row: _Row, pivots: dict[Monomial, _Row]) -> _Row:
        while row.value and (pivot := pivots.get(lead := max(row.value, key=_order))):
            power = pivot.value[lead] & -pivot.value[lead]
            if row.value[lead] % power:
                break
            row = self._add(row, pivot, -(row.value[lead] // power) * pow(pivot.value[lead] // power, -1, self.size))
        return row

    def _insert(self, row: _Row, pivots: dict[Monomial, _Row]) -> None:
        while (row := self._cancelled(row, pivots)).value:
            lead = max(row.value, key=_order)
            row, pivots[lead] = pivots.get(lead, _Row({}, {})), row


def _order(monomial: Monomial) -> tuple[int, Monomial]:
    return len(monomial), monomial


def _quotient(monomial: Monomial, divisor: Monomial) -> Monomial | None:
    rest = list(monomial)
    for variable in divisor:
        if variable not in rest:
            return None
        rest.remove(variable)
    return tuple(rest)
