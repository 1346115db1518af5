"""`memcpy`, `memmove`, `memset` and `bzero`, for the type of the elements that they are used on.

A constant length becomes one assignment. Any other becomes a loop over elements, and then over the bytes that are left.
The element type only decides how fast a prover is: each form writes the same bytes.
"""

from collections.abc import Callable, Sequence

from verijury.c.analysis import library
from verijury.c.frontend import build
from verijury.c.frontend.passes.faults import fault
from verijury.c.frontend.tree import (
    NOWHERE,
    Address,
    Binary,
    Block,
    Body,
    Braces,
    Constant,
    Decay,
    Declare,
    Expr,
    Function,
    Gap,
    If,
    Invoke,
    Statement,
    Storage,
    Store,
    String,
    Unit,
    Variable,
    While,
)
from verijury.c.frontend.types import BYTE, BYTE_POINTER, INT, VOID, Array, Field, Float, Integer, Pointer, Record, Type
from verijury.c.frontend.walk import external_called, rewrite_statements, root_of, uncast, variable_of

_ARGUMENT_COUNTS = {"memcpy": 3, "memmove": 3, "memset": 3, "bzero": 2}
#: Up to so many elements are assigned one by one, which keeps them apart for a prover's constant propagation.
_UNROLLED = 8
#: Up to so many elements of a value other than 0 are copied from a constant array.
_FILLED = 4096


def lower_memory_functions(unit: Unit, checks_overlap: bool) -> None:
    if not any(library.base_name(name) in _ARGUMENT_COUNTS for name in unit.functions):
        return
    models = _Models(unit, checks_overlap)

    def lowered(statement: Statement) -> Sequence[Statement]:
        name = library.base_name(external_called(statement))
        if isinstance(statement, Invoke) and _ARGUMENT_COUNTS.get(name) == len(statement.arguments):
            return (Block(statement.at, tuple(models.call(name, statement))),)
        return (statement,)

    rewrite_statements(unit, lowered)


