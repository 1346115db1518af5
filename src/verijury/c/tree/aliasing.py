"""Whether forgetting numbers can be trusted not to touch a pointer. A prover loses writes through a forgotten one."""

from collections.abc import Iterator
from itertools import zip_longest

from verijury.c.analysis import library
from verijury.c.tree.expression import Expr
from verijury.c.tree.types import UNKNOWN, VOID, Kind, Type, pointer
from verijury.c.tree.unit import Unit

_MAKING = library.MODELLED | {library.BUFFER}
_STREAMS = ("stdin", "stdout", "stderr")


def keeps_pointers_apart(unit: Unit) -> bool:
    """Whether no pointer is made from a number or from bytes, and what holds one is only reached by its own type."""
    return not any(
        any(not _is_faithful(value, type) for value, type in _conversions(expression, unit))
        or (expression.op == "member" and _overlaps_pointers(expression.args[0].type))
        for expression in _parts(unit)
    )


def points_beside_pointers(unit: Unit) -> bool:
    """Whether a pointer to numbers may point into an object that holds pointers too."""
    return any(
        (expression.op == "&v" and _is_inside_pointers(expression.args[0]))
        or any(
            one.type.kind is Kind.ARRAY and _is_inside_pointers(one)
            for one in expression.args[expression.op in ("index", "&v") :]
        )
        for expression in _parts(unit)
    )


def has_foreign_pointers(unit: Unit) -> bool:
    """Whether a pointer may lead to an object that the program has not made, which a prover cannot forget."""
    arguments = unit.functions["main"].parameters
    for one in _parts(unit):
        variable = one.value if one.op == "variable" else None
        is_declared = variable and variable.is_static and variable not in unit.statics and variable.name not in _STREAMS
        is_known = one.op != "call" or one.value in unit.functions or library.base_name(one.value) in _MAKING
        if one.type.holds_pointers and (variable in arguments or is_declared or not is_known):
            return True
    return False


def _parts(unit: Unit) -> Iterator[Expr]:
    roots = [*unit.statics.values(), *(one for function in unit.functions.values() for one in function.expressions)]
    return (one for root in roots for one in root.walk())


def _conversions(expression: Expr, unit: Unit) -> Iterator[tuple[Expr, Type]]:
    op, args = expression.op, expression.args
    if op in ("cast", "=") and expression.type != VOID:
        yield args[-1], expression.type
    elif op == "declare" and args and args[0].op != "list":
        yield args[0], expression.value.type
    elif op == "declare" and args:
        yield from _initial(args[0], expression.value.type)
    elif op == "opaque" and args:
        yield from _initial(args[0], expression.type)
    elif op == "?:":
        yield from ((one, expression.type) for one in args[1:])
    elif op == "call" and expression.value in unit.functions:
        types = (parameter.type for parameter in unit.functions[expression.value].parameters)
        yield from ((one, type or UNKNOWN) for one, type in zip_longest(args, types) if one)
    elif op == "call" and library.base_name(expression.value) in ("memcpy", "memmove") and args[1:]:
        yield args[1], args[0].type
    elif op == "call" and library.base_name(expression.value) not in library.HARMLESS | library.READING | {
        "free",
        "memset",
    }:
        yield from ((one, UNKNOWN) for one in args if _leads_to_pointers(one.type))


def _initial(value: Expr, type: Type) -> Iterator[tuple[Expr, Type]]:
    """Where it is not plain which part a value of a list is for, it may be for any."""
    if value.op != "list":
        yield value, type
    elif not type.holds_pointers:
        yield from ((one, UNKNOWN) for one in value.walk() if one.type.is_address and one.op != "string")
    elif type.kind is Kind.ARRAY and (type.element.kind is Kind.POINTER or all(one.op == "list" for one in value.args)):
        yield from (pair for one in value.args for pair in _initial(one, type.element))
    elif (
        type.record
        and value.value
        and not type.record.overlaps
        and all(
            one.op == "list" or part.kind not in (Kind.ARRAY, Kind.RECORD)
            for one, part in zip(value.args, type.record.members.values(), strict=False)
        )
    ):
        yield from (
            pair
            for one, part in zip(value.args, type.record.members.values(), strict=False)
            for pair in _initial(one, part)
        )
    else:
        for one in value.args:
            yield from _initial(one, UNKNOWN) if one.op == "list" else [(one, pointer(VOID))] * (one.op != "number")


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
