"""Terms as JSON, for the process that guesses. What it sends is not trusted, so each type is worked out anew."""

from collections.abc import Mapping, Sequence
from typing import Any

from verijury.c.invariants.terms.expression import (
    ARITHMETIC,
    COMPARISONS,
    Expr,
    Unreadable,
    Variable,
    binary,
    cast,
    element,
    member,
    number,
    pointee,
    read,
    real,
)
from verijury.c.invariants.terms.types import INT, NUMBERS, Kind, Type, common
from verijury.c.invariants.terms.values import folded

_TYPES = {type.spelling: type for type in NUMBERS}


def encoded(term: Expr) -> list[Any]:
    """The operator, what else it needs, and the operands."""
    detail: object = None
    if term.op == "variable":
        detail = term.value.name if term.value.number is None else term.value.number
    elif term.op in ("number", "cast"):
        detail = [term.type.spelling if term.type in NUMBERS else "", term.value]
    elif term.op == "member":
        detail = term.value
    return [term.op, detail, *map(encoded, term.args)]


def decoded(data: Sequence[Any], variables: Sequence[Variable], extra: Mapping[str, Expr]) -> Expr:
    """`variables` are the program's, and `extra` has the others by their names. Raises `Unreadable`."""
    op, detail, *rest = data
    args = [decoded(operand, variables, extra) for operand in rest]
    match op, args:
        case "variable", [] if isinstance(detail, int):
            return read(variables[detail])
        case "variable", [] if detail in extra:
            return extra[detail]
        case "number", [] if detail[0] in _TYPES:
            return _number(detail[1], _TYPES[detail[0]])
        case "cast", [operand] if detail[0] in _TYPES:
            return folded(cast(_TYPES[detail[0]], operand))
        case "member", [record]:
            return member(record, detail)
        case "index", [base, index]:
            return element(base, index)
        case "*p", [address]:
            return pointee(address)
        case "!" | "~" | "negate", [operand]:
            return folded(Expr(op, INT if op == "!" else operand.type.promoted, (operand,)))
        case "?:", [_, then, otherwise]:
            return Expr(op, common(then.type, otherwise.type), tuple(args))
        case _, [left, right] if op in ARITHMETIC or op in COMPARISONS or op in ("&&", "||"):
            return folded(binary(op, left, right))
    raise Unreadable("an operator, a type or a name that it does not know")


def _number(value: Any, type: Type) -> Expr:
    return real(float(value), type) if type.kind is Kind.REAL else number(type.wrapped(int(value)), type)
