"""A bug in the worker process is an internal fault, and keeps its traceback."""

import pickle

import pytest
from support.specs import BOILER, saved

import verijury
from verijury.cli.main import main
from verijury.core.faults import InternalFault
from verijury.core.verdict import Undecided
from verijury.scr.delegation import _unpickled
from verijury.scr.jobs import RandomSearch
from verijury.scr.verifiers.own import Search

#: The machine asserts that each property exists.
FAULTY_JOB = RandomSearch(["NoSuchProperty"], seed=0, stops_at_first_failure=False)


@pytest.fixture
def faulty_search(monkeypatch):
    monkeypatch.setattr(Search, "job", lambda *arguments: FAULTY_JOB)
    monkeypatch.setattr("verijury.scr.task.ScrTask.warnings", lambda *arguments: [])


def test_in_the_tests_it_ends_the_run(tmp_path, faulty_search):
    with pytest.raises(InternalFault, match=r"(?s)worker\.py.*AssertionError: NoSuchProperty"):
        verijury.verify(saved(tmp_path, BOILER), use="search")


def test_a_result_has_the_traceback(tmp_path, faulty_search, monkeypatch):
    monkeypatch.delenv("VERIJURY_STRICT")
    result = verijury.verify(saved(tmp_path, BOILER), use="search")
    assert ["AssertionError: NoSuchProperty" in fault for fault in result.faults] == [True]
    assert all(run.detail.startswith("internal fault") for run in result.runs)


def test_check_shows_it_and_does_not_exit_as_if_out_of_time(tmp_path, monkeypatch, capsys):
    monkeypatch.delenv("VERIJURY_STRICT")
    monkeypatch.setattr("verijury.scr.checking.FindFlaws", lambda: FAULTY_JOB)
    assert main(["scr", "check", str(saved(tmp_path, BOILER))]) == 70
    assert "AssertionError: NoSuchProperty" in capsys.readouterr().err


@pytest.mark.parametrize("written", [pickle.dumps(len), b"cverijury.scr.spec\nStrEnum\n."])
def test_only_records_are_read_back(written):
    with pytest.raises(Undecided, match="which is no result"):
        _unpickled(written)
