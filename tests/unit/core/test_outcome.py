"""Combining verdicts and runs."""

from verijury import Run, Verdict
from verijury.core.outcome import Outcome


def test_verdict_of_several():
    assert Verdict.of_all([Verdict.TRUE, Verdict.UNKNOWN]) is Verdict.UNKNOWN
    assert Verdict.of_all([Verdict.UNKNOWN, Verdict.CONFLICT]) is Verdict.CONFLICT
    assert Verdict.of_all([Verdict.CONFLICT, Verdict.FALSE]) is Verdict.FALSE


def test_equal_runs_are_kept_apart():
    first, second = Run("v", Verdict.UNKNOWN), Run("v", Verdict.UNKNOWN)
    assert len((Outcome((first,)) + Outcome((first, second))).runs) == 2
