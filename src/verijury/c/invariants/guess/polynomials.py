"""Polynomial equations that all observed states satisfy."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from contextlib import suppress
from fractions import Fraction
from functools import reduce
from itertools import combinations_with_replacement
from math import isqrt, lcm, prod
from operator import mul
from random import Random

from verijury.c.invariants.guess.regions import Candidate, Row
from verijury.c.invariants.terms.expression import FALSE, PLACES, Expr, binary, cast, number
from verijury.c.invariants.terms.types import integer
from verijury.c.invariants.terms.values import NoValue

_PRIME = (1 << 30) - 35
_MONOMIALS, _DEGREE, _TERMS, _EQUATIONS, _VARIABLES = 100, 6, 12, 6, 12
Monomial = tuple[int, ...]


def equations(scalars: Sequence[Expr], changing: Sequence[Expr], rows: Sequence[Row]) -> list[Expr]:
    """They are stated in wrapping arithmetic. Small states are the least likely to have wrapped, so they come first."""
    atoms = list(scalars[:_VARIABLES])[::-1]
    points = sorted(
        {tuple(row[atom] for atom in atoms) for row in rows}, key=lambda p: (max(map(abs, p), default=0), p)
    )
    small = [point for point in points if max(map(abs, point), default=0) < 1 << 24]
    sample = small[:: max(1, len(small) // (_MONOMIALS + 40))]
    found = []
    for polynomial in _relations(sample, len(atoms)):
        named = {atoms[index] for monomial in polynomial for index in monomial}
        size = max((atom.type.promoted.bits for atom in named), default=32)
        values = (sum(n * prod(point[i] for i in monomial) for monomial, n in polynomial.items()) for point in points)
        is_useful = len(named) > 1 and named.intersection(changing) and max(map(len, polynomial)) > 1
        if is_useful and len(polynomial) <= _TERMS and not any(value % (1 << size) for value in values):
            found.append(_equation(polynomial, atoms, size))
    return found[:_EQUATIONS]


def distinct(candidates: Sequence[Candidate]) -> list[Candidate]:
    """Without the equations that are sums of multiples of earlier ones, as shown by their values at random points."""
    random, kept = Random(0), []
    points = [defaultdict[Expr, int](lambda: random.randrange(_PRIME)) for _ in range(len(candidates) + 1)]
    basis: list[tuple[int, list[int]]] = []
    for one in dict.fromkeys(candidates):
        if one.body.op == "==" and not one.premises:
            with suppress(NoValue):
                column = _reduced([_residue(binary("-", *one.body.args), point) for point in points], basis)
                if not _extend(basis, column, len(points)):
                    continue
        kept.append(one)
    return kept


def _residue(term: Expr, point: Row) -> int:
    if term.op in PLACES or (term.op == "number" and term.type.is_integer):
        return point[term] if term.op in PLACES else term.value
    if term.op not in ("cast", "negate", "+", "-", "*", "sum"):
        raise NoValue
    values = [_residue(one, point) for one in term.args]
    if term.op in ("*", "cast"):
        return prod(values) % _PRIME
    constant, *factors = {"negate": (0, -1), "+": (0, 1, 1), "-": (0, 1, -1)}.get(term.op, term.value)
    return int(constant + sum(map(mul, factors, values))) % _PRIME


def _reduced(column: list[int], basis: list[tuple[int, list[int]]]) -> list[int]:
    for pivot, other in basis:
        if factor := column[pivot]:
            column[: len(other)] = [(a - factor * b) % _PRIME for a, b in zip(column, other, strict=False)]
    return column


def _extend(basis: list[tuple[int, list[int]]], column: list[int], rows: int) -> bool:
    """Add a reduced column, unless its first `rows` are 0."""
    if (first := next((index for index in range(rows) if column[index]), None)) is not None:
        inverse = pow(column[first], -1, _PRIME)
        basis.append((first, [value * inverse % _PRIME for value in column]))
    return first is not None


def _relations(points: list[tuple[int, ...]], count: int) -> Iterator[dict[Monomial, int]]:
    """Each monomial in turn is tried as a combination of the earlier ones. Multiples of one that is are left out."""
    basis: list[tuple[int, list[int]]] = []
    kept: list[Monomial] = []
    spanned: list[Counter[int]] = []
    rows = len(points)
    for degree in range(_DEGREE + 1):
        free = [index for index in range(count) if Counter([index]) not in spanned]
        for monomial in combinations_with_replacement(free, degree):
            if len(kept) >= min(_MONOMIALS, rows - 6):
                return
            if any(known <= Counter(monomial) for known in spanned):
                continue
            column = [prod(point[index] for index in monomial) % _PRIME for point in points] + [0] * len(kept) + [1]
            if _extend(basis, _reduced(column, basis), rows):
                kept.append(monomial)
            else:
                spanned.append(Counter(monomial))
                factors = {one: _fraction(n) for one, n in zip([*kept, monomial], column[rows:], strict=True) if n}
                scale = lcm(*(factor.denominator for factor in factors.values()))
                yield {one: int(factor * scale) for one, factor in factors.items()}


def _fraction(residue: int) -> Fraction:
    """The one with small terms that is congruent to it."""
    before, current = (_PRIME, 0), (residue, 1)
    while current[0] > isqrt(_PRIME // 2):
        quotient = before[0] // current[0]
        before, current = current, (before[0] - quotient * current[0], before[1] - quotient * current[1])
    return Fraction(*current)


def _equation(polynomial: dict[Monomial, int], atoms: list[Expr], bits: int) -> Expr:
    def term(monomial: Monomial, factor: int) -> Expr:
        factors = [atoms[index] for index in monomial]
        factors[:1] = [cast(integer(bits, False), first) for first in factors[:1]]
        factors[:0] = [number(factor % (1 << bits))] * (factor != 1 or not factors)
        return reduce(lambda left, right: binary("*", left, right), factors)

    sides = ([term(one, sign * n) for one, n in reversed(polynomial.items()) if sign * n > 0] for sign in (1, -1))
    return binary("==", *(reduce(lambda left, right: binary("+", left, right), side or [FALSE]) for side in sides))
