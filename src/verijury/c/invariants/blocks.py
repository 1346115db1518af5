"""Blocks from malloc that can be arrays instead. This part is trusted.

On ILP32, CBMC has few bits for a pointer's offset, but indexes an array of any length exactly.
"""

from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

from verijury.c.frontend import build
from verijury.c.frontend.protocol import SIZED
from verijury.c.frontend.tree import (
    Address,
    Block,
    Body,
    Case,
    Cast,
    Declare,
    Expr,
    Function,
    Goto,
    Index,
    Invoke,
    Mark,
    Name,
    Statement,
    Store,
    Switch,
    Unit,
    Variable,
)
from verijury.c.frontend.types import Array, Float, Integer, Pointer
from verijury.c.frontend.walk import (
    bodies_of,
    expressions_of,
    external_called,
    parts,
    statements,
    uncast,
    with_operands,
    with_own_expressions,
    with_statements,
)
from verijury.c.invariants.rewriting import Rewriting
from verijury.c.invariants.terms import expression as terms


class IndexedBlock(NamedTuple):
    """`array` takes the place of `pointer`. It has one element more than `length`, as no array may be empty."""

    function: Function
    pointer: Variable
    array: Variable
    length: Variable


def indexed_blocks(rewriting: Rewriting, named: Collection[terms.Variable]) -> list[IndexedBlock]:
    """Those declared as `T *p = malloc(size);` and then only indexed and freed. Valid if malloc cannot fail.

    From now on, terms mean the arrays. A block that is freed stays one if it is `named` by a fact, which may rest on
    whether it can be read.
    """
    size_type, blocks = rewriting.tree.machine.size_type, []
    in_terms = {variable: term for term, variable in rewriting.variables.items()}
    for function in rewriting.tree.definitions:
        for pointer, scope in _allocated(function.body or ()):
            assert isinstance(pointer.type, Pointer)
            is_freed = any(_frees(statement, pointer) for statement in statements(scope))
            is_needed = is_freed and in_terms[pointer] in named
            if _is_only_indexed(pointer, scope) and not is_needed and not _is_jumped_into(scope, function):
                array = Variable(pointer.name, Array(pointer.type.target, Variable("", size_type)))
                blocks.append(IndexedBlock(function, pointer, array, Variable("__vj_length", size_type)))
    for block in blocks:
        rewriting.variables[in_terms[block.pointer]] = block.array
        rewriting.lengths[in_terms[block.pointer]] = block.length
    return blocks


def turn_into_arrays(unit: Unit, blocks: list[IndexedBlock]) -> None:
    for block in blocks:
        block.function.body = _with_an_array(block, unit)


def _allocated(body: Body) -> Iterator[tuple[Variable, Body]]:
    """Each pointer to numbers whose first value comes from malloc, with the statements after that in its scope."""
    for place, (first, second) in enumerate(pairwise(body)):
        match first:
            case Declare(_, Variable(type=Pointer(Integer() | Float()), is_addressed=False) as pointer, None):
                if _size_allocated(second, pointer):
                    yield pointer, body[place + 2 :]
    for statement in body:
        for inner in bodies_of(statement):
            yield from _allocated(inner)


def _size_allocated(statement: Statement, pointer: Variable) -> Expr | None:
    """If it is the block in which core C gives the pointer the result of malloc, and does not use it otherwise."""
    match statement:
        case Block(
            _, (*before, Invoke(_, result, _, (size,)) as call, Store(_, Name(_, target), Cast(_, Name(_, kept))))
        ):
            is_plain = not any(isinstance(one, (Mark, Case)) for one in statements(tuple(before)))
            # A lemma may stand before a read of an element, and could name the array before its declaration.
            is_plain &= not any(isinstance(part, Index) for part in _parts((*before, call)))
            is_given = external_called(call) == "malloc" and kept is result and target is pointer
            if is_plain and is_given and not _uses(pointer, (*before, call)):
                return size
    return None


def _parts(body: Body) -> Iterator[Expr]:
    return (part for statement in statements(body) for root in expressions_of(statement) for part in parts(root))


def _uses(pointer: Variable, body: Body) -> Counter[str]:
    uses = Counter[str]()
    for statement in statements(body):
        uses["freed"] += _frees(statement, pointer)
        uses["set"] += isinstance(statement, Invoke) and statement.result is pointer
    for part in _parts(body):
        uses["named"] += part == build.name(pointer)
        uses["indexed"] += _is_indexed(part, pointer)
        uses["addressed"] += isinstance(part, Address) and _is_indexed(part.place, pointer)
    return +uses


def _is_only_indexed(pointer: Variable, scope: Body) -> bool:
    uses = _uses(pointer, scope)
    return uses["named"] == uses["indexed"] + uses["freed"] and not uses["set"] and not uses["addressed"]


def _is_indexed(expression: Expr, pointer: Variable) -> bool:
    return isinstance(expression, Index) and expression.base == build.name(pointer)


def _frees(statement: Statement, pointer: Variable) -> bool:
    if not isinstance(statement, Invoke) or external_called(statement) != "free" or statement.result:
        return False
    return [uncast(argument) for argument in statement.arguments] == [build.name(pointer)]


def _is_jumped_into(scope: Body, function: Function) -> bool:
    """No jump may pass the declaration of an array of variable length."""
    inside = list(statements(scope))
    labels = {statement.label for statement in inside if isinstance(statement, Mark)}
    own, every = (
        sum(isinstance(statement, Goto) and statement.label in labels for statement in among)
        for among in (inside, statements(function.body or ()))
    )
    return own != every or _has_an_outer_case(scope)


def _has_an_outer_case(body: Body) -> bool:
    inner = (one for statement in body if not isinstance(statement, Switch) for one in bodies_of(statement))
    return any(isinstance(statement, Case) for statement in body) or any(map(_has_an_outer_case, inner))


def _with_an_array(block: IndexedBlock, unit: Unit) -> Body:
    array, length = block.array.type, build.name(block.length)
    assert isinstance(array, Array)
    assert isinstance(array.length, Variable)
    count = array.length

    def indexing(expression: Expr) -> Expr:
        if expression == build.name(block.pointer):
            return build.name(block.array)
        return with_operands(expression, indexing)

    def changed(statement: Statement) -> Sequence[Statement]:
        at = statement.at
        if isinstance(statement, Declare) and statement.variable is block.pointer:
            return (Declare(at, block.length),)
        if isinstance(statement, Block) and (size := _size_allocated(statement, block.pointer)):
            before = statement.body[:-2]
            if before and external_called(before[-1]) == SIZED:
                before = before[:-1]
            elements = build.binary("/", build.converted(size, length.type), unit.machine.size_of(array.element) or 1)
            measuring = Block(at, (*before, Store(at, length, elements)))
            return measuring, Declare(at, count, build.binary("+", length, 1)), Declare(at, block.array)
        return () if _frees(statement, block.pointer) else (statement,)

    body = with_statements(block.function.body or (), changed)
    return with_statements(body, lambda statement: (with_own_expressions(statement, indexing),))
