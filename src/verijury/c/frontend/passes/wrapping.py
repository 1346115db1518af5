"""With -fwrapv, signed arithmetic wraps. It is then done on unsigned numbers, on which no prover sees an overflow.

Needs: a sequenced unit, in which `++` and `+=` are plain additions.
Guarantees: the program's own code has no signed `+`, `-`, `*` or `<<`.
"""

from verijury.c.frontend import build
from verijury.c.frontend.tree import Binary, Expr, Unary, Unit
from verijury.c.frontend.types import Integer
from verijury.c.frontend.walk import rewrite_expressions, with_operands


def wrap_signed_arithmetic(unit: Unit) -> None:
    assert unit.is_sequenced
    rewrite_expressions(unit, _wrapping)


def _wrapping(expression: Expr) -> Expr:
    """A division still overflows, as the processor traps on it."""
    expression = with_operands(expression, _wrapping)
    type = expression.type
    if not (isinstance(type, Integer) and type.is_signed):
        return expression
    unsigned = type.unsigned
    match expression:
        case Binary(_, "+" | "-" | "*" as operator, left, right) if isinstance(left.type, Integer):
            result: Expr = Binary(unsigned, operator, build.converted(left, unsigned), build.converted(right, unsigned))
        case Binary(_, "<<", left, count):
            result = Binary(unsigned, "<<", build.converted(left, unsigned), count)
        case Unary(_, "-", operand):
            result = Unary(unsigned, "-", build.converted(operand, unsigned))
        case _:
            return expression
    return build.converted(result, type)
