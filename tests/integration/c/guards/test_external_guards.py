"""The guards on an external tool's proof. No native run stands behind them here."""

import pytest
from support import ROOT, Credulous, bare_esbmc

import verijury
from verijury import Reason, Verdict

CBMC = ROOT / "examples" / "compose" / "bounded_cbmc.toml"
LIBRARY = "#include <math.h>\n#include <pthread.h>\n#include <stdarg.h>\n#include <stdlib.h>\n#include <string.h>\n"
PAIR = "struct s { int a, b; };"
FIELDS = "struct { unsigned a : 3, b : 5; } s;"
# Words of the reason, declarations, and statements of main. Those with the same reason differ only in spelling.
UNTRUSTED = [
    ("no constant", "", "int a[4]; memset(a, 0, n * sizeof(int));"),
    ("no constant", "typedef int *P;", "int a[4]; P p = a; unsigned long m = n; __builtin_memmove(p + 1, (p), m);"),
    ("a pointer to memset", "", "int a[4]; void *(*set)(void *, int, size_t) = memset; set(a, 0, n);"),
    ("may hold a pointer", "typedef int *P;", "P p = &n, q; void *from = &p, *to = &q; memcpy(to, from, sizeof p);"),
    ("may hold a pointer", "typedef char B;", "int *p = &n, *q; B *a = (B *)&p, *b = (B *)&q; B c = *a; *b = c;"),
    ("a range in an initialiser", "const int slot[8] = {[0 ... 7] = -1};", "n = slot[5];"),
    ("a range in an initialiser", "struct { int a[4]; } s = {.a[1 ...\n2] = 1};", "n = s.a[1];"),
    ("may override", "int a[3] = {[1] = 1, [3 - 2] = 2};", "n = a[1];"),
    ("may override", "struct { union { int a; char b; }; } s = {.a = 300, .b = 1};", "n = s.a;"),
    ("flexible member", "struct c { double d; int n; int a[]; } c = {1.0, 1, {250}};", "n = c.n;"),
    ("flexible member", "typedef int A[]; struct c { long d; int n; A a; };", "struct c *c = malloc(64); *c->a = 1;"),
    ("__builtin_expect", "int f(void) { return 1; }", "n = __builtin_expect(n, f());"),
    ("__builtin_expect", "", "n = __builtin_expect(1, (n = 2));"),
    ("__builtin_constant_p", "", "n = __builtin_constant_p(1);"),
    ("__builtin_choose_expr", "", "n = __builtin_choose_expr(1, 2, 3);"),
    ("the construct `n ?: 2`", "", "n = n ?: 2;"),
    ("the construct `_Alignof", "", "n = _Alignof(double);"),
    ("the construct `&&here`", "", "void *p = &&here; here:;"),
    ("a local label", "", "{ __label__ here; here:; }"),
    ("a range in a case", "", "switch (n) { case 1 ... 3: break; }"),
    ("outside main", "__attribute__((constructor)) void c(void) {}", ""),
    ("cleanup", "void c(int *p) {}", "__attribute__((cleanup(c))) int x;"),
    ("atexit", "void c(void) {}", "atexit(c);"),
    ("assembly", "", '__asm__("nop");'),
    ("#pragma unroll", "", "\n#pragma unroll 2\nwhile (n) n--;"),
    ("replaces the C library's", "void *calloc(size_t n, size_t m) { return 0; }", "n = rand();"),
    ("long double", "typedef long double wide;", "n = sizeof(wide);"),
    ("long double", "", "n = sizeof(long double);"),
    ("long double", "double d = 1.0L / 3;", "n = d;"),
    ("64-bit integer to float", "float f = 0x4000004000000001L;", "n = f > 0;"),
    ("another size", "typedef short S;", "n = (S)&n;"),
    ("unusual size", "enum __attribute__((packed)) e { A };", "enum e x = A;"),
    ("no int", "enum { A = 0x80000000 };", "n = A;"),
    ("inferred", "", "__auto_type x = n;"),
    ("attribute mode", "", "unsigned x __attribute__((mode(QI)));"),
    ("promoted or converted", "", "char c; __typeof__((c ? c : c)) x;"),
    ("promoted or converted", "", "char c; n = sizeof -c;"),
    ("beyond ASCII", "", "n = 'ab';"),
    ("beyond ASCII", "", r'n = *"a" "\x80";'),
    ("bit-field", FIELDS, "(s).a %= n;"),
    ("bit-field", FIELDS, "n = (s.a = 9);"),
    ("bit-field", "typedef unsigned U; enum { W = 20 }; struct { U a : W, b : W; } s;", "s.b = 1;"),
    ("_Bool bit-field", "struct { _Bool a : 1; } s[1] = {2};", "n = s[0].a;"),
    ("reads what it is assigned to", PAIR, "struct s s, *p = &s; s = (struct s){p->b, 1};"),
    ("its own target", "", "int a[2] = {0}; n = a[a[0]] = 1;"),
    ("changes later", "void set(int *p) { *p = 1; }", "typedef int A[n]; set(&n); A a;"),
    ("side effect in the size", "", "int a[n++];"),
    ("pointer to an array of variable", "void f(int n, int rows[][n]) { rows[1][0] = 1; }", "f(1, 0);"),
    ("pointer to an array of variable", "", "int (*rows)[n] = malloc(64); rows++;"),
    ("old-style", "void f(x) float x; {}", "f(1.5);"),
    ("__builtin_va_arg", "void f(int n, ...) { va_list l; va_start(l, n); va_arg(l, int); }", "f(1, 2);"),
    ("jump in a statement expression", "", "n = ({ if (n) return 0; 1; });"),
    ("only the sign", "", 'int order = strcmp("a", "d");'),
    ("only whether it is zero", "", "n = signbit(1.0 * n) > 0;"),
    ("order of evaluation", "int stop(void) { abort(); } int fail(void) { reach_error(); }", "n = stop() + fail();"),
    ("%n", "#include <stdio.h>\n", 'const char *format = "%n"; printf(format, &n);'),
    ("bits of an address", "typedef unsigned long word;", "word w = (word)&n; n = 7 & w;"),
    ("result of a thread", "", "void *result; pthread_join(0, &result);"),
    ("clang rejects", "", "int nested(void) { return 1; } nested();"),
]
TRUSTED = {
    "constant lengths": (PAIR, "struct s s, t; memset(&s, 0, sizeof s); memcpy(&t, &s, 2 * sizeof(int));"),
    "designators": ("struct { int a[2], b; } s = {.a[1] = 1, .a[0] = 2, .b = 3};", "n = s.b;"),
    "flexible member": ("struct c { int n; int a[]; };", "struct c *c = malloc(sizeof *c + 8); c->a[1] = 1;"),
    "hint": ("", "n = __builtin_expect(!!n, 0);"),
    "bit-fields": (FIELDS, "s.a = 9; s.b++; s.a |= s.b;"),
    "array of a length that stays": ("int m;", "m = n; int a[m]; for (int i = 0; i < m; i++) a[i] = n--;"),
    "sizes": (PAIR, "struct s *p; n = sizeof *p + sizeof(p->a) + sizeof(unsigned long *[2]) + sizeof(struct s);"),
    "typeof": ("", "__typeof__(n) m = ({ int k = n; k + 1; });"),
    "literals": ("", r"""n = '\0' + '\xff' + '"' + *"it's \"a\"\x1b[0m\n\0" "b";"""),
    "printed text": ("#include <stdio.h>\n", 'printf("größe %d", n);'),
    "assert": ("#include <assert.h>\n", "assert(n > 0);"),
    "limits": ("#include <float.h>\n", "n = n < DBL_MAX;"),
    "comparison of strings": ("", 'if (strcmp("a", "b") < 0 || !strcmp("a", "c")) n = 1;'),
    "chained assignment": (PAIR, "struct s s, *p = &s; p->a = p->b = n;"),
    "enumeration": ("enum e { A = 1 << 2, B = A | 1 };", "enum e x = B;"),
}
UNSIGNED = (
    "enum e { A, B }; typedef enum { C } t; struct s { enum e m; enum { D } k; } s; enum\ne f(enum e x) { return x; }"
)
# Conditions that hold for GCC. A tool is given the enumerations as `unsigned`, and must prove the layout.
HOLDS = {
    "enumerations": (
        UNSIGNED,
        "s.m - 1 > 0 && s.k - 1 > 0 && f(A) - 1 > 0 && (t)-1 > 0 && (enum e)-1 > 0 && A - 1 < 0",
    ),
    "packed": ("struct { char c; struct { int i; }; } __attribute__((packed)) s;", "sizeof s == 5"),
    "pragma": ("#pragma pack(2)\ntypedef struct { char c; int i; } t;\n#pragma pack()\n", "sizeof(t) == 6"),
    "local": ("int f(void) { struct s { int a : 3; char c; } s; return sizeof s; }", "f() == 4"),
    "mode": ("typedef int t __attribute__((mode(__HI__)));", "(t)0xffff < 0"),
}


