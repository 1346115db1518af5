"""The built-in properties and methods of arrays, collections and options. All operands here are checked already."""

from collections.abc import Sequence

from verijury.contracts.cursor import Span, unsupported
from verijury.contracts.pvl import tree
from verijury.contracts.pvl.build import number, use
from verijury.contracts.pvl.node import Expression
from verijury.contracts.pvl.operators import binary, coerced
from verijury.contracts.pvl.queries import has_effects
from verijury.contracts.pvl.tree import Operator, Variable, VariableKind, Word
from verijury.contracts.pvl.types import BOOL, INT, Kind

#: These become expressions that have an operand twice, or the operands in another order.
_REORDERING = ("getOrElse", "removeAt", "prepend", "contains")


def built_in_member(base: Expression, name: str, arguments: Sequence[Expression], span: Span) -> Expression | None:
    """What `base.name(arguments)` stands for, if anything. Empty brackets may be left out."""
    if name in _REORDERING and any(map(has_effects, (base, *arguments))):
        raise unsupported(f"a call of a method in an operand of {name}", span)
    if base.type.is_array and name == "length" and not arguments:
        return tree.Length(base, type=INT, span=span)
    if base.type.kind is Kind.OPTION:
        return _of_option(base, name, arguments, span)
    if base.type.is_collection:
        return _of_collection(base, name, arguments, span)
    return None


def _of_option(option: Expression, name: str, arguments: Sequence[Expression], span: Span) -> Expression | None:
    item_type = option.type.inner
    no_value = tree.Constant(Word.NO_VALUE, type=option.type, span=span)
    is_empty = tree.Binary(Operator.EQUAL, option, no_value, type=BOOL, span=span)
    value = tree.Get(option, type=item_type, span=span)
    match name, arguments:
        case "isEmpty", []:
            return is_empty
        case "get", []:
            return value
        case "getOrElse", [default]:
            # The default is an argument, so it must be defined even where it is not chosen.
            variable = Variable("other", item_type, VariableKind.BOUND)
            chosen = tree.Conditional(is_empty, use(variable, span), value, type=item_type, span=span)
            return tree.Let(variable, coerced(default, item_type), chosen, type=item_type, span=span)
    return None


def _of_collection(collection: Expression, name: str, arguments: Sequence[Expression], span: Span) -> Expression | None:
    match name, arguments:
        case "size" | "length", []:
            return tree.Size(collection, type=INT, span=span)
        case "isEmpty", []:
            size = tree.Size(collection, type=INT, span=span)
            return tree.Binary(Operator.EQUAL, size, number(0, span), type=BOOL, span=span)
        # On a bag, `in` is a number.
        case "contains", [item] if collection.type.kind is not Kind.BAG:
            return binary(Operator.IN, item, collection, span)
    return _of_sequence(collection, name, arguments, span) if collection.type.kind is Kind.SEQ else None


def _of_sequence(sequence: Expression, name: str, arguments: Sequence[Expression], span: Span) -> Expression | None:
    type_ = sequence.type
    match name, arguments:
        case "head", []:
            return tree.Index(sequence, number(0, span), type=type_.inner, span=span)
        case "get", [index]:
            return tree.Index(sequence, coerced(index, INT), type=type_.inner, span=span)
        case "tail", []:
            return tree.Slice(sequence, number(1, span), None, type=type_, span=span)
        case "update", [index, value]:
            return tree.Update(sequence, coerced(index, INT), coerced(value, type_.inner), type=type_, span=span)
        case "prepend", [item]:
            return binary(Operator.PREPEND, item, sequence, span)
        case "removeAt", [index]:
            index = coerced(index, INT)
            next_index = tree.Binary(Operator.PLUS, index, number(1, span), type=INT, span=span)
            before = tree.Slice(sequence, None, index, type=type_, span=span)
            after = tree.Slice(sequence, next_index, None, type=type_, span=span)
            return tree.Binary(Operator.PLUS, before, after, type=type_, span=span)
    return None
