"""The parts of which a language makes its schedule for `--strategy auto`."""

import math
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from verijury.compose.limits import Delay
from verijury.core.actor import Actor
from verijury.jury.strategies import Slice, equal_slices, race, sequence

#: The lanes run side by side, and the turns of a lane one after another.
Lanes = list[list[Slice]]
#: The first lane starts this many seconds earlier, so that a trivial task starts nothing else.
_HEAD_START = 0.15


class Capacity(NamedTuple):
    cores: int
    #: Whether CPU time runs out before wall time, so that more cores gain nothing.
    is_cpu_bound: bool

    @property
    def lanes(self) -> int:
        """How many are worth having."""
        return 1 if self.is_cpu_bound else self.cores


class Slot(NamedTuple):
    """A turn in a fixed schedule: its `share` of the time that is left when it starts, and at most `seconds`."""

    verifier: str
    share: float = 1
    seconds: float = math.inf


def filled(slots: Sequence[Slot], members: Mapping[str, Actor]) -> list[Slice]:
    """The turns of those verifiers that are members. One that has given up skips its later turns."""
    return [Slice(members[name], share, seconds, retry=True) for name, share, seconds in slots if name in members]


def even_lanes(members: Sequence[Actor], capacity: Capacity) -> Lanes:
    """The members are dealt out to the lanes, and have equal turns there."""
    count = min(capacity.lanes, len(members))
    return [equal_slices(members[index::count]) for index in range(count)]


def side_by_side(lanes: Lanes) -> Actor:
    first, *others = map(_lane, lanes)
    if not others:
        return first
    return race([first, *(Delay(lane, _HEAD_START) for lane in others)])


def _lane(turns: Sequence[Slice]) -> Actor:
    actor = turns[0].actor
    is_one_whole_turn = list(turns) == [Slice(actor)]
    return actor if is_one_whole_turn else sequence(turns)
