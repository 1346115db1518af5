"""The features of tasks, whichever file they came from."""

from dataclasses import dataclass, field
from typing import NamedTuple

FEATURE_LIMIT = 5_000


class TaskKey(NamedTuple):
    task: str
    #: Empty if the file names no property.
    property: str = ""


@dataclass
class FeatureSheet:
    """What one file holds. `path` is empty for features that were counted in the programs."""

    path: str
    names: list[str] = field(default_factory=list)
    #: In the order of `names`, with NaN for what is not known.
    values: dict[TaskKey, list[float]] = field(default_factory=dict)
    families: dict[TaskKey, str] = field(default_factory=dict)
    folds: dict[TaskKey, str] = field(default_factory=dict)
    #: The seconds that it took to compute the features.
    costs: dict[TaskKey, float] = field(default_factory=dict)
    #: Which of Verijury's own sets of features these are, if the file says so.
    kinds: set[str] = field(default_factory=set)
    notes: list[str] = field(default_factory=list)
