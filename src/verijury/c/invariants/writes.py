"""All that a piece of code may write, in terms that are valid where the code starts.

A variable is *transient* if it cannot carry a value from one pass through the code to the next. Every other pointer
must stay unchanged, so a write through a transient pointer can be traced back to a place that stays the same.
"""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from enum import IntEnum
from typing import NamedTuple

from verijury.c.analysis import library
from verijury.c.frontend.protocol import (
    ALIGNED,
    END,
    ERROR,
    GAP,
    IS_BELOW,
    IS_FAR,
    ON_UNSET_MEMORY,
    PLACED,
    READ,
    SAME_OBJECT,
    SET,
    SIZED,
    STOP,
)
from verijury.c.invariants.flow.cycles import in_order
from verijury.c.invariants.flow.graph import Function
from verijury.c.invariants.flow.unit import Unit
from verijury.c.invariants.terms.expression import FALSE, PLACES, Expr, Variable, element, member, pointee, read
from verijury.c.invariants.terms.types import UNKNOWN, Kind
from verijury.core.verdict import GaveUp

#: The functions without a body in core C that are known to write nothing. A gap is no code.
_WITHOUT_WRITES = library.HARMLESS | library.READING | library.EXACT | {GAP}
_WITHOUT_WRITES |= {ERROR, STOP, END, SIZED, SAME_OBJECT, IS_BELOW, IS_FAR, READ, ALIGNED}
#: It only gives bits a value. To overlook that leaves more bits without one, and so hides no failure.
_WITHOUT_WRITES |= {SET}


class Declined(GaveUp):
    """The code does something that cannot be forgotten. The message says what, after "it"."""


class Extent(IntEnum):
    """A write is to just a place, to somewhere within it, or to anywhere in the object that it is part of."""

    EXACT, WITHIN, OBJECT = range(3)


class Write(NamedTuple):
    place: Expr
    extent: Extent

    def widened(self, extent: Extent) -> "Write":
        return Write(self.place, max(self.extent, extent))


def callees(unit: Unit, expressions: Iterable[Expr]) -> list[Function]:
    """With those that they call in turn."""

    def called(roots: Iterable[Expr]) -> Iterator[Function]:
        calls = (one.value for root in roots for one in root.walk() if one.op == "call")
        return (unit.functions[name] for name in calls if name in unit.functions)

    return in_order(called(expressions), lambda function: called(function.expressions))


def root_of(place: Expr) -> Expr:
    while place.op in PLACES and place.args:
        place = place.args[0]
    return place


def is_behind_a_pointer(place: Expr) -> bool:
    return any(
        one.op == "*p" or (one.op == "index" and one.args[0].type.kind is not Kind.ARRAY) for one in place.walk()
    )


def find_writes(unit: Unit, expressions: list[Expr], is_transient: Callable[[Variable], bool]) -> list[Write]:
    """Raises `Declined`."""
    roots = [*expressions, *(one for function in callees(unit, expressions) for one in function.expressions)]
    return _Finder(unit, [one for root in roots for one in root.walk()], is_transient).writes()


