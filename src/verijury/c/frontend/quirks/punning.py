"""Where a prover loses a value whose bytes are used as another type, through a union or a cast of a pointer."""

from collections import defaultdict
from collections.abc import Iterator

from verijury.c.analysis import library
from verijury.c.frontend.protocol import Finding
from verijury.c.frontend.quirks.taint import Tainted, tainted_by
from verijury.c.frontend.short_unions import has_short_union
from verijury.c.frontend.survey import Survey
from verijury.c.frontend.tree import (
    Binary,
    Cast,
    Constant,
    Declare,
    Dereference,
    Expr,
    Index,
    Invoke,
    Member,
    Name,
    Store,
)
from verijury.c.frontend.types import Field, Float, Integer, Machine, Pointer, Record, Type, holds_pointers, is_union
from verijury.c.frontend.walk import expressions_of, external_called, parts, root_of, uncast, variable_of


def pointers_copied_as_bytes(survey: Survey) -> Iterator[Finding]:
    """ESBMC loses what a pointer leads to once the pointer is taken apart."""
    for at, member in survey.all(Member):
        if _is_union_with_pointers(member.record.type):
            yield Finding(at, "a union that may hold a pointer")
    if not any(_copies_a_piece(store, survey.unit.machine) for _, store in survey.all(Store)):
        return
    # A cast for a function such as `free` gives the program no way to the bytes.
    external_calls = (call for _, call in survey.all(Invoke) if external_called(call))
    given_to_the_library = {id(argument) for call in external_calls for argument in call.arguments}
    for at, cast in survey.all(Cast):
        if id(cast) not in given_to_the_library and _hides_pointers(cast):
            yield Finding(at, "a copy of bytes that may hold a pointer")


def _copies_a_piece(store: Store, machine: Machine) -> bool:
    """Whether it may write, to an element or through a pointer, some of a pointer's bytes as another type."""
    if not isinstance(store.target, (Index, Dereference)) or isinstance(store.value, Constant):
        return False
    type = store.target.type
    is_narrow = isinstance(type, Integer) and type.bits < machine.pointer_bits
    return is_narrow or (isinstance(type, Record) and not holds_pointers(type))


def pointers_copied_as_floats(survey: Survey) -> Iterator[Finding]:
    """CBMC loses what a pointer leads to once its bytes are a floating-point number."""
    what = "a copy of a floating-point number that may hold a pointer"
    for at, cast in survey.all(Cast):
        if isinstance(cast.type, Pointer) and isinstance(cast.type.target, Float) and _hides_pointers(cast):
            yield Finding(at, what)
    stores = [store for _, store in survey.all(Store) if _is_float_beside_pointers(store.target)]
    if not stores:
        return
    tainted = tainted_by(survey, _may_be_a_punned_pointer)
    for store in stores:
        if _may_be_a_punned_pointer(store.value, tainted):
            yield Finding(store.at, what)


def _may_be_a_punned_pointer(number: Expr, tainted: Tainted) -> bool:
    return number.variable in tainted if isinstance(number, Name) else _is_float_beside_pointers(number)


def _is_float_beside_pointers(place: Expr) -> bool:
    if not (isinstance(place.type, Float) and isinstance(place, (Member, Index))):
        return False
    return any(isinstance(part, Member) and _is_union_with_pointers(part.record.type) for part in parts(place))


def _is_union_with_pointers(type: Type) -> bool:
    return is_union(type) and holds_pointers(type)


def _hides_pointers(cast: Cast) -> bool:
    """Whether it makes a pointer to an object that holds pointers into a pointer to a type that holds none."""
    match cast.type, cast.operand.type:
        case Pointer(seen), Pointer(real):
            return holds_pointers(real) and not holds_pointers(seen)
    return False


def short_unions(survey: Survey) -> Iterator[Finding]:
    """Eva takes all of a union to be initialised, although its initialiser names a member that is shorter."""
    for at, declaration in survey.all(Declare):
        if has_short_union(declaration, survey.unit.machine):
            yield Finding(at, "a union whose initialiser leaves some of it without a value")


def partly_written_unions(survey: Survey) -> Iterator[Finding]:
    """When a constant is stored in a short member of a union, ESBMC loses the bytes behind it."""
    used_fields: dict[Type, set[Field]] = defaultdict(set)
    for _, use in survey.all(Member):
        if is_union(use.record.type):
            used_fields[use.record.type].add(use.field)
    if not used_fields:
        return
    machine = survey.unit.machine
    for at, store in survey.all(Store):
        for member in parts(store.target):
            if not (isinstance(member, Member) and is_union(member.record.type)):
                continue
            union = member.record.type
            is_short = machine.size_of(member.type) != machine.size_of(union)
            # The bytes behind it can be read through another member, or through a pointer.
            variable = variable_of(member)
            may_be_seen = len(used_fields[union]) > 1 or variable is None or variable.is_addressed
            if is_short and may_be_seen:
                yield Finding(at, "a write to a part of a union")


def reinterpreted_structs(survey: Survey) -> Iterator[Finding]:
    """ESBMC may lose a struct that is copied whole to or from an object of another type."""
    reinterpreted = _targets_of_casts(survey)
    for body in survey.bodies.values():
        for statement in body:
            for expression in expressions_of(statement):
                if not isinstance(expression.type, Record):
                    continue
                root = root_of(expression)
                if isinstance(root, (Dereference, Index)) and root.type in reinterpreted:
                    yield Finding(statement.at, "a copy of a whole struct through a pointer that may have another type")


def _targets_of_casts(survey: Survey) -> set[Type]:
    """The types to which a cast makes a pointer lead, unless it is the cast of a new block that has a type."""
    allocations = survey.calls_of(*library.ALLOCATING)
    typed_blocks = {call.result for call in allocations if any(map(_gives_a_type, call.arguments))}
    targets = set()
    for _, cast in survey.all(Cast):
        is_of_a_typed_block = isinstance(cast.operand, Name) and cast.operand.variable in typed_blocks
        if isinstance(cast.type, Pointer) and not is_of_a_typed_block:
            targets.add(cast.type.target)
    return targets


def _gives_a_type(size: Expr) -> bool:
    """Whether the size is a multiple of a `sizeof`. With any other size, a prover makes a block of bytes."""
    match uncast(size):
        case Constant(size_of=type):
            return type is not None
        case Binary(_, "*", left, right):
            return _gives_a_type(left) or _gives_a_type(right)
    return False
