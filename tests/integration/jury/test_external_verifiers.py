"""Verifiers that are described in TOML or come from a package, and the conformance suite."""

import json
import os

import pytest
from support import CASES, HARD, ROOT, SAFE, UNSAFE, bare_esbmc, cli
from support.texts import RULES

import verijury as vj
from verijury import Reason, Verdict
from verijury.c.language import C
from verijury.tools.find import require
from verijury.tools.gcc import GCC

EXAMPLE = ROOT / "examples" / "compose" / "bounded_cbmc.toml"
#: It fails on 71234 alone, which a random search does not find.
LONG_SHOT = "int main(void) { unsigned x = __VERIFIER_nondet_uint(); x *= 2654435761u; x ^= x >> 13; if (x == 141809214u) reach_error(); }"


@pytest.fixture
def described(tmp_path):
    def write(script, rules=RULES):
        (path := tmp_path / "mine.toml").write_text(
            f"command = {json.dumps(['sh', '-c', script, 'sh', '{program}', '{witness}'])}\n{rules}"
        )
        return path

    return write


@pytest.mark.parametrize("name", [*(verifier.name for verifier in C.verifiers), EXAMPLE])
def test_every_verifier_conforms(name):
    assert [check for check in vj.check_verifier(name, time=3) if check.problem] == []


def test_the_suite_catches_a_bound_that_is_taken_for_a_proof(tmp_path):
    (tmp_path / "naive.toml").write_text(
        EXAMPLE.read_text().replace("--unwinding-assertions", "--no-unwinding-assertions")
    )
    ended = cli("tools", "check", tmp_path / "naive.toml", "--json")
    assert ended.returncode == 1
    assert [check["name"] for check in json.loads(ended.stdout)["checks"] if check["problem"]] == [
        "a bound is no proof"
    ]


def test_the_suite_catches_a_rule_that_never_matches(tmp_path):
    (tmp_path / "deaf.toml").write_text(EXAMPLE.read_text().replace("exit = 10", "exit = 11"))
    assert [check.name for check in vj.check_verifier(tmp_path / "deaf.toml") if check.problem] == [
        "it decides trivial programs"
    ]


@pytest.mark.parametrize(
    ("script", "reason"),
    [
        ("echo SAFE; echo UNSAFE", Reason.INCONCLUSIVE),
        ("echo NOT SAFE", Reason.INCONCLUSIVE),
        ("echo SAFE; exit 1", Reason.CRASH),
        ("echo SAFE; kill -SEGV $$", Reason.CRASH),
        ("echo SAFE; sleep 100", Reason.TIMEOUT),
        ("echo UNSAFE", Reason.REFUTED),
        ('echo "<graphml" > "$2"; echo UNSAFE', Reason.REFUTED),
    ],
)
def test_a_doubtful_answer_is_unknown(program, described, script, reason):
    result = vj.verify(program(SAFE), use=described(script), time=1 if reason is Reason.TIMEOUT else 60)
    assert (result.verdict, result.runs[0].reason) == (Verdict.UNKNOWN, reason)


def test_an_alarm_without_a_witness_is_checked(program, described):
    assert vj.verify(program(UNSAFE), use=described("echo UNSAFE")).counterexample.inputs[0].value == "1234"


def test_an_alarm_that_stays_open_is_not_confirmed(program, described):
    result = vj.verify(program(HARD), use=described("echo UNSAFE"), time=5)
    assert (result.confirmed, "no witness" in result.counterexample.note) == (False, True)


def test_an_alarm_that_a_broken_gcc_cannot_replay_is_unknown(program, described, tmp_path, monkeypatch):
    (gcc := tmp_path / "bin" / "gcc").parent.mkdir()
    gcc.write_text(
        f'#!/bin/sh\ncase "$*" in *=libasan.so*) echo libasan.so; exit;; esac\nexec {require(GCC).argv[0]} "$@"'
    )
    gcc.chmod(0o755)
    gcc.with_name("sh").symlink_to("/bin/sh")
    monkeypatch.setenv("PATH", str(gcc.parent))
    monkeypatch.setenv("VERIJURY_CACHE", str(tmp_path / "empty"))
    result = vj.verify(program(UNSAFE), use=described("echo UNSAFE"), install=False)
    assert (result.verdict, result.runs[0].reason) == (Verdict.UNKNOWN, Reason.MISSING)
    assert "its alarm could not be replayed" in result.runs[0].detail


def test_an_alarm_is_replayed_by_its_witness(program, described, tmp_path):
    path = program(LONG_SHOT)
    vj.verify(path, use="cbmc").save_witness(tmp_path / "w")
    tool = described(f'cp "{tmp_path}/w" "$2"; echo UNSAFE')
    assert vj.verify(path, use=tool).confirmed
    (tmp_path / "w").write_text((tmp_path / "w").read_text().replace("== 71234", "== 1"))
    assert vj.verify(path, use=tool).runs[0].reason is Reason.REFUTED


@pytest.mark.parametrize("case", ["ctor.c", "deep_loop.c", "kind_ptr.c", "empty_error.c", "undef_global.c"])
def test_a_false_proof_does_not_pass(described, case):
    assert vj.verify(CASES / case, use=described("echo SAFE")).verdict is not Verdict.TRUE


