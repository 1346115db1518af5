"""Whether a write through a pointer can be trusted not to touch another pointer."""

from collections.abc import Iterator
from itertools import zip_longest

from verijury.c.analysis import library
from verijury.c.tree.expression import Expr
from verijury.c.tree.types import UNKNOWN, VOID, Kind, Type
from verijury.c.tree.unit import Unit


def keeps_pointers_apart(unit: Unit) -> bool:
    """Whether every object that holds pointers is only ever reached through a pointer to its own type.

    Then a pointer to numbers points into an object of numbers alone, which can be forgotten whole.
    """
    roots = [*unit.statics.values(), *(one for function in unit.functions.values() for one in function.expressions)]
    for expression in (one for root in roots for one in root.walk()):
        if any(not _is_faithful(value, type) for value, type in _conversions(expression, unit)):
            return False
        if expression.op == "&v" and _is_inside_pointers(expression.args[0]):
            return False
        if expression.op == "member" and _overlaps_pointers(expression.args[0].type):
            return False
        operands = expression.args[expression.op in ("index", "&v") :]
        if any(one.type.kind is Kind.ARRAY and _is_inside_pointers(one) for one in operands):
            return False
    return True


def _conversions(expression: Expr, unit: Unit) -> Iterator[tuple[Expr, Type]]:
    op, args = expression.op, expression.args
    if op in ("cast", "=") and expression.type != VOID:
        yield args[-1], expression.type
    elif op == "declare" and args and args[0].op != "list":
        yield args[0], expression.value.type
    elif op == "?:":
        yield from ((one, expression.type) for one in args[1:])
    elif op == "list":
        yield from ((one, UNKNOWN) for one in args if one.op != "list" and _leads_to_pointers(one.type))
    elif op == "call" and expression.value in unit.functions:
        types = (parameter.type for parameter in unit.functions[expression.value].parameters)
        yield from ((one, type or UNKNOWN) for one, type in zip_longest(args, types) if one)
    elif op == "call" and library.base_name(expression.value) not in library.HARMLESS | library.READING | {"free"}:
        yield from ((one, UNKNOWN) for one in args if _leads_to_pointers(one.type))


def _is_faithful(value: Expr, type: Type) -> bool:
    if _is_fresh(value) or type == VOID:
        return True
    if not (value.type.is_address and type.is_address):
        return not _leads_to_pointers(value.type) and (type.kind is not Kind.POINTER or value.type.is_address)
    return value.type.element == type.element or not (_leads_to_pointers(value.type) or _leads_to_pointers(type))


def _is_fresh(value: Expr) -> bool:
    """A null pointer, or a block that has no type yet."""
    if value.op == "cast" and value.type.element == VOID:
        return _is_fresh(value.args[0])
    if value.op == "?:":
        return all(map(_is_fresh, value.args[1:]))
    if value.op == "call":
        return library.base_name(value.value) in ("malloc", "calloc", "alloca", library.BUFFER)
    return value.op == "number" and value.value == 0


def _leads_to_pointers(type: Type) -> bool:
    return type.is_address and type.element.holds_pointers


def _overlaps_pointers(type: Type) -> bool:
    return bool(type.record and type.record.overlaps and type.holds_pointers)


def _is_inside_pointers(place: Expr) -> bool:
    """Whether it holds no pointer, but is part of something that does."""
    if place.type.holds_pointers:
        return False
    while place.op == "member" or (place.op == "index" and place.args[0].type.kind is Kind.ARRAY):
        place = place.args[0]
        if place.type.holds_pointers:
            return True
    return False
