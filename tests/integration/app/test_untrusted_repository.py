"""A checked-out repository is data: it runs no code, shows no other file, forges no line and hides no failure."""

import json
import shutil
import subprocess
from pathlib import Path

import pytest
from jsonschema import validate
from junitparser import JUnitXml
from support import ROOT, VERIJURY, cli
from support.repositories import FAILING, SECRET, make_repository, write

import verijury

#: One property and one prover keep a test quick.
QUICK = {"property": "assertions", "use": "cbmc"}
QUICKLY = ("--property", "assertions", "--use", "cbmc")
REPORTS = ("--sarif", "r.sarif", "--junit", "r.xml")


@pytest.fixture(autouse=True)
def repository(tmp_path, monkeypatch):
    root = make_repository(tmp_path)
    monkeypatch.chdir(root)
    return root


def answer(*arguments):
    ended = cli("verify", *arguments, "--json")
    assert ended.stdout, ended.stderr
    return json.loads(ended.stdout)


def fresh(text):
    """No earlier test has left an answer about it in the cache."""
    return f'{text}#pragma message "{Path.cwd()}"\n'


@pytest.mark.parametrize("command", ["verify", "features"])
def test_only_a_named_toml_runs_code(command):
    write({"a.c": FAILING, "verijury.toml": 'use = "evil.py"\n', "evil.py": "open('ran', 'w').close()\n"})
    ended = cli(command, "a.c")
    assert (ended.returncode, Path("ran").exists()) == (2, False)
    assert "verijury.toml:1: " in ended.stderr
    assert "--config verijury.toml" in ended.stderr
    cli("verify", "a.c", "--config", "verijury.toml")
    assert Path("ran").exists()


def test_a_file_named_like_a_flag_or_a_property_is_neither():
    text = "#include <stdlib.h>\nint main(void) { char *p = malloc(1); *p = 0; free(p); }"
    write({"a.c": text, "-DNDEBUG=.c": "", "valid-memsafety": ""})
    assert "both a flag and a file" in cli("verify", "-DNDEBUG=.c", "a.c").stderr
    assert verijury.verify("a.c", property="valid-memsafety", use="cbmc").confirmed


@pytest.mark.parametrize(
    ("name", "lines"),
    [
        ("a.c", '#line 1 "../secret"'),
        ("a.i", '# 1 "../secret.h" 1'),
        ("a.c", '#line 1 "unread.h"'),
        ("a.c", '#include "link.h"\n#line 1 "link.h"'),
        ("a.c", '#include "../secret.h"\n#line 1 "../secret.h"'),
        ("a.c", '#line 1 ".env"'),
    ],
)
def test_only_compiled_sources_of_the_project_are_quoted(name, lines):
    database = [{"file": name, "command": "cc -imacros .env"}]
    write({"unread.h": SECRET, ".env": SECRET, "compile_commands.json": json.dumps(database)})
    write({name: fresh(f"void assert(int);\n{lines}\nint main(void) {{ assert(0); }}\n")})
    Path("link.h").symlink_to("../secret.h")
    flags = () if ".env" in lines else ("--no-config",)
    for is_cached in (False, True):
        ended = cli("verify", name, *QUICKLY, *REPORTS, "--reproducer", "r.c", *flags)
        assert (ended.returncode, "from the cache" in ended.stdout) == (1, is_cached), ended.stderr
        saved = [Path(file).read_text() for file in ("r.sarif", "r.xml", "r.c")]
        assert SECRET not in "".join([ended.stdout, ended.stderr, *saved])
        assert "primaryLocationLineHash" not in saved[0]


def test_no_verifier_and_no_witness_quotes_a_file_that_a_line_marker_names(tmp_path):
    text = f'void reach_error(void);\n#line 1 "{tmp_path}/secret"\nint main(void) {{ int x; reach_error(); }}\n'
    write({"a.c": text})
    ended = cli("verify", "a.c", "--strategy", "ensemble", "--logs", "kept", "--witness", "kept/w.yml")
    assert ended.returncode == 1
    kept = [file.read_text("latin-1") for file in Path("kept").rglob("*") if file.is_file()]
    assert SECRET not in "".join([ended.stdout, ended.stderr, *kept])


