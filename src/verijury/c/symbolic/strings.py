"""The contracts of the C library's functions on strings and memory. They hold for every length, and need no loop."""

from collections.abc import Callable

from verijury.c.properties import DEFINED, MEMORY
from verijury.c.symbolic import terms
from verijury.c.symbolic.contents import Repeated, Slice
from verijury.c.symbolic.memory import Memory
from verijury.c.symbolic.pointers import NOWHERE, Pointer, Region, Target, either_pointer, null
from verijury.c.symbolic.state import Block, State
from verijury.c.symbolic.terms import (
    FALSE,
    TRUE,
    ZERO,
    Term,
    all_of,
    any_of,
    at_most,
    below,
    equal,
    implies,
    negation,
    number,
)
from verijury.c.symbolic.trace import Checker

#: A string whose bytes are all known is measured, up to this length.
_LONGEST_MEASURED = 256


class Strings:
    """Each public method is the function of that name, on a state that it changes."""

    def __init__(self, state: State, memory: Memory, checker: Checker) -> None:
        self._state = state
        self._memory = memory
        self._checker = checker

    def _byte(self, pointer: Pointer, index: Term = ZERO) -> Term:
        return self._memory.byte_at(self._state, pointer.moved(index))

    def strlen(self, text: Pointer) -> Term:
        return self._length(text, None)

    def strnlen(self, text: Pointer, most: Term) -> Term:
        self._memory.check_length(self._state, most)
        return self._length(text, ZERO if most.high < 0 else most)

    def _length(self, text: Pointer, most: Term | None) -> Term:
        """Requires a terminator, or else `most` bytes."""
        state = self._state
        length = self._measured(text)
        if length is not None and most is not None:
            length = terms.least(length, most)
        if length is None:
            length = self._symbol_for(text) if most is None else terms.symbol(0, min(most.high, self._largest))
        facts = []
        for condition, region, target in text.cases():
            block = state.block(region)
            if block is None:
                goal = negation(condition) if most is None else any_of(negation(condition), equal(most, 0))
                self._checker.require(MEMORY, state, goal, "a read of a string", region)
                continue
            facts.append(implies(condition, self._ends_within(condition, region, target, block, length, most)))
        is_cut = FALSE if most is None else equal(length, most)
        facts.append(any_of(is_cut, equal(self._byte(text, length), 0)))
        has_characters = all_of(*(below(0, self._byte(text, index)) for index in (ZERO, length - 1)))
        facts.append(implies(below(0, length), has_characters))
        state.assume(all_of(TRUE if most is None else at_most(length, most), *facts))
        self._memory.add_ends(state, text.moved(length))
        return length

    @property
    def _largest(self) -> int:
        return self._memory.largest_object

    def _symbol_for(self, text: Pointer) -> Term:
        """The same string has the same length each time."""
        fresh = terms.symbol(0, self._largest - 1)
        places = [
            (region, target) for _, region, target in text.cases() if region is not NOWHERE or target.offset is not ZERO
        ]
        if len(places) != 1 or (block := self._state.block(places[0][0])) is None:
            return fresh
        target = places[0][1]
        return block.content.string_lengths.setdefault((target.instance, target.offset), fresh)

    def _measured(self, text: Pointer) -> Term | None:
        for index in range(_LONGEST_MEASURED):
            byte = self._byte(text, number(index))
            if not byte.is_number:
                break
            if byte is ZERO:
                return number(index)
        return None

    def _ends_within(
        self, condition: Term, region: Region, target: Target, block: Block, length: Term, most: Term | None
    ) -> Term:
        """Requires that the string in this object can be read. Gives what then holds of its length."""
        state, start = self._state, target.offset
        limit = terms.least(self._memory.size_at(state, region, target), number(target.window[1]))
        set_up_to = block.content.set_up_to(start)
        hints = [*block.ends, limit - 1, *([start + length] if length.is_number else [])]
        facts, readable, initialised = [], [], []
        for end in dict.fromkeys(hints):
            is_an_end = all_of(
                at_most(start, end), below(end, limit), equal(block.content.byte(target.instance, end), 0)
            )
            facts.append(implies(is_an_end, at_most(start + length, end)))
            readable.append(is_an_end)
            initialised.append(all_of(is_an_end, below(end, set_up_to)))
        if most is not None:
            readable.append(at_most(start + most, limit))
            initialised.append(at_most(start + most, set_up_to))
        is_valid = all_of(block.is_alive, at_most(max(0, target.window[0]), start), any_of(*readable))
        self._checker.require(MEMORY, state, implies(condition, is_valid), "a read of a string", region)
        if not block.content.is_all_set:
            goal = implies(condition, any_of(*initialised))
            self._checker.require(DEFINED, state, goal, "a string that may be uninitialised")
        return all_of(*facts)

    # Copies

    def memmove(self, to: Pointer, source: Pointer, length: Term) -> Pointer:
        # The C library accepts any pointer with the length 0, as C2y does.
        is_empty = equal(length, 0)
        bytes = self._memory.slice_at(self._state, source, length, unless=is_empty)
        self._memory.copy(self._state, to, length, bytes, unless=is_empty)
        for region, target in source.targets.items():
            if (block := self._state.block(region)) and len(source.targets) == 1:
                for end in block.ends[:2]:
                    self._memory.add_ends(self._state, to.moved(end - target.offset))
        return to

    def memcpy(self, to: Pointer, source: Pointer, length: Term) -> Pointer:
        self._check_apart(to, length, source, length)
        return self.memmove(to, source, length)

    def _check_apart(self, to: Pointer, written: Term, source: Pointer, read: Term) -> None:
        is_same = self._memory.same_object(to, source)
        if is_same is not FALSE:
            are_apart = any_of(at_most(to.offset + written, source.offset), at_most(source.offset + read, to.offset))
            self._checker.require(MEMORY, self._state, implies(is_same, are_apart), "a copy that may overlap")

    def memset(self, to: Pointer, value: Term, length: Term) -> Pointer:
        bytes = Slice(Repeated(terms.wrapped(value, 0, 255)))
        self._memory.copy(self._state, to, length, bytes, unless=equal(length, 0))
        return to

    def bzero(self, to: Pointer, length: Term) -> None:
        self.memset(to, ZERO, length)

    def strcpy(self, to: Pointer, source: Pointer) -> Pointer:
        return self.memcpy(to, source, self.strlen(source) + 1)

    def strcat(self, to: Pointer, source: Pointer) -> Pointer:
        self.strcpy(to.moved(self.strlen(to)), source)
        return to

    def strncpy(self, to: Pointer, source: Pointer, size: Term) -> Pointer:
        length = self.strnlen(source, size)
        self._check_apart(to, size, source, terms.least(length + 1, size))
        self.memmove(to, source, length)
        self.memset(to.moved(length), ZERO, size - length)
        self._memory.add_ends(self._state, to.moved(length))
        return to

    def strncat(self, to: Pointer, source: Pointer, most: Term) -> Pointer:
        kept, length = self.strlen(to), self.strnlen(source, most)
        end = to.moved(kept)
        self._check_apart(to, kept + length + 1, source, terms.least(length + 1, most))
        self.memmove(end, source, length)
        self.memset(end.moved(length), ZERO, number(1))
        return to

    # Comparisons. A result is any number that agrees with the little that is said of it.

    def _check_readable(self, start: Pointer, length: Term) -> None:
        bytes = self._memory.slice_at(self._state, start, length, unless=equal(length, 0))
        self._checker.require(DEFINED, self._state, bytes.is_set(length), "bytes that may be uninitialised")

    def memcmp(self, left: Pointer, right: Pointer, length: Term) -> Term:
        self._check_readable(left, length)
        self._check_readable(right, length)
        return self._order(implies(below(0, length), equal(self._byte(left), self._byte(right))))

    def strcmp(self, left: Pointer, right: Pointer) -> Term:
        return self._compared(left, right, self.strlen)

    def strncmp(self, left: Pointer, right: Pointer, most: Term) -> Term:
        return self._compared(left, right, lambda text: self.strnlen(text, most))

    def _compared(self, left: Pointer, right: Pointer, length_of: Callable[[Pointer], Term]) -> Term:
        return self._order(equal(length_of(left), length_of(right)))

    def _order(self, if_equal: Term) -> Term:
        order = terms.symbol(-255, 255)
        self._state.assume(implies(equal(order, 0), if_equal))
        return order

    strcasecmp = strcmp
    strncasecmp = strncmp

    # Searches

    def _index(self, low: Term | int, high: Term) -> Term:
        index = terms.symbol(0, self._largest)
        self._state.assume(terms.between(low, index, high))
        return index

    def strchr(self, text: Pointer, character: Term) -> Pointer:
        length = self.strlen(text)
        wanted = terms.wrapped(character, 0, 255)
        index = self._index(0, length)
        is_found = any_of(equal(wanted, 0), terms.flag())
        is_there = all_of(equal(self._byte(text, index), wanted), terms.same(equal(index, length), equal(wanted, 0)))
        self._state.assume(implies(is_found, is_there))
        return either_pointer(is_found, text.moved(index), null())

    strrchr = strchr

    def memchr(self, start: Pointer, character: Term, length: Term) -> Pointer:
        self._check_readable(start, length)
        index, is_found = terms.symbol(0, self._largest), terms.flag()
        is_there = all_of(below(index, length), equal(self._byte(start, index), terms.wrapped(character, 0, 255)))
        self._state.assume(implies(is_found, is_there))
        self._memory.add_ends(self._state, start.moved(index))
        return either_pointer(is_found, start.moved(index), null())

    def strstr(self, text: Pointer, part: Pointer) -> Pointer:
        index, is_found = terms.symbol(0, self._largest), terms.flag()
        fits = at_most(index + self.strlen(part), self.strlen(text))
        self._state.assume(implies(is_found, fits))
        return either_pointer(is_found, text.moved(index), null())

    def strspn(self, text: Pointer, characters: Pointer) -> Term:
        self.strlen(characters)
        return self._index(0, self.strlen(text))

    strcspn = strspn

    def strpbrk(self, text: Pointer, characters: Pointer) -> Pointer:
        self.strlen(characters)
        length = self.strlen(text)
        index = self._index(0, length)
        return either_pointer(below(index, length), text.moved(index), null())
