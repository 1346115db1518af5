"""The statements that make an arbitrary value of any type, each with a way to read it back from a run's inputs.

Only what the code can read is made. The rest of a new object is arbitrary for a prover as it is.
"""

from __future__ import annotations

from collections.abc import Callable, Mapping
from typing import Protocol

from verijury.c.frontend.declared import Part, Sort, Spelled
from verijury.c.harness.buffers import Buffers
from verijury.c.harness.draft import BYTE
from verijury.c.harness.lengths import Length, Neighbours, Shape, length_of, size_in_bytes
from verijury.c.harness.links import Links
from verijury.c.harness.places import Place, among, names_in, variable
from verijury.c.harness.pointees import element_of, given_length, length_for
from verijury.c.harness.reading import UNKNOWN_VALUE, Reader, Reading, always, as_list
from verijury.c.harness.record import Buffer
from verijury.c.harness.scope import Scope, Slot
from verijury.c.harness.survey.records import FOLLOWED, Handling, Static, Use, member_key
from verijury.c.harness.types import (
    FILE,
    RECORDS,
    bare,
    declared,
    has_pointers,
    inner,
    is_byte,
    is_character,
    is_constant,
    is_integer,
    is_opaque,
    is_open_array,
    is_plain,
    records_in,
    sort_of,
)
from verijury.c.symbolic.protocol import Role
from verijury.core.evidence import Argument

#: An array of pointers, of rows or of structs with pointers is written out up to this length.
_FEW_ELEMENTS = 4
_ANYTHING = "{...}"


class Callbacks(Protocol):
    def __call__(self, slot: Slot, function: Spelled, /) -> str:
        """The function of the harness that stands for a callback."""


class Constructors(Protocol):
    def __call__(self, scope: Scope, place: Place, element: Spelled, /) -> Reader | None:
        """Points the place to an object from the library's own functions, if its type has such."""


