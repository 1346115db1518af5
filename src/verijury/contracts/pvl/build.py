"""Making typed expressions."""

from collections.abc import Iterable, Mapping
from dataclasses import replace

from verijury.contracts.cursor import Span
from verijury.contracts.pvl import tree
from verijury.contracts.pvl.node import Expression
from verijury.contracts.pvl.queries import is_total, is_word
from verijury.contracts.pvl.tree import Operator, Variable, Word
from verijury.contracts.pvl.types import BOOL, INT, NO_VALUE, NULL, RATIONAL, RESOURCE, Kind, Type

_TYPES_OF_WORDS = {
    Word.TRUE: BOOL,
    Word.FALSE: BOOL,
    Word.NULL: NULL,
    Word.NO_VALUE: NO_VALUE,
    Word.NO_PERMISSION: RATIONAL,
    Word.WRITE: RATIONAL,
    Word.READ: RATIONAL,
}
_ARITHMETIC = (Operator.PLUS, Operator.MINUS, Operator.TIMES, Operator.DIVIDE, Operator.MODULO)


def use(variable: Variable, span: Span) -> tree.Use:
    return tree.Use(variable, type=variable.type, span=span)


def number(value: int, span: Span) -> Expression:
    return tree.Number(value, type=INT, span=span)


def constant(word: Word, span: Span) -> Expression:
    return tree.Constant(word, type=_TYPES_OF_WORDS[word], span=span)


def default_value(type_: Type, span: Span) -> Expression:
    """The value of a new field or cell."""
    if type_ == INT:
        return number(0, span)
    if type_.is_collection:
        return tree.Collection((), type=type_, span=span)
    if type_.is_fraction:
        return tree.Constant(Word.NO_PERMISSION, type=type_, span=span)
    words = {Kind.BOOLEAN: Word.FALSE, Kind.OPTION: Word.NO_VALUE, Kind.CLASS: Word.NULL, Kind.ARRAY: Word.NULL}
    return tree.Constant(words[type_.kind], type=type_, span=span)


def operation(operator: Operator, left: Expression, right: Expression) -> Expression:
    """On operands that need no conversion. It has the place of the left one."""
    return tree.Binary(operator, left, right, type=left.type if operator in _ARITHMETIC else BOOL, span=left.span)


def is_not_null(reference: Expression) -> Expression:
    return operation(Operator.UNEQUAL, reference, tree.Constant(Word.NULL, type=reference.type, span=reference.span))


def within(low: Expression, value: Expression, high: Expression) -> list[Expression]:
    """`low <= value` and `value < high`."""
    return [operation(Operator.AT_MOST, low, value), operation(Operator.LESS, value, high)]


def element(array: Expression, index: Expression, span: Span) -> Expression:
    if array.type.is_matrix:
        return tree.Row(array, index, type=array.type.inner, span=span)
    return tree.Cell(array, index, type=array.type.inner, span=span)


def full_access(location: Expression) -> tree.Access:
    return tree.Access(location, constant(Word.WRITE, location.span), type=RESOURCE, span=location.span)


def joined(parts: Iterable[Expression], span: Span) -> Expression:
    """Their conjunction, which separates if a part is a resource. It is balanced, so that many parts stay shallow."""
    kept = [part for part in parts if not is_word(part, Word.TRUE)]
    if not kept:
        return constant(Word.TRUE, span)
    if len(kept) == 1:
        return kept[0]
    middle = len(kept) // 2
    left, right = joined(kept[:middle], span), joined(kept[middle:], span)
    if left.type == right.type == BOOL:
        return tree.Binary(Operator.AND, left, right, type=BOOL, span=span)
    return tree.Binary(Operator.STAR, left, right, type=RESOURCE, span=span)


def implied(condition: Expression, assertion: Expression) -> Expression:
    if is_word(condition, Word.TRUE):
        return assertion
    return tree.Binary(Operator.IMPLIES, condition, assertion, type=assertion.type, span=assertion.span)


def bounds_of(value: Expression, type_: Type) -> list[Expression]:
    """What `frac` and `zfrac` say of a value. Other types say nothing."""
    if not type_.is_bounded_fraction:
        return []
    above_none = Operator.LESS if type_.kind is Kind.FRAC else Operator.AT_MOST
    return [
        operation(above_none, constant(Word.NO_PERMISSION, value.span), value),
        operation(Operator.AT_MOST, value, constant(Word.WRITE, value.span)),
    ]


def bounds_of_variables(variables: Iterable[Variable], span: Span) -> list[Expression]:
    return [bound for variable in variables for bound in bounds_of(use(variable, span), variable.type)]


def definedness(value: Expression) -> list[Expression]:
    """Conditions that make Viper check that the value is defined, as `s[5]` may not be.

    A value that is substituted for a variable needs them, as the variable may never be read.
    """
    return [] if is_total(value) else [operation(Operator.EQUAL, value, value)]


def substituted(expression: Expression, values: Mapping[Variable, Expression]) -> Expression:
    """Each value takes the place in the source of the variable that it replaces."""
    if isinstance(expression, tree.Use) and expression.variable in values:
        return replace(values[expression.variable], span=expression.span)
    return expression.mapped(lambda operand: substituted(operand, values))
