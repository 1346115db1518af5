"""Linear relations over the integers of mathematics."""

from collections.abc import Iterable, Mapping
from math import gcd

from verijury.c.invariants.terms.expression import FALSE, PLACES, Expr, binary, number
from verijury.c.invariants.terms.types import EXACT

#: A factor for each of some numbers. That of None is the constant.
Form = dict[Expr | None, int]


def total(factors: Iterable[tuple[Expr, int]], constant: int) -> Expr:
    kept = [(atom, factor) for atom, factor in factors if factor]
    return Expr("sum", EXACT, tuple(atom for atom, _ in kept), (constant, *(factor for _, factor in kept)))


def relation(op: str, factors: Iterable[tuple[Expr, int]], constant: int) -> Expr:
    """That the sum is in the relation `op` to 0."""
    return binary(op, total(factors, constant), FALSE)


def congruence(factors: Iterable[tuple[Expr, int]], constant: int, modulus: int) -> Expr:
    return binary("==", binary("%", total(factors, constant), number(modulus, EXACT)), FALSE)


def combined(*parts: tuple[int, Mapping[Expr | None, int]]) -> Form:
    form: Form = {}
    for factor, part in parts:
        for atom, own in part.items():
            form[atom] = form.get(atom, 0) + factor * own
    return {atom: factor for atom, factor in form.items() if factor}


def form_of(term: Expr) -> Form | None:
    """As if nothing wrapped. None if it is not linear."""
    op = term.op
    if not term.type.is_integer or not (op in PLACES or op in ("number", "cast", "negate", "+", "-", "*")):
        return None
    if op in PLACES or op == "number":
        return {None: term.value} if op == "number" else {term: 1}
    forms = [form for one in term.args if (form := form_of(one)) is not None]
    if len(forms) < len(term.args):
        return None
    if op == "*":
        constant, other = sorted(forms, key=lambda form: len(form.keys() - {None}))
        return None if constant.keys() - {None} else combined((constant.get(None, 0), other))
    signs = {"cast": (1,), "negate": (-1,), "+": (1, 1), "-": (1, -1)}[op]
    return combined(*zip(signs, forms, strict=True))


def difference(left: Expr, right: Expr) -> Form | None:
    first, second = form_of(left), form_of(right)
    return None if first is None or second is None else combined((1, first), (-1, second))


def related(op: str, form: Form) -> Expr:
    return relation(op, ((atom, factor) for atom, factor in form.items() if atom), form.get(None, 0))


class Hull:
    """All linear equations that some points satisfy, each a constant and then factors, in reduced echelon form."""

    def __init__(self, point: list[int]) -> None:
        self.equations = [[-value, *(int(i == j) for j in range(len(point)))] for i, value in enumerate(point)]

    def add(self, point: list[int]) -> list[tuple[list[int], int]]:
        """The equations that the point breaks, each with the amount."""
        amounts = [row[0] + sum(map(int.__mul__, row[1:], point)) for row in self.equations]
        broken = [(row, amount) for row, amount in zip(self.equations, amounts, strict=True) if amount]
        if broken:
            last, by = broken[-1]
            rows = zip(self.equations, amounts, strict=True)
            self.equations = [
                _joined(row, amount, last, by) if amount else row for row, amount in rows if row is not last
            ]
        return broken


def _joined(row: list[int], amount: int, other: list[int], by: int) -> list[int]:
    joined = [mine * by - theirs * amount for mine, theirs in zip(row, other, strict=True)]
    divisor = gcd(*joined) * (1 if by > 0 else -1)
    return [factor // divisor for factor in joined]
