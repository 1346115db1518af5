"""Harnesses: the arguments that they make, the bounds that they state, and vacuous proofs."""

import re

import pytest
from support import cli

import verijury
from verijury import Reason, Verdict

HEAD = "#include <assert.h>\n#include <stdbool.h>\n#include <stdio.h>\n#include <stdlib.h>\n#include <string.h>\n"


@pytest.fixture
def verify(program):
    return lambda text, **options: verijury.verify(program(text, head=HEAD), function="f", **options)


@pytest.mark.parametrize(
    ("text", "arguments"),
    [
        (
            "static inline int f(int a, bool b, double d) { assert(a != -5 || !b || d != 0.5); }",
            "a = -5, b = 1, d = 0.5",
        ),
        ("enum e { A = -1, B = 7 }; void f(enum e v) { assert(v == A); }", "v = B"),
        ('void f(const char *s) { assert(strcmp(s, "a\\n")); }', 's = "a\\n"'),
        ("void f(size_t n, const short a[]) { assert(n != 2 || a[0] != 3 || a[1] != -4); }", "n = 2, a = {3, -4}"),
        ("void f(const void *p, int len) { assert(len != 1 || *(char *) p != 9); }", "p = {9}, len = 1"),
        (
            "typedef struct { const int x; unsigned y : 1; } P; void f(P p, const P *q) { assert(p.x != 1 || q->x != 2 || p.y || q->y); }",
            r"p = {.x = 1, .y = ...}, q = &{.x = 2, .y = ...}",
        ),
        (
            "struct n { int v; struct n *next; }; void f(struct n *l) { assert(l->v || !l->next || l->next->v != 3 || l->next->next); }",
            "l = &{.v = 0, .next = &{.v = 3, .next = NULL}}",
        ),
        (
            "struct v { int *items; size_t len, cap; }; void f(struct v *v) { assert(v->cap != 1 || v->len || v->items[0] != 4); }",
            "v = &{.items = {4}, .len = 0, .cap = 1}",
        ),
        (
            "struct s { union { char c; int i; }; char m[1][2]; }; void f(struct s s) { assert(s.i != 300 || s.m[0][0] || s.m[0][1] != 2); }",
            "s = {.i = 300, .m = {{0, 2}}}",
        ),
        ("int main(void) { return 0; } void f(int **out) { assert(**out != 3); }", "out = &{3}"),
    ],
    ids=range(10),
)
def test_a_failure_shows_the_arguments_by_name(verify, text, arguments):
    found = verify(text, property="assertions").counterexample
    assert (found.confirmed, found.location.line, found.location.function) == (True, 6, "f")
    assert re.fullmatch(".*".join(map(re.escape, arguments.split("..."))), ", ".join(map(" = ".join, found.arguments)))


def test_a_failure_that_needs_a_callback_is_a_hint(verify):
    text = "void f(int (*next)(const char *), int **out) { assert(next(0) != 2 || **out != 3); }"
    result = verify(text, property="assertions", time=10)
    assert (result.reason, result.counterexample) == (Reason.PRECONDITION, None)
    found = result.hint.failure
    assert (found.confirmed, found.location.line, found.location.function) == (True, 6, "f")
    assert dict(found.arguments) == {"next": "verijury_next_stub", "out": "&{3}"}
    assert found.doubts == ("it needs a certain behaviour of next",)


@pytest.mark.parametrize(
    ("head", "body", "lengths"),
    [
        ("char *dst, const char *src, size_t n", "memcpy(dst, src, n);", "dst:n src:n"),
        ("char *dst, const char *src, size_t size", "strlen(src); dst[0];", "dst:size src:string"),
        ("char *out, int out_size, const char *name", "out[0];", "out:out_size name:string"),
        ("int *a, int *b, int b_len, int a_len", "a[0] + b[0];", "a:a_len b:b_len"),
        ("struct s *s, int *out, size_t count", "*out = s->x;", "s:1 out:1"),
        ("struct s *all, size_t count", "all[0].x;", "all:count"),
        ("const unsigned char *hex", "hex[3];", "hex:some"),
        ("const unsigned char *s", "if (*s == '\\0') s++;", "s:string"),
        ("const char *text_in, int length_in, char *out", "*out++ = *text_in++;", "text_in:length_in out:some"),
        ("const unsigned char key[32 * 2], const unsigned char *head", "g(head);", "key:64 head:some"),
        ("void *context", "struct s *s = context; s->x;", "context:1"),
        ("char *out, int x", "out[0] = x;", "out:some"),
        ("const char *text, size_t index", "text[index];", "text:string"),
        ("unsigned char key[32], int *rest, size_t many", "rest[0];", "key:32 rest:some"),
    ],
)
def test_pointers_are_tied_to_their_lengths(program, head, body, lengths):
    """`some` is a length that nothing tells. A failure that rests on it is a precondition."""
    text = verijury.harness(program(f"struct s {{ int x; }}; void f({head}) {{ {body} }}", head=HEAD), function="f")
    found = re.findall(r"- (\w+) (?:is a|points to) (\w+)", text.replace("at least one", "some"))
    assert " ".join(map(":".join, found)).replace(":one", ":1") == lengths


