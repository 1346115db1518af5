"""Uses of uninitialised memory. Each access is told to primitives, which know the bits that have no value.

To read a number or a pointer is to use it. A copy of a struct, of a byte or by `memcpy` only passes the state on.
"""

from collections.abc import Iterator, Sequence

from verijury.c.analysis import library
from verijury.c.frontend import build
from verijury.c.frontend.passes.checks import PLACES, IsInput, dropped_values, is_call_of, with_checks
from verijury.c.frontend.passes.copies import copy_in, is_byte, is_byte_of_an_object, passed_on, widened_byte
from verijury.c.frontend.protocol import ALL_SET, COPIED, MOVED, READ, RESIZED, RESIZING, SET, UNSET
from verijury.c.frontend.tree import (
    Block,
    Braces,
    Constant,
    Declare,
    Expr,
    Function,
    Gap,
    Invoke,
    Member,
    Name,
    Return,
    Statement,
    Storage,
    Store,
    Unit,
    Variable,
)
from verijury.c.frontend.types import (
    ANY_POINTER,
    BYTE_POINTER,
    INT,
    VOID,
    Field,
    Machine,
    Pointer,
    Record,
    Signature,
    Type,
    is_scalar,
)
from verijury.c.frontend.walk import (
    called,
    expressions_of,
    external_called,
    parts,
    root_of,
    statements,
    with_statements,
)

_ALL_BITS = 0xFF
_WRITING_NOTHING = (
    library.HARMLESS | library.READING | library.EXACT | library.HALTING.keys() | {"free", library.ASSUME}
)


def check_memory(unit: Unit, unset: set[Variable], carrying: set[Variable], is_input: IsInput, is_native: bool) -> None:
    """`unset` are the local variables that begin without a value, and `carrying` are the `carriers`."""
    memory = _Memory(unit, unset, carrying, is_input, is_native)
    for function in unit.definitions:
        memory.instrument(function)


def has_short_union(statement: Statement, machine: Machine) -> bool:
    return any(_is_short_union(part, machine) for one in expressions_of(statement) for part in parts(one))


def _is_short_union(value: Expr, machine: Machine) -> bool:
    """From version 15, GCC leaves a local union without a value beyond the member that its initialiser names."""
    match value:
        case Braces(Record(is_union=True) as union, _, (member,)):
            return machine.size_of(member.type) != union.size
    return False


