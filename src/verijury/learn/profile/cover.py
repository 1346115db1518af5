"""A small set of tasks that has every construct (Mulder, section 3.2)."""

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from verijury.learn.profile.units import Observation

SLOW = 10.0


class Example(NamedTuple):
    """It was chosen for the construct `rarest`. `adds` are its constructs that no earlier example has."""

    task: str
    rarest: str
    adds: tuple[str, ...]


def representatives(observations: Sequence[Observation], slow: float = SLOW) -> list[Example]:
    """The task that has most of the rarest construct that is not yet covered, again and again.

    Tasks that took longer than `slow` seconds are chosen first, as they are more likely to be real problems.
    """
    counts = {run.task: run.occurring for run in observations}
    slow_tasks = {run.task for run in observations if run.seconds > slow}
    examples = []
    covered: set[str] = set()
    for tasks in (sorted(slow_tasks), sorted(counts)):
        task_counts = Counter(construct for task in tasks for construct in counts[task])
        for rarest in sorted(task_counts, key=lambda construct: (task_counts[construct], construct)):
            if rarest in covered:
                continue
            # Of tasks that have equally many of it, the task that covers most besides.
            best = max(tasks, key=lambda task: (counts[task].get(rarest, 0), len(counts[task].keys() - covered)))
            examples.append(Example(best, rarest, adds=tuple(sorted(counts[best].keys() - covered))))
            covered.update(counts[best])
    return examples