@pytest.mark.parametrize("body", ["return *end;", "return begin < end ? *end : 0;"])
def test_the_end_of_a_buffer_is_not_read(verify, body):
    assert verify(f"int f(const char *begin, const char *end) {{ {body} }}", time=3).verdict is not Verdict.TRUE


@pytest.mark.parametrize(
    ("text", "lines"),
    [
        ("typedef unsigned char id[6]; void f(const id key) {}", ["unsigned char *key;", "key points to 6 elements"]),
        ("enum { N = 3 }; void f(int rows, int m[rows][N]) {}", ["int (*m)[3];", "m points to rows elements"]),
        ("typedef const long fixed; void f(fixed x, __typeof__(1u) y) {}", ["long x;", "unsigned int y;"]),
        ("int (*f(short x))(int y) { return 0; }", ["short x;", "static int (*verijury_result)(int argument_1);"]),
        ("void f(a, b) char a; float b; {}", ["a = __VERIFIER_nondet_char();", "b = __VERIFIER_nondet_float();"]),
        ("void f(int g(const char s[])) {}", ["static int verijury_g_stub(char const *s)"]),
        ("typedef enum { X = 2, Y } e; void f(e v) {}", ["e v;", "v = __VERIFIER_nondet_uint();"]),
        ("struct s { int : 3; int b : 2; }; void f(struct s v) { v.b; }", ["v.b = __VERIFIER_nondet_int();\n  f(v);"]),
        ("void f(__builtin_va_list list) {}", ["Give list a value: it is a va_list"]),
        ("void f(_Complex float z) {}", ["Give z a value: it is of type _Complex float"]),
        ("void f(int *p) { { int *p = 0; p[1] = 0; } *p = 1; }", ["p points to one element"]),
        (
            "void f(const char *s) { typedef char line[8 * 5]; line copy; s[0]; }",
            ["s is a string", "(length_of_s, 41)"],
        ),
        (
            "static const int a = 1; int b; int f(void) { static int c; return a + b + c; }",
            ["that\n   - b has any value\n*/"],
        ),
    ],
)
def test_types_and_uses_are_those_that_the_compiler_sees(program, text, lines):
    harness = verijury.harness(program(text, head=""), function="f")
    assert [line for line in lines if line not in harness] == [], harness


def test_a_function_may_have_an_attribute_of_c23(verify):
    assert (
        verify("[[nodiscard]] int f(unsigned char x [[maybe_unused]]) { return x & 0b0111; }").verdict is Verdict.TRUE
    )


def test_a_body_that_clang_rejects_is_still_searched(verify):
    text = "int f(int *a, int x) { int twice(int y) { return 2 * y; } return a[3] %s twice(x & 1); }"
    assert verify(text % "/", property="no-division-by-zero").confirmed
    result = verify(text % "^", property="valid-memsafety", time=3)
    assert result.verdict is Verdict.UNKNOWN
    assert any("clang rejects" in run.detail and ".c:6" in run.detail for run in result.runs)


def test_a_signature_that_clang_rejects_is_named(verify):
    (run, *_) = verify("int f(int n, struct { int a[n]; } *p) { return n; }").runs
    assert (run.reason, "the signature of f cannot be read" in run.detail) == (Reason.UNSUPPORTED, True)


