"""Linked structures of any size and shape.

A harness makes one with a recursive *maker*. That function is executed once, and each object that it allocates becomes
a family. A link may lead to any object of its family, and to each argument of the same size. So a proof covers
sharing and cycles too, which the harness's own text never makes.
"""

from collections.abc import Callable, Sequence

from verijury.c.frontend.tree import Function
from verijury.c.symbolic import terms
from verijury.c.symbolic.contents import Arbitrary, Members, any_member
from verijury.c.symbolic.expressions import Value
from verijury.c.symbolic.leaks import places_of_pointers
from verijury.c.symbolic.library import Invocation
from verijury.c.symbolic.memory import Memory
from verijury.c.symbolic.paths import Path
from verijury.c.symbolic.pointers import NOWHERE, Origin, Pointer, Region
from verijury.c.symbolic.state import Block, State
from verijury.c.symbolic.substitution import Substitution
from verijury.c.symbolic.terms import ZERO, Term, number
from verijury.c.symbolic.trace import Checker, Position

Inline = Callable[[State, Function, Sequence[Value]], tuple[State | None, Value | None]]


class Families:
    def __init__(self, memory: Memory, checker: Checker) -> None:
        self._memory = memory
        self._checker = checker
        #: The family of each maker, by the call of the harness's function that makes the arguments.
        self._families: dict[tuple[Position, Function], Region] = {}
        #: While makers are executed: that call, its state, and the links that are still to be completed.
        self._making: tuple[Position, State] | None = None
        self._links: list[list[Region]] = []

    def member(self, call: Invocation, caller: Position, inline: Inline) -> Pointer:
        """What a call of a maker returns."""
        is_outermost = self._making is None
        caller, state = self._making = self._making or (caller, call.state)
        family = self._families.setdefault((caller, call.function), _new_family())
        if family not in state.initial:
            self._make(family, call, state, inline)
        regions = [family]
        self._links.append(regions)
        if is_outermost:
            self._add_arguments_to_links(state)
            self._making = None
        return any_member(regions, terms.symbol(0, len(regions) - 1))

    def _make(self, family: Region, call: Invocation, state: State, inline: Inline) -> None:
        # From now on, a recursive call gives a member of the family.
        state.initial[family] = self._memory.new_block(Arbitrary(), ZERO, 1)
        mark = self._checker.trace.mark()
        any_depth = [terms.symbol(0, 1) for _ in call.arguments]
        sample, result = inline(State(Path(), {}, {}, state.initial), call.function, any_depth)
        self._checker.trace.roll_back(mark)
        made = [region for region in result.targets if region is not NOWHERE] if isinstance(result, Pointer) else []
        if sample is None or len(made) != 1:
            # The family keeps its size of 0, so no access to it is proved.
            return
        (first,) = made
        for region, block in sample.blocks.items():
            if region.origin is Origin.HEAP:
                region.is_family = True
                family.made_at, family.alignment = first.made_at, first.alignment
                state.initial[family if region is first else region] = self._generalised(block, region.alignment)

    def _generalised(self, block: Block, alignment: int) -> Block:
        """It keeps the pointers of the sample, the terminator of a string, and the least size."""
        instance = terms.symbol(0, 1 << 64)
        attributes = terms.new_bit()
        size = block.size
        if not size.is_number:
            size = terms.application(attributes, (instance,), max(size.low, 0), self._memory.largest_object)
        address = terms.application(attributes, (instance,), *self._memory.aligned_addresses(alignment)) * alignment
        links = {}
        for place in places_of_pointers(block.content):
            pointer = block.content.read(place)
            assert isinstance(pointer, Pointer)
            if place.offset.is_number and all(target.offset is ZERO for target in pointer.targets.values()):
                links[place.offset.low] = list(pointer.targets)
        self._links += links.values()
        is_a_string = not size.is_number and block.content.byte(ZERO, block.size - 1) is ZERO
        terminator = _terminator(size, instance) if is_a_string else None
        return Block(Members(links, terminator), size, address, own_instance=instance)

    def _add_arguments_to_links(self, state: State) -> None:
        inputs = {region: block for region, block in (state.initial | state.blocks).items() if region.is_input}
        for regions in self._links:
            sizes = {inputs[region].size for region in regions if region in self._families.values()}
            regions += [
                region
                for region, block in inputs.items()
                if block.size in sizes and not region.is_family and region not in regions
            ]
        self._links.clear()


def _new_family() -> Region:
    family = Region(Origin.HEAP, alignment=16)
    family.is_family = family.is_input = True
    return family


def _terminator(size: Term, own_instance: Term) -> Callable[[Term], Term]:
    return lambda instance: Substitution({own_instance: instance})(size) - number(1)
