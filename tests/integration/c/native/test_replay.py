"""Native runs: replaying an alarm, reproducers, and `search`."""

import subprocess

import pytest
from support import CASES, UNSAFE

import verijury
from verijury import Location, Reason, Verdict

CHECKERS = ["cbmc", "esbmc"]
THREADS = """#include <pthread.h>
int g; pthread_mutex_t m = PTHREAD_MUTEX_INITIALIZER;
void *add(void *a) { pthread_mutex_lock(&m); int t = g; pthread_mutex_unlock(&m);
  pthread_mutex_lock(&m); g = t + 1; pthread_mutex_unlock(&m); return 0; }
int main(void) { pthread_t t; pthread_create(&t, 0, add, 0); add(0); pthread_join(t, 0); if (g == 1) reach_error(); }"""
UNFAITHFUL = {
    "stub": ("int ext(void); int main(void) { if (ext() == %s) reach_error(); }", "calls ext"),
    "local": ("int main(void) { int x; if (x == %s) reach_error(); }", "uninitialised"),
    "callee's local": (
        "int f(void) { int x; return x + 0; } int h(void) { int y = 0; return y; }"
        "int main(void) { h(); if (f() == %s) reach_error(); }",
        "uninitialised",
    ),
    "heap": (
        "#include <stdlib.h>\nint main(void) { int *p = malloc(4); if (*p == %s) reach_error(); }",
        "uninitialised",
    ),
    "extern variable": ("extern int v; int main(void) { if (v == %s) reach_error(); }", "without a definition"),
}
UNDEFINED = {
    "overflow": "int main(void) { int x = __VERIFIER_nondet_int(), y = x + 1; if (y < x) reach_error(); }",
    "bounds": "int main(void) { int a[2] = {0}, *p = a; p[2 + (__VERIFIER_nondet_int() & 1)] = 1; reach_error(); }",
    "use after free": "#include <stdlib.h>\nint main(void) { int *p = malloc(4); free(p); *p = 1; reach_error(); }",
    "shift": "int main(void) { int n = __VERIFIER_nondet_int(); if (n == 40) { n = 1u << n; reach_error(); } }",
}


def reproduces(result, path):
    ran = subprocess.run(result.save_reproducer(path), shell=True, capture_output=True, text=True)
    return ran.returncode != 0 and ran.stderr.startswith("reach_error() was called")


@pytest.mark.parametrize("verifier", [*CHECKERS, "search"])
@pytest.mark.parametrize("data_model", ["ILP32", "LP64"])
def test_inputs_location_and_reproducer(tmp_path, verifier, data_model):
    source = CASES / "inputs.c"
    result = verijury.verify(source, use=verifier, data_model=data_model)
    found = result.counterexample
    assert [drawn.value for drawn in found.inputs[1:]] == ["-7", "200", "3", "4", "1.5"]
    assert [drawn.location.line for drawn in found.inputs] == [8, 9, 10, 11, 11, 12]
    assert found.location == Location(str(source), 13, "main")
    assert reproduces(result, tmp_path / "a folder" / "it's.c")


@pytest.mark.parametrize("name", ["ctor.c", "empty_error.c", "float_digits.c", "thread_only.c"])
def test_reproducers_of_the_cases(tmp_path, name):
    assert reproduces(verijury.verify(CASES / name, data_model="ILP32"), tmp_path / "repro.c")


def test_a_reproducer_needs_neither_headers_nor_missing_functions(program, tmp_path):
    (tmp_path / "own.h").write_text("#define MAGIC 1234\nint ext(void); extern int v;\n")
    path = program(
        '#include "own.h"\nint main(void) { if (__VERIFIER_nondet_int() != MAGIC) return ext() + v; reach_error(); }'
    )
    result = verijury.verify(path, use="search")
    (tmp_path / "own.h").unlink()
    assert reproduces(result, tmp_path / "repro.c")


@pytest.mark.parametrize(
    "own",
    [
        "void *memcpy(void *to, const void *from, __SIZE_TYPE__ size) { return to; } void *kept = memcpy; void use(void) { kept = 0; }",
        "#include <signal.h>\nvoid again(int number) { reach_error(); } void use(void) { signal(SIGABRT, again); }",
    ],
    ids=["memcpy", "handler"],
)
def test_a_reproducer_is_not_misled_by_the_programs_own_functions(program, tmp_path, own):
    path = program(own + UNSAFE.replace("{", "{ use();"))
    assert reproduces(verijury.verify(path, use="search"), tmp_path / "repro.c")


