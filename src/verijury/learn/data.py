"""Runs and features as arrays, with a row for each task."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from verijury.core.description import Outline

Array = NDArray[Any]
#: A verifier's answer on a task.
RIGHT = 1
NONE = 0
WRONG = -1


@dataclass(frozen=True, eq=False)
class Dataset:
    """`answers` and `ends` have a column for each verifier, and `features` one for each of `names`.

    An end is the CPU time at which a run stopped by itself, and infinite for a timeout. A feature that is not known
    is NaN. Without a `limit` the table has no times, and each task allows one choice.
    """

    verifiers: tuple[str, ...]
    answers: Array
    ends: Array
    #: False where a verifier was not run. Such a cell is a timeout.
    measured: Array
    limit: float | None
    #: An unsolved task costs so many limits.
    penalty: float
    names: tuple[str, ...]
    features: Array
    feature_costs: Array
    #: Numbers that are equal for the tasks of one program, and of one family.
    programs: Array
    families: Array
    #: The folds that the source prescribes, if it does.
    folds: Array | None = None
    outlines: Sequence[Outline] | None = None
    #: What a model should remember of where its features come from.
    origin: dict[str, Any] = field(default_factory=dict)

    def __len__(self) -> int:
        return len(self.answers)

    @property
    def unsolved_cost(self) -> float:
        return self.penalty * self.limit if self.limit else 1.0

    def costs(self, wrong: float = 2.0) -> Array:
        """What each verifier alone costs on each task. A wrong answer costs `wrong` times as much as none."""
        failure_costs = np.where(self.answers == WRONG, wrong, 1.0) * self.unsolved_cost
        return np.where(self.answers == RIGHT, self.ends if self.limit else 0.0, failure_costs)

    def rows(self, chosen: Array) -> "Dataset":
        """The tasks with these indices."""
        return replace(
            self,
            answers=self.answers[chosen],
            ends=self.ends[chosen],
            measured=self.measured[chosen],
            features=self.features[chosen],
            feature_costs=self.feature_costs[chosen],
            programs=self.programs[chosen],
            families=self.families[chosen],
            folds=None if self.folds is None else self.folds[chosen],
            outlines=[self.outlines[index] for index in chosen] if self.outlines else self.outlines,
        )

    def columns(self, names: Sequence[str]) -> "Dataset":
        """The verifiers with these names, in this order."""
        chosen = [self.verifiers.index(name) for name in names]
        return replace(
            self,
            verifiers=tuple(names),
            answers=self.answers[:, chosen],
            ends=self.ends[:, chosen],
            measured=self.measured[:, chosen],
        )

    def within(self, limit: float) -> "Dataset":
        """As the runs would have ended under a lower limit."""
        late = self.ends > limit
        answers = np.where(late, NONE, self.answers)
        return replace(self, limit=limit, answers=answers, ends=np.where(late, np.inf, self.ends))


def split(groups: Array, count: int, seed: int) -> Array:
    """A fold for each task. A group stays whole, and the largest go first, each to the fold that has least."""
    _, group_of_task, sizes = np.unique(groups, return_inverse=True, return_counts=True)
    shuffled = np.random.default_rng(seed).permutation(len(sizes))
    largest_first = shuffled[np.argsort(-sizes[shuffled], kind="stable")]
    loads = [0] * count
    fold_of_group = np.zeros(len(sizes), int)
    for group in largest_first:
        fold = loads.index(min(loads))
        fold_of_group[group] = fold
        loads[fold] += sizes[group]
    return fold_of_group[group_of_task]
