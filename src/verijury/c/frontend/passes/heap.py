"""What a prover is told of each allocation.

Needs: a sequenced unit, in which each allocation is a statement. A variable-length array to which a pointer may lead
must have one variable length.
Guarantees: the primitives `SIZED`, or `NEW` and `GONE`, are called at each allocation that names its function.
"""

from collections.abc import Sequence
from functools import partial, reduce
from typing import NamedTuple

from verijury.c.analysis import library
from verijury.c.frontend import build
from verijury.c.frontend.protocol import GONE, NEW, SIZED
from verijury.c.frontend.tree import (
    NOWHERE,
    Binary,
    Block,
    Conditional,
    Constant,
    Declare,
    Expr,
    Function,
    Invoke,
    Name,
    Return,
    Statement,
    Store,
    Unit,
    Variable,
)
from verijury.c.frontend.types import ANY_POINTER, INT, SIGNED_BYTE, UINT64, VOID, Array, Machine, Pointer, Type
from verijury.c.frontend.walk import external_called, is_call_of, rewrite_statements, uncast

#: The arguments whose product is the size of the new block.
_SIZES = {"malloc": slice(0, 1), "alloca": slice(0, 1), "realloc": slice(1, 2), "calloc": slice(0, 2)}
#: A harness keeps the function's result in this variable.
_RESULT = "verijury_result"
#: The name of a harness's variable for the length of a string begins so.
_LENGTH = "length_"


def report_sizes(unit: Unit) -> None:
    """`SIZED` is given the size of each block, and of each variable-length array to which a pointer may lead."""
    assert unit.is_sequenced
    sized = build.declared(unit, SIZED, VOID, UINT64)

    def reported(statement: Statement) -> Sequence[Statement]:
        factors = [build.converted(factor, UINT64) for factor in _factors_of_the_size(statement, unit.machine)]
        if not factors:
            return (statement,)
        size = reduce(partial(build.binary, "*"), factors)
        return (build.invoke(statement.at, sized, size), statement)

    rewrite_statements(unit, reported)


def _factors_of_the_size(statement: Statement, machine: Machine) -> Sequence[Expr]:
    name = library.base_name(external_called(statement))
    match statement:
        case Invoke(arguments=arguments) if name in _SIZES:
            return [build.converted(argument, machine.size_type) for argument in arguments[_SIZES[name]]]
        case Declare(_, Variable(type=Array(element, Variable() as length), is_addressed=True)):
            return [build.name(length), Constant(UINT64, machine.size_or_zero(element))]
    return ()


def follow_blocks(unit: Unit) -> None:
    """`NEW` is given each block when it is made, and `GONE` when it is freed or becomes the caller's."""
    assert unit.is_sequenced
    new = build.declared(unit, NEW, VOID, ANY_POINTER)
    gone = build.declared(unit, GONE, VOID, ANY_POINTER)

    def followed(statement: Statement) -> Sequence[Statement]:
        if not (isinstance(statement, Invoke) and is_call_of(statement, "malloc", "calloc", "realloc", "free")):
            return (statement,)
        at = statement.at
        before: list[Statement] = []
        if is_call_of(statement, "free", "realloc") and statement.arguments:
            before.append(build.invoke(at, gone, statement.arguments[0]))
        if is_call_of(statement, "free"):
            return (*before, statement)
        block = statement.result
        if block is None:
            block = build.temporary(ANY_POINTER)
            before.append(Declare(at, block))
        return (Block(at, (*before, statement._replace(result=block), build.invoke(at, new, build.name(block)))),)

    rewrite_statements(unit, followed)
    _hand_over_to_the_caller(unit, gone)


def _hand_over_to_the_caller(unit: Unit, gone: Function) -> None:
    """A block that a harness makes as an argument, or that the function returns, is no leak."""
    for name in ("keep", "keep_inner"):
        keep = unit.functions.get(library.MODEL + name)
        if keep and keep.body:
            keep.body = (build.invoke(keep.at, gone, build.name(keep.parameters[0])), *keep.body)
    main = unit.functions["main"]
    results = [variable for variable in unit.statics if variable.name == _RESULT and isinstance(variable.type, Pointer)]
    if results and main.body and isinstance(main.body[-1], Return):
        *before, returning = main.body
        main.body = (*before, build.invoke(returning.at, gone, build.name(results[0])), returning)


class _Shape(NamedTuple):
    """Of a buffer whose size is known only in a run."""

    length: Expr
    element: Type


def place_buffers(unit: Unit, harness: range, longest: int) -> None:
    """A harness's block of variable size becomes part of a block of fixed size, on which a prover is many times faster.

    It lies at the start or at the end by a free choice. An access before it then fails with the one choice, and an
    access after it with the other.
    """
    assert unit.is_sequenced
    size_type = unit.machine.size_type
    choose = build.declared(unit, f"{library.NONDET}choice", INT)
    capacity = Constant(size_type, longest)

    def placed(statement: Statement) -> Sequence[Statement]:
        is_allocation = statement.at in harness and external_called(statement) == "malloc"
        if not (is_allocation and isinstance(statement, Invoke) and statement.result):
            return (statement,)
        shape = _variable_shape(statement.arguments[0])
        if shape is None:
            return (statement,)
        at = statement.at
        buffer = build.name(statement.result)
        block = build.temporary(buffer.type)
        is_at_the_start = build.temporary(INT)
        element_size = Constant(size_type, unit.machine.size_or_zero(shape.element), size_of=shape.element)
        spare = build.binary("-", capacity, build.converted(shape.length, size_type))
        offset = Conditional(size_type, build.name(is_at_the_start), build.zero(size_type), spare)
        start = build.binary("+", build.converted(build.name(block), Pointer(shape.element)), offset)
        steps = (
            Declare(at, block),
            statement._replace(result=block, arguments=(build.binary("*", capacity, element_size),)),
            Declare(at, is_at_the_start),
            build.invoke(NOWHERE, choose, result=is_at_the_start),
            Store(at, buffer, build.converted(start, buffer.type)),
        )
        return (Block(at, steps),)

    rewrite_statements(unit, placed)


def _variable_shape(size: Expr) -> _Shape | None:
    """None unless the size is `count * sizeof(type)`, or a string's `length_1 + 1`."""
    match uncast(size):
        case Binary(_, "*", count, Constant(size_of=element)) if element and build.value_of(count) is None:
            return _Shape(count, element)
        case Binary(_, "+", length, Constant(value=1)) as with_terminator:
            length = uncast(length)
            if isinstance(length, Name) and length.variable.name.startswith(_LENGTH):
                return _Shape(with_terminator, SIGNED_BYTE)
    return None
