"""The strategies that need no model, as plans to be shown."""

from collections.abc import Mapping, Sequence

from verijury.app.auto import auto_lanes
from verijury.compose.strategies import Slice, equal_slices
from verijury.core.actor import Actor
from verijury.core.plan import REST, Lane, Plan, Turn


def fixed_plan(
    members: Mapping[str, Actor], strategy: str, cores: int, cpu_bound: bool, seconds: float, language: str
) -> Plan:
    """The seconds are those that each turn has if all before it use theirs up."""
    jurors = list(members.values())
    if strategy in ("auto", "select"):
        return Plan(
            "the fixed schedule", tuple(_lane(one, seconds) for one in auto_lanes(members, cores, cpu_bound, language))
        )
    count = {"sequence": 1, "race": len(jurors)}.get(strategy, min(cores, len(jurors)))
    return Plan(strategy, tuple(_lane(equal_slices(jurors[index::count]), seconds) for index in range(count)))


def _lane(slices: Sequence[Slice], left: float) -> Lane:
    turns = []
    for one in slices:
        is_rest = one.share == 1 and one.seconds == REST
        turns.append(Turn(one.actor.name, REST if is_rest else min(one.seconds, one.share * left)))
        left -= 0 if is_rest else turns[-1].seconds
    return tuple(turns)
