"""Plain Promela and SMV."""

import os
import shlex

import pytest
from support import cli
from support.specs import BOILER, saved, verdicts

import verijury
from verijury import Reason, Verdict
from verijury.core.actor import Context
from verijury.core.budget import Budget
from verijury.core.events import ignore
from verijury.core.verdict import Undecided
from verijury.process.run import run
from verijury.scr.checkers.pan import Pan
from verijury.scr.checkers.spin import generate
from verijury.scr.tools import NUSMV, SPIN
from verijury.tools.cache import tool_folder
from verijury.tools.find import in_cache, require
from verijury.tools.gcc import GCC
from verijury.tools.install import install

PAIR = "byte x; active proctype p() { do :: x < 2 -> x++ :: x == 2 -> x = 0 od }\n"
COUNTER = "MODULE main\nVAR x : 0..3;\nASSIGN init(x) := 0; next(x) := case x < 3 : {x, x + 1}; TRUE : 0; esac;\n"
CANNOT_LINK = 'echo "ld: cannot find crt1.o" >&2; exit 1'
STUCK = "MODULE main\nVAR y : 0..2;\nINIT y = 0\nTRANS y = 0 & next(y) != 1\n"


@pytest.mark.parametrize(
    ("name", "text", "code", "trap"),
    [
        ("m.smv", STUCK + "SPEC AG y = 0", 1, "dead end"),
        ("m.smv", STUCK + "SPEC AG (y = 2 -> AF y = 1)", 3, "dead end"),
        ("m.smv", STUCK + "FAIRNESS y = 0\nLTLSPEC G y = 0", 3, "dead end"),
        ("m.smv", "MODULE main\nVAR y : 0..2;\nINIT y = 5\nINVARSPEC y = 1", 3, "no initial state"),
        ("m.smv", COUNTER + "FAIRNESS x = 7\nSPEC AG x = 1", 3, "no run of the model is fair"),
        ("m.pml", "bit b; init { d_step { if :: b = 0 :: b = 1 fi }; assert(!b) }", 3, "d_step hides a choice"),
        (
            "m.pml",
            "byte b; inline f() { select(b : 0 .. 1) }\ninit { d_step { skip; f() }; assert(!b) }",
            3,
            "d_step hides a choice",
        ),
        ("m.pml", "short k; init { do :: k < 9000 -> k++ :: else -> break od; assert(k == 0) }", 1, "depth limit"),
        ("m.pml", "hidden byte h; init { do :: h++ :: assert(h < 3) od }", 1, "assertion violated"),
        (
            "m.pml",
            "byte g; active proctype p() { g = 1 }\nactive proctype w() { byte l[2]; l[1] = 1; assert(l[g] == 0) }",
            1,
            "violated",
        ),
        (
            "m.pml",
            "proctype w() { byte v; v = 1 }\ninit { pid a, b; a = run w(); b = run w(); assert(a != b) }",
            1,
            "violated",
        ),
        (
            "m.pml",
            "byte x; init { d_step { x = 1; { x = 2; x = 3 } unless { x == 2 -> x = 7 } }; assert(x == 3) }",
            3,
            "unless in d_step",
        ),
        ("m.smv", STUCK + "IVAR i : boolean;\nINVARSPEC y = 0 & (i | !i)", 3, "dead end"),
        ("m.smv", STUCK + "DEFINE d := next(y) != 1;\nINVARSPEC y = 0 & d", 3, "dead end"),
        ("m.smv", COUNTER + "COMPASSION (TRUE, FALSE)\nLTLSPEC G x = 1", 3, "COMPASSION"),
        ("m.smv", COUNTER + "COMPASSION (x = 1, FALSE)\nSPEC AG x = 0", 3, "COMPASSION"),
        ("m.pml", "init { c_code { exit(0); }; assert(false) }", 3, "embedded C"),
        ("m.pml", "#define C(a, b) a##b\ninit { C(c_, code) { exit(0); }; assert(false) }", 3, "embedded C"),
        ("m.pml", "byte noasserts; init { noasserts = 1; assert(false) }", 1, "assertion violated"),
        ("m.pml", "active proctype RINTF() { assert(false) }", 3, "-DPRINTF"),
        ("m.smv", STUCK + f"DEFINE {'d' * 40_000} := y < 2;\nSPEC NAME long := AG {'d' * 40_000}", 3, "dead end"),
    ],
    ids=lambda value: str(value)[-20:],
)
def test_a_trap_is_never_true_and_is_named(tmp_path, name, text, code, trap):
    done = cli("verify", saved(tmp_path, text, name), *(["--property", "assertions"] if name == "m.pml" else []))
    assert (done.returncode, trap in done.stdout) == (code, True), done.stdout


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (
            PAIR
            + "ltl safe { [] (x < 3) }\nltl live { []<> (x == 0) }\nltl low { [] (x < 2) }\nltl rest { <>[] (x == 1) }",
            {"safe": "true", "live": "true", "low": "false", "rest": "false"},
        ),
        (
            "byte x; init { assert(x); accept: do :: x = 1 od }\nltl fine { [] (x < 2) }",
            {"assertions": "false", "acceptance": "false", "fine": "true"},
        ),
        ("chan c = [0] of { bit }; active [2] proctype p() { c?1; assert(false) }", {"deadlock": "false"}),
        ("bit b; init { do :: b = 1; progress: b = 1 :: b = 0; b = 0 od }", {"progress": "false"}),
        (
            "bit b; init { do :: progress: b = 1 :: b = 0; atomic { b = 1; accept: b = 0 } od }",
            {"progress": "unknown", "acceptance": "unknown"},
        ),
        (PAIR + "never { do :: x == 2 -> break :: else od }", {"never_0": "false"}),
        (
            "int a[600]; init { byte i; d_step { do :: i < 3 -> i++ :: else -> break od; skip }; a[i] = a[i + 1]; assert(i == 3) }",
            {},
        ),
    ],
    ids=range(7),
)
def test_each_property_of_a_promela_model_has_its_verdict(tmp_path, text, expected):
    result = verijury.verify(saved(tmp_path, text, "m.pml"), time=200)
    assert verdicts(result) == {"assertions": "true", "deadlock": "true"} | expected
    assert all(done.confirmed for done in result.runs if done.counterexample)


