"""What `invariants` proves, how it shows that, and correctness witnesses."""

import json
import re

import pytest
import yaml
from support import HEAD, ROOT, cli
from support.cutting import opened

import verijury as vj
from verijury.c.invariants.loading import unit_of
from verijury.c.invariants.plan import Plan
from verijury.c.invariants.ranges import eva_ranges
from verijury.c.invariants.terms.printing import printed
from verijury.c.invariants.vocabulary import vocabularies_of

HELPERS = HEAD.rstrip() + " void check(int c) { if (!c) reach_error(); } void given(int c) { if (!c) abort(); }\n"
#: With its condition, each is true. With the other one, it fails after more iterations than any run makes.
PROGRAMS = {
    "a linear equation": (
        "int main(void) { unsigned n = N, x = n, y = 0; while (x) x--, y++; check(@); }",
        "y == n",
        "y != 4000000000u",
    ),
    "a congruence": (
        "int main(void) { unsigned x = 1; while (N) x += 4; check(@); }",
        "x % 4 == 1",
        "x != 4000000001u",
    ),
    "a loop that may not be entered": (
        "int main(void) { int n = N, i = 0; while (i < n) i++; check(@); }",
        "n < 0 || i == n",
        "i < 2000000000",
    ),
    "two phases": (
        "int main(void) { unsigned x = 0, y = 2000000000; while (x < 4000000000u) if (++x > 2000000000) y++; check(@); }",
        "x == y",
        "x != y",
    ),
    "a polynomial": (
        "int main(void) { unsigned long long n = 0, s = 0; while (N) s += ++n; check(@); }",
        "2 * s == n * n + n",
        "s < 1ULL << 62",
    ),
    "a loop of gotos": (
        "int main(void) { unsigned x = 0, y = 0; top: x++; y += 2; if (N) goto top; check(@); }",
        "y == 2 * x",
        "y >= x",
    ),
    "a struct behind a pointer": (
        "struct c { unsigned n, m; }; void up(struct c *c) { c->n++; c->m += 2; } int main(void) { struct c c = {0}; while (N) up(&c); check(@); }",
        "c.m == 2 * c.n",
        "c.m >= c.n",
    ),
    "a reversed array": (
        "int main(void) { int n = N; given(n > 0); int a[n], b[n]; for (int i = 0; i < n; i++) a[i] = N; for (int i = 0; i < n; i++) b[i] = a[n - 1 - i]; for (int i = 0; i < n; i++) check(@); }",
        "a[i] == b[n - 1 - i]",
        "i < 1000000000 || a[i] == b[i]",
    ),
    "an array read at any index": (
        "int a[100000]; void fill(int *p, int n) { for (int i = 0; i < n; i++) p[i] = i; } int main(void) { fill(a, 100000); int x = N; given(x >= 0 && x < 100000); check(@); }",
        "a[x] == x",
        "a[x] * 7 != 540253",
    ),
    "a matrix": (
        "int a[200][200]; int main(void) { int i, j; for (i = 0; i < 200; i++) for (j = 0; j < 200; j++) a[i][j] = i + j; for (i = 0; i < 200; i++) for (j = 0; j < 200; j++) check(@); }",
        "a[i][j] >= j",
        "a[i][j] < 398",
    ),
    "a recursion": (
        "int f(const int x) { return x > 100 ? x - 10 : f(f(x + 11)); } int main(void) { int x = N, r = f(x); check(@); }",
        "r == 91 || r == x - 10",
        "x > -2000000000 || r != 91",
    ),
    "a recursion within a loop": (
        "unsigned f(unsigned n) { unsigned s = 0; while (n && N) s += f(n - 1) + 2; return s; } int main(void) { unsigned r = f(N); check(@); }",
        "r % 2 == 0",
        "r != 4000000000u",
    ),
    "a global in a recursion": (
        "unsigned c; void f(unsigned n) { if (n) c++, f(n - 1); } int main(void) { unsigned n = N; f(n); check(@); }",
        "c == n",
        "c < 4000000000u",
    ),
}


def written(program, text, condition=""):
    return program(re.sub(r"\bN\b", "__VERIFIER_nondet_int()", text).replace("@", condition), head=HELPERS)


@pytest.mark.parametrize("name", PROGRAMS)
def test_it_proves(program, name):
    text, true, false = PROGRAMS[name]
    result = vj.verify(written(program, text, true), use="invariants", time=120)
    assert (result.verdict, bool(result.runs[0].proof and result.runs[0].proof.invariants)) == (vj.Verdict.TRUE, True)
    assert vj.verify(written(program, text, false), use="invariants", cpu_time=3).verdict is not vj.Verdict.TRUE


