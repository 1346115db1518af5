"""Seeding faults in a text. A language says where, and the rest knows no language."""

import itertools
import random
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple, TypeVar

OPERATORS = ("AOR", "CRP", "EVR", "EVR-s", "IOR", "LCR", "ROR", "SND", "SOR", "UOD", "VRP")
#: Pairs of edits are drawn until so many draws in a row have given no new pair.
_MOST_MISSES = 1000
T = TypeVar("T")


class Edit(NamedTuple):
    """`text` replaces the characters from `start` to `end`."""

    start: int
    end: int
    text: str
    operator: str


def applied(text: str, edits: Sequence[Edit]) -> str:
    # From the end backwards, so that no edit moves the place of another.
    for edit in sorted(edits, reverse=True):
        text = text[: edit.start] + edit.text + text[edit.end :]
    return text


def drawn(edits: Sequence[Edit], orders: Sequence[int], seed: int) -> Iterator[tuple[Edit, ...]]:
    """Mutants in a seeded order, without repeats. A mutant of order 1 is one edit, and one of order 2 is two.

    The orders take turns for as long as each has more mutants.
    """
    dice = random.Random(seed)
    by_place: dict[tuple[int, str], list[Edit]] = {}
    for edit in _shuffled(edits, dice):
        by_place.setdefault((edit.start, edit.operator), []).append(edit)
    places = list(by_place.values())
    # Every place gets one edit before any gets a second. Else only places with many replacements would be tried.
    singles = [(edit,) for edit in _round_robin(_shuffled(places, dice))]
    return _round_robin([_pairs(places, dice) if order == 2 else singles for order in orders])


def _pairs(places: Sequence[Sequence[Edit]], dice: random.Random) -> Iterator[tuple[Edit, ...]]:
    """Random pairs of edits that are at two places and do not overlap."""
    if len(places) < 2:
        return
    seen = set()
    misses = 0
    while misses < _MOST_MISSES:
        first, second = sorted(dice.choice(place) for place in dice.sample(places, 2))
        if first.end <= second.start and (first, second) not in seen:
            seen.add((first, second))
            misses = 0
            yield first, second
        else:
            misses += 1


def _shuffled(values: Sequence[T], dice: random.Random) -> list[T]:
    return dice.sample(values, len(values))


def _round_robin(sources: Sequence[Iterable[T]]) -> Iterator[T]:
    """The first value of every source, then the second of every source that has one, and so on."""
    for values in itertools.zip_longest(*sources):
        yield from (value for value in values if value is not None)
