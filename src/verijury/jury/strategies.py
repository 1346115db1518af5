"""Ways to consult a jury, built from the general operators.

Each takes and gives actors that add runs to the `outcome` artifact, so strategies nest.
"""

import math
from collections.abc import Sequence as Listing
from typing import NamedTuple

from verijury.compose.concurrent import Portfolio
from verijury.compose.conditions import Test
from verijury.compose.limits import Rationed
from verijury.compose.operators import Ite, Sequence
from verijury.core.actor import Actor, Artifacts
from verijury.core.budget import Budget
from verijury.core.outcome import Outcome
from verijury.core.verdict import Reason, Verdict

_FAIR = 3.0


class Slice(NamedTuple):
    """An actor's turn: `share` of the time that is left when it starts, and at most `seconds` of CPU time.

    With `retry`, an actor that has had a turn takes this one only if it ran out of time and nobody has answered.
    After an unconfirmed alarm, such a turn is the fair slice, of `fair` seconds or more, for an actor that has
    not yet had as much.
    """

    actor: Actor
    share: float = 1.0
    seconds: float = math.inf
    retry: bool = False
    fair: float = _FAIR


def equal_slices(members: Listing[Actor]) -> list[Slice]:
    """Equal turns. A share of what is left passes unused time on to all later members."""
    return [Slice(member, 1 / (len(members) - index)) for index, member in enumerate(members)]


def sequence(slices: Listing[Slice]) -> Actor:
    """One after another, until the outcome is settled."""
    return Sequence(*(Ite(_wanted(turn), _limited(turn, hurry=True)) for turn in slices))


def race(members: Listing[Actor]) -> Actor:
    """All at once, until the outcome is settled. An unconfirmed alarm leaves the others a fair slice."""
    return Portfolio(*members, success=_settled, join=_join, patience=_patience, jointly=True)


def ensemble(members: Listing[Actor], cores: int) -> Actor:
    """Every member to its own end or limit, at most `cores` at a time."""
    count = min(cores, len(members))

    def lane(own: Listing[Actor]) -> Actor:
        turns = Sequence(*(_limited(turn, hurry=False) for turn in equal_slices(own)))
        share = len(own) / len(members)
        return Rationed(turns, lambda budget, _: budget.part(seconds=budget.cpu_allowance * share))

    return Portfolio(*(lane(members[i::count]) for i in range(count)), success=lambda _: False, join=_join)


def _settled(artifacts: Artifacts) -> bool:
    outcome: Outcome = artifacts["outcome"]
    return outcome.settled


def _join(results: Listing[Artifacts]) -> Artifacts:
    return {"outcome": sum((result["outcome"] for result in results[1:]), results[0]["outcome"])}


def _patience(artifacts: Artifacts, budget: Budget, least: float = _FAIR) -> float:
    """The fair slice in which to oppose an unconfirmed alarm.

    It is `least` seconds or twice what the alarm took, but leaves time to report the alarm within the budget.
    """
    outcome: Outcome = artifacts["outcome"]
    slices = [min(max(least, 2 * run.wall_time), budget.left / 3) for run in outcome.pending.saying(Verdict.FALSE)]
    return min(slices, default=math.inf)


def _wanted(turn: Slice) -> Test:
    def condition(artifacts: Artifacts) -> bool:
        outcome: Outcome = artifacts["outcome"]
        runs = outcome.pending.runs
        earlier = [run for run in runs if run.verifier == turn.actor.name]
        if outcome.settled or not (turn.retry and earlier):
            return not outcome.settled
        if any(run.reason is not Reason.TIMEOUT for run in earlier):
            return False
        alarms = [index for index, run in enumerate(runs) if run.verdict is Verdict.FALSE]
        has_opposed = alarms and any(run.verifier == turn.actor.name for run in runs[alarms[0] :])
        return not alarms or not (has_opposed or any(run.cpu_time >= turn.fair for run in earlier))

    return condition


def _limited(turn: Slice, hurry: bool) -> Actor:
    def part(budget: Budget, artifacts: Artifacts) -> Budget:
        fair = _patience(artifacts, budget, turn.fair) if hurry else math.inf
        if turn.retry and fair < math.inf:
            return budget.part(fair, max(turn.share, 1 / 3))
        return budget.part(min(turn.seconds, fair), turn.share)

    return Rationed(turn.actor, part)
