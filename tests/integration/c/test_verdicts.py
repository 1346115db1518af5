"""The programs in corpus/verdicts. The first line of each has a property, its right verdict, and any flags."""

import subprocess

import pytest
from support import ROOT
from support.respelling import respelled

import verijury
from verijury import Verdict

CASES = sorted((ROOT / "tests" / "corpus" / "verdicts").glob("*.c"))
FUNCTIONS = [file for file in CASES if "--function" in file.read_text()]


def question(file):
    _, expected, *flags = file.read_text().partition("\n")[0].split()
    name, verdict = expected.split("=")
    options = {flag.removeprefix("--"): value for flag, value in zip(flags[::2], flags[1::2], strict=True)}
    # In the jury, one that never proves would use all its time on a program that stays unknown.
    return {"property": name, "use": "cbmc", "cpu_time": 20, **options}, Verdict(verdict)


@pytest.mark.parametrize("is_respelled", [False, True], ids=["plain", "respelled"])
@pytest.mark.parametrize("file", CASES, ids=lambda file: file.stem)
def test_the_verdict_is_right_in_any_spelling(program, file, is_respelled):
    options, verdict = question(file)
    result = verijury.verify(program(respelled(file.read_text()), head="") if is_respelled else file, **options)
    assert (result.verdict, bool(result.confirmed)) == (verdict, verdict is Verdict.FALSE), result.runs


@pytest.mark.parametrize("prover", ["cbmc", "esbmc-kind", "eva"])
@pytest.mark.parametrize("file", CASES, ids=lambda file: file.stem)
def test_no_prover_is_wrong_even_without_the_native_search(monkeypatch, file, prover):
    options, verdict = question(file)
    if verdict is not Verdict.UNKNOWN:
        monkeypatch.setattr("verijury.c.native.scrutiny.contradiction", lambda task, context: None)
    result = verijury.verify(file, **options | {"use": prover, "cpu_time": 3})
    assert result.verdict in (verdict, Verdict.UNKNOWN), result.runs


@pytest.mark.parametrize("file", FUNCTIONS, ids=lambda file: file.stem)
def test_no_proof_for_every_length_is_wrong(file):
    options, verdict = question(file)
    result = verijury.verify(file, **options | {"use": "invariants", "cpu_time": 3})
    assert result.verdict in (verdict, Verdict.UNKNOWN), result.runs


@pytest.mark.parametrize(
    ("case", "message"),
    [
        ("unset_on_one_path", "a use of level, which is not initialised"),
        ("grown_block", "a use of memory that is not initialised"),
        ("word_of_an_input_buffer", "misaligned address"),
        ("overflow_that_gcc_folds", "signed integer overflow"),
        ("frames_beyond_a_small_stack", "a stack overflow"),
    ],
)
def test_search_finds_it_and_its_reproducer_shows_it(tmp_path, case, message):
    file = CASES[0].with_stem(case)
    result = verijury.verify(file, **question(file)[0] | {"use": "search"})
    made = result.counterexample.reproducer
    (tmp_path / "failure.c").write_bytes(made.source)
    subprocess.run([*made.compiler, "failure.c", *made.libraries, "-o", "failure"], cwd=tmp_path, check=True)
    ended = subprocess.run([tmp_path / "failure"], capture_output=True, text=True)
    assert (ended.returncode != 0, message in ended.stderr) == (True, True)


def test_assertions_are_checked_beside_reach_error_unless_a_property_is_named(program):
    path = program("#include <assert.h>\nint main(void) { assert(__VERIFIER_nondet_int() != 3); }")
    assert verijury.verify(path, use="cbmc").verdict is Verdict.FALSE
    assert verijury.verify(path, use="cbmc", property="unreach-call").verdict is Verdict.TRUE


def test_an_assertion_in_a_header_elsewhere_is_not_passed_over(program, tmp_path):
    (tmp_path / "elsewhere").mkdir()
    (tmp_path / "elsewhere" / "require.h").write_text("#include <assert.h>\n#define require(c) assert(c)\n")
    path = program("#include <require.h>\nint main(void) { require(__VERIFIER_nondet_int() != 3); }")
    (run,) = verijury.verify(path, use="cbmc", include=tmp_path / "elsewhere").runs
    assert "--property assertions" in run.detail
