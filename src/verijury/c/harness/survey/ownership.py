"""The code that may lose a block, or leave a pointer invalid, in an object that outlives the call."""

from collections.abc import Iterator

from verijury.c.frontend import tree, types
from verijury.c.frontend.tree import Body, Expr, Statement
from verijury.c.frontend.walk import bodies_of, called, operands, parts_in, parts_of, root_of, uncast
from verijury.c.harness.survey.contracts import effect_on_argument
from verijury.c.harness.survey.files import File, Library, all_statements
from verijury.c.harness.survey.flows import Node, member
from verijury.c.harness.survey.records import Use

_CLEARING = frozenset({"calloc", "memset", "memcpy", "bzero"})


def overwrites_pointers(file: File, function: str) -> bool:
    """Other than its own variables, and an output `*p` for a parameter `p`."""
    parameters = file.function(function).parameters
    for place in _written_places(file, function):
        match root_of(place):
            case tree.Name(_, variable) if variable.storage is tree.Storage.AUTOMATIC:
                continue
            case tree.Dereference(types.Pointer(), tree.Name(_, variable)) if variable in parameters:
                continue
        if types.holds_pointers(place.type):
            return True
    return False


def _written_places(file: File, function: str) -> Iterator[Expr]:
    for part in file.parts(function):
        if isinstance(part, tree.Assignment):
            yield part.target
        elif isinstance(part, tree.Call) and (callee := called(part)) and callee.name not in file.catalogue.definitions:
            for index, pointer in enumerate(map(uncast, part.arguments)):
                if Use.WRITTEN not in effect_on_argument(callee.name, index, part, file.importer.unit.machine):
                    continue
                if isinstance(pointer, tree.Address | tree.Decay):
                    yield operands(pointer)[0]
                elif isinstance(pointer.type, types.Pointer):
                    yield tree.Dereference(pointer.type.target, pointer)


def returns_with_it_freed(node: Node, file: File, function: str) -> bool:
    """Whether a branch frees the member and returns, without setting a pointer or passing a struct on, as to `free`."""
    code = file.function(function).code
    for body in (body for statement in all_statements(code) for body in bodies_of(statement)):
        for index, statement in enumerate(body):
            is_freed = any(isinstance(block, tree.Member) and member(block) == node for block in _freed(statement))
            if is_freed and isinstance(body[-1], tree.Return) and not _repairs(body[index + 1 :]):
                return True
    return False


def _freed(statement: Statement) -> Iterator[Expr]:
    for part in parts_of(statement):
        if isinstance(part, tree.Call) and (callee := called(part)) and callee.name == "free":
            yield from map(uncast, part.arguments)


def _repairs(rest: Body) -> bool:
    for part in parts_in(rest):
        if isinstance(part, tree.Assignment) and types.holds_pointers(part.target.type):
            return True
        if isinstance(part, tree.Call) and any(is_to_a_struct(uncast(own).type) for own in part.arguments):
            return True
    return False


def is_to_a_struct(type: types.Type) -> bool:
    return isinstance(type, types.Pointer) and isinstance(type.target, types.Record)


def has_no_block(value: Expr) -> bool:
    """Whether the pointer is to a string literal or a variable, which must not be freed."""
    pointer = uncast(value)
    return isinstance(pointer, tree.Address | tree.Decay) and isinstance(
        root_of(operands(pointer)[0]), tree.String | tree.Name
    )


def leaves_unset(constructor: str, setters: set[str], library: Library) -> bool:
    """Whether it takes its object from `malloc`, and neither clears that nor calls one of the member's `setters`."""
    reached = library.reach([constructor])
    own_parts = [part for file, name in reached for part in file.parts(name)]
    callees = {callee.name for part in own_parts if isinstance(part, tree.Call) and (callee := called(part))}
    is_set_as_a_whole = any(
        isinstance(part, tree.Assignment) and isinstance(part.target.type, types.Record) for part in own_parts
    )
    is_set = is_set_as_a_whole or not callees.isdisjoint(_CLEARING) or any(name in setters for _, name in reached)
    return "malloc" in callees and not is_set
