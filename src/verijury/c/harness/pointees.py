"""What a pointer is to point to: the type of its elements, and their number."""

from verijury.c.frontend.declared import Part, Sort, Spelled
from verijury.c.harness.draft import Draft
from verijury.c.harness.lengths import Length, Neighbours, Shape, length_of
from verijury.c.harness.places import Place
from verijury.c.harness.scope import Slot
from verijury.c.harness.survey.records import Use
from verijury.c.harness.types import RECORDS, bare, has_pointers, inner, sort_of


def element_of(slot: Slot) -> Spelled:
    """Its declared type, or the one to which a handle or a base struct is always cast."""
    element = inner(slot.type)
    casts = slot.handling.casts
    if len(casts) != 1 or (cast := casts[0]) is None:
        return element
    if sort_of(element) is Sort.VOID:
        is_a_buffer_of_bytes = (Use.INDEXED in slot.uses and sort_of(cast) not in RECORDS) or (
            slot.has_a_size and not has_pointers(cast)
        )
        return element if is_a_buffer_of_bytes else cast
    is_larger = sort_of(element) in RECORDS and (bare(cast).size or 0) > (bare(element).size or 0)
    return cast if is_larger else element


def length_for(slot: Slot, part: Part, neighbours: Neighbours, draft: Draft) -> Length:
    draft.pointers.append(slot.place.path)
    if given := given_length(slot.place, draft):
        return given
    length = length_of(part, element_of(slot), neighbours)
    if not slot.is_the_librarys:
        return length
    # How the library's own pointers and numbers go together is its own business, and no convention.
    is_stepped = slot.key in draft.survey.stepped_members and sort_of(inner(part.type)) not in RECORDS
    if length.shape is Shape.STRING or (length.shape is Shape.ONE and not is_stepped):
        return length
    return Length(Shape.UNKNOWN, length.expression if length.shape in (Shape.COUNTED, Shape.UNKNOWN) else "")


def given_length(place: Place, draft: Draft) -> Length | None:
    """That of `--length`. The user may give only the end of a path."""
    given = draft.terms.lengths
    paths = [path for path in given if place.path == path or place.path.endswith(f".{path}")]
    if not paths:
        return None
    text = given[max(paths, key=len)]
    if text == "string":
        return Length(Shape.STRING, is_given=True)
    return Length(Shape.ONE, is_given=True) if text == "1" else Length(Shape.COUNTED, text, is_given=True)
