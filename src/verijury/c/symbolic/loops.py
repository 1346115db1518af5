"""Executing a loop once for all its rounds.

At its head, each thing that a round may change is *havocked*: it becomes a new symbol. What a round changes is found by
executing it, so the round is executed anew until that is no more than was havocked.
"""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterator
from dataclasses import dataclass, field
from functools import partial
from typing import NamedTuple

from verijury.c.frontend import types
from verijury.c.frontend.tree import Variable
from verijury.c.symbolic import terms
from verijury.c.symbolic.arithmetic import as_stored
from verijury.c.symbolic.contents import BYTE, Access, Arbitrary, Choice, Content, Copy, Echo, Havoc, Sort, Write
from verijury.c.symbolic.memory import Memory, sort_of
from verijury.c.symbolic.pointers import (
    EVERYWHERE,
    FAR,
    Extent,
    Origin,
    Pointer,
    Region,
    Scalar,
    Target,
    either_pointer,
    hull,
    overlap,
    unknown_pointer,
)
from verijury.c.symbolic.state import Block, State
from verijury.c.symbolic.terms import FALSE, TRUE, ZERO, Term, any_of, equal, number
from verijury.c.symbolic.trace import Carried, Cut

#: A loop that writes more scalars of one object at fixed offsets has them havocked as one extent.
_MOST_CELLS = 48


class Cell(NamedTuple):
    """A scalar at a fixed offset."""

    region: Region
    offset: int
    sort: Sort

    @property
    def access(self) -> Access:
        return Access(ZERO, number(self.offset), self.sort, (self.offset, self.offset + self.sort.size))


Slot = Variable | Cell


@dataclass
class _Reach:
    """Where the pointer in a slot may lead at the head."""

    windows: dict[Region, Extent] = field(default_factory=dict)
    #: The regions in which its offset is always the same.
    offsets: dict[Region, Term] = field(default_factory=dict)
    #: It stands for a block that an earlier round has allocated, and to which no other slot leads.
    owned: Region | None = None
    is_unknown: bool = False


@dataclass
class Changes:
    """What the rounds of one loop are known to change. It only grows."""

    cells: dict[Cell, None] = field(default_factory=dict)
    extents: dict[Region, list[Extent]] = field(default_factory=dict)
    #: The regions into which bytes without a value may be copied.
    unsetting: set[Region] = field(default_factory=set)
    freed: dict[Region, None] = field(default_factory=dict)
    reaches: dict[Slot, _Reach] = field(default_factory=dict)

    def snapshot(self) -> object:
        """It is equal to a later one if nothing has grown."""
        reaches = [(dict(reach.windows), len(reach.offsets), reach.is_unknown) for reach in self.reaches.values()]
        extents = [list(extents) for extents in self.extents.values()]
        return len(self.cells), extents, len(self.unsetting), len(self.freed), reaches


