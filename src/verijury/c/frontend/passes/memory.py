"""`memcpy`, `memmove`, `memset` and `bzero`, for the type of the elements that they are used on.

A constant length becomes assignments. Any other becomes a loop over elements, and then over the bytes that are left.
The element type only decides how fast a prover is: each form writes the same bytes.

Needs: a sequenced unit. The checks that look at these calls come before it.
Guarantees: none of the four is called by its name with the usual number of arguments.
"""

from collections.abc import Sequence

from verijury.c.analysis import library
from verijury.c.frontend import build
from verijury.c.frontend.passes.memory_helpers import MemoryHelpers, Operation
from verijury.c.frontend.tree import (
    Address,
    Block,
    Constant,
    Decay,
    Declare,
    Expr,
    Invoke,
    Name,
    Statement,
    Store,
    String,
    Unit,
    Variable,
)
from verijury.c.frontend.types import (
    BYTE,
    INT,
    SIGNED_BYTE,
    VOID,
    Array,
    Field,
    Float,
    Integer,
    Pointer,
    Record,
    Type,
    target_of,
    without_arrays,
)
from verijury.c.frontend.walk import external_called, is_call_of, rewrite_statements, root_of, uncast

_ARGUMENT_COUNTS = {"memcpy": 3, "memmove": 3, "memset": 3, "bzero": 2}
#: Up to so many elements are assigned one by one, which keeps them apart for a prover's constant propagation.
_MOST_UNROLLED = 8
#: Up to so many elements of a value other than 0 are copied from a constant array, whose text has each of them.
_MOST_IN_A_CONSTANT = 4096
#: From this many bytes on, a length is left to the loop. If no object is so long, an access in that loop fails.
_TOO_LONG_FOR_A_BLOCK = 1 << 24


def lower_memory_functions(unit: Unit, *, checks_overlap: bool) -> None:
    """With `checks_overlap`, a `memcpy` between objects that overlap is a fault."""
    assert unit.is_sequenced
    if not any(library.base_name(name) in _ARGUMENT_COUNTS for name in unit.functions):
        return
    calls = _Calls(unit, checks_overlap=checks_overlap)

    def lowered(statement: Statement) -> Sequence[Statement]:
        if isinstance(statement, Invoke) and is_memory_function_call(statement):
            return (calls.lowered(statement),)
        return (statement,)

    rewrite_statements(unit, lowered)


def is_memory_function_call(call: Invoke) -> bool:
    return _ARGUMENT_COUNTS.get(library.base_name(external_called(call))) == len(call.arguments)


