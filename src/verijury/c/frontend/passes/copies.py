"""For `unset_memory`: which reads only copy a value, and so may be of memory that is not initialised."""

from collections.abc import Callable, Iterator
from typing import NamedTuple

from verijury.c.frontend import build
from verijury.c.frontend.tree import (
    Cast,
    Conditional,
    Declare,
    Dereference,
    Expr,
    Function,
    Index,
    Invoke,
    Name,
    Return,
    Statement,
    Store,
    Variable,
)
from verijury.c.frontend.types import Integer, Type, is_byte, is_scalar
from verijury.c.frontend.walk import PLACES, external_called, is_bit_field, root_of, statements


class Copy(NamedTuple):
    target: Expr
    source: Expr


def copy_in(statement: Statement) -> Copy | None:
    """None unless the statement copies the bytes of one place to another as they are."""
    match statement:
        case Store(_, target, value):
            return _as_copy(target, value)
        case Declare(_, variable, value) if value:
            return _as_copy(build.name(variable), value)
    return None


def _as_copy(target: Expr, source: Expr) -> Copy | None:
    if isinstance(source, Cast) and is_byte(source.type) and is_byte(source.operand.type):
        # A change of sign keeps the bits.
        source = source.operand
    if not isinstance(source, PLACES) or is_bit_field(target) or is_bit_field(source):
        return None
    return Copy(target, source)


def carriers_for_provers(function: Function) -> set[Variable]:
    """The variables through which a byte is copied from memory to memory, as in a swap of two objects.

    A prover raises its alarm at the first copy of anything wider than a byte, and so need not follow that.
    """
    return _between_memories(function, is_byte)


def carriers_for_native_runs(function: Function) -> set[Variable]:
    """The variables through which any number or pointer is copied so, and those that are given a widened byte."""
    carriers = _between_memories(function, is_scalar)
    for statement in statements(function.code):
        match statement:
            case Store(_, Name(_, variable), value) | Declare(_, variable, value) if value and widened_byte(value):
                carriers.add(variable)
    return carriers


#: A node of the graph of copies: a variable to which no pointer leads, or None for all the rest of memory.
_Holder = Variable | None


def _between_memories(function: Function, is_followed: Callable[[Type], bool]) -> set[Variable]:
    """The variables that lie on a path of copies from memory to memory."""
    forwards: list[tuple[_Holder, _Holder]] = []
    for statement in statements(function.code):
        copy = copy_in(statement)
        if copy and is_followed(copy.target.type):
            forwards.append((_holder(copy.source), _holder(copy.target)))
    backwards = [(target, source) for source, target in forwards]
    return _reached_from_memory(forwards) & _reached_from_memory(backwards)


def _holder(place: Expr) -> _Holder:
    return place.variable if isinstance(place, Name) and not place.variable.is_addressed else None


def _reached_from_memory(edges: list[tuple[_Holder, _Holder]]) -> set[Variable]:
    reached: set[_Holder] = {None}
    while added := {end for start, end in edges if start in reached and end not in reached}:
        reached |= added
    return {variable for variable in reached if variable}


def is_byte_of_an_object(place: Expr) -> bool:
    """A byte that is read through a pointer may be padding, or part of a member that nothing has filled."""
    return isinstance(place, (Dereference, Index)) and is_byte(place.type) and not isinstance(root_of(place), Name)


def passed_on(statement: Statement) -> Iterator[Expr]:
    """The values that the statement stores, returns or gives to one of the program's functions without using them."""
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
    """The byte, if the value is only a byte of an object that is converted to some integer type."""
    while isinstance(value, Cast) and isinstance(value.type, Integer):
        value = value.operand
    return value if is_byte_of_an_object(value) else None