class Head:
    """The state at the head of a loop in any round. `entry` is that before the first."""

    def __init__(self, entry: State, assigned: Collection[Variable], changes: Changes, memory: Memory) -> None:
        self._entry = entry
        self._changes = changes
        self._memory = memory
        self._older = terms.symbols_so_far()
        self._holds = terms.flag()
        self._is_first = terms.flag()
        #: Each symbol with its value before the loop, the way to its value after a round, and its name.
        self._carried: list[tuple[Term, Term, Callable[[State], Term], str]] = []
        self._cases: list[Term] = []
        self._hints: list[Term] = []
        self._sizes: list[Term] = []
        self._pointers: dict[Slot, Pointer] = {}
        self.state = entry.copy(entry.path.assuming(self._holds))
        for variable in assigned:
            if variable in entry.values:
                self.state.values[variable] = self._havocked(variable)
        self._havoc_memory()
        self._blocks = dict(self.state.blocks)
        self._own = terms.symbols_so_far() & ~self._older

    # Havoc

    def _carry(self, fresh: Term, entry: Term, following: Callable[[State], Term], name: str = "") -> Term:
        if not fresh.is_number:
            self._carried.append((fresh, entry, following, name))
        return fresh

    def _value_in(self, state: State, slot: Slot) -> Scalar:
        if isinstance(slot, Variable):
            return state.values.get(slot) or sort_of(slot.type, self._memory.machine).arbitrary()
        block = state.block(slot.region)
        value = block.content.read(slot.access) if block else slot.sort.arbitrary()
        return terms.wrapped(value, *slot.sort.range) if isinstance(value, Term) else value

    def _number_in(self, state: State, slot: Slot) -> Term:
        value = self._value_in(state, slot)
        assert isinstance(value, Term)
        return value

    def _pointer_in(self, state: State, slot: Slot) -> Pointer:
        value = self._value_in(state, slot)
        assert isinstance(value, Pointer)
        return self._memory.narrowed(state, value)

    def _havocked(self, slot: Slot) -> Scalar:
        entry = self._value_in(self._entry, slot)
        if isinstance(entry, Pointer):
            self._pointers[slot] = self._havocked_pointer(slot, self._pointer_in(self._entry, slot))
            return self._pointers[slot]
        if isinstance(slot, Cell):
            return self._carry(terms.symbol(*slot.sort.range), entry, lambda back: self._number_in(back, slot))
        if not isinstance(slot.type, types.Integer):
            return sort_of(slot.type, self._memory.machine).arbitrary()
        type = as_stored(slot.type)
        fresh = terms.symbol(type.least, type.most)
        return self._carry(fresh, entry, lambda back: self._number_in(back, slot), slot.name)

    def _havocked_pointer(self, slot: Slot, entry: Pointer) -> Pointer:
        reach = self._changes.reaches.setdefault(slot, _Reach())
        self._widen(reach, entry, at_entry=True)
        if reach.is_unknown:
            return unknown_pointer()
        offset = instance = ZERO
        if reach.offsets.keys() != reach.windows.keys():
            offset = terms.symbol(-FAR, FAR)
            self._carry(offset, entry.offset, lambda back: self._pointer_in(back, slot).offset)
        if any(region.is_family for region in reach.windows):
            instance = terms.symbol(0, 1 << 64)
            self._carry(instance, entry.instance, lambda back: self._pointer_in(back, slot).instance)
        targets = {
            region: Target(reach.offsets.get(region, offset), instance if region.is_family else ZERO, window)
            for region, window in reach.windows.items()
        }
        if reach.owned:
            self._havoc_owned_block(slot, reach.owned)
        *others, pointer = (Pointer(number(region.number), {region: target}) for region, target in targets.items())
        for other in others:
            (region,) = other.targets
            entry_leads = equal(entry.which, region.number)
            leads = self._carry(terms.flag(), entry_leads, self._leading(slot, region, reach))
            pointer = either_pointer(leads, other, pointer)
        if others:
            self._cases += [condition for condition, _, _ in pointer.cases()]
        return pointer

    def _leading(self, slot: Slot, region: Region, reach: _Reach) -> Callable[[State], Term]:
        def leads(back: State) -> Term:
            cases = self._pointer_in(back, slot).cases()
            return any_of(*(condition for condition, key, _ in cases if self._at_the_head(key, reach) is region))

        return leads

    def _is_new(self, region: Region) -> bool:
        """Whether a round makes it, so that in the next round the same region is another object."""
        return region.origin in (Origin.HEAP, Origin.STACK, Origin.TEMPORARY) and self._entry.block(region) is None

    def _at_the_head(self, region: Region, reach: _Reach) -> Region | None:
        return reach.owned if self._is_new(region) else region

    def _havoc_owned_block(self, slot: Slot, owned: Region) -> None:
        def of_its_block(part: Callable[[Block], Term], otherwise: Term) -> Callable[[State], Term]:
            def following(back: State) -> Term:
                def part_of(region: Region, target: Target) -> Term:
                    block = back.block(region)
                    return part(block) if block and self._is_new(region) else otherwise

                return self._pointer_in(back, slot).selected(part_of)

            return following

        largest = self._memory.largest_object
        size = self._carry(terms.symbol(0, largest), ZERO, of_its_block(lambda block: block.size, ZERO))
        is_alive = self._carry(terms.flag(), FALSE, of_its_block(lambda block: block.is_alive, FALSE))
        filled = self._carry(terms.symbol(0, FAR), ZERO, of_its_block(_filled, ZERO))
        content = Havoc(Arbitrary(is_set=False), EVERYWHERE, filled, keeps_values=False)
        self.state.blocks[owned] = self._memory.new_block(content, size, owned.alignment)._replace(is_alive=is_alive)
        self._sizes += [size, filled]

    def _havoc_memory(self) -> None:
        changes = self._changes
        for region, extents in changes.extents.items():
            if block := self._entry.block(region):
                self.state.blocks[region] = self._havocked_block(region, block, extents)
        for cell in changes.cells:
            # A byte in a havocked buffer is only where an index began, and its symbol would hide the terminator.
            extents = changes.extents.get(cell.region, [])
            is_in_a_buffer = cell.sort.size == 1 and any(overlap(cell.access.extent, extent) for extent in extents)
            if not is_in_a_buffer and (block := self.state.block(cell.region)):
                value = self._havocked(cell)
                content = Write(block.content, cell.access, value, self._has_value(cell))
                self.state.blocks[cell.region] = block._replace(content=content)
        for region in changes.freed:
            if block := self.state.block(region):
                is_alive = self._carry(terms.flag(), block.is_alive, self._part(region, lambda block: block.is_alive))
                self.state.blocks[region] = block._replace(is_alive=is_alive)

    def _part(self, region: Region, part: Callable[[Block], Term]) -> Callable[[State], Term]:
        def following(back: State) -> Term:
            block = back.block(region)
            assert block is not None
            return part(block)

        return following

    def _has_value(self, cell: Cell) -> Term:
        following = self._part(cell.region, lambda block: block.content.is_set(cell.access))
        at_entry = following(self._entry)
        if at_entry is TRUE and cell.region not in self._changes.unsetting:
            return TRUE
        return self._carry(terms.flag(), at_entry, following)

    def _havocked_block(self, region: Region, block: Block, extents: list[Extent]) -> Block:
        content = block.content
        keeps_values = region not in self._changes.unsetting
        for extent in extents:
            filled = ZERO
            if not (content.is_all_set and keeps_values):
                following = self._part(region, partial(_filled, start=extent[0]))
                filled = self._carry(terms.symbol(0, FAR), following(self._entry), following)
            content = Havoc(content, extent, filled, keeps_values=keeps_values)
        if region.is_family:
            return block._replace(content=content)
        # A terminator that was there may well stay, so its byte is followed as a cell is.
        for end in block.ends:
            place = Access(ZERO, end, BYTE, (end.low, end.high + 1))
            is_set = block.content.is_set(place)
            following = self._part(region, partial(_byte, offset=end))
            if is_set is not FALSE and keeps_values and following(self._entry).low == 0:
                byte = self._carry(terms.symbol(0, 255), following(self._entry), following)
                content = Echo(content, place, byte)
                self._hints.append(equal(byte, 0))
        return block._replace(content=content)

    # What a round has changed

    def covers(self, back: State) -> bool:
        """Whether all that the round has changed was havocked. If not, `Changes` has grown."""
        before = self._changes.snapshot()
        for region, block in back.blocks.items():
            head = self._blocks.get(region) or self._entry.initial.get(region)
            if head is None or self._is_new(region):
                continue
            if block.is_alive is not head.is_alive:
                self._changes.freed[region] = None
            for write in _writes(block.content, head.content):
                self._note(region, write)
        owners: dict[Region, _Reach] = {}
        for slot in self._pointers:
            reach = self._changes.reaches[slot]
            pointer = self._pointer_in(back, slot)
            self._widen(reach, pointer, at_entry=False)
            for region in filter(self._is_new, pointer.targets):
                if owners.setdefault(region, reach) is not reach:
                    reach.is_unknown = owners[region].is_unknown = True
        return self._changes.snapshot() == before

    def _widen(self, reach: _Reach, pointer: Pointer, *, at_entry: bool) -> None:
        for _, region, target in pointer.cases():
            if self._is_new(region):
                if at_entry or region.origin is not Origin.HEAP or region.is_family:
                    reach.is_unknown = True
                    continue
                reach.owned = region = reach.owned or _owned_like(region)
            # An offset that a round computes stands for another number in each round.
            is_fixed = target.offset.is_number
            if region not in reach.windows:
                if is_fixed:
                    reach.offsets[region] = target.offset
            elif reach.offsets.get(region) is not target.offset:
                reach.offsets.pop(region, None)
            reach.windows[region] = hull(reach.windows.get(region, target.window), target.window)

    def _note(self, region: Region, write: Write | Copy | Havoc) -> None:
        changes = self._changes
        if isinstance(write, Write):
            place = write.place
            if place.offset.is_number:
                self._add_cell(Cell(region, place.offset.low, place.sort))
            else:
                self._add_extent(region, write.window)
        elif isinstance(write, Copy):
            if write.source.is_set(write.length) is not TRUE:
                changes.unsetting.add(region)
            is_fixed = write.offset.is_number and write.length.is_number
            self._add_extent(region, write.extent if is_fixed else write.window)
            if is_fixed and write.type:
                for offset, sort in _scalars(write.type, write.offset.low, self._memory.machine):
                    self._add_cell(Cell(region, offset, sort))
        else:
            if not write.keeps_values:
                changes.unsetting.add(region)
            self._add_extent(region, write.extent)

    def _add_cell(self, cell: Cell) -> None:
        cells = self._changes.cells
        if cell.region.is_family:
            self._add_extent(cell.region, cell.access.extent)
        elif cell in cells or sum(other.region is cell.region for other in cells) < _MOST_CELLS:
            cells[cell] = None
        else:
            self._add_extent(cell.region, EVERYWHERE)

    def _add_extent(self, region: Region, extent: Extent) -> None:
        if extent[0] >= extent[1]:
            # An empty extent overlaps nothing, so it would be added anew in each execution.
            return
        extents = self._changes.extents.setdefault(region, [])
        for other in [other for other in extents if overlap(other, extent)]:
            extents.remove(other)
            extent = hull(extent, other)
        extents.append(extent)
        extents.sort()

    def cut(self, at: int, back: State) -> Cut:
        carried = [Carried(fresh, entry, following(back), name) for fresh, entry, following, name in self._carried]
        return Cut(
            at,
            self._holds,
            self._is_first,
            carried,
            back.path,
            self._older,
            self._own,
            self._cases,
            self._hints,
            self._sizes,
        )

    def without_another_round(self, at: int) -> Cut:
        """For a loop that no run goes round. Its head is reached only from before it."""
        carried = [Carried(fresh, entry, entry, name) for fresh, entry, _, name in self._carried]
        return Cut(at, self._holds, TRUE, carried, self._entry.path.assuming(FALSE), self._older, self._own, [], [], [])


