"""The schedule of `--strategy auto`.

Most answers come within a second, so every verifier first gets a short turn. What is left goes to the two
model checkers, which solve the most with more time. A verifier that gave up gets no second turn.
"""

import math
from collections.abc import Mapping

from verijury.compose.strategies import Slice, race, sequence
from verijury.core.actor import Actor

_REST = math.inf
# A turn is a verifier, its share of the time that is left, and at most so many seconds.
_Turn = tuple[str, float, float]
_LANES: Mapping[int, tuple[tuple[_Turn, ...], ...]] = {
    1: (
        (
            *(("cbmc", 0.1, 1), ("search", 0.15, 3), ("eva", 0.15, 5)),
            *(("esbmc-kind", 0.45, _REST), ("cbmc", 1, _REST), ("search", 1, _REST), ("eva", 1, _REST)),
            ("esbmc-kind", 1, _REST),
        ),
    ),
    2: (
        (("cbmc", 1, _REST), ("search", 1, _REST)),
        (("search", 0.12, 3), ("eva", 0.15, 5), ("esbmc-kind", 1, _REST), ("eva", 1, _REST)),
    ),
    3: ((("cbmc", 1, _REST),), (("esbmc-kind", 1, _REST),), (("search", 0.3, _REST), ("eva", 1, _REST))),
}


def auto(members: Mapping[str, Actor], cores: int, cpu_bound: bool) -> Actor:
    """`cpu_bound` says that CPU time runs out before wall time, so that more cores gain nothing."""
    members = dict(members)
    if "esbmc" in members and "esbmc-kind" not in members:
        members["esbmc-kind"] = members.pop("esbmc")
    needed = [actor for name, actor in members.items() if name != "esbmc"]
    if len(needed) == 1:
        return needed[0]
    if cores >= len(needed) and not cpu_bound:
        return race(list(members.values()) if cores >= len(members) else needed)
    lanes = [_lane(turns, members) for turns in _LANES[1 if cpu_bound else min(cores, 3)]]
    actors = [sequence(lane) for lane in lanes if lane]
    return actors[0] if len(actors) == 1 else race(actors)


def _lane(turns: tuple[_Turn, ...], members: Mapping[str, Actor]) -> list[Slice]:
    present = [turn for turn in turns if turn[0] in members]
    return [Slice(members[name], share, seconds, retry=True) for name, share, seconds in present]
