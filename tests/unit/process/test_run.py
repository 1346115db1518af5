"""Running a command within limits, and leaving no process behind."""

import signal
import sys
import threading
import uuid
from contextlib import closing

import pytest
from support import eventually, processes_with
from support.texts import ESCAPE

from verijury.core.actor import Context
from verijury.core.budget import Budget
from verijury.core.faults import InternalFault
from verijury.core.verdict import Reason, Undecided
from verijury.process.run import Command, job_of, run
from verijury.process.sandbox import Confinement
from verijury.process.service import Service


def shell(script, folder, budget=None, marker="", confinement=Confinement.TOOL, **options):
    command = Command(["/bin/sh", "-c", script], folder, {"MARKER": marker}, confinement=confinement)
    return run(command, Context.of(budget or Budget(wall=60)), **options)


def reason_of(*arguments, **options):
    with pytest.raises(Undecided) as caught:
        shell(*arguments, **options)
    return caught.value.reason


def test_output_and_exit_code(tmp_path):
    assert shell("echo out; echo err >&2; exit 7", tmp_path) == (7, b"out\n", b"err\n")


def test_a_crash_is_not_a_limit(tmp_path):
    result = shell("kill -SEGV $$", tmp_path)
    assert result.code == -signal.SIGSEGV
    assert "Segmentation fault" in result.status


def test_a_program_that_cannot_start(tmp_path):
    with pytest.raises(Undecided, match=r"cannot start .*nothing"):
        run(Command([str(tmp_path / "nothing")], tmp_path), Context.of(Budget()))


def test_wall_limit(tmp_path):
    assert reason_of("sleep 600", tmp_path, Budget(wall=0.2)) is Reason.TIMEOUT


def test_cpu_limit_counts_orphans_in_other_sessions(tmp_path):
    budget = Budget(cpu=0.4)
    assert reason_of("(setsid sh -c 'while :; do :; done' &); sleep 600", tmp_path, budget) is Reason.TIMEOUT
    assert budget.cpu_time >= 0.4


def test_cpu_time_of_ended_children_is_charged_to_every_enclosing_budget(tmp_path):
    whole = Budget()
    part = whole.part()
    shell(f"{sys.executable} -c 'import time\nwhile time.process_time() < 0.3: pass'; :", tmp_path, part)
    assert whole.cpu_time == part.cpu_time >= 0.29


def test_memory_limit_is_over_the_sum_of_processes(tmp_path):
    hog = f"{sys.executable} -c 'import time; x = b\"x\" * 60_000_000; time.sleep(600)'"
    budget = Budget(wall=60, memory=120e6)
    assert reason_of(f"{hog} & {hog} & {hog}", tmp_path, budget) is Reason.OUT_OF_MEMORY
    assert budget.peak_memory > 120e6


def test_output_is_capped(tmp_path):
    assert reason_of("yes", tmp_path, output_limit=100_000) is Reason.OUTPUT_LIMIT


def test_nothing_outlives_a_finished_command(tmp_path):
    marker = uuid.uuid4().hex
    assert shell(ESCAPE, tmp_path, marker=marker).code == 0
    assert processes_with(marker) == []


def test_nothing_outlives_a_cancelled_command(tmp_path):
    marker, budget = uuid.uuid4().hex, Budget()
    threading.Thread(target=lambda: (eventually(lambda: len(processes_with(marker)) > 2), budget.cancel())).start()
    assert reason_of(ESCAPE + "; sleep 600", tmp_path, budget, marker) is Reason.CANCELLED
    assert processes_with(marker) == []


def test_a_killed_warden_is_a_crash_and_the_next_command_runs(tmp_path):
    marker = uuid.uuid4().hex
    script = "sleep 0.2; kill -KILL $PPID; sleep 600"
    assert reason_of(script, tmp_path, marker=marker, confinement=Confinement.NONE) is Reason.CRASH
    assert eventually(lambda: not processes_with(marker))
    assert shell("echo again", tmp_path).stdout == b"again\n"


def test_a_bug_in_the_warden_keeps_its_traceback(tmp_path, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr("verijury.process.run.job_of", lambda *arguments: job_of(*arguments) | {"grace": "no number"})
        with pytest.raises(InternalFault, match=r"(?s)warden\.py.*TypeError"):
            shell(":", tmp_path)
    assert shell("echo again", tmp_path).stdout == b"again\n"


def test_a_service_that_ends_is_a_crash_with_its_last_words(tmp_path):
    with closing(Service([sys.executable, "-c", "1 / 0"], tmp_path)) as service, pytest.raises(Undecided) as caught:
        service.ask("anything", Budget(wall=60))
    assert caught.value.reason is Reason.CRASH
    assert "ZeroDivisionError" in caught.value.detail
