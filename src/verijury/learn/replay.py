"""What a plan would have cost, going by its verifiers' own runs."""

from collections.abc import Sequence

from verijury.core.plan import Turn
from verijury.learn.data import NONE, Dataset


def replay(turns: Sequence[Turn], data: Dataset, task: int, elapsed: float = 0.0) -> tuple[int, float]:
    """The first answer, right or wrong, and its time. A verifier starts anew in each turn.

    Without times, only the first turn counts.
    """
    answers = data.answers[task].tolist()
    ends = data.ends[task].tolist()
    have_given_up = set()
    for name, seconds in turns:
        column = data.verifiers.index(name)
        if data.limit is None:
            return answers[column], 0.0
        if name in have_given_up:
            continue
        allowed = min(seconds, data.limit - elapsed)
        if ends[column] > allowed:
            elapsed += allowed
        elif answers[column] == NONE:
            have_given_up.add(name)
            elapsed += ends[column]
        else:
            return answers[column], elapsed + ends[column]
    return NONE, elapsed