class _Finder:
    def __init__(self, unit: Unit, parts: list[Expr], is_transient: Callable[[Variable], bool]) -> None:
        self._unit, self._parts, self._is_transient = unit, parts, is_transient
        #: Every value that a variable is given.
        self._values: dict[Variable, list[Expr]] = defaultdict(list)
        self._escaped = {one.args[0].value for one in parts if one.op == "&v" and one.args[0].op == "variable"}
        #: The variables that are being traced, each with the number of pointers that were then being loaded.
        self._following: dict[tuple[Variable, bool], int] = {}
        self._loads = 0
        for one in parts:
            if one.op == "declare":
                self._values[one.value] += one.args
            elif one.op == "=" and one.args[0].op == "variable":
                self._values[one.args[0].value].append(one.args[1])
            elif one.op == "call" and (function := unit.functions.get(one.value)):
                if len(one.args) != len(function.parameters):
                    raise Declined(f"calls {one.value} with more or fewer arguments than it has parameters")
                for parameter, argument in zip(function.parameters, one.args, strict=True):
                    self._values[parameter].append(argument)
                self._values[function.result] += []

    def writes(self) -> list[Write]:
        found: list[Write] = []
        for one in self._parts:
            if one.op == "=":
                found += self._places(one.args[0])
            elif one.op == "declare":
                found += self._places(read(one.value))
            elif one.op == "call":
                self._check_call(one)
        return [write for write in dict.fromkeys(found) if not self._is_transient(root_of(write.place).value)]

    def _check_call(self, call: Expr) -> None:
        name = library.base_name(call.value)
        if function := self._unit.functions.get(call.value):
            for parameter, argument in zip(function.parameters, call.args, strict=True):
                is_fixed = parameter.type.holds_pointers and not self._is_transient(parameter)
                if is_fixed and not self._is_always(argument, parameter, set()):
                    raise Declined(f"passes another pointer for {parameter.name}")
        elif name in library.ALLOCATING or name == library.BUFFER:
            raise Declined("allocates or frees memory")
        elif name in ON_UNSET_MEMORY - _WITHOUT_WRITES or name == PLACED:
            raise Declined("makes or copies an object that may be uninitialised or misaligned")
        elif not (name in _WITHOUT_WRITES or name.startswith(library.NONDET)):
            raise Declined(f"calls {call.value}, which has no body" if name else "calls through a pointer")

    def _is_always(self, value: Expr, parameter: Variable, seen: set[Variable]) -> bool:
        """Whether it is the parameter, or a plain copy of it."""
        if value.op != "variable" or value.type != parameter.type:
            return False
        variable: Variable = value.value
        if variable is parameter or variable in seen:
            return True
        is_plain = self._is_transient(variable) and variable not in self._escaped and bool(self._values.get(variable))
        return is_plain and all(self._is_always(one, parameter, seen | {variable}) for one in self._values[variable])

    def _places(self, place: Expr) -> list[Write]:
        op, args = place.op, place.args
        if op == "variable":
            return [Write(place, Extent.EXACT)]
        if op == "member":
            return [_part(one, args[0], lambda whole: member(whole, place.value)) for one in self._places(args[0])]
        if op == "index" and args[0].type.kind is Kind.ARRAY and args[0].op in PLACES:
            arrays = self._places(args[0])
            if args[0].op == "member" and (args[0].type.count or 0) <= 1:
                return [one.widened(Extent.OBJECT) for one in arrays]
            if args[1].op != "number" or not 0 <= args[1].value < (args[0].type.count or 0):
                return [one.widened(Extent.WITHIN) for one in arrays]
            return [_part(one, args[0], lambda whole: element(whole, args[1])) for one in arrays]
        if op in ("index", "*p"):
            return self._pointees(args[0], moved=op == "index" and args[1] != FALSE)
        raise Declined("writes to a place that it cannot name")

    def _pointees(self, address: Expr, moved: bool = False) -> list[Write]:
        """`moved` says that the address may be changed by arithmetic before it is used."""
        op, args = address.op, address.args
        if op == "&v" or (address.type.kind is Kind.ARRAY and op in PLACES):
            found = self._places(args[0] if op == "&v" else pointee(address))
            return [one.widened(Extent.OBJECT) if moved else one for one in found]
        if op == "string" or (op == "number" and address.value == 0):
            return []
        if op in ("+", "-") and address.type.is_address:
            return self._pointees(next(one for one in args if one.type.is_address), moved=True)
        if op == "cast" and address.type.is_address:
            return self._pointees(args[0], moved or args[0].type.element != address.type.element)
        if op == "?:":
            return [one for arm in args[1:] for one in self._pointees(arm, moved)]
        if op == "call" and (function := self._unit.functions.get(address.value)):
            return self._of_pointer(function.result, moved)
        if op in PLACES and address.type.kind is Kind.POINTER:
            self._loads += 1
            holders = self._places(address)
            self._loads -= 1
            return [one for holder in holders for one in self._held_by(holder, address, moved)]
        raise Declined("writes through a pointer that it cannot trace")

    def _held_by(self, holder: Write, address: Expr, moved: bool) -> list[Write]:
        root = root_of(holder.place)
        if holder.extent is Extent.EXACT and holder.place.type == address.type:
            if not self._is_transient(root.value):
                return [Write(pointee(holder.place), Extent.OBJECT if moved else Extent.EXACT)]
            if holder.place == root:
                return self._of_pointer(root.value, moved)
        raise Declined("writes through a pointer that it cannot trace")

    def _of_pointer(self, variable: Variable, moved: bool) -> list[Write]:
        if variable in self._escaped or variable not in self._values:
            raise Declined("writes through a pointer that it cannot trace")
        if (variable, moved) in self._following:
            if self._following[variable, moved] != self._loads:
                raise Declined("follows a chain of pointers")
            return []
        self._following[variable, moved] = self._loads
        wanted = variable.type.element
        values = self._values[variable]
        found = [one for value in values for one in self._pointees(value, moved or value.type.element != wanted)]
        del self._following[variable, moved]
        return found


def _part(whole: Write, named: Expr, select: Callable[[Expr], Expr]) -> Write:
    """`named` is how the code names the whole."""
    if whole.extent is not Extent.EXACT:
        return whole
    if whole.place.type != named.type or named.type == UNKNOWN:
        return whole.widened(Extent.OBJECT)
    return Write(select(whole.place), Extent.EXACT)
