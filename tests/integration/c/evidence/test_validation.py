"""`verijury validate`, on witnesses written for the purpose and on those of the real CBMC and ESBMC."""

import json
import subprocess

import pytest
import yaml
from support import CASES, SAFE, UNSAFE, cli
from support.witnesses import graph, point, read, result, sequence

import verijury as vj
from verijury.c.toolchain import compiler_for
from verijury.process import sandbox
from verijury.registry.tools import tool_named
from verijury.tools.find import require

#: It fails at line 13 if x is 5 and the loop runs twice, and at line 14 if x is 9.
LOOP = """int twice(int v) { return 2u * v; }
int main(void) {
  int x = __VERIFIER_nondet_int();
  int n = 0;
  while (__VERIFIER_nondet_int())
    n = n + 1;
  int y = twice(x);
  switch (n) { case 0: case 1: break; default: y++; }
  if (x < 0 || x > 100)
    abort();
  if (y == 11 && n == 2)
    reach_error();
  if (x == 9) reach_error();
}"""


TWICE = (result(6, 1), result(6, 1), result(6, 0))
WITNESSES = {
    "all inputs": (sequence(result(4, 5), *TWICE), "confirmed"),
    "a wrong input": (sequence(result(4, 6), *TWICE), "refuted"),
    "too few rounds": (sequence(result(4, 5), *TWICE[1:]), "refuted"),
    "inputs out of order": (sequence(*TWICE, result(4, 5)), "refuted"),
    "only a target": (sequence(), "confirmed"),
    "the other target": (sequence(result(4, 5), *TWICE, target=14), "refuted"),
    "a target that is no call": (sequence(result(4, 5), *TWICE, target=5), "unknown"),
    "branches": (sequence(*(point("branching", 6, way) for way in ("true", "true", "false"))), "confirmed"),
    "a wrong branch": (sequence(point("branching", 6, "false")), "refuted"),
    "a case": (sequence(point("branching", 9, "1")), "refuted"),
    "the default": (sequence(point("branching", 9, "default")), "confirmed"),
    "an assumption": (
        sequence(point("assumption", 7, "n == 0"), point("assumption", 7, "n == 1 && x > 2")),
        "confirmed",
    ),
    "a wrong assumption": (sequence(point("assumption", 8, "x > 5")), "refuted"),
    "an assumption that holds too late": (sequence(point("assumption", 7, "n == 1")), "refuted"),
    "an assumption that does not compile": (sequence(point("assumption", 8, "nothing > 5")), "unknown"),
    "an assumption with an effect": (sequence(result(4, 1), point("assumption", 8, "(x = 5) && (n = 2)")), "unknown"),
    "a result": (sequence(point("function_enter", 8), point("function_return", 8, "\\result >= 10")), "confirmed"),
    "a wrong result": (sequence(point("function_return", 8, "\\result > 10")), "refuted"),
    "avoiding another way": (
        sequence([point("assumption", 7, "n > 4", "avoid"), point("branching", 12, "true")]),
        "confirmed",
    ),
    "avoiding the only way": (
        sequence([point("assumption", 7, "n == 1", "avoid"), point("branching", 12, "true")]),
        "refuted",
    ),
    "an input that is left open": (sequence(point("branching", 6, "true"), result(6, 0)), "refuted"),
    "a value for a later round": (
        sequence(point("branching", 6, "true"), point("branching", 6, "true"), result(6, 0)),
        "confirmed",
    ),
    "GraphML with inputs": (graph(read(4, 5), read(6, 1), read(6, 1), read(6, 0)), "confirmed"),
    "GraphML with a wrong input": (graph({"startline": 4, "assumption": "x == 4;"}, read(6, 0)), "refuted"),
    "GraphML with branches": (
        graph({"startline": 6, "control": "condition-true"}, {"startline": 7, "assumption": "n == 2"}),
        "confirmed",
    ),
    "GraphML with a wrong state": (graph(read(4, 9), {"startline": 5, "assumption": "n == 3"}, read(6, 0)), "unknown"),
    "GraphML of another program": (graph(read(4, 9), read(5, 1)), "unknown"),
    "GraphML for a later round": (graph(read(4, 5), {"startline": 7}, {"startline": 7}, read(6, 0)), "unknown"),
    "correctness": (vj.Witness(content="- entry_type: invariant_set"), "refuted"),
    "another property": (graph(read(4, 9), about='<data key="specification">G valid-free</data>'), "unknown"),
}


