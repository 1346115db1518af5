"""Programs that fail, and that some prover would prove. The static guards alone must stop that."""

import pytest
from support import PROVERS, Credulous

import verijury
from verijury import Reason, Verdict

LIBRARY = "#include <stdarg.h>\n#include <stdlib.h>\n#include <string.h>\n"
SECOND = "int second(int a, int b) { return b; }"
THREAD = "#define _GNU_SOURCE\n#include <pthread.h>\n"
# Declarations, statements of main, and the condition that then holds.
HOLDS = {
    "unsigned enum": ("enum e { A, B }; typedef enum { C } t;", "enum e x = -1; t y = -1;", "x >= 2 && y >= 2"),
    "wide enum": ("enum { A = 1, B = 0x80000000 };", "", "A - 2 < 0"),
    "mode": ("typedef unsigned t __attribute__((mode(QI)));", "t x = -1;", "x == 255"),
    "swap by literal": ("struct s { int a, b; };", "struct s s = {1, 2}; s = (struct s){s.b, s.a};", "s.b == 1"),
    "high byte": ("", r'char *p = "\xc3";', "p[0] < 0"),
    "octal escape": ("", "", r'sizeof("a\09") == 4'),
    "wide literal": ("", "", 'sizeof(L"é") == 8'),
    "straddling field": (
        "union { struct { unsigned a : 20, b : 20; } s; unsigned long l; } u;",
        "u.s.b = 1;",
        "u.l == 1UL << 32",
    ),
    "wide field": ("struct { unsigned long a : 40; } s;", "s.a = -1;", "s.a + 1 == 0"),
    "field division": ("struct { unsigned a : 3; } s;", "s.a = 6; s.a /= -2;", "s.a == 5"),
    "field decrement": ("struct { unsigned a : 3; } s;", "", "s.a-- - 1 < 0"),
    "pointer as bytes": ("int g;", "int *p = &g, *q; char b[8]; memcpy(b, &p, 8); memcpy(&q, b, 8); *q = 5;", "g == 5"),
    "pointer by hand": (
        "int g, h;",
        "int *p = &g, *q = &h; char *a = (char *)&p, *b = (char *)&q; for (int i = 0; i < 8; i++) a[i] = b[i]; *p = 5;",
        "h == 5",
    ),
    "typedef'd field": (
        "typedef unsigned char byte; union { struct { byte a : 5, b : 5; int z; } s; byte r[8]; } u;",
        "u.s.b = 1;",
        "u.r[1] == 1",
    ),
    "boolean field": ("typedef _Bool flag; struct b { flag a : 1; };", "struct b b = {2};", "b.a"),
    "field in parentheses": ("struct { unsigned a : 3; } s;", "s.a = 6; (s.a) /= -2;", "s.a == 5"),
    "octal width": ("struct { unsigned long long a : 077; } s;", "s.a = 1;", "s.a << 62 << 1 == 0"),
    "wrapped literal": ("struct s { int a, b; };", "struct s s = {1, 2}; s = (0, (struct s){s.b, s.a});", "s.b == 1"),
    "bare sizeof": ("", "char c = 1;", "sizeof +c == 4"),
    "overridden position": ("int m[2][2] = {0, 5, [0] = {1}};", "", "m[0][1] == 0"),
    "pointer through a helper": (
        "typedef unsigned char byte; void cp(byte *d, byte *s) { for (int i = 0; i < 8; i++) { byte c = s[i]; d[i] = c; } }",
        "int x = 0, *p = &x, *q = 0; cp((byte *)&q, (byte *)&p); *q = 1;",
        "x",
    ),
    "pointer through a union": (
        "int x; union { int *p; char b[8]; } u = {&x}, v;",
        "for (int i = 0; i < 8; i++) v.b[i] = u.b[i]; *v.p = 1;",
        "x",
    ),
    "array size changes": ("", "int n = 3; int a[n]; n = 5;", "sizeof a == 12"),
    "sizeof evaluates": ("", "int n = 2, i = 0; int a[n][n]; unsigned s = sizeof(a[i++]);", "i == 1"),
    "target read again": ("struct n { struct n *n; } a, b;", "a.n = &a; struct n *q = (a.n->n = &b);", "q == &b"),
    "range initialiser": ("", "int i = 0, a[3] = {[0 ... 2] = ++i};", "i == 1"),
    "overridden initialiser": ("struct { int a[3]; } s = {.a[2] = 5, .a = {1}};", "", "s.a[2] == 0"),
    "promoted operand": ("", "char c = 1;", "sizeof(c ? c : c) == 4"),
    "generic": ("", "", "_Generic((const char *)0, char *: 1, default: 2) == 2"),
    "double rounding": ("", "long l = 0x4000004000000001L;", "(float)l > 0x1p62f"),
    "old-style float": ("int f(); int h(void) { return f(1.5f); } int f(x) float x; { return x == 1.5f; }", "", "h()"),
    "restarted va_list": (
        "int f(int n, ...) { va_list l; va_start(l, n); va_arg(l, int); va_end(l); va_start(l, n); return va_arg(l, int); }",
        "",
        "f(0, 1, 2) == 1",
    ),
    "value of strcmp": ("", 'char a[] = "a", d[] = "d";', "strcmp(a, d) < -1 || strcmp(a, d) == -1"),
    "address bits": ("", "char *p = malloc(40), *q = malloc(1);", "(unsigned long)p % 4096 || (unsigned long)q % 4096"),
    "cast to a typedef": (
        f"typedef int *P; {SECOND} int f(int *p) {{ *p = 1; return 0; }}",
        "int x = 0; P p = (P)&x;",
        "second(f(p), x) == 0",
    ),
    "unordered statements": (SECOND, "int x; second(({ x = 1; }), ({ x = 2; }));", "x == 1"),
    "case range": ("", "int x = 2; switch (x) { case 1 ... 3: x = 7; }", "x == 7"),
    "break in a header": ("", "for (;;) { for (;; ({ break; })) {} return 0; }", "1"),
}
THREADED = {
    "recursive mutex": "pthread_mutex_t m = PTHREAD_RECURSIVE_MUTEX_INITIALIZER_NP;"
    "int main(void) { pthread_mutex_lock(&m); pthread_mutex_lock(&m); reach_error(); }",
    "lost increment": "int g; void *w(void *a) { g++; return 0; } int main(void) { pthread_t s, t;"
    "pthread_create(&s, 0, w, 0); pthread_create(&t, 0, w, 0); pthread_join(s, 0); pthread_join(t, 0); if (g == 1) reach_error(); }",
}
LATE = {
    "advancing pointer": "int a[100] = {[80] = 1}; int main(void) { int *p = a; while (__VERIFIER_nondet_int()) { p++; if (*p) reach_error(); } }",
    "pointer of a for": "typedef int *P; int a[100] = {[80] = 1}; int main(void) { for (P p = a; __VERIFIER_nondet_int(); p++) if (*p) reach_error(); }",
    "skipped name": "int a$b; int main(void) { while (__VERIFIER_nondet_int()) { a$b++; if (a$b == 80) reach_error(); } }",
}
SAFE = {
    "library variable": "extern int opterr; int main(void) { if (opterr != 1) reach_error(); }",
    "result of a thread": THREAD + "void *w(void *a) { return (void *)3; } int main(void) { pthread_t t; void *r;"
    "pthread_create(&t, 0, w, 0); pthread_join(t, &r); if (r != (void *)3) reach_error(); }",
    "ignored inline body": "extern inline __attribute__((gnu_inline)) int abs(int x) { return 7; }"
    "int main(void) { int x = 1; if (abs(x) == 7) reach_error(); }",
}
PROVABLE = {
    "enum": "enum e { A, B = 5 }; typedef enum { C = -1 } t; struct s { enum e m; } s;"
    "int main(void) { enum e x = B; t y = C; s.m = x; if (s.m != 5 || y >= 0 || A - 1 >= 0) reach_error(); }",
    "computed enum": "enum e { A = 1 << 2, B = A | 1 }; int main(void) { enum e x = B; if (x != 5) reach_error(); }",
    "members": "struct { int id, fine; } m[1] = {{.id = 2}}; int main(void) { if (m[0].id != 2 + m[0].fine) reach_error(); }",
    "bare side effect": "int main(void) { int a = 0, b = 5, *p = &a, *q = &b; if (++*p > *q) reach_error(); }",
    "unused arguments": "int main(int argc, char **argv) { (void)argc; (void)argv; if (0) reach_error(); }",
    "limits of double": "#include <float.h>\nint main(void) { if (DBL_MAX < DBL_EPSILON) reach_error(); }",
    "printed text": '#include <stdio.h>\nint main(void) { char *f; f = "%d\\n"; printf(f, 1); puts("größe"); if (0) reach_error(); }',
    "bit-fields": "struct { unsigned a : 3, b : 5; } s; int main(void) { s.a = 9; s.b++; if (s.a != s.b) reach_error(); }",
}


