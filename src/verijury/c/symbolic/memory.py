"""Making, freeing, reading and writing objects, each with its checks."""

from collections.abc import Callable

from verijury.c.frontend.types import Integer, Machine, Type
from verijury.c.frontend.types import Pointer as PointerType
from verijury.c.properties import DEFINED, MEMORY
from verijury.c.symbolic import terms
from verijury.c.symbolic.contents import Access, Arbitrary, Content, Copy, Slice, Sort, Write, either_content
from verijury.c.symbolic.pointers import (
    EVERYWHERE,
    NOWHERE,
    Extent,
    Origin,
    Pointer,
    Region,
    Scalar,
    Target,
    either,
    pointer_to,
)
from verijury.c.symbolic.protocol import GAP
from verijury.c.symbolic.state import Block, State
from verijury.c.symbolic.terms import FALSE, TRUE, ZERO, Term, all_of, any_of, at_most, below, equal, implies, number
from verijury.c.symbolic.trace import Checker, Position

#: No object lies in the first page of the address space, or in the last.
PAGE = 4096
OF_UNKNOWN_ORIGIN = " through a pointer of unknown origin"


def sort_of(type: Type, machine: Machine) -> Sort:
    is_signed = isinstance(type, Integer) and type.is_signed
    return Sort(machine.size_or_zero(type), is_signed, isinstance(type, PointerType))


