"""A real Dask scheduler with worker processes, all on loopback."""

import json
import os
import signal
import socket
import subprocess
import sys
from contextlib import ExitStack

import pytest
from support import cli, eventually, processes_with
from support.benching import StandIn, answer, started, stored, task, tasks


class Cluster:
    def __init__(self, folder, cleanup):
        self._folder, self._cleanup, self.file = folder, cleanup, folder / "scheduler.json"
        folder.mkdir()
        self.scheduler = self._start("scheduler", "--port", "0")
        assert eventually(lambda: self.file.exists() and self.file.read_text().endswith("}"))
        self.address = json.loads(self.file.read_text())["address"]
        self.workers = [self._start("worker", "--nthreads", "1", "--no-nanny") for _ in range(2)]

    def _start(self, role, *more):
        places = ("--host", "127.0.0.1", "--dashboard-address", "127.0.0.1:0", "--scheduler-file", self.file)
        command = [sys.executable, "-m", f"distributed.cli.dask_{role}", *places, "--no-dashboard", *more]
        process = self._cleanup.enter_context(subprocess.Popen(command, cwd=self._folder, stderr=subprocess.DEVNULL))
        self._cleanup.callback(process.kill)
        return process


@pytest.fixture
def cluster(tmp_path, monkeypatch):
    (tmp_path / "client").mkdir()
    monkeypatch.chdir(tmp_path / "client")
    with ExitStack() as cleanup:
        yield Cluster(tmp_path / "cluster", cleanup)


def test_jobs_carry_their_files_and_repetitions_are_not_merged(tmp_path, cluster):
    folder = tasks(tmp_path / "client" / "tasks", 2)
    task(folder, "header", '#include "../limit.h"\nint main(void) { if (LIMIT > 1) reach_error(); }', "false")
    (folder.parent / "limit.h").write_text("#define LIMIT 2\n")
    task(folder, "broken", "int main( {")
    tool = StandIn(tmp_path / "tool")
    done = answer("bench", "tasks", "--use", f"cbmc,{tool.file}", "--repeat", 2, "--scheduler", cluster.address)
    assert done["made"] == 16
    assert tool.calls == [0, 0, 1, 1]
    cbmc = answer("report", "results.db")["verifiers"]["cbmc"]
    assert (cbmc["correct"], cbmc["confirmed"], cbmc["errors"]) == (3, 2, 1)
    assert answer("bench", "tasks", "--use", "cbmc", "--repeat", 2)["made"] == 0


def test_a_worker_needs_no_file_of_the_client(tmp_path, cluster):
    """The tasks are gone by the time that most of their jobs start."""
    folder, tool = tasks(tmp_path / "client" / "tasks", 5), StandIn(tmp_path / "tool")
    tool.hold.write_text("0\n1\n2\n3\n4\n")
    with started("bench", folder, "--use", tool.file, "--scheduler", cluster.file) as process:
        assert eventually(lambda: len(tool.calls) == 2, 60)
        folder.rename(tmp_path / "gone")
        tool.hold.unlink()
        process.communicate()
    assert stored(tmp_path / "client" / "results.db", "reason") == [("inconclusive",)] * 5


def test_a_worker_that_is_killed_half_way_costs_no_run_and_leaves_no_verifier(tmp_path, cluster):
    tasks(tmp_path / "client" / "tasks", 8)
    tool, store = StandIn(tmp_path / "tool"), tmp_path / "client" / "results.db"
    tool.hold.write_text("4\n5\n")
    with started("bench", "tasks", "--use", tool.file, "--scheduler", cluster.address) as process:
        assert eventually(lambda: {4, 5} <= set(tool.calls), 60)
        cluster.workers[0].kill()
        assert eventually(lambda: len(processes_with(tool.marker)) == 1)
        tool.hold.unlink()
        assert "Traceback" not in process.communicate()[1]
    assert process.returncode == 0
    assert stored(store, "task, reason") == [(f"tasks/t{n:02}.yml", "inconclusive") for n in range(8)]
    assert (set(tool.calls), len(tool.calls)) == (set(range(8)), 9)
    assert not processes_with(tool.marker)


@pytest.mark.parametrize("victim", ["interrupted", "client", "scheduler"])
def test_verifiers_end_with_the_benchmark(tmp_path, cluster, victim):
    tasks(tmp_path / "client" / "tasks", 4)
    tool = StandIn(tmp_path / "tool")
    tool.hold.write_text("0\n1\n2\n3\n")
    with started("bench", "tasks", "--use", tool.file, "--time", 300, "--scheduler", cluster.address) as process:
        assert eventually(lambda: len(tool.calls) == 2, 60)
        number = signal.SIGINT if victim == "interrupted" else signal.SIGKILL
        os.kill((cluster.scheduler if victim == "scheduler" else process).pid, number)
        complaint = process.communicate(timeout=120)[1]
    assert process.returncode == {"interrupted": 130, "client": -9, "scheduler": 2}[victim]
    assert "Traceback" not in complaint
    assert eventually(lambda: not processes_with(tool.marker))
    assert stored(tmp_path / "client" / "results.db") == []


def test_a_scheduler_that_is_not_there_is_named(tmp_path):
    tasks(tmp_path / "tasks", 1)
    with socket.socket() as unanswered:
        unanswered.bind(("127.0.0.1", 0))
        address = f"tcp://127.0.0.1:{unanswered.getsockname()[1]}"
        ended = cli("bench", "tasks", "--use", "cbmc", "--scheduler", address, cwd=tmp_path)
    assert ended.returncode == 2
    assert f"cannot reach a Dask scheduler at {address}" in ended.stderr