@pytest.fixture(autouse=True)
def unscrutinised(monkeypatch):
    monkeypatch.setattr("verijury.c.native.scrutiny.contradiction", lambda task, context: None)


def text_of(declarations, statements):
    return f"{LIBRARY}{declarations} int main(void) {{ int n = __VERIFIER_nondet_int(); {statements} return 0; }}"


def run_of(path, tool, **options):
    return verijury.verify(path, use=tool, property="unreach-call", **options).runs[0]


@pytest.mark.parametrize(("words", "declarations", "statements"), UNTRUSTED)
def test_the_proof_is_dropped(program, words, declarations, statements):
    run = run_of(program(text_of(declarations, statements)), Credulous())
    assert run.reason is Reason.GUARD
    assert words in run.detail


@pytest.mark.parametrize("name", TRUSTED)
def test_the_proof_stands(program, name):
    run = run_of(program(text_of(*TRUSTED[name])), Credulous())
    assert run.proof, run.detail


@pytest.mark.parametrize("name", HOLDS)
def test_a_tool_reads_types_as_gcc_does(program, name):
    declarations, condition = HOLDS[name]
    run = run_of(program(f"{declarations} int main(void) {{ if (!({condition})) reach_error(); }}"), CBMC)
    assert run.proof, run.detail


