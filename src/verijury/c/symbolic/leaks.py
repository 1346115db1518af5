"""Lost blocks. A block that is lost stays so. They are looked for where a run ends, and among those of a round."""

from collections.abc import Collection

from verijury.c.symbolic.contents import Access, Choice, Content, Copy, Havoc, Table, Write
from verijury.c.symbolic.pointers import Origin, Pointer, Region
from verijury.c.symbolic.state import State
from verijury.c.symbolic.terms import FALSE, TRUE, ZERO, Term, all_of, any_of, between, implies

#: A block that only a longer chain leads to counts as lost.
_LONGEST_CHAIN = 6


def nothing_is_lost(state: State, roots: Collection[Region]) -> Term:
    """A condition under which a chain of pointers leads to each live block, from a variable or from a root."""
    blocks = {
        region: block
        for region, block in state.blocks.items()
        if not region.is_family and region.origin is not Origin.TEMPORARY
    }
    heap = [region for region in blocks if region.origin is Origin.HEAP and region not in roots]
    edges: dict[Region, list[tuple[Region, Term]]] = {region: [] for region in heap}
    for holder, block in blocks.items():
        for place in places_of_pointers(block.content):
            pointer = block.content.read(place)
            assert isinstance(pointer, Pointer)
            is_within = between(0, place.offset, block.size - place.sort.size)
            for condition, region, target in pointer.cases():
                if region in edges:
                    points_into_it = between(0, target.offset, blocks[region].size)
                    edges[region].append((holder, all_of(block.is_alive, is_within, condition, points_into_it)))

    def is_reached(region: Region, visited: frozenset[Region]) -> Term:
        if region not in edges:
            return TRUE
        if region in visited or len(visited) > _LONGEST_CHAIN:
            return FALSE
        return any_of(*(all_of(leads, is_reached(holder, visited | {region})) for holder, leads in edges[region]))

    return all_of(*(implies(blocks[region].is_alive, is_reached(region, frozenset())) for region in heap))


def places_of_pointers(content: Content) -> list[Access]:
    """Where a pointer was written, or copied to."""
    places: dict[Access, None] = {}
    seen = set()
    pending = [(content, ZERO)]
    while pending:
        content, shift = entry = pending.pop()
        if entry in seen:
            continue
        seen.add(entry)
        if isinstance(content, Choice):
            pending += ((content.then, shift), (content.otherwise, shift))
        elif isinstance(content, Write | Copy | Havoc):
            pending.append((content.older, shift))
        if isinstance(content, Copy):
            pending.append((content.source.content, shift + content.offset - content.source.offset))
        if isinstance(content, Write) and content.place.sort.is_pointer:
            offset = content.place.offset + shift
            places[Access(ZERO, offset, content.place.sort, (offset.low, offset.high + content.place.sort.size))] = None
        elif isinstance(content, Table):
            places.update(dict.fromkeys(content.places_of_pointers(shift)))
    return list(places)
