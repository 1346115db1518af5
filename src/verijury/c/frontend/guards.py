"""What some prover gets wrong even in core C. Each guard is a query, and `GUARDS` is the table of them all.

Each has a program in `tests/corpus/guards` that is proved wrongly without it, and a row in docs/soundness.md.
"""

import math
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator

from verijury.c.analysis import library
from verijury.c.frontend.build import value_of
from verijury.c.frontend.effects import Effect
from verijury.c.frontend.induction import obstacles_to_induction
from verijury.c.frontend.jumps import skipped_declarations
from verijury.c.frontend.passes.unset_memory import has_short_union
from verijury.c.frontend.protocol import PROGRAM, Finding
from verijury.c.frontend.survey import Survey
from verijury.c.frontend.tree import (
    NOWHERE,
    Binary,
    Braces,
    Cast,
    Conditional,
    Constant,
    Declare,
    Dereference,
    Expr,
    Function,
    Goto,
    Index,
    Invoke,
    Mark,
    Member,
    Name,
    Return,
    Storage,
    Store,
    Unary,
    Variable,
    While,
)
from verijury.c.frontend.types import FLOAT, Field, Float, Integer, Pointer, Record, holds_pointers
from verijury.c.frontend.walk import (
    called,
    expressions_of,
    external_called,
    operands,
    parts,
    root_of,
    uncast,
    variable_of,
)


def _is_address_as_number(expression: Expr) -> bool:
    match expression:
        case Cast(Integer(bits), operand):
            return bits > 1 and isinstance(operand.type, Pointer) and not isinstance(operand, Constant)
    return False


def bits_of_addresses(survey: Survey) -> Iterator[Finding]:
    """CBMC puts every object at a multiple of a large power of 2."""
    if not any(_is_address_as_number(cast) for at, cast in survey.all(Cast) if at != NOWHERE):
        return
    holders = _holders(survey, _may_be_an_address)
    for at, operation in survey.all(Binary):
        is_on_bits = operation.operator in ("%", "/", "^", "&", "|", ">>", "<<", "*") and at != NOWHERE
        if is_on_bits and any(_may_be_an_address(operand, holders) for operand in operands(operation)):
            yield Finding(at, "the bits of an address")


def _may_be_an_address(number: Expr, holders: set[Variable | Function]) -> bool:
    match number:
        case Name(_, variable):
            return variable in holders
        case Cast(Integer(), operand) | Unary(_, "-" | "~", operand):
            return _is_address_as_number(number) or _may_be_an_address(operand, holders)
        case Binary(Integer(), "-", left, right):
            # The distance between two addresses is exact.
            return _may_be_an_address(left, holders) != _may_be_an_address(right, holders)
        case Binary(Integer(), "+", left, right) | Conditional(Integer(), _, left, right):
            return _may_be_an_address(left, holders) or _may_be_an_address(right, holders)
    return False


def _holders(
    survey: Survey, may_be: Callable[[Expr, set[Variable | Function]], bool], first: Iterable[Variable] = ()
) -> set[Variable | Function]:
    """The variables that may be given a value of some kind, and the functions that may return one."""
    flows: list[tuple[Variable | Function, Expr | Function]] = []
    for function, body in survey.bodies.items():
        for statement in body:
            match statement:
                case Store(_, Name(_, variable), value) | Declare(_, variable, value) if value:
                    flows.append((variable, value))
                case Return(_, value) if value:
                    flows.append((function, value))
                case Invoke(_, result, _, arguments) if callee := called(statement):
                    flows += zip(callee.parameters, arguments, strict=False)
                    flows += [(result, callee)] if result else []
    holders: set[Variable | Function] = set(first)
    while added := {
        target
        for target, value in flows
        if target not in holders and (value in holders if isinstance(value, Function) else may_be(value, holders))
    }:
        holders |= added
    return holders


