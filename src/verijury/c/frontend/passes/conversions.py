"""A conversion of a floating-point number to an integer type that cannot hold it is undefined."""

from collections.abc import Iterator, Sequence

from verijury.c.frontend import build
from verijury.c.frontend.passes.checks import with_checks
from verijury.c.frontend.tree import Braces, Cast, Constant, Expr, If, Member, Statement, Store, Undefined, Unit
from verijury.c.frontend.types import BOOL, DOUBLE, Field, Float, Integer, Type
from verijury.c.frontend.walk import expressions_of, parts, with_statements

_DIGITS_OF_DOUBLE = 53


def check_conversions(unit: Unit, is_native: bool) -> None:
    for function in unit.definitions:
        # `s.field = (int) real` is defined where `s.field = real` is not, and the tree has the same cast for both.
        # GCC's sanitizer tells them apart on the program's own text.
        body = function.body or ()
        function.body = with_checks(body if is_native else with_statements(body, _with_bit_fields), _check)


def _check(expression: Expr, statement: Statement) -> Sequence[Statement]:
    return _fitting(expression, expression.type, statement.at)


def _with_bit_fields(statement: Statement) -> Iterator[Statement]:
    stored: list[tuple[int | Field, Expr]] = []
    if isinstance(statement, Store) and isinstance(statement.target, Member):
        stored.append((statement.target.field, statement.value))
    for part in (part for expression in expressions_of(statement) for part in parts(expression)):
        if isinstance(part, Braces):
            stored += zip(part.keys, part.values, strict=True)
    for field, value in stored:
        if isinstance(field, Field) and isinstance(field.type, Integer) and field.width:
            yield from _fitting(value, Integer(field.width, field.type.is_signed), statement.at)
    yield statement


def _fitting(conversion: Expr, type: Type, at: int) -> Sequence[Statement]:
    """The fraction is cut off first, so anything strictly between the type's two neighbours fits. A NaN does not."""
    if not (isinstance(conversion, Cast) and isinstance(conversion.operand.type, Float)):
        return ()
    if not isinstance(type, Integer) or conversion.type == BOOL:
        return ()
    value = build.converted(conversion.operand, DOUBLE)
    if type.is_signed and type.bits > _DIGITS_OF_DOUBLE:
        # No double lies between the least value and its neighbour.
        is_above = build.binary(">=", value, Constant(DOUBLE, float(type.least)))
    else:
        is_above = build.binary(">", value, Constant(DOUBLE, float(type.least - 1)))
    fits = build.binary("&&", is_above, build.binary("<", value, Constant(DOUBLE, float(type.most + 1))))
    return (If(at, build.negation(fits), (Undefined(at, "a conversion out of range"),)),)
