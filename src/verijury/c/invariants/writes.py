"""All that a piece of code may write, in terms that are valid where the code starts. This part is trusted.

A variable is *transient* if it cannot carry a value from one pass through the code to the next. Every other pointer
must stay unchanged, so a write through a transient pointer can be traced back to a place that stays the same.
The analysis is flow-insensitive: a transient pointer may have any value that the code gives it anywhere.
"""

from collections import defaultdict
from collections.abc import Callable
from enum import IntEnum
from typing import NamedTuple

from verijury.c.analysis import library
from verijury.c.frontend import protocol
from verijury.c.invariants.flow.unit import Unit
from verijury.c.invariants.terms.constructors import ZERO, element, member, pointee
from verijury.c.invariants.terms.expression import (
    AddressOf,
    Arithmetic,
    Assign,
    Call,
    Cast,
    Conditional,
    Declare,
    Dereference,
    Expr,
    Index,
    Member,
    Number,
    Place,
    Read,
    String,
)
from verijury.c.invariants.terms.places import may_be_flexible, root_variable
from verijury.c.invariants.terms.types import UNKNOWN, Variable
from verijury.core.verdict import GaveUp

#: The functions without a body in core C that are known to write nothing.
_WITHOUT_WRITES = {
    *library.HARMLESS,
    *library.READING,
    *library.EXACT,
    protocol.ERROR,
    protocol.STOP,
    protocol.END,
    protocol.SIZED,
    protocol.SAME_OBJECT,
    protocol.IS_BELOW,
    protocol.IS_FAR,
    protocol.READ,
    protocol.ALIGNED,
    # A gap is no code.
    protocol.GAP,
    # It only marks bits as initialised. To overlook that leaves more bits uninitialised, and so hides no failure.
    protocol.SET,
}
_UNTRACEABLE = "writes through a pointer that it cannot trace"


class Declined(GaveUp):
    """The code does something that no havoc covers. The message says what, as the end of "a loop that ..."."""


class Extent(IntEnum):
    """How far a write may reach. Each includes the ones before it."""

    #: Just the place.
    EXACT = 0
    #: Somewhere within the place, which is an array.
    WITHIN = 1
    #: Anywhere in the object that the place is part of.
    OBJECT = 2


class Write(NamedTuple):
    place: Expr
    extent: Extent

    @property
    def variable(self) -> Variable:
        """The variable from which the place is reached."""
        variable = root_variable(self.place)
        assert variable is not None
        return variable

    def widened(self, extent: Extent) -> "Write":
        return Write(self.place, max(self.extent, extent))


def find_writes(unit: Unit, code: list[Expr], is_transient: Callable[[Variable], bool]) -> list[Write]:
    """The writes of the code and of all that it calls, other than to transient variables. Raises `Declined`."""
    in_callees = [expression for callee in unit.reached_from(code) for expression in callee.expressions]
    parts = [part for expression in code + in_callees for part in expression.walk()]
    return _Finder(unit, parts, is_transient).writes()


