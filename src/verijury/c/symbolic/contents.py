"""The bytes of an object, as the log of what was written to it.

A number that is read is congruent to the true one, modulo 2 to the power of its width. Where a read takes part of a
pointer, or straddles writes at offsets that are not known, its value is arbitrary.
"""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple

from verijury.c.frontend.types import Type
from verijury.c.symbolic import terms
from verijury.c.symbolic.pointers import (
    EVERYWHERE,
    FAR,
    NOWHERE,
    Extent,
    Pointer,
    Region,
    Scalar,
    either,
    either_pointer,
    null,
    overlap,
    pointer_to,
    unknown_pointer,
)
from verijury.c.symbolic.terms import FALSE, TRUE, ZERO, Term, all_of, any_of, at_most, below, choice, equal, number

#: A lookup in a table with more entries only keeps the range of their values.
_LONGEST_EXACT_TABLE = 64
_LAST_INSTANCE = 1 << 64


class Sort(NamedTuple):
    """How some bytes are read. A floating-point number counts as its bits."""

    size: int
    is_signed: bool = False
    is_pointer: bool = False

    @property
    def range(self) -> tuple[int, int]:
        count = 1 << 8 * self.size
        return (-count // 2, count // 2 - 1) if self.is_signed else (0, count - 1)

    def arbitrary(self) -> Scalar:
        return unknown_pointer() if self.is_pointer else terms.symbol(*self.range)

    def of_number(self, value: Term) -> Scalar:
        return pointer_to(NOWHERE, terms.wrapped(value, *self.range)) if self.is_pointer else value


BYTE = Sort(1)


class Access(NamedTuple):
    """All of its bytes are known to lie within `extent`."""

    instance: Term
    offset: Term
    sort: Sort
    extent: Extent = EVERYWHERE

    def bytes(self) -> list[Access]:
        return [self._replace(offset=self.offset + index, sort=BYTE) for index in range(self.sort.size)]


class Content(ABC):
    #: Whether every byte is known to have a value.
    is_all_set = True

    def __init__(self) -> None:
        self._values: dict[Access, Scalar] = {}
        self._are_set: dict[Access, Term] = {}
        self._set_runs: dict[Term, Term] = {}
        #: The lengths of the strings in it, by their instances and offsets.
        self.string_lengths: dict[tuple[Term, Term], Term] = {}

    def read(self, access: Access) -> Scalar:
        if access not in self._values:
            self._values[access] = self._read(access)
        return self._values[access]

    def byte(self, instance: Term, offset: Term) -> Term:
        value = self.read(Access(instance, offset, BYTE, (offset.low, offset.high + 1)))
        assert isinstance(value, Term)
        return terms.wrapped(value, *BYTE.range)

    def is_set(self, access: Access) -> Term:
        """A condition under which these bytes have a value. They may have one in other cases too."""
        if self.is_all_set:
            return TRUE
        if access not in self._are_set:
            self._are_set[access] = self._is_set(access)
        return self._are_set[access]

    def set_up_to(self, start: Term) -> Term:
        """An offset up to which all bytes from `start` on have a value, in each instance."""
        if self.is_all_set:
            return number(FAR)
        if start not in self._set_runs:
            self._set_runs[start] = self._set_up_to(start)
        return self._set_runs[start]

    @abstractmethod
    def _read(self, access: Access) -> Scalar: ...

    def _is_set(self, access: Access) -> Term:
        return FALSE

    def _set_up_to(self, start: Term) -> Term:
        return start

    def _read_in_bytes(self, access: Access) -> Scalar:
        value = ZERO
        for index, part in enumerate(access.bytes()):
            byte = self.read(part)
            assert isinstance(byte, Term)
            value += terms.wrapped(byte, *BYTE.range) * (1 << 8 * index)
        return access.sort.of_number(value)


class Arbitrary(Content):
    """Any bytes. With `is_set` false they have no value, as after `malloc`."""

    def __init__(self, *, is_set: bool = True, least_byte: int = 0) -> None:
        super().__init__()
        self.is_all_set = is_set
        self._function = terms.new_bit()
        self.least_byte = least_byte
        #: Each number that was read, for a counterexample.
        self.reads: list[tuple[Access, Term]] = []

    def _read(self, access: Access) -> Scalar:
        sort = access.sort
        # Bytes are always unsigned here, so that a `char` and an `unsigned char` agree on a terminator.
        low, high = (self.least_byte, 255) if sort.size == 1 else sort.range
        value = terms.application(self._function, (access.instance, access.offset), low, high)
        self.reads.append((access, value))
        return sort.of_number(value)


class Repeated(Content):
    def __init__(self, byte: Term) -> None:
        super().__init__()
        self._byte = byte

    def _read(self, access: Access) -> Scalar:
        return access.sort.of_number(self._byte * int.from_bytes(b"\1" * access.sort.size))


class Members(Content):
    """The objects of a family. At each offset of `links` stands a pointer to the start of one of its regions.

    If they are strings, `terminator` gives the offset of that for an instance.
    """

    def __init__(self, links: Mapping[int, Sequence[Region]], terminator: Callable[[Term], Term] | None) -> None:
        super().__init__()
        self._terminator = terminator
        self._links = links
        self._numbers = Arbitrary()
        self._choices = terms.new_bit()

    def _read(self, access: Access) -> Scalar:
        if self._terminator and access.sort.size == 1:
            return either(equal(access.offset, self._terminator(access.instance)), ZERO, self._numbers.read(access))
        regions = self._links.get(access.offset.low) if access.offset.is_number else None
        if not regions or not access.sort.is_pointer:
            return self._numbers.read(access)
        place = (access.instance, access.offset)
        chosen = terms.application(self._choices, place, 0, len(regions) - 1)
        return any_member(regions, chosen, terms.application(self._choices, place, 0, _LAST_INSTANCE))


def any_member(regions: Sequence[Region], chosen: Term, instance: Term | None = None) -> Pointer:
    """A pointer to the start of the region at the index `chosen`."""
    instance = instance or terms.symbol(0, _LAST_INSTANCE)
    *others, pointer = [pointer_to(region, ZERO, instance if region.is_family else ZERO) for region in regions]
    for index, other in enumerate(others):
        pointer = either_pointer(equal(chosen, index), other, pointer)
    return pointer


class Table(Content):
    """An initial value: scalars with their sizes by their offsets, and zeros between them."""

    def __init__(self, cells: Mapping[int, tuple[int, Scalar]], size: int) -> None:
        super().__init__()
        self._cells = cells
        self._size = size
        self._starts = {offset + index: offset for offset, (width, _) in cells.items() for index in range(width)}
        self._lookups = terms.new_bit()

    def _read(self, access: Access) -> Scalar:
        sort = access.sort
        if not self._cells:
            return sort.of_number(ZERO)
        if access.offset.is_number:
            return self._at(access)
        # A read beyond the object fails its own check, so its value does not matter.
        modulus, rest = terms.congruence(access.offset)
        first = max(0, access.offset.low, access.extent[0])
        last = min(self._size - sort.size, access.offset.high, access.extent[1] - sort.size)
        offsets = range(first + (rest - first) % modulus, last + 1, modulus)
        if not offsets or len(offsets) > _LONGEST_EXACT_TABLE**2:
            return sort.arbitrary()
        values = [self.read(Access(ZERO, number(offset), sort)) for offset in offsets]
        if len(values) > _LONGEST_EXACT_TABLE:
            return self._within_the_range_of(values, access)
        result = values[-1]
        for offset, value in zip(offsets[-2::-1], values[-2::-1], strict=True):
            result = either(at_most(access.offset, offset), value, result)
        return result

    def places_of_pointers(self, shift: Term) -> list[Access]:
        pointers = [(offset, size) for offset, (size, value) in self._cells.items() if isinstance(value, Pointer)]
        return [Access(ZERO, shift + offset, Sort(size, is_pointer=True)) for offset, size in pointers]

    def _within_the_range_of(self, values: Sequence[Scalar], access: Access) -> Scalar:
        numbers = [value for value in values if isinstance(value, Term)]
        if len(numbers) < len(values):
            return unknown_pointer()
        low, high = min(value.low for value in numbers), max(value.high for value in numbers)
        return terms.application(self._lookups, (access.offset, number(access.sort.size)), low, high)

    def _at(self, access: Access) -> Scalar:
        offset, sort = access.offset.low, access.sort
        starts = {self._starts.get(offset + index) for index in range(sort.size)}
        if starts == {None}:
            return null() if sort.is_pointer else ZERO
        start = starts.pop()
        if starts or start is None:
            return self._read_in_bytes(access)
        size, value = self._cells[start]
        return _part_of(value, size, offset - start, sort)


def _part_of(value: Scalar, size: int, start: int, sort: Sort) -> Scalar:
    """What is read from within a value of that size. The machine is little-endian."""
    if isinstance(value, Pointer):
        return value if sort.is_pointer and size == sort.size else sort.arbitrary()
    return sort.of_number(terms.quotient(value, number(1 << 8 * start)))


class Write(Content):
    """One scalar. At the head of a loop, where it stands for what the loop leaves there, it may have no value."""

    def __init__(
        self, older: Content, place: Access, value: Scalar, has_value: Term = TRUE, *, window: Extent = EVERYWHERE
    ) -> None:
        super().__init__()
        self.window = window
        self.older = older
        self.place = place
        self.value = value
        self.has_value = has_value
        self.is_all_set = older.is_all_set and has_value is TRUE

    def _distances(self, access: Access) -> range:
        """The distances from this write at which the access may begin, if it overlaps."""
        if not overlap(access.extent, self.place.extent):
            return range(0)
        distance = access.offset - self.place.offset
        first = max(distance.low, 1 - access.sort.size)
        last = min(distance.high, self.place.sort.size - 1)
        modulus, rest = terms.congruence(distance)
        return range(first + (rest - first) % modulus, last + 1, modulus) if modulus else range(first, last + 1)

    def _is_at(self, access: Access, first: int, last: int) -> Term:
        distance = access.offset - self.place.offset
        is_there = equal(distance, first) if first == last else terms.between(first, distance, last)
        return all_of(equal(access.instance, self.place.instance), is_there)

    def _read(self, access: Access) -> Scalar:
        distances = self._distances(access)
        if not distances:
            return self.older.read(access)
        sort, size = access.sort, self.place.sort.size
        is_hit = self._is_at(access, distances[0], distances[-1])
        if len(distances) == 1 and 0 <= distances[0] <= size - sort.size:
            value = _part_of(self.value, size, distances[0], sort)
        elif is_hit is TRUE and sort.size > 1:
            return self._read_in_bytes(access)
        else:
            value = sort.arbitrary()
        return value if is_hit is TRUE else either(is_hit, value, self.older.read(access))

    def _is_set(self, access: Access) -> Term:
        distances = self._distances(access)
        if not distances:
            return self.older.is_set(access)
        is_hit = self._is_at(access, distances[0], distances[-1])
        is_within = self._is_at(access, 0, self.place.sort.size - access.sort.size)
        if is_within is TRUE:
            return self.has_value
        if is_hit is TRUE and access.sort.size > 1:
            return all_of(*map(self.is_set, access.bytes()))
        return all_of(terms.implies(is_hit, self.has_value), any_of(is_within, self.older.is_set(access)))

    def _set_up_to(self, start: Term) -> Term:
        place = self.place
        return _extended(self.older, start, place.instance, place.offset, number(place.sort.size), self.has_value)


class Echo(Write):
    """It changes nothing, and only gives a name to the byte that is there."""

    def _is_set(self, access: Access) -> Term:
        return self.older.is_set(access)

    def _set_up_to(self, start: Term) -> Term:
        return self.older.set_up_to(start)


def _extended(older: Content, start: Term, instance: Term, offset: Term, length: Term, is_set: Term) -> Term:
    """`set_up_to` after a write of these bytes."""
    end = older.set_up_to(start)
    # A write to one object of a family tells nothing of the others.
    longer = terms.greatest(end, offset + length) if instance is ZERO else end
    shorter = choice(at_most(offset + length, start), end, terms.greatest(start, offset))
    return choice(at_most(offset, end), choice(is_set, longer, shorter), end)


class Slice(NamedTuple):
    """The bytes of some content from an offset on. The value of a struct or array is one."""

    content: Content
    instance: Term = ZERO
    offset: Term = ZERO

    def is_set(self, length: Term) -> Term:
        return any_of(at_most(length, 0), at_most(self.offset + length, self.content.set_up_to(self.offset)))


class Copy(Content):
    """`length` bytes from `source`."""

    def __init__(
        self,
        older: Content,
        instance: Term,
        offset: Term,
        length: Term,
        source: Slice,
        window: Extent = EVERYWHERE,
        type: Type | None = None,
    ) -> None:
        super().__init__()
        self.window = window
        self.older = older
        self.instance = instance
        self.offset = offset
        self.length = length
        self.source = source
        self.extent = max(window[0], offset.low), min(window[1], offset.high + length.high)
        #: The type of the struct that is assigned.
        self.type = type
        self.is_all_set = older.is_all_set and source.content.is_all_set

    def _position(self, access: Access) -> tuple[Term, Term]:
        """The conditions that the access lies within these bytes, and that it touches any."""
        if not overlap(access.extent, self.extent):
            return FALSE, FALSE
        is_same = equal(access.instance, self.instance)
        distance = access.offset - self.offset
        size = access.sort.size
        is_within = all_of(is_same, at_most(0, distance), at_most(distance + size, self.length))
        if all(part % size == 0 for term in (distance, self.length) for part in terms.congruence(term)):
            return is_within, is_within
        return is_within, all_of(is_same, below(0, self.length), below(-size, distance), below(distance, self.length))

    def _in_the_source(self, access: Access) -> Access:
        offset = access.offset - self.offset + self.source.offset
        return Access(self.source.instance, offset, access.sort, (offset.low, offset.high + access.sort.size))

    def _read(self, access: Access) -> Scalar:
        is_within, touches = self._position(access)
        if touches is FALSE:
            return self.older.read(access)
        if is_within is TRUE:
            return self.source.content.read(self._in_the_source(access))
        if touches is TRUE and is_within is FALSE:
            return self._read_in_bytes(access)
        value = self.older.read(access)
        if touches is not is_within:
            value = either(touches, access.sort.arbitrary(), value)
        return either(is_within, self.source.content.read(self._in_the_source(access)), value)

    def _is_set(self, access: Access) -> Term:
        is_within, touches = self._position(access)
        if touches is FALSE:
            return self.older.is_set(access)
        if touches is TRUE and is_within is FALSE:
            return all_of(*map(self.is_set, access.bytes()))
        is_copy_set = self.source.content.is_set(self._in_the_source(access))
        if is_within is TRUE:
            return is_copy_set
        return all_of(terms.implies(touches, is_copy_set), any_of(is_within, self.older.is_set(access)))

    def _set_up_to(self, start: Term) -> Term:
        return _extended(self.older, start, self.instance, self.offset, self.length, self.source.is_set(self.length))


class Choice(Content):
    def __init__(self, condition: Term, then: Content, otherwise: Content) -> None:
        super().__init__()
        self.condition = condition
        self.then = then
        self.otherwise = otherwise
        self.is_all_set = then.is_all_set and otherwise.is_all_set

    def _read(self, access: Access) -> Scalar:
        return either(self.condition, self.then.read(access), self.otherwise.read(access))

    def _is_set(self, access: Access) -> Term:
        return choice(self.condition, self.then.is_set(access), self.otherwise.is_set(access))

    def _set_up_to(self, start: Term) -> Term:
        return choice(self.condition, self.then.set_up_to(start), self.otherwise.set_up_to(start))


def either_content(condition: Term, then: Content, otherwise: Content) -> Content:
    if condition is TRUE or then is otherwise:
        return then
    return otherwise if condition is FALSE else Choice(condition, then, otherwise)


class Havoc(Content):
    """What a loop leaves within `extent`: any bytes, of which those from its start up to `filled` have a value.

    If it `keeps_values`, a byte that had a value before still has one.
    """

    def __init__(self, older: Content, extent: Extent, filled: Term, *, keeps_values: bool) -> None:
        super().__init__()
        self.older = older
        self.extent = extent
        self.keeps_values = keeps_values
        self.is_all_set = older.is_all_set and keeps_values
        self._start = max(extent[0], 0)
        self._filled = filled
        self._bytes = Arbitrary()

    def _touches(self, access: Access) -> Term:
        if not overlap(access.extent, self.extent):
            return FALSE
        if self.extent[0] <= access.extent[0] and access.extent[1] <= self.extent[1]:
            return TRUE
        return all_of(below(self.extent[0], access.offset + access.sort.size), below(access.offset, self.extent[1]))

    def _read(self, access: Access) -> Scalar:
        touches = self._touches(access)
        if touches is FALSE:
            return self.older.read(access)
        value = self._bytes.read(access)
        return value if touches is TRUE else either(touches, value, self.older.read(access))

    def _is_set(self, access: Access) -> Term:
        is_kept = TRUE if self.keeps_values else terms.negation(self._touches(access))
        is_filled = all_of(at_most(self._start, access.offset), at_most(access.offset + access.sort.size, self._filled))
        return any_of(is_filled, all_of(is_kept, self.older.is_set(access)))

    def _set_up_to(self, start: Term) -> Term:
        kept = self.older.set_up_to(start)
        if not self.keeps_values:
            kept = choice(
                at_most(self.extent[1], start), kept, terms.greatest(start, terms.least(kept, number(self._start)))
            )
        return choice(at_most(self._start, kept), terms.greatest(kept, self._filled), kept)
