"""Linear relations over the integers of mathematics."""

from collections.abc import Iterable, Sequence
from math import gcd
from operator import mul
from typing import NamedTuple

from verijury.c.invariants.terms.constructors import ZERO, binary
from verijury.c.invariants.terms.expression import Arithmetic, BinaryOperator, Cast, Expr, Number, Place, Sum, Unary
from verijury.c.invariants.terms.types import UNBOUNDED

#: A linear form: the coefficient of each of some places. The value at the key None is the constant.
Form = dict[Expr | None, int]
#: An atom with its coefficient.
Summand = tuple[Expr, int]


def relation(operator: BinaryOperator, summands: Iterable[Summand], constant: int) -> Expr:
    """`summands + constant operator 0`."""
    return binary(operator, _sum(summands, constant), ZERO)


def congruence(summands: Iterable[Summand], constant: int, modulus: int) -> Expr:
    """`(summands + constant) % modulus == 0`."""
    return binary("==", binary("%", _sum(summands, constant), Number(modulus, UNBOUNDED)), ZERO)


def _sum(summands: Iterable[Summand], constant: int) -> Sum:
    kept = [(atom, coefficient) for atom, coefficient in summands if coefficient]
    return Sum(tuple(atom for atom, _ in kept), tuple(coefficient for _, coefficient in kept), constant)


def summands_of(form: Form) -> tuple[Summand, ...]:
    return tuple((atom, coefficient) for atom, coefficient in form.items() if atom is not None)


def constant_of(form: Form) -> int:
    return form.get(None, 0)


def compared_with_zero(operator: BinaryOperator, form: Form) -> Expr:
    return relation(operator, summands_of(form), constant_of(form))


def combination(*multiples: tuple[int, Form]) -> Form:
    """The sum of each form times its factor."""
    total: Form = {}
    for factor, form in multiples:
        for atom, coefficient in form.items():
            total[atom] = total.get(atom, 0) + factor * coefficient
    return {atom: coefficient for atom, coefficient in total.items() if coefficient}


def form_of(term: Expr) -> Form | None:
    """As if nothing wrapped. None if it is not linear."""
    if not term.type.is_integer:
        return None
    match term:
        case Place():
            return {term: 1}
        case Number(value):
            return {None: value}
        case Cast(operand):
            return _form_of_sum((1, operand))
        case Unary("-", operand):
            return _form_of_sum((-1, operand))
        case Arithmetic("+", left, right):
            return _form_of_sum((1, left), (1, right))
        case Arithmetic("-", left, right):
            return difference(left, right)
        case Arithmetic("*", left, right):
            return _form_of_product(left, right)
    return None


def difference(left: Expr, right: Expr) -> Form | None:
    return _form_of_sum((1, left), (-1, right))


def _form_of_sum(*multiples: tuple[int, Expr]) -> Form | None:
    forms = []
    for factor, term in multiples:
        form = form_of(term)
        if form is None:
            return None
        forms.append((factor, form))
    return combination(*forms)


def _form_of_product(left: Expr, right: Expr) -> Form | None:
    first = form_of(left)
    second = form_of(right)
    if first is None or second is None:
        return None
    if not summands_of(first):
        return combination((constant_of(first), second))
    if not summands_of(second):
        return combination((constant_of(second), first))
    return None


class Equation(NamedTuple):
    """`constant` plus each coordinate of a point times its coefficient is 0."""

    constant: int
    coefficients: list[int]

    def residual(self, point: Sequence[int]) -> int:
        return self.constant + sum(map(mul, self.coefficients, point))


class AffineHull:
    """All linear equations that some points satisfy, in reduced echelon form, as in Karr's analysis."""

    def __init__(self, point: Sequence[int]) -> None:
        self.equations = []
        for column, value in enumerate(point):
            coefficients = [0] * len(point)
            coefficients[column] = 1
            self.equations.append(Equation(-value, coefficients))

    def add(self, point: Sequence[int]) -> list[tuple[Equation, int]]:
        """The equations that the point breaks, each with its residual."""
        residuals = [(equation, equation.residual(point)) for equation in self.equations]
        broken = [(equation, residual) for equation, residual in residuals if residual]
        if broken:
            # One broken equation is given up. A multiple of it mends each of the others.
            pivot, pivot_residual = broken[-1]
            self.equations = [
                _mended(equation, residual, pivot, pivot_residual) if residual else equation
                for equation, residual in residuals
                if equation is not pivot
            ]
        return broken


def _mended(equation: Equation, residual: int, pivot: Equation, pivot_residual: int) -> Equation:
    """The combination of the two whose residual is 0, in lowest terms."""
    constant = equation.constant * pivot_residual - pivot.constant * residual
    pairs = zip(equation.coefficients, pivot.coefficients, strict=True)
    coefficients = [own * pivot_residual - of_pivot * residual for own, of_pivot in pairs]
    divisor = gcd(constant, *coefficients)
    if pivot_residual < 0:
        divisor = -divisor
    return Equation(constant // divisor, [coefficient // divisor for coefficient in coefficients])