def test_a_buffer_is_exactly_as_long_as_it_is_said_to_be(verify):
    text = "int f(const char *buf, size_t len) { return len >= AT ? buf[AT] : 0; }"
    for at in (0, 16, 17):
        assert dict(verify(text, define=f"AT={at}").counterexample.arguments)["len"] == str(at)
    proved = verify(text, define="AT=17", max_length=16)
    assert proved.verdict is Verdict.TRUE
    assert proved.bounds == ("buf points to len elements", "no buffer or string is longer than 16")
    assert verify(text, define="AT=17", max_length=20).confirmed
    assert verify(text, define="AT=3", length="buf=4").verdict is Verdict.TRUE
    assert verify("void f(const char *buf, size_t len) { char own[32]; memcpy(own, buf, len); }").confirmed


def test_a_block_that_is_handed_over_is_not_lost(verify):
    assert verify("void f(int *p) { free(p); malloc(1); }", property="valid-memcleanup").confirmed
    for text in (
        "void *f(int *p) { return malloc(1); }",
        "struct n { struct n *next; }; int f(struct n *l) { return !l->next; }",
    ):
        assert verify(text, property="valid-memcleanup", max_length=16).verdict is Verdict.TRUE
    assert verify("void f(int *p) { free(malloc(1)); }", property="valid-memcleanup").verdict is Verdict.TRUE


@pytest.mark.parametrize(
    "text",
    [
        "char *f(void) { n = (n + 1) % 4; seen[n] = 1; return malloc(4); }",
        "void f(char **out) { n = (n + 1) % 4; seen[n] = 1; *out = malloc(4); }",
        "struct s { char *p; }; struct s f(void) { n = (n + 1) % 4; seen[n] = 1; return (struct s){malloc(4)}; }",
    ],
    ids=["result", "output", "struct"],
)
def test_a_block_that_an_earlier_call_has_handed_over_is_not_lost(verify, text):
    result = verify(f"static int n; static char seen[4]; {text}", property="valid-memsafety", use="search", cpu_time=2)
    assert result.verdict is Verdict.UNKNOWN


@pytest.mark.parametrize(
    "text",
    [
        "static char *name; void f(void) { name = malloc(4); }",
        "static struct { char *name; unsigned n; } all; void f(void) { all.n++; all.name = malloc(4); }",
        "static char *name; void load(void) { if (!name) name = malloc(4); } void f(void) { name = 0; }",
        "static char *all[2]; void add(void) { all[0] = malloc(4); } void f(void) { memset(all, 0, sizeof all); }",
        "struct u { char *t; }; void in(struct u *u) { u->t = malloc(4); } void f(struct u *u) { u->t = 0; }",
        "struct n { struct n *next; }; void *make(void) { return malloc(8); }"
        " void f(struct n *head) { if (head->next) head->next = head->next->next; }",
    ],
)
def test_a_function_that_loses_the_block_of_an_earlier_call_is_not_proved(verify, text):
    assert verify(text, property="valid-memsafety", cpu_time=2).verdict is not Verdict.TRUE


def test_a_block_that_only_a_freed_argument_points_to_is_lost(verify):
    result = verify("struct v { int *data; }; void f(struct v *v) { free(v); }", property="valid-memcleanup", time=5)
    # The caller may still have that pointer, so the loss is a hint and no verdict.
    assert result.verdict is Verdict.UNKNOWN
    assert "no pointer is left" in result.hint.failure.fault


def test_a_vacuous_proof_is_no_proof(verify):
    text = "void g(int y) { if (y < 0) assert(y); } void f(int x) { if (x > 9) assert(x > 3); if (x > 9) g(x); }"
    contradictory = verify(text, assume=["x > 0", "x < 0"])
    assert set(contradictory.properties.values()) == {Verdict.UNKNOWN}
    assert Reason.VACUOUS in {run.reason for run in contradictory.runs}
    unreached = verify(text, assume="x < 9", use="cbmc")
    assert (unreached.verdict, unreached.parts["assertions"].runs[0].reason) == (Verdict.UNKNOWN, Reason.VACUOUS)


@pytest.mark.parametrize("options", [{}, {"use": "cbmc"}], ids=["jury", "cbmc"])
def test_a_proof_names_an_assertion_that_no_run_reaches(verify, options):
    text = "void g(int y) { if (y < 0)\nassert(y);\n} void f(int x) { if (x > 9) assert(x > 3); if (x > 9) g(x); }"
    partly = verify(text, assume="(unsigned) x * 2654435761u == 12345u || x == 77", property="assertions", **options)
    assert partly.verdict is Verdict.TRUE
    assert [warning.partition(".c:")[2] for warning in partly.warnings] == ["7 is unreachable, so it holds vacuously"]