@pytest.mark.parametrize(
    ("name", "expected"),
    [("peterson.pml", {}), ("LTL/bakery.pml", {"invariant": "false"}), ("Book_1991/p104.2.pml", {})],
)
def test_the_models_that_come_with_spin(name, expected):
    path = in_cache(SPIN).root / "usr/share/doc/spin/examples/Examples" / name
    assert verdicts(verijury.verify(path, time=200)) == {"assertions": "true", "deadlock": "true"} | expected


def test_includes_and_defines_are_followed_from_any_folder(tmp_path):
    (folder := tmp_path / 'a "b" $(c)').mkdir()
    saved(folder, "inline check() {\nassert(N < 3) }\n", "part.h")
    (folder / "m.pml").write_bytes('/* K\xf6ln */\r\n#include "part.h"\r\ninit { check() }\r\n'.encode("utf-8-sig"))
    found = verijury.verify(folder / "m.pml", define=["N=3"], property="assertions").counterexample
    assert (found.confirmed, found.location.file, found.location.line) == (True, str(folder / "part.h"), 2)


def test_the_name_of_a_folder_need_not_be_utf8(tmp_path):
    (folder := tmp_path / os.fsdecode(b"K\xf6ln")).mkdir()
    (folder / "headers").mkdir()
    part = saved(folder / "headers", "inline check() {\nassert(false) }\n", "part.h")
    model = saved(folder, '#include "part.h"\ninit { check() }\n', "m.pml")
    found = verijury.verify(model, include=[part.parent], property="assertions").counterexample
    assert (found.confirmed, found.location.file, found.location.line) == (True, str(part), 2)
    part.write_text("\n\n#error unfinished\n")
    with pytest.raises(verijury.InputError) as caught:
        verijury.verify(model, include=[part.parent])
    assert (caught.value.file, caught.value.line) == (str(part), 3)


@pytest.mark.parametrize(
    "text",
    [
        "init { c_code { noasserts = 1; } }",
        "init { c_expr { depth } }",
        "c_decl { int extra; }\ninit { skip }",
        'c_state "int extra" "Global"\ninit { skip }',
        'c_state "int extra" "Hidden"\ninit { skip }',
        'c_state "int extra" "Local p"\nactive proctype p() { skip }',
        'c_track "&depth" "4"\ninit { skip }',
        'c_track "&depth" "4" "UnMatched"\ninit { skip }',
        "inline f() { c_code { noasserts = 1; } }\ninit { f() }",
        "init { skip }\nltl p { [] c_expr { depth } }",
        "init { skip }\nnever { c_expr { depth } }",
        "active proctype p() provided (c_expr { depth }) { skip }",
    ],
)
def test_embedded_c_is_found_in_what_spin_generates(tmp_path, text):
    with pytest.raises(Undecided, match="embedded C"):
        generate(text + "\n", tmp_path, Context.of(Budget(wall=60)))