def reused_addresses(survey: Survey) -> Iterator[Finding]:
    """No prover gives a new block the address of one that was freed."""
    if survey.externals.keys() & {"free", "realloc"}:
        casts = (at for at, cast in survey.all(Cast) if at != NOWHERE and _is_address_as_number(cast))
        yield from (Finding(at, "an address as a number, which a later block may have again") for at in casts)


def resized_in_place(survey: Survey) -> Iterator[Finding]:
    """No prover lets `realloc` return the block that it was given."""

    def may_be_resized(pointer: Expr, holders: set[Variable | Function]) -> bool:
        if isinstance(pointer := uncast(pointer), Conditional):
            return may_be_resized(pointer.then, holders) or may_be_resized(pointer.otherwise, holders)
        return isinstance(pointer, Name) and pointer.variable in holders

    if results := {call.result for call in survey.calls_of("realloc") if call.result}:
        holders = _holders(survey, may_be_resized, results)
        for at, comparison in survey.all(Binary):
            pointers = [uncast(operand) for operand in operands(comparison)]
            is_of_pointers = all(isinstance(one.type, Pointer) and not isinstance(one, Constant) for one in pointers)
            is_of_a_result = any(may_be_resized(one, holders) for one in pointers)
            if comparison.operator in ("==", "!=") and is_of_pointers and is_of_a_result and at != NOWHERE:
                yield Finding(at, "a comparison with the result of realloc, which may be the old block")


def negative_zeros(survey: Survey) -> Iterator[Finding]:
    """Where a variable is 0.0 on one path and -0.0 on another, ESBMC keeps only one of them."""
    negations = (one for _, one in survey.all(Unary) if one.operator == "-" and isinstance(one.type, Float))
    negatives = (
        one for _, one in survey.all(Constant) if math.copysign(1, one.value) < 0 and isinstance(one.type, Float)
    )
    if next(negations, None) is None and next(negatives, None) is None:
        return
    what = "the sign of a floating-point zero"
    for at, division in survey.all(Binary):
        if division.operator == "/" and isinstance(division.type, Float) and not isinstance(division.right, Constant):
            yield Finding(at, what)
    for call in survey.calls_of(*(name for name in survey.externals if "sign" in name)):
        yield Finding(call.at, what)
    for at, member in survey.all(Member):
        if isinstance(member.type, Float) and isinstance(member.record.type, Record) and member.record.type.is_union:
            yield Finding(at, what)
    for at, cast in survey.all(Cast):
        if isinstance(cast.operand.type, Pointer) and isinstance(cast.operand.type.target, Float):
            yield Finding(at, what)


def results_of_threads(survey: Survey) -> Iterator[Finding]:
    """CBMC's `pthread_join` does not store it."""
    for call in survey.calls_of("pthread_join"):
        if not isinstance(uncast(call.arguments[-1]), Constant):
            yield Finding(call.at, "the result of a thread")


def short_unions(survey: Survey) -> Iterator[Finding]:
    """Eva takes the rest of such a union to be initialised."""
    for at, declaration in survey.all(Declare):
        if has_short_union(declaration, survey.unit.machine):
            yield Finding(at, "a union whose initialiser leaves some of it without a value")


def special_mutexes(survey: Survey) -> Iterator[Finding]:
    """Every prover takes a recursive or error-checking mutex for a plain one. `__kind` is glibc's member for that."""
    for at, braces in survey.all(Braces):
        for key, value in zip(braces.keys, braces.values, strict=True):
            if isinstance(key, Field) and key.name == "__kind" and value_of(value) != 0:
                yield Finding(at, "a special kind of mutex")


def pointers_copied_as_bytes(survey: Survey) -> Iterator[Finding]:
    """ESBMC forgets what a pointer leads to once it is taken apart."""
    what = "a copy of bytes that may hold a pointer"
    for at, member in survey.all(Member):
        if isinstance(union := member.record.type, Record) and union.is_union and holds_pointers(union):
            yield Finding(at, "a union that may hold a pointer")
    for_the_library = {
        id(argument) for _, call in survey.all(Invoke) if external_called(call) for argument in call.arguments
    }
    exposing = (at for at, cast in survey.all(Cast) if id(cast) not in for_the_library and _hides_pointers(cast))
    if any(_copies_a_piece(store, survey) for _, store in survey.all(Store)):
        yield from (Finding(at, what) for at in exposing)


