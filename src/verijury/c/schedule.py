"""The schedule of `--strategy auto` for C.

Most answers come within a second, so every verifier first gets a short turn. Then `invariants` gets a long one, and
what is left goes mostly to CBMC. A verifier that gave up gets no second turn. Verifiers that are not in the schedule
take the cores that it leaves free, or else share its last lane.
"""

import math
from collections.abc import Mapping, Sequence

from verijury.core.actor import Actor
from verijury.jury.schedule import Capacity, Lanes, Slot, filled
from verijury.jury.strategies import Slice, equal_slices

_CBMC_ALONE = (Slot("cbmc"),)
_K_INDUCTION_ALONE = (Slot("esbmc-kind"),)
_INVARIANTS_ALONE = (Slot("invariants"),)
_ALL_IN_ONE = (
    Slot("cbmc", 0.1, seconds=1),
    Slot("search", 0.27, seconds=5),
    Slot("eva", 0.15, seconds=5),
    Slot("esbmc-kind", 0.17, seconds=2),
    Slot("invariants", 0.65, seconds=10),
    Slot("cbmc", 0.7),
    Slot("esbmc-kind", 0.4),
    Slot("search", 0.6),
    Slot("invariants", 0.6),
    # Of these, the first that has not given up takes all that is left.
    Slot("esbmc-kind"),
    Slot("cbmc"),
    Slot("eva"),
    Slot("search"),
    Slot("invariants"),
)
_SECOND_OF_TWO = (
    Slot("eva", 0.05, seconds=0.5),
    Slot("search", 0.2, seconds=3),
    Slot("eva", 0.15, seconds=5),
    Slot("esbmc-kind", 0.12, seconds=1.5),
    Slot("invariants", 0.6, seconds=12),
    Slot("esbmc-kind", 0.6),
    Slot("invariants", 0.5),
    Slot("search"),
    Slot("esbmc-kind"),
    Slot("eva"),
    Slot("invariants"),
)
_THIRD_OF_THREE = (
    Slot("eva", 0.05, seconds=0.5),
    Slot("search", 0.2, seconds=3),
    Slot("invariants", 0.6),
    Slot("search", 0.5),
    Slot("eva"),
)
_FOURTH_OF_FOUR = (Slot("eva", 0.05, seconds=0.5), Slot("search", 0.5), Slot("eva"))
#: The lanes that run side by side, by the number of cores.
_SCHEDULES = {
    1: (_ALL_IN_ONE,),
    2: (_CBMC_ALONE, _SECOND_OF_TWO),
    3: (_CBMC_ALONE, _K_INDUCTION_ALONE, _THIRD_OF_THREE),
    4: (_CBMC_ALONE, _K_INDUCTION_ALONE, _INVARIANTS_ALONE, _FOURTH_OF_FOUR),
}
#: A lane's first turns, which come before those of external tools if they have a limit in seconds.
_SHORT_TURNS = 3


def schedule(members: Mapping[str, Actor], capacity: Capacity) -> Lanes:
    members = dict(members)
    # esbmc-kind does all that esbmc does, so esbmc only stands in for it.
    if esbmc := members.pop("esbmc", None):
        members.setdefault("esbmc-kind", esbmc)
    if capacity.lanes >= len(members):
        # The first lane has a head start, and CBMC decides the most trivial tasks.
        return [[Slice(actor)] for actor in sorted(members.values(), key=lambda actor: actor.name != "cbmc")]
    fixed = _SCHEDULES[min(capacity.lanes, max(_SCHEDULES))]
    lanes = [turns for slots in fixed if (turns := filled(slots, members))]
    scheduled = {slot.verifier for slots in fixed for slot in slots}
    others = [actor for name, actor in members.items() if name not in scheduled]
    if not others:
        return lanes
    if free := min(capacity.lanes - len(lanes), len(others)):
        return lanes + [equal_slices(others[index::free]) for index in range(free)]
    return [*lanes[:-1], _shared(lanes[-1], others)]


def _shared(lane: Sequence[Slice], others: Sequence[Actor]) -> list[Slice]:
    """An external tool may take seconds to start, so each gets one long turn. The lane's own later turns share one."""
    early: list[Slice] = []
    late: list[Slice] = []
    for index, turn in enumerate(lane):
        is_short = index < _SHORT_TURNS and turn.seconds < math.inf
        (early if is_short else late).append(turn)
    parts = len(others) + 1 if late else len(others)
    return [*early, *(Slice(actor, 1 / (parts - index)) for index, actor in enumerate(others)), *late]
