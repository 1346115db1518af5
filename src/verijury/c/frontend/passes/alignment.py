"""For `definedness`: an access through a pointer must be aligned for the pointer's type.

The checks ask for the natural alignment of the type. Where a typedef lowers that, a prover raises an alarm which GCC's
sanitizer does not confirm, as it knows of the typedef.
"""

from collections.abc import Iterator, Sequence
from functools import partial

from verijury.c.analysis import library
from verijury.c.frontend import build
from verijury.c.frontend.passes.checks import IsInput, with_checks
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
    is_union,
)
from verijury.c.frontend.walk import (
    all_statements,
    called,
    expressions_of,
    is_call_of,
    parts,
    root_of,
    uncast,
    with_statements,
)

#: The alignment of a block from `malloc` or `alloca`.
_BLOCK_ALIGNMENT = 16


def may_be_misaligned(unit: Unit) -> bool:
    """False if every pointer is made in a way that is known to keep it aligned."""
    machine = unit.machine
    # The types that a `void *` may have pointed to, and the types to which one is made to point.
    into_void: set[Type] = {BYTE} if library.ANYWHERE in unit.functions else set()
    out_of_void: set[Type] = set()
    for expression in _sources_of_pointers(unit):
        match expression:
            case Cast(Pointer(), Constant(value=0)):
                pass
            case Cast(Pointer(target), operand):
                source = operand.type.target if isinstance(operand.type, Pointer) else None
                if target == VOID:
                    into_void.add(VOID if source is None else source)
                elif source == VOID:
                    out_of_void.add(target)
                elif not _keeps_alignment(source, target, machine):
                    return True
            case Address(Pointer(target), place) | Decay(Pointer(target), place):
                if _is_packed(place, machine.alignment_of(target)):
                    return True
            case Member(type, whole) if is_union(whole.type) and holds_pointers(type):
                return True
    if any(machine.alignment_of(target) > _BLOCK_ALIGNMENT for target in out_of_void):
        return True
    if any(map(holds_pointers, into_void)) and any(map(_copies_unknown_bytes, all_statements(unit))):
        return True
    return not all(_keeps_alignment(source, target, machine) for source in into_void for target in out_of_void)


def _copies_unknown_bytes(statement: Statement) -> bool:
    if not (isinstance(statement, Invoke) and is_call_of(statement, "memcpy", "memmove")):
        return False
    return any(uncast(pointer).type == ANY_POINTER for pointer in statement.arguments[:2])


def _sources_of_pointers(unit: Unit) -> Iterator[Expr]:
    """All parts of all expressions, with a cast for each other way in which a pointer can get a new type."""
    for variable in unit.statics:
        if variable.value:
            yield from parts(variable.value)
    for statement in all_statements(unit):
        expressions = expressions_of(statement)
        if isinstance(statement, Invoke):
            yield from _implied_casts(statement)
            if _hands_back_no_pointer(statement):
                expressions = tuple(map(_without_cast_to_void, expressions))
        for expression in expressions:
            yield from parts(expression)


def _implied_casts(call: Invoke) -> Iterator[Cast]:
    if is_call_of(call, "va_arg") and call.result:
        # Nothing says what the caller passed, so it is as if the pointer were made from a number.
        yield Cast(call.result.type, build.ONE)
    elif is_call_of(call, "memcpy", "memmove") and not call.result and len(call.arguments) >= 2:
        target, source = uncast(call.arguments[0]), uncast(call.arguments[1])
        leads_to_pointers = isinstance(target.type, Pointer) and holds_pointers(target.type.target)
        if leads_to_pointers and target.type != source.type:
            # The bytes may be those of a pointer of another type.
            yield Cast(target.type, source)


def _hands_back_no_pointer(call: Invoke) -> bool:
    callee = called(call)
    if callee is None:
        return False
    return (callee.body is None and call.result is None) or callee.name == f"{library.MODEL}memcmp"


def _without_cast_to_void(argument: Expr) -> Expr:
    return argument.operand if isinstance(argument, Cast) and argument.type == ANY_POINTER else argument


