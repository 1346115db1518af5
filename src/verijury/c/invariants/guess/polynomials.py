"""Polynomial equations that all sampled states satisfy.

An equation is a linear dependence among the values of monomials. It is found by Gaussian elimination modulo a prime,
which keeps the numbers small.
"""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from contextlib import suppress
from fractions import Fraction
from functools import partial, reduce
from itertools import combinations_with_replacement
from math import isqrt, lcm, prod
from random import Random

from verijury.c.invariants.guess.regions import Clause, Row
from verijury.c.invariants.terms.constructors import ZERO, binary, cast, number
from verijury.c.invariants.terms.expression import Arithmetic, Cast, Comparison, Expr, Number, Place, Sum, Unary
from verijury.c.invariants.terms.types import INT, unsigned
from verijury.c.invariants.terms.values import NoValue

#: The largest prime that Python keeps in one digit of an integer.
_PRIME = (1 << 30) - 35
#: Elimination takes cubic time in the count of monomials, which these limit.
_VARIABLE_LIMIT, _DEGREE_LIMIT, _MONOMIAL_LIMIT = 12, 6, 100
#: The provers are slow on products, so they get only a few equations, each with a few terms.
_EQUATION_LIMIT, _TERM_LIMIT = 6, 12
#: With no more points than monomials there is always a dependence. It wants so many more, and needs so many more.
_SPARE_POINTS, _FEWEST_SPARE_POINTS = 40, 6
#: A state whose values all lie below this has probably not wrapped.
_SMALL = 1 << 24
#: The indices of the variables that are multiplied, in order and with repeats.
Monomial = tuple[int, ...]
#: The coefficient of each monomial.
Polynomial = dict[Monomial, int]
Point = tuple[int, ...]


