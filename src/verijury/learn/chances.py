"""Each verifier's chance of success over time, and how those chances hang together.

A belief is a sample of measured tasks, in which a likelier task occurs more often. Each member of the sample is one
bit of an integer, so "solved by A within 2 s but not by B" is one `&` and its chance is one `bit_count`.
"""

import math
import random
from bisect import bisect_left
from collections.abc import Iterable, Sequence
from enum import IntEnum
from functools import cache
from itertools import accumulate
from operator import or_
from typing import NamedTuple

#: A set of members of the sample, with one bit for each.
Members = int
SAMPLE_SIZE = 1024
WHOLE_SAMPLE: Members = (1 << SAMPLE_SIZE) - 1

#: Times are rounded up to levels, each `STEP` times the last.
STEP = math.sqrt(2)
LEVELS = 64
#: The level of the limit under which the runs were measured.
LIMIT_LEVEL = 28
#: A task that is like a measured task takes a level less, as much, or a level more, with these chances.
_BLUR = {-1: 0.2, 0: 0.6, 1: 0.2}
#: The pattern of a partition repeats after so many members.
_PERIOD = 251


class Ending(IntEnum):
    """How a run ended. A run is stored as one byte, its *code*: `LEVELS` times this, plus the level of its end.

    A timeout has the level 0.
    """

    RIGHT = 0
    WRONG = 1
    GAVE_UP = 2
    TIMEOUT = 3


CODES = len(Ending) * LEVELS


class Curve(NamedTuple):
    """For each level, the members of the sample on which a verifier has by then ended in that way."""

    right: list[Members]
    wrong: list[Members]
    gave_up: list[Members]

    def from_level(self, lowest: int) -> "Curve":
        return Curve(self.right[lowest:], self.wrong[lowest:], self.gave_up[lowest:])


def seconds_at(level: int, limit: float) -> float:
    return limit * STEP ** (level - LIMIT_LEVEL)


def level_of(seconds: float, limit: float) -> int:
    steps = math.log(max(seconds / limit, 1e-9), STEP)
    # A time that is exactly at a level must not be rounded up for an error in the last digit.
    return _within_levels(LIMIT_LEVEL + math.ceil(steps - 1e-9))


def _within_levels(level: int) -> int:
    return max(0, min(LEVELS - 1, level))


def sample(weights: Iterable[float]) -> dict[int, Members]:
    """The members that each task gets, by the task's index. The weights add up to 1.

    The tasks get adjacent runs of members, in proportion to their weights. A task of little weight may get none.
    """
    drawn = {}
    # Starting at a half rounds each end to the nearest member.
    position = 0.5
    start = 0
    for task, weight in enumerate(weights):
        position += weight * SAMPLE_SIZE
        end = min(int(position), SAMPLE_SIZE)
        if end > start:
            drawn[task] = (1 << end) - (1 << start)
            start = end
    return drawn


def curve(codes: bytes, drawn: dict[int, Members], late_chance: float, top: int, seed: int) -> Curve:
    """A verifier's curve up to the level `top`, from the `codes` of its runs on the measured tasks.

    A run that timed out succeeds at each level past the limit with the `late_chance`.
    """
    by_code = [0] * CODES
    for task, members in drawn.items():
        by_code[codes[task]] |= members
    right, wrong, gave_up, timed_out = (by_code[ending * LEVELS : (ending + 1) * LEVELS] for ending in Ending)
    late_shares = tuple(late_chance * (1 - late_chance) ** failures for failures in range(top - LIMIT_LEVEL))
    for level, members in enumerate(_partition(late_shares, seed), LIMIT_LEVEL + 1):
        right[level] |= timed_out[0] & members

    def cumulative(by_level: list[Members]) -> list[Members]:
        # With another seed, who is blurred does not depend on who is late.
        return list(accumulate(_blurred(by_level, ~seed)[: top + 1], or_))

    return Curve(cumulative(right), cumulative(wrong), cumulative(gave_up))


def _blurred(by_level: Sequence[Members], seed: int) -> list[Members]:
    parts = _partition(tuple(_BLUR.values()), seed)
    blurred = [0] * LEVELS
    for level, members in enumerate(by_level):
        if members:
            for shift, part in zip(_BLUR, parts, strict=True):
                blurred[_within_levels(level + shift)] |= members & part
    return blurred


@cache
def _partition(shares: tuple[float, ...], seed: int) -> list[Members]:
    """Disjoint sets of members, each with its share of the sample. The shares may add up to less than 1.

    Any few adjacent members, such as those of one task, are split in about the same way as the whole sample.
    """
    if not shares:
        return []
    # Multiples of the golden ratio spread evenly between 0 and 1. The seed varies both the start and the stride.
    start = random.Random(seed).random()
    stride = (math.sqrt(5) - 1) / 2 + seed % 7 / 29
    scattered = sorted(range(_PERIOD), key=lambda member: (start + member * stride) % 1)
    bounds = list(accumulate(shares))
    patterns = [0] * len(shares)
    for rank, member in enumerate(scattered):
        part = bisect_left(bounds, (rank + 0.5) / _PERIOD)
        if part < len(shares):
            patterns[part] |= 1 << member
    # A product with this number has a copy of the pattern in each period.
    repeater = sum(1 << offset for offset in range(0, SAMPLE_SIZE, _PERIOD))
    return [(pattern * repeater) & WHOLE_SAMPLE for pattern in patterns]