#: Each has the invariants that are shown.
SPELLED = {
    "an old-style definition": (
        "f(n) unsigned n; { unsigned i = 0; while (i < n) i++; return i == n; } main() { check(f(N ?: 1)); }",
        ["i <= n"],
    ),
    "a member of an anonymous struct": (
        "struct { struct { unsigned n; }; } s; int main(void) { while (N) s.n += 2; check(s.n % 2 == 0); }",
        ["s.n % 2 == 0"],
    ),
    "a global that is hidden": (
        "unsigned x; void f(void) { x += 2; } int main(void) { { enum { x }; while (N) f(); } check(x != 7); }",
        None,
    ),
    "the condition of a do loop": (
        "int main(void) { unsigned x = 0; do x = x * 2 + 1; while (N); check(x % 2 == 1); }",
        ["x % 2 == 1"],
    ),
    "a loop of a model": (
        "void *memset(void *, int, unsigned long); int a[99999]; int main(void) { unsigned n = N; given(n < 99999); int x = 1; memset(a, 0, n * sizeof *a); check(x); }",
        [],
    ),
}


@pytest.mark.parametrize("name", SPELLED)
def test_invariants_speak_of_the_users_code(program, name):
    text, expected = SPELLED[name]
    proof = vj.verify(written(program, text), use="invariants", time=120).runs[0].proof
    assert (proof and [invariant.text for invariant in proof.invariants]) == expected


def test_a_matrix_is_proved_when_esbmc_answers_first(program, monkeypatch):
    monkeypatch.setattr("verijury.c.invariants.race._HEAD_START", 0)
    text, true, _ = PROGRAMS["a matrix"]
    assert vj.verify(written(program, text, true), use="invariants", time=120).verdict is vj.Verdict.TRUE


def test_a_block_of_any_size_on_32_bits(program):
    text = "void *malloc(unsigned); int main(void) { int n = N; given(n > 0 && n < 500000000); int *a = malloc(n * sizeof(int)); for (int i = 0; i < n; i++) a[i] = 1; for (int i = 0; i < n; i++) check(a[i] == 1); }"
    assert vj.verify(written(program, text), use="invariants", data_model="ILP32").verdict is vj.Verdict.TRUE


ORDINARY = """#include <assert.h>
int __VERIFIER_nondet_int(void);
int a[100000];
int main(void) {
  int n = __VERIFIER_nondet_int(), left = n, sum = 0;
  if (n < 1 || n > %d) return 0;
  for (int i = 0; i < n; i++) { a[i] = 100 / left--; sum += %d; }
  assert(left == 0);
}"""


@pytest.mark.parametrize(
    ("sizes", "open_"), [((100000, 2), None), ((100001, 2), "valid-memsafety"), ((100000, 21475), "no-overflow")]
)
def test_the_properties_of_ordinary_c(program, sizes, open_):
    path = program(ORDINARY % sizes, head="")
    if open_:
        assert vj.verify(path, use="invariants", property=open_, cpu_time=4).verdict is not vj.Verdict.TRUE
    else:
        assert set(vj.verify(path, use="invariants", time=120).properties.values()) == {vj.Verdict.TRUE}


@pytest.mark.parametrize("name", ["termination", "valid-memcleanup", "no-data-race"])
def test_the_properties_that_it_leaves(program, name):
    run = vj.verify(program("int main(void) { for (;;) ; }"), use="invariants", property=name).runs[0]
    assert (run.verdict, run.reason) == (vj.Verdict.UNKNOWN, vj.Reason.UNSUPPORTED)


def test_threads_are_declined(program):
    text = "#include <pthread.h>\nint x; void *f(void *p) { x = 1; return 0; }\nint main(void) { pthread_t t; pthread_create(&t, 0, f, 0); while (1) if (x) reach_error(); }"
    assert "declines threads" in vj.verify(program(text), use="invariants").runs[0].detail


def test_eva_gives_ranges(program):
    with opened(program("int main(void) { int i = 0; while (i < 1000000) i += 4; }")) as (task, context):
        plan = Plan(unit_of(task, context))
        hints = [printed(hint) for _, hint in eva_ranges(task, plan, vocabularies_of(plan), context)]
    assert hints[:1] + hints[2:] == ["i >= 0", "i % 4 == 0"]