@pytest.mark.parametrize(
    ("type", "size"),
    [
        ("struct { int a; long long b; }", 12),
        ("struct { int a; struct { double d; } b[1]; }", 12),
        ("int __attribute__((mode(HI)))", 2),
    ],
)
def test_a_tool_must_prove_the_layout(program, type, size):
    path = program(f"typedef {type} t; int main(void) {{ if (sizeof(t) == {size}) reach_error(); }}")
    assert "layout of types that differs" in run_of(path, CBMC, data_model="ILP32").detail


@pytest.mark.parametrize(
    ("statements", "is_small"),
    [
        ("char *p = malloc(n);", False),
        ("char *p = calloc(1 << 13, 4096);", False),
        ("typedef char big[4096 * 4096]; static big a; char *p = a;", False),
        ("static char a[4096 * 4096]; a[n] = 1;", True),
        ("int *p = calloc(9, sizeof(int));", True),
    ],
)
def test_cbmcs_pointers_are_narrow_on_ilp32(program, statements, is_small):
    tool = Credulous()
    tool.origin = ("cbmc",)
    assert bool(run_of(program(text_of("", statements)), tool, data_model="ILP32").proof) == is_small


@pytest.mark.parametrize(
    ("declarations", "step"),
    [
        ("int x, *p = &x;", "if (p) *p += 1;"),
        ("typedef int *P; int x; P p = &x; void add(P q) { q[0]++; }", "{ add(p); }"),
        ("int x;", "{ int y = x + 1; memcpy(&x, &y, 4); }"),
        ("int a$b;\n#define x a$b\n", "x++;"),
    ],
)
def test_esbmcs_inductive_step(program, declarations, step):
    path = program(text_of(declarations, f"while (__VERIFIER_nondet_int()) {step} if (x == 70) reach_error();"))
    assert verijury.verify(path, use=bare_esbmc("--k-induction"), cpu_time=3).verdict is not Verdict.TRUE
