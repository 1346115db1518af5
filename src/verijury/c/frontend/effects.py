"""What code may read, write and do, with all that it calls."""

from collections.abc import Collection, Iterable
from typing import NamedTuple

from verijury.c.analysis import library
from verijury.c.frontend.protocol import RESERVED
from verijury.c.frontend.tree import (
    Address,
    Assignment,
    Body,
    Break,
    Call,
    Compound,
    Constant,
    Decay,
    Declare,
    Dereference,
    Expr,
    Function,
    FunctionAddress,
    Gap,
    Goto,
    Index,
    Invoke,
    Loop,
    Mark,
    Member,
    Name,
    Return,
    Storage,
    Store,
    Unit,
    Update,
    Variable,
    While,
)
from verijury.c.frontend.types import VOID, Array, Field, Record, Type
from verijury.c.frontend.walk import expressions_of, operands, statements


class Access(NamedTuple):
    """A read or a write of an object of this type."""

    type: Type
    #: The variable of which the object is a part. None if it is reached through a pointer.
    variable: Variable | None = None
    #: The innermost member that the object lies in, and the struct or union that has this member.
    field: Field | None = None
    record: Type | None = None
    #: The variable that holds the pointer, if the pointer is that simple.
    pointer: Variable | None = None

    @property
    def is_to_a_static(self) -> bool:
        return self.variable is not None and self.variable.storage is not Storage.AUTOMATIC


ANY_MEMORY = Access(VOID)
#: It stands for every `va_list`, which only the built-in functions look into.
_ARGUMENT_LISTS = Access(VOID, Variable("", VOID, Storage.STATIC))


class Effect:
    """What some code may do. `note` and `note_statements` only list its callees, and `Effects` follows them."""

    def __init__(self) -> None:
        self.reads: set[Access] = set()
        self.writes: set[Access] = set()
        self.callees: set[Function] = set()
        self.calls_through_a_pointer = False
        #: It may call the error function, or do what is not known.
        self.may_fail = False
        #: It may end the run without a failure.
        self.may_stop = False
        self.has_loops = False
        self.is_recursive = False
        self.allocates = False
        #: It lets other threads run, which may change any static variable.
        self.synchronises = False
        #: It has a `goto`, `break` or `return`, which may leave an expression.
        self.jumps = False

    def add(self, other: "Effect") -> None:
        """Add the effect of a callee. Its jumps stay within it."""
        self.reads |= other.reads
        self.writes |= other.writes
        self.callees |= other.callees
        self.calls_through_a_pointer |= other.calls_through_a_pointer
        self.may_fail |= other.may_fail
        self.may_stop |= other.may_stop
        self.has_loops |= other.has_loops
        self.is_recursive |= other.is_recursive
        self.allocates |= other.allocates
        self.synchronises |= other.synchronises

    def note_statements(self, body: Body) -> "Effect":
        passed_labels = set()
        for statement in statements(body):
            match statement:
                case Store(_, target, value):
                    self.writes.add(self.note_place(target))
                    self.note(value)
                    continue
                case Invoke(_, result, callee):
                    self._note_call(callee)
                    if result:
                        self.writes.add(Access(result.type, result))
                case Loop(condition=Constant(value=0), tests_first=False):
                    # `do { ... } while (0)` does not repeat.
                    pass
                case Loop() | While():
                    self.has_loops = True
                case Mark(_, label):
                    passed_labels.add(label)
                case Goto(_, label):
                    self.jumps = True
                    self.has_loops |= label in passed_labels
                case Break() | Return():
                    self.jumps = True
                case Declare(_, variable) if variable.cleanup:
                    self.callees.add(variable.cleanup)
                case Gap():
                    self.may_fail = True
            for expression in expressions_of(statement):
                self.note(expression)
        return self

    def note(self, expression: Expr) -> "Effect":
        match expression:
            case Name() | Member() | Index() | Dereference():
                self.reads.add(self.note_place(expression))
            case Address(_, place) | Decay(_, place):
                self.note_place(place)
            case Assignment(_, target, value):
                self.writes.add(self.note_place(target))
                self.note(value)
            case Update(_, target, _, operand):
                access = self.note_place(target)
                self.reads.add(access)
                self.writes.add(access)
                self.note(operand)
            case Compound(_, body, last):
                self.note_statements(body)
                if last:
                    self.note(last)
            case _:
                if isinstance(expression, Call):
                    self._note_call(expression.callee)
                for operand in operands(expression):
                    self.note(operand)
        return self

    def note_place(self, place: Expr) -> Access:
        """Note what is evaluated to find the place, and give the access to it."""
        match place:
            case Name(type, variable):
                return Access(type, variable)
            case Member(type, whole, field):
                return Access(type, self.note_place(whole).variable, field, whole.type)
            case Index(type, base, subscript) if isinstance(base.type, Array):
                self.note(subscript)
                return self.note_place(base)._replace(type=type)
            case Index(type, pointer) | Dereference(type, pointer):
                for operand in operands(place):
                    self.note(operand)
                return Access(type, pointer=pointer.variable if isinstance(pointer, Name) else None)
        # A literal or a call's result is an object of its own, which overlaps no other.
        self.note(place)
        return Access(place.type, Variable("", place.type))

    def _note_call(self, callee: Expr) -> None:
        if isinstance(callee, FunctionAddress):
            self.callees.add(callee.function)
        else:
            self.calls_through_a_pointer = True


