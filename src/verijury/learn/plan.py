"""What a selector decides: which verifier runs when, and for how long."""

import math
from collections.abc import Sequence
from itertools import groupby
from typing import NamedTuple

from verijury.core.plan import REST, Lane, Turn

#: A turn with a limit takes at most this share of the time that is left, so that the next turn is sure to start.
MOST_OF_THE_REST = 0.8
#: No lane is opened for a rest of CPU time that is less than this share of the wall time.
_LEAST_LANE = 0.1


class Allowance(NamedTuple):
    """Each of `lanes` can run a verifier for `seconds`."""

    seconds: float
    lanes: int = 1

    @staticmethod
    def of(wall: float, cpu: float, cores: int) -> "Allowance":
        """A lane is opened only if the others could not use up the CPU time."""
        lanes = cores if cpu >= wall * cores else max(1, math.ceil(cpu / wall - _LEAST_LANE))
        return Allowance(min(wall, cpu / lanes), lanes)


def in_lanes(turns: Sequence[Turn], verifiers: Sequence[str], allowance: Allowance) -> tuple[Lane, ...]:
    """Spread turns over the lanes, with all turns of a verifier in one lane. `verifiers` are all, the best first.

    The lane that starts with the first turn comes first.
    """
    crews = _crews(turns, verifiers, min(allowance.lanes, len(verifiers)))
    lanes = []
    for crew in crews:
        crew_turns = _merged([turn for turn in turns if turn.verifier in crew])
        if len(crews) > 1:
            # The turns were planned for the time of all lanes together, and one lane may have got too many.
            crew_turns = _shrunk(crew_turns, allowance.seconds)
        lanes.append(_lane(crew_turns, [name for name in verifiers if name in crew]))
    first = turns[0].verifier if turns else verifiers[0]
    return tuple(sorted(lanes, key=lambda lane: lane[0].verifier != first))


def _crews(turns: Sequence[Turn], verifiers: Sequence[str], count: int) -> list[list[str]]:
    """The verifiers of each lane. Those that need most time go first, each to the lane that has least."""
    seconds = dict.fromkeys(verifiers, 0.0)
    for turn in turns:
        seconds[turn.verifier] += turn.seconds

    def load(crew: list[str]) -> tuple[float, int]:
        return sum(seconds[name] for name in crew), len(crew)

    crews: list[list[str]] = [[] for _ in range(count)]
    for name in sorted(verifiers, key=lambda name: -seconds[name]):
        min(crews, key=load).append(name)
    return crews


def _merged(turns: Sequence[Turn]) -> list[Turn]:
    """Of adjacent turns of one verifier only the longest stays, as each turn starts anew."""
    groups = groupby(turns, key=lambda turn: turn.verifier)
    return [max(group, key=lambda turn: turn.seconds) for _, group in groups]


def _shrunk(turns: list[Turn], seconds: float) -> list[Turn]:
    total = sum(turn.seconds for turn in turns)
    if total <= seconds:
        return turns
    factor = seconds / total
    return [Turn(turn.verifier, turn.seconds * factor) for turn in turns]


def _lane(turns: Sequence[Turn], crew: Sequence[str]) -> Lane:
    """The last turn has no limit. Should its verifier give up, the rest of the time goes to each of the others."""
    if not turns:
        return tuple(Turn(name, REST) for name in crew)
    *limited, last = turns
    others = [name for name in crew if name != last.verifier]
    return (*limited, *(Turn(name, REST) for name in [last.verifier, *others]))