def pointers_copied_as_floats(survey: Survey) -> Iterator[Finding]:
    """CBMC forgets what a pointer leads to once its bytes are a floating-point number."""
    what = "a copy of a floating-point number that may hold a pointer"
    for at, cast in survey.all(Cast):
        if isinstance(cast.type, Pointer) and isinstance(cast.type.target, Float) and _hides_pointers(cast):
            yield Finding(at, what)
    stores = [(at, store) for at, store in survey.all(Store) if _is_float_beside_pointers(store.target)]
    holders = _holders(survey, _may_be_a_punned_pointer) if stores else set()
    yield from (Finding(at, what) for at, store in stores if _may_be_a_punned_pointer(store.value, holders))


def _may_be_a_punned_pointer(number: Expr, holders: set[Variable | Function]) -> bool:
    return number.variable in holders if isinstance(number, Name) else _is_float_beside_pointers(number)


def _is_float_beside_pointers(place: Expr) -> bool:
    unions = (part.record.type for part in parts(place) if isinstance(part, Member))
    is_shared = any(isinstance(union, Record) and union.is_union and holds_pointers(union) for union in unions)
    return isinstance(place.type, Float) and isinstance(place, (Member, Index)) and is_shared


def _hides_pointers(cast: Cast) -> bool:
    match cast.type, cast.operand.type:
        case Pointer(seen), Pointer(real):
            return holds_pointers(real) and not holds_pointers(seen)
    return False


def _copies_a_piece(store: Store, survey: Survey) -> bool:
    type = store.target.type
    is_piece = isinstance(type, Integer) and type.bits < survey.unit.machine.pointer_bits
    is_block = isinstance(type, Record) and not holds_pointers(type)
    is_plain = isinstance(store.target, (Index, Dereference)) and not isinstance(store.value, Constant)
    return is_plain and (is_piece or is_block)


def partly_written_unions(survey: Survey) -> Iterator[Finding]:
    """When a constant is stored in a short member of a union, ESBMC loses the bytes behind it."""
    used: dict[Record, set[Field]] = defaultdict(set)
    for _, member in survey.all(Member):
        if isinstance(union := member.record.type, Record) and union.is_union:
            used[union].add(member.field)
    for at, store in survey.all(Store) if used else ():
        for part in parts(store.target):
            if isinstance(part, Member) and isinstance(union := part.record.type, Record) and union.is_union:
                is_short = survey.unit.machine.size_of(part.type) != union.size
                may_be_seen = len(used[union]) > 1 or not (whole := variable_of(part)) or whole.is_addressed
                if is_short and may_be_seen:
                    yield Finding(at, "a write to a part of a union")


def reinterpreted_structs(survey: Survey) -> Iterator[Finding]:
    """ESBMC may lose a struct that is copied whole to or from an object of another type."""
    blocks = {call.result for call in survey.calls_of(*library.ALLOCATING) if any(map(_gives_a_type, call.arguments))}
    reinterpreted = {
        cast.type.target
        for _, cast in survey.all(Cast)
        if isinstance(cast.type, Pointer) and not (isinstance(cast.operand, Name) and cast.operand.variable in blocks)
    }
    for body in survey.bodies.values():
        for statement in body:
            for whole in expressions_of(statement):
                if (
                    isinstance(whole.type, Record)
                    and isinstance(root := root_of(whole), (Dereference, Index))
                    and root.type in reinterpreted
                ):
                    yield Finding(statement.at, "a copy of a whole struct through a pointer that may have another type")


def _gives_a_type(size: Expr) -> bool:
    """With any other size, a block is one of bytes."""
    match uncast(size):
        case Constant(size_of=type):
            return type is not None
        case Binary(_, "*", left, right):
            return _gives_a_type(left) or _gives_a_type(right)
    return False