def test_a_proof_names_the_lines_that_its_assumptions_cut_off(verify):
    result = verify("int f(int x) {\nif (x > 9)\nreturn 1;\nreturn 0; }", assume="x < 9")
    assert result.verdict is Verdict.TRUE
    assert [warning.partition(".c:")[2].rstrip(".") for warning in result.warnings] == ["8"]


@pytest.mark.parametrize(
    "call", ["do { __CPROVER_assume(x < x); } while (0);", "within(9, 5);", "__CPROVER_assume(0);"]
)
def test_a_contradiction_is_found_wherever_it_is(verify, call):
    within = (
        "int nondet_int(void); void within(int a, int b) { int v = nondet_int(); __CPROVER_assume(a <= v && v <= b); }"
    )
    (run,) = verify(
        f"{within} void f(int x, int *p) {{ {call} p[99] = 1; }}", property="valid-memsafety", use="cbmc"
    ).runs
    assert run.reason is Reason.VACUOUS


def test_what_is_not_defined_is_no_failure(verify):
    result = verify(
        "extern struct c { int a; } *config; int g(int); int f(int x) { return config->a && g(x); }", time=5
    )
    assert (result.verdict, result.properties["valid-memsafety"]) == (Verdict.UNKNOWN, Verdict.UNKNOWN)


def test_a_union_has_any_bytes(verify):
    assert verify("union v { char raw; bool b; }; void f(union v v) { assert(v.raw < 2); }").confirmed
    assert verify("union v { char raw[3]; bool b; }; void f(union v *v) { assert(v->raw[2] < 2); }").confirmed


def test_a_value_outside_an_enumeration_needs_a_precondition(verify):
    text = "enum e { A, B }; int f(enum e v) { int t[2] = {0}; return t[v]; }"
    assert verify(text, cpu_time=4).reason is Reason.PRECONDITION


def test_such_a_value_in_a_long_array_is_a_hint(verify):
    text = "enum e { A, B }; struct s { enum e u[70]; }; int f(struct s *p) { int t[2] = {0}; return t[p->u[3]]; }"
    result = verify(text, property="valid-memsafety", use="search", cpu_time=4)
    assert result.verdict is Verdict.UNKNOWN
    assert "values that their type does not have" in result.hint.failure.doubts[0]


def test_a_saved_harness_says_that_a_local_static_keeps_its_initial_value(program):
    harness = verijury.harness(program("int f(void) { static int c; int t[4] = {0}; return t[c++]; }"), function="f")
    assert re.search(r"\bc\b.*initial|initial.*\bc\b", harness), harness


def test_a_saved_harness_can_be_edited_and_verified(program, tmp_path):
    text = "static int count; static int f(_Complex float z, char x) { return 10 / (count + 1) + x; }"
    source = program(text, head=HEAD)
    ended = cli("verify", source, "--function", "f")
    assert (ended.returncode, "--save-harness" in ended.stdout) == (3, True)
    saved = tmp_path / "checks" / "h.c"
    assert cli("verify", source, "--function", "f", "--save-harness", saved).returncode == 0
    saved.write_text(re.sub("#error.*", "z = 0; count = -1;", saved.read_text()))
    assert verijury.verify(saved).properties["no-division-by-zero"] is Verdict.FALSE
    assert cli("verify", source, "--function", "f", "--save-harness", saved).returncode == 2


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ([], "pick one with --function: push, pop"),
        (["--function", "pusj"], "no function pusj is defined; there are push"),
        (["--function", "push", "--assume", "y > 0"], "'y' undeclared"),
        (["--function", "push", "--assume", "x = 0"], "without side effects"),
        (["--function", "push", "--assume", "1) || (1"], "one C expression"),
        (["--function", "push", "--length", "q=3"], "the pointers of push are: p"),
        (["--assume", "x"], "--function NAME"),
    ],
)
def test_bad_usage(program, arguments, message):
    ended = cli("verify", program("void push(int x, int *p) {} void pop(void) {}", head=""), *arguments)
    assert (ended.returncode, message in ended.stderr) == (2, True), ended.stderr


def test_the_second_call_of_a_pair_does_not_fail_for_lack_of_the_first(program):
    text = (
        "static int depth, saved[8]; void lock_enter(int m) { if (depth < 8) saved[depth++] = m; }"
        " int lock_exit(void) { return saved[--depth]; }"
    )
    assert verijury.verify(program(text, head=HEAD), function="lock_exit", cpu_time=2).verdict is Verdict.UNKNOWN
