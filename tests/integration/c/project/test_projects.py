"""Several files as one program, their flags and defaults, the cache, and the reports for CI."""

import json
from pathlib import Path

import pytest
from jsonschema import validate
from junitparser import JUnitXml
from sarif_pydantic import Sarif
from support import ROOT, cli
from support.projects import flags_of, write_project

import verijury


@pytest.fixture(autouse=True)
def project(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_project(tmp_path)


def answers(*arguments):
    ended = cli("verify", *arguments, "--json")
    assert ended.stdout, ended.stderr
    return [json.loads(line) for line in ended.stdout.splitlines()]


def test_sources_are_one_program_and_places_are_the_users():
    (said,) = answers("src/limit.c", "src/main.c", "-I", "my include", "-DTOP=7")
    validate(said, json.loads((ROOT / "docs" / "result.schema.json").read_text()))
    stack = [tuple(frame.values()) for frame in said["counterexample"]["stack"]]
    assert stack == [("my include/shared.h", 4, "over"), ("src/main.c", 3, "main")]
    assert answers("src/main.c", "--link", "src/limit.c", "-I", "my include", "-DTOP=2")[0]["verdict"] == "true"
    assert "name its folder with -I" in cli("verify", "src/main.c").stderr


def test_files_with_other_feature_macros_a_weak_default_and_a_test_of_their_own():
    Path("a.c").write_text(
        "#define _GNU_SOURCE\n#include <stdlib.h>\n__attribute__((weak)) int hook(void) { return 1; }\nint main(void) { return 7 / hook(); }"
    )
    Path("b.c").write_text(
        "#include <stdlib.h>\nint hook(void) { return 0; }\n#ifdef TEST\nint main(void) {}\n#endif\n"
    )
    assert [answer["properties"]["no-division-by-zero"] for answer in answers("a.c", "b.c")] == ["false"]
    Path("compile_commands.json").write_text(
        json.dumps([{"file": name, "command": "cc -Wp,-DX"} for name in ("a.c", "b.c")]).replace("-DX", "-DX,-DY")
    )
    Path("b.c").write_text("int hook(void) { return X - Y; }")
    assert answers("a.c")[0]["verdict"] == "false"
    Path("compile_commands.json").write_text('[{"file": "a.c", "command": "arm-none-eabi-gcc"}]')
    assert "another machine" in cli("verify", "a.c").stderr


def test_a_compilation_database_gives_flags_and_the_files_that_are_needed():
    Path("build").mkdir()
    Path("src/broken.c").write_text("this is no C")
    command = "cc -I'../my include' -DNDEBUG -D TOP=2 -O2 -c x.c"
    entries = [
        {"directory": str(Path("build").absolute()), "file": f"../src/{n}.c", "command": command}
        for n in ("main", "limit", "broken")
    ]
    Path("build/compile_commands.json").write_bytes(b"\xef\xbb\xbf" + json.dumps(entries).encode())
    (said,) = answers("src/main.c")
    assert said["verdict"] == "true"
    assert "no assertion" not in next(run for run in said["runs"] if run["property"] == "assertions")["proof"]["method"]
    Path("build/compile_commands.json").write_text(json.dumps(entries).replace("-O2", "-funsigned-char"))
    assert "-funsigned-char" in answers("src/main.c")[0]["runs"][0]["detail"]
    Path("build/compile_commands.json").write_text("[\n{")
    assert "compile_commands.json:2:2: not valid JSON" in cli("verify", "src/main.c").stderr


def test_defaults_come_from_the_nearest_settings():
    text = 'include = ["my include"]\ndefine = "TOP=7"\nlink = ["src/*.c"]\n[functions.over]\nassume = "x > TOP"\n'
    Path("verijury.toml").write_bytes(b"\xef\xbb\xbf" + text.replace("\n", "\r\n").encode())
    assert answers("src/main.c")[0]["verdict"] == "false"
    assert [answer["verdict"] for answer in answers("src/limit.c", "--function", "over,limit")] == ["true", "true"]
    assert cli("verify", "src/main.c", "--no-config").returncode == 2


def test_one_settings_file_serves_every_language():
    Path("verijury.toml").write_text('use = ["cbmc", "search"]\narrays = "sequence"\ntriggers = 1\n')
    Path("a.c").write_text("int main(void) { return 0; }")
    Path("a.pvl").write_text("requires a != null ** Perm(a[*], write); void m(int[] a);")
    assert {run["verifier"] for run in answers("a.c")[0]["runs"]} <= {"cbmc", "search"}
    assert "{ cells(a)[i] }" in cli("verify", "a.pvl", "--print-viper").stdout


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("\ntime = ", "verijury.toml:2:8: not valid TOML"),
        ("\ntimeout = 3", "verijury.toml:2: `timeout` is none of"),
        ("time = -1", "verijury.toml:1: time must be a number above 0"),
        ("include = [1]", "a list of texts"),
        ('link = "lib/*.c"', "nothing matches lib/*.c"),
        ("format = 2", "has format 2"),
    ],
)
def test_bad_settings(text, message):
    Path("verijury.toml").write_text(text + "\n")
    ended = cli("verify", "src/main.c")
    assert (ended.returncode, message in ended.stderr) == (2, True), ended.stderr


