"""Verijury's own work ends at the limits, and what it leaves half done gives no verdict.

No test measures time. Work that a limit fails to stop goes on to a proof, which the test then sees.
"""

import json
import os
import subprocess
import sys
import threading
import uuid
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path

import pytest
from support import CASES, ROOT, SAFE, UNSAFE, cli
from support.texts import LONG

import verijury
from verijury import Proof, Reason, Verdict, Verifier
from verijury.c.analysis.program import Program
from verijury.c.task import CTask
from verijury.c.verifiers.cbmc import Cbmc

MILLION = CASES / "machines" / "million_statements.c"
#: Reading `LONG` so often takes minutes, and keeping each result takes about 2 GB.
ROUNDS, KEPT_ROUNDS = 5000, 1200


def read_for_minutes(*ignored):
    """It never asks a budget."""
    for _ in range(ROUNDS):
        assert "x" in Program(LONG).uses


def fill_the_memory():
    return [Program(LONG).uses for _ in range(KEPT_ROUNDS)]


def swallow_the_interruption():
    with suppress(BaseException):
        read_for_minutes()


class Proving(Verifier):
    """It does some work in Verijury's own process, and then claims a proof."""

    name = "proving"
    language = "C"

    def __init__(self, work):
        self._work = work

    def verify(self, task, context):
        self._work()
        return Proof("its word")


def reasons(result):
    return result.verdict, {run.reason for run in result.runs}


@pytest.mark.parametrize("work", [read_for_minutes, swallow_the_interruption])
@pytest.mark.parametrize("limit", ["time", "cpu_time"])
def test_own_work_ends_at_the_time_limit(program, work, limit):
    result = verijury.verify(program(UNSAFE), use=Proving(work), **{limit: 1})
    assert reasons(result) == (Verdict.UNKNOWN, {Reason.TIMEOUT})


def test_own_work_ends_at_the_memory_limit(program):
    """In a process of its own, as one that has run other tests has freed memory to fill first."""
    script = (
        "import sys, verijury, test_limits as t; "
        "r = verijury.verify(sys.argv[1], use=t.Proving(t.fill_the_memory), memory='80MB'); "
        "print(r.verdict.value, r.runs[0].reason.value, r.memory // 10**6)"
    )
    environment = {**os.environ, "PYTHONPATH": str(ROOT / "tests")}
    command = [sys.executable, "-c", script, program(UNSAFE)]
    ended = subprocess.run(
        command, cwd=Path(__file__).parent, env=environment, capture_output=True, text=True, check=True
    )
    verdict, reason, megabytes = ended.stdout.split()
    assert (verdict, reason) == ("unknown", "out-of-memory")
    assert 80 <= int(megabytes) < 160


def test_an_interrupted_guard_gives_no_proof_and_leaves_nothing_behind(program, monkeypatch):
    path = program(f"{SAFE} char not_yet_cached_{uuid.uuid4().hex};")
    with monkeypatch.context() as patch:
        patch.setattr(Cbmc, "double_check", read_for_minutes)
        assert reasons(verijury.verify(path, use="cbmc", cpu_time=2, cache=True)) == (Verdict.UNKNOWN, {Reason.TIMEOUT})
    assert "verijury-watchdog" not in [thread.name for thread in threading.enumerate()]
    again = verijury.verify(path, use="cbmc", cpu_time=2, cache=True)
    assert (again.verdict, again.cached) == (Verdict.TRUE, False)


def test_the_search_for_warnings_ends_at_the_limit(program, monkeypatch):
    monkeypatch.setattr(CTask, "warnings", read_for_minutes)
    result = verijury.verify(program(SAFE), cpu_time=1)
    assert reasons(result) == (Verdict.UNKNOWN, {Reason.TIMEOUT})
    assert result.remarks == ("the search for warnings did not end (out of CPU time)",)


def test_each_thread_has_its_own_limits(program):
    safe, unsafe = program(SAFE, "safe.c"), program(UNSAFE, "unsafe.c")
    with ThreadPoolExecutor(4) as pool:
        stopped = [pool.submit(verijury.verify, unsafe, use=Proving(read_for_minutes), time=time) for time in (1, 2)]
        decided = [pool.submit(verijury.verify, path, use="cbmc", cpu_time=1.5) for path in (safe, unsafe)]
    assert [reasons(run.result()) for run in stopped] == [(Verdict.UNKNOWN, {Reason.TIMEOUT})] * 2
    assert [run.result().verdict for run in decided] == [Verdict.TRUE, Verdict.FALSE]


def test_a_run_within_a_verifier_does_not_end_the_outer_one(program):
    path, inner = program(SAFE), []

    def ask_again():
        inner.append(verijury.verify(path, use=Proving(read_for_minutes), time=1))

    assert verijury.verify(path, use=Proving(ask_again)).verdict is Verdict.TRUE
    assert reasons(inner[0]) == (Verdict.UNKNOWN, {Reason.TIMEOUT})


@pytest.mark.parametrize(
    ("limit", "reason"), [(("--time", 1), "timeout"), (("--memory", "100MB"), "out-of-memory")], ids=["time", "memory"]
)
@pytest.mark.parametrize("subject", [(), ("--function", "work")], ids=["program", "function"])
def test_a_million_statements(tmp_path, subject, limit, reason):
    path = tmp_path / "million.c"
    path.write_text(MILLION.read_text() + "unsigned work(unsigned x) { A6 return x; }\n" * bool(subject))
    answer = json.loads(cli("verify", path, *subject, *limit, "--no-cache", "--json").stdout)
    assert (answer["verdict"], {run["reason"] for run in answer["runs"]}) == ("unknown", {reason})


def test_a_million_statements_are_neither_validated_nor_counted():
    validation = verijury.validate(MILLION, CASES / "machines" / "visit.yml", time=1)
    assert (validation.result.value, validation.detail) == ("unknown", "out of wall time")
    ended = cli("features", MILLION, "--time", 1)
    assert (ended.returncode, "out of wall time" in ended.stderr) == (2, True)


def test_many_open_comments_end_at_the_limit(program):
    path = program("#if 0\n" + "define /* " * 200_000 + "*/ NDEBUG\n#endif\n" + SAFE)
    assert reasons(verijury.verify(path, cpu_time=1)) == (Verdict.UNKNOWN, {Reason.TIMEOUT})


HUGE = {
    "rows.scr": "monitored x : 0..9 = 0\nterm y : 0..9 = 0\nconditions y\ncondition | value\n"
    + "".join(f"x + {row} = 3 | 1\n" for row in range(80_000)),
    "macros.pml": "#define A0 x++;\n"
    + "".join(f"#define A{level + 1} {f'A{level} ' * 10}\n" for level in range(6))
    + "int x;\nactive proctype p() { A6 assert(x > 0) }\n",
    "statements.pvl": "class C { void m(int x) {\n" + "x = x + 1;\n" * 150_000 + "} }\n",
}


@pytest.mark.needs("spin", "nusmv", "viper", "java", "boogie")
@pytest.mark.parametrize("name", HUGE)
def test_reading_another_language_ends_at_the_limit(tmp_path, name):
    (tmp_path / name).write_text(HUGE[name])
    assert reasons(verijury.verify(tmp_path / name, cpu_time=0.5)) == (Verdict.UNKNOWN, {Reason.TIMEOUT})