@pytest.mark.parametrize("name", WITNESSES)
def test_a_witness(program, name):
    witness, expected = WITNESSES[name]
    assert vj.validate(program(LOOP), witness, time=30 if expected != "unknown" else 8).result.value == expected


def says(line, assumption, **more):
    return {"startline": line, "assumption": assumption, **more}


def main(*lines, before=""):
    """The first of the lines is line 3."""
    return before + " int main(void) {\n" + "\n".join(lines).replace("N()", "__VERIFIER_nondet_int()") + "\n}"


GET = "int get(void) { return __VERIFIER_nondet_int(); }"
PAIR = GET + " void f(int a, int b) { if (a == 1 && b == 2) reach_error(); }"
CHECK = "void check(int c) { if (!c) reach_error(); }"
VALID = {
    "rand": (
        main("int x = rand();", "if (x == 77) reach_error();", before="int rand(void);"),
        sequence(result(3, 77), target=4),
    ),
    "arguments of main": (
        "int main(int n, char **a) {\nif (n == 3)\nreach_error(); }",
        sequence(point("assumption", 3, "n == 3"), target=4),
    ),
    "order of operands": (main("f(get(), get());", before=PAIR), sequence(result(2, 1), result(2, 2), target=2)),
    "order of operands in GraphML": (main("f(get(), get());", before=PAIR), graph(read(2, 1), read(2, 2))),
    "an expression": (main("int x = N();", "if (x == 4) reach_error();"), graph(says(3, "x + 1 == 5"))),
    "another element": (
        main("int a[2] = {1};", "a[1] = N();", "if (a[1] == 2) reach_error();"),
        graph(says(4, "a[0] == 1; a[1] == 2")),
    ),
    "another member": (
        main("struct { int a, b; } s = {0};", "s.a = N();", "if (s.a == 5) reach_error();"),
        graph(says(4, "s.b == 0; s.a == 5")),
    ),
    "a later statement": (main("int x = N(); x /= 2;", "if (x == 5) reach_error();"), graph(says(3, "x == 5"))),
    "an edge without a line": (
        main("int a = get();", "if (a == 1 && g() == 2) reach_error();", before=GET + " int g(void) { return get(); }"),
        graph({"enterFunction": "g"}, read(2, 2)),
    ),
    "a negated unsigned": (
        main(
            "if (__VERIFIER_nondet_long() == 4294967295)", "reach_error();", before="long __VERIFIER_nondet_long(void);"
        ),
        sequence(result(3, "-1U"), target=4),
    ),
    "a condition that is the value": (
        main("int x = N();", "int y = x ?: 3;", "if (y == 7) reach_error();"),
        sequence(point("branching", 4, "true"), target=5),
    ),
    "a branch in an argument": (
        main("int x = N();", "check(x == 77 ? 0 : 1);", before=CHECK),
        sequence(point("branching", 4, "true"), point("function_enter", 4), target=2),
    ),
    "a second store": (main("int x = N(), y = x++;", "if (x == 6 && y) reach_error();"), graph(says(3, "x == 6"))),
    "a rounded float": (
        main("if (__VERIFIER_nondet_float() > 0.05f)", "reach_error();", before="float __VERIFIER_nondet_float(void);"),
        sequence(result(3, 0.1), target=4),
    ),
    "a declaration of another type": (
        main(
            "for (int i = 0; i < 2; i++)",
            "if (__VERIFIER_nondet_ulong() < 0)",
            "reach_error();",
            before="long __VERIFIER_nondet_ulong(void);",
        ),
        sequence(result(4, 1), target=5),
    ),
    "a target beside a direct call": (
        main("int x = N();", "if (x == 1) reach_error(); else check(x != 77);", before=CHECK),
        sequence(result(3, 77), target=4),
    ),
    "a rounded number": (
        main(
            "if (__VERIFIER_nondet_double() == 1.0 / 3)",
            "reach_error();",
            before="double __VERIFIER_nondet_double(void);",
        ),
        graph(says(3, "return_value___VERIFIER_nondet_double = 3.333333e-1")),
    ),
    "the head of a loop in a later round": (
        main("int n = 0;", "while (n < 2)", "n++;", "reach_error();"),
        sequence(point("assumption", 5, "n == 0"), point("assumption", 4, "n == 1"), target=6),
    ),
    "an address of another machine": (
        main("int x = 1, *p = &x;", "if (*p) x++;", "reach_error();"),
        sequence(point("assumption", 4, "p == 4096"), target=5),
    ),
}
FOUR = main("int x = N();", "if (x == 4)", "reach_error();", "if (x == 6)", "reach_error();")
INVALID = {
    "another call": (FOUR, graph(says(3, "x == 4"), {"startline": 7})),
    "a false range": (FOUR, graph(says(3, "x > 100"), {"startline": 4, "control": "condition-true"})),
    "a false state at a branch": (FOUR, graph(says(4, "x == 7", control="condition-true"))),
    "a value beyond the type": (FOUR, sequence(result(3, 4294967300), target=5)),
    "a value beyond the type in GraphML": (FOUR, graph(read(3, 4294967300))),
    "avoided and followed": (
        FOUR,
        sequence([point("function_return", 3, "\\result == 4", "avoid"), result(3, 4)], target=5),
    ),
    "sequenced inputs": (
        main("if (N() == 1 &&", "N() == 2)", "reach_error();"),
        sequence(result(4, 2), result(3, 1), target=5),
    ),
    "another caller": (
        main("int x = N();", "check(x != 1);", "check(x != 2);", before=CHECK),
        sequence(result(3, 1), target=5),
    ),
    "entering before the argument": (
        main("int x = N();", "check(x == 77 ? 0 : 1);", before=CHECK),
        sequence(point("function_enter", 4), point("branching", 4, "true"), target=2),
    ),
    "a literal that no int equals": (
        main("if (N() == -1)", "reach_error();"),
        sequence(result(3, 4294967295), target=4),
    ),
    "a call that returns": (
        main("if (ok()) {", "reach_error(); }", before="int ok(void) { return 1; }"),
        sequence(target=3),
    ),
    "inputs of two statements": (
        main("int x = 0;", "if (N()) x++;", "if (N()) x += 2;", "if (x == 1) reach_error();"),
        sequence(result(5, 0), result(4, 1), target=6),
    ),
    "a call of the error function in parentheses": (
        main("int x = N();", "if (x == 4) (reach_error)();", "if (x == 6)", "reach_error();"),
        sequence(point("branching", 4, "true"), target=6),
    ),
    "a range of cases": (
        main("switch (N()) { case 1 ... 3:", "reach_error(); }"),
        sequence(point("branching", 3, "default"), target=4),
    ),
}