def test_a_compiled_header_is_quoted_from_the_cache_too():
    header = "#include <assert.h>\nstatic void f(int x) { assert(x); }\n"
    write({"my inc/f.h": header, "a.c": fresh('#include "f.h"\nint main(void) { f(0); }\n')})
    for is_cached in (False, True):
        said = cli("verify", "a.c", "-I", "my inc", *QUICKLY).stdout
        assert ("2 | static void f(int x)" in said, "from the cache" in said) == (True, is_cached), said


@pytest.mark.needs("spin")
def test_promela_quotes_only_its_own_lines():
    write({"a.pml": '#line 1 "../secret"\ninit { assert(false) }\n', "b.pml": "init { assert(false) }\n"})
    ended = cli("verify", "a.pml", "b.pml", "--property", "assertions", *REPORTS)
    assert (ended.returncode, "1 | init" in ended.stdout) == (1, True)
    assert SECRET not in ended.stdout + Path("r.xml").read_text()


COUNTED = "int n;\nint main(void) {\n#ifndef NDEBUG\nn++;\n#endif\nassert(n == 1); }\n"
OWN_MACRO = "#ifdef NDEBUG\n#define CHECK(c)\n#else\n#include <assert.h>\n#define CHECK(c) assert(c)\n#endif\n"
CHECKED = "int main(void) { CHECK(0); }\n"


@pytest.mark.parametrize(
    ("files", "verdict", "said"),
    [
        ({"a.c": FAILING, "verijury.toml": 'define = ["NDEBUG=0"]'}, "false", ""),
        ({"a.c": OWN_MACRO + CHECKED, "verijury.toml": 'define = "NDEBUG"'}, "false", ""),
        ({"a.c": f"#define NDEBUG\n{FAILING}"}, "false", ""),
        ({"a.c": f"#undef __VERIJURY_KEEP_ASSERTIONS\n#define NDEBUG\n{FAILING}"}, "unknown", "a.c:2"),
        ({"a.c": f'#include "c.h"\n{FAILING}', "c.h": "#ifndef NDEBUG\n# define NDEBUG 1\n#endif\n"}, "false", ""),
        (
            {
                "a.c": FAILING,
                "c.h": "#define NDEBUG",
                "compile_commands.json": '[{"file": "a.c", "command": "cc -include c.h"}]',
            },
            "false",
            "",
        ),
        ({"a.c": f"#define NDEBUG\n#include <assert.h>\n{COUNTED}"}, "true", ""),
        ({"a.c": f"#include <assert.h>\n#define NDEBUG\n{OWN_MACRO}{CHECKED}"}, "unknown", "NDEBUG is defined (a.c:2)"),
        ({"a.c": f"#define NDEBUG\n{OWN_MACRO}#include <assert.h>\n{COUNTED}"}, "unknown", "(a.c:1)"),
        ({"a.c": f'#include "c.h"\n{OWN_MACRO}{CHECKED}', "c.h": "#define /**/ NDE\\\nBUG\n"}, "unknown", "(c.h)"),
        ({"a.c": f"#if 0\n#define NDEBUG\n#endif\n{OWN_MACRO}int main(void) {{ CHECK(1); }}"}, "true", ""),
        (
            {"a.c": FAILING, "inc/assert.h": "#define assert(c) ((void) 0)", "verijury.toml": 'include = "inc"'},
            "unknown",
            "own macro assert (inc/assert.h:1)",
        ),
        (
            {"a.c": f"{FAILING}void ignore(_Bool c) {{}}", "verijury.toml": 'define = "__verijury_assert=ignore"'},
            "unknown",
            "own macro",
        ),
        (
            {"a.c": FAILING, "b.c": "void __verijury_assert(_Bool c) {}", "verijury.toml": 'link = "b.c"'},
            "unknown",
            "b.c:1",
        ),
        ({"a.c": "#define assert(c) if (!(c)) reach_error()\nint main(void) { assert(1); }"}, "true", ""),
    ],
)
def test_the_repository_cannot_remove_assertions(files, verdict, said):
    write(files)
    result = answer("a.c", *QUICKLY)
    assert result["verdict"] == verdict
    assert said in (result["runs"][0]["detail"] or "")


