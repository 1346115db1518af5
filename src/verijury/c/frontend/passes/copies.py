"""Which reads only copy a value, and so may be of memory that is not initialised."""

from collections.abc import Iterator

from verijury.c.frontend import build
from verijury.c.frontend.passes.checks import PLACES
from verijury.c.frontend.tree import (
    Cast,
    Conditional,
    Declare,
    Dereference,
    Expr,
    Function,
    Index,
    Invoke,
    Member,
    Name,
    Return,
    Statement,
    Store,
    Variable,
)
from verijury.c.frontend.types import Integer, Type, is_scalar
from verijury.c.frontend.walk import external_called, root_of, statements


def carriers(function: Function, is_native: bool) -> set[Variable]:
    """The variables through which a value is copied from memory to memory, as in a swap of two objects.

    A prover raises its alarm at the first copy of anything wider than a byte, and so need not follow that.
    """
    # None stands for memory.
    copies: list[tuple[Variable | None, Variable | None]] = []
    for target, source in filter(None, map(copy_in, statements(function.body or ()))):
        if is_byte(target.type) or (is_native and is_scalar(target.type)):
            copies.append((_carrier(source), _carrier(target)))
    between = _reached(copies) & _reached([(target, source) for source, target in copies])
    return between | set(_holders_of_bytes(function)) if is_native else between


def _holders_of_bytes(function: Function) -> Iterator[Variable]:
    for statement in statements(function.body or ()):
        match statement:
            case Store(_, Name(_, variable), value) | Declare(_, variable, value) if value and widened_byte(value):
                yield variable


def _carrier(place: Expr) -> Variable | None:
    return place.variable if isinstance(place, Name) and not place.variable.is_addressed else None


def _reached(copies: list[tuple[Variable | None, Variable | None]]) -> set[Variable]:
    """From memory."""
    reached: set[Variable] = set()
    while added := {to for source, to in copies if to and to not in reached and (not source or source in reached)}:
        reached |= added
    return reached


def is_byte(type: Type) -> bool:
    return isinstance(type, Integer) and type.bits == 8


def copy_in(statement: Statement) -> tuple[Expr, Expr] | None:
    """The target and the source, if the statement copies the bytes of one place to another as they are."""
    match statement:
        case Store(_, target, source):
            pass
        case Declare(_, variable, value) if value:
            target, source = build.name(variable), value
        case _:
            return None
    if isinstance(source, Cast) and is_byte(source.type) and is_byte(source.operand.type):
        source = source.operand
    is_bit_field = any(isinstance(one, Member) and one.field.width is not None for one in (target, source))
    return (target, source) if isinstance(source, PLACES) and not is_bit_field else None


def is_byte_of_an_object(place: Expr) -> bool:
    """A byte that is read through a pointer may be padding, or part of a member that nothing has filled."""
    return isinstance(place, (Dereference, Index)) and is_byte(place.type) and not isinstance(root_of(place), Name)


def passed_on(statement: Statement) -> Iterator[Expr]:
    """What it stores, returns or gives to one of the program's functions, without computing with it."""
    match statement:
        case Store(value=value) | Declare(value=value) | Return(value=value) if value:
            yield from _unchanged_in(value)
        case Invoke(arguments=arguments) if not external_called(statement):
            for argument in arguments:
                yield from _unchanged_in(argument)


def _unchanged_in(value: Expr) -> Iterator[Expr]:
    match value:
        case Cast(Integer(), operand):
            yield from _unchanged_in(operand)
        case Conditional(_, _, then, otherwise):
            yield from _unchanged_in(then)
            yield from _unchanged_in(otherwise)
        case _:
            yield value


def widened_byte(value: Expr) -> Expr | None:
    """The byte, if the value is one of an object's, in a type that is as wide or wider."""
    while isinstance(value, Cast) and isinstance(value.type, Integer):
        value = value.operand
    return value if is_byte_of_an_object(value) else None