class _Finder:
    """`is_moved` says of an address that arithmetic or a cast may take it anywhere in its object before it is used."""

    def __init__(self, unit: Unit, parts: list[Expr], is_transient: Callable[[Variable], bool]) -> None:
        """`parts` are the expressions of the code, with all their subterms."""
        self._unit = unit
        self._parts = parts
        self._is_transient = is_transient
        #: Every value that the code gives a variable by its name.
        self._values: dict[Variable, list[Expr]] = defaultdict(list)
        #: The variables whose address the code takes, so that they may get further values.
        self._addressed: set[Variable] = set()
        #: How many pointers are being looked up, one within the other.
        self._load_depth = 0
        #: For each variable that is being traced, with its `is_moved`, the `_load_depth` at which that began.
        self._tracing: dict[tuple[Variable, bool], int] = {}
        for part in parts:
            match part:
                case Declare(variable):
                    self._values[variable] += part.operands
                case Assign(Read(variable), value):
                    self._values[variable].append(value)
                case AddressOf(Read(variable)):
                    self._addressed.add(variable)
                case Call(name) if name in unit.functions:
                    self._bind_parameters(part)

    def _bind_parameters(self, call: Call) -> None:
        function = self._unit.functions[call.name]
        if len(call.operands) != len(function.parameters):
            raise Declined(f"calls {call.name} with more or fewer arguments than it has parameters")
        for parameter, argument in zip(function.parameters, call.operands, strict=True):
            self._values[parameter].append(argument)
        # All values of the result are known, even if the function never returns one.
        self._values.setdefault(function.result, [])

    def writes(self) -> list[Write]:
        writes: list[Write] = []
        for part in self._parts:
            match part:
                case Assign(target):
                    writes += self._resolve(target)
                case Declare(variable):
                    writes.append(Write(Read(variable), Extent.EXACT))
                case Call(name) if name in self._unit.functions:
                    self._check_arguments(part)
                case Call():
                    _check_external_call(part)
        return [write for write in dict.fromkeys(writes) if not self._is_transient(write.variable)]

    def _check_arguments(self, call: Call) -> None:
        """A pointer parameter that is not transient, as of a recursive function, must be passed on unchanged."""
        for parameter, argument in zip(self._unit.functions[call.name].parameters, call.operands, strict=True):
            must_stay = parameter.type.may_hold_pointers and not self._is_transient(parameter)
            if must_stay and not self._is_a_copy(argument, parameter, set()):
                raise Declined(f"passes another pointer for {parameter.name}")

    def _is_a_copy(self, value: Expr, parameter: Variable, visited: set[Variable]) -> bool:
        """Whether it is the parameter, or a transient variable that only ever holds a copy of the parameter."""
        if not isinstance(value, Read) or value.type != parameter.type:
            return False
        variable = value.variable
        if variable is parameter or variable in visited:
            return True
        sources = self._values.get(variable)
        if not sources or not self._is_transient(variable) or variable in self._addressed:
            return False
        return all(self._is_a_copy(source, parameter, visited | {variable}) for source in sources)

    def _resolve(self, place: Expr) -> list[Write]:
        """All that the place may be, without transient pointers and without indices that may vary."""
        match place:
            case Read():
                return [Write(place, Extent.EXACT)]
            case Member(record, name):
                return [_narrowed(write, record, lambda whole: member(whole, name)) for write in self._resolve(record)]
            case Index(Place() as array, index) if array.type.is_array:
                return self._resolve_element(array, index)
            case Index(pointer, index):
                return self._pointees(pointer, is_moved=index != ZERO)
            case Dereference(pointer):
                return self._pointees(pointer, is_moved=False)
        raise Declined("writes to a place that it cannot name")

    def _resolve_element(self, array: Expr, index: Expr) -> list[Write]:
        arrays = self._resolve(array)
        if may_be_flexible(array):
            return [write.widened(Extent.OBJECT) for write in arrays]
        if isinstance(index, Number) and 0 <= index.value < (array.type.constant_length or 0):
            return [_narrowed(write, array, lambda whole: element(whole, index)) for write in arrays]
        return [write.widened(Extent.WITHIN) for write in arrays]

    def _pointees(self, address: Expr, *, is_moved: bool) -> list[Write]:
        """All that the address may point to."""
        match address:
            case AddressOf(place):
                return self._resolve_target(place, is_moved=is_moved)
            case Place() if address.type.is_array:
                return self._resolve_target(pointee(address), is_moved=is_moved)
            case Place() if address.type.is_pointer:
                return self._pointees_of_stored(address, is_moved=is_moved)
            case String() | Number(0):
                # A write to a string literal or through the null pointer changes no object.
                return []
            case Arithmetic("+" | "-", left, right) if address.type.is_address:
                return self._pointees(left if left.type.is_address else right, is_moved=True)
            case Cast(operand) if address.type.is_address:
                return self._pointees(operand, is_moved=is_moved or operand.type.element != address.type.element)
            case Conditional(_, then, otherwise):
                return self._pointees(then, is_moved=is_moved) + self._pointees(otherwise, is_moved=is_moved)
            case Call(name) if name in self._unit.functions:
                return self._pointees_of_transient(self._unit.functions[name].result, is_moved=is_moved)
        raise Declined(_UNTRACEABLE)

    def _resolve_target(self, place: Expr, *, is_moved: bool) -> list[Write]:
        writes = self._resolve(place)
        return [write.widened(Extent.OBJECT) for write in writes] if is_moved else writes

    def _pointees_of_stored(self, pointer: Place, *, is_moved: bool) -> list[Write]:
        """For a pointer that is read from a variable or from memory."""
        self._load_depth += 1
        holders = self._resolve(pointer)
        self._load_depth -= 1
        pointees: list[Write] = []
        for holder in holders:
            if holder.extent is not Extent.EXACT or holder.place.type != pointer.type:
                raise Declined(_UNTRACEABLE)
            if not self._is_transient(holder.variable):
                pointees.append(Write(pointee(holder.place), Extent.OBJECT if is_moved else Extent.EXACT))
            elif isinstance(holder.place, Read):
                pointees += self._pointees_of_transient(holder.variable, is_moved=is_moved)
            else:
                raise Declined(_UNTRACEABLE)
        return pointees

    def _pointees_of_transient(self, variable: Variable, *, is_moved: bool) -> list[Write]:
        if variable in self._addressed or variable not in self._values:
            raise Declined(_UNTRACEABLE)
        key = (variable, is_moved)
        if key in self._tracing:
            # `p = p + 1` stays in the objects that are being found. `p = p->next` loads a pointer, and may go anywhere.
            if self._tracing[key] != self._load_depth:
                raise Declined("follows a chain of pointers")
            return []
        self._tracing[key] = self._load_depth
        pointees: list[Write] = []
        for value in self._values[variable]:
            pointees += self._pointees(value, is_moved=is_moved or value.type.element != variable.type.element)
        del self._tracing[key]
        return pointees


def _check_external_call(call: Call) -> None:
    """Raises `Declined` unless the callee is known to write nothing."""
    name = library.base_name(call.name)
    if not name:
        raise Declined("calls through a pointer")
    if name in library.ALLOCATING or name == library.BUFFER:
        raise Declined("allocates or frees memory")
    if name in protocol.ON_UNSET_MEMORY - _WITHOUT_WRITES or name == protocol.PLACED:
        raise Declined("makes or copies an object that may be uninitialised or misaligned")
    if name not in _WITHOUT_WRITES and not name.startswith(library.NONDET):
        raise Declined(f"calls {call.name}, which has no body")


def _narrowed(whole: Write, as_named: Expr, select: Callable[[Expr], Expr]) -> Write:
    """The write to a member or an element of `whole`, which the code calls `as_named`."""
    if whole.extent is not Extent.EXACT:
        return whole
    # Seen as another type, the object has its parts elsewhere.
    if whole.place.type != as_named.type or as_named.type == UNKNOWN:
        return whole.widened(Extent.OBJECT)
    return Write(select(whole.place), Extent.EXACT)
