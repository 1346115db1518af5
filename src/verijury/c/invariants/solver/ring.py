"""Polynomials over the integers modulo a power of two, and whether one lies in the ideal of others.

The search is a heuristic. Its result is multiplied out before it is used, so only `plus` and `times` are trusted.
"""

from collections import Counter
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from verijury.core.verdict import GaveUp

#: The numbers of its variables in ascending order, with repeats for powers. The empty one is the constant 1.
Monomial = tuple[int, ...]
#: The coefficient of each monomial. None of them is 0.
Polynomial = dict[Monomial, int]
# These limit the work: the monomials of a polynomial, the multiples that elimination tries, and its rounds.
_TERM_LIMIT, _ROW_LIMIT, _ROUNDS = 2000, 500, 3


class TooHard(GaveUp):
    pass


class _Row(NamedTuple):
    """A polynomial, with a record of how it came about."""

    value: Polynomial
    #: By the index of each given polynomial, what that was multiplied by before it was added to `value`.
    cofactors: dict[int, Polynomial]


class _Substitution(NamedTuple):
    """The row is 0 and can be solved for the variable."""

    variable: int
    row: _Row


_ZERO_ROW = _Row({}, {})


class Ring:
    def __init__(self, bits: int) -> None:
        self.modulus = 1 << bits

    def plus(self, first: Polynomial, second: Polynomial, factor: int = 1, shift: Monomial = ()) -> Polynomial:
        """`first + factor * shift * second`. Raises `TooHard`."""
        result = dict(first)
        for monomial, coefficient in second.items():
            shifted = tuple(sorted(monomial + shift)) if shift else monomial
            if total := (result.get(shifted, 0) + factor * coefficient) % self.modulus:
                result[shifted] = total
            else:
                result.pop(shifted, None)
        if len(result) > _TERM_LIMIT:
            raise TooHard
        return result

    def times(self, first: Polynomial, second: Polynomial) -> Polynomial:
        result: Polynomial = {}
        for monomial, coefficient in first.items():
            result = self.plus(result, second, coefficient, monomial)
        return result

    def combination(self, goal: Polynomial, given: Sequence[Polynomial]) -> list[int] | None:
        """The indices of some given polynomials whose multiples add up to the goal, if it finds such."""
        try:
            cofactors = self._reduced(goal, given).cofactors
            remainder = goal
            for index, cofactor in cofactors.items():
                remainder = self.plus(remainder, self.times(cofactor, given[index]))
        except TooHard:
            return None
        return None if remainder else [index for index, cofactor in cofactors.items() if cofactor]

    def _reduced(self, goal: Polynomial, given: Sequence[Polynomial]) -> _Row:
        """The goal, with multiples of the given polynomials added so as to make it 0."""
        substitutions: list[_Substitution] = []
        unsolved: list[_Row] = []
        for index, polynomial in enumerate(given):
            row = self._substituted(_Row(polynomial, {index: {(): 1}}), substitutions)
            if solvable := _solvable_variables(row.value):
                substitutions.append(_Substitution(max(solvable), row))
            elif row.value:
                unsolved.append(row)
        remainder = self._substituted(_Row(goal, {}), substitutions)
        if not remainder.value:
            return remainder
        rows = [self._substituted(row, substitutions) for row in unsolved]
        return self._eliminated(remainder, [row for row in rows if row.value])

    def _add(self, row: _Row, other: _Row, factor: int, shift: Monomial = ()) -> _Row:
        """`row + factor * shift * other`."""
        cofactors = dict(row.cofactors)
        for index, cofactor in other.cofactors.items():
            cofactors[index] = self.plus(cofactors.get(index, {}), cofactor, factor, shift)
        return _Row(self.plus(row.value, other.value, factor, shift), cofactors)

    def _substituted(self, row: _Row, substitutions: list[_Substitution]) -> _Row:
        for variable, definition in substitutions:
            while monomial := _first_monomial_with(variable, row.value):
                inverse = pow(definition.value[(variable,)], -1, self.modulus)
                other_variables = list(monomial)
                other_variables.remove(variable)
                row = self._add(row, definition, -row.value[monomial] * inverse, tuple(other_variables))
        return row

    def _eliminated(self, goal: _Row, rows: list[_Row]) -> _Row:
        """By Gaussian elimination on those multiples of the rows that could cancel a monomial."""
        pivots: dict[Monomial, _Row] = {}
        tried: set[tuple[int, Monomial]] = set()
        to_cancel = set(goal.value)
        degree_limit = _degree(goal.value) + 1
        for _ in range(_ROUNDS):
            for monomial in sorted(to_cancel, key=_graded_order, reverse=True):
                for index, shift in _multiples_with(monomial, rows, degree_limit):
                    if (index, shift) not in tried and len(tried) < _ROW_LIMIT:
                        tried.add((index, shift))
                        multiple = self._add(_ZERO_ROW, rows[index], 1, shift)
                        to_cancel.update(multiple.value)
                        self._insert(multiple, pivots)
            goal = self._cancelled(goal, pivots)
            if not goal.value:
                break
        return goal

    def _cancelled(self, row: _Row, pivots: dict[Monomial, _Row]) -> _Row:
        """The row, with its leading monomial cancelled for as long as a pivot can do that."""
        while row.value:
            leading = max(row.value, key=_graded_order)
            pivot = pivots.get(leading)
            if pivot is None:
                break
            # Only odd numbers have an inverse, so the power of two in the pivot's coefficient must divide the row's.
            power_of_two = pivot.value[leading] & -pivot.value[leading]
            if row.value[leading] % power_of_two:
                break
            inverse = pow(pivot.value[leading] // power_of_two, -1, self.modulus)
            row = self._add(row, pivot, -(row.value[leading] // power_of_two) * inverse)
        return row

    def _insert(self, row: _Row, pivots: dict[Monomial, _Row]) -> None:
        """If the row displaces a pivot that could not cancel it, that pivot is inserted in its turn."""
        row = self._cancelled(row, pivots)
        while row.value:
            leading = max(row.value, key=_graded_order)
            displaced = pivots.get(leading, _ZERO_ROW)
            pivots[leading] = row
            row = self._cancelled(displaced, pivots)


def _solvable_variables(polynomial: Polynomial) -> list[int]:
    """Those that occur only once: alone, and with an odd coefficient, which has an inverse."""
    occurrences = Counter(variable for monomial in polynomial for variable in monomial)
    return [variable for variable, count in occurrences.items() if count == 1 and polynomial.get((variable,), 0) % 2]


def _first_monomial_with(variable: int, polynomial: Polynomial) -> Monomial | None:
    for monomial in polynomial:
        if variable in monomial:
            return monomial
    return None


def _multiples_with(monomial: Monomial, rows: list[_Row], degree_limit: int) -> Iterator[tuple[int, Monomial]]:
    """The index of a row and what to multiply it by, for each multiple that has the monomial."""
    for index, row in enumerate(rows):
        for divisor in row.value:
            shift = _quotient(monomial, divisor)
            if shift is not None and len(shift) + _degree(row.value) <= degree_limit:
                yield index, shift


def _degree(polynomial: Polynomial) -> int:
    return max(map(len, polynomial))


def _graded_order(monomial: Monomial) -> tuple[int, Monomial]:
    return len(monomial), monomial


def _quotient(monomial: Monomial, divisor: Monomial) -> Monomial | None:
    rest = list(monomial)
    for variable in divisor:
        if variable not in rest:
            return None
        rest.remove(variable)
    return tuple(rest)
