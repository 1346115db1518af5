"""Objects, and the pointers into them."""

from __future__ import annotations

import itertools
from collections.abc import Callable, Iterator, Mapping
from enum import Enum, auto
from typing import NamedTuple

from verijury.c.frontend.tree import Function
from verijury.c.symbolic.terms import FALSE, TRUE, ZERO, Term, all_of, choice, equal, number, symbol

#: The offsets from the first up to, but not including, the second.
Extent = tuple[int, int]
#: Beyond the offset of any pointer. One step adds less than 2^127, so a run would need 2^73 steps to get there.
FAR = 1 << 200
EVERYWHERE: Extent = (-FAR, FAR)
_numbers = itertools.count()


class Origin(Enum):
    #: No object. The offset of a pointer into it is an address: 0, or one of which nothing is known.
    NOWHERE = auto()
    FUNCTION = auto()
    STATIC = auto()
    STACK = auto()
    #: The value of an expression such as `c ? a : b`, of which a member is taken.
    TEMPORARY = auto()
    HEAP = auto()


class Region:
    """An object. A *family* stands for any number of objects, which pointers tell apart by an instance."""

    __slots__ = ("alignment", "function", "is_constant", "is_family", "is_input", "made_at", "number", "origin")

    def __init__(self, origin: Origin, alignment: int = 1, made_at: int = -1) -> None:
        self.number = next(_numbers)
        self.origin = origin
        self.alignment = alignment
        #: The offset of its declaration, or of the call that allocates it.
        self.made_at = made_at
        self.is_constant = False
        self.is_family = False
        #: Whether a harness has made it.
        self.is_input = False
        self.function: Function | None = None


NOWHERE = Region(Origin.NOWHERE)


class Target(NamedTuple):
    """A place in a region. A pointer that was made from an array member may be used only within that `window`."""

    offset: Term
    instance: Term = ZERO
    window: Extent = EVERYWHERE


class Pointer(NamedTuple):
    """`which` is the number of the region that it leads into."""

    which: Term
    targets: Mapping[Region, Target]

    def cases(self) -> Iterator[tuple[Term, Region, Target]]:
        """Each region, after the condition that the pointer leads there."""
        for region, target in self.targets.items():
            condition = TRUE if len(self.targets) == 1 else equal(self.which, region.number)
            if condition is not FALSE:
                yield condition, region, target

    def selected(self, part: Callable[[Region, Target], Term]) -> Term:
        """That of the region into which it leads."""
        *others, (_, region, target) = self.cases()
        result = part(region, target)
        for condition, region, target in others:
            result = choice(condition, part(region, target), result)
        return result

    @property
    def offset(self) -> Term:
        return self.selected(lambda region, target: target.offset)

    @property
    def instance(self) -> Term:
        return self.selected(lambda region, target: target.instance)

    @property
    def is_null(self) -> Term:
        """It may be null in other cases too, as an address can wrap. `Memory.is_null` is exact."""
        if NOWHERE not in self.targets:
            return FALSE
        return all_of(equal(self.which, NOWHERE.number), equal(self.targets[NOWHERE].offset, 0))

    def changed(self, change: Callable[[Target], Target]) -> Pointer:
        return Pointer(self.which, {region: change(target) for region, target in self.targets.items()})

    def moved(self, distance: Term) -> Pointer:
        if distance is ZERO:
            return self
        return self.changed(lambda target: target._replace(offset=target.offset + distance))


def pointer_to(region: Region, offset: Term = ZERO, instance: Term = ZERO) -> Pointer:
    return Pointer(number(region.number), {region: Target(offset, instance)})


def null() -> Pointer:
    return pointer_to(NOWHERE)


def unknown_pointer() -> Pointer:
    return pointer_to(NOWHERE, symbol(0, (1 << 64) - 1))


Scalar = Term | Pointer


def either(condition: Term, then: Scalar, otherwise: Scalar) -> Scalar:
    if isinstance(then, Term):
        assert isinstance(otherwise, Term)
        return choice(condition, then, otherwise)
    assert isinstance(otherwise, Pointer)
    return either_pointer(condition, then, otherwise)


def either_pointer(condition: Term, then: Pointer, otherwise: Pointer) -> Pointer:
    if condition is TRUE or then == otherwise:
        return then
    if condition is FALSE:
        return otherwise
    targets = dict(otherwise.targets)
    for region, first in then.targets.items():
        second = targets.get(region, first)
        targets[region] = Target(
            choice(condition, first.offset, second.offset),
            choice(condition, first.instance, second.instance),
            hull(first.window, second.window),
        )
    return Pointer(choice(condition, then.which, otherwise.which), targets)


def hull(first: Extent, second: Extent) -> Extent:
    return min(first[0], second[0]), max(first[1], second[1])


def overlap(first: Extent, second: Extent) -> bool:
    return first[0] < second[1] and second[0] < first[1]