class Effects:
    """The effects of a unit's functions. Each is worked out when it is first needed."""

    def __init__(self, unit: Unit, error_function: str) -> None:
        self._unit = unit
        self._error_function = error_function
        #: The effect of each function without its callees.
        self._direct: dict[Function, Effect] = {}
        #: The effect of each set of functions with all that they call.
        self._transitive: dict[frozenset[Function], Effect] = {}

    def of_calls(self, caller: Effect) -> Effect:
        """The effect of the functions that the code calls, without what they do to their own local variables."""
        callees = frozenset(self._callees(caller))
        if callees not in self._transitive:
            total = Effect()
            visited: set[Function] = set()
            for function in callees:
                self._visit(function, total, visited, on_the_stack=set())
            self._transitive[callees] = total
        return self._transitive[callees]

    def _visit(self, function: Function, total: Effect, visited: set[Function], on_the_stack: set[Function]) -> None:
        total.is_recursive |= function in on_the_stack
        if function in visited:
            return
        visited.add(function)
        direct = self._direct_effect(function)
        total.add(direct)
        on_the_stack.add(function)
        for callee in self._callees(direct):
            self._visit(callee, total, visited, on_the_stack)
        on_the_stack.remove(function)

    def _callees(self, caller: Effect) -> Iterable[Function]:
        """A pointer may lead to any function whose address is taken."""
        if caller.calls_through_a_pointer:
            return caller.callees | {function for function in self._unit.functions.values() if function.is_addressed}
        return caller.callees

    def _direct_effect(self, function: Function) -> Effect:
        if function not in self._direct:
            effect = self._external(function.name) if function.body is None else Effect().note_statements(function.body)
            effect.reads = set(filter(_is_seen_by_the_caller, effect.reads))
            effect.writes = set(filter(_is_seen_by_the_caller, effect.writes))
            self._direct[function] = effect
        return self._direct[function]

    def _external(self, function: str) -> Effect:
        effect = Effect()
        name = library.base_name(function)
        if function == self._error_function:
            effect.may_fail = True
        elif function in library.HALTING or name in (library.ASSUME, "unreachable"):
            effect.may_stop = True
            if name == "exit":
                # It runs the handlers and the destructors first.
                effect.calls_through_a_pointer = "atexit" in self._unit.functions
                effect.callees.update(self._unit.destructors)
        elif name in library.ALLOCATING:
            effect.allocates = True
            if name in ("free", "realloc"):
                effect.writes.add(ANY_MEMORY)
        elif name in library.VARIADICS:
            effect.reads.add(_ARGUMENT_LISTS)
            effect.writes.add(_ARGUMENT_LISTS)
        elif name in library.WRITING or name in library.THREADS:
            effect.reads.add(ANY_MEMORY)
            effect.writes.add(ANY_MEMORY)
            effect.synchronises = name in library.THREADS
        elif name in library.READING:
            effect.reads.add(ANY_MEMORY)
        else:
            is_known = name in library.MODELLED or name in library.HARMLESS
            effect.may_fail = not is_known and not name.startswith((library.NONDET, RESERVED))
        return effect


def _is_seen_by_the_caller(access: Access) -> bool:
    return access.variable is None or access.is_to_a_static


def may_overlap(first: Access, second: Access) -> bool:
    if first.variable is not second.variable:
        if first.variable and second.variable:
            return False
        # One goes through a pointer, which can lead to the other's variable only if its address is taken.
        named = first.variable if first.variable else second.variable
        assert named
        if not named.is_addressed:
            return False
    is_same_struct = first.record is second.record and isinstance(first.record, Record) and not first.record.is_union
    return not is_same_struct or first.field is second.field


def any_overlap(first: Iterable[Access], second: Collection[Access]) -> bool:
    return any(may_overlap(written, used) for written in first for used in second)