@pytest.fixture
def unscrutinised(monkeypatch):
    monkeypatch.setattr("verijury.c.native.scrutiny.contradiction", lambda task, context: None)


def holding(declarations, statements, condition):
    return f"{LIBRARY}{declarations} int main(void) {{ {statements} if ({condition}) reach_error(); return 0; }}"


@pytest.mark.parametrize("name", HOLDS)
def test_no_prover_proves_it(program, unscrutinised, name):
    result = verijury.verify(program(holding(*HOLDS[name])), use="cbmc,esbmc,eva,search", strategy="ensemble")
    assert result.confirmed
    assert result.overruled == ()


# A tool is given the first in another spelling, and must prove the layout of the second.
@pytest.mark.parametrize("name", [name for name in HOLDS if name not in ("unsigned enum", "mode")])
def test_no_external_tool_proves_it(program, unscrutinised, name):
    assert verijury.verify(program(holding(*HOLDS[name])), use=Credulous()).runs[0].reason is Reason.GUARD


def test_an_index_that_is_overwritten_from_its_own_element(program, unscrutinised):
    statements = """struct s *p = __VERIFIER_nondet_int() ? &s : &t; int i = __VERIFIER_nondet_int(); if (i < 0 || i > 9) return 0;
      p->a[i] = i; int *q = &p->a[i]; i = p->a[i] - 10; while (i <= *q) ++i;"""
    path = program(holding("struct s { int a[16]; } s, t;", statements, "p->a[i] != i"))
    result = verijury.verify(path, use="eva,search", strategy="ensemble")
    assert (result.confirmed, result.overruled) == (True, ())


