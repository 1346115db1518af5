"""The simple ways to choose verifiers from a table: one winner, two steps, or the best subset."""

import math
from bisect import bisect_left, bisect_right
from collections.abc import Callable, Iterator, Sequence
from functools import reduce
from itertools import accumulate, combinations, permutations
from operator import or_
from typing import NamedTuple

from verijury.bench.portfolios import Turn, duration
from verijury.bench.rows import Category, Row
from verijury.bench.table import Table

#: Subsets of one size are all tried if there are at most so many.
EXHAUSTIVE_LIMIT = 100_000
#: The two steps are chosen among the best so many verifiers.
TWO_STEP_LIMIT = 15


def cost(cell: Row | None, limit: float) -> float:
    """The time of a solved task, the limit for an unsolved one, and twice the limit for a wrong answer."""
    if cell is None or (cell.cpu_time or 0) > limit:
        return limit
    if cell.solved:
        return cell.cpu_time or 0.0
    return 2 * limit if cell.category is Category.WRONG else limit


def winner(table: Table, names: Sequence[str], tasks: Sequence[int], limit: float) -> str:
    """The verifier with the lowest mean cost on some tasks. Of equals, the first."""
    return min(names, key=lambda name: math.fsum(cost(table.columns[name][task], limit) for task in tasks))


class _Ending(NamedTuple):
    """How a verifier's run on a task ends if it is not stopped."""

    seconds: float
    is_answer: bool
    #: What an answer that does not solve the task costs in the place of its time. 0 for any other ending.
    penalty: float


class _Switch(NamedTuple):
    total_cost: float
    moment: float


def two_steps(table: Table, names: Sequence[str], limit: float) -> tuple[Turn, Turn]:
    """The pair, and the moment to switch, with the lowest mean cost. Of equal pairs, the first."""
    endings = {name: [_ending(cell, limit) for cell in table.columns[name]] for name in names[:TWO_STEP_LIMIT]}
    switches = {
        (first, second): _best_switch(endings[first], endings[second], limit)
        for first, second in permutations(endings, 2)
    }
    first, second = min(switches, key=lambda pair: switches[pair].total_cost)
    return Turn(first, switches[first, second].moment), Turn(second)


def _ending(cell: Row | None, limit: float) -> _Ending:
    if cell is None or not cell.answered:
        return _Ending(duration(cell), is_answer=False, penalty=0)
    if cell.solved:
        return _Ending(duration(cell), is_answer=True, penalty=0)
    return _Ending(duration(cell), is_answer=True, penalty=2 * limit if cell.category is Category.WRONG else limit)


def _best_switch(firsts: list[_Ending], seconds: list[_Ending], limit: float) -> _Switch:
    """Only the moments at which the first verifier answers matter, and all of them are tried in one sweep.

    As the moment grows, a task goes through three stretches. In each, its cost is constant or grows with the moment:
    1. The first verifier is stopped, and the second has time to answer. That costs the moment plus the second's time.
    2. The first is stopped, and the second has too little time. That costs the limit.
    3. The first ends by itself, and the moment no longer matters.
    """
    moments = sorted({0.0, *(first.seconds for first in firsts if first.is_answer and first.seconds <= limit)})
    # The total is `constant + slope * moment`. These are the changes of the two at each moment.
    constant_changes = [0.0] * (len(moments) + 1)
    slope_changes = [0] * (len(moments) + 1)
    for first, second in zip(firsts, seconds, strict=True):
        third_begins = bisect_left(moments, first.seconds)
        second_begins = min(third_begins, bisect_right(moments, limit - second.seconds)) if second.is_answer else 0
        if second_begins > 0:
            early_cost = second.penalty or second.seconds
            constant_changes[0] += early_cost
            constant_changes[second_begins] -= early_cost
            if not second.penalty:
                slope_changes[0] += 1
                slope_changes[second_begins] -= 1
        constant_changes[second_begins] += limit
        if third_begins == len(moments):
            continue
        if first.is_answer:
            constant_changes[third_begins] += (first.penalty or first.seconds) - limit
        elif second.is_answer and first.seconds + second.seconds <= limit:
            constant_changes[third_begins] += (second.penalty or first.seconds + second.seconds) - limit
    lines = zip(accumulate(constant_changes), accumulate(slope_changes), moments, strict=False)
    # Rounding keeps the noise of the running sums from choosing among equal moments.
    return _Switch(*min((round(constant + slope * moment, 6), moment) for constant, slope, moment in lines))


class Subset(NamedTuple):
    """`exact` says that no subset of this size solves more."""

    names: tuple[str, ...]
    solved: int
    exact: bool


def best_subsets(table: Table, names: Sequence[str], limit: float, largest: int) -> Iterator[Subset]:
    """For each size, the verifiers that solve most between them, with the most successful first."""

    def solved_by(name: str) -> int:
        """A bit for each task."""
        flags = (cell is not None and cell.solved and (cell.cpu_time or 0) <= limit for cell in table.columns[name])
        return int("".join("1" if is_solved else "0" for is_solved in flags), 2)

    bits = {name: solved_by(name) for name in names}

    def covered(subset: Sequence[str]) -> int:
        return reduce(or_, map(bits.__getitem__, subset)).bit_count()

    ranked = sorted(names, key=lambda name: -bits[name].bit_count())
    solvable = covered(ranked)
    best: tuple[str, ...] = ()
    for size in range(1, min(largest, len(ranked)) + 1):
        best = max(((*best, name) for name in ranked if name not in best), key=covered)
        is_exact = True
        if covered(best) < solvable:
            is_exact = math.comb(len(ranked), size) <= EXHAUSTIVE_LIMIT
            best = max(combinations(ranked, size), key=covered) if is_exact else _after_swaps(best, ranked, covered)
        best = tuple(sorted(best, key=ranked.index))
        yield Subset(best, covered(best), is_exact)


def _after_swaps(
    subset: tuple[str, ...], names: Sequence[str], covered: Callable[[Sequence[str]], int]
) -> tuple[str, ...]:
    """A local search: one member is swapped for another verifier for as long as that solves more."""
    while True:
        others = [name for name in names if name not in subset]
        swaps = ((*subset[:place], name, *subset[place + 1 :]) for place in range(len(subset)) for name in others)
        better = max(swaps, key=covered)
        if covered(better) <= covered(subset):
            return subset
        subset = better