def test_a_reproducer_never_replaces_another_file(program):
    path = program(UNSAFE)
    before = path.read_text()
    with pytest.raises(verijury.UsageError, match="not a reproducer"):
        verijury.verify(path).save_reproducer(path)
    assert path.read_text() == before


def test_the_stack_leads_to_the_failing_check(program):
    path = program("void check(int c) {\n if (!c) reach_error(); }\nint main(void) { check(1);\n check(0); }")
    assert [(frame.function, frame.line) for frame in verijury.verify(path).counterexample.stack] == [
        ("check", 3),
        ("main", 5),
    ]


@pytest.mark.parametrize("verifier", CHECKERS)
@pytest.mark.parametrize(
    "text",
    [
        "int f(int a, int b) { return a == 11 && b == 22; }"
        "int main(void) { if (f(__VERIFIER_nondet_int(), __VERIFIER_nondet_int())) reach_error(); }",
        "int get(void) { return __VERIFIER_nondet_int(); }"
        "int main(void) { get(); get(); if (get() == 77) reach_error(); }",
    ],
    ids=["arguments in GCC's order", "unused inputs of one site"],
)
def test_inputs_reach_the_right_calls(program, verifier, text):
    assert verijury.verify(program(text), use=verifier).confirmed


@pytest.mark.parametrize("value", ["0", "5"])
@pytest.mark.parametrize("name", UNFAITHFUL)
def test_an_unfaithful_run_neither_confirms_nor_refutes(program, name, value):
    text, cause = UNFAITHFUL[name]
    result = verijury.verify(program(text % value), use="cbmc,search", strategy="ensemble")
    assert {run.verifier: run.verdict for run in result.runs} == {"cbmc": Verdict.FALSE, "search": Verdict.UNKNOWN}
    assert not result.confirmed
    assert cause in result.counterexample.note


@pytest.mark.parametrize("name", UNDEFINED)
def test_a_failure_after_undefined_behaviour_is_no_verdict(program, name):
    result = verijury.verify(program(UNDEFINED[name]), use="cbmc,search", strategy="ensemble")
    assert result.verdict is Verdict.UNKNOWN
    assert "undefined behaviour" in next(run.detail for run in result.runs if run.verifier == "cbmc")


def test_a_false_alarm_is_refuted_and_the_others_go_on(program):
    """A prover takes the result of `toupper` to be arbitrary."""
    text = """int toupper(int); int main(void) { if (toupper('a') != 'A') reach_error();
      for (int i = 0; i < 50; i++); if (__VERIFIER_nondet_int() == 7) reach_error(); }"""
    result = verijury.verify(program(text), use="cbmc,search", strategy="sequence")
    assert [run.reason for run in result.runs] == [Reason.REFUTED, None]
    assert result.confirmed


def test_search_finds_an_interleaving(program, tmp_path):
    assert reproduces(verijury.verify(program(THREADS), use="search"), tmp_path / "repro.c")


def test_search_respects_atomic_sections(program):
    text = THREADS.replace("void *add(void *a) {", "void __VERIFIER_atomic_add(void) {").replace(
        "return 0; }", "} void *add(void *a) { __VERIFIER_atomic_add(); return 0; }"
    )
    assert verijury.verify(program(text), use="search").runs[0].reason is Reason.INCONCLUSIVE


def test_search_is_seeded(program):
    path = program("int main(void) { if (__VERIFIER_nondet_uint() % 1000003 > 900000) reach_error(); }")
    found = [verijury.verify(path, use="search", seed=seed).counterexample.inputs for seed in (1, 1, 2, 3)]
    assert found[0] == found[1]
    assert len(set(found)) > 1


def test_search_follows_coverage_through_a_chain_of_constants(program):
    checks = "".join(f"if (__VERIFIER_nondet_int() != {7919 * i + 13}) return 0;" for i in range(10))
    assert verijury.verify(program(f"int main(void) {{ {checks} reach_error(); }}"), use="search").confirmed


def test_search_starts_each_run_afresh_and_never_proves(program):
    text = """#include <stdlib.h>
int calls; int main(void) { static int *kept; if (calls++ || kept) reach_error(); kept = malloc(4);
  switch (__VERIFIER_nondet_int()) { case 1: exit(1); case 2: abort(); case 3: *(int *)0 = 1; case 4: for (;;); } }"""
    run = verijury.verify(program(text), use="search").runs[0]
    assert run.reason is Reason.INCONCLUSIVE
    assert run.detail.startswith("no failure in")