class Memory:
    def __init__(self, machine: Machine, checker: Checker) -> None:
        self.machine = machine
        self._checker = checker
        #: In bytes. A process on a 64-bit machine has 2^47 addresses, or 2^56 with five levels of page tables.
        self.largest_object = min(machine.difference_type.most, 1 << 56)
        #: That of a block from glibc's `malloc`.
        self.block_alignment = 16

    # Objects

    def new_block(self, content: Content, size: Term, alignment: int) -> Block:
        return Block(content, size, terms.symbol(*self.aligned_addresses(alignment)) * alignment)

    def aligned_addresses(self, alignment: int) -> tuple[int, int]:
        """The least and the greatest address of an object, each divided by its alignment."""
        highest = min(self.machine.size_type.most - PAGE, self.largest_object * 2)
        return -(-PAGE // alignment), highest // alignment

    def region_at(self, position: Position, origin: Origin, alignment: int, made_at: int) -> Region:
        if position.region is None:
            position.region = Region(origin, alignment, made_at)
        return position.region

    def allocate(self, state: State, region: Region, size: Term, content: Content) -> Pointer:
        """A run in which no object can be so large ends here. The program's own call may fail on an input before."""
        state.assume(at_most(size, self.largest_object))
        state.blocks[region] = self.new_block(content, size, region.alignment)
        return pointer_to(region)

    def free(self, state: State, pointer: Pointer) -> None:
        for condition, region, target in self._cases(state, pointer):
            block = state.block(region)
            if region is NOWHERE:
                is_valid = equal(target.offset, 0)
                self._checker.require(GAP, state, implies(condition, is_valid), "a pointer of unknown origin")
            elif region.origin is not Origin.HEAP or block is None:
                is_valid = FALSE
            else:
                is_valid = all_of(block.is_alive, equal(target.offset, 0))
                # Any object of a family may be the one that is freed.
                state.blocks[region] = block._replace(is_alive=all_of(block.is_alive, terms.negation(condition)))
            self._checker.require(MEMORY, state, implies(condition, is_valid), "a call of free")

    def size_at(self, state: State, region: Region, target: Target) -> Term:
        block = state.block(region)
        return block.of_instance(block.size, target.instance) if block else ZERO

    def room(self, state: State, pointer: Pointer) -> Term:
        """The number of bytes that may be accessed from there on."""

        def room_in(region: Region, target: Target) -> Term:
            return terms.least(self.size_at(state, region, target), number(target.window[1])) - target.offset

        return pointer.selected(room_in)

    # Checks

    def _cases(self, state: State, pointer: Pointer) -> list[tuple[Term, Region, Target]]:
        """Without the regions that the path plainly rules out."""
        cases = [(state.path.decided(condition), region, target) for condition, region, target in pointer.cases()]
        return [case for case in cases if case[0] is not FALSE]

    def narrowed(self, state: State, pointer: Pointer) -> Pointer:
        """The same on this path. After a test for null, it no longer leads nowhere."""
        if len(pointer.targets) == 1:
            return pointer
        targets = {region: target for _, region, target in self._cases(state, pointer)}
        if len(targets) == 1:
            return Pointer(number(next(iter(targets)).number), targets)
        return Pointer(pointer.which, targets) if targets else pointer

    def checked(
        self, state: State, pointer: Pointer, length: Term, *, is_write: bool, unless: Term = FALSE
    ) -> list[tuple[Term, Region, Target, Block]]:
        """Requires that so many bytes can be accessed. Gives the objects that they may lie in."""
        self.check_length(state, length)
        accessed = []
        for condition, region, target in self._cases(state, pointer):
            block = state.block(region)
            is_valid = FALSE
            if block and not (is_write and region.is_constant):
                end = target.offset + length
                is_within = all_of(at_most(0, target.offset), at_most(end, self.size_at(state, region, target)))
                is_in_its_window = self._is_in_its_window(target, end)
                is_valid = all_of(block.is_alive, is_within, is_in_its_window)
                if not self._checker.checks(MEMORY):
                    # A run survives this failure, and what is read and written is right only within the window.
                    goal = any_of(unless, implies(all_of(condition, is_within), is_in_its_window))
                    self._checker.require(GAP, state, goal, "an access from one member into another")
                accessed.append((condition, region, target, block))
            what = "a write" if is_write else "a read"
            if region is NOWHERE and (target.offset.low > PAGE or target.offset.high > self.largest_object):
                what += OF_UNKNOWN_ORIGIN
            self._checker.require(MEMORY, state, any_of(unless, implies(condition, is_valid)), what, region)
            if region is NOWHERE and is_write:
                # Even where failures do not count, such a write may change any object.
                is_null = terms.between(0, target.offset, PAGE)
                goal = any_of(unless, implies(condition, is_null))
                self._checker.require(GAP, state, goal, "a write through a pointer of unknown origin")
        return accessed

    def check_length(self, state: State, length: Term) -> None:
        """Old C may declare a length as an `int`. The library then takes a negative one to be huge."""
        self._checker.require(GAP, state, at_most(0, length), "a negative length")

    def _is_in_its_window(self, target: Target, end: Term) -> Term:
        if target.window == EVERYWHERE:
            return TRUE
        return all_of(at_most(target.window[0], target.offset), at_most(end, target.window[1]))

    def check_alignment(self, state: State, pointer: Pointer, alignment: int) -> None:
        if alignment == 1 or not self._checker.checks(DEFINED):
            return
        for condition, region, target in self._cases(state, pointer):
            if region is not NOWHERE and (block := state.block(region)):
                address = target.offset if region.alignment >= alignment else block.address + target.offset
                is_aligned = equal(terms.remainder(address, number(alignment)), 0)
                self._checker.require(DEFINED, state, implies(condition, is_aligned), "the alignment of an access")

    def _extent(self, state: State, target: Target, length: Term) -> Extent:
        low, high = state.path.range_of(target.offset)
        return max(low, target.window[0]), min(high + state.path.range_of(length)[1], target.window[1])

    # Reading

    def load(self, state: State, pointer: Pointer, sort: Sort) -> Scalar:
        result = None
        for condition, _, target, block in self.checked(state, pointer, number(sort.size), is_write=False):
            access = Access(target.instance, target.offset, sort, self._extent(state, target, number(sort.size)))
            if self._checker.checks(DEFINED):
                is_set = implies(condition, block.content.is_set(access))
                self._checker.require(DEFINED, state, is_set, "a value that may be uninitialised")
            if sort.size == 1 and not target.offset.is_number:
                # A loop that walks a string stays before its terminator.
                self._checker.trace.conditions += [at_most(target.offset, end) for end in block.ends]
            value = block.content.read(access)
            result = value if result is None else either(condition, value, result)
        # A failed read is taken to give any value, as the pointer may be of unknown origin.
        if result is None:
            return sort.arbitrary()
        if NOWHERE in pointer.targets and not self._checker.checks(MEMORY):
            is_unknown = all_of(equal(pointer.which, NOWHERE.number), below(PAGE, pointer.targets[NOWHERE].offset))
            return either(state.path.decided(is_unknown), sort.arbitrary(), result)
        return result

    def slice_at(self, state: State, pointer: Pointer, length: Term, unless: Term = FALSE) -> Slice:
        """Its bytes need not have values."""
        accessed = self.checked(state, pointer, length, is_write=False, unless=unless)
        if len(accessed) == len(self._cases(state, pointer)) == 1:
            _, _, target, block = accessed[0]
            return Slice(block.content, target.instance, target.offset)
        content: Content = Arbitrary()
        for condition, _, target, block in accessed:
            source = Slice(block.content, target.instance, target.offset)
            content = either_content(condition, Copy(Arbitrary(), ZERO, ZERO, length, source), content)
        return Slice(content)

    def byte_at(self, state: State, pointer: Pointer) -> Term:
        """Without any check."""

        def byte_in(region: Region, target: Target) -> Term:
            block = state.block(region)
            return block.content.byte(target.instance, target.offset) if block else terms.symbol(0, 255)

        return pointer.selected(byte_in)

    # Writing

    def store(self, state: State, pointer: Pointer, sort: Sort, value: Scalar) -> None:
        size = number(sort.size)
        may_end_a_string = isinstance(value, Term) and sort.size == 1 and value.low <= 0 <= value.high

        def written(block: Block, target: Target) -> Block:
            place = Access(target.instance, target.offset, sort, self._extent(state, target, size))
            block = block._replace(content=Write(block.content, place, value, window=target.window))
            return block.with_ends([target.offset]) if may_end_a_string else block

        self._update(state, pointer, size, written)

    def copy(
        self,
        state: State,
        pointer: Pointer,
        length: Term,
        source: Slice,
        type: Type | None = None,
        unless: Term = FALSE,
    ) -> None:
        def written(block: Block, target: Target) -> Block:
            content = Copy(block.content, target.instance, target.offset, length, source, target.window, type)
            block = block._replace(content=content)
            return block if type else block.with_ends([target.offset + length - 1])

        self._update(state, pointer, length, written, unless)

    def _update(
        self,
        state: State,
        pointer: Pointer,
        length: Term,
        written: Callable[[Block, Target], Block],
        unless: Term = FALSE,
    ) -> None:
        accessed = self.checked(state, pointer, length, is_write=True, unless=unless)
        for condition, region, target, block in accessed:
            changed = written(block, target)
            # A run that writes elsewhere has failed, so with one object left the write is certain.
            if len(accessed) > 1:
                changed = changed._replace(content=either_content(condition, changed.content, block.content))
            state.blocks[region] = changed

    def add_ends(self, state: State, pointer: Pointer) -> None:
        """Note that a string may end there."""
        for _, region, target in self._cases(state, pointer):
            if (block := state.block(region)) and not region.is_family:
                state.blocks[region] = block.with_ends([target.offset])

    # Pointers as values

    def address(self, state: State, pointer: Pointer) -> Term:
        def address_in(region: Region, target: Target) -> Term:
            if region is NOWHERE:
                return target.offset
            if block := state.block(region):
                return block.of_instance(block.address, target.instance) + target.offset
            return terms.symbol(PAGE, self.machine.size_type.most)

        return terms.wrapped(pointer.selected(address_in), 0, self.machine.size_type.most)

    def _check_is_near(self, state: State, pointer: Pointer) -> None:
        """Offsets are compared as whole numbers. Addresses agree with that only as long as they do not wrap."""
        for condition, region, target in self._cases(state, pointer):
            if region is NOWHERE:
                is_near = terms.between(0, target.offset, self.machine.size_type.most)
            elif self.machine.pointer_bits == 64:
                is_near = terms.between(-PAGE, target.offset, 1 << 62)
            else:
                is_near = terms.between(-PAGE, target.offset, self.size_at(state, region, target) + PAGE)
            self._checker.require(GAP, state, implies(condition, is_near), "a pointer far outside its object")

    def same_object(self, left: Pointer, right: Pointer) -> Term:
        return any_of(
            *(
                all_of(condition, other_condition, equal(target.instance, other_target.instance))
                for condition, region, target in left.cases()
                for other_condition, other_region, other_target in right.cases()
                if region is other_region
            )
        )

    def difference(self, state: State, left: Pointer, right: Pointer) -> Term:
        """In bytes. Between two objects it is that of their addresses."""
        self._check_is_near(state, left)
        self._check_is_near(state, right)
        is_same = state.path.decided(self.same_object(left, right))
        if is_same is TRUE:
            return left.offset - right.offset
        return terms.choice(is_same, left.offset - right.offset, self.address(state, left) - self.address(state, right))

    def is_null(self, pointer: Pointer) -> Term:
        """An address that was made from a number may have wrapped. As in C, a pointer into an object is never null."""
        if NOWHERE not in pointer.targets:
            return FALSE
        address = terms.wrapped(pointer.targets[NOWHERE].offset, 0, self.machine.size_type.most)
        return all_of(equal(pointer.which, NOWHERE.number), equal(address, 0))

    def are_equal(self, state: State, left: Pointer, right: Pointer) -> Term:
        if left.is_null is TRUE:
            return self.is_null(right)
        if right.is_null is TRUE:
            return self.is_null(left)
        self._check_is_near(state, left)
        self._check_is_near(state, right)
        return any_of(
            *(
                all_of(condition, other_condition, self._is_same_place(state, region, target, other, other_target))
                for condition, region, target in self._cases(state, left)
                for other_condition, other, other_target in self._cases(state, right)
            )
        )

    def _is_same_place(self, state: State, region: Region, target: Target, other: Region, there: Target) -> Term:
        """Two objects share no address, unless one is dead, or a pointer has left its own."""
        is_same = equal(target.instance, there.instance) if region is other else FALSE
        if is_same is TRUE:
            return equal(target.offset, there.offset)
        if NOWHERE in (region, other) and (target if region is NOWHERE else there).offset is ZERO:
            return FALSE
        are_apart = all_of(self._is_inside(state, region, target), self._is_inside(state, other, there))
        # Code that asks whether an input is some other object expects that it may be: a second argument, a link of a
        # list of several types, or a sentinel of the library's.
        are_given = all(own.is_input or own.origin is Origin.STATIC for own in (region, other))
        if region is not other and are_given and (region.is_input or other.is_input):
            are_apart = FALSE
        first, second = (Pointer(number(key.number), {key: place}) for key, place in ((region, target), (other, there)))
        meet = all_of(terms.negation(are_apart), equal(self.address(state, first), self.address(state, second)))
        return terms.choice(is_same, equal(target.offset, there.offset), meet)

    def _is_inside(self, state: State, region: Region, target: Target) -> Term:
        if region.origin is Origin.FUNCTION:
            return TRUE
        block = state.block(region)
        # The linker may let two constants share their bytes.
        if block is None or region.is_constant:
            return FALSE
        size = self.size_at(state, region, target)
        return all_of(block.is_alive, at_most(0, target.offset), below(target.offset, size))