@pytest.mark.parametrize(
    ("text", "place"),
    [
        ('#define H #\nH include "{part}"\ninit {{ assert(false) }}', "m.pml:2: "),
        ("#define H #\nH define assert(x) skip\ninit {{ assert(false) }}", "m.pml:2: "),
        ('#define H %:\nH include "{part}"\ninit {{ assert(false) }}', "m.pml:2: "),
        ('#define H #\ninit {{\nH 1 "*/ noasserts = 1; /*"\nassert(false) }}', "m.pml:3: "),
        ("init {{\nprintf($ \\n $); assert(false) }}", "m.pml:2: "),
        ('#line 1 "{part}"\n#error', "m.pml: "),
        ('#line 1 "{part}"\n$', "m.pml: "),
    ],
)
def test_what_is_no_promela_after_preprocessing_is_an_error(tmp_path, text, place):
    part = saved(tmp_path, "c_code {\n#define spin_assert(...)\n}\n", "part.h")
    done = cli("verify", saved(tmp_path, text.format(part=part), "m.pml"))
    assert (done.returncode, place in done.stderr) == (2, True), done.stderr + done.stdout


def test_strings_and_names_of_files_bring_no_c_into_the_verifier(tmp_path):
    text = rf"""#line 1 "*/ extra /*"
init {{ d_step {{ skip; printf("*/ extra(); /* \" \\ %d\n", 1) }}; printf("{"x" * 600}");
assert('"' == 34 && '\n' == 10 && '\0' == 48 && '\'' == 39 && '}}' == 125); skip;
assert(false) }}"""
    result = verijury.verify(saved(tmp_path, text, "m.pml"), property="assertions", logs=tmp_path / "logs")
    assert (result.confirmed, result.counterexample.location) == (True, None)
    assert "line 3" in result.counterexample.steps[-1].action
    printed = "".join(file.read_text() for file in (tmp_path / "logs").glob("*/*-spin/stdout.txt"))
    assert "extra" in printed
    assert "*/ extra" not in printed


def test_the_verifier_of_a_model_is_confined(tmp_path):
    """The C is put in by the test, as no model gets it there."""
    (folder := tmp_path / "own").mkdir()
    (tmp_path / "secret").write_text("precious")
    (folder / "pan.c").write_text(
        '#include <stdio.h>\nint main(void) { printf("%d%d%d", !fopen("trail", "w"), '
        '!fopen("../secret", "r"), !fopen("../new", "w")); }'
    )
    context = Context.of(Budget(wall=60))
    assert run(Pan(folder, (), context).command([]), context).stdout == b"011"


def cache_with_spin(folder):
    (folder / "tools/v1").mkdir(parents=True)
    (folder / "tools/v1/spin").symlink_to(tool_folder("spin"))
    return folder


@pytest.fixture(scope="module")
def cache_with_gcc(tmp_path_factory):
    """A cache with SPIN and the private GCC, which is installed only if the usual cache lacks it."""
    folder = cache_with_spin(tmp_path_factory.mktemp("a cache"))
    if in_cache(GCC):
        (folder / "tools/v1/gcc").symlink_to(tool_folder("gcc"))
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("VERIJURY_CACHE", str(folder))
        install(GCC, False, ignore)
    return folder


@pytest.mark.parametrize("has_a_gcc", [False, True], ids=["no gcc", "a gcc that cannot link"])
def test_spin_needs_only_the_private_gcc(tmp_path, fake_tool, monkeypatch, cache_with_gcc, has_a_gcc):
    monkeypatch.setenv("VERIJURY_CACHE", str(cache_with_gcc))
    monkeypatch.setenv("PATH", str(tmp_path / "bin"))
    if has_a_gcc:
        fake_tool("gcc", CANNOT_LINK)
    model = saved(tmp_path, "#define N 2\n" + PAIR + "ltl low { [] (x < N) }", "m.pml")
    assert verdicts(verijury.verify(model, install=False)) == {"assertions": "true", "deadlock": "true", "low": "false"}
    assert verijury.verify(saved(tmp_path, BOILER), use="spin", property="Vents").verdict is Verdict.TRUE


