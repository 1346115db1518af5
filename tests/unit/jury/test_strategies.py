"""The strategies, on members whose answers and costs are scripted."""

import math
import threading
import time
from pathlib import Path

import pytest
from support import eventually

import verijury as vj
from verijury import Counterexample, Proof, Reason, Task, Verdict, Verifier
from verijury.c.schedule import schedule
from verijury.core.actor import Context
from verijury.core.budget import Budget
from verijury.core.outcome import Outcome
from verijury.core.verdict import Undecided
from verijury.jury import strategies
from verijury.jury.juror import Juror
from verijury.jury.schedule import Capacity, side_by_side

PROOF, ALARM, CONFIRMED = Proof("test"), Counterexample(note="test"), Counterexample(confirmed=True)
GAVE_UP = Undecided(Reason.INCONCLUSIVE, "test")


class Scripted(Verifier):
    """Charges `cost` seconds of CPU time, if its budget lasts, and then answers."""

    def __init__(self, name, answer, cost=0.0):
        self.name, self.answer, self.cost = name, answer, cost

    def verify(self, task, context):
        if self.answer is None:
            while True:
                context.budget.check()
                time.sleep(0.005)
        context.budget.charge(min(self.cost, context.budget.cpu_left))
        context.budget.check()
        if isinstance(self.answer, Exception):
            raise self.answer
        return self.answer


def jurors(*answers):
    parts = [answer if type(answer) is tuple else (answer,) for answer in answers]
    return [Juror(Scripted(f"v{index}", *part)) for index, part in enumerate(parts)]


def consult(actor, **limits):
    return actor.act(
        {"task": Task("scripted", Path("task"), "property"), "outcome": Outcome()}, Context.of(Budget(**limits))
    )["outcome"]


def in_sequence(*answers, **limits):
    return consult(strategies.sequence(strategies.equal_slices(jurors(*answers))), **limits)


@pytest.mark.parametrize(
    ("answers", "verdict", "overruled"),
    [
        ((GAVE_UP, GAVE_UP), Verdict.UNKNOWN, ()),
        ((PROOF, GAVE_UP), Verdict.TRUE, ()),
        ((ALARM, GAVE_UP), Verdict.FALSE, ()),
        ((ALARM, PROOF), Verdict.CONFLICT, ()),
        ((PROOF, ALARM, CONFIRMED), Verdict.FALSE, ("v0",)),
        ((Undecided(Reason.REFUTED, "test"), PROOF), Verdict.TRUE, ()),
        ((KeyError("fault"), PROOF), Verdict.TRUE, ()),
    ],
)
def test_weighing(answers, verdict, overruled):
    outcome = consult(strategies.ensemble(jurors(*answers), cores=2))
    assert (outcome.verdict, outcome.overruled, len(outcome.runs)) == (verdict, overruled, len(answers))


def test_a_sequence_stops_when_settled():
    assert [run.verifier for run in in_sequence(GAVE_UP, PROOF, CONFIRMED).runs] == ["v0", "v1"]


def test_a_sequence_passes_unused_time_on():
    outcome = in_sequence((GAVE_UP, 100), (PROOF, math.inf), (PROOF, math.inf), cpu=900)
    assert [round(run.cpu_time) for run in outcome.runs] == [100, 400, 400]
    assert [run.reason for run in outcome.runs] == [Reason.INCONCLUSIVE, Reason.TIMEOUT, Reason.TIMEOUT]


def test_an_unconfirmed_alarm_leaves_later_members_a_fair_slice():
    assert in_sequence(ALARM, (PROOF, 1), cpu=900).verdict is Verdict.CONFLICT
    assert in_sequence(ALARM, (PROOF, 100), cpu=900).verdict is Verdict.FALSE


def test_a_retry_is_only_for_a_timeout():
    slow, done = jurors((PROOF, 50), GAVE_UP)
    turns = [strategies.Slice(actor, share, retry=True) for share in (0.1, 1) for actor in (done, slow)]
    assert [run.verifier for run in consult(strategies.sequence(turns), cpu=100).runs] == ["v1", "v0", "v0"]


def test_a_prover_whose_turn_was_short_gets_its_fair_slice_after_an_alarm():
    prover, alarmist = jurors((PROOF, 2), ALARM)
    turns = [(prover, 0.3), (alarmist, 1), (prover, 0.5)]
    slices = [strategies.Slice(actor, seconds=seconds, retry=True) for actor, seconds in turns]
    assert consult(strategies.sequence(slices), cpu=100).verdict is Verdict.CONFLICT


@pytest.mark.parametrize("winner", [PROOF, CONFIRMED])
def test_a_race_cancels_the_losers(winner):
    outcome = consult(strategies.race(jurors(None, winner)))
    assert outcome.settled
    assert {run.reason for run in outcome.runs} <= {Reason.CANCELLED, None}


def test_an_unconfirmed_alarm_ends_a_race_only_after_the_fair_slice():
    outcome = consult(strategies.race(jurors(None, ALARM)))
    assert outcome.verdict is Verdict.FALSE
    assert next(run for run in outcome.runs if run.reason is Reason.CANCELLED).wall_time > 2


def test_a_race_awaits_an_alarm_that_is_being_checked():
    checking = threading.Event()

    class Checking(Verifier):
        name = "checking"

        def verify(self, task, context):
            checking.set()
            assert eventually(context.budget.stop)
            context.whole.check()
            return CONFIRMED

    class Proving(Verifier):
        name = "proving"

        def verify(self, task, context):
            checking.wait()
            return PROOF

    assert consult(strategies.race([Juror(Checking()), Juror(Proving())])).overruled == ("proving",)


@pytest.mark.parametrize("cpu_bound", [False, True])
@pytest.mark.parametrize("cores", [1, 2, 3, 8])
@pytest.mark.parametrize("names", ["cbmc esbmc esbmc-kind eva search", "esbmc search", "eva cbmc", "eva"])
def test_auto_gives_each_member_a_turn(names, cores, cpu_bound):
    members = {name: Juror(Scripted(name, GAVE_UP)) for name in names.split()}
    heard = {run.verifier for run in consult(side_by_side(schedule(members, Capacity(cores, cpu_bound)))).runs}
    assert heard == members.keys() - ({"esbmc"} if "esbmc-kind" in members else set())


@pytest.mark.parametrize("cores", [1, 2, 3, 4, 5])
@pytest.mark.parametrize("own", [[], ["cbmc"], ["cbmc", "search", "eva", "esbmc-kind"]])
def test_auto_gives_every_member_a_turn(cores, own):
    members = {name: vj.Named(name, vj.Identity("x")) for name in [*own, "a", "b"]}
    lanes = schedule(members, Capacity(cores, is_cpu_bound=False))
    assert {turn.actor.name for lane in lanes for turn in lane} == members.keys()
    assert len(lanes) <= cores
    assert all(turn.share < 1 for lane in lanes for turn in lane[:-1] if turn.actor.name in "ab")
