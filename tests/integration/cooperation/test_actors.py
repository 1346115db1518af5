"""Real verifiers as actors, compositions as verifiers, and the examples."""

import json
import subprocess
import sys

import pytest
from support import HARD, ROOT, SAFE, UNSAFE, cli

import verijury as vj
from verijury import Answer, Verdict
from verijury.c.evidence.tests import read_test

EXAMPLES = ROOT / "examples" / "compose"
TASKS = [(ROOT / "examples" / "bit_count.c", 0), (ROOT / "examples" / "midpoint.c", 1)]
BRANCHES = b"COVER( init(main()), FQL(COVER EDGES(@DECISIONEDGE)) )"


def actors_in(trace):
    return [step["actor"] for step in json.loads(trace.read_text())["steps"] if "(" not in step["actor"]]


@pytest.mark.parametrize(("task", "code"), TASKS)
@pytest.mark.parametrize("name", ["sequential_portfolio", "parallel_portfolio", "validating_verifier"])
def test_the_examples_in_the_language(name, task, code):
    ended = cli("run", EXAMPLES / f"{name}.cvt", "--input", f"program_path={task}")
    assert (ended.returncode, ended.stdout.split()[:2]) == (code, ["verdict:", ["true", "false"][code]])


@pytest.mark.parametrize(("task", "code"), TASKS)
@pytest.mark.parametrize(
    "name",
    [
        "portfolios.py:sequential",
        "portfolios.py:parallel",
        "raise_bound.py",
        "bounded_cbmc.toml",
        "validating_verifier.cvt",
    ],
)
def test_the_examples_as_verifiers(name, task, code):
    ended = cli("verify", task, "--use", EXAMPLES / name, "--json")
    result = json.loads(ended.stdout)
    assert (ended.returncode, result["confirmed"], len(result["runs"])) == (code, bool(code), 1)


def test_the_example_raises_the_bound():
    ended = subprocess.run([sys.executable, EXAMPLES / "raise_bound.py", TASKS[0][0]], capture_output=True, text=True)
    assert (ended.returncode, ended.stdout) == (0, "true (cbmc) at bound 32\n")


@pytest.mark.parametrize(
    ("text", "expected"),
    [("int main(void) { int x = 1; if (x > 1) reach_error(); }", ["eva"]), (UNSAFE, ["eva", "cbmc"])],
)
def test_the_second_verifier_runs_only_if_needed(program, tmp_path, text, expected):
    cli(
        "run",
        EXAMPLES / "sequential_portfolio.cvt",
        "--input",
        f"program_path={program(text)}",
        "--trace",
        tmp_path / "t",
    )
    assert actors_in(tmp_path / "t") == expected


def test_verify_leaves_a_trace(program, tmp_path):
    cli("verify", program(UNSAFE), "--use", "eva,cbmc", "--strategy", "sequence", "--trace", tmp_path / "t")
    assert actors_in(tmp_path / "t") == ["eva", "cbmc"]


def test_a_limit_ends_a_verifier(program):
    assert (
        vj.execute(vj.Limit(vj.verifier("cbmc"), seconds=0.5), {"program": program(HARD)})["verdict"].reason
        is vj.Reason.TIMEOUT
    )


def test_a_program_is_loaded_once(program):
    events = []
    vj.execute(vj.Sequence(*[vj.verifier("cbmc")] * 3), {"program": program(SAFE)}, observer=events.append)
    assert sum("-E" in event.argv for event in events if isinstance(event, vj.Executed)) == 1


def test_each_data_model_is_a_task_of_its_own(program):
    path = program("int main(void) { if (sizeof(long) == 8) reach_error(); }")
    then = vj.Sequence(vj.Setter("program", vj.Program(path, "ILP32")), vj.verifier("cbmc"))
    assert vj.execute(vj.Sequence(vj.verifier("cbmc"), then), {"program": path})["verdict"] == Verdict.TRUE


