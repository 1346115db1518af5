"""The witnesses and test suites that Verijury writes."""

import hashlib
import subprocess
import zipfile
from xml.etree import ElementTree

import pytest
import yaml
from hypothesis import given, settings
from hypothesis import strategies as st
from support import HEAD, SAFE, UNSAFE, cli

import verijury as vj
from verijury.c.tools import ESBMC
from verijury.tools.find import require

TYPES = """_Bool __VERIFIER_nondet_bool(void); char __VERIFIER_nondet_char(void); unsigned long __VERIFIER_nondet_ulong(void);
float __VERIFIER_nondet_float(void); double __VERIFIER_nondet_double(void);
int main(void) {
  _Bool b = __VERIFIER_nondet_bool();
  char c = __VERIFIER_nondet_char();
  unsigned long u = __VERIFIER_nondet_ulong();
  float f = __VERIFIER_nondet_float();
  double d = __VERIFIER_nondet_double(), e = __VERIFIER_nondet_double();
  if (b && c == -3 && u + 2 == 0 && f == 0.1f && d != d && e < -1.7976931348623157e308) reach_error();
}"""
PLACES = {
    "spacing and comments": "int main(void) {\n\tint  /* ( é ) */  x =   __VERIFIER_nondet_int (  /**/ ) ;\n  if (x == 1) reach_error();\n}",
    "a call over lines": "int main(void) {\n int x = __VERIFIER_nondet_int(\n\n );\n if (x == 1)\n  reach_error\n ();\n}",
    "macros on the line": "#include <limits.h>\n#define ONE (3 - 2)\nint main(void) { int m = INT_MAX, x = ONE * __VERIFIER_nondet_int() + 0; if (x == ONE) reach_error(); }",
    "line directives": '#line 70 "other.c"\nint main(void) {\n#line 70\n int x = __VERIFIER_nondet_int();\n#line 70\n if (x == 1) reach_error();\n}',
    "several on a line": "int main(void) { int a = __VERIFIER_nondet_int(), b = __VERIFIER_nondet_int(); if (a != a) reach_error(); if (a == 1 && b == 2) reach_error(); }",
    "arguments": "void f(int a, int b) { if (a == 1 && b == 2) reach_error(); }\nint main(void) { f(__VERIFIER_nondet_int(), __VERIFIER_nondet_int()); }",
}


def waypoints(path):
    (entry,) = yaml.safe_load(path.read_bytes())
    return [segment["segment"][0]["waypoint"] for segment in entry["content"]]


def check_places(source, witness):
    """Each input is at the parenthesis that closes its call, and the target at the failing call."""
    lines = source.read_bytes().removeprefix(b"\xef\xbb\xbf").splitlines(keepends=True)
    *inputs, target = (
        b"".join(lines[: w["location"]["line"] - 1]) + lines[w["location"]["line"] - 1][: w["location"]["column"]]
        for w in waypoints(witness)
    )
    assert all(before.endswith(b")") and before.rpartition(b"nondet_int")[2].count(b")") == 1 for before in inputs)
    assert b"".join(lines)[len(target) - 1 :].rfind(b"reach_error") == 0
    assert vj.validate(source, witness).result is vj.Confirmation.CONFIRMED


@pytest.mark.parametrize("name", PLACES)
def test_places_are_those_of_the_file_as_saved(tmp_path, name):
    (source := tmp_path / "a b.c").write_bytes((HEAD + PLACES[name]).replace("\n", "\r\n").encode("utf-8-sig"))
    vj.verify(source, use="cbmc").save_witness(tmp_path / "w.yml")
    check_places(source, tmp_path / "w.yml")


@given(st.lists(st.sampled_from([" ", "\t", "\n", " /* x */ ", " // y\n", "/*\n*/", "   "]), min_size=30, max_size=30))
@settings(max_examples=8)
def test_any_layout_keeps_the_places(tmp_path_factory, gaps):
    words = "int main ( void ) { int x = __VERIFIER_nondet_int ( ) ; if ( x == 4 ) reach_error ( ) ; }"
    folder = tmp_path_factory.mktemp("layout")
    (folder / "p.c").write_text(HEAD + "".join(word + gap for word, gap in zip(words.split(), gaps, strict=False)))
    vj.verify(folder / "p.c", use="search").save_witness(folder / "w.yml")
    check_places(folder / "p.c", folder / "w.yml")


@pytest.mark.parametrize(
    "text",
    [
        "#define CHECK(c) do { (void)sizeof(c); if (!(c)) abort(); } while (0)\nint main(void) { CHECK(__VERIFIER_nondet_int() == 3); reach_error(); }",
        "unsigned __int128 __VERIFIER_nondet_uint128(void);\nint main(void) { if (__VERIFIER_nondet_uint128() >> 100 == 5) reach_error(); }",
    ],
)
def test_an_unusual_witness_is_confirmed(program, tmp_path, text):
    vj.verify(path := program(text), use="cbmc").save_witness(tmp_path / "w.yml")
    assert vj.validate(path, tmp_path / "w.yml").result is vj.Confirmation.CONFIRMED


