"""Which verifier is to run when, and why."""

import math
from collections.abc import Mapping
from typing import Any, NamedTuple

#: The limit of a turn that may take all the time that is left.
REST = math.inf


class Turn(NamedTuple):
    """A verifier, and the CPU time that it gets. A verifier that has given up skips its later turns."""

    verifier: str
    seconds: float = REST

    def to_json(self) -> dict[str, Any]:
        return {"verifier": self.verifier, "seconds": None if self.seconds == REST else round(self.seconds, 3)}


Lane = tuple[Turn, ...]


class Influence(NamedTuple):
    """With the `typical` value for this feature, the lead of the `favoured` verifier would be `effect` less."""

    feature: str
    value: float
    typical: float
    favoured: str
    effect: float


class Plan(NamedTuple):
    """The lanes run side by side. `scores` rate each verifier by the `measure`, and the best comes first.

    `trust` is the weight, from 0 to 1, of the measured tasks that are like this task. The rest is that of all tasks.
    """

    selector: str
    lanes: tuple[Lane, ...]
    scores: Mapping[str, float] = {}
    measure: str = ""
    trust: float | None = None
    influences: tuple[Influence, ...] = ()
    #: Why the model was not followed, if it was not.
    note: str | None = None

    def to_json(self) -> dict[str, Any]:
        return {
            **self._asdict(),
            "lanes": [[turn.to_json() for turn in lane] for lane in self.lanes],
            "scores": dict(self.scores),
            "influences": [influence._asdict() for influence in self.influences],
        }
