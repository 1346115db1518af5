"""Blocks from malloc that can be arrays instead. This part is trusted.

On ILP32, CBMC has few bits for a pointer's offset, but indexes an array of any length exactly.
"""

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
from verijury.c.invariants.terms import types as terms


class IndexedBlock(NamedTuple):
    """`array` takes the place of `pointer`. It has one element more than `length`, as no array may be empty."""

    function: Function
    pointer: Variable
    array: Variable
    length: Variable


class _Uses(NamedTuple):
    """How often some statements use a pointer `p`."""

    #: In any expression.
    named: int
    #: As in `p[i]`.
    indexed: int
    #: As in `&p[i]`.
    addressed: int
    freed: int
    #: As the result of a call.
    assigned: int


def indexed_blocks(rewriting: Rewriting, named: Collection[terms.Variable]) -> list[IndexedBlock]:
    """The blocks that are declared as `T *p = malloc(size);` and then only indexed and freed.

    To turn them into arrays is valid only if malloc cannot fail. In the terms that the rewriting translates after this
    call, each pointer means its array. A block that is freed stays a block if a candidate has `named` its pointer, as
    the candidate may rest on whether the block can still be read.
    """
    size_type = rewriting.tree.machine.size_type
    blocks = []
    in_terms = {variable: term for term, variable in rewriting.variables.items()}
    for function in rewriting.tree.definitions:
        for pointer, scope in _allocated(function.body or ()):
            assert isinstance(pointer.type, Pointer)
            uses = _uses(pointer, scope)
            is_only_indexed = uses.named == uses.indexed + uses.freed and not uses.assigned and not uses.addressed
            must_stay = uses.freed > 0 and in_terms[pointer] in named
            if is_only_indexed and not must_stay and not _is_jumped_into(scope, function):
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
    for position, (declaration, following) in enumerate(pairwise(body)):
        match declaration:
            case Declare(_, Variable(type=Pointer(Integer() | Float()), is_addressed=False) as pointer, None):
                if _size_allocated(following, pointer):
                    yield pointer, body[position + 2 :]
    for statement in body:
        for inner in bodies_of(statement):
            yield from _allocated(inner)


def _size_allocated(statement: Statement, pointer: Variable) -> Expr | None:
    """The argument of malloc, if the statement is `{ ...; t = malloc(size); pointer = (T *) t; }`.

    That is how core C spells the initialisation. The statements before the call must not use the pointer.
    """
    match statement:
        case Block(
            _, (*before, Invoke(_, result, _, (size,)) as call, Store(_, Name(_, target), Cast(_, Name(_, kept))))
        ):
            if external_called(call) != "malloc" or kept is not result or target is not pointer:
                return None
            preparation = (*before, call)
            has_a_label = any(isinstance(inner, (Mark, Case)) for inner in statements(preparation))
            # A lemma may stand before a read of an element, and could name the array before its declaration.
            reads_an_element = any(isinstance(part, Index) for part in _parts(preparation))
            if not has_a_label and not reads_an_element and not any(_uses(pointer, preparation)):
                return size
    return None


def _parts(body: Body) -> Iterator[Expr]:
    """All expressions in the body, with their subexpressions."""
    for statement in statements(body):
        for expression in expressions_of(statement):
            yield from parts(expression)


def _uses(pointer: Variable, body: Body) -> _Uses:
    calls = [statement for statement in statements(body) if isinstance(statement, Invoke)]
    expressions = list(_parts(body))
    return _Uses(
        named=expressions.count(build.name(pointer)),
        indexed=sum(1 for part in expressions if _is_indexed(part, pointer)),
        addressed=sum(1 for part in expressions if isinstance(part, Address) and _is_indexed(part.place, pointer)),
        freed=sum(1 for call in calls if _frees(call, pointer)),
        assigned=sum(1 for call in calls if call.result is pointer),
    )


def _is_indexed(expression: Expr, pointer: Variable) -> bool:
    return isinstance(expression, Index) and expression.base == build.name(pointer)


def _frees(statement: Statement, pointer: Variable) -> bool:
    if not isinstance(statement, Invoke) or external_called(statement) != "free" or statement.result:
        return False
    return [uncast(argument) for argument in statement.arguments] == [build.name(pointer)]


def _is_jumped_into(scope: Body, function: Function) -> bool:
    """No jump may pass the declaration of an array of variable length."""
    labels = {statement.label for statement in statements(scope) if isinstance(statement, Mark)}

    def gotos_into_scope(body: Body) -> int:
        return sum(1 for statement in statements(body) if isinstance(statement, Goto) and statement.label in labels)

    return gotos_into_scope(function.body or ()) != gotos_into_scope(scope) or _has_an_outer_case(scope)


def _has_an_outer_case(body: Body) -> bool:
    """Whether it has a case of a switch that lies around it."""
    for statement in body:
        if isinstance(statement, Case):
            return True
        if not isinstance(statement, Switch) and any(map(_has_an_outer_case, bodies_of(statement))):
            return True
    return False


def _with_an_array(block: IndexedBlock, unit: Unit) -> Body:
    """The body of the block's function, with the array in the place of the pointer and without calls of free."""
    array = block.array.type
    length = build.name(block.length)
    assert isinstance(array, Array)
    assert isinstance(array.length, Variable)
    array_length = array.length

    def naming_the_array(expression: Expr) -> Expr:
        if expression == build.name(block.pointer):
            return build.name(block.array)
        return with_operands(expression, naming_the_array)

    def replaced(statement: Statement) -> Sequence[Statement]:
        at = statement.at
        if isinstance(statement, Declare) and statement.variable is block.pointer:
            return (Declare(at, block.length),)
        if isinstance(statement, Block) and (size := _size_allocated(statement, block.pointer)):
            *before, _malloc, _store = statement.body
            # That call checks that the block is small enough for CBMC's pointers, which an array need not be.
            if before and external_called(before[-1]) == SIZED:
                before.pop()
            elements = build.binary("/", build.converted(size, length.type), unit.machine.size_of(array.element) or 1)
            measuring = Block(at, (*before, Store(at, length, elements)))
            return measuring, Declare(at, array_length, build.binary("+", length, 1)), Declare(at, block.array)
        return () if _frees(statement, block.pointer) else (statement,)

    body = with_statements(block.function.body or (), replaced)
    return with_statements(body, lambda statement: (with_own_expressions(statement, naming_the_array),))