def _filled(block: Block, start: int = 0) -> Term:
    return terms.least(block.content.set_up_to(number(max(start, 0))), number(FAR))


def _byte(block: Block, offset: Term) -> Term:
    return block.content.byte(ZERO, offset)


def _owned_like(region: Region) -> Region:
    return Region(Origin.HEAP, region.alignment, region.made_at)


def _writes(latest: Content, earliest: Content) -> Iterator[Write | Copy | Havoc]:
    """Those between two contents of one region."""
    seen = {earliest}
    pending = [latest]
    while pending:
        content = pending.pop()
        if content in seen:
            continue
        seen.add(content)
        if isinstance(content, Choice):
            pending += (content.then, content.otherwise)
            continue
        assert isinstance(content, Write | Copy | Havoc), "an object's content is only ever added to"
        pending.append(content.older)
        if not isinstance(content, Echo):
            yield content


def _scalars(type: types.Type, offset: int, machine: types.Machine) -> Iterator[tuple[int, Sort]]:
    """Those of a struct, but for what is in its arrays and unions."""
    if types.is_scalar(type):
        yield offset, sort_of(type, machine)
    elif isinstance(type, types.Record) and not type.is_union:
        for member in type.members:
            yield from _scalars(member.type, offset + member.offset // 8, machine)
