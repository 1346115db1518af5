"""A conversion of a floating-point number to an integer type that cannot hold it is undefined."""

from collections.abc import Sequence

from verijury.c.frontend import build
from verijury.c.frontend.passes.checks import with_checks
from verijury.c.frontend.tree import Cast, Constant, Expr, If, Statement, Undefined, Unit
from verijury.c.frontend.types import DOUBLE, Float, Integer

_DIGITS_OF_DOUBLE = 53


def check_conversions(unit: Unit) -> None:
    for function in unit.definitions:
        function.body = with_checks(function.body or (), _check)


def _check(expression: Expr, statement: Statement) -> Sequence[Statement]:
    """The fraction is cut off first, so anything strictly between the type's two neighbours fits. A NaN does not."""
    match expression:
        case Cast(Integer(bits) as type, operand) if bits > 1 and isinstance(operand.type, Float):
            value = build.converted(operand, DOUBLE)
            if type.is_signed and bits > _DIGITS_OF_DOUBLE:
                # No double lies between the least value and its neighbour.
                is_above = build.binary(">=", value, Constant(DOUBLE, float(type.least)))
            else:
                is_above = build.binary(">", value, Constant(DOUBLE, float(type.least - 1)))
            fits = build.binary("&&", is_above, build.binary("<", value, Constant(DOUBLE, float(type.most + 1))))
            return (If(statement.at, build.negation(fits), (Undefined(statement.at, "a conversion out of range"),)),)
    return ()