@pytest.mark.parametrize("name", VALID)
def test_a_valid_witness_is_never_refuted(program, name):
    text, witness = VALID[name]
    assert vj.validate(program(text), witness, time=8).result is not vj.Confirmation.REFUTED


@pytest.mark.parametrize("name", INVALID)
def test_an_invalid_witness_is_never_confirmed(program, name):
    text, witness = INVALID[name]
    assert vj.validate(program(text), witness, time=8).result is not vj.Confirmation.CONFIRMED


@pytest.mark.parametrize(
    ("text", "witness"),
    [
        (main("int x = N();", "check(x != 1);", "check(x != 2);", "check(x != 3);", before=CHECK), sequence(target=5)),
        (FOUR, graph(says(3, "x > 4"))),
        (
            main(
                "typedef int T; T x = N(), i = 0;",
                "do i++;",
                "while ((T) -i > -x && i < 3);",
                "if (i == 2) reach_error();",
            ),
            sequence(point("branching", 5, "true", column=1), point("branching", 5, "false", column=1), target=6),
        ),
        (
            main("int x = N();", "switch (x) case 3:", "again: x++;", "if (x == 4) reach_error();"),
            sequence(point("assumption", 5, "x == 3"), target=6),
        ),
        (
            main("int x = N(), y = N();", "if (x == 70001 && y == 2) reach_error();"),
            graph(says(3, "y == 2; x == 70001")),
        ),
    ],
)
def test_what_a_witness_leaves_open_is_found(program, text, witness):
    assert vj.validate(program(text), witness).result is vj.Confirmation.CONFIRMED


