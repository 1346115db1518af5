"""Pure terms as JSON, to and from the process that guesses.

That process is not trusted, so the type of each operator's result is not sent, but worked out anew.
"""

from collections.abc import Mapping, Sequence
from typing import Any, get_args

from verijury.c.invariants.terms.constructors import binary, cast, element, member, pointee, unary
from verijury.c.invariants.terms.expression import (
    Binary,
    BinaryOperator,
    Cast,
    Conditional,
    Dereference,
    Expr,
    Index,
    Member,
    Number,
    Read,
    Real,
    Unary,
    UnaryOperator,
    Unreadable,
)
from verijury.c.invariants.terms.types import NUMBERS, Variable, common
from verijury.c.invariants.terms.values import folded

#: A tag for the class of a node, and then its fields.
Encoded = Sequence[Any]
_TYPES = {type.spelling: type for type in NUMBERS}


def encoded(term: Expr) -> Encoded:
    match term:
        case Read(variable) if variable.number is None:
            return ["ghost", variable.name]
        case Read(variable):
            return ["variable", variable.number]
        case Number() | Real() if term.type in NUMBERS:
            return ["constant", term.type.spelling, term.value]
        case Cast(operand) if term.type in NUMBERS:
            return ["cast", term.type.spelling, encoded(operand)]
        case Member(record, name):
            return ["member", encoded(record), name]
        case Index(base, index):
            return ["index", encoded(base), encoded(index)]
        case Dereference(pointer):
            return ["dereference", encoded(pointer)]
        case Unary(operator, operand):
            return ["unary", operator, encoded(operand)]
        case Binary(operator, left, right):
            return ["binary", operator, encoded(left), encoded(right)]
        case Conditional():
            return ["conditional", *map(encoded, term.operands)]
    return ["unreadable"]


def decoded(data: Encoded, variables: Sequence[Variable], ghosts: Mapping[str, Expr]) -> Expr:
    """`variables` are the program's, by their numbers. `ghosts` are the others, by name. Raises `Unreadable`."""

    def term(data: Encoded) -> Expr:
        match data:
            case ["ghost", name] if name in ghosts:
                return ghosts[name]
            case ["variable", int(number)]:
                return Read(variables[number])
            case ["constant", spelling, value] if spelling in _TYPES:
                type = _TYPES[spelling]
                return Real(float(value), type) if type.is_real else Number(type.wrapped(int(value)), type)
            case ["cast", spelling, operand] if spelling in _TYPES:
                return folded(cast(_TYPES[spelling], term(operand)))
            case ["member", record, name]:
                return member(term(record), name)
            case ["index", base, index]:
                return element(term(base), term(index))
            case ["dereference", pointer]:
                return pointee(term(pointer))
            case ["unary", operator, operand] if operator in get_args(UnaryOperator):
                return folded(unary(operator, term(operand)))
            case ["binary", operator, left, right] if operator in get_args(BinaryOperator):
                return folded(binary(operator, term(left), term(right)))
            case ["conditional", *operands]:
                condition, then, otherwise = map(term, operands)
                return Conditional(condition, then, otherwise, common(then.type, otherwise.type))
        raise Unreadable("an operator, a type or a name that it does not know")

    return term(data)
