"""For `definedness`: uses of uninitialised memory. Each access is told to primitives that know the unset bits.

To read a number or a pointer is to use it. A copy of a struct, of a byte or by `memcpy` only passes the state on.

Where C leaves in doubt whether something is a use, a prover counts it and a native run does not. So a proof holds on
either reading, and so does a confirmed failure. The two subclasses of `_Memory` have these differences.
"""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator, Sequence
from functools import partial

from verijury.c.analysis import library
from verijury.c.frontend import build
from verijury.c.frontend.passes.checks import IsInput, dropped_values, with_checks
from verijury.c.frontend.passes.copies import copy_in, is_byte_of_an_object, passed_on, widened_byte
from verijury.c.frontend.passes.shadow import Shadow
from verijury.c.frontend.protocol import ALL_SET, COPIED, MOVED, RESERVED, RESIZED, RESIZING, UNSET
from verijury.c.frontend.short_unions import is_short_union
from verijury.c.frontend.tree import (
    Block,
    Braces,
    Constant,
    Declare,
    Expr,
    Function,
    Gap,
    Invoke,
    Name,
    Return,
    Statement,
    Storage,
    Store,
    Unit,
    Variable,
)
from verijury.c.frontend.types import ANY_POINTER, INT, Field, Record, Type, is_byte, is_scalar, signature_of
from verijury.c.frontend.walk import PLACES, called, declared_in, external_called, is_call_of, root_of, with_statements

_WRITING_NOTHING = (
    library.HARMLESS | library.READING | library.EXACT | library.HALTING.keys() | {"free", library.ASSUME}
)
#: In the place of the position of an argument, it stands for a function's result.
_RESULT = -1


class UnsetMemory:
    """Where a program may have memory without a value."""

    def __init__(self) -> None:
        #: The local variables that begin without a value.
        self.variables: set[Variable] = set()
        #: The variables through which such memory may be copied.
        self.carriers: set[Variable] = set()
        #: Whether an allocation or an initialiser leaves some memory without a value.
        self.has_other_sources = False


def check_memory(unit: Unit, unset: UnsetMemory, is_input: IsInput, *, is_native: bool) -> None:
    memory = _MemoryOfNativeRuns(unit, unset, is_input) if is_native else _MemoryOfProvers(unit, unset, is_input)
    for function in unit.definitions:
        memory.instrument(function)


