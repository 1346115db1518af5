"""For `definedness`: a conversion of a floating-point number to an integer type that cannot hold it is undefined."""

from collections.abc import Iterator, Sequence

from verijury.c.frontend import build
from verijury.c.frontend.passes.checks import with_checks
from verijury.c.frontend.tree import Braces, Cast, Constant, Expr, If, Member, Statement, Store, Undefined, Unit
from verijury.c.frontend.types import BOOL, DOUBLE, Field, Float, Integer, Type
from verijury.c.frontend.walk import parts_of, with_statements


def check_conversions(unit: Unit, *, is_native: bool) -> None:
    for function in unit.definitions:
        body = function.code
        # `s.field = (int) real` is defined where `s.field = real` is not, and the tree has the same cast for both.
        # So a native run leaves bit-fields to GCC's sanitizer, which tells the two apart on the program's own text.
        if not is_native:
            body = with_statements(body, _with_checks_of_bit_fields)
        function.body = with_checks(body, _check)


def _check(expression: Expr, statement: Statement) -> Sequence[Statement]:
    return _check_of_range(expression, expression.type, statement.at)


def _with_checks_of_bit_fields(statement: Statement) -> Iterator[Statement]:
    for key, value in _stored_parts(statement):
        if isinstance(key, Field) and isinstance(key.type, Integer) and key.width:
            yield from _check_of_range(value, Integer(key.width, key.type.is_signed), statement.at)
    yield statement


def _stored_parts(statement: Statement) -> Iterator[tuple[int | Field, Expr]]:
    """Each member that the statement assigns, and each member or element that it initialises, with the value."""
    if isinstance(statement, Store) and isinstance(statement.target, Member):
        yield statement.target.field, statement.value
    for part in parts_of(statement):
        if isinstance(part, Braces):
            yield from zip(part.keys, part.values, strict=True)


def _check_of_range(conversion: Expr, type: Type, at: int) -> Sequence[Statement]:
    """The fraction is cut off first, so anything strictly between the type's two neighbours fits. A NaN does not."""
    if not (isinstance(conversion, Cast) and isinstance(conversion.operand.type, Float)):
        return ()
    if not isinstance(type, Integer) or conversion.type == BOOL:
        return ()
    value = build.converted(conversion.operand, DOUBLE)
    if type.is_signed and type.bits > build.DIGITS_OF_DOUBLE:
        # No double lies between the least value and its neighbour.
        is_above = build.binary(">=", value, Constant(DOUBLE, float(type.least)))
    else:
        is_above = build.binary(">", value, Constant(DOUBLE, float(type.least - 1)))
    is_below = build.binary("<", value, Constant(DOUBLE, float(type.most + 1)))
    fits = build.binary("&&", is_above, is_below)
    return (If(at, build.negation(fits), (Undefined(at, "a conversion out of range"),)),)
