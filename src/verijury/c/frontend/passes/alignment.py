"""An access through a pointer must be aligned for the pointer's type.

The checks ask for the natural alignment of the type. One that a typedef lowers raises an alarm that GCC's sanitizer,
which knows of the typedef, does not confirm.
"""

from collections.abc import Iterator, Sequence
from functools import partial

from verijury.c.analysis import library
from verijury.c.frontend import build
from verijury.c.frontend.passes.checks import PLACES, IsInput, is_call_of, with_checks
from verijury.c.frontend.protocol import ALIGNED, PLACED
from verijury.c.frontend.tree import (
    Address,
    Cast,
    Constant,
    Decay,
    Declare,
    Dereference,
    Expr,
    Function,
    Index,
    Invoke,
    Member,
    Name,
    Statement,
    Storage,
    Store,
    Unit,
    Variable,
)
from verijury.c.frontend.types import (
    ANY_POINTER,
    BYTE,
    INT,
    VOID,
    Array,
    Machine,
    Pointer,
    Record,
    Signature,
    Type,
    holds_pointers,
)
from verijury.c.frontend.walk import (
    called,
    expressions_of,
    external_called,
    parts,
    root_of,
    statements,
    uncast,
    with_statements,
)

#: That of a block from `malloc` or `alloca`.
_OF_BLOCKS = 16


def may_be_misaligned(unit: Unit) -> bool:
    """False if every pointer is made in a way that is known to keep it aligned."""
    # The types that a `void *` may have pointed to, and those to which one is made to point.
    sources: set[Type] = {BYTE} if library.ANYWHERE in unit.functions else set()
    targets: set[Type] = set()
    for expression in _expressions(unit):
        match expression:
            case Cast(Pointer(target), operand) if not (isinstance(operand, Constant) and operand.value == 0):
                source = operand.type.target if isinstance(operand.type, Pointer) else None
                if target == VOID:
                    sources.add(source or VOID)
                elif source == VOID:
                    targets.add(target)
                elif not _keeps_alignment(source, target, unit.machine):
                    return True
            case Address(Pointer(target), place) | Decay(Pointer(target), place):
                if _is_packed(place, unit.machine.alignment_of(target)):
                    return True
            case Member(type, record) if isinstance(record.type, Record) and record.type.is_union:
                if holds_pointers(type):
                    return True
    if any(unit.machine.alignment_of(target) > _OF_BLOCKS for target in targets):
        return True
    if any(map(holds_pointers, sources)) and any(map(_copies_unknown_bytes, _statements(unit))):
        return True
    return not all(_keeps_alignment(source, target, unit.machine) for source in sources for target in targets)


def _statements(unit: Unit) -> Iterator[Statement]:
    for function in unit.definitions:
        yield from statements(function.body or ())


def _copies_unknown_bytes(statement: Statement) -> bool:
    if not (isinstance(statement, Invoke) and is_call_of(statement, "memcpy", "memmove")):
        return False
    return any(uncast(pointer).type == ANY_POINTER for pointer in statement.arguments[:2])


def _expressions(unit: Unit) -> Iterator[Expr]:
    """Without the conversions of pointers for a function that does not hand them back."""
    for variable in unit.statics:
        yield from parts(variable.value) if variable.value else ()
    for statement in _statements(unit):
        own = expressions_of(statement)
        if isinstance(statement, Invoke) and is_call_of(statement, "va_arg") and statement.result:
            # Nothing says what the caller passed, so it is as if the pointer were made from a number.
            yield Cast(statement.result.type, build.ONE)
        callee = called(statement)
        is_copy = is_call_of(statement, "memcpy", "memmove") and isinstance(statement, Invoke) and not statement.result
        if is_copy and uncast(own[1]).type != uncast(own[2]).type:
            # The bytes may be those of a pointer of another type.
            yield Cast(uncast(own[1]).type, uncast(own[2])) if _leads_to_pointers(own[1]) else build.ZERO
        is_sink = isinstance(statement, Invoke) and external_called(statement) and not statement.result
        if is_sink or (callee and callee.name == f"{library.MODEL}memcmp"):
            own = tuple(one.operand if isinstance(one, Cast) and one.type == ANY_POINTER else one for one in own)
        for expression in own:
            yield from parts(expression)


def _leads_to_pointers(pointer: Expr) -> bool:
    type = uncast(pointer).type
    return isinstance(type, Pointer) and holds_pointers(type.target)


def _keeps_alignment(source: Type | None, target: Type, machine: Machine) -> bool:
    """Without a `source`, the pointer is made from a number."""
    if source == target:
        return True
    # Through such a pointer, another pointer can get a new type without a cast of its own.
    if isinstance(target, Signature) or holds_pointers(target) or (source and holds_pointers(source)):
        return False
    return machine.alignment_of(target) <= (machine.alignment_of(source) if source else 1)


def _is_packed(place: Expr, alignment: int) -> bool:
    match place:
        case Member(_, whole, field) if isinstance(whole.type, Record):
            is_off = whole.type.alignment < alignment or field.offset % (8 * alignment) != 0
            return is_off or _is_packed(whole, alignment)
        case Index(_, whole) if isinstance(whole.type, Array):
            return _is_packed(whole, alignment)
    return False


def check_alignment(unit: Unit, is_input: IsInput) -> None:
    machine = unit.machine
    largest = max((record.alignment for record in unit.records), default=1)
    aligned, placed = (build.declared(unit, name, VOID, ANY_POINTER, INT) for name in (ALIGNED, PLACED))

    def check(place: Expr, statement: Statement) -> Sequence[Statement]:
        match place:
            case Address(_, Member() as member) | Decay(_, Member() as member):
                # To name a member is an access to its struct.
                place = member
        root = root_of(place)
        if not isinstance(place, PLACES) or not isinstance(root, (Dereference, Index)):
            return ()
        alignment = machine.alignment_of(root.type)
        pointer = root.pointer if isinstance(root, Dereference) else root.base
        return (build.invoke(statement.at, aligned, pointer, Constant(INT, alignment)),) if alignment > 1 else ()

    def placing(variable: Variable, at: int) -> list[Statement]:
        alignment = max(machine.alignment_of(variable.type), variable.alignment)
        if not variable.is_addressed or alignment >= max(largest, _OF_BLOCKS):
            return []
        return [build.invoke(at, placed, build.start_of(build.name(variable)), Constant(INT, alignment))]

    def with_stores_and_objects(function: Function, statement: Statement) -> Sequence[Statement]:
        if isinstance(statement, Store):
            return (*check(statement.target, statement), statement)
        if isinstance(statement, Declare):
            return (statement, *placing(statement.variable, statement.at))
        is_block = is_call_of(statement, "malloc", "calloc", "realloc", "alloca") and not is_input(function, statement)
        if largest > _OF_BLOCKS and is_block and isinstance(statement, Invoke) and statement.result:
            block = build.name(statement.result)
            return (statement, build.invoke(statement.at, placed, block, Constant(INT, _OF_BLOCKS)))
        return (statement,)

    for function in unit.definitions:
        checked = with_checks(function.body or (), check)
        function.body = with_statements(checked, partial(with_stores_and_objects, function))
        first = [one for parameter in function.parameters for one in placing(parameter, function.at)]
        if function.name == library.ANYWHERE:
            first.append(build.invoke(function.at, placed, Name(ANY_POINTER, function.parameters[0]), build.ONE))
        if function.name == "main":
            own = (variable for variable in unit.statics if variable.storage is Storage.STATIC)
            first += [one for variable in own for one in placing(variable, function.at)]
        function.body = (*first, *(function.body or ()))