class _Memory(ABC):
    """The rules that provers and native runs share."""

    def __init__(self, unit: Unit, unset: UnsetMemory, is_input: IsInput) -> None:
        self._unit = unit
        self._unset = unset
        self._is_input = is_input
        self._shadow = Shadow(unit)
        #: The scalar variables that are followed. The primitives take addresses, so this is worked out first.
        self._followed_scalars = _addressed_variables(unit) | unset.variables | unset.carriers
        #: The `dropped_values` of the function that is being instrumented.
        self._dropped: set[Variable] = set()
        #: A struct's state passes through one of these when it is an argument or a result. By type and position.
        self._transit: dict[tuple[Type, int], Expr] = {}
        pointed_to = [function for function in unit.functions.values() if function.is_addressed]
        self._pointers_may_write = any(
            function.body is None and function.name not in _WRITING_NOTHING for function in pointed_to
        )

    @abstractmethod
    def _is_only_passed_on(self, read: Expr, statement: Statement) -> bool:
        """Whether the read is no use, although the statement is more than a copy from one place to another."""

    @abstractmethod
    def _after_computed_value(self, at: int, target: Expr, value: Expr) -> Sequence[Statement]:
        """What follows once the target of an assignment that is no plain copy has been marked as having a value."""

    @abstractmethod
    def _after_braces(self, at: int, target: Expr, braces: Braces) -> Sequence[Statement]:
        """What follows once all of an object that these braces initialise has been marked as having a value."""

    def instrument(self, function: Function) -> None:
        self._dropped = dropped_values(function.code)
        body = with_checks(function.code, self._reading)
        body = with_statements(body, partial(self._writing, function))
        arrivals: list[Statement] = []
        for position, parameter in enumerate(function.parameters):
            arrivals += self._arriving(function.at, build.name(parameter), position)
        function.body = (*arrivals, *body)

    def _is_followed(self, place: Expr) -> bool:
        root = root_of(place)
        if isinstance(root, Name):
            variable = root.variable
            return not variable.is_const and (variable in self._followed_scalars or not is_scalar(variable.type))
        return isinstance(root, PLACES)

    def _source_of_scalar_copy(self, statement: Statement) -> Expr | None:
        """The source, if the statement assigns one number or pointer in memory to another."""
        copy = copy_in(statement)
        if copy and is_scalar(copy.source.type) and self._is_followed(copy.target) and self._is_followed(copy.source):
            return copy.source
        return None

    # Reads.

    def _reading(self, expression: Expr, statement: Statement) -> Sequence[Statement]:
        is_read = isinstance(expression, PLACES) and is_scalar(expression.type) and self._is_followed(expression)
        if not is_read or expression is self._source_of_scalar_copy(statement):
            return ()
        if isinstance(statement, Declare) and statement.variable in self._dropped and expression is statement.value:
            return ()
        if self._is_only_passed_on(expression, statement):
            return ()
        return self._shadow.read(statement.at, expression)

    # Writes.

    def _writing(self, function: Function, statement: Statement) -> Sequence[Statement]:
        match statement:
            case Declare(at, variable, None) if variable in self._unset.variables:
                return (statement, self._shadow.unset(at, build.name(variable)))
            case Declare(at, variable, None) if variable.name and self._is_input(function, statement):
                # Its bytes may still be marked from an earlier frame.
                return (statement, *self._with_a_value(at, build.name(variable)))
            case Declare(_, variable, value) if value:
                return (statement, *self._assigned(statement, build.name(variable), value))
            case Store(_, target, value):
                # These come first, as the store may change which object the target is.
                return (*self._assigned(statement, target, value), statement)
            case Return(at, value) if value and isinstance(value.type, Record):
                return (*self._given(at, self._in_transit(value.type, _RESULT), value), statement)
            case Invoke() if not external_called(statement).startswith(RESERVED):
                return self._calling(statement, function)
        return (statement,)

    def _assigned(self, statement: Statement, target: Expr, value: Expr) -> Sequence[Statement]:
        at = statement.at
        if source := self._source_of_scalar_copy(statement):
            # Whether to copy a number wider than a byte is to use it is a matter of opinion, which `MOVED` leaves open.
            return (self._shadow.copied(at, target, source, COPIED if is_byte(value.type) else MOVED),)
        return (*self._given(at, target, value), *self._after_computed_value(at, target, value))

    def _with_a_value(self, at: int, place: Expr) -> Sequence[Statement]:
        return self._shadow.written(at, place) if self._is_followed(place) else ()

    def _given(self, at: int, target: Expr, value: Expr) -> Iterator[Statement]:
        """An aggregate that is copied passes its state on. Any other value gives all of the target a value."""
        if not self._is_followed(target):
            return
        if not is_scalar(value.type) and isinstance(value, PLACES) and self._is_followed(value):
            yield self._shadow.copied(at, target, value)
            return
        yield from self._shadow.written(at, target)
        if isinstance(value, Braces):
            yield from self._copied_parts(at, target, value)

    def _copied_parts(self, at: int, target: Expr, braces: Braces) -> Iterator[Statement]:
        """An aggregate among the values of an initialiser may have bits without a value."""
        yield from self._after_braces(at, target, braces)
        for key, value in zip(braces.keys, braces.values, strict=True):
            if is_scalar(value.type):
                continue
            part = build.member(target, key) if isinstance(key, Field) else build.index(target, Constant(INT, key))
            if isinstance(value, Braces):
                yield from self._copied_parts(at, part, value)
            else:
                yield from self._given(at, part, value)

    # Calls.

    def _calling(self, call: Invoke, caller: Function) -> Sequence[Statement]:
        at, arguments = call.at, call.arguments
        if is_call_of(call, "memcpy", "memmove") and len(arguments) == 3:
            return (self._shadow.call(COPIED, at, *arguments), call)
        if is_call_of(call, "memset", "bzero") and len(arguments) > 1:
            return (self._shadow.bytes_written(at, start=arguments[0], size=arguments[-1]), call)
        if is_call_of(call, "malloc", "calloc", "alloca", "realloc") and call.result and arguments:
            return self._allocating(call, build.name(call.result), is_input=self._is_input(caller, call))
        before: list[Statement] = []
        after: list[Statement] = []
        if not external_called(call):
            before += self._leaving(call)
        if call.result and external_called(call):
            after += self._with_a_value(at, build.name(call.result))
        elif call.result:
            after += self._arriving(at, build.name(call.result), _RESULT)
        if self._may_write_anywhere(call):
            # Also before the call, as it may call back before it returns.
            before.append(self._shadow.call(ALL_SET, at))
            after.append(self._shadow.call(ALL_SET, at))
        return (*before, call, *after)

    def _may_write_anywhere(self, call: Invoke) -> bool:
        callee = called(call)
        if callee is None:
            return self._pointers_may_write
        if callee.body is not None:
            return False
        name = library.base_name(callee.name)
        return name not in _WRITING_NOTHING and not name.startswith((library.NONDET, "va_"))

    def _allocating(self, call: Invoke, block: Expr, *, is_input: bool) -> Sequence[Statement]:
        at = call.at
        size_type = self._unit.machine.size_type
        size = build.converted(call.arguments[-1], size_type)
        if is_call_of(call, "realloc"):
            # The result may go to the variable that holds the old pointer.
            old = build.name(build.temporary(ANY_POINTER))
            keeping = Declare(at, old.variable, build.converted(call.arguments[0], ANY_POINTER))
            before = self._shadow.call(RESIZING, at, old)
            after = self._shadow.call(RESIZED, at, block, old, size)
            return (Block(at, (keeping, before, call, after)),)
        if is_call_of(call, "calloc"):
            count = build.converted(call.arguments[0], size_type)
            return (call, self._shadow.bytes_written(at, block, build.binary("*", count, size)))
        if is_input:
            return (call, self._shadow.bytes_written(at, block, size))
        return (call, self._shadow.call(UNSET, at, block, size))

    def _leaving(self, call: Invoke) -> Iterator[Statement]:
        """The state of each struct among the arguments goes to where the callee's `_arriving` finds it."""
        parameters = signature_of(call.callee.type).parameters
        for position, argument in enumerate(call.arguments):
            if not isinstance(argument.type, Record):
                continue
            if parameters and position >= len(parameters):
                yield Gap(call.at, "a struct among a function's further arguments, which may not be initialised")
            yield from self._given(call.at, self._in_transit(argument.type, position), argument)

    def _arriving(self, at: int, variable: Expr, position: int) -> Iterable[Statement]:
        """A parameter or a result is given its value."""
        if isinstance(variable.type, Record):
            return self._given(at, variable, self._in_transit(variable.type, position))
        return self._with_a_value(at, variable)

    def _in_transit(self, type: Type, position: int) -> Expr:
        if (type, position) not in self._transit:
            variable = Variable("in_transit", type, Storage.STATIC)
            self._unit.statics.append(variable)
            self._transit[type, position] = build.name(variable)
        return self._transit[type, position]


