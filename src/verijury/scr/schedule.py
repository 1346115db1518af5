"""The schedule of `--strategy auto` for SCR.

The cheap verifiers come first, and a complete search is made only for what they leave. There is one lane, as each
verifier is asked only what those before it have left open.
"""

from collections.abc import Mapping

from verijury.core.actor import Actor
from verijury.jury.schedule import Lanes, Slot, filled
from verijury.jury.strategies import equal_slices

_LANE = (
    # A short turn for each.
    Slot("induction", 0.25, seconds=5),
    Slot("search", 0.15, seconds=1.5),
    Slot("nusmv", 0.25, seconds=3),
    Slot("pdr", 0.5, seconds=15),
    Slot("spin", 0.3),
    # A longer turn for those that had only a few seconds.
    Slot("induction", 0.3),
    Slot("search", 0.2),
    Slot("nusmv", 0.5),
    # Of these, the first that has not given up takes all that is left.
    Slot("pdr"),
    Slot("spin"),
    Slot("nusmv"),
    Slot("induction"),
    Slot("search"),
)


def schedule(members: Mapping[str, Actor]) -> Lanes:
    scheduled = {slot.verifier for slot in _LANE}
    others = [actor for name, actor in members.items() if name not in scheduled]
    return [filled(_LANE, members) + equal_slices(others)]
