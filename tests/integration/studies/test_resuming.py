"""Kills and full disks lose no run of a benchmark and repeat none."""

import os
import resource
import signal

import pytest
from support import cli, eventually, processes_with
from support.benching import StandIn, answer, started, stored, tasks

import verijury


@pytest.fixture
def tool(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    tasks(tmp_path / "tasks", 6)
    return StandIn(tmp_path / "tool")


@pytest.mark.parametrize("number", [signal.SIGKILL, signal.SIGINT, signal.SIGTERM])
def test_a_killed_benchmark_goes_on_where_it_was(tmp_path, tool, number):
    tool.hold.write_text("3\n4\n")
    command = ("bench", "tasks", "--use", tool.file, "--jobs", 2)
    with started(*command) as process:
        assert eventually(lambda: len(tool.calls) == 5 and len(stored(tmp_path / "results.db")) == 3)
        assert "another command is writing" in cli(*command).stderr
        assert answer("report", "results.db")["runs"] == 3
        process.send_signal(number)
        assert "Traceback" not in process.communicate()[1]
    assert eventually(lambda: not processes_with(tool.marker))
    tool.hold.unlink()
    assert answer(*command) == {"format": 1, "store": "results.db", "total": 6, "earlier": 3, "made": 3, "skipped": 0}
    assert tool.calls == [0, 1, 2, 3, 3, 4, 4, 5]
    assert len(stored(tmp_path / "results.db")) == 6


def test_a_store_that_cannot_grow_loses_no_run(tmp_path, tool):
    """A limit on the size of files stands for the full disk. It is set on the one process that writes the store."""
    tool.hold.write_text("2\n3\n")
    command = ("bench", "tasks", "--use", tool.file, "--jobs", 2)
    with started(*command) as process:
        assert eventually(lambda: len(tool.calls) == 4 and len(stored(tmp_path / "results.db")) == 2)
        resource.prlimit(process.pid, resource.RLIMIT_FSIZE, (8192, 8192))
        tool.hold.unlink()
        complaint = process.communicate()[1]
    assert (process.returncode, "4 of 6 runs are kept" in complaint) == (2, True), complaint
    assert answer("report", "results.db")["runs"] == 4
    assert verijury.merge_stores(["results.db"], "copy.db") == 4
    assert answer(*command)["made"] == 2
    assert tool.calls == [0, 1, 2, 3, 4, 5]
    assert len(stored(tmp_path / "results.db")) == 6
    assert not (tmp_path / "results.db-reserve").exists()


def test_a_run_whose_worker_process_dies_is_made_again(tmp_path, tool):
    tool.hold.write_text("1\n")
    environment = os.environ | {"MARK": f"mark of {tmp_path}"}
    with started("bench", "tasks", "--use", tool.file, "--jobs", 1, env=environment) as process:
        assert eventually(lambda: tool.calls == [0, 1])
        (worker,) = set(processes_with("verijury.studies.benchmark.measure")) & set(processes_with(environment["MARK"]))
        os.kill(worker, signal.SIGKILL)
        assert eventually(lambda: tool.calls == [0, 1, 1])
        tool.hold.unlink()
        process.communicate()
    assert process.returncode == 0
    assert stored(tmp_path / "results.db", "reason") == [("inconclusive",)] * 6
