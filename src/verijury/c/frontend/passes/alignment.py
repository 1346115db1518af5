"""An access through a pointer must be aligned for the pointer's type.

The checks ask for the natural alignment of the type. One that a typedef lowers raises an alarm that GCC's sanitizer,
which knows of the typedef, does not confirm.
"""

from collections.abc import Iterator, Sequence

from verijury.c.analysis import library
from verijury.c.frontend import build
from verijury.c.frontend.passes.checks import PLACES, is_call_of, with_checks
from verijury.c.frontend.protocol import ALIGNED, PLACED
from verijury.c.frontend.tree import (
    Address,
    Cast,
    Constant,
    Decay,
    Declare,
    Dereference,
    Expr,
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
from verijury.c.frontend.types import ANY_POINTER, INT, VOID, Array, Machine, Pointer, Record, Type, holds_pointers
from verijury.c.frontend.walk import (
    called,
    expressions_of,
    external_called,
    parts,
    rewrite_statements,
    root_of,
    statements,
    uncast,
)

#: That of a block from `malloc`. No more is asked of any pointer.
_OF_BLOCKS = 16


def may_be_misaligned(unit: Unit) -> bool:
    """False if every pointer is made in a way that is known to keep it aligned."""
    sources: set[Type] = set()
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
    return not all(_keeps_alignment(source, target, unit.machine) for source in sources for target in targets)


def _expressions(unit: Unit) -> Iterator[Expr]:
    """Without the conversions of pointers for a function that does not hand them back."""
    for variable in unit.statics:
        yield from parts(variable.value) if variable.value else ()
    for statement in (one for function in unit.definitions for one in statements(function.body or ())):
        own = expressions_of(statement)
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
    given = machine.alignment_of(source) if source else 1
    return source == target or (machine.alignment_of(target) <= given and not holds_pointers(target))


def _is_packed(place: Expr, alignment: int) -> bool:
    match place:
        case Member(_, whole, field) if isinstance(whole.type, Record):
            is_off = whole.type.alignment < alignment or field.offset % (8 * alignment) != 0
            return is_off or _is_packed(whole, alignment)
        case Index(_, whole) if isinstance(whole.type, Array):
            return _is_packed(whole, alignment)
    return False


def check_alignment(unit: Unit) -> None:
    machine = unit.machine
    aligned, placed = (build.declared(unit, name, VOID, ANY_POINTER, INT) for name in (ALIGNED, PLACED))

    def check(place: Expr, statement: Statement) -> Sequence[Statement]:
        root = root_of(place)
        if not isinstance(place, PLACES) or not isinstance(root, (Dereference, Index)):
            return ()
        alignment = min(machine.alignment_of(root.type), _OF_BLOCKS)
        pointer = root.pointer if isinstance(root, Dereference) else root.base
        return (build.invoke(statement.at, aligned, pointer, Constant(INT, alignment)),) if alignment > 1 else ()

    def placing(variable: Variable, at: int) -> list[Statement]:
        alignment = max(machine.alignment_of(variable.type), variable.alignment)
        if not variable.is_addressed or alignment >= _OF_BLOCKS:
            return []
        return [build.invoke(at, placed, build.start_of(build.name(variable)), Constant(INT, alignment))]

    def with_stores_and_objects(statement: Statement) -> Sequence[Statement]:
        if isinstance(statement, Store):
            return (*check(statement.target, statement), statement)
        if isinstance(statement, Declare):
            return (statement, *placing(statement.variable, statement.at))
        return (statement,)

    for function in unit.definitions:
        function.body = with_checks(function.body or (), check)
    rewrite_statements(unit, with_stores_and_objects)
    for function in unit.definitions:
        first = [one for parameter in function.parameters for one in placing(parameter, function.at)]
        if function.name == library.ANYWHERE:
            first.append(build.invoke(function.at, placed, Name(ANY_POINTER, function.parameters[0]), build.ONE))
        if function.name == "main":
            own = (variable for variable in unit.statics if variable.storage is Storage.STATIC)
            first += [one for variable in own for one in placing(variable, function.at)]
        function.body = (*first, *(function.body or ()))
