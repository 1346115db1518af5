"""`INT_MIN % -1` overflows, as its quotient does. Eva looks only at the remainder, so it is shown a negation.

Needs: a sequenced unit.
Guarantees: a run on which a signed remainder overflows has an overflow in a negation before that.
"""

from collections.abc import Sequence

from verijury.c.frontend import build
from verijury.c.frontend.passes.checks import with_checks
from verijury.c.frontend.tree import Binary, Declare, Expr, If, Statement, Unary, Unit
from verijury.c.frontend.types import Integer


def check_remainders(unit: Unit) -> None:
    assert unit.is_sequenced
    for function in unit.definitions:
        function.body = with_checks(function.code, _check)


def _check(expression: Expr, statement: Statement) -> Sequence[Statement]:
    match expression:
        case Binary(Integer(is_signed=True) as type, "%", left, right) if build.value_of(right) in (None, -1):
            quotient = Declare(statement.at, build.temporary(type), Unary(type, "-", left))
            return (If(statement.at, build.binary("==", right, -1), (quotient,)),)
    return ()
