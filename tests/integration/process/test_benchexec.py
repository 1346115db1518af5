"""The real BenchExec: as the isolation of members, and as the harness that runs Verijury."""

import bz2
import json
import os
import signal
import subprocess
import sys
from contextlib import suppress
from functools import cache
from xml.etree import ElementTree

import pytest
from support import HARD, ROOT, SAFE, UNSAFE, cli, eventually, processes_with

ISOLATED = ("--isolation", "benchexec", "--json")


@cache
def can_isolate():
    """Whether BenchExec's own command works here. Where it does not, the tests ask for the message instead."""
    command = ["--read-only-dir", "/", "--hidden-dir", "/home", "--dir", "/"]
    limits = ["--timelimit", "9", "--memlimit", "1GB", "--output", os.devnull]
    ended = subprocess.run(
        [sys.executable, "-m", "benchexec.runexecutor", *command, *limits, "--", "true"], capture_output=True, text=True
    )
    return "returnvalue=0" in ended.stdout


def isolated(*arguments, **options):
    ended = cli("verify", *arguments, *ISOLATED, **options)
    if can_isolate():
        return json.loads(ended.stdout)
    assert (ended.returncode, "cannot work on this machine" in ended.stderr) == (2, True)
    return None


@pytest.mark.parametrize(
    ("text", "use", "verdict"), [(SAFE, "cbmc", "true"), (UNSAFE, "esbmc", "false"), (UNSAFE, "search", "false")]
)
def test_members_give_the_same_verdicts(program, text, use, verdict):
    result = isolated(program(text), "--use", use)
    assert result is None or (result["verdict"], result["runs"][0]["memory"] > 0) == (verdict, True)


def test_a_member_cannot_write_outside_its_folder(program, tmp_path):
    (tmp_path / "t.toml").write_text(
        f"command = ['sh', '-c', 'touch own && ! touch {tmp_path}/other']\n[true]\nexit = 0\n"
    )
    result = isolated(program(SAFE), "--use", tmp_path / "t.toml")
    assert result is None or result["verdict"] == "true"
    assert not (tmp_path / "other").exists()


@pytest.mark.parametrize(("limit", "reason"), [(("--time", 2), "timeout"), (("--memory", "150MB"), "out-of-memory")])
def test_limits_hold_and_nothing_is_left(program, tmp_path, limit, reason):
    hog = "import time; x = bytearray(b'x') * 300_000_000; time.sleep(100)"
    (tmp_path / "t.toml").write_text(f"command = {json.dumps([sys.executable, '-c', hog])}\n[true]\nexit = 0\n")
    result = isolated(
        program(HARD), "--use", tmp_path / "t.toml", *limit, env={**os.environ, "MARKER": str(tmp_path / "m")}
    )
    assert result is None or result["runs"][0]["reason"] == reason
    assert eventually(lambda: not processes_with(str(tmp_path / "m")))


def test_a_machine_that_cannot_isolate_is_told_so(program, tmp_path):
    (package := tmp_path / "benchexec").mkdir()
    (package / "__init__.py").write_text("raise SystemExit('Required cgroups are not available.')")
    ended = cli("verify", program(SAFE), *ISOLATED, env={**os.environ, "PYTHONPATH": str(tmp_path)})
    assert (ended.returncode, ended.stdout) == (2, "")
    assert "Required cgroups are not available" in ended.stderr
    assert "Without the flag" in ended.stderr


def test_verijury_runs_under_benchexec(tmp_path):
    container = ["--read-only-dir", "/", "--overlay-dir", "/home", "--full-access-dir", "/tmp"]
    mode = container if can_isolate() else [*container, "--timelimit", "-1", "--memorylimit", "-1"]
    command = [sys.executable, "-m", "benchexec.benchexec", ROOT / "examples/compose/benchmark.xml", *mode]
    # BenchExec now and then leaves the process of its tool-info container behind.
    with subprocess.Popen(command, cwd=tmp_path, stdout=subprocess.DEVNULL, start_new_session=True) as process:
        assert process.wait() == 0
    with suppress(ProcessLookupError):
        os.killpg(process.pid, signal.SIGKILL)
    (file,) = tmp_path.glob("results/*.xml.bz2")
    table = ElementTree.fromstring(bz2.decompress(file.read_bytes()))
    columns = [{column.get("title"): column.get("value") for column in run.iter("column")} for run in table.iter("run")]
    assert [(run["status"], run["confirmed"]) for run in columns] == [
        ("true", "false"),
        ("false(unreach-call)", "true"),
        ("true", "false"),
    ]
    assert (table.get("tool"), table.get("version")) == ("Verijury", cli("--version").stdout.split()[1])