def test_a_composition_cannot_just_claim_a_verdict(program):
    proof, alarm = (vj.Setter("verdict", Answer(verdict)) for verdict in (Verdict.TRUE, Verdict.FALSE))
    result = vj.verify(program("int main(void) { if (__VERIFIER_nondet_int()) reach_error(); }"), use=proof)
    assert (result.verdict, result.overruled) == (Verdict.FALSE, ("setter(verdict)",))
    assert vj.verify(program(SAFE), use=alarm).runs[0].reason is vj.Reason.REFUTED


def test_a_proof_of_another_program_is_not_taken_on_trust(program):
    other = vj.Sequence(vj.Setter("program", vj.Program(program(SAFE, "other.c"))), vj.verifier("cbmc"))
    assert vj.verify(program(UNSAFE), use=other).confirmed


def test_a_failure_that_was_passed_over_still_counts(program):
    text = "int main(void) { unsigned x = __VERIFIER_nondet_uint(); if (x * 2654435761u + 7 == 99u) reach_error(); }"
    result = vj.verify(program(text), use=vj.Sequence(vj.verifier("cbmc"), vj.Setter("verdict", Answer(Verdict.TRUE))))
    assert (result.verdict, result.confirmed) == (Verdict.FALSE, True)


def test_an_error_in_a_python_file_has_its_line(program, tmp_path):
    (tmp_path / "mine.py").write_text("import verijury as vj\nmain = vj.Sequence(vj.verifier('nosuch'))\n")
    ended = cli("verify", program(SAFE), "--use", "mine.py", cwd=tmp_path)
    assert (ended.returncode, "mine.py:2: the verifiers are" in ended.stderr) == (2, True)


def test_a_program_that_an_actor_broke_gives_unknown():
    actor = vj.Sequence(vj.Setter("program", vj.Program(content=b"int main( {")), vj.verifier("cbmc"))
    assert vj.execute(actor, {})["verdict"].reason is vj.Reason.UNSUPPORTED


def test_from_verifier_to_witness_to_test_to_verdict(program):
    chain = vj.Sequence(
        vj.verifier("esbmc"), vj.witness_to_test(), vj.Parallel(vj.suite_validator(), vj.Identity("test_suite"))
    )
    result = vj.execute(chain, {"program": program(UNSAFE)})
    assert result["verdict"].confirmed
    assert [read_test(test, "") for test in result["test_suite"].tests.values()] == [[1234]]
    assert vj.execute(chain, {"program": program(SAFE)})["verdict"] == Verdict.UNKNOWN


def test_a_refuted_witness_is_no_proof(program):
    witness = vj.execute(vj.verifier("cbmc"), {"program": program(UNSAFE)})["witness"]
    changed = vj.Witness(content=witness.content.replace(b"== 1234", b"== 1235"))
    answer = vj.execute(vj.validator(), {"program": program(UNSAFE), "witness": changed, "verdict": Verdict.FALSE})[
        "verdict"
    ]
    assert (answer.verdict, answer.reason) == (Verdict.UNKNOWN, vj.Reason.REFUTED)


def test_the_tester_reaches_the_error_or_covers_branches(program):
    path = program(
        "int main(void) { int x = __VERIFIER_nondet_int(); if (x == 77) reach_error(); if (x == -9) return 1; }"
    )

    def inputs(**goal):
        suite = vj.execute(vj.tester(), {"program": path, **goal}, time=5)["test_suite"]
        return {value for test in suite.tests.values() for value in read_test(test, "")}

    assert inputs() == {77}
    assert inputs(test_spec=vj.TestSpecification(content=BRANCHES)) > {77, -9}


NAIVE = vj.CommandVerifier("naive", ["true"], true=vj.Rule(exit=0))
SUBTLE = "int main(void) { unsigned x = __VERIFIER_nondet_uint(); if (x * 2654435761u + 7 == 99u) reach_error(); }"
OTHER_FUNCTION = "void bad(void) {} " + SUBTLE.replace("reach_error", "bad")


