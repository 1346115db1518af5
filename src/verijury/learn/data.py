"""Runs and features as arrays, with a row for each task."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from verijury.core.description import Outline

Array = NDArray[Any]
RIGHT, NONE, WRONG = 1, 0, -1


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
        lost = np.where(self.answers == WRONG, wrong, 1.0) * self.unsolved_cost
        return np.where(self.answers == RIGHT, self.ends if self.limit else 0.0, lost)

    def rows(self, chosen: Array) -> "Dataset":
        """`chosen` are indices."""
        arrays = ("answers", "ends", "measured", "features", "feature_costs", "programs", "families", "folds")
        parts: dict[str, Any] = {n: getattr(self, n)[chosen] for n in arrays if getattr(self, n) is not None}
        return replace(self, **parts, outlines=self.outlines and [self.outlines[index] for index in chosen])

    def columns(self, names: Sequence[str]) -> "Dataset":
        chosen = [self.verifiers.index(name) for name in names]
        parts: dict[str, Any] = {name: getattr(self, name)[:, chosen] for name in ("answers", "ends", "measured")}
        return replace(self, verifiers=tuple(names), **parts)

    def within(self, limit: float) -> "Dataset":
        """As the runs would have ended under a lower limit."""
        late = self.ends > limit
        return replace(
            self, limit=limit, answers=np.where(late, NONE, self.answers), ends=np.where(late, np.inf, self.ends)
        )


def split(groups: Array, count: int, seed: int) -> Array:
    """A fold for each task. A group stays whole, and the largest go first, each to the fold that has least."""
    _, members, sizes = np.unique(groups, return_inverse=True, return_counts=True)
    shuffled = np.random.default_rng(seed).permutation(len(sizes))
    loads, places = [0] * count, np.zeros(len(sizes), int)
    for group in shuffled[np.argsort(-sizes[shuffled], kind="stable")]:
        places[group] = fold = loads.index(min(loads))
        loads[fold] += sizes[group]
    return places[members]