COUNTING = """int main(void) {
  unsigned n = N, x = n, y = 0, a[2] = {0};
  while (x > 0) {
    x--;
    y++;
  }
  check(@);
}"""


def test_auto_proves_it_and_shows_why(program, tmp_path):
    path, witness, trace = written(program, COUNTING, "y == n"), tmp_path / "w.yml", tmp_path / "trace.json"
    shown = cli("verify", path, "--witness", witness, "--cores", 1, "--time", 40, "--trace", trace, "--no-cache")
    assert shown.returncode == 0
    assert re.search(r"Invariant of the loop at .*:4 in main\n +4 \| while \(x > 0\) \{\n +.*x \+ y == n", shown.stdout)
    assert all(
        f'"actor": "{actor}' in trace.read_text() for actor in ("observe", "guess", "repeat", "cut", "race", "drop")
    )
    (entry,) = yaml.safe_load(witness.read_text())
    assert (entry["entry_type"], entry["metadata"]["format_version"]) == ("invariant_set", "2.0")
    assert entry["content"][0]["invariant"]["location"] == {
        "file_name": "program.c",
        "line": 4,
        "column": 3,
        "function": "main",
    }
    checked = cli("validate", path, "--witness", witness, "--json")
    answer = json.loads(checked.stdout)
    assert (checked.returncode, answer["kind"], answer["result"]) == (0, "correctness", "confirmed")


def test_a_cached_proof_keeps_its_invariants(program, monkeypatch, tmp_path):
    path = written(program, COUNTING, "y == n")
    first, second = (vj.verify(path, use="invariants", cache=True, seed=hash(tmp_path) % 10**9) for _ in range(2))
    assert second.cached
    assert first.runs[0].proof.invariants == second.runs[0].proof.invariants != ()


def witness(*invariants, kind="loop_invariant"):
    content = [
        {
            "invariant": {
                "type": kind,
                "location": {"file_name": "program.c", "line": line},
                "value": text,
                "format": "c_expression",
            }
        }
        for line, text in invariants
    ]
    return vj.Witness(content=yaml.safe_dump([{"entry_type": "invariant_set", "metadata": {}, "content": content}]))


WITNESSES = {
    "an inductive invariant": (witness((4, "x + y == n")), "confirmed"),
    "two on one loop": (witness((4, "x + y == n"), (4, "y <= n")), "confirmed"),
    "one that needs another": (witness((4, "y <= n")), "confirmed"),
    "none": (witness(), "confirmed"),
    "one at a statement": (witness((6, "x + y + 1 == n"), (8, "x == 0"), kind="location_invariant"), "confirmed"),
    "one with a cast and a size": (witness((4, "(unsigned char) (x + y - n) < sizeof a / sizeof *a")), "confirmed"),
    "a false one beside an unknown name": (witness((4, "z == 0"), (4, "y < 3")), "refuted"),
    "an unknown name": (witness((4, "z == 0")), "unknown"),
    "a false one": (witness((4, "x + y == n"), (4, "y < 3")), "refuted"),
    "a false one at a statement": (witness((6, "x + y == n"), kind="location_invariant"), "refuted"),
    "a contradiction": (witness((4, "0")), "refuted"),
    "one that divides by zero": (witness((4, "n / x >= 0")), "refuted"),
    "one that overflows": (witness((4, "(int) n + 2147483647 != 5")), "refuted"),
    "one that reads out of bounds": (witness((4, "a[y] == a[y]")), "refuted"),
    "one that is false very late": (witness((4, "x + y == n && y != 4000000000u")), "unknown"),
    "a side effect": (witness((4, "(y = n - x, 1)")), "unknown"),
    "a call": (witness((4, "(abort(), 1)")), "unknown"),
    "code": (witness((4, "1)) ; abort(); ((1")), "unknown"),
    "our own index": (witness((4, "__vj_k0 == __vj_k0")), "unknown"),
    "a line without a loop": (witness((3, "1")), "unknown"),
    "a contract": (witness((2, "1"), kind="function_contract"), "unknown"),
}


@pytest.mark.parametrize("name", WITNESSES)
def test_a_correctness_witness(program, name):
    given, expected = WITNESSES[name]
    validation = vj.validate(written(program, COUNTING, "y == n"), given, time=4 if expected == "unknown" else 90)
    assert (validation.result.value, validation.exit_code) == (
        expected,
        {"confirmed": 0, "refuted": 1, "unknown": 3}[expected],
    )