def test_the_cache_says_so_and_is_never_stale(fake_tool):
    command = ("src/main.c", "src/limit.c", "-I", "my include", "-DTOP=2")

    def state(*more):
        (said,) = answers(*command, *more)
        return said["verdict"], said["cached"]

    assert [state(), state(), state("--no-cache"), state("--seed", 1)] == [
        ("true", c) for c in (False, True, False, False)
    ]
    header = Path("my include/shared.h")
    header.write_text(header.read_text().replace("TOP", "7"))
    assert [state(), state()] == [("false", False), ("false", True)]
    ended = cli("verify", *command, "--reproducer", "r.c")
    assert ("from the cache" in ended.stdout, Path("r.c").exists()) == (True, True)
    fake_tool("esbmc", "exit 1")
    assert state() == ("false", False)


def test_the_cache_sees_a_macro_that_only_an_assumption_uses(tmp_path):
    said = []
    for least in (1, 0, 0):
        Path("f.c").write_text(f"#define LEAST {least}\nunsigned f(unsigned x) {{ return 9 / x; }}")
        said += answers(tmp_path / "f.c", "--function", "f", "--assume", "x >= LEAST")
    assert [(answer["verdict"], answer["cached"]) for answer in said] == [
        ("true", False),
        ("false", False),
        ("false", True),
    ]


def test_many_tasks_give_sarif_junit_and_a_summary():
    text = "#include <assert.h>\nint g(int x) { return 9 / x; }\nint bad(int *x) { return g(*x); }\nint good(int x) { if (x < x) assert(x); assert(x == x); }\nvoid h(int *);\nvoid open(int *p) { h(p); *p = 1; }\n"
    arguments = (
        "verify",
        "a <b>&.c",
        "--function",
        "bad,good,open,absent",
        "--sarif",
        "r.sarif",
        "--junit",
        "r.xml",
        "--time",
        20,
    )
    prints = []
    for blank in ("", "\n\n"):
        Path("a <b>&.c").write_text(blank + text)
        ended = cli(*arguments)
        assert (ended.returncode, "4 tasks: 1 true, 1 false, 1 unknown, 1 bad" in ended.stdout) == (2, True), (
            ended.stdout
        )
        (run,) = Sarif.model_validate_json(Path("r.sarif").read_text()).runs
        prints.append([result.partial_fingerprints for result in run.results])
    assert [fingerprints["verijury/v1"] for fingerprints in prints[0]] == [
        fingerprints["verijury/v1"] for fingerprints in prints[1]
    ]
    assert prints[0][0]["primaryLocationLineHash"] == prints[1][0]["primaryLocationLineHash"]
    failure = run.results[0]
    place = failure.locations[0].physical_location
    assert (failure.rule_id, place.artifact_location.uri, place.region.start_line) == (
        "no-division-by-zero",
        "a%20%3Cb%3E%26.c",
        4,
    )
    assert failure.message.text == "A division by zero when bad is called with x = {{0}}."
    flow = json.loads(Path("r.sarif").read_text())["runs"][0]["results"][0]["codeFlows"][0]["threadFlows"][0][
        "locations"
    ]
    assert [step["location"]["physicalLocation"]["region"]["startLine"] for step in flow] == [5, 4]
    assert {result.rule_id for result in run.results} == {"no-division-by-zero", "vacuous-assertion", "undecided"}
    suites = {
        suite.name: (suite.tests, suite.failures, suite.errors, bool(suite.skipped))
        for suite in JUnitXml.fromfile("r.xml")
    }
    assert list(suites.values()) == [(6, 1, 0, False), (6, 0, 0, False), (6, 0, 0, True), (1, 0, 1, False)]
    assert next(iter(suites)) == "a <b>&.c bad()"


def test_an_outside_tool_gets_the_whole_program():
    Path("a.c").write_text("void reach_error(void) {} int f(void); int main(void) { if (f()) reach_error(); }")
    Path("b.c").write_text("int f(void) { return N; }")
    tool = ROOT / "examples" / "compose" / "bounded_cbmc.toml"
    assert [verijury.verify("a.c", link="b.c", define=f"N={n}", use=tool).verdict.value for n in (0, 1)] == [
        "true",
        "false",
    ]


@pytest.mark.parametrize(
    ("directory", "listed", "message"),
    [
        ("/ci", ["src/main.c"], "it is not clear whether"),
        ("/ci", ["other.c"], "written at another path, as for /ci/other.c, and its files are not found here"),
        ("/ci", ["src/limit.c"], "has no command for this file"),
        (".", ["src/main.c", "src/limit.c"], "has no command for this file"),
    ],
)
def test_no_file_gets_the_flags_of_another(directory, listed, message):
    Path("main.c").write_text("int main(void) {}")
    with pytest.raises(verijury.InputError, match=message):
        flags_of("main.c", [{"directory": directory, "file": name, "command": "cc -DSAFE"} for name in listed])
    said = answers("main.c", "--no-compile-commands", "--property", "assertions")[0]
    assert (said["verdict"], said["configuration"]) == ("true", [])


def test_a_build_with_microsofts_compiler():
    Path("a.c").write_text("#include <assert.h>\nint main(void) {\n#ifdef BUG\nassert(0);\n#endif\n}")

    def verified(command, **options):
        Path("db.json").write_text(json.dumps([{"directory": "/Users/me", "file": "a.c", "command": command}]))
        return verijury.verify("a.c", compile_commands="db.json", property="assertions", use="cbmc", **options)

    with pytest.raises(verijury.UsageError, match=r"another machine \(cl.exe\)"):
        verified("cl.exe /DBUG")
    assert verified("clang-cl /DBUG /Users/me/a.c", data_model="LP64").confirmed
    assert "/J" in verified("cl /J", data_model="LP64").runs[0].detail
    assert "/DBUG" in verified("wrapper /DBUG").runs[0].detail
