"""Z3's terms: their kinds, and a fold over them."""

from collections.abc import Callable
from typing import Generic, NamedTuple, TypeAlias, TypeVar

import z3

Term: TypeAlias = z3.ExprRef
#: Gives the value of a term in a model.
Valuation = Callable[[Term], Term]
Result = TypeVar("Result")


class Order(NamedTuple):
    operator: str
    is_signed: bool


#: The inequalities of bit-vectors, by their kinds.
ORDERS = {
    z3.Z3_OP_SLEQ: Order("<=", is_signed=True),
    z3.Z3_OP_SLT: Order("<", is_signed=True),
    z3.Z3_OP_SGEQ: Order(">=", is_signed=True),
    z3.Z3_OP_SGT: Order(">", is_signed=True),
    z3.Z3_OP_ULEQ: Order("<=", is_signed=False),
    z3.Z3_OP_ULT: Order("<", is_signed=False),
    z3.Z3_OP_UGEQ: Order(">=", is_signed=False),
    z3.Z3_OP_UGT: Order(">", is_signed=False),
}
EXTENSIONS = (z3.Z3_OP_SIGN_EXT, z3.Z3_OP_ZERO_EXT)
SIGNED_DIVISIONS = (z3.Z3_OP_BSDIV, z3.Z3_OP_BSREM)
#: Quotients and remainders.
DIVISIONS = (*SIGNED_DIVISIONS, z3.Z3_OP_BUDIV, z3.Z3_OP_BUREM)


def chosen_arm(ite: Term, value: Valuation) -> Term:
    """The arm of an `ite` that its condition picks in a model."""
    condition, then, otherwise = ite.children()
    return then if z3.is_true(value(condition)) else otherwise


class Fold(Generic[Result]):
    """Computes a result for a term from those of its operands, once for each shared subterm.

    It does not recurse, as CBMC's formulas are nested as deeply as its programs are long.
    """

    def __init__(self, combine: Callable[[Term, list[Result]], Result]) -> None:
        self._combine = combine
        #: By the ids of the terms.
        self._results: dict[int, Result] = {}
        #: Z3 gives the id of a term that was freed to another one, so the terms are kept.
        self._kept: list[Term] = []

    def of(self, term: Term) -> Result:
        # A term is on the stack twice: first alone, and then with its operands, which have their results by then.
        pending: list[tuple[Term, list[Term] | None]] = [(term, None)]
        while pending:
            top, operands = pending.pop()
            if operands is not None:
                results = [self._results[operand.get_id()] for operand in operands]
                self._results[top.get_id()] = self._combine(top, results)
                self._kept.append(top)
            elif top.get_id() not in self._results:
                operands = top.children() if z3.is_app(top) else []
                pending.append((top, operands))
                pending += [(operand, None) for operand in operands]
        return self._results[term.get_id()]
