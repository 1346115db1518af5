"""The schedule of `--strategy auto` for contracts. It has one lane, as a second would need a JVM of its own."""

import math
from collections.abc import Sequence

from verijury.core.actor import Actor
from verijury.jury.schedule import Lanes
from verijury.jury.strategies import Slice

#: So many variants have a short turn before the best has a long one. The other back end is among them.
_NEAR = 4
#: The seconds that a variant gets to oppose a failed proof: one of those, and one of the rest.
_FAIR_TO_NEAR = 20.0
_FAIR_TO_FAR = 10.0


def schedule(variants: Sequence[Actor]) -> Lanes:
    """The best variant comes first, and has the longest turns."""
    best, near, far = variants[0], variants[1:_NEAR], variants[_NEAR:]

    def turns(actors: Sequence[Actor], share: float, seconds: float = math.inf) -> list[Slice]:
        return [
            Slice(actor, share, seconds, retry=True, fair=_FAIR_TO_FAR if actor in far else _FAIR_TO_NEAR)
            for actor in actors
        ]

    lane = turns([best], 0.3, seconds=12.0)
    lane += turns(near, 0.15, seconds=5.0)
    lane += turns([best], 0.4)
    lane += turns(far, 0.2)
    lane += turns([*near, best, *far], 0.7)
    lane += turns([best], 1)
    return [lane]
