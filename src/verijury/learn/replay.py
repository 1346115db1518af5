"""What a plan would have cost, going by its verifiers' own runs."""

from collections.abc import Sequence

from verijury.core.plan import Turn
from verijury.learn.data import NONE, Dataset


def replay(turns: Sequence[Turn], data: Dataset, task: int, elapsed: float = 0.0) -> tuple[int, float]:
    """The first answer, right or wrong, and its time. A verifier starts anew in each turn.

    Without times, only the first turn counts.
    """
    answers, ends, done = data.answers[task].tolist(), data.ends[task].tolist(), set()
    for name, seconds in turns:
        index = data.verifiers.index(name)
        if data.limit is None:
            return answers[index], 0.0
        if name not in done:
            allowed = min(seconds, data.limit - elapsed)
            if ends[index] <= allowed:
                done.add(name)
                if answers[index] != NONE:
                    return answers[index], elapsed + ends[index]
            elapsed += min(allowed, ends[index])
    return NONE, elapsed