@pytest.mark.parametrize(
    "assumption", ["a" * 60_000, "x == " + "(" * 4000 + "1" + ")" * 4000, "x" + " " * 60_000 + "== 4"], ids=range(3)
)
def test_a_long_assumption_is_left_out(program, assumption):
    assert "not checked" in vj.validate(program(FOUR), graph(says(3, assumption))).notes[0]


def test_code_that_clang_rejects_has_no_places(program):
    path = program(main("int inner(void) { return N(); }", "if (inner() == 4) reach_error();"))
    done = vj.validate(path, sequence(result(3, 4), target=4), time=8)
    assert (done.result, "clang rejects" in done.detail) == (vj.Confirmation.UNKNOWN, True)


def test_a_call_through_a_pointer_is_written_as_its_line(program, tmp_path):
    path = program(main("void (*fail)(void) = reach_error;", "if (N() == 4)", "  (*fail)();"))
    vj.verify(path, use="cbmc").save_witness(tmp_path / "w.yml")
    target = yaml.safe_load((tmp_path / "w.yml").read_text())[0]["content"][-1]["segment"][0]["waypoint"]
    assert target["location"] == {"file_name": "program.c", "line": 5, "function": "main"}


def test_the_command(program, tmp_path):
    path = program(UNSAFE)
    for value, code, word in ((1234, 1, "confirmed"), (7, 0, "refuted")):
        (tmp_path / "w w.yml").write_bytes(
            b"\xef\xbb\xbf" + sequence(result(2, value), target=2).content.replace(b"\n", b"\r\n")
        )
        ended = cli("validate", path, "--witness", tmp_path / "w w.yml", "--json", "--test-suite", tmp_path / word)
        assert (ended.returncode, json.loads(ended.stdout)["result"], (tmp_path / word).exists()) == (
            code,
            word,
            bool(code),
        )


def test_any_witness_of_a_safe_program_is_refuted(program):
    assert vj.validate(program(SAFE), graph({"startline": 2})).result is vj.Confirmation.REFUTED


def test_a_refutation_stands_beside_another_failure():
    """The waypoint asks for `i == 2` on the first visit of its place."""
    validation = vj.validate(CASES / "machines" / "visit.c", CASES / "machines" / "visit.yml")
    assert (validation.result, validation.exit_code) == (vj.Confirmation.REFUTED, 0)
    assert validation.detail.endswith("the program fails in another way")
    assert validation.counterexample.confirmed


def test_a_refutation_by_proof_stands_beside_another_failure(program):
    path = program(main("int x = N();", "int y = N();", "if (x == 0)", "reach_error();"))
    validation = vj.validate(path, sequence(point("assumption", 4, "x > 0"), target=6))
    assert validation.result is vj.Confirmation.REFUTED
    assert validation.detail.endswith("proves that no run which follows it fails; the program fails in another way")


NO_INVARIANTS = vj.Witness(content="- entry_type: invariant_set")
#: On a sound machine, each has the result that is given.
DECIDED = {
    "a safe program": (SAFE, sequence(target=2), "refuted"),
    "a wrong input": (UNSAFE, sequence(result(2, 7), target=2), "refuted"),
    "the right input": (UNSAFE, sequence(result(2, 1234), target=2), "confirmed"),
    "a proof": (SAFE, NO_INVARIANTS, "confirmed"),
    "no proof": (UNSAFE, NO_INVARIANTS, "refuted"),
}