@pytest.mark.parametrize("pragma", ["", '#pragma GCC diagnostic ignored "-Wpointer-to-int-cast"\n'])
def test_a_pointer_widened_on_ilp32(program, unscrutinised, pragma):
    path = program(holding(pragma, "void *p = (void *)0x80000000u;", "(long long)p < 0"))
    result = verijury.verify(path, data_model="ILP32", strategy="ensemble")
    assert (result.confirmed, result.overruled) == (True, ())


@pytest.mark.parametrize("name", THREADED)
def test_threads(program, unscrutinised, name):
    result = verijury.verify(
        program(THREADED[name], head=THREAD + "void reach_error(void);\n"), use=PROVERS, strategy="ensemble"
    )
    assert result.saying(Verdict.TRUE) == ()


@pytest.mark.parametrize("name", LATE)
def test_induction(program, unscrutinised, name):
    assert verijury.verify(program(LATE[name]), use="esbmc-kind", cpu_time=1.5).verdict is not Verdict.TRUE


@pytest.mark.parametrize("name", SAFE)
def test_no_false_alarm(program, name):
    assert verijury.verify(program(SAFE[name]), strategy="ensemble", cpu_time=8).saying(Verdict.FALSE) == ()


@pytest.mark.parametrize("name", PROVABLE)
def test_a_good_proof_survives(program, name):
    result = verijury.verify(program(PROVABLE[name]), use="cbmc,esbmc,eva", strategy="ensemble")
    assert [(run.verifier, run.detail) for run in result.runs if not run.proof] == []


def test_a_proof_under_a_mutex_survives(program):
    text = """int g; pthread_mutex_t m = PTHREAD_MUTEX_INITIALIZER;
void *w(void *a) { pthread_mutex_lock(&m); g++; pthread_mutex_unlock(&m); return 0; }
int main(void) { pthread_t t; pthread_create(&t, 0, w, 0); w(0); pthread_join(t, 0); if (g != 2) reach_error(); }"""
    result = verijury.verify(
        program(text, head=THREAD + "void reach_error(void);\n"), use="cbmc,esbmc", strategy="ensemble"
    )
    assert [(run.verifier, run.detail) for run in result.runs if not run.proof] == []


def test_a_thread_without_a_parameter(program):
    text = "int g; void *w() { g = 1; return 0; } int main(void) { pthread_t t; pthread_create(&t, 0, w, 0); pthread_join(t, 0); if (g != %d) reach_error(); }"
    verdicts = [verijury.verify(program(THREAD + text % value), use="cbmc").verdict for value in (1, 0)]
    assert verdicts == [Verdict.TRUE, Verdict.FALSE]


@pytest.mark.parametrize(
    "large",
    [
        "char *p = malloc(n)",
        "char *p = calloc(n, 1)",
        "char *p = malloc(n++)",
        "char a[n], *p = a",
        "static char a[1 << 26]; char *p = a",
    ],
)
def test_offsets_in_large_objects_on_ilp32(program, unscrutinised, large):
    statements = f"unsigned n = 1 << 26, k = __VERIFIER_nondet_uint(); if (k >= n) return 0; {large}, *q = p + k;"
    path = program(holding("", statements, "q - p == 1 << 25"))
    assert verijury.verify(path, use="cbmc", data_model="ILP32", cpu_time=3).verdict is not Verdict.TRUE


def test_every_prover_is_given_the_i386_layout(program):
    text = "typedef union { double d; struct { int a; long long b; } s; } u; int main(void) { u x; if (sizeof x != 12) reach_error(); }"
    result = verijury.verify(program(text), use=PROVERS, strategy="ensemble", data_model="ILP32")
    assert [(run.verifier, run.detail) for run in result.runs if not run.proof] == []


def test_small_objects_on_ilp32(program):
    statements = (
        "unsigned n = 1 + __VERIFIER_nondet_uint() % 9; int *p = malloc(n * sizeof(int)), *q = calloc(n, 4); *p = 1;"
    )
    assert (
        verijury.verify(program(holding("", statements, "*p != 1 || *q")), use="cbmc", data_model="ILP32").runs[0].proof
    )


def test_a_native_run_overrules_a_proof_that_no_guard_stops(program):
    path = program("#include <fenv.h>\nint main(void) { if (fesetround(77)) reach_error(); }")
    result = verijury.verify(path, use="cbmc")
    assert (result.confirmed, result.overruled) == (True, ("cbmc",))
