"""`verijury verify`: what it prints, and how it exits."""

import json
import os
import pty
import re
import shlex
import subprocess
import sys
from contextlib import suppress

import jsonschema
import pytest
from support import HARD, ROOT, SAFE, UNSAFE, VERIJURY, cli

import verijury

SCHEMA = json.loads((ROOT / "docs" / "result.schema.json").read_text())
#: What CBMC prints when it proves a program.
PROOF = "echo '[__vj_error.assertion.1] line 2 error: SUCCESS'; echo VERIFICATION SUCCESSFUL"


def verify_json(*arguments):
    ended = cli("verify", *arguments, "--json")
    result = json.loads(ended.stdout)
    jsonschema.validate(result, SCHEMA)
    assert "Traceback" not in ended.stderr
    return ended.returncode, result


@pytest.mark.parametrize("example", sorted((ROOT / "examples").glob("*.c")), ids=lambda path: path.name)
def test_examples(example):
    verdict = re.search(r"Verdict: (\w+)", example.read_text())[1]
    code, result = verify_json(example)
    assert (code, result["verdict"]) == ({"true": 0, "false": 1}[verdict], verdict)
    assert result["properties"] == {"unreach-call": verdict}
    assert result["confirmed"] == (verdict == "false")


def test_a_proof_prints_what_it_assumed(program):
    ended = cli("verify", program(SAFE), "--use", "cbmc")
    assert "Proved by cbmc" in ended.stdout
    assert "the data model is LP64" in ended.stdout
    assert ended.stderr.startswith("cbmc: started\ncbmc: true")


def test_a_failure_prints_inputs_place_and_a_command_that_shows_it(program, tmp_path):
    program(UNSAFE, "my file.c")
    ended = cli("verify", "my file.c", "--reproducer", "repro.c", cwd=tmp_path)
    assert "Fails at my file.c:2 in main" in ended.stdout
    assert "__VERIFIER_nondet_int() = 1234  at my file.c:2" in ended.stdout
    command = ended.stdout.partition("To see the failure: ")[2]
    shown = subprocess.run(command, shell=True, cwd=tmp_path, capture_output=True, text=True)
    assert "reach_error() was called" in shown.stderr


def test_unknown_gives_each_reason_and_advice(program):
    ended = cli("verify", program(HARD), "--use", "eva,cbmc", "--cpu-time", 3, "--strategy", "sequence", "-v")
    assert ended.returncode == 3
    assert re.search(r"eva .*\(inconclusive\).*\n *cbmc .*\(timeout\)", ended.stdout)
    assert re.match(r".*: unknown .*\n  The time ran out \(cbmc: .*\n  What to try: .*--time", ended.stdout)


def test_the_cpu_limit_is_for_the_whole_race(program):
    _, result = verify_json(program(HARD), "--use", "cbmc,esbmc,esbmc-kind", "--strategy", "race", "--cpu-time", 2)
    assert [run["reason"] for run in result["runs"]] == ["timeout"] * 3
    assert all(run["cpu_time"] < 2 for run in result["runs"])
    assert result["cpu_time"] >= 2


def test_a_wrong_proof_is_overruled_by_name(program, fake_tool):
    fake_tool("cbmc", PROOF)
    ended = cli("verify", program(UNSAFE), "--use", "cbmc,search", "--strategy", "ensemble")
    assert ended.returncode == 1
    assert "overrules the proof of cbmc" in ended.stdout
    assert "Disagreement: true from cbmc; false from search" in ended.stdout


def test_a_proof_against_an_unconfirmed_alarm_is_a_conflict(program, fake_tool):
    fake_tool("cbmc", PROOF)
    path = program("int main(void) { int x; if (x == 5) reach_error(); }")
    code, result = verify_json(path, "--use", "esbmc,cbmc", "--strategy", "sequence")
    assert (code, result["verdict"], result["confirmed"]) == (4, "conflict", False)


