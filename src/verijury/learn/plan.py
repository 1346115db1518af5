"""What a selector decides: which verifier runs when, and for how long."""

import math
from collections.abc import Sequence
from itertools import groupby
from typing import NamedTuple

from verijury.core.plan import REST, Lane, Turn

#: A turn with a limit takes at most this share of the time that is left, so that the next one is sure to start.
MOST_OF_THE_REST = 0.8


class Allowance(NamedTuple):
    """Each of `lanes` can run a verifier for `seconds`."""

    seconds: float
    lanes: int = 1

    @staticmethod
    def of(wall: float, cpu: float, cores: int) -> "Allowance":
        """A lane is opened only if the others could not use up the CPU time."""
        lanes = cores if cpu >= wall * cores else max(1, math.ceil(cpu / wall - 0.1))
        return Allowance(min(wall, cpu / lanes), lanes)


def in_lanes(turns: Sequence[Turn], others: Sequence[str], allowance: Allowance) -> tuple[Lane, ...]:
    """Spread turns over the lanes, with all of a verifier's in one. `others` is every verifier, the best first.

    A lane's last turn has no limit. Should its verifier give up, the rest of the time goes to each of the others.
    """
    needs = dict.fromkeys(others, 0.0)
    for turn in turns:
        needs[turn.verifier] += turn.seconds
    crews: list[list[str]] = [[] for _ in range(min(allowance.lanes, len(others)))]
    for name in sorted(others, key=lambda name: -needs[name]):
        min(crews, key=lambda crew: (sum(map(needs.__getitem__, crew)), len(crew))).append(name)
    lanes = []
    for crew in crews:
        runs = groupby((turn for turn in turns if turn.verifier in crew), key=lambda turn: turn.verifier)
        own = [max(repeated) for _, repeated in runs]
        shrink = min(1.0, allowance.seconds / (sum(turn.seconds for turn in own) or 1.0)) if len(crews) > 1 else 1.0
        limited = [Turn(name, seconds * shrink) for name, seconds in own[:-1]]
        rest = dict.fromkeys([*(turn.verifier for turn in own[-1:]), *(name for name in others if name in crew)])
        lanes.append((*limited, *(Turn(name, REST) for name in rest)))
    first = turns[0].verifier if turns else others[0]
    return tuple(sorted(lanes, key=lambda lane: lane[0].verifier != first))
