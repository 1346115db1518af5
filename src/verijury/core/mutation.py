"""Seeding faults in a text. A language says where, and the rest knows no language."""

import itertools
import random
from collections.abc import Iterator, Sequence
from typing import NamedTuple

OPERATORS = ("AOR", "CRP", "EVR", "EVR-s", "IOR", "LCR", "ROR", "SND", "SOR", "UOD", "VRP")


class Edit(NamedTuple):
    """`text` replaces the characters from `start` to `end`."""

    start: int
    end: int
    text: str
    operator: str


def applied(text: str, edits: Sequence[Edit]) -> str:
    for edit in sorted(edits, reverse=True):
        text = text[: edit.start] + edit.text + text[edit.end :]
    return text


def drawn(edits: Sequence[Edit], orders: Sequence[int], seed: int) -> Iterator[tuple[Edit, ...]]:
    """Sets of edits in a seeded order, without repeats. The sizes take turns for as long as each has more."""
    dice = random.Random(seed)
    places: dict[tuple[int, str], list[Edit]] = {}
    for edit in dice.sample(edits, len(edits)):
        places.setdefault((edit.start, edit.operator), []).append(edit)
    # A place comes before another's second change, or those with many replacements would be all that is tried.
    singles = [
        edit
        for turn in itertools.zip_longest(*dice.sample(list(places.values()), len(places)))
        for edit in turn
        if edit
    ]

    def pairs() -> Iterator[tuple[Edit, ...]]:
        seen, misses, groups = set(), 0, list(places.values())
        while len(groups) > 1 and misses < 1000:
            first, second = sorted(dice.choice(group) for group in dice.sample(groups, 2))
            misses += 1
            if first.end <= second.start and (first, second) not in seen:
                seen.add((first, second))
                misses = 0
                yield first, second

    sources = [pairs() if order == 2 else ((edit,) for edit in singles) for order in orders]
    return (one for turn in itertools.zip_longest(*sources) for one in turn if one)
