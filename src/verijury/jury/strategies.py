"""Ways to consult a jury, built from the general operators.

Each takes and gives actors that add runs to the `outcome` artifact, so strategies nest.
"""

import math
from collections.abc import Sequence as Listing
from functools import partial
from typing import NamedTuple

from verijury.compose.concurrent import Portfolio
from verijury.compose.limits import Rationed
from verijury.compose.operators import Ite, Sequence
from verijury.core.actor import Actor, Artifacts
from verijury.core.budget import Budget
from verijury.core.outcome import Outcome
from verijury.core.verdict import Reason, Verdict

#: After an unconfirmed alarm, the other members get a *fair slice* of so many seconds in which to oppose it.
_FAIR_SECONDS = 3.0
#: A fair slice takes at most one part in so many of the time that is left, so that the alarm is reported in time.
_FAIR_PARTS = 3


class Slice(NamedTuple):
    """An actor's turn in a sequence."""

    actor: Actor
    #: Its share of the time that is left when it starts.
    share: float = 1.0
    #: The most CPU time that it may take.
    seconds: float = math.inf
    #: Whether the turn depends on how the actor's earlier turns ended. `_is_due` has the rules.
    retry: bool = False
    #: The seconds of its fair slice, unless the alarm took long.
    fair: float = _FAIR_SECONDS


def equal_slices(members: Listing[Actor]) -> list[Slice]:
    """Equal turns. A share of what is left passes unused time on to all later members."""
    return [Slice(member, 1 / (len(members) - index)) for index, member in enumerate(members)]


def sequence(slices: Listing[Slice]) -> Actor:
    """One after another, until the outcome is settled."""
    steps = [Ite(partial(_is_due, turn), Rationed(turn.actor, partial(_budget_in_sequence, turn))) for turn in slices]
    return Sequence(*steps)


def race(members: Listing[Actor]) -> Actor:
    """All at once, until the outcome is settled. An unconfirmed alarm leaves the others a fair slice."""
    return Portfolio(*members, success=_is_settled, join=_join, patience=_fair_slice, jointly=True)


def ensemble(members: Listing[Actor], cores: int) -> Actor:
    """Every member to its own end or limit, at most `cores` at a time."""
    count = min(cores, len(members))

    def lane(lane_members: Listing[Actor]) -> Actor:
        turns = [Rationed(turn.actor, partial(_usual_budget, turn)) for turn in equal_slices(lane_members)]
        share = len(lane_members) / len(members)
        return Rationed(Sequence(*turns), lambda budget, _: budget.part(seconds=budget.cpu_allowance * share))

    lanes = [lane(members[first::count]) for first in range(count)]
    return Portfolio(*lanes, success=lambda _: False, join=_join)


def _is_settled(artifacts: Artifacts) -> bool:
    outcome: Outcome = artifacts["outcome"]
    return outcome.settled


def _join(results: Listing[Artifacts]) -> Artifacts:
    first, *others = (result["outcome"] for result in results)
    return {"outcome": sum(others, first)}


def _is_due(turn: Slice, artifacts: Artifacts) -> bool:
    """Whether a turn of a sequence takes place."""
    outcome: Outcome = artifacts["outcome"]
    if outcome.settled:
        return False
    runs = outcome.pending.runs
    earlier_runs = [run for run in runs if run.verifier == turn.actor.name]
    if not turn.retry or not earlier_runs:
        return True
    # More time helps only an actor that ran out of time.
    if any(run.reason is not Reason.TIMEOUT for run in earlier_runs):
        return False
    alarm_positions = [position for position, run in enumerate(runs) if run.verdict is Verdict.FALSE]
    if not alarm_positions:
        return True
    # An actor gets one chance to oppose an unconfirmed alarm. An earlier turn that was long enough counts as that.
    runs_since_alarm = runs[alarm_positions[0] :]
    has_run_since_alarm = any(run.verifier == turn.actor.name for run in runs_since_alarm)
    has_had_fair_slice = any(run.cpu_time >= turn.fair for run in earlier_runs)
    return not (has_run_since_alarm or has_had_fair_slice)


def _fair_slice(artifacts: Artifacts, budget: Budget, least: float = _FAIR_SECONDS) -> float:
    """The seconds in which to oppose an unconfirmed alarm: `least`, or twice what the quickest alarm took.

    Without such an alarm, they are infinite.
    """
    outcome: Outcome = artifacts["outcome"]
    alarms = outcome.pending.saying(Verdict.FALSE)
    if not alarms:
        return math.inf
    wanted = max(least, 2 * min(alarm.wall_time for alarm in alarms))
    return min(wanted, budget.left / _FAIR_PARTS)


def _usual_budget(turn: Slice, budget: Budget, artifacts: Artifacts) -> Budget:
    return budget.part(turn.seconds, turn.share)


def _budget_in_sequence(turn: Slice, budget: Budget, artifacts: Artifacts) -> Budget:
    """After an unconfirmed alarm, no turn is longer than the fair slice."""
    fair = _fair_slice(artifacts, budget, turn.fair)
    if fair == math.inf:
        return _usual_budget(turn, budget, artifacts)
    if turn.retry:
        # This may be the actor's only chance, so the turn gets the whole slice, however short it was meant to be.
        return budget.part(fair, max(turn.share, 1 / _FAIR_PARTS))
    return budget.part(min(turn.seconds, fair), turn.share)