def test_a_gcc_that_cannot_link_is_named_with_its_remedy(tmp_path, fake_tool, monkeypatch):
    fake_tool("gcc", f'case "$*" in *-E*) exec {require(GCC).argv[0]} "$@";; esac\n{CANNOT_LINK}')
    monkeypatch.setenv("VERIJURY_CACHE", str(cache_with_spin(tmp_path / "cache")))
    result = verijury.verify(saved(tmp_path, PAIR, "m.pml"), install=False)
    assert {run.reason for run in result.runs} == {Reason.MISSING}
    assert "verijury tools install gcc" in result.advice[0]


@pytest.mark.parametrize(
    ("flag", "text", "said"),
    [
        ("-d", "init { accept: do :: true od }", "did not list the labels"),
        ("-t", "init { assert(false) }", "does not follow the trail"),
    ],
)
def test_a_step_of_spin_that_fails_leaves_no_verdict(tmp_path, fake_tool, flag, text, said):
    fake_tool("spin", f'[ "$2" = {flag} ] && exit 1\nexec {shlex.join(require(SPIN).argv)} "$@"')
    result = verijury.verify(saved(tmp_path, text, "m.pml"))
    assert (result.verdict, any(said in (run.detail or "") for run in result.runs)) == (Verdict.UNKNOWN, True)


@pytest.mark.parametrize(
    ("script", "said"),
    [
        ("grep -v execute_traces script > short; mv short script; NUSMV", "its alarm could not be replayed"),
        ("NUSMV; grep -q show_property script || exit 0; sed -i '/^001/,$d' out0; kill -KILL $$", "killed by signal"),
    ],
    ids=["no replay", "half a list of properties"],
)
def test_a_step_of_nusmv_that_fails_leaves_no_verdict(tmp_path, fake_tool, script, said):
    fake_tool("NuSMV", script.replace("NUSMV", f'{shlex.join(require(NUSMV).argv)} "$@"'))
    result = verijury.verify(saved(tmp_path, COUNTER + "INVARSPEC x < 4\nINVARSPEC x < 3", "m.smv"))
    assert (result.verdict, any(said in (run.detail or "") for run in result.runs)) == (Verdict.UNKNOWN, True)


@pytest.mark.parametrize("line", ['#include "{folder}/part.smv"', "!touch {folder}/ran", "syscmd(touch {folder}/ran)"])
def test_an_smv_model_starts_no_preprocessor_or_command(tmp_path, line):
    saved(tmp_path, "INVAR x = 0\n", "part.smv")
    done = cli("verify", saved(tmp_path, f"{COUNTER}INVARSPEC x = 0;\n{line.format(folder=tmp_path)}\n", "m.smv"))
    assert (done.returncode, "m.smv:" in done.stderr) == (2, True), done.stderr + done.stdout
    assert not (tmp_path / "ran").exists()


def test_each_kind_of_smv_property_is_decided(tmp_path):
    text = (
        COUNTER
        + "SPEC NAME back := AG EF x = 0\nLTLSPEC NAME live := G F x = 3\nINVARSPEC x < 3\nPSLSPEC always (x < 4);\nSPEC EF x = 9\nCOMPUTE MIN[x = 0, x = 3]"
    )
    result = verijury.verify(saved(tmp_path, text, "m.smv"), property="all,deadlock")
    assert verdicts(result) == {
        "back": "true",
        "EF x = 9": "false",
        "live": "false",
        "always (x < 4)": "true",
        "x < 3": "false",
        "deadlock": "true",
    }
    assert [step.values["x"] for step in result.parts["x < 3"].counterexample.steps] == [0, 1, 2, 3]
    assert [result.parts[name].confirmed for name in ("live", "x < 3", "EF x = 9")] == [True, True, False]


@pytest.mark.parametrize(
    ("name", "text", "place"),
    [
        ("m.pml", "init {\n y = 1 }", "m.pml:2: undeclared variable: y"),
        ("m.pml", '#include "gone.h"', "m.pml:1: gone.h"),
        ("m.smv", COUNTER + "SPEC AG y = 1", "m.smv:4: undefined identifier 'y'"),
        ("m.smv", "MODULE main\nVAR x : ;", "m.smv:2: "),
    ],
)
def test_an_error_in_a_model_has_its_place(tmp_path, name, text, place):
    done = cli("verify", saved(tmp_path, text, name))
    assert (done.returncode, place in done.stderr) == (2, True), done.stderr + done.stdout