def test_the_target_is_found_where_the_syntax_is_not_understood(program, tmp_path):
    vj.verify(
        program("int main(void) { void *p = &&there; goto *p;\nthere:\n  reach_error(); }"), use="search"
    ).save_witness(tmp_path / "w")
    assert [waypoints(tmp_path / "w")[0]["location"][key] for key in ("line", "column")] == [4, 3]


def test_the_form_of_a_witness(program, tmp_path):
    path = program(UNSAFE)
    assert cli("verify", path, "--witness", tmp_path / "w.yml", "--data-model", "ILP32").returncode == 1
    (entry,) = yaml.safe_load((tmp_path / "w.yml").read_text())
    task = entry["metadata"]["task"]
    assert (entry["entry_type"], entry["metadata"]["format_version"], task["data_model"]) == (
        "violation_sequence",
        "2.0",
        "ILP32",
    )
    assert task["input_file_hashes"] == {"program.c": hashlib.sha256(path.read_bytes()).hexdigest()}
    first, last = waypoints(tmp_path / "w.yml")
    assert (first["type"], first["constraint"]) == (
        "function_return",
        {"value": "\\result == 1234", "format": "acsl_expression"},
    )
    assert (last["type"], "constraint" in last) == ("target", False)


def test_esbmc_reads_the_witness(program, tmp_path):
    head = "#include <assert.h>\nvoid reach_error(void) { assert(0); }\nint __VERIFIER_nondet_int(void);\n"
    path = program(
        "int main(void) {\n  int x = __VERIFIER_nondet_int();\n  if (x == 1234)\n    reach_error();\n}", head=head
    )
    vj.verify(path).save_witness(witness := tmp_path / "w.yml")
    # ESBMC wants the target at the assertion inside the error function, and not at its call.
    witness.write_text(witness.read_text().replace("line: 7\n          column: 5", "line: 2\n          column: 26"))

    def esbmc():
        command = [*require(ESBMC).argv, path, "--validate-violation-witness", "--witness", witness]
        ended = subprocess.run(command, capture_output=True, text=True)
        return ended.stdout + ended.stderr

    assert "VERIFICATION FAILED" in esbmc()
    witness.write_text(witness.read_text().replace("== 1234", "== 1235"))
    assert "VERIFICATION FAILED" not in esbmc()


@pytest.mark.parametrize("model", ["ILP32", "LP64"])
def test_values_of_every_type_come_back(program, tmp_path, model):
    result = vj.verify(path := program(TYPES), use="cbmc", data_model=model)
    result.save_witness(tmp_path / "w.yml")
    result.save_test_suite(tmp_path / "tests.zip")
    assert vj.validate(path, tmp_path / "w.yml").result is vj.Confirmation.CONFIRMED
    given = {"program": path, "test_suite": tmp_path / "tests.zip"}
    assert vj.execute(vj.suite_validator(), given, data_model=model)["verdict"].confirmed


def test_a_test_suite_drives_a_plain_harness(program, tmp_path):
    path = program(PLACES["arguments"], head=HEAD.replace("(void) {}", "(void);"))
    cli("verify", path, "--test-suite", tmp_path / "tests")
    metadata, case = (ElementTree.parse(file).getroot() for file in sorted((tmp_path / "tests").iterdir()))
    assert metadata.findtext("specification") == "COVER( init(main()), FQL(COVER EDGES(@CALL(reach_error))) )"
    assert metadata.findtext("programhash") == hashlib.sha256(path.read_bytes()).hexdigest()
    values = ", ".join(element.text for element in case.iter("input"))
    harness = f"void exit(int); int v[] = {{{values}}}, n; int __VERIFIER_nondet_int(void) {{ return v[n++]; }} void reach_error(void) {{ exit(42); }}"
    (tmp_path / "harness.c").write_text(harness)
    subprocess.run(["gcc", "-w", path, "harness.c"], cwd=tmp_path, check=True)
    assert subprocess.run(tmp_path / "a.out").returncode == 42


def test_only_evidence_is_replaced(program, tmp_path):
    result = vj.verify(path := program(UNSAFE))
    for _ in range(2):
        result.save_witness(tmp_path / "w")
        result.save_test_suite(tmp_path / "tests")
        result.save_test_suite(tmp_path / "tests.zip")
    assert zipfile.ZipFile(tmp_path / "tests.zip").namelist() == [
        "test-suite/metadata.xml",
        "test-suite/testcase-1.xml",
    ]
    for save, target in ((result.save_witness, path), (result.save_test_suite, tmp_path)):
        with pytest.raises(vj.UsageError, match="choose another name"):
            save(target)
    assert UNSAFE in path.read_text()


def test_a_proof_leaves_a_correctness_witness_and_no_test(program, tmp_path):
    ended = cli("verify", program(SAFE), "--witness", tmp_path / "w", "--test-suite", tmp_path / "t")
    assert (ended.returncode, "No test suite was saved" in ended.stdout, (tmp_path / "t").exists()) == (0, True, False)
    assert cli("validate", program(SAFE), "--witness", tmp_path / "w").returncode == 0