@pytest.fixture
def task(program, tmp_path):
    def write(text, function="reach_error", model="LP64"):
        (tmp_path / "p.prp").write_text(f"CHECK( init(main()), LTL(G ! call({function}())) )")
        (tmp_path / "t.yml").write_text(
            f"input_files: {program(text).name}\nproperties: [{{property_file: p.prp}}]\noptions: {{data_model: {model}}}"
        )
        return tmp_path / "t.yml"

    return write


@pytest.mark.parametrize(
    "terms", [(OTHER_FUNCTION, "bad"), (SUBTLE.replace("if (", "if (sizeof(long) == 4 && "), "reach_error", "ILP32")]
)
def test_a_program_that_leaves_the_terms_unsaid_has_those_of_the_task(task, tmp_path, terms):
    text = "return execute(ActorFactory.create(ProgramVerifier, \"cbmc\"), {'program': ArtifactFactory.create(CProgram, program_path)});"
    (tmp_path / "v.cvt").write_text(text)
    assert vj.verify(task(*terms), use=tmp_path / "v.cvt").confirmed


def test_a_proof_on_other_terms_is_dropped(task, program):
    narrow = task(SUBTLE.replace("if (", "if (sizeof(long) == 4 && "), model="ILP32")
    wide = vj.Sequence(vj.Setter("program", vj.Program(narrow.with_name("program.c"), "LP64")), vj.verifier("cbmc"))
    assert vj.verify(narrow, use=wide).runs[0].reason is vj.Reason.GUARD
    usual = vj.Setter("spec", vj.Specification(content="CHECK( init(main()), LTL(G ! call(reach_error())) )"))
    assert (
        vj.verify(task(OTHER_FUNCTION, "bad"), use=vj.Sequence(usual, vj.verifier("cbmc"))).runs[0].reason
        is vj.Reason.GUARD
    )


def test_a_tool_that_is_not_told_the_terms_proves_nothing(task):
    assert vj.verify(task(OTHER_FUNCTION, "bad"), use=NAIVE).runs[0].reason is vj.Reason.GUARD
    assert vj.verify(task(SAFE, model="ILP32"), use=NAIVE).runs[0].reason is vj.Reason.GUARD


def test_a_confirmed_failure_overrules_the_winner(program):
    later = vj.Sequence(vj.verifier("cbmc"), vj.Rename({"verdict": "ignored"}))
    result = vj.execute(
        vj.Sequence(vj.verifier(NAIVE), vj.Parallel(later, vj.Identity("verdict", "witness"))),
        {"program": program(SUBTLE)},
    )
    assert (result["verdict"].confirmed, b"violation_sequence" in result["witness"].content) == (True, True)


class Careless(vj.Outsider):
    name = "careless"

    def ask(self, job, context):
        return vj.Reply(Verdict.FALSE)


@pytest.mark.parametrize(
    "member", [Careless(), vj.Function("exits", {}, {"verdict": Answer}, lambda given: sys.exit())]
)
def test_a_fault_in_users_code_is_no_verdict(program, member):
    assert vj.verify(program(SAFE), use=member).runs[0].reason is vj.Reason.CRASH


def test_a_python_file_finds_what_is_beside_it(program, tmp_path):
    (folder := tmp_path / "sub").mkdir()
    (folder / "tool.toml").write_text((EXAMPLES / "bounded_cbmc.toml").read_text())
    (folder / "names.py").write_text("TOOL = 'tool.toml'")
    (folder / "mine.py").write_text("import names, verijury\nmain = verijury.verifier(names.TOOL)")
    assert cli("verify", program(SAFE), "--use", "sub/mine.py", cwd=tmp_path).returncode == 0


def test_an_open_alarm_on_other_terms_is_dropped(program):
    path = program(HARD.replace("while", "if (sizeof(long) == 4) reach_error(); while"))
    narrow = vj.Sequence(vj.Setter("program", vj.Program(path, "ILP32")), vj.verifier("cbmc"))
    assert vj.verify(path, use=narrow, time=4).verdict is Verdict.UNKNOWN
