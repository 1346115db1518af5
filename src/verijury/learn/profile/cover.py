"""A small set of tasks that has every construct (Mulder, section 3.2)."""

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from verijury.learn.profile.units import Observation

SLOW = 10.0


class Example(NamedTuple):
    """It was chosen for the construct `rarest`. `adds` are all those that no earlier example has."""

    task: str
    rarest: str
    adds: tuple[str, ...]


def representatives(observations: Sequence[Observation], slow: float = SLOW) -> list[Example]:
    """The task that has most of the rarest construct that is not yet covered, again and again.

    Tasks that took longer than `slow` seconds are chosen first, as they are more likely to be real problems.
    """
    counts = {one.task: {name: count for name, count in one.counts.items() if count} for one in observations}
    chosen, covered = [], set[str]()
    for pool in (sorted({one.task for one in observations if one.seconds > slow}), sorted(counts)):
        tasks = Counter(name for task in pool for name in counts[task])
        for name in sorted(tasks, key=lambda name: (tasks[name], name)):
            if name not in covered:
                best = max(pool, key=lambda task: (counts[task].get(name, 0), len(counts[task].keys() - covered)))
                chosen.append(Example(best, name, tuple(sorted(counts[best].keys() - covered))))
                covered.update(counts[best])
    return chosen