def test_true_invariants_do_not_save_a_program_that_fails(program):
    validation = vj.validate(written(program, COUNTING, "y != 7"), witness((4, "x + y == n")))
    assert (validation.result.value, validation.counterexample.confirmed) == ("refuted", True)


def test_a_witness_without_a_value_is_bad_input(program):
    given = vj.Witness(
        content="- entry_type: invariant_set\n  content:\n  - invariant: {type: loop_invariant, location: {line: 4}}"
    )
    with pytest.raises(vj.InputError, match="`value` is missing"):
        vj.validate(written(program, COUNTING, "1"), given)


def test_the_example_of_the_manual(tmp_path):
    manual = (ROOT / "docs" / "internals" / "invariants.md").read_text()
    command, *shown = manual.partition("```console\n$ verijury ")[2].partition("```")[0].splitlines()
    ended = cli(*command.replace("proof.yml", str(tmp_path / "proof.yml")).split(), "--no-cache", cwd=ROOT)
    assert [line for line in shown if line != "..." and line not in ended.stdout] == []


def at(line, column, text, kind="loop_invariant"):
    location = {"file_name": "program.c", "line": line} | ({"column": column} if column else {})
    invariant = {"type": kind, "location": location, "value": text, "format": "c_expression"}
    return vj.Witness(content=yaml.safe_dump([{"entry_type": "invariant_set", "content": [{"invariant": invariant}]}]))


#: Each has the result that would be wrong.
PLACED = {
    "the second loop of a macro": (
        "#define FOR(n) for (i = 0; i < n; i++)\nint main(void) { int i;\nFOR(9) ; FOR(2) ;\n}",
        at(4, 10, "i <= 2"),
        "refuted",
    ),
    "the second statement of a macro": (
        "#define INC(x) x++\nint main(void) { int x = 0;\nINC(x); INC(x);\n}",
        at(4, 9, "x == 0", "location_invariant"),
        "confirmed",
    ),
    "a line number that is repeated": (
        "int main(void) { int x = 0;\n#line 7\nwhile (x < 2) x++;\n#line 7\nwhile (x < 9) x++;\n}",
        at(4, 1, "x <= 2"),
        "refuted",
    ),
    "a loop with a label": (
        "int main(void) { int x = 0, n = 0;\nL: while (x < 2) x++;\nx = 0; if (!n++) goto L; }",
        at(3, None, "x == 0"),
        "confirmed",
    ),
    "a function that is not called": (
        "void f(int x) { while (x) ; } int main(void) { int x = 0; while (x < 2) x++; }",
        at(2, 17, "x == 7"),
        "refuted",
    ),
    "the order of evaluation": (
        "int x; int g(void) { return x = 1; } void h(int a, int b) {} int f(void) {\nreturn 0; }\nint main(void) { h(f(), g()); }",
        at(3, 1, "x == 0", "location_invariant"),
        "confirmed",
    ),
}


@pytest.mark.parametrize("name", PLACED)
def test_an_invariant_is_not_taken_for_one_elsewhere(program, name):
    text, given, wrong = PLACED[name]
    assert vj.validate(written(program, text), given, time=4).result.value != wrong


#: In each, `x` is odd at the loop's head on line 3.
HEADS = {
    "for": "int main(void) { unsigned x = 0;\nfor (unsigned x = 1; N; x++) x++; }",
    "for without a condition": "int main(void) { unsigned x = 0;\nfor (x++;; x += 2) if (N) break; }",
    "do": "int main(void) { unsigned x = 0;\ndo { x = x * 2 + 1; continue; } while (N); }",
    "goto": "int main(void) { unsigned x = 1;\ntop: x += 2; if (N) goto top; }",
}


@pytest.mark.parametrize("name", HEADS)
@pytest.mark.parametrize(("text", "expected"), [("x % 2 == 1", "confirmed"), ("x < 2", "refuted")])
def test_an_invariant_is_read_at_the_head_of_its_loop(program, name, text, expected):
    assert vj.validate(written(program, HEADS[name]), witness((3, text)), time=90).result.value == expected


@pytest.mark.parametrize(("text", "expected"), [("x + y == n", "confirmed"), ("y < 3", "refuted")])
def test_a_witness_of_no_overflow(program, text, expected):
    (entry,) = yaml.safe_load(witness((4, text)).content)
    given = vj.Witness(content=yaml.safe_dump([entry | {"metadata": {"task": {"specification": "G ! overflow"}}}]))
    assert vj.validate(written(program, COUNTING, "y != 7"), given).result.value == expected
