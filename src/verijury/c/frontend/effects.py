"""What code may read, write and do, with all that it calls."""

from collections.abc import Iterable
from typing import NamedTuple

from verijury.c.analysis import library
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
    """To a part of `variable`, or through a pointer if that is None. `field` is the innermost member, of `record`."""

    variable: Variable | None
    record: Type | None
    field: Field | None
    type: Type
    #: The variable that holds the pointer, if it is that simple.
    pointer: Variable | None = None


ANY_MEMORY = Access(None, None, None, VOID)
#: It stands for every `va_list`, which only the built-in functions look into.
_ARGUMENT_LISTS = Access(Variable("", VOID, Storage.STATIC), None, None, VOID)


class Effect:
    """Of code itself, or of functions together with what they call."""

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
        marked = set()
        for statement in statements(body):
            match statement:
                case Store(_, target, value):
                    self.writes.add(self.note_place(target))
                    self.note(value)
                    continue
                case Invoke(_, result, callee):
                    self._note_call(callee)
                    if result:
                        self.writes.add(Access(result, None, None, result.type))
                case Loop(condition=Constant(value=0), tests_first=False):
                    pass
                case Loop() | While():
                    self.has_loops = True
                case Mark(_, label):
                    marked.add(label)
                case Goto(_, label):
                    self.jumps = True
                    self.has_loops |= label in marked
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
        """Note what is evaluated to find the place, and say which it is."""
        match place:
            case Name(type, variable):
                return Access(variable, None, None, type)
            case Member(type, whole, field):
                return Access(self.note_place(whole).variable, whole.type, field, type)
            case Index(type, base, subscript) if isinstance(base.type, Array):
                self.note(subscript)
                return self.note_place(base)._replace(type=type)
            case Index() | Dereference():
                for operand in operands(place):
                    self.note(operand)
                pointer = operands(place)[0]
                return Access(None, None, None, place.type, pointer.variable if isinstance(pointer, Name) else None)
        self.note(place)
        return Access(Variable("", place.type), None, None, place.type)

    def _note_call(self, callee: Expr) -> None:
        if isinstance(callee, FunctionAddress):
            self.callees.add(callee.function)
        else:
            self.calls_through_a_pointer = True


class Effects:
    """The effects of a unit's functions. Each is worked out when it is first needed."""

    def __init__(self, unit: Unit, error_function: str) -> None:
        self._unit, self._error_function = unit, error_function
        self._own: dict[Function, Effect] = {}
        self._closed: dict[frozenset[Function], Effect] = {}

    def of_calls(self, effect: Effect) -> Effect:
        """What the functions do that the code calls, without what they do to their own local variables."""
        start = frozenset(self._targets(effect))
        if start not in self._closed:
            total, done = Effect(), set[Function]()
            for function in start:
                self._visit(function, total, set(), done)
            self._closed[start] = total
        return self._closed[start]

    def _visit(self, function: Function, total: Effect, active: set[Function], done: set[Function]) -> None:
        total.is_recursive |= function in active
        if function in done:
            return
        done.add(function)
        active.add(function)
        total.add(own := self._of(function))
        for callee in self._targets(own):
            self._visit(callee, total, active, done)
        active.remove(function)

    def _targets(self, effect: Effect) -> Iterable[Function]:
        if effect.calls_through_a_pointer:
            return effect.callees | {function for function in self._unit.functions.values() if function.is_addressed}
        return effect.callees

    def _of(self, function: Function) -> Effect:
        if function not in self._own:
            effect = self._external(function.name) if function.body is None else Effect().note_statements(function.body)
            effect.reads, effect.writes = set(filter(_outlives, effect.reads)), set(filter(_outlives, effect.writes))
            self._own[function] = effect
        return self._own[function]

    def _external(self, function: str) -> Effect:
        effect, name = Effect(), library.base_name(function)
        if function == self._error_function:
            effect.may_fail = True
        elif function in library.HALTING or name in (library.ASSUME, "unreachable"):
            effect.may_stop = True
            # `exit` runs the handlers first.
            effect.calls_through_a_pointer = name == "exit" and "atexit" in self._unit.functions
            effect.callees = set(self._unit.destructors) if name == "exit" else set()
        elif name in library.ALLOCATING:
            effect.allocates = True
            effect.writes = {ANY_MEMORY} if name in ("free", "realloc") else set()
        elif name in library.VARIADICS:
            effect.reads, effect.writes = {_ARGUMENT_LISTS}, {_ARGUMENT_LISTS}
        elif name in library.WRITING or name in library.THREADS:
            effect.reads, effect.writes = {ANY_MEMORY}, {ANY_MEMORY}
            effect.synchronises = name in library.THREADS
        elif name in library.READING:
            effect.reads = {ANY_MEMORY}
        elif not (name in library.MODELLED or name in library.HARMLESS or name.startswith(library.NONDET)):
            effect.may_fail = not name.startswith("__vj_")
        return effect


def _outlives(access: Access) -> bool:
    return access.variable is None or access.variable.storage is not Storage.AUTOMATIC


def may_overlap(first: Access, second: Access) -> bool:
    if first.variable and second.variable and first.variable is not second.variable:
        return False
    if (
        (named := first.variable or second.variable)
        and first.variable is not second.variable
        and not named.is_addressed
    ):
        return False
    is_one_struct = first.record is second.record and isinstance(first.record, Record) and not first.record.is_union
    return not (is_one_struct and first.field is not second.field)
