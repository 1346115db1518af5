"""Each verifier's chance of success over time, and how those chances hang together.

A belief is a sample of measured tasks, in which a likelier task occurs more often. Each member of the sample is one
bit of an integer, so "solved by A within 2 s but not by B" is one `&` and its chance is one `bit_count`.
"""

import math
import random
from collections.abc import Iterable, Sequence
from functools import cache
from itertools import accumulate
from operator import or_
from typing import NamedTuple

SIZE = 1024
EVERY = (1 << SIZE) - 1
#: Times are rounded up to levels, each this much above the last.
STEP = math.sqrt(2)
#: A run is stored as one byte: the level of its end, plus `LEVELS` times its way of ending.
LEVELS = 64
RIGHT, WRONG, GAVE_UP, TIMEOUT = range(4)
#: The level of the limit under which the runs were measured.
LIMIT = 28
#: A task that is like a measured one takes a level less, as much, or a level more, with these chances.
_BLUR = {-1: 0.2, 0: 0.6, 1: 0.2}


def seconds_at(level: int, limit: float) -> float:
    return limit * STEP ** (level - LIMIT)


def level_of(seconds: float, limit: float) -> int:
    return max(0, min(LEVELS - 1, LIMIT + math.ceil(math.log(max(seconds / limit, 1e-9), STEP) - 1e-9)))


class Curve(NamedTuple):
    """For each level, the members of the sample on which a verifier has by then ended in that way."""

    right: list[int]
    wrong: list[int]
    gave_up: list[int]


def sample(weights: Iterable[tuple[int, float]]) -> list[tuple[int, int]]:
    """The tasks that are drawn, each with its bits. The weights add up to 1."""
    drawn, total, start = [], 0.5, 0
    for task, weight in weights:
        total += weight * SIZE
        if (end := min(int(total), SIZE)) > start:
            drawn.append((task, (1 << end) - (1 << start)))
            start = end
    return drawn


def curve(runs: bytes, drawn: Sequence[tuple[int, int]], late: float, top: int, seed: int) -> Curve:
    """Up to the level `top`. A run that timed out succeeds at each level past the limit with the chance `late`."""
    ended = [0] * (4 * LEVELS)
    for task, bits in drawn:
        ended[runs[task]] |= bits
    waiting = ended[TIMEOUT * LEVELS]
    for level, bits in enumerate(_partition(tuple(late * (1 - late) ** n for n in range(top - LIMIT)), seed), LIMIT):
        ended[RIGHT * LEVELS + level + 1] |= waiting & bits
    shifts = list(zip(_BLUR, _partition(tuple(_BLUR.values()), ~seed), strict=True))
    ways = []
    for way in (RIGHT, WRONG, GAVE_UP):
        blurred = [0] * LEVELS
        for level, bits in enumerate(ended[way * LEVELS : (way + 1) * LEVELS]):
            for shift, part in shifts if bits else ():
                blurred[min(max(0, level + shift), LEVELS - 1)] |= bits & part
        ways.append(list(accumulate(blurred[: top + 1], or_)))
    return Curve(*ways)


@cache
def _partition(shares: tuple[float, ...], seed: int) -> list[int]:
    """Disjoint sets of bits, of those shares of all. Any few neighbouring bits are split in about that way."""
    period = 251
    start, step = random.Random(seed).random(), (math.sqrt(5) - 1) / 2 + seed % 7 / 29
    bounds, parts = list(accumulate(shares)), [0] * (len(shares) + 1)
    for rank, bit in enumerate(sorted(range(period), key=lambda bit: (start + bit * step) % 1) if shares else ()):
        parts[sum(bound < (rank + 0.5) / period for bound in bounds)] |= 1 << bit
    repeat = sum(1 << offset for offset in range(0, SIZE, period))
    return [part * repeat & EVERY for part in parts[:-1]]