def polynomial_equations(scalars: Sequence[Expr], changing: Sequence[Expr], rows: Sequence[Row]) -> list[Expr]:
    """They are found among the small states, tested on all, and stated in wrapping arithmetic."""
    # An equation is solved for its last monomial, so the scalars that change go last.
    atoms = list(reversed(scalars[:_VARIABLE_LIMIT]))
    points = sorted({tuple(row[atom] for atom in atoms) for row in rows}, key=lambda point: (_magnitude(point), point))
    small = [point for point in points if _magnitude(point) < _SMALL]
    stride = max(1, len(small) // (_MONOMIAL_LIMIT + _SPARE_POINTS))
    equations = []
    for polynomial in _vanishing_polynomials(small[::stride], len(atoms)):
        named = {atoms[index] for monomial in polynomial for index in monomial}
        is_linear = max(map(len, polynomial)) <= 1
        if is_linear or len(named) < 2 or named.isdisjoint(changing) or len(polynomial) > _TERM_LIMIT:
            continue
        bits = max(INT.bits, *(atom.type.bits for atom in named))
        if all(_value_at(polynomial, point) % (1 << bits) == 0 for point in points):
            equations.append(_equation(polynomial, atoms, bits))
    return equations[:_EQUATION_LIMIT]


def without_dependent_equations(clauses: Sequence[Clause]) -> list[Clause]:
    """Without the equations that are sums of multiples of earlier ones, as shown by their values at random points."""
    random = Random(0)
    points: list[Row] = [defaultdict(lambda: random.randrange(_PRIME)) for _ in range(len(clauses) + 1)]
    basis = _Basis(len(points))

    def is_dependent(clause: Clause) -> bool:
        match clause:
            case Clause((), Comparison("==", left, right)):
                with suppress(NoValue):
                    return not basis.extend([_residue(binary("-", left, right), point) for point in points])
        return False

    return [clause for clause in dict.fromkeys(clauses) if not is_dependent(clause)]


class _Basis:
    """Vectors that are linearly independent in their first `size` entries. Any further entries are carried along."""

    def __init__(self, size: int) -> None:
        self._size = size
        #: Each with its pivot, which is the index of its first entry that is not 0. That entry is 1.
        self._vectors: list[tuple[int, list[int]]] = []

    def extend(self, vector: list[int]) -> bool:
        """Reduce the vector in place, and add it if it is independent of the others. It says whether it was."""
        for pivot, other in self._vectors:
            if factor := vector[pivot]:
                pairs = zip(vector, other, strict=False)
                vector[: len(other)] = [(own - factor * theirs) % _PRIME for own, theirs in pairs]
        for index in range(self._size):
            if vector[index]:
                inverse = pow(vector[index], -1, _PRIME)
                self._vectors.append((index, [entry * inverse % _PRIME for entry in vector]))
                return True
        return False


def _vanishing_polynomials(points: list[Point], variable_count: int) -> Iterator[Polynomial]:
    """Each monomial in turn is tried as a combination of the earlier ones. Multiples of one that is are left out."""
    basis = _Basis(len(points))
    independent: list[Monomial] = []
    dependent: list[Counter[int]] = []
    for degree in range(_DEGREE_LIMIT + 1):
        free_variables = [index for index in range(variable_count) if Counter([index]) not in dependent]
        for monomial in combinations_with_replacement(free_variables, degree):
            if len(independent) >= min(_MONOMIAL_LIMIT, len(points) - _FEWEST_SPARE_POINTS):
                return
            if any(divisor <= Counter(monomial) for divisor in dependent):
                continue
            # Behind its values, the vector records which combination of monomials it is.
            vector = [_product_at(monomial, point) % _PRIME for point in points] + [0] * len(independent) + [1]
            if basis.extend(vector):
                independent.append(monomial)
            else:
                dependent.append(Counter(monomial))
                yield _with_integer_coefficients([*independent, monomial], vector[len(points) :])


def _with_integer_coefficients(monomials: list[Monomial], residues: list[int]) -> Polynomial:
    pairs = zip(monomials, residues, strict=True)
    fractions = {monomial: _small_fraction(residue) for monomial, residue in pairs if residue}
    scale = lcm(*(fraction.denominator for fraction in fractions.values()))
    return {monomial: int(fraction * scale) for monomial, fraction in fractions.items()}


def _small_fraction(residue: int) -> Fraction:
    """The fraction with small terms that is congruent to it, by rational reconstruction."""
    last_numerator, numerator = _PRIME, residue
    last_denominator, denominator = 0, 1
    while numerator > isqrt(_PRIME // 2):
        quotient = last_numerator // numerator
        last_numerator, numerator = numerator, last_numerator - quotient * numerator
        last_denominator, denominator = denominator, last_denominator - quotient * denominator
    return Fraction(numerator, denominator)


def _magnitude(point: Point) -> int:
    return max(map(abs, point), default=0)


def _product_at(monomial: Monomial, point: Point) -> int:
    return prod(point[index] for index in monomial)


def _value_at(polynomial: Polynomial, point: Point) -> int:
    return sum(coefficient * _product_at(monomial, point) for monomial, coefficient in polynomial.items())


def _residue(term: Expr, point: Row) -> int:
    """Its value modulo the prime, as if nothing wrapped. Raises `NoValue` if it is no polynomial."""
    match term:
        case Place():
            value = point[term]
        case Number():
            value = term.value
        case Cast(operand):
            value = _residue(operand, point)
        case Unary("-", operand):
            value = -_residue(operand, point)
        case Arithmetic("+", left, right):
            value = _residue(left, point) + _residue(right, point)
        case Arithmetic("-", left, right):
            value = _residue(left, point) - _residue(right, point)
        case Arithmetic("*", left, right):
            value = _residue(left, point) * _residue(right, point)
        case Sum():
            value = term.constant + sum(coefficient * _residue(atom, point) for atom, coefficient in term.summands)
        case _:
            raise NoValue
    return value % _PRIME


def _equation(polynomial: Polynomial, atoms: list[Expr], bits: int) -> Expr:
    """The terms with negative coefficients go to the right side."""
    left: list[Expr] = []
    right: list[Expr] = []
    for monomial, coefficient in reversed(polynomial.items()):
        side = left if coefficient > 0 else right
        side.append(_product(abs(coefficient), [atoms[index] for index in monomial], bits))
    add = partial(binary, "+")
    return binary("==", reduce(add, left or [ZERO]), reduce(add, right or [ZERO]))


def _product(coefficient: int, atoms: list[Expr], bits: int) -> Expr:
    """Its first atom is made unsigned, so that it wraps and does not overflow."""
    constant = number(coefficient % (1 << bits))
    if not atoms:
        return constant
    factors = [cast(unsigned(bits), atoms[0]), *atoms[1:]]
    if coefficient != 1:
        factors.insert(0, constant)
    return reduce(partial(binary, "*"), factors)