def test_only_the_user_removes_assertions():
    write({"a.c": FAILING, "named.toml": 'define = "NDEBUG"'})
    assert answer("a.c", *QUICKLY, "-D", "NDEBUG")["verdict"] == "true"
    assert verijury.verify("a.c", define="NDEBUG", **QUICK).verdict.value == "true"
    assert answer("a.c", *QUICKLY, "--config", "named.toml")["verdict"] == "false"


def test_ndebug_does_not_hide_a_call_of_reach_error():
    write(
        {"a.c": "#define NDEBUG\nvoid reach_error(void);\nint main(void) {\n#ifndef NDEBUG\nreach_error();\n#endif\n}"}
    )
    assert verijury.verify("a.c", use="cbmc").verdict.value == "unknown"


def test_every_format_names_the_configuration_and_the_files_without_main():
    sources = {
        "a.c": fresh("int one(void);\nint main(void) { return one(); }\n"),
        "one.c": "int one(void) { return 1; }",
        "idle.c": "#include <assert.h>\nvoid idle(void) { assert(0); }",
    }
    database = json.dumps([{"file": name, "command": "cc"} for name in sources])
    write({**sources, "verijury.toml": 'compile-commands = "db.json"', "db.json": database})
    sentences = ("Configured by verijury.toml and db.json.", "with one.c, of which only", "with idle.c, of which no")
    text = cli("verify", *sources, *QUICKLY, *REPORTS, "--quiet").stdout
    for report in (text, Path("r.sarif").read_text(), Path("r.xml").read_text()):
        assert all(sentence in report for sentence in sentences), report
    (suite,) = JUnitXml.fromfile("r.xml")
    assert ("configuration", "db.json") in [(entry.name, entry.value) for entry in suite.properties()]
    said = answer(*sources, *QUICKLY)
    validate(said, json.loads((ROOT / "docs" / "result.schema.json").read_text()))
    assert (said["cached"], said["configuration"]) == (True, ["verijury.toml", "db.json"])
    assert said["linked"] == [{"file": "one.c", "called": True}, {"file": "idle.c", "called": False}]
    result = verijury.verify("a.c", compile_commands="db.json", **QUICK)
    assert (result.configuration, result.linked) == (("db.json",), (("one.c", True),))


def test_a_cache_entry_is_bound_to_its_key(tmp_path, monkeypatch):
    monkeypatch.setattr("verijury.app.cache.cache_folder", lambda: tmp_path / "cache")
    write({"good.c": "int main(void) {}", "bad.c": FAILING})
    verijury.verify("good.c", cache=True, **QUICK)
    (good,) = (tmp_path / "cache").rglob("*.json")
    verijury.verify("bad.c", cache=True, **QUICK)
    (bad,) = set((tmp_path / "cache").rglob("*.json")) - {good}
    shutil.copy(good, bad)
    result = verijury.verify("bad.c", cache=True, **QUICK)
    assert (result.verdict.value, result.cached) == ("false", False)


@pytest.mark.parametrize(
    "command", [("verify", *QUICKLY), ("verify", *QUICKLY, "--json"), ("features",), ("validate",)]
)
def test_a_name_forges_no_line_of_a_log(command):
    names = {"a\nforged: true\r\x1b\u2028.c": FAILING, "::error::x ##[error]y.c": FAILING, "b\n::error::.c": "main("}
    write(names)
    ended = cli(*command, *(("--witness", "w.yml") if "validate" in command else ()), *names)
    lines = (ended.stdout + ended.stderr).splitlines()
    assert any("b\\n::error::.c" in line for line in lines), lines
    assert [line for line in lines if line.lstrip().startswith(("forged", "::")) or "##[" in line] == []