class Values:
    """Call `finish` when all values of a call are made."""

    def __init__(self, scope: Scope, callbacks: Callbacks, constructors: Constructors | None = None) -> None:
        self.scope = scope
        self._draft = scope.draft
        self._function = scope.function
        self._callbacks = callbacks
        self._constructors = constructors
        self._buffers = Buffers(scope)
        self._links = Links(scope, lambda other, place, record: Values(other, callbacks)._record(place, record))
        #: The C for the length of each buffer, by that for its pointer.
        self._counts: dict[str, str] = {}

    def finish(self) -> None:
        self._links.finish()

    def static_variable(self, static: Static) -> Reader:
        assert static.type
        with self.scope.in_a_static_variable(True):
            return self.value(variable(static.name), static.type, static.handling)

    # Parameters and members

    def group(
        self, neighbours: Neighbours, places: Mapping[Part, Place], record: Spelled | None = None
    ) -> Callable[[Reading], list[Argument]]:
        """Parameters, or the members of a `record`. A length must be known before its buffer is made."""
        slots = {part: self._slot(part, places[part], neighbours, record) for part in neighbours.parts}
        wanted = [part for part in neighbours.parts if self._is_wanted(part, neighbours)]
        pointers = [part for part in wanted if sort_of(part.type) is Sort.POINTER]
        lengths = {part: length_for(slots[part], part, neighbours, self._draft) for part in pointers}
        in_lengths = names_in(" ".join(length.expression for length in lengths.values()))
        readers = {
            part: self.value(places[part], part.type, slots[part].handling, part.width)
            for part in neighbours.parts
            if part not in lengths and (part in wanted or part.name in in_lengths) and not is_open_array(part.type)
        }
        names_of_pointers = {part.name for part in pointers}
        for part in sorted(pointers, key=lambda part: bool(names_in(lengths[part].expression) & names_of_pointers)):
            readers[part] = self._pointer(slots[part], _at_places(lengths[part], neighbours, places))

        def read(reading: Reading) -> list[Argument]:
            # In the order in which they were made, so that a length is read before its buffer.
            values = {part: reader(reading) for part, reader in readers.items()}
            return [Argument(part.name, values[part]) for part in neighbours.parts if part in values]

        return read

    def _slot(self, part: Part, place: Place, neighbours: Neighbours, record: Spelled | None) -> Slot:
        slot = Slot(place, part.type, part.name, neighbours.handlings[part])
        if record is None:
            return slot._replace(
                has_a_size=sort_of(part.type) is Sort.POINTER and bool(size_in_bytes(part, neighbours))
            )
        return slot._replace(key=member_key(record.size, part.name), is_the_librarys=self.scope.is_the_librarys(record))

    def _is_wanted(self, part: Part, neighbours: Neighbours) -> bool:
        draft = self._draft
        if neighbours.are_parameters or not part.name or Use.NEEDED in neighbours.uses(part):
            return True
        # Code may read a member without naming it, as by `memcpy`. In a static variable it has a value already.
        if self.scope.is_in_a_static_variable and not has_pointers(part.type):
            return True
        # A struct that is freed may be all that leads to the blocks behind its pointers.
        if draft.terms.minds_leaks and draft.survey.frees and sort_of(part.type) is Sort.POINTER:
            draft.doubts_about_leaks.append(f"the caller may still have a pointer to what {part.name} points to")
            return True
        return part.name in draft.terms.names

    # Values

    def value(self, place: Place, type: Spelled, handling: Handling, width: int | None = None) -> Reader:
        """Only a bit-field has a `width`. A pointer that gets here has no neighbours, as in an array."""
        bare_type = bare(type)
        if bare_type.sort is Sort.ARRAY:
            return self._array(place, inner(type), bare_type.count or 0, handling)
        if bare_type.sort is Sort.POINTER:
            part = Part(place.last_name, type)
            slot = Slot(place, type, part.name, handling)
            alone = Neighbours([part], {part: handling}, are_parameters=False)
            return self._pointer(slot, length_for(slot, part, alone, self._draft))
        if is_constant(type) and declared(type) in ("struct", "union"):
            return self._gap(place, "a constant of a type without a name")
        # A bit-field has no address.
        place = place.writable(type) if width is None else place
        return self._record(place, bare_type) if bare_type.sort in RECORDS else self._number(place, bare_type, width)

    def _number(self, place: Place, type: Spelled, width: int | None) -> Reader:
        call = self._draft.input_call(type)
        if call is None:
            return self._gap(place, f"of type {type.name}")
        line = self._draft.number_lines[place.shown] = self._function.add(f"{place.written} = {call};")
        if type.sort is not Sort.FLOAT and width is None:
            self.scope.choose(line, Role.VALUE, place)
        # Of several constants with one value, the first stands for all.
        constants = {value % 2**32: name for name, value in reversed(type.constants.items())}
        if constants and self._draft.scenario.is_tame:
            choices = (f"{place.written} == {name}" for name in reversed(constants.values()))
            self._draft.assume(self._function, " || ".join(choices))
        return lambda reading: reading.number(line, place.shown, width, constants)

    def _record(self, place: Place, record: Spelled) -> Reader:
        self._note_if_it_is_the_librarys(record)
        neighbours = self._draft.members_of(record)
        return (
            self._union(place, record, neighbours)
            if record.sort is Sort.UNION
            else self._members(place, record, neighbours)
        )

    def _note_if_it_is_the_librarys(self, record: Spelled) -> None:
        if self.scope.is_the_librarys(record) and self.scope.group is not None:
            name = declared(record) if record.name else "struct"
            self._draft.doubts.append(f"the harness fills in a {name}, which the library makes itself")

    def _members(self, place: Place, record: Spelled, neighbours: Neighbours) -> Reader:
        self.scope.enclosing.append((record, place))
        read = self.group(neighbours, {part: place.member(part.name) for part in neighbours.parts}, record)
        self.scope.enclosing.pop()
        return lambda reading: "{" + ", ".join(filter(None, map(_designated, read(reading)))) + "}"

    def _union(self, place: Place, union: Spelled, neighbours: Neighbours) -> Reader:
        """Without a pointer it holds any bytes. Otherwise it holds any one of the pointers that the code reads."""
        wanted = [part for part in union.parts if self._is_wanted(part, neighbours)]
        with_pointers = [part for part in wanted if has_pointers(part.type)]
        if not with_pointers and len(wanted) > 1 and union.parts[0].name:
            start = Place(place.shown, f"((unsigned char *) &{place.member(union.parts[0].name).written})")
            return self._buffers.filled(start, BYTE, str(union.size))
        if len(wanted) > 1:
            self._draft.doubts.append(f"the harness does not know which member of {place.shown} is in use")
        if with_pointers and len(wanted) > len(with_pointers):
            self.scope.state(f"{place.shown} holds valid pointers whenever the code follows them")
        members = with_pointers or wanted[:1]
        if len(members) <= 1:
            return self._members(place, union, neighbours._replace(parts=members))
        chosen = self._draft.new_name(self._function, "member")
        line = self._function.add(f"unsigned long {chosen} = {self._draft.any_count()} % {len(members)};")
        readers = []
        for index, member in enumerate(members):
            with self.scope.conditional(f"if ({chosen} == {index})"):
                readers.append(self._members(place, union, neighbours._replace(parts=[member])))
        return lambda reading: readers[reading.choice(line) % len(readers)](reading)

    # Arrays

    def _array(self, place: Place, element: Spelled, count: int, handling: Handling) -> Reader:
        read = self._elements(place, element, str(count), handling)
        records = [record for record, _ in self.scope.enclosing]
        is_the_callers = bool(records) and not any(map(self.scope.is_the_librarys, records))
        if is_the_callers and is_character(element) and Use.READ_AS_STRING | Use.WALKED in handling.uses:
            if member_key(records[-1].size, place.last_name) in self._draft.survey.written_members:
                self._draft.doubts_about_memory.append(f"the library may always terminate {place.shown}")
            else:
                self._function.add(f"((char *) {place.written})[{count - 1}] = 0;")
                self.scope.state(f"{place.shown} holds a string")
        return read

    def _elements(self, place: Place, element: Spelled, count: str, handling: Handling) -> Reader:
        sort = sort_of(element)
        are_few = count.isdecimal() and int(count) <= _FEW_ELEMENTS
        is_data = (
            sort in (Sort.ENUM, Sort.BOOL)
            or is_plain(element)
            or (sort in RECORDS and not self._has_followed_pointers(element))
        )
        if is_data and not (are_few and sort is Sort.ARRAY):
            return self._data(place, element, count, handling)
        handling = handling if sort is Sort.ARRAY else handling.pointee or Handling()
        if sort is Sort.POINTER and not handling.uses:
            return always(_ANYTHING)
        if are_few:
            readers = [self.value(place.element(str(index)), element, handling) for index in range(int(count))]
            return lambda reading: as_list([reader(reading) for reader in readers])
        if count.isdecimal():
            self._draft.loops = max(self._draft.loops, int(count))
        elif not self._draft.terms.max_length:
            self._draft.bound(self._function, count)
        index = self._draft.new_name(self._function, "i")
        with self.scope.conditional(f"for (unsigned long {index} = 0; {index} < {count}; {index}++)"):
            read = self.value(place.element(index), element, handling)
        return lambda reading: as_list([read(reading) for _ in range(reading.value_of(count) or 0)])

    def _data(self, place: Place, element: Spelled, count: str, handling: Handling) -> Reader:
        is_in_an_object = bool(self.scope.enclosing) or self.scope.is_in_a_static_variable
        if not (
            handling.uses & (Use.READ | Use.HANDED) or sort_of(element) in (*RECORDS, Sort.ARRAY) or is_in_an_object
        ):
            return always(_ANYTHING)
        if self._has_few_values(element):
            self._draft.doubts.append(f"the elements of {place.shown} may be values that their type does not have")
        for record in records_in(element)[:1]:
            self._note_if_it_is_the_librarys(record)
        return self._buffers.filled(place, element, count)

    def _has_few_values(self, type: Spelled) -> bool:
        """Whether the code reads an enumeration in it, or a `bool` that gets any byte."""
        if sort_of(type) is Sort.ARRAY:
            return sort_of(inner(type)) is Sort.BOOL or self._has_few_values(inner(type))
        members = self._draft.members_of(bare(type))
        read = (
            [part.type for part in members.parts if Use.NEEDED in members.uses(part)]
            if sort_of(type) in RECORDS
            else []
        )
        return sort_of(type) is Sort.ENUM or any(
            sort_of(member) is Sort.BOOL or self._has_few_values(member) for member in read
        )

    def _has_followed_pointers(self, record: Spelled) -> bool:
        for members in map(self._draft.members_of, records_in(record)):
            pointers = [part for part in members.parts if has_pointers(part.type)]
            if any(
                members.uses(part) & (FOLLOWED | Use.CALLED) and sort_of(part.type) not in RECORDS for part in pointers
            ):
                return True
        return False

    # Pointers

    def _pointer(self, slot: Slot, length: Length) -> Reader:
        slot = slot._replace(place=slot.place.writable(slot.type))
        element = element_of(slot)
        if sort_of(element) in RECORDS and self._links.is_a_link(slot, bare(element), length):
            return self._links.link(slot, element)
        if length.shape in (Shape.START, Shape.WITHIN, Shape.END):
            return self._of_a_range(slot, element, length)
        if not self.scope.may_be_null(slot):
            return self._valid_pointer(slot, element, length)
        place = slot.place
        self.scope.state(f"{place.shown} may be null")
        count = length.expression if length.shape is Shape.COUNTED and not length.expression.isdecimal() else ""
        # A null pointer is valid only for the length 0, so a realistic harness passes it with no other.
        is_null_only_if_empty = bool(count) and self._draft.scenario.is_tame
        self._function.add(f"{place.written} = 0;")
        condition = f"!{self._draft.any_truth()}" + (f" || {count} != 0" if is_null_only_if_empty else "")
        with self._function.block(f"if ({condition})") as line:
            self.scope.guards.append(place.written)
            read_target = self._valid_pointer(slot, element, length)
            self.scope.guards.pop()
        self.scope.choose(line, Role.NULL, place, partner=count)

        def read(reading: Reading) -> str:
            has_elements = bool(count) and reading.value_of(count) != 0
            if not reading.is_true(line) or (is_null_only_if_empty and has_elements):
                return read_target(reading)
            if has_elements:
                reading.guesses.append(f"{place.shown} is null although {count} is not 0")
            if not self.scope.is_meant_to_be_null(slot):
                reading.guesses.append(f"{place.shown} is null")
            return "NULL"

        return read

    def _of_a_range(self, slot: Slot, element: Spelled, length: Length) -> Reader:
        is_a_cursor = (
            length.shape is not Shape.END and sort_of(element) is Sort.POINTER and Use.INDEXED not in slot.uses
        )
        if is_a_cursor:
            self._function.add(f"{slot.place.written} = {self._buffers.allocation(element, slot.place)};")
            place = self._typed(slot, element).target()
            read = self._pointer(Slot(place, element, slot.name, slot.handling.pointee or Handling()), length)
            return lambda reading: f"&{read(reading)}"
        if length.shape is Shape.START:
            return self._valid_pointer(slot, element, length)
        count = self._counts.get(length.expression) or self._counts.get(length.expression.strip("()"))
        if count is None:
            return self._gap(slot.place, f"in the range of {length.expression}, whose length is not known")
        return self._buffers.in_a_range(slot.place, slot.name, length, count)

    def _valid_pointer(self, slot: Slot, element: Spelled, length: Length) -> Reader:
        place, target = slot.place, bare(element)
        if target.sort is Sort.FUNCTION:
            callback = self._callbacks(slot, target)
            self._function.add(f"{place.written} = {callback};")
            return always(callback)
        if target.name == FILE:
            self._draft.code.declare(f"extern struct {FILE} *stdout, *stderr;")
            self._function.add(f"{place.written} = {self._draft.any_truth()} ? stdout : stderr;")
            self.scope.state(f"{place.shown} is an open stream")
            return always("a stream")
        if target.name == "__va_list_tag":
            return self._gap(place, "a va_list")
        is_an_argument = length.shape is Shape.ONE and not slot.key
        if is_an_argument and self._constructors and (read := self._constructors(self.scope, place, element)):
            return read
        self._draft.followed_pointers += bool(slot.uses & (FOLLOWED & ~Use.INDEXED))
        if Use.BEHIND in slot.uses:
            self._draft.doubts_about_memory.append(f"the code expects something before where {place.shown} points")
        with self.scope.in_a_static_variable(False):
            read = self._allocated(slot, element, length)
        if slot.key in self._draft.survey.dangling_members:
            self._draft.code.declare("void free(void *);")
            self._function.add(f"if ({self._draft.any_truth()}) free((void *) {place.written});")
        return read

    def _typed(self, slot: Slot, element: Spelled) -> Place:
        """The pointer as one through which its elements can be written. The harness's own have no `const`."""
        is_as_declared = element is inner(slot.type)
        if is_as_declared and (not is_constant(element) or slot.place.written in self._function.names):
            return slot.place
        return slot.place.as_pointer_to(element, for_the_user=not is_as_declared)

    def _allocated(self, slot: Slot, element: Spelled, length: Length) -> Reader:
        is_untyped = sort_of(element) is Sort.VOID or is_opaque(bare(element)) or is_open_array(element)
        if is_untyped and None in slot.handling.casts:
            self._draft.doubts.append(f"the harness does not know what {slot.place.shown} points to")
        if is_open_array(element):
            self._draft.doubts.append(f"the rows of {slot.place.shown} have a length that the harness does not know")
        if is_untyped:
            is_unknown = sort_of(element) is not Sort.VOID or (length.shape is Shape.ONE and not length.is_given)
            element, length = BYTE, Length(Shape.UNKNOWN) if is_unknown else length
        place, typed = slot.place, self._typed(slot, element)
        if length.shape is Shape.STRING:
            return self._buffers.string(slot, typed, element, length)
        if length.shape is Shape.ONE:
            return self._one_element(slot, typed, element)
        count, read_count = self._buffers.count(slot, element, length)
        self._counts[place.shown] = count
        is_known = length.shape is not Shape.UNKNOWN
        # A `void *` without a length beside it is more likely an object of the caller's than a buffer.
        is_a_struct = any(cast and sort_of(cast) in RECORDS for cast in slot.handling.casts)
        is_aligned = not is_byte(element) or (is_untyped and (is_a_struct or not is_known)) or Use.FREED in slot.uses
        allocation = self._buffers.allocation(element, typed, count, is_aligned=is_aligned)
        line = self._function.add(f"{place.written} = {allocation};")
        convention = length.expression if length.shape is Shape.COUNTED and not length.is_given else ""
        blames = is_known and length.blames_reads, is_known and length.blames_writes
        self._draft.buffers.append(Buffer(line, place.path, *blames, convention, bare(element).size or 1))
        read_elements = self._elements(typed, element, count, slot.handling)

        def read(reading: Reading) -> str:
            known, elements = read_count(reading), read_elements(reading)
            if (
                length.shape is Shape.COUNTED
                and not length.is_sign_tested
                and reading.numbers.get(length.expression, 0) < 0
            ):
                reading.guesses.append(f"the length {length.expression} is negative")
            return f"{{... {known} elements}}" if elements == _ANYTHING and known else elements

        return read

    def _one_element(self, slot: Slot, typed: Place, element: Spelled) -> Reader:
        self.scope.state(f"{slot.place.shown} points to one element")
        if flexible := self._flexible_member(bare(element)):
            return self._with_a_flexible_member(slot, typed, element, flexible)
        line = self._function.add(f"{slot.place.written} = {self._buffers.allocation(element, typed)};")
        is_certain = Use.DEREFERENCED in slot.uses and (not slot.handling.casts or element is not inner(slot.type))
        self._draft.buffers.append(Buffer(line, slot.place.path, is_certain, is_certain))
        handling = slot.handling if sort_of(element) is Sort.ARRAY else slot.handling.pointee or Handling()
        is_used = Use.READ in slot.uses and bool(handling.uses & (FOLLOWED | Use.NULL_TESTED | Use.CALLED))
        if sort_of(element) is Sort.POINTER and not is_used:
            return always(_ANYTHING)
        read = self.value(typed.target(), element, handling)
        return lambda reading: _pointer_to(read(reading))

    def _flexible_member(self, record: Spelled) -> Part | None:
        """Old C gives such a member one element."""
        last = record.parts[-1] if record.sort is Sort.STRUCT and record.parts else None
        if last is None or sort_of(last.type) is not Sort.ARRAY or (bare(last.type).count or 0) > 1:
            return None
        return last if Use.INDEXED in self._draft.members_of(record).uses(last) else None

    def _with_a_flexible_member(self, slot: Slot, typed: Place, element: Spelled, flexible: Part) -> Reader:
        """Its length is chosen first, and then given to the member that holds it by convention."""
        draft, record, item = self._draft, bare(element), inner(flexible.type)
        members, place = draft.members_of(record), typed.target().member(flexible.name)
        draft.pointers.append(place.path)
        # The size beside it may be all that has arrived, whatever the struct itself says.
        draft.is_exhaustive &= not slot.has_a_size
        length = given_length(place, draft) or length_of(flexible, item, members)
        holder = next((part for part in record.parts if part.name == length.expression), None)
        counter = typed.target().member(holder.name) if holder else None
        is_by_convention = length.is_given or not self.scope.is_the_librarys(record)
        is_known = length.shape is Shape.COUNTED and is_by_convention and bool(holder or length.expression.isdecimal())
        if not is_known:
            length = Length(Shape.UNKNOWN, counter.shown if counter else "", blames_reads=False, blames_writes=False)
        own = Slot(place, flexible.type, flexible.name, members.handlings[flexible], is_the_librarys=True)
        count, read_count = self._buffers.count(own, item, Length(Shape.START) if is_known and holder else length)
        size = f"sizeof({declared(element)}) + {count} * sizeof({declared(item)})"
        line = self._function.add(f"{slot.place.written} = {self._buffers.allocator()}({size});")
        draft.has_free_lengths = True
        draft.buffers.append(Buffer(line, place.path, length.blames_reads, length.blames_writes))
        self._note_if_it_is_the_librarys(record)
        others = [part for part in record.parts if part is not flexible and not (is_known and part is holder)]
        read_members = self._members(typed.target(), record, members._replace(parts=others))
        if is_known and counter:
            self._function.add(f"{counter.written} = {count};")
            draft.assume(self._function, f"{counter.written} == {count}")
            self.scope.state(f"{place.shown} has {counter.shown} elements")
        read_elements = self._elements(place, item, count, own.handling)

        def read(reading: Reading) -> str:
            known = read_count(reading)
            given = f".{holder.name} = {known}" if is_known and holder else ""
            parts = [read_members(reading)[1:-1], given, f".{flexible.name} = {read_elements(reading)}"]
            return "&{" + ", ".join(filter(None, parts)) + "}"

        return read

    def _gap(self, place: Place, what: str) -> Reader:
        self._function.add(f'#error "Give {place.path} a value: it is {what}"')
        self._draft.gaps.append(f"{place.path} is {what}")
        return always(UNKNOWN_VALUE)


def _at_places(length: Length, neighbours: Neighbours, places: Mapping[Part, Place]) -> Length:
    """With the C for each neighbour that it names."""
    named = [part for part in neighbours.parts if part.name in names_in(length.expression) and is_integer(part.type)]
    counts = [part for part in named if part.name == length.expression]
    return length._replace(
        expression=among(length.expression, {part.name: place for part, place in places.items()}),
        factors=tuple(places[part].shown for part in named if part.name != length.expression),
        may_be_negative=not length.is_given and any(bare(part.type).is_signed for part in counts),
        is_sign_tested=any(Use.SIGN_TESTED in neighbours.uses(part) for part in counts),
    )


def _designated(member: Argument) -> str:
    """The members of an anonymous struct or union lose their braces."""
    return f".{member.name} = {member.value}" if member.name else member.value[1:-1]


def _pointer_to(value: str) -> str:
    return f"&{value}" if value.startswith("{") else as_list([value])
