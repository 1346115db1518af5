"""An internal fault keeps its traceback, and is never taken for giving up."""

import json

import pytest
from support import ROOT

import verijury as vj
from verijury import Reason, Verdict
from verijury.cli.main import main
from verijury.core.faults import InternalFault
from verijury.core.verdict import GaveUp
from verijury.scr.verifiers.own import Search

SPEC = ROOT / "examples" / "scr" / "access-control.scr"


def failing_with(error, monkeypatch):
    def answers(*arguments):
        raise error

    monkeypatch.setattr(Search, "answers", answers)
    monkeypatch.setattr("verijury.scr.task.ScrTask.warnings", lambda *arguments: [])


def test_in_the_tests_it_ends_the_run(monkeypatch):
    failing_with(KeyError("slip"), monkeypatch)
    with pytest.raises(InternalFault, match=r"(?s)in answers.*KeyError: 'slip'"):
        vj.verify(SPEC, use="search")


def test_the_command_shows_it_and_does_not_exit_as_for_a_hard_task(monkeypatch, capsys):
    failing_with(KeyError("slip"), monkeypatch)
    monkeypatch.delenv("VERIJURY_STRICT")
    assert main(["verify", str(SPEC), "--use", "search", "--json", "--quiet"]) == 70
    printed = capsys.readouterr()
    assert "in answers" in printed.err
    assert ["KeyError: 'slip'" in fault for fault in json.loads(printed.out)["faults"]] == [True]


def test_it_costs_no_verdict_of_another_member(monkeypatch):
    failing_with(KeyError("slip"), monkeypatch)
    monkeypatch.delenv("VERIJURY_STRICT")
    result = vj.verify(SPEC, use="search,induction", strategy="sequence", property="FreshStart")
    assert (result.verdict, len(result.faults)) == (Verdict.TRUE, 1)


@pytest.mark.parametrize(
    ("error", "reason"),
    [
        (GaveUp("too hard"), Reason.INCONCLUSIVE),
        (RecursionError(), Reason.UNSUPPORTED),
        (OSError(28, "full"), Reason.CRASH),
    ],
)
def test_giving_up_and_a_broken_machine_are_no_faults(monkeypatch, error, reason):
    failing_with(error, monkeypatch)
    result = vj.verify(SPEC, use="search")
    assert ({run.reason for run in result.runs}, result.faults) == ({reason}, ())