def _keeps_alignment(source: Type | None, target: Type, machine: Machine) -> bool:
    """Whether a pointer to `source` is aligned for `target`. Without a `source`, the pointer is made from a number."""
    if source == target:
        return True
    # Through such a pointer, another pointer can get a new type without a cast of its own.
    if isinstance(target, Signature) or holds_pointers(target) or (source and holds_pointers(source)):
        return False
    known = machine.alignment_of(source) if source else 1
    return machine.alignment_of(target) <= known


def _is_packed(place: Expr, alignment: int) -> bool:
    """Whether a struct around the place may give it less than this alignment."""
    match place:
        case Member(_, whole, field) if isinstance(whole.type, Record):
            is_misplaced = whole.type.alignment < alignment or field.offset % (8 * alignment) != 0
            return is_misplaced or _is_packed(whole, alignment)
        case Index(_, whole) if isinstance(whole.type, Array):
            return _is_packed(whole, alignment)
    return False


def check_alignment(unit: Unit, is_input: IsInput) -> None:
    """Each access through a pointer calls `ALIGNED`. Each object that may be too little aligned calls `PLACED`."""
    checks = _AlignmentChecks(unit, is_input)
    for function in unit.definitions:
        checks.instrument(function)


class _AlignmentChecks:
    def __init__(self, unit: Unit, is_input: IsInput) -> None:
        self._unit = unit
        self._is_input = is_input
        #: No access needs more than this.
        self._strictest = max([_BLOCK_ALIGNMENT, *(record.alignment for record in unit.records)])
        self._aligned = build.declared(unit, ALIGNED, VOID, ANY_POINTER, INT)
        self._placed = build.declared(unit, PLACED, VOID, ANY_POINTER, INT)

    def instrument(self, function: Function) -> None:
        body = with_checks(function.code, self._check)
        body = with_statements(body, partial(self._with_stores_and_objects, function))
        function.body = (*self._on_entry(function), *body)

    def _check(self, place: Expr, statement: Statement) -> Sequence[Statement]:
        match place:
            case Address(_, Member() as member) | Decay(_, Member() as member):
                # To name a member is an access to its struct.
                place = member
        match root_of(place):
            case Dereference(type, pointer) | Index(type, pointer):
                alignment = self._unit.machine.alignment_of(type)
                if alignment > 1:
                    return (build.invoke(statement.at, self._aligned, pointer, Constant(INT, alignment)),)
        return ()

    def _with_stores_and_objects(self, function: Function, statement: Statement) -> Sequence[Statement]:
        match statement:
            case Store(_, target):
                return (*self._check(target, statement), statement)
            case Declare(at, variable):
                return (statement, *self._placing(variable, at))
            case Invoke(at, Variable() as block) if self._strictest > _BLOCK_ALIGNMENT:
                allocates = is_call_of(statement, "malloc", "calloc", "realloc", "alloca")
                if allocates and not self._is_input(function, statement):
                    return (statement, self._place(at, build.name(block), _BLOCK_ALIGNMENT))
        return (statement,)

    def _on_entry(self, function: Function) -> Iterator[Statement]:
        for parameter in function.parameters:
            yield from self._placing(parameter, function.at)
        if function.name == library.ANYWHERE:
            # A harness's buffer of bytes may have any alignment.
            yield self._place(function.at, Name(ANY_POINTER, function.parameters[0]), alignment=1)
        if function.name == "main":
            for variable in self._unit.statics:
                if variable.storage is Storage.STATIC:
                    yield from self._placing(variable, function.at)

    def _placing(self, variable: Variable, at: int) -> Iterator[Statement]:
        alignment = max(self._unit.machine.alignment_of(variable.type), variable.alignment)
        if variable.is_addressed and alignment < self._strictest:
            yield self._place(at, build.start_of(build.name(variable)), alignment)

    def _place(self, at: int, start: Expr, alignment: int) -> Statement:
        return build.invoke(at, self._placed, start, Constant(INT, alignment))