def skipped_objects(survey: Survey) -> Iterator[Finding]:
    """ESBMC never ends the life of a variable whose declaration was jumped past."""
    for function in survey.bodies:
        for variables in skipped_declarations(function.body or ()).values():
            for at in sorted(variable.at for variable in variables if variable.is_addressed):
                yield Finding(at, "a pointer to a variable whose declaration may be jumped past")


def arguments_of_main(survey: Survey) -> Iterator[Finding]:
    """ESBMC gives them too few values."""
    main = survey.unit.functions.get(PROGRAM) or survey.unit.functions["main"]
    uses = (at for at, name in survey.all(Name) if name.variable in main.parameters)
    return (Finding(at, "the arguments of main") for at in uses)


def reallocation(survey: Survey) -> Iterator[Finding]:
    """ESBMC's model copies only the first 128 elements."""
    return (Finding(call.at, "realloc") for call in survey.calls_of("realloc"))


def unseen_accesses(survey: Survey) -> Iterator[Finding]:
    """ESBMC's check for data races sees assignments to variables by their names."""
    for body in survey.bodies.values():
        marked = set()
        for statement in body:
            at, name = statement.at, external_called(statement)
            if name in library.ALLOCATING:
                yield Finding(at, f"the accesses of {name}")
            elif isinstance(statement, Mark):
                marked.add(statement.label)
            elif (isinstance(statement, Goto) and statement.label in marked) or (
                isinstance(statement, While) and _only_waits(statement)
            ):
                yield Finding(at, "a loop that only waits")
            # The first argument of these is the thread's or the mutex's own handle.
            for expression in expressions_of(statement)[2 if name in library.THREADS else 0 :]:
                if any(isinstance(part, (Index, Member, Dereference)) for part in parts(expression)):
                    yield Finding(at, "an access to an element, to a member or through a pointer")
                if isinstance(statement, Invoke) and any(
                    one.variable and one.variable.storage is not Storage.AUTOMATIC
                    for one in Effect().note(expression).reads
                ):
                    yield Finding(at, "a shared variable in the arguments of a call")


def _only_waits(loop: While) -> bool:
    effect = Effect().note_statements((loop,))
    return bool(effect.reads) and not (
        effect.callees or any(access.variable and access.variable.name for access in effect.writes)
    )


def double_rounding(survey: Survey) -> Iterator[Finding]:
    """Eva rounds a 64-bit integer to `double` on its way to `float`."""
    for at, cast in survey.all(Cast):
        if cast.type == FLOAT and isinstance(cast.operand.type, Integer) and cast.operand.type.bits > 32:
            yield Finding(at, "a conversion of a 64-bit integer to float")


def endless_operands(survey: Survey) -> Iterator[Finding]:
    """A prover that finds the first operand of `f(spin(), fail())` never to return does not look at the second."""
    if survey.endless:
        yield Finding(*survey.endless)


#: Each adapter names those that its prover needs.
GUARDS: dict[str, Callable[[Survey], Iterator[Finding]]] = {
    "bits-of-addresses": bits_of_addresses,
    "reused-addresses": reused_addresses,
    "resized-in-place": resized_in_place,
    "negative-zeros": negative_zeros,
    "special-mutexes": special_mutexes,
    "results-of-threads": results_of_threads,
    "pointers-as-bytes": pointers_copied_as_bytes,
    "pointers-as-floats": pointers_copied_as_floats,
    "skipped-objects": skipped_objects,
    "partly-written-unions": partly_written_unions,
    "short-unions": short_unions,
    "reinterpreted-structs": reinterpreted_structs,
    "arguments-of-main": arguments_of_main,
    "reallocation": reallocation,
    "unseen-accesses": unseen_accesses,
    "induction": obstacles_to_induction,
    "double-rounding": double_rounding,
    "endless-operands": endless_operands,
}


def findings(survey: Survey) -> dict[str, Finding]:
    return {name: finding for name, query in GUARDS.items() if (finding := next(query(survey), None))}