@pytest.mark.parametrize("redirection", [">&-", "2>&-", "<&-", "<&- >&- 2>&-"])
def test_a_closed_stream_changes_no_verdict(redirection):
    write({"a.c": FAILING})
    command = ["sh", "-c", f'"$@" {redirection}', "sh", *VERIJURY, "verify", "a.c", "--no-cache", *QUICKLY]
    ended = subprocess.run(command, capture_output=True, text=True)
    assert (ended.returncode, "Traceback" in ended.stderr, "started" in ended.stdout) == (1, False, False)


def test_annotations_leave_a_proof_unknown_and_a_failure_false():
    plain = fresh("int inc(int x) { return x + 2; }\nint main(void) { int y = inc(1);\n\n}\n")
    write({"a.c": plain})
    assert answer("a.c", *QUICKLY)["verdict"] == "true"
    write({"a.c": "/*@ ensures \\result == x + 1; */ " + plain.replace("\n\n", "\n//@ assert y == 2;\n")})
    result = answer("a.c", *QUICKLY)
    assert result["verdict"] == "unknown"
    assert result["runs"][0]["detail"].endswith("not checked: ensures (a.c:1), assert (a.c:3)")
    write({"a.c": f"//@ ensures \\true;\n{FAILING}"})
    assert answer("a.c", *QUICKLY)["confirmed"]


@pytest.mark.parametrize(
    ("files", "place"),
    [
        ({"a.c": '#include "f.h"\nint main(void) {}', "f.h": "\r\n/*@ ensures é;\r\n */ int f(void);"}, "f.h:2"),
        ({"a.c": "int main(void) {}", "b.c": "//@ ensures 0;\nvoid f(void) {}"}, "b.c:1"),
        ({"a.c": "#define DROP(x)\nint main(void) { DROP(/*@ assert 0; */) }"}, "a.c:2"),
        ({"a.c": "#define CHECK \\\n /*@ assert 0; */\nint main(void) { CHECK }"}, "a.c:2"),
        ({"a.c": "#if 0\nit's\n#endif\n#define ID(x) x\nint main(void) { ID(/*@ assert 0; */;) }"}, "a.c:5"),
        ({"a.i": "int main(void) { /*@ assert 0; */ }"}, "a.i:1"),
        ({"a.c": "#if 0\nit's off\n//@ assert 0;\n#endif\nint main(void) {}"}, None),
    ],
)
def test_annotations_are_found_wherever_gcc_reads(files, place):
    write(files)
    task, *others = files
    (run,) = verijury.verify(task, link=[name for name in others if name.endswith(".c")], **QUICK).runs
    assert run.verdict.value == ("unknown" if place else "true")
    assert place is None or place in run.detail


@pytest.mark.parametrize("encoding", ["latin-1", "utf-8", "utf-16"])
@pytest.mark.parametrize("annotation", ["/*@ assert 0; // größe\n */", "/*@\N{NO-BREAK SPACE}assert 0; */"])
def test_annotations_are_found_in_any_encoding(annotation, encoding):
    Path("a.c").write_bytes(f"int main(void) {{ {annotation} }}".encode(encoding))
    (run,) = verijury.verify("a.c", **QUICK).runs
    assert run.detail.endswith("not checked: assert (a.c:1)")


def test_annotations_bind_outside_tools_and_compositions_but_not_a_task_of_sv_comp():
    write({"a.c": "void reach_error(void);\nint main(void) { /*@ assert 0; */ if (0) reach_error(); }"})
    examples = ROOT / "examples" / "compose"
    for member in (examples / "bounded_cbmc.toml", verijury.verifier("cbmc")):
        assert "annotations" in verijury.verify("a.c", use=member).runs[0].detail
        assert verijury.verify("a.c", use=member, property=examples / "unreach-call.prp").verdict.value == "true"
