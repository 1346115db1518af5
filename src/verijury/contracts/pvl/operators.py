"""The types of operators, and the conversions between types. All operands here are checked already."""

from dataclasses import replace

from verijury.contracts.cursor import Mistake, Span
from verijury.contracts.pvl import tree
from verijury.contracts.pvl.node import Expression
from verijury.contracts.pvl.tree import Operator
from verijury.contracts.pvl.types import BOOL, COLLECTIONS, INT, NO_VALUE, NULL, RATIONAL, RESOURCE, VOID, Kind, Type


def converted(value: Expression, wanted: Type) -> Expression | None:
    """The value as one of the wanted type, or None if it cannot be one."""
    actual = value.type
    if actual == wanted or (actual == BOOL and wanted == RESOURCE) or (actual.is_fraction and wanted.is_fraction):
        return value
    if isinstance(value, tree.Conditional):
        then, otherwise = converted(value.then, wanted), converted(value.otherwise, wanted)
        if then and otherwise:
            return replace(value, then=then, otherwise=otherwise, type=wanted)
    if actual == NULL and wanted.kind in (Kind.CLASS, Kind.ARRAY):
        return replace(value, type=wanted)
    if actual == NO_VALUE and wanted.kind is Kind.OPTION:
        return replace(value, type=wanted)
    if actual == INT and wanted.is_fraction:
        return _as_fraction(value)
    if isinstance(value, tree.Collection | tree.Some) and actual.kind is wanted.kind:
        return _with_converted_items(value, wanted)
    return None


def _with_converted_items(literal: Expression, wanted: Type) -> Expression | None:
    items = []
    for item in literal.operands:
        converted_item = converted(item, wanted.inner)
        if not converted_item:
            return None
        items.append(converted_item)
    return replace(literal.with_children(items), type=wanted)


def coerced(value: Expression, wanted: Type) -> Expression:
    """As `converted`, but it raises `Mistake`."""
    if result := converted(value, wanted):
        return result
    cause = f"expected {wanted}, but this is {value.type}"
    if value.type == RESOURCE and wanted == BOOL:
        cause += "; resources are joined by `**`, and quantified by `\\forall*`"
    raise Mistake(cause, value.span)


def unified(left: Expression, right: Expression) -> tuple[Expression, Expression]:
    """One side is converted to the type of the other."""
    if converted_right := converted(right, left.type):
        return left, converted_right
    if converted_left := converted(left, right.type):
        return converted_left, right
    return left, coerced(right, left.type)


def _as_fraction(integer: Expression) -> Expression:
    """As in 2019, a quotient of integers is exact where a fraction is wanted: `1/2 + 1/2` is `write`."""
    match integer:
        case tree.Binary(Operator.DIVIDE, numerator, denominator):
            return _fraction(_as_fraction(numerator), denominator, integer.span)
        case tree.Binary(Operator.PLUS | Operator.MINUS | Operator.TIMES) | tree.Negative() if _has_quotient(integer):
            return replace(integer.mapped(_as_fraction), type=RATIONAL)
    return tree.Whole(integer, type=RATIONAL, span=integer.span)


def _has_quotient(integer: Expression) -> bool:
    return any(operation.operator is Operator.DIVIDE for operation in integer.find(tree.Binary))


def _fraction(numerator: Expression, denominator: Expression, span: Span) -> Expression:
    """Viper may read a quotient of two integers as an integer, so the numerator is made a fraction."""
    if numerator.type == INT:
        numerator = tree.Whole(numerator, type=RATIONAL, span=numerator.span)
    return tree.Binary(Operator.FRACTION, numerator, denominator, type=RATIONAL, span=span)


def collection_type(value: Expression, kinds: tuple[Kind, ...] = COLLECTIONS) -> Type:
    """The type of the value, which must be of one of these kinds."""
    if value.type.kind not in kinds:
        raise Mistake(f"expected {' or '.join(kinds)}, but this is {value.type}", value.span)
    return value.type


def sequence_type(value: Expression) -> Type:
    return collection_type(value, (Kind.SEQ,))


def binary(operator: Operator, left: Expression, right: Expression, span: Span) -> Expression:
    """Raises `Mistake` if the operator does not take such operands."""
    match operator:
        case Operator.AND | Operator.OR | Operator.IFF:
            return tree.Binary(operator, coerced(left, BOOL), coerced(right, BOOL), type=BOOL, span=span)
        case Operator.STAR:
            left, right = coerced(left, RESOURCE), coerced(right, RESOURCE)
            return tree.Binary(
                operator, left, right, type=BOOL if left.type == right.type == BOOL else RESOURCE, span=span
            )
        case Operator.IMPLIES:
            right = coerced(right, RESOURCE)
            return tree.Binary(operator, coerced(left, BOOL), right, type=right.type, span=span)
        case Operator.IN:
            item = coerced(left, collection_type(right).inner)
            # A bag says how often it has the item.
            return tree.Binary(operator, item, right, type=INT if right.type.kind is Kind.BAG else BOOL, span=span)
        case Operator.PREPEND:
            head = _singleton(left, sequence_type(right))
            return tree.Binary(Operator.PLUS, head, right, type=right.type, span=span)
        case Operator.APPEND:
            # The right side is a sequence or one item.
            tail = converted(right, sequence_type(left)) or _singleton(right, left.type)
            return tree.Binary(Operator.PLUS, left, tail, type=left.type, span=span)
        case Operator.FRACTION:
            return _fraction(_as_number(left), _as_number(right), span)
    left, right = unified(left, right)
    if not _takes(operator, left.type) or right.type == RESOURCE:
        raise Mistake(f"`{operator}` does not take {left.type} and {right.type}", span)
    if operator in (Operator.EQUAL, Operator.UNEQUAL, *tree.ORDERINGS):
        return tree.Binary(operator, left, right, type=BOOL, span=span)
    if operator is Operator.DIVIDE and left.type.is_fraction:
        return _fraction(left, right, span)
    return tree.Binary(operator, left, right, type=RATIONAL if left.type.is_fraction else left.type, span=span)


def _takes(operator: Operator, operands: Type) -> bool:
    """For the operators whose two operands are of one type."""
    is_number = operands == INT or operands.is_fraction
    match operator:
        case Operator.EQUAL | Operator.UNEQUAL:
            return operands not in (RESOURCE, VOID, NO_VALUE)
        case Operator.PLUS:
            return is_number or operands.is_collection
        case Operator.DIVIDE:
            return is_number
        case Operator.MODULO:
            return operands == INT
    # On sets and bags, these are the difference, the intersection and the subset relations.
    assert operator in (Operator.MINUS, Operator.TIMES, *tree.ORDERINGS)
    return is_number or operands.is_set_or_bag


def _singleton(item: Expression, sequence: Type) -> Expression:
    return tree.Collection((coerced(item, sequence.inner),), type=sequence, span=item.span)


def _as_number(value: Expression) -> Expression:
    return value if value.type == INT else coerced(value, RATIONAL)