def test_a_tool_sees_neither_the_name_nor_a_local_header(program, described, tmp_path):
    (tmp_path / "limit.h").write_text("#define LIMIT 3\n")
    path = program('#include "limit.h"\n' + SAFE.replace("3", "LIMIT"), "secret_true.c")
    tool = described('case "$1" in *secret*) exit;; esac; grep -q "x < 3" "$1" && ! grep -q secret "$1" && echo SAFE')
    assert vj.verify(path, use=tool).verdict is Verdict.TRUE


def test_a_parameter_stays_one_word(program, tmp_path):
    tool = vj.CommandVerifier(
        "echo",
        ["printf", "%s|", "{word}", "{{word}}"],
        true=vj.Rule(r"^a; \$\(b\) \{bits\}\|\{word\}\|"),
        parameters={"word": ""},
    )
    assert vj.execute(vj.verifier(tool, word="a; $(b) {bits}"), {"program": program(SAFE)})["verdict"] == Verdict.TRUE


def test_a_missing_program_only_shrinks_the_jury(program, tmp_path):
    (tmp_path / "gone.toml").write_text(f"command = ['./gone']\n{RULES}")
    result = vj.verify(program(SAFE), use=[tmp_path / "gone.toml", "cbmc"])
    assert (result.verdict, result.runs[-1].reason) == (Verdict.TRUE, Reason.MISSING)


def test_a_description_as_windows_saves_it(program, tmp_path):
    (tmp_path / "my tool.toml").write_bytes(EXAMPLE.read_text().replace("\n", "\r\n").encode("utf-8-sig"))
    assert vj.verify(program(UNSAFE), use=tmp_path / "my tool.toml").confirmed


def test_a_package_provides_verifiers(program, tmp_path):
    (info := tmp_path / "site" / "plug-1.2.dist-info").mkdir(parents=True)
    (info / "METADATA").write_text("Metadata-Version: 2.1\nName: plug\nVersion: 1.2\n")
    (info / "entry_points.txt").write_text(
        "[verijury.verifiers]\nby-file = plug:path\ngrep = plug:Grep\nboth = plug:both\nbroken = absent:x\n"
    )
    (tmp_path / "site" / "plug.py").write_text(
        f"import verijury as vj\npath = {str(EXAMPLE)!r}\n"
        "class Grep(vj.Outsider):\n    name = 'grep'\n"
        "    def ask(self, job, context): return vj.Reply('1234' not in job.program.read_text())\n"
        "def both(): return vj.Portfolio(vj.verifier('eva'), vj.verifier('grep'))\n"
    )
    environment = {**os.environ, "PYTHONPATH": str(tmp_path / "site")}
    for name in ("by-file", "grep", "both"):
        assert json.loads(cli("verify", program(UNSAFE), "--use", name, "--json", env=environment).stdout)["confirmed"]
    ended = cli("verify", program(UNSAFE), "--use", "broken", env=environment)
    assert (ended.returncode, "No module named 'absent'" in ended.stderr) == (2, True)
    listed = {
        tool["name"]: tool["state"] for tool in json.loads(cli("tools", "--json", env=environment).stdout)["tools"]
    }
    assert (listed["grep"], listed["broken"]) == ("ready", "broken")


def test_a_rule_that_backtracks_without_end_is_stopped(program, described):
    tool = described("echo " + "a" * 60 + "b", "[true]\noutput = '^(a|aa)+$'")
    assert vj.verify(program(SAFE), use=tool, time=2).verdict is Verdict.UNKNOWN


THREADS = "#include <pthread.h>\nint g; void *add(void *a) { g++; return 0; }\n"


@pytest.mark.parametrize(
    ("tool", "before", "body"),
    [
        (EXAMPLE, "enum e { A, B };", "enum e v = A; if (v - 1 > 0) FAIL"),
        (
            bare_esbmc("--k-induction"),
            "",
            "int a = 0, *p = &a; for (int i = 0; i < 50; i++) { (*p)++; if (a == 45) FAIL }",
        ),
        (bare_esbmc("--incremental-bmc"), "void __VERIFIER_assume(int c) {}", "__VERIFIER_assume(0); FAIL"),
        (bare_esbmc("--incremental-bmc"), "void __ESBMC_assert(int c, const char *s) {}", "FAIL"),
        (
            bare_esbmc("--incremental-bmc"),
            THREADS,
            "pthread_t s, t; pthread_create(&s, 0, add, 0); pthread_create(&t, 0, add, 0); pthread_join(s, 0); pthread_join(t, 0); if (g != 2) FAIL",
        ),
    ],
    ids=["enumeration", "induction", "assume", "intrinsic", "race"],
)
def test_the_faults_of_known_provers_do_not_come_back(program, tool, before, body):
    failure = LONG_SHOT.removeprefix("int main(void) ")
    assert (
        vj.verify(program(f"{before} int main(void) {{ {body.replace('FAIL', failure)} }}"), use=tool, time=20).verdict
        is not Verdict.TRUE
    )