FAULTS = {
    "signal": ("kill -SEGV $$", "crash"),
    "silence": ("exit 0", "crash"),
    "garbage": ("head -c 2000 /dev/urandom; exit 10", "crash"),
    "crash after the verdict": (
        f"{PROOF}; echo 'Solution found by the forward condition (k = 1)'; kill -ABRT $$",
        "crash",
    ),
    "flood": ("yes", "output-limit"),
    "memory": (f"exec {sys.executable} -c 'import time; x = b\"x\" * 400_000_000; time.sleep(600)'", "out-of-memory"),
}


@pytest.mark.parametrize("fault", FAULTS)
@pytest.mark.parametrize(("tool", "verifier"), [("cbmc", "cbmc"), ("esbmc", "esbmc"), ("frama-c", "eva")])
def test_a_broken_verifier_shrinks_the_jury(program, fake_tool, tool, verifier, fault):
    script, reason = FAULTS[fault]
    fake_tool(tool, script)
    result = verijury.verify(program(UNSAFE), use=[verifier, "search"], strategy="sequence", memory="300MB")
    assert result.confirmed
    assert result.runs[0].reason.value == reason


def test_several_tasks_and_a_bad_one_among_them(program):
    good, bad, failing = program(SAFE, "a.c"), program("int main( {", "b.c"), program(UNSAFE, "c.c")
    assert cli("verify", good, failing).returncode == 1
    ended = cli("verify", good, bad, failing, "--json")
    assert [json.loads(line)["verdict"] for line in ended.stdout.splitlines()] == ["true", "false"]
    assert ended.returncode == 2


def test_a_syntax_error_is_reported_once_with_its_place(program):
    path = program("int main(void) {\n  int x = ;\n}")
    ended = cli("verify", path)
    assert (ended.returncode, ended.stdout) == (2, "")
    assert ended.stderr == f"verijury: error: {path}:3:11: expected expression before ';' token\n"


@pytest.mark.parametrize(
    "flag",
    ["--time=0", "--time=nan", "--cpu-time=-1", "--memory=lots", "--cores=0", "--use=", "--use=cbmc,nope",
     "--strategy=best", "--data-model=LP128", "--property=nonsense"],
)  # fmt: skip
def test_bad_options(program, flag):
    ended = cli("verify", program(SAFE), flag)
    assert (ended.returncode, ended.stdout) == (2, "")
    assert re.fullmatch(r"verijury: error: .+\n", ended.stderr)


def test_a_logged_command_can_be_run_again(program, tmp_path):
    for _ in range(2):
        cli("verify", program(SAFE), "--use", "cbmc", "--logs", tmp_path / "logs")
    assert sorted(path.name for path in (tmp_path / "logs").iterdir()) == ["program.c", "program.c.2"]
    (folder,) = (tmp_path / "logs" / "program.c").glob("*-cbmc")
    again = subprocess.run(["sh", "command.sh"], cwd=folder, capture_output=True)
    assert again.stdout == (folder / "stdout.txt").read_bytes() != b""


def test_a_terminal_shows_live_progress(program):
    primary, secondary = pty.openpty()
    command = [*VERIJURY, "verify", program(HARD), "--use", "cbmc,esbmc", "--strategy", "race", "--time", "3"]
    process = subprocess.Popen(command, stdout=secondary, stderr=secondary, env={**os.environ, "TERM": "xterm"})
    os.close(secondary)
    screen = b""
    with suppress(OSError):
        while chunk := os.read(primary, 4096):
            screen += chunk
    os.close(primary)
    assert process.wait() == 3
    assert screen.count(b"\x1b[2K") > 2
    assert b"unwinding" in screen
    assert b"cbmc: started" not in screen


def test_names_stay_text(program, tmp_path):
    name = '-a; $(touch x) "b" \x1b[31m *\\n.c'
    program(UNSAFE, name)
    ended = cli("verify", "--reproducer", "$(touch x)*/r.c", "--", name, cwd=tmp_path)
    assert ended.returncode == 1
    assert "\x1b" not in ended.stdout
    command = ended.stdout.partition("To see the failure: ")[2]
    assert "./$(touch x)*/r.c" in shlex.split(command)
    assert b"was called" in subprocess.run(command, shell=True, cwd=tmp_path, capture_output=True).stderr
    assert not (tmp_path / "x").exists()
