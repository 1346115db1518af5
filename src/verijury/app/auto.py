"""The schedule of `--strategy auto`.

For SCR, the cheap verifiers come first, and a complete search is made only for what they leave.

For C, most answers come within a second, so every verifier first gets a short turn. Then invariants get a long
one, and what is left goes mostly to CBMC. A verifier that gave up gets no second turn. Verifiers that
are not in the schedule take the cores that it leaves free, or else share its last lane.
"""

import math
from collections.abc import Mapping, Sequence

from verijury.compose.limits import Delay
from verijury.compose.strategies import Slice, equal_slices, race, sequence
from verijury.core.actor import Actor

_ALL = math.inf
#: The first lane starts this much earlier, so that a trivial task starts nothing else.
_HEAD_START = 0.15
# A turn is a verifier, its share of the time that is left, and at most so many seconds.
_Lane = tuple[tuple[str, float, float], ...]
#: The lanes that run side by side, for one core, for two, and so on.
_SCHEDULES: tuple[tuple[_Lane, ...], ...] = (
    (
        (
            *(("cbmc", 0.1, 1), ("search", 0.27, 5), ("eva", 0.15, 5), ("esbmc-kind", 0.17, 2)),
            *(("invariants", 0.65, 10), ("cbmc", 0.7, _ALL), ("esbmc-kind", 0.4, _ALL), ("search", 0.6, _ALL)),
            *(("invariants", 0.6, _ALL), ("esbmc-kind", 1, _ALL), ("cbmc", 1, _ALL), ("eva", 1, _ALL)),
            *(("search", 1, _ALL), ("invariants", 1, _ALL)),
        ),
    ),
    (
        (("cbmc", 1, _ALL),),
        (
            *(("eva", 0.05, 0.5), ("search", 0.2, 3), ("eva", 0.15, 5), ("esbmc-kind", 0.12, 1.5)),
            *(("invariants", 0.6, 12), ("esbmc-kind", 0.6, _ALL), ("invariants", 0.5, _ALL), ("search", 1, _ALL)),
            *(("esbmc-kind", 1, _ALL), ("eva", 1, _ALL), ("invariants", 1, _ALL)),
        ),
    ),
    (
        (("cbmc", 1, _ALL),),
        (("esbmc-kind", 1, _ALL),),
        (("eva", 0.05, 0.5), ("search", 0.2, 3), ("invariants", 0.6, _ALL), ("search", 0.5, _ALL), ("eva", 1, _ALL)),
    ),
    (
        *((("cbmc", 1, _ALL),), (("esbmc-kind", 1, _ALL),), (("invariants", 1, _ALL),)),
        (("eva", 0.05, 0.5), ("search", 0.5, _ALL), ("eva", 1, _ALL)),
    ),
)
#: One lane, as each verifier is asked only what those before it have left open.
_SCR: _Lane = (
    *(("induction", 0.25, 5), ("search", 0.15, 1.5), ("nusmv", 0.25, 3), ("pdr", 0.5, 15), ("spin", 0.3, _ALL)),
    *(("induction", 0.3, _ALL), ("search", 0.2, _ALL), ("nusmv", 0.5, _ALL), ("pdr", 1, _ALL), ("spin", 1, _ALL)),
    *(("nusmv", 1, _ALL), ("induction", 1, _ALL), ("search", 1, _ALL)),
)
#: For contracts: the variants that have a short turn before the best has a long one.
_NEAR = 4
#: The fair slice of those, among which is the other back end, and that of the rest.
_FAIR_TO_NEAR, _FAIR_TO_FAR = 20.0, 10.0
#: A lane's first turns, which come before those of outside verifiers.
_SHORT_TURNS = 3


def auto(members: Mapping[str, Actor], cores: int, cpu_bound: bool, language: str = "C") -> Actor:
    """`cpu_bound` says that CPU time runs out before wall time, so that more cores gain nothing."""
    return side_by_side(auto_lanes(members, cores, cpu_bound, language))


def auto_lanes(members: Mapping[str, Actor], cores: int, cpu_bound: bool, language: str = "C") -> list[list[Slice]]:
    if language == "SCR" and len(members) > 1:
        turns = [Slice(members[name], share, most, retry=True) for name, share, most in _SCR if name in members]
        return [turns + equal_slices([one for name, one in members.items() if all(name != n for n, _, _ in _SCR)])]
    if language == "contracts" and len(members) > 1:
        return [_in_rounds(list(members.values()))]
    members = dict(members)
    # esbmc-kind does all that esbmc does, so esbmc only stands in for it.
    if plain := members.pop("esbmc", None):
        members.setdefault("esbmc-kind", plain)
    if len(members) == 1 or (cores >= len(members) and not cpu_bound):
        return [[Slice(actor)] for actor in sorted(members.values(), key=lambda actor: actor.name != "cbmc")]
    return _lanes(members, 1 if cpu_bound else cores)


def _in_rounds(variants: Sequence[Actor]) -> list[Slice]:
    """One lane, as a second would need a JVM of its own. The best has the longest turns."""
    best, near, far = variants[0], variants[1:_NEAR], variants[_NEAR:]
    turns = [(best, 0.3, 12.0), *((one, 0.15, 5.0) for one in near), (best, 0.4, _ALL)]
    turns += [*((one, 0.2, _ALL) for one in far), *((one, 0.7, _ALL) for one in (*near, best, *far)), (best, 1, _ALL)]
    return [Slice(*turn, retry=True, fair=_FAIR_TO_FAR if turn[0] in far else _FAIR_TO_NEAR) for turn in turns]


def side_by_side(lanes: Sequence[Sequence[Slice]]) -> Actor:
    first, *others = (lane[0].actor if [*lane] == [Slice(lane[0].actor)] else sequence(lane) for lane in lanes)
    return race([first, *(Delay(lane, _HEAD_START) for lane in others)]) if others else first


def _lanes(members: Mapping[str, Actor], cores: int) -> list[list[Slice]]:
    schedule = _SCHEDULES[min(cores, len(_SCHEDULES)) - 1]
    lanes = [
        [Slice(members[n], share, most, retry=True) for n, share, most in lane if n in members] for lane in schedule
    ]
    lanes = [lane for lane in lanes if lane]
    scheduled = {name for lane in schedule for name, _, _ in lane}
    outsiders = [actor for name, actor in members.items() if name not in scheduled]
    if free := min(cores - len(lanes), len(outsiders)):
        return lanes + [equal_slices(outsiders[index::free]) for index in range(free)]
    if outsiders:
        # An outside verifier may take seconds to start, so each gets one long turn, and the lane's own get one part.
        last = lanes[-1]
        short = [turn for turn in last[:_SHORT_TURNS] if turn.seconds < _ALL]
        turns = [
            Slice(actor, 1 / (len(outsiders) - index + bool(last[len(short) :])))
            for index, actor in enumerate(outsiders)
        ]
        lanes[-1] = [*short, *turns, *(turn for turn in last if not any(turn is early for early in short))]
    return lanes
