"""The contracts of the C library's functions on streams, and of those that read a number from a string.

A stream gives any bytes and may fail at any time. One that `fopen` has made is a block, which `fclose` frees.
"""

from verijury.c.properties import MEMORY
from verijury.c.symbolic import terms
from verijury.c.symbolic.contents import Arbitrary, Slice, Sort
from verijury.c.symbolic.memory import Memory
from verijury.c.symbolic.pointers import NOWHERE, Origin, Pointer, either_pointer, null
from verijury.c.symbolic.state import State
from verijury.c.symbolic.strings import Strings
from verijury.c.symbolic.terms import FALSE, ONE, TRUE, ZERO, Term, at_most, below, choice, equal, implies
from verijury.c.symbolic.trace import Checker, Position

_EOF = -1


class Streams:
    """Each public method is the function of that name. One without a result may return any number."""

    def __init__(self, state: State, memory: Memory, checker: Checker, position: Position) -> None:
        self._state = state
        self._memory = memory
        self._checker = checker
        self._position = position
        self._strings = Strings(state, memory, checker)

    def _check_is_open(self, stream: Pointer) -> None:
        """A pointer of unknown origin is taken for one of the standard streams."""
        for condition, region, target in stream.cases():
            block = self._state.block(region)
            is_open = _is_not_plainly_null(target.offset) if region is NOWHERE else block.is_alive if block else FALSE
            self._checker.require(MEMORY, self._state, implies(condition, is_open), "a stream that may not be open")

    def fopen(self, name: Pointer, mode: Pointer) -> Pointer:
        self._strings.strlen(name)
        self._strings.strlen(mode)
        region = self._memory.region_at(self._position, Origin.HEAP, self._memory.block_alignment, -1)
        stream = self._memory.allocate(self._state, region, ZERO, Arbitrary())
        succeeds = terms.flag()
        self._state.blocks[region] = self._state.blocks[region]._replace(is_alive=succeeds)
        return either_pointer(succeeds, stream, null())

    def fclose(self, stream: Pointer) -> Term:
        self._check_is_open(stream)
        for condition, region, _ in stream.cases():
            if block := self._state.block(region):
                is_alive = terms.all_of(block.is_alive, terms.negation(condition))
                self._state.blocks[region] = block._replace(is_alive=is_alive)
        return terms.symbol(_EOF, 0)

    def fread(self, to: Pointer, size: Term, count: Term, stream: Pointer) -> Term:
        """An element that is read in part has no value to rely on."""
        self._check_is_open(stream)
        self._memory.checked(self._state, to, size * count, is_write=True, unless=equal(size * count, 0))
        read = terms.symbol(0, self._memory.largest_object)
        self._state.assume(at_most(read, count))
        before = self._memory.slice_at(self._state, to, size * count, unless=TRUE)
        is_set = self._state.path.decided(before.is_set(size * count)) is TRUE
        self._memory.copy(self._state, to, size * count, Slice(Arbitrary(is_set=is_set)), unless=TRUE)
        self._memory.copy(self._state, to, size * read, Slice(Arbitrary()), unless=TRUE)
        return read

    def fwrite(self, source: Pointer, size: Term, count: Term, stream: Pointer) -> Term:
        """The bytes may include padding, so they need not have values."""
        self._check_is_open(stream)
        self._memory.checked(self._state, source, size * count, is_write=False, unless=equal(size * count, 0))
        written = terms.symbol(0, self._memory.largest_object)
        self._state.assume(at_most(written, count))
        return written

    def fgets(self, to: Pointer, room: Term, stream: Pointer) -> Pointer:
        """A line may have a 0 in it, so it may seem to be empty. After an error the buffer holds anything."""
        self._check_is_open(stream)
        self._checker.require(MEMORY, self._state, below(0, room), "a call of fgets without room")
        self._memory.checked(self._state, to, room, is_write=True)
        length, succeeds = terms.symbol(0, self._memory.largest_object), terms.flag()
        self._state.assume(below(length, room))
        self._memory.copy(self._state, to, length, Slice(Arbitrary()), unless=TRUE)
        self._strings.memset(to.moved(length), ZERO, choice(succeeds, ONE, ZERO))
        self._memory.add_ends(self._state, to.moved(length))
        return either_pointer(succeeds, to, null())

    def fgetc(self, stream: Pointer) -> Term:
        self._check_is_open(stream)
        return terms.symbol(_EOF, 255)

    def fseek(self, stream: Pointer, offset: Term, origin: Term) -> Term:
        self._check_is_open(stream)
        return terms.symbol(-1, 0)

    def ftell(self, stream: Pointer) -> Term:
        self._check_is_open(stream)
        return terms.symbol(-1, self._memory.machine.difference_type.most)

    def feof(self, stream: Pointer) -> None:
        self._check_is_open(stream)

    getc = fgetc
    ferror = rewind = clearerr = fileno = feof

    def strtol(self, text: Pointer, end: Pointer, base: Term) -> None:
        self.strtod(text, end)

    def strtod(self, text: Pointer, end: Pointer) -> None:
        length = self._strings.strlen(text)
        is_wanted = self._state.path.decided(terms.negation(end.is_null))
        if is_wanted is not FALSE:
            read = terms.symbol(0, self._memory.largest_object)
            self._state.assume(at_most(read, length))
            sort = Sort(self._memory.machine.pointer_bits // 8, is_pointer=True)
            self._memory.store(self._state, end, sort, text.moved(read))

    def atof(self, text: Pointer) -> None:
        self._strings.strlen(text)

    strtoul = strtoll = strtoull = strtol
    strtof = strtod


def _is_not_plainly_null(address: Term) -> Term:
    if address.kind is terms.Kind.CHOICE:
        condition, then, otherwise = address.operands
        return choice(condition, _is_not_plainly_null(then), _is_not_plainly_null(otherwise))
    return terms.truth(not address.is_number)