class _Calls:
    def __init__(self, unit: Unit, *, checks_overlap: bool) -> None:
        self._unit = unit
        self._machine = unit.machine
        self._checks_overlap = checks_overlap
        self._helpers = MemoryHelpers(unit)
        #: The struct that holds just an array, by the type of that array.
        self._blocks: dict[Array, Record] = {}

    def lowered(self, call: Invoke) -> Statement:
        at = call.at
        name = library.base_name(external_called(call))
        target = call.arguments[0]
        length = build.converted(call.arguments[-1], self._machine.size_type)
        if name in ("memcpy", "memmove"):
            source = call.arguments[1]
            to = _pointer_to(self._element([target, source], length))
            steps = self._copying(call, to, length)
        else:
            value = call.arguments[1] if name == "memset" else build.ZERO
            element = self._element([target], length)
            # Only an integer can be made of any repeated byte. For the other types, that byte must be 0.
            can_be_filled = isinstance(element, Integer) or build.value_of(value) == 0
            to = _pointer_to(element if can_be_filled else BYTE)
            steps = self._filling(at, to, build.converted(value, BYTE), length)
        if call.result:
            steps.append(Store(at, build.name(call.result), build.converted(to, call.result.type)))
        return Block(at, (Declare(at, to.variable, build.converted(target, to.type)), *steps))

    def _element(self, pointers: Sequence[Expr], length: Expr) -> Type:
        """The first type that a pointer leads to which is wider than a byte and suits the length. Else a byte."""
        known_length = build.value_of(length)
        types = [uncast(pointer).type for pointer in pointers]
        for type in types:
            element = without_arrays(type.target) if isinstance(type, Pointer) else VOID
            size = self._machine.size_or_zero(element)
            is_wide = isinstance(element, (Integer, Float, Pointer, Record)) and size > 1
            if is_wide and (known_length is None or known_length % size == 0):
                return element
        return SIGNED_BYTE if types[0] == Pointer(SIGNED_BYTE) else BYTE

    def _count(self, element: Type, length: Expr) -> int | None:
        """The number of elements, or None if a loop is needed."""
        size = build.value_of(length)
        if size is None or size >= _TOO_LONG_FOR_A_BLOCK:
            return None
        return size // self._machine.size_or_zero(element)

    def _as_block(self, pointer: Expr, count: int) -> Expr:
        """So many elements as one struct, which can be assigned."""
        array = Array(target_of(pointer.type), count)
        if array not in self._blocks:
            block = Record("block", fields=[Field("elements", array, 0)], size=self._machine.size_or_zero(array))
            self._blocks[array] = block
            self._unit.records.append(block)
        return build.dereference(build.converted(pointer, Pointer(self._blocks[array])))

    def _copying(self, call: Invoke, to: Name, length: Expr) -> list[Statement]:
        at = call.at
        given_target, given_source, _ = call.arguments
        source = build.name(Variable("from", to.type))
        steps: list[Statement] = [Declare(at, source.variable, build.converted(given_source, to.type))]
        may_overlap = not _are_apart(given_target, given_source)
        if is_call_of(call, "memmove"):
            return steps + self._stores(at, to, source, length, may_overlap=may_overlap)
        if may_overlap and self._checks_overlap:
            steps.append(build.invoke(at, self._helpers.check_of_overlap(), to, source, length))
        return steps + self._stores(at, to, source, length, may_overlap=False)

    def _stores(self, at: int, to: Expr, source: Expr, length: Expr, *, may_overlap: bool) -> list[Statement]:
        element = target_of(to.type)
        count = self._count(element, length)
        if count is None:
            loop = self._helpers.loop(Operation.MOVE if may_overlap else Operation.COPY, element, length)
            return [build.invoke(at, loop, to, source, length)]
        if count > _MOST_UNROLLED:
            places, values = [self._as_block(to, count)], [self._as_block(source, count)]
        else:
            places, values = _elements(to, count), _elements(source, count)
        steps: list[Statement] = []
        if may_overlap:
            # Every value is read before the first is written.
            saved = [Declare(at, build.temporary(value.type), value) for value in values]
            steps += saved
            values = [build.name(declaration.variable) for declaration in saved]
        return steps + [Store(at, place, value) for place, value in zip(places, values, strict=True)]

    def _filling(self, at: int, to: Expr, byte: Expr, length: Expr) -> list[Statement]:
        element = target_of(to.type)
        count = self._count(element, length)
        known_byte = build.value_of(byte)
        if count is not None and count <= _MOST_UNROLLED:
            steps: list[Statement] = []
            if known_byte is None:
                # The first store may change what the byte is.
                kept = build.temporary(BYTE)
                steps.append(Declare(at, kept, byte))
                byte = build.name(kept)
            value = self._helpers.repeated(byte, element)
            return steps + [Store(at, place, value) for place in _elements(to, count)]
        if count is not None and known_byte is not None and (known_byte == 0 or count <= _MOST_IN_A_CONSTANT):
            block = self._as_block(to, count)
            return [Store(at, block, self._helpers.constant(block.type, known_byte))]
        return [build.invoke(at, self._helpers.loop(Operation.FILL, element, length), to, byte, length)]


def _pointer_to(element: Type) -> Name:
    return build.name(Variable("to", Pointer(element)))


def _elements(pointer: Expr, count: int) -> list[Expr]:
    return [build.index(pointer, Constant(INT, index)) for index in range(count)]


def _are_apart(first: Expr, second: Expr) -> bool:
    """Whether they plainly point into two objects."""
    first_root, second_root = _object_pointed_into(first), _object_pointed_into(second)
    if isinstance(first_root, String) or isinstance(second_root, String):
        return True
    if isinstance(first_root, Name) and isinstance(second_root, Name):
        return first_root.variable is not second_root.variable
    return False


def _object_pointed_into(pointer: Expr) -> Expr | None:
    match uncast(pointer):
        case Address(_, place) | Decay(_, place):
            return root_of(place)
    return None