class _Models:
    def __init__(self, unit: Unit, checks_overlap: bool) -> None:
        self._unit, self._machine, self._checks_overlap = unit, unit.machine, checks_overlap
        self._functions: dict[tuple[str, Type], Function] = {}
        self._blocks: dict[tuple[Type, int], Record] = {}
        self._constants: dict[tuple[Type, int], Variable] = {}

    def call(self, name: str, call: Invoke) -> list[Statement]:
        at, arguments = call.at, call.arguments
        target, length = arguments[0], build.converted(arguments[-1], self._machine.size_type)
        is_copy = name in ("memcpy", "memmove")
        second = arguments[1] if name != "bzero" else build.ZERO
        size = build.value_of(length)
        element = self._element([target, second] if is_copy else [target], size)
        if not is_copy and not isinstance(element, Integer) and build.value_of(second) != 0:
            element = BYTE
        to = build.name(Variable("to", Pointer(element)))
        steps: list[Statement] = [Declare(at, to.variable, build.converted(target, to.type))]
        if is_copy:
            source = build.name(Variable("from", to.type))
            steps.append(Declare(at, source.variable, build.converted(second, to.type)))
            may_overlap = not _are_apart(target, second)
            if name == "memcpy" and may_overlap and self._checks_overlap:
                steps.append(build.invoke(at, self._function("overlap", BYTE, self._overlap), to, source, length))
            steps += self._copy(at, to, source, length, name == "memmove" and may_overlap)
        else:
            steps += self._fill(at, to, build.converted(second, BYTE), length)
        if call.result:
            steps.append(Store(at, build.name(call.result), build.converted(to, call.result.type)))
        return steps

    def _size(self, type: Type) -> int:
        return self._machine.size_of(type) or 0

    def _element(self, pointers: list[Expr], length: int | None) -> Type:
        """What the first pointer points to whose type says more than "bytes", if the length suits that."""
        for pointer in pointers:
            type = uncast(pointer).type
            type = type.target if isinstance(type, Pointer) else VOID
            while isinstance(type, Array):
                type = type.element
            is_storable = isinstance(type, (Integer, Float, Pointer, Record)) and self._size(type) > 1
            if is_storable and (length or 0) % self._size(type) == 0:
                return type
        first = uncast(pointers[0]).type
        return first.target if first == Pointer(Integer(8, True)) and isinstance(first, Pointer) else BYTE

    def _count(self, pointer: Expr, length: Expr) -> int | None:
        assert isinstance(pointer.type, Pointer)
        size = build.value_of(length)
        # A length that no object can have is left to the loop, in which an access fails.
        return size // self._size(pointer.type.target) if size is not None and size < 1 << 24 else None

    def _as_block(self, pointer: Expr, count: int) -> Expr:
        """So many elements as one object, which can be assigned."""
        assert isinstance(pointer.type, Pointer)
        element = pointer.type.target
        if count == 1:
            return build.dereference(pointer)
        if (element, count) not in self._blocks:
            block = Record(
                "block", fields=[Field("elements", Array(element, count), 0)], size=count * self._size(element)
            )
            self._blocks[element, count] = block
            self._unit.records.append(block)
        return build.dereference(build.converted(pointer, Pointer(self._blocks[element, count])))

    def _copy(self, at: int, to: Expr, source: Expr, length: Expr, may_overlap: bool) -> list[Statement]:
        assert isinstance(to.type, Pointer)
        count = self._count(to, length)
        if count is None:
            kind = "move" if may_overlap else "copy"
            return [build.invoke(at, self._looping(kind, to.type.target, length), to, source, length)]
        if count > _UNROLLED:
            pairs = [(self._as_block(to, count), self._as_block(source, count))]
        else:
            pairs = [(build.index(to, Constant(INT, n)), build.index(source, Constant(INT, n))) for n in range(count)]
        if not may_overlap:
            return [Store(at, place, value) for place, value in pairs]
        saved = [Declare(at, build.temporary(value.type), value) for _, value in pairs]
        return [
            *saved,
            *(Store(at, place, build.name(one.variable)) for (place, _), one in zip(pairs, saved, strict=True)),
        ]

    def _fill(self, at: int, to: Expr, byte: Expr, length: Expr) -> list[Statement]:
        assert isinstance(to.type, Pointer)
        element, count, value = to.type.target, self._count(to, length), build.value_of(byte)
        if count is not None and count <= _UNROLLED:
            kept = build.name(build.temporary(BYTE))
            filled = self._repeated(byte if value is not None else kept, element)
            stores = [Store(at, build.index(to, Constant(INT, n)), filled) for n in range(count)]
            return [*([Declare(at, kept.variable, byte)] if value is None else []), *stores]
        if count is not None and value is not None and (value == 0 or count <= _FILLED):
            block = self._as_block(to, count)
            return [Store(at, block, self._constant(block.type, value))]
        return [build.invoke(at, self._looping("fill", element, length), to, byte, length)]

    def _repeated(self, byte: Expr, element: Type) -> Expr:
        """The element that has this value in each byte. For any but an integer, that is 0."""
        if isinstance(element, Record):
            return self._constant(element, 0)
        if not isinstance(element, Integer):
            return build.zero(element)
        word = Integer(max(element.bits, INT.bits), False)
        ones = int.from_bytes(b"\1" * self._size(element))
        if (value := build.value_of(byte)) is not None:
            return Constant(element, element.wrapped(value * ones))
        return build.converted(build.binary("*", build.converted(byte, word), ones), element)

    def _constant(self, type: Type, byte: int) -> Expr:
        """A static object, as only those have their padding and the whole of each union zeroed."""
        if (type, byte) not in self._constants:
            variable = self._constants[type, byte] = Variable("filled" if byte else "zeros", type, Storage.STATIC)
            self._unit.statics.append(variable)
            if byte:
                assert isinstance(type, Record)
                (field,) = type.fields or []
                assert isinstance(field.type, Array)
                count = field.type.length
                assert isinstance(count, int)
                values = (self._repeated(Constant(BYTE, byte), field.type.element),) * count
                variable.value = Braces(type, (field,), (Braces(field.type, tuple(range(count)), values),))
        return build.name(self._constants[type, byte])

    def _looping(self, kind: str, element: Type, length: Expr) -> Function:
        """If the length is written as a multiple of the element's size, no prover is troubled with a rest."""
        size = self._size(element)
        factors = (length.left, length.right) if isinstance(length, Binary) and length.operator == "*" else ()
        is_whole = size == 1 or any((build.value_of(factor) or 1) % size == 0 for factor in factors)

        def body(to: Expr, given: Expr, bytes: Expr) -> Body:
            count = build.binary("/", bytes, size) if size > 1 else bytes
            rest = build.binary("%", bytes, size)
            if size == 1:
                tail: Body = ()
            elif is_whole:
                tail = (If(NOWHERE, rest, (Gap(NOWHERE, "a length in bytes that overflows"),)),)
            else:
                done = build.binary("-", bytes, rest)
                other = given if kind == "fill" else build.bytes_after(given, done, BYTE_POINTER)
                on_bytes = build.invoke(
                    NOWHERE, self._looping(kind, BYTE, rest), build.bytes_after(to, done, BYTE_POINTER), other, rest
                )
                tail = (If(NOWHERE, rest, (on_bytes,)),)
            if kind == "fill":
                return (
                    *_upwards(count, lambda i: (Store(NOWHERE, build.index(to, i), self._repeated(given, element)),)),
                    *tail,
                )

            def copy(i: Expr) -> Body:
                kept = build.name(build.temporary(element))
                return (
                    Declare(NOWHERE, kept.variable, build.index(given, i)),
                    Store(NOWHERE, build.index(to, i), kept),
                )

            if kind == "copy":
                return (*_upwards(count, copy), *tail)
            is_below = build.binary("<=", self._number(to), self._number(given))
            return (If(NOWHERE, is_below, (*_upwards(count, copy), *tail), (*tail, *_downwards(count, copy))),)

        return self._function(kind if is_whole else f"{kind}_with_rest", element, body)

    def _number(self, pointer: Expr) -> Expr:
        """Pointers into different objects cannot be compared, but their numbers can."""
        return build.converted(pointer, self._machine.size_type)

    def _overlap(self, to: Expr, source: Expr, length: Expr) -> Body:
        """Like AddressSanitizer, it lets an object be copied onto itself."""
        first, second = self._number(to), self._number(source)
        are_near = [build.binary("<", build.binary("-", *pair), length) for pair in ((first, second), (second, first))]
        overlap = build.binary("&&", build.binary("!=", to, source), build.binary("||", *are_near))
        return (If(NOWHERE, overlap, (fault(self._unit, NOWHERE),)),)

    def _function(self, kind: str, element: Type, body: Callable[[Expr, Expr, Expr], Body]) -> Function:
        if (kind, element) not in self._functions:
            function = build.declared(self._unit, f"{library.MODEL}{kind}_{len(self._functions) + 1}")
            self._functions[kind, element] = function
            given = Variable("byte", BYTE) if kind.startswith("fill") else Variable("from", Pointer(element))
            parameters = [Variable("to", Pointer(element)), given, Variable("length", self._machine.size_type)]
            build.define(function, parameters, body(*map(build.name, parameters)))
        return self._functions[kind, element]


def _upwards(count: Expr, step: Callable[[Expr], Body]) -> Body:
    i = build.name(Variable("i", count.type))
    loop = While(NOWHERE, build.binary("<", i, count), (*step(i), Store(NOWHERE, i, build.binary("+", i, 1))))
    return (Declare(NOWHERE, i.variable, build.zero(i.type)), loop)


def _downwards(count: Expr, step: Callable[[Expr], Body]) -> Body:
    i = build.name(Variable("i", count.type))
    loop = While(NOWHERE, build.binary(">", i, 0), (Store(NOWHERE, i, build.binary("-", i, 1)), *step(i)))
    return (Declare(NOWHERE, i.variable, count), loop)


def _are_apart(first: Expr, second: Expr) -> bool:
    """Whether they plainly point into two objects."""
    roots = [root_of(one[1]) for one in map(uncast, (first, second)) if isinstance(one, (Address, Decay))]
    if any(isinstance(root, String) for root in roots):
        return True
    return len({variable_of(root) for root in roots} - {None}) == 2
