"""From the writes of a loop or a recursion to what its cut point havocs. This part is trusted.

A pointer is never havocked, since a prover loses the writes through such a pointer. Code that would need it is not cut.
"""

from collections.abc import Callable

from verijury.c.invariants.cut_points import CutPoint, HavocSet
from verijury.c.invariants.flow.unit import Unit
from verijury.c.invariants.terms.constructors import element, number
from verijury.c.invariants.terms.expression import Access, Expr, Index, Member
from verijury.c.invariants.terms.places import is_behind_a_pointer, root_of
from verijury.c.invariants.terms.types import Type, Variable
from verijury.c.invariants.writes import Declined, Extent, Write, find_writes

#: An array of at most so many numbers is havocked one number at a time.
_SMALL_ARRAY = 16


def find_havoc_set(
    unit: Unit, cut: CutPoint, code: list[Expr], is_transient: Callable[[Variable], bool], *, writes_may_stray: bool
) -> tuple[HavocSet, str | None]:
    """What covers all writes of the code, or else a part of that and why the code cannot be cut.

    With `writes_may_stray`, a write at an unknown index may hit any part of its object, and not only its own array.
    """
    numbers: list[Expr] = []
    objects: list[Expr] = []
    obstacle = None
    try:
        for write in find_writes(unit, code, is_transient):
            _check_reachable(write, unit, cut)
            if written_numbers := _numbers_written(write, may_stray=writes_may_stray):
                numbers += written_numbers
            else:
                objects.append(_object_written(write, unit))
        if not unit.aliasing.keeps_pointers_apart:
            obstacle = "is in a program that may make a pointer from a number or from bytes"
    except Declined as refusal:
        obstacle = str(refusal)
    except RecursionError:
        obstacle = "is nested too deeply"
    outside_objects = [place for place in dict.fromkeys(numbers) if root_of(place) not in objects]
    return HavocSet(tuple(outside_objects), tuple(dict.fromkeys(objects))), obstacle


def _check_reachable(write: Write, unit: Unit, cut: CutPoint) -> None:
    """Raises `Declined` unless code at the cut point can havoc the place."""
    if not cut.has_in_scope(write.variable):
        raise Declined(f"writes to {write.variable.name or 'a temporary'}, which cannot be named at its start")
    if is_behind_a_pointer(write.place) and unit.aliasing.points_beside_pointers:
        raise Declined("writes through a pointer that may point into an object with pointers")


def _numbers_written(write: Write, *, may_stray: bool) -> list[Expr]:
    """The few numbers that cover the write. There are none if it takes the whole object."""
    place = write.place
    strays = may_stray and write.extent is Extent.WITHIN and isinstance(place, Access)
    # A write to a member of a union changes the other members too.
    is_in_a_union = any(part.type.is_union for part in place.walk())
    if write.extent is Extent.OBJECT or strays or is_in_a_union or not _has_few_numbers(place.type):
        return []
    return _numbers_in(place)


def _object_written(write: Write, unit: Unit) -> Expr:
    """The variable or the pointee that the place is part of. Raises `Declined` if that cannot be havocked."""
    place = write.place
    while isinstance(place, Member) or (isinstance(place, Index) and place.base.type.is_array):
        place = place.base
    if place.type.may_hold_pointers:
        raise Declined(f"changes a pointer, or an object that holds one ({write.variable.name})")
    if is_behind_a_pointer(write.place) and unit.aliasing.has_foreign_pointers:
        raise Declined("writes through a pointer that may come from outside the program")
    return place


def _has_few_numbers(type: Type) -> bool:
    """Whether it is a number, or a small array of numbers with any count of dimensions."""
    count = 1
    while type.constant_length:
        count *= type.constant_length
        type = type.element
    return type.is_number and count <= _SMALL_ARRAY


def _numbers_in(place: Expr) -> list[Expr]:
    if place.type.is_number:
        return [place]
    elements = [element(place, number(index)) for index in range(place.type.constant_length or 0)]
    return [cell for inner in elements for cell in _numbers_in(inner)]
