"""What a prover is told of each allocation."""

from collections.abc import Sequence

from verijury.c.analysis import library
from verijury.c.frontend import build
from verijury.c.frontend.protocol import GONE, NEW, SIZED
from verijury.c.frontend.tree import (
    Binary,
    Block,
    Conditional,
    Constant,
    Declare,
    Expr,
    Invoke,
    Name,
    Return,
    Statement,
    Store,
    Unit,
    Variable,
)
from verijury.c.frontend.types import ANY_POINTER, INT, VOID, Array, Integer, Pointer, Type
from verijury.c.frontend.walk import external_called, rewrite_statements, uncast

#: The arguments whose product is the size of the new block.
_SIZES = {"malloc": slice(0, 1), "alloca": slice(0, 1), "realloc": slice(1, 2), "calloc": slice(0, 2)}
_WIDE = Integer(64, False)
#: A harness keeps the function's result in this variable.
_RESULT = "verijury_result"


def report_sizes(unit: Unit) -> None:
    sized = build.declared(unit, SIZED, VOID, _WIDE)

    def reported(statement: Statement) -> Sequence[Statement]:
        factors: Sequence[Expr] = ()
        if isinstance(statement, Invoke) and (name := library.base_name(external_called(statement))) in _SIZES:
            factors = [build.converted(one, unit.machine.size_type) for one in statement.arguments[_SIZES[name]]]
        elif isinstance(statement, Declare) and statement.variable.is_addressed:
            match statement.variable.type:
                case Array(element, Variable() as length):
                    factors = [build.name(length), Constant(_WIDE, unit.machine.size_of(element) or 0)]
        if not factors:
            return (statement,)
        size = build.converted(factors[0], _WIDE)
        for factor in factors[1:]:
            size = build.binary("*", size, build.converted(factor, _WIDE))
        return (build.invoke(statement.at, sized, size), statement)

    rewrite_statements(unit, reported)


def follow_blocks(unit: Unit) -> None:
    """A block that a harness makes as an argument, or that the function returns, is the caller's."""
    new, gone = (build.declared(unit, name, VOID, ANY_POINTER) for name in (NEW, GONE))

    def followed(statement: Statement) -> Sequence[Statement]:
        name = library.base_name(external_called(statement))
        if not isinstance(statement, Invoke) or name not in ("malloc", "calloc", "realloc", "free"):
            return (statement,)
        at, steps = statement.at, list[Statement]()
        if name in ("free", "realloc") and statement.arguments:
            steps.append(build.invoke(at, gone, statement.arguments[0]))
        if name == "free":
            return (*steps, statement)
        block = statement.result or build.temporary(ANY_POINTER)
        steps += [] if statement.result else [Declare(at, block)]
        return (Block(at, (*steps, statement._replace(result=block), build.invoke(at, new, build.name(block)))),)

    rewrite_statements(unit, followed)
    for name in ("keep", "keep_inner"):
        if (keep := unit.functions.get(library.MODEL + name)) and keep.body:
            keep.body = (build.invoke(keep.at, gone, build.name(keep.parameters[0])), *keep.body)
    main = unit.functions["main"]
    results = [one for one in unit.statics if one.name == _RESULT and isinstance(one.type, Pointer)]
    if main.body and results and isinstance(last := main.body[-1], Return):
        main.body = (*main.body[:-1], build.invoke(last.at, gone, build.name(results[0])), last)


def place_buffers(unit: Unit, harness: range, longest: int) -> None:
    """A harness's block of variable size becomes part of one of fixed size, on which a prover is many times faster.

    It lies at the start or at the end by a free choice. An access before it then fails with the one choice, and an
    access after it with the other.
    """
    size_type = unit.machine.size_type
    choose = build.declared(unit, f"{library.NONDET}choice", INT)

    def placed(statement: Statement) -> Sequence[Statement]:
        is_buffer = isinstance(statement, Invoke) and statement.at in harness and external_called(statement) == "malloc"
        if not (is_buffer and isinstance(statement, Invoke) and statement.result):
            return (statement,)
        if not (shape := _variable_shape(statement.arguments[0])):
            return (statement,)
        at, (count, element) = statement.at, shape
        size = Constant(size_type, unit.machine.size_of(element) or 0, element)
        block, is_first = build.temporary(statement.result.type), build.temporary(INT)
        spare = build.binary("-", Constant(size_type, longest), build.converted(count, size_type))
        offset = Conditional(size_type, build.name(is_first), build.zero(size_type), spare)
        start = build.binary("+", build.converted(build.name(block), Pointer(element)), offset)
        steps = (
            Declare(at, block),
            statement._replace(result=block, arguments=(build.binary("*", Constant(size_type, longest), size),)),
            Declare(at, is_first),
            build.invoke(-1, choose, result=is_first),
            Store(at, build.name(statement.result), build.converted(start, statement.result.type)),
        )
        return (Block(at, steps),)

    rewrite_statements(unit, placed)


def _variable_shape(size: Expr) -> tuple[Expr, Type] | None:
    """The count and the type of the elements, if the size is `count * sizeof(type)` or a string's `length_1 + 1`."""
    match uncast(size):
        case Binary(_, "*", count, Constant(size_of=element)) if element and build.value_of(count) is None:
            return count, element
        case Binary(_, "+", length, Constant(value=1)) as count if isinstance(named := uncast(length), Name):
            return (count, Integer(8, True)) if named.variable.name.startswith("length_") else None
    return None