@pytest.mark.parametrize("name", DECIDED)
@pytest.mark.parametrize("lack", ["compiler", "sandbox"])
def test_a_machine_that_runs_no_program_decides_no_witness(program, monkeypatch, name, lack):
    text, witness, expected = DECIDED[name]
    assert vj.validate(program(text), witness, use="cbmc").result.value == expected
    if lack == "compiler":
        broken = compiler_for("LP64")._replace(fault=vj.Undecided(vj.Reason.MISSING, "it has no libasan"))
        monkeypatch.setattr("verijury.c.questions.compiler_for", lambda *arguments: broken)
    else:
        offered = sandbox.support()._replace(seccomp=False)
        monkeypatch.setattr(sandbox, "support", lambda: offered)
    validation = vj.validate(program(text), witness, use="cbmc")
    assert validation.result is vj.Confirmation.UNKNOWN
    assert ("libasan" if lack == "compiler" else "--allow-unsandboxed") in validation.notes[-1]


def test_a_proof_refutes_where_no_monitor_can_be_built(program):
    path = program("void _Exit(int status) {}\n" + SAFE.replace("return 0", "_Exit(0)"))
    assert vj.validate(path, sequence(target=3)).result is vj.Confirmation.REFUTED


def test_the_witness_gives_the_terms(program):
    path = program(
        "void __VERIFIER_error(void); int main(void) { if (sizeof(long) == 4) __VERIFIER_error(); }", head=""
    )
    about = '<data key="architecture">32bit</data><data key="specification">G ! call(__VERIFIER_error())</data>'
    assert vj.validate(path, graph({"startline": 1}, about=about)).result is vj.Confirmation.CONFIRMED
    assert vj.validate(path, graph({"startline": 1}, about=about), data_model="LP64").result is vj.Confirmation.REFUTED


def test_undefined_behaviour_settles_nothing(program):
    path = program("int main(void) { int x = __VERIFIER_nondet_int();\n if (x + 1 < x) reach_error(); }")
    assert vj.validate(path, sequence(result(2, 2147483647), target=3), time=5).result is not vj.Confirmation.CONFIRMED


@pytest.mark.parametrize(
    ("tool", "arguments", "file"),
    [
        ("cbmc", ["--unwind", "4", "--no-unwinding-assertions", "--graphml-witness", "w"], "w"),
        ("esbmc", ["--incremental-bmc", "--witness-output", "w"], "w.graphml"),
        ("esbmc", ["--incremental-bmc", "--witness-output", "w"], "w.yml"),
    ],
)
def test_what_real_tools_write(program, tmp_path, tool, arguments, file):
    head = "#include <assert.h>\nvoid reach_error(void) { assert(0); }\nint __VERIFIER_nondet_int(void); char __VERIFIER_nondet_char(void);\n"
    text = """int main(void) {
      int a[2];
      int x = __VERIFIER_nondet_int();
      char c = __VERIFIER_nondet_char();
      for (int i = 0; i < 2; i++)
        a[i] = __VERIFIER_nondet_int();
      if (x == -77001 && c == 'k' && a[0] == 3 && a[1] == 40004)
        reach_error();
    }"""
    path = program(text, head=head)
    subprocess.run(
        [*require(tool_named(tool)).argv, path, "--no-standard-checks", *arguments], cwd=tmp_path, capture_output=True
    )
    validation = vj.validate(path, tmp_path / file)
    assert validation.result is vj.Confirmation.CONFIRMED
    assert [drawn.value for drawn in validation.counterexample.inputs] == ["-77001", "107", "3", "40004"]
    (tmp_path / file).write_text((tmp_path / file).read_text().replace("-77001", "-77002"))
    assert vj.validate(path, tmp_path / file, time=8).result is not vj.Confirmation.CONFIRMED