class _MemoryOfProvers(_Memory):
    """Each read counts as a use unless it is a plain copy, and the rest of a short union has no value."""

    def _is_only_passed_on(self, read: Expr, statement: Statement) -> bool:
        return False

    def _after_computed_value(self, at: int, target: Expr, value: Expr) -> Sequence[Statement]:
        return ()

    def _after_braces(self, at: int, target: Expr, braces: Braces) -> Sequence[Statement]:
        machine = self._unit.machine
        if not is_short_union(braces, machine):
            return ()
        (member,) = braces.values
        return (self._shadow.unset_behind(at, target, machine.size_or_zero(member.type)),)


class _MemoryOfNativeRuns(_Memory):
    """A read that may be part of a longer copy is no use, and all of a short union has a value."""

    def _is_only_passed_on(self, read: Expr, statement: Statement) -> bool:
        """Where such a value goes from here is not followed."""
        is_carried = isinstance(read, Name) and read.variable in self._unset.carriers
        if not (is_carried or is_byte_of_an_object(read)):
            return False
        return any(read is value for value in passed_on(statement))

    def _after_computed_value(self, at: int, target: Expr, value: Expr) -> Sequence[Statement]:
        """After `int c = *bytes`, the variable's lowest byte has the state of the byte that was read."""
        byte = widened_byte(value)
        if byte and isinstance(target, Name) and self._is_followed(target):
            return (self._shadow.copied(at, target, byte),)
        return ()

    def _after_braces(self, at: int, target: Expr, braces: Braces) -> Sequence[Statement]:
        return ()


def _addressed_variables(unit: Unit) -> set[Variable]:
    variables = list(unit.statics)
    for function in unit.definitions:
        variables += function.parameters
        variables += declared_in(function.code)
    return {variable for variable in variables if variable.is_addressed}