class _Memory:
    def __init__(
        self, unit: Unit, unset: set[Variable], carrying: set[Variable], is_input: IsInput, is_native: bool
    ) -> None:
        self._unit, self._unset, self._is_input = unit, unset, is_input
        self._carrying, self._is_native = carrying, is_native
        self._dropped: set[Variable] = set()
        self._size_type = unit.machine.size_type
        #: Of those that hold a number or a pointer. The primitives take addresses, so this is noted first.
        self._followed = {variable for variable in unit.statics if variable.is_addressed} | unset | carrying
        for function in unit.definitions:
            declared = (one.variable for one in statements(function.body or ()) if isinstance(one, Declare))
            self._followed |= {one for one in (*function.parameters, *declared) if one.is_addressed}
        #: A struct's state passes through one of these when it is an argument, by its place, or a result.
        self._transit: dict[tuple[Type, int], Expr] = {}
        addressed = (one.name for one in unit.functions.values() if one.is_addressed and one.body is None)
        self._pointers_may_write = not _WRITING_NOTHING.issuperset(addressed)

    def instrument(self, function: Function) -> None:
        self._dropped = dropped_values(function.body or ())
        body = with_checks(function.body or (), self._reading)
        body = with_statements(body, lambda statement: self._writing(statement, function))
        arrivals = [
            one
            for number, parameter in enumerate(function.parameters)
            for one in self._arriving(function.at, build.name(parameter), number)
        ]
        function.body = (*arrivals, *body)

    def _is_followed(self, place: Expr) -> bool:
        root = root_of(place)
        if isinstance(root, Name):
            variable = root.variable
            return not variable.is_const and (variable in self._followed or not is_scalar(variable.type))
        return isinstance(root, PLACES)

    def _is_copy(self, statement: Statement) -> Expr | None:
        """The source, if this assigns one number or pointer in memory to another."""
        copy = copy_in(statement)
        return copy[1] if copy and is_scalar(copy[1].type) and all(map(self._is_followed, copy)) else None

    def _reading(self, expression: Expr, statement: Statement) -> Sequence[Statement]:
        is_read = isinstance(expression, PLACES) and is_scalar(expression.type) and self._is_followed(expression)
        if not is_read or expression is self._is_copy(statement):
            return ()
        if isinstance(statement, Declare) and statement.variable in self._dropped and expression is statement.value:
            return ()
        # Where such a value goes is not followed. So a prover counts it as used, and a run that confirms does not.
        is_carried = isinstance(expression, Name) and expression.variable in self._carrying
        may_be_copied = self._is_native and (is_carried or is_byte_of_an_object(expression))
        if may_be_copied and any(expression is one for one in passed_on(statement)):
            return ()
        return self._on_bits(READ, statement.at, expression)

    def _writing(self, statement: Statement, function: Function) -> Sequence[Statement]:
        at = statement.at
        match statement:
            case Declare(_, variable, None) if variable in self._unset:
                return (statement, self._primitive(UNSET, at, *self._extent(build.name(variable))))
            case Declare(_, variable, None) if self._is_input(function, statement) and variable.name:
                # Its bytes may still be marked from an earlier frame.
                return (statement, *self._arriving(at, build.name(variable), -1, is_copy=False))
            case Declare(_, variable, value) if value:
                return (statement, *self._assigned(statement, build.name(variable), value))
            case Store(_, target, value):
                # The store may change which object the target is.
                return (*self._assigned(statement, target, value), statement)
            case Return(_, value) if value and isinstance(value.type, Record):
                return (*self._given(at, self._in_transit(value.type, -1), value), statement)
            case Invoke() if not external_called(statement).startswith("__vj_"):
                return self._calling(statement, function)
        return (statement,)

    def _assigned(self, statement: Statement, target: Expr, value: Expr) -> Iterator[Statement]:
        if source := self._is_copy(statement):
            # Whether to copy a wider number is to use it is a matter of opinion, so that is not decided.
            yield self._copying(COPIED if is_byte(value.type) else MOVED, statement.at, target, source)
        else:
            yield from self._given(statement.at, target, value)
            if (
                self._is_native
                and isinstance(target, Name)
                and self._is_followed(target)
                and (byte := widened_byte(value))
            ):
                yield self._copying(COPIED, statement.at, target, byte)

    def _given(self, at: int, target: Expr, value: Expr) -> Iterator[Statement]:
        if not self._is_followed(target):
            return
        if not is_scalar(value.type) and isinstance(value, PLACES) and self._is_followed(value):
            yield self._copying(COPIED, at, target, value)
            return
        yield from self._on_bits(SET, at, target)
        if isinstance(value, Braces):
            yield from self._copied_parts(at, target, value)

    def _copied_parts(self, at: int, target: Expr, braces: Braces) -> Iterator[Statement]:
        if not self._is_native and _is_short_union(braces, self._unit.machine):
            start, size = self._extent(target)
            given = self._unit.machine.size_of(braces.values[0].type) or 0
            yield self._primitive(
                UNSET, at, build.bytes_after(start, given, ANY_POINTER), build.binary("-", size, given)
            )
        for key, value in zip(braces.keys, braces.values, strict=True):
            if not is_scalar(value.type):
                part = build.member(target, key) if isinstance(key, Field) else build.index(target, Constant(INT, key))
                yield from (
                    self._copied_parts(at, part, value) if isinstance(value, Braces) else self._given(at, part, value)
                )

    def _calling(self, call: Invoke, function: Function) -> Sequence[Statement]:
        at, name = call.at, library.base_name(external_called(call))
        if is_call_of(call, "memcpy", "memmove") and len(call.arguments) == 3:
            return (self._primitive(COPIED, at, *call.arguments), call)
        if is_call_of(call, "memset", "bzero") and len(call.arguments) > 1:
            return (self._primitive(SET, at, call.arguments[0], call.arguments[-1], Constant(INT, _ALL_BITS)), call)
        if is_call_of(call, "malloc", "calloc", "alloca", "realloc") and call.result and call.arguments:
            return self._allocating(name, call, build.name(call.result), self._is_input(function, call))
        before = list(self._leaving(call))
        after = list(self._arriving(at, build.name(call.result), -1, is_copy=not name) if call.result else ())
        may_write = self._pointers_may_write if not called(call) else name and name not in _WRITING_NOTHING
        if may_write and not name.startswith((library.NONDET, "va_")):
            # It may write anywhere, and may call back before it returns.
            before.append(self._primitive(ALL_SET, at))
            after.append(self._primitive(ALL_SET, at))
        return (*before, call, *after)

    def _allocating(self, name: str, call: Invoke, block: Expr, is_input: bool) -> Sequence[Statement]:
        at, size = call.at, build.converted(call.arguments[-1], self._size_type)
        if name == "calloc":
            size = build.binary("*", build.converted(call.arguments[0], self._size_type), size)
        if name == "realloc":
            old = build.name(build.temporary(ANY_POINTER))
            keeping = Declare(at, old.variable, build.converted(call.arguments[0], ANY_POINTER))
            before, after = self._primitive(RESIZING, at, old), self._primitive(RESIZED, at, block, old, size)
            return (Block(at, (keeping, before, call, after)),)
        if name == "calloc" or is_input:
            return (call, self._primitive(SET, at, block, size, Constant(INT, _ALL_BITS)))
        return (call, self._primitive(UNSET, at, block, size))

    def _leaving(self, call: Invoke) -> Iterator[Statement]:
        assert isinstance(call.callee.type, Pointer)
        assert isinstance(call.callee.type.target, Signature)
        for number, argument in enumerate(call.arguments):
            if isinstance(argument.type, Record) and not external_called(call):
                if number >= len(call.callee.type.target.parameters or call.arguments):
                    yield Gap(call.at, "a struct among a function's further arguments, which may not be initialised")
                yield from self._given(call.at, self._in_transit(argument.type, number), argument)

    def _arriving(self, at: int, variable: Expr, number: int, is_copy: bool = True) -> Iterator[Statement]:
        if isinstance(variable.type, Record) and is_copy:
            yield from self._given(at, variable, self._in_transit(variable.type, number))
        elif self._is_followed(variable):
            yield from self._on_bits(SET, at, variable)

    def _in_transit(self, type: Type, number: int) -> Expr:
        if (type, number) not in self._transit:
            self._unit.statics.append(variable := Variable("in_transit", type, Storage.STATIC))
            self._transit[type, number] = build.name(variable)
        return self._transit[type, number]

    def _on_bits(self, primitive: str, at: int, place: Expr) -> list[Statement]:
        if not (isinstance(place, Member) and place.field.width is not None):
            return [self._primitive(primitive, at, *self._extent(place), Constant(INT, _ALL_BITS))]
        first, count = place.field.offset, place.field.width
        bits, record = ((1 << count) - 1) << first % 8, build.address(place.record)
        return [
            self._primitive(
                primitive,
                at,
                build.bytes_after(record, first // 8 + byte, BYTE_POINTER),
                build.ONE,
                Constant(INT, bits >> 8 * byte & _ALL_BITS),
            )
            for byte in range((bits.bit_length() + 7) // 8)
        ]

    def _copying(self, primitive: str, at: int, target: Expr, source: Expr) -> Statement:
        return self._primitive(primitive, at, build.address(target), *self._extent(source))

    def _extent(self, place: Expr) -> tuple[Expr, Expr]:
        return build.start_of(place), build.size_of(place.type, self._unit.machine)

    def _primitive(self, name: str, at: int, *arguments: Expr) -> Invoke:
        pointer, size = ANY_POINTER, self._size_type
        parameters: dict[str, tuple[Type, ...]] = {
            ALL_SET: (),
            RESIZING: (pointer,),
            UNSET: (pointer, size),
            SET: (pointer, size, INT),
            READ: (pointer, size, INT),
        }
        function = build.declared(self._unit, name, VOID, *parameters.get(name, (pointer, pointer, size)))
        return build.invoke(at, function, *arguments)
