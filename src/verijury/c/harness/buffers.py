"""The statements that allocate a block, choose its length, and give it any numbers or characters."""

from verijury.c.analysis.library import BUFFER, BYTES
from verijury.c.frontend.declared import Spelled
from verijury.c.harness.draft import BYTE
from verijury.c.harness.lengths import Length, Shape
from verijury.c.harness.places import Place, parenthesised
from verijury.c.harness.reading import Reader, Reading, always, as_list, as_string
from verijury.c.harness.record import Buffer
from verijury.c.harness.scope import Scope, Slot
from verijury.c.harness.survey.records import FOLLOWED, Use
from verijury.c.harness.types import bare, declared, is_constant, is_plain
from verijury.c.symbolic.protocol import Role

#: A realistic harness gives so many numbers, or so many structs, to a buffer whose length it does not know.
_GENEROUS_LENGTH = 256
_FEW_STRUCTS = 4
#: Two numbers up to this have a product that does not wrap.
_LARGEST_FACTOR = "0xffffffff"


class Buffers:
    def __init__(self, scope: Scope) -> None:
        self._scope = scope
        self._draft = scope.draft
        self._function = scope.function

    def allocator(self, *, is_aligned: bool = True) -> str:
        """Only a buffer of bytes may have any alignment."""
        allocate = BUFFER if is_aligned else BYTES
        self._draft.code.declare(f"void *{allocate}(unsigned long size);")
        return allocate

    def allocation(self, element: Spelled, pointer: Place, count: str = "", *, is_aligned: bool = True) -> str:
        has_a_name = declared(element) not in ("struct", "union")
        size = f"sizeof({declared(element)})" if has_a_name else f"sizeof(*{pointer.written})"
        return f"{self.allocator(is_aligned=is_aligned)}({f'{parenthesised(count)} * ' if count else ''}{size})"

    def count(self, slot: Slot, element: Spelled, length: Length) -> tuple[str, Reader]:
        """The C for the number of elements, and its reader if that is an input of its own."""
        if length.shape is Shape.COUNTED:
            self._scope.state(f"{slot.place.shown} points to {length.expression} elements")
            return self._given_count(element, length), always("")
        if length.shape is Shape.UNKNOWN and self._draft.scenario.is_tame:
            return str(_GENEROUS_LENGTH if is_plain(element) else _FEW_STRUCTS), always("")
        count = self._draft.new_name(self._function, f"length_of_{slot.name or 'buffer'}")
        line = self._draft.number_lines[count] = self._function.add(
            f"unsigned long {count} = {self._draft.any_count()};"
        )
        if length.shape is Shape.UNKNOWN:
            self._scope.choose(line, Role.LENGTH, slot.place, slot.place.path, partner=length.expression)
            if not slot.is_the_librarys:
                self._draft.assume(self._function, f"{count} >= 1")
            if slot.uses & FOLLOWED:
                elements = "any number of elements" if slot.is_the_librarys else "at least one element"
                self._scope.state(f"{slot.place.shown} points to {elements}")
        self._limit(count, element, is_indexed=length.shape is not Shape.UNKNOWN or Use.INDEXED in slot.uses)
        return count, lambda reading: reading.number(line, count)

    def _given_count(self, element: Spelled, length: Length) -> str:
        count = length.expression
        if count.isdecimal():
            return count
        # The length is meant as a whole number, so none of its parts may be large enough to make it wrap.
        for factor in length.factors:
            largest = self._draft.largest_object if len(length.factors) == 1 else _LARGEST_FACTOR
            self._draft.assume(self._function, f"(unsigned long long) {factor} <= {largest}")
            if count.count(factor) == 1:
                count = count.replace(factor, f"(unsigned long long) {factor}")
        if length.may_be_negative and (length.is_sign_tested or not self._draft.scenario.is_tame):
            count = f"({count} < 0 ? 0 : {count})"
        self._limit(count, element)
        return count

    def _limit(self, count: str, element: Spelled, *, is_indexed: bool = True, is_of_a_string: bool = False) -> None:
        """Where no loop can depend on a length, it is free for every prover."""
        draft = self._draft
        draft.counts.append(count)
        size = bare(element).size or 1
        most = draft.terms.max_length if is_indexed else None
        largest = most or (draft.largest_object if size == 1 else f"{draft.largest_object} / {size}")
        draft.assume(self._function, f"(unsigned long long) {parenthesised(count)} <= {largest}")
        if most:
            draft.loops = max(draft.loops, most)
            self._scope.state(f"no buffer or string is longer than {most}")
        elif is_indexed and (is_of_a_string or draft.survey.has_loops or draft.scenario.by_calls):
            draft.bound(self._function, count)
        else:
            draft.has_free_lengths = True

    def filled(self, place: Place, element: Spelled, count: str) -> Reader:
        """Anything but a number is filled byte by byte. Static memory has values already, so all of it is written."""
        draft = self._draft
        start, inputs, inputs_per_element = place.written, count, 1
        call = draft.input_call(bare(element))
        if call is None:
            start, inputs = f"(unsigned char *) {start}", f"{parenthesised(count)} * sizeof *{parenthesised(start)}"
            call, inputs_per_element = draft.input_call(BYTE), bare(element).size or 1
        elif is_constant(element):
            start = f"({declared(element, '*')}) {start}"
        is_static = self._scope.is_in_a_static_variable
        rounds = int(count) * inputs_per_element if count.isdecimal() else draft.longest
        draft.loops = max(draft.loops, rounds if is_static else min(rounds, draft.longest))
        macro = draft.macro("VERIJURY_OVERWRITE" if is_static else "VERIJURY_FILL")
        line = self._function.add(f"{macro}({start}, {inputs}, {call});")

        def read(reading: Reading) -> str:
            known = reading.value_of(count)
            return as_list(reading.elements(line, None if known is None else known * inputs_per_element))

        return read

    def string(self, slot: Slot, typed: Place, character: Spelled, length: Length) -> Reader:
        """`typed` is the pointer as one through which its characters can be written."""
        draft, function, place = self._draft, self._function, slot.place
        self._scope.state(f"{place.shown} is a string")
        count = draft.new_name(function, f"length_of_{slot.name or 'string'}")
        counting = function.add(f"unsigned long {count} = {draft.any_count()};")
        self._scope.choose(counting, Role.VALUE, place, f"strlen({place.shown})")
        self._limit(count, character, is_of_a_string=True)
        line = function.add(f"{place.written} = {self.allocator(is_aligned=Use.FREED in slot.uses)}({count} + 1);")
        draft.buffers.append(Buffer(line, place.path, length.blames_reads, length.blames_writes))
        characters = f"{draft.input_call(bare(character))} ?: ' '"
        filling = function.add(f"{draft.macro('VERIJURY_FILL_TEXT')}({typed.written}, {count}, {characters});")
        function.add(f"{typed.element(count).written} = 0;")
        return lambda reading: as_string(reading.elements(filling, reading.count(counting)))

    def in_a_range(self, place: Place, name: str, length: Length, count: str) -> Reader:
        """A pointer to the end of a buffer of `count` elements, or to anywhere in it."""
        start = length.expression
        if length.shape is Shape.END:
            self._scope.state(f"{place.shown} is the end of the buffer that {start} begins")
            self._function.add(f"{place.written} = (void *) ({start} + {count});")
            return lambda reading: f"{start} + {reading.value_of(count)}"
        self._scope.state(f"{place.shown} lies within the buffer that {start} begins")
        offset = self._draft.new_name(self._function, f"offset_of_{name}")
        line = self._function.add(f"unsigned long {offset} = {self._draft.any_count()};")
        self._scope.choose(line, Role.VALUE, place, f"{parenthesised(place.shown)} - {start}")
        self._draft.assume(self._function, f"{offset} <= {count}")
        self._function.add(f"{place.written} = (void *) ({start} + {offset});")
        return lambda reading: f"{start} + {reading.count(line)}"
