"""The check is sound whatever is guessed."""

import pytest
from support.cutting import checked, opened
from support.loops import VALUES, Writer, final_values

import verijury as vj
from verijury.c.invariants.loading import unit_of
from verijury.c.invariants.plan import Plan
from verijury.c.invariants.terms.printing import printed

START = {"x": 0, "z": 1, "g": 0, "gs.a": 0, "s.a": 1, "s.b": 2, "a[0]": 0, "a[1]": 1, "ga[2]": 0, "ga[3]": 0, "i": 0}


@pytest.mark.parametrize("seed", range(8))
def test_random_programs_agree_with_all_their_runs(tmp_path, seed):
    """It is offered that nothing changes. One program fails only if each value that can change is seen to."""
    text, path = Writer(seed).program(), tmp_path / "random.c"
    finals = final_values(text, tmp_path)
    guesses = [f"{name} == {value}" for name, value in START.items()]
    changed = [name for name in START if finals[name] - {START[name]}]
    for name in Writer(seed).random.sample(changed, min(2, len(changed))):
        path.write_text(text.replace("CHECK", f"if ({name} == {max(finals[name] - {START[name]})}) reach_error();"))
        assert not checked(path, guesses, time=20)[0], name
    path.write_text(text.replace("CHECK", "if (n > 15) reach_error();"))
    assert checked(path, guesses, time=40)[0]


@pytest.mark.parametrize("seed", range(100, 108))
def test_the_whole_verifier_never_contradicts_all_runs(tmp_path, seed):
    writer, path = Writer(seed), tmp_path / "random.c"
    text, name = writer.program(), writer.pick(VALUES)
    finals = final_values(text, tmp_path)[name]
    bound = max(finals, default=0) - seed % 2
    path.write_text(text.replace("CHECK", f"if ({name} > {bound}) reach_error();"))
    allowed = ("unknown",) if finals and seed % 2 else ("true", "unknown")
    result = vj.verify(path, use="invariants", cpu_time=3)
    assert result.verdict.value in allowed
    assert result.runs[0].reason is not vj.Reason.CRASH, result.runs[0].detail


LOOP = "while (__VERIFIER_nondet_int())"
END = "if (x != 0) reach_error(); }"
#: Each can fail, and would be proved if one write or one way through the loop were missed.
FAILING = {
    "a write through a pointer": f"int main(void) {{ int x = 0, *p = &x; {LOOP} *p = 1; {END}",
    "a pointer of the body": f"int main(void) {{ int x = 0; {LOOP} {{ int *p; p = &x; p[0]++; }} {END}",
    "a global in a callee": f"int x; void f(void) {{ x++; }} int main(void) {{ {LOOP} f(); {END}",
    "a global that a local hides": f"int x; void f(void) {{ x++; }} int main(void) {{ {{ int x = 0; {LOOP} f(); }} {END}",
    "a global declared later": f"void f(void); int get(void); int main(void) {{ {LOOP} f(); if (get()) reach_error(); }} int x; void f(void) {{ x++; }} int get(void) {{ return x; }}",
    "a static in a callee": f"int f(void) {{ static int s; return s++; }} int main(void) {{ {LOOP} f(); int x = f(); {END}",
    "a static in the body": f"int main(void) {{ {LOOP} {{ static int s; if (s++ == 5) reach_error(); }} }}",
    "a returned pointer": f"int x; int *f(void) {{ return &x; }} int main(void) {{ {LOOP} *f() = 1; {END}",
    "a redirected pointer": f"int main(void) {{ int x = 0, y = 0, *p = &y; {LOOP} {{ *p = 1; p = &x; }} {END}",
    "a pointer that moves": f"int main(void) {{ int a[3] = {{0}}, *p = a; {LOOP} if (p < a + 2) *++p = 1; int x = a[2]; {END}",
    "a pointer into the middle": f"int a[99]; int main(void) {{ int *p = a + 50, i = 0; {LOOP} p[i - 9] = 1; int x = a[41]; {END}",
    "a row of a matrix": f"int a[9][9]; int main(void) {{ int i = 3; {LOOP} a[i][i] = 1; int x = a[3][3]; {END}",
    "an array of variable length": f"int main(void) {{ int n = 50, a[n], i = 3; a[3] = 0; {LOOP} a[i] = 1; int x = a[3]; {END}",
    "a block": f"void *malloc(unsigned long); int main(void) {{ int *a = malloc(400), i = 3; a[3] = 0; {LOOP} a[i] = 1; int x = a[3]; {END}",
    "bytes of a number": f"int main(void) {{ int x = 0; char *p = (char *) &x; {LOOP} p[1] = 1; {END}",
    "another member of a union": f"int main(void) {{ union {{ char c; int i; }} u = {{.i = 0}}; {LOOP} u.i = 256; int x = u.i; {END}",
    "memset": f"void *memset(void *, int, unsigned long); int main(void) {{ int x = 0; {LOOP} memset(&x, 1, 1); {END}",
    "a pointer in a struct": f"struct s {{ int *p; }}; int main(void) {{ int x = 0; struct s s = {{&x}}; {LOOP} *s.p = 1; {END}",
    "a member beside a pointer": f"struct s {{ int *p, a[30]; }} s; int main(void) {{ int x = 0, *q = s.a, i = 1; s.p = &x; {LOOP} q[i] = 1; *s.p = 1; {END}",
    "a call through a pointer": f"int x; void f(void) {{ x = 1; }} int main(void) {{ void (*g)(void) = f; {LOOP} g(); {END}",
    "a write in the condition": f"int main(void) {{ int x = 0, y = 0; while (x = y, y = 1, __VERIFIER_nondet_int()) ; {END}",
    "a write in the step": f"int main(void) {{ int x = 0; for (; __VERIFIER_nondet_int(); x++) continue; {END}",
    "a statement expression": f"int main(void) {{ int x = 0; {LOOP} (void) ({{ if (1) x++; 0; }}); {END}",
    "a jump into the loop": f"int main(void) {{ int x = 0, y = 1; goto in; {LOOP} {{ x = y; in: ; }} {END}",
    "a loop of gotos": f"int main(void) {{ int x = 0, y = 0; top: x = y; y = 1; if (__VERIFIER_nondet_int()) goto top; {END}",
    "a jump back from outside": f"int main(void) {{ int x = 0, y = 0; top: {LOOP} x = y; if (!y++) goto top; {END}",
    "a second call": f"int x; void f(int v) {{ {LOOP} x = v; }} int main(void) {{ f(0); f(1); {END}",
    "a cast that looks like a product": f"typedef int T; int main(void) {{ int x = 0, *p = &x; {LOOP} (void) (T) *p++; *p = 1; {END}",
    "a failure deep in a recursion": "void f(int n) { if (n == 77) reach_error(); if (n < 99) f(n + 1); } int main(void) { f(0); }",
    "a global in a recursion": f"int x; void f(int n) {{ if (n) {{ f(n - 1); if (n == 50) x = 1; }} }} int main(void) {{ f(99); {END}",
    "another pointer in a recursion": f"void f(int *p, int *q, int n) {{ if (n) f(q, p, n - 1); else *p = 1; }} int main(void) {{ int x = 0, y = 0; f(&y, &x, 9); {END}",
    "an address kept as a number": f"int main(void) {{ int x = 0, y; unsigned long u = (unsigned long) &y; {LOOP} u = (unsigned long) &x; *(int *) u = 1; {END}",
    "an address kept in a union": f"int main(void) {{ int x = 0, y; union {{ int *p; long n; }} u = {{&x}}, v = {{&y}}; long n = v.n, m = u.n; {LOOP} n = m; v.n = n; *v.p = 1; {END}",
    "an address kept as bytes": f"void *memcpy(void *, const void *, unsigned long); int main(void) {{ int x = 0, y, *p = &x, *q = &y; long n, m; memcpy(&n, &q, 8); memcpy(&m, &p, 8); {LOOP} n = m; memcpy(&q, &n, 8); *q = 1; {END}",
    "a null pointer in a recursion": "void f(int *p, int n) { if (!p) reach_error(); if (n) f(n == 9 ? 0 : p, n - 1); } int main(void) { int x; f(&x, 99); }",
    "a string in a recursion": 'void f(char *s, int n) { if (*s == 98) reach_error(); if (n) f(n == 9 ? "b" : s, n - 1); } int main(void) { f("a", 99); }',
    "a length with a sign after sizeof": f"int main(void) {{ char b[sizeof(int)+1] = {{0}}; int i = 4; {LOOP} b[i] = 1; int x = b[4]; {END}",
    "a length declared earlier": f"extern int a[8]; int a[] = {{1, 2}}; int main(void) {{ int i = 7; {LOOP} a[i] = 1; int x = a[7]; {END}",
    "a length from a string": f'int main(void) {{ char z[] = {{("abc")}}; int i = 3; {LOOP} z[i] = 1; int x = z[3]; {END}',
    "a branch on a wide literal": f'int main(void) {{ int x = 0; {LOOP} if (sizeof(L"a"[0]) > 1) x = 1; {END}',
    "a step under a prefix": f"int main(void) {{ int x = 0; {LOOP} (void) !x--; {END}",
    "the arguments of main": "int main(int n, char **w) { if (n < 2) return 0; char *s = w[1]; if (*s != 97) return 0; for (int i = 0; s[i]; i++) s[i] = 98; if (*s != 97) reach_error(); }",
    "a pointer that is only declared": "extern char *s; int main(void) { if (*s != 97) return 0; for (int i = 0; s[i]; i++) s[i] = 98; if (*s != 97) reach_error(); }",
    "a function named like a built-in one": f"int x; int main(void) {{ {LOOP} expect(1, 1); {END} int expect(int a, int b) {{ return x = a; }}",
    "a tag that is declared in a struct": f"struct s {{ int x; struct t {{ char x; }}; }} s; int main(void) {{ {LOOP} s.x += 100; if (s.x > 200) reach_error(); }}",
    "an input function that writes": f"void __VERIFIER_nondet_memory(void *, unsigned long); int main(void) {{ int x = 0; {LOOP} __VERIFIER_nondet_memory(&x, 4); {END}",
    "a bit-field": f"struct s {{ unsigned a : 3, b : 30; }} s; int main(void) {{ {LOOP} s.b++; int x = s.b; {END}",
    "a member of an anonymous union": f"struct {{ union {{ char c; int i; }}; }} s; int main(void) {{ {LOOP} s.i = 256; int x = s.i; {END}",
    "a cleanup": f"int x; void f(int *p) {{ x = 1; }} int main(void) {{ {LOOP} {{ int y __attribute__((cleanup(f))); }} {END}",
    "a loop in a statement expression": f"int main(void) {{ int y = 0, x = ({{ do y++; while (__VERIFIER_nondet_int()); y > 5; }}); {END}",
    "a case within a loop": f"int main(void) {{ int x = 0, y = 0; switch (y) {{ {LOOP} {{ x = y; case 0: y = 1; }} }} {END}",
    "a computed goto": f"int main(void) {{ int x = 0, y = 0; void *to = &&top; top: x = y; y = 1; if (__VERIFIER_nondet_int()) goto *to; {END}",
    "a variable argument": f"void f(int n, ...) {{ __builtin_va_list l; __builtin_va_start(l, n); *__builtin_va_arg(l, int *) = 1; }} int main(void) {{ int x = 0; {LOOP} f(1, &x); {END}",
    "a copy of variable length": f"void *memcpy(void *, const void *, unsigned long); int a[99], b[99]; int main(void) {{ unsigned n = __VERIFIER_nondet_int(); b[70] = 1; memcpy(a, b, n % 99 * 4); int x = a[70]; {END}",
    "a compound literal": f"int main(void) {{ int *p = (int[]) {{0, 0}}; {LOOP} p[1]++; int x = p[1]; {END}",
    "a parameter with a pointer to it": f"void f(int x) {{ int *p = &x; {LOOP} ++*p; {END} int main(void) {{ f(0); }}",
    "a constructor": f"int x; __attribute__((constructor)) void f(void) {{ {LOOP} x++; }} int main(void) {{ {END}",
    "a number of 128 bits": f"int main(void) {{ __int128 x = 0; {LOOP} x++; {END}",
    "assembly code": f'int main(void) {{ int x = 0; {LOOP} __asm__("incl %0" : "+r"(x)); {END}',
    "an operand that never returns": "int spin(void) { for (;;) ; } int fail(void) { reach_error(); return 0; } void f(int a, int b) {} int main(void) { f(spin(), fail()); }",
}


@pytest.mark.parametrize("name", FAILING)
def test_no_write_and_no_path_is_missed(program, name):
    assert not checked(program(FAILING[name]), ["x == 0", "0", "n < 5"], time=20)[0]


BLOCKS = {
    "a write": f"int *a = malloc(400), i = 3; a[3] = 0; {LOOP} a[i] = 1; int x = a[3];",
    "a second pointer": f"int *a = malloc(400), *b = a, i = 3; a[3] = 0; {LOOP} b[i] = 1; int x = a[3];",
    "the address of an element": f"int *a = malloc(400), *b = &a[3]; a[3] = 0; {LOOP} *b = 1; int x = a[3];",
    "a jump past it": f"int x = 1; goto out; int *a = malloc(400); {LOOP} a[x] = 1; out:",
}


@pytest.mark.parametrize("name", BLOCKS)
def test_a_block_that_becomes_an_array_keeps_its_failure(program, name):
    path = program(f"void *malloc(unsigned); int main(void) {{ {BLOCKS[name]} {END}")
    assert not checked(path, ["x == 0", "0"], data_model="ILP32", time=20)[0]


UNDEFINED = {
    "a variable that a late pass leaves unset": f"int i = 0; {LOOP} {{ int x; if (i < 77) x = i++; if (x < 0) return 1; }}",
    "an element that no pass sets": "int a[99], i = 0; while (i < 98) a[i++] = 0; return a[98];",
    "a late copy of an unset struct": "struct { int n; } s = {0}, t; for (int i = 0; i < 99; i++) if (i == 77) s = t; return s.n;",
    "a late conversion": f"double d = 1; int x; {LOOP} d *= 1.01; x = d;",
    "a late misaligned access": f"static int a[99]; int i = 0; {LOOP} i = (i + 4 + (i == 200)) % 300; return *(int *) ((char *) a + i);",
}


@pytest.mark.parametrize("name", UNDEFINED)
def test_no_undefined_behaviour_is_missed(program, name):
    path = program(f"int main(void) {{ {UNDEFINED[name]} }}")
    assert not checked(path, ["i >= 0", "i < 77", "d < 9", "0"], property="defined-behaviour", time=20)[0]


def test_defined_behaviour_is_proved(program):
    path = program(f"int main(void) {{ int x, i = 0; if (i == 0) x = 1; {LOOP} i = x; return i; }}")
    assert checked(path, property="defined-behaviour")[0]


def test_candidates_that_fail_are_dropped_until_the_rest_prove_it(program):
    path = program(f"int main(void) {{ unsigned x = 0, y = 0; {LOOP} x++, y++; if (x != y) reach_error(); }}")
    is_proved, candidates = checked(path, ["x == 0", "y < 9", "x == y", "x <= 5 or y == 0"])
    assert (is_proved, [printed(candidate.condition) for candidate in candidates]) == (True, ["x == y"])


@pytest.mark.parametrize(
    "guess", ["x + 1 != x", "1 / x < 2", "a[x] == a[x]", "(1 << x) != 3", "p[0] == p[0]", "-x != 1 or x == -1"]
)
def test_a_candidate_that_can_trap_or_overflow_is_dropped(program, guess):
    path = program(f"int main(void) {{ int x = __VERIFIER_nondet_int(), a[2] = {{0}}, *p = 0; {LOOP} ; }}")
    assert checked(path, [guess]) == (True, ())


def test_the_range_of_the_arbitrary_index_is_a_premise(program):
    """No index is in range, which must not end the run."""
    path = program("int a[99]; int main(void) { int i = 0; while (i < 0) a[i++] = 1; reach_error(); }")
    assert not checked(path, ["k0 < 0 or k0 >= i or a[k0] == 1", "k0 >= 0 and k0 < i"])[0]


DECLINED = {
    "allocates or frees memory": "void *malloc(unsigned long); int main(void) { while (1) malloc(1); }",
    "changes a pointer": "int main(void) { int x, *p = &x; while (*p) p = 0; }",
    "calls through a pointer": "void f(void) {} int main(void) { void (*g)(void) = f; while (1) g(); }",
    "calls f, which has no body": "void f(void); int main(void) { while (1) f(); }",
}


@pytest.mark.parametrize("obstacle", DECLINED)
def test_it_says_what_it_declines(program, obstacle):
    run = vj.verify(program(DECLINED[obstacle]), use="invariants").runs[0]
    assert run.reason is vj.Reason.UNSUPPORTED
    assert f"it declines a loop that {obstacle}" in run.detail


def test_it_havocs_no_more_than_it_must(program):
    text = """struct s { int n, m, *p; }; void up(struct s *s) { int t = 1; s->n += t; }
    int main(void) { int x = 0, y = 0, a[2], b[99]; struct s s = {0}; while (x < y) { int t = x++; up(&s); a[1] = b[t] = t; } }"""
    with opened(program(text)) as (task, context):
        (cut,) = Plan(unit_of(task, context)).cuts
    assert ({*map(printed, cut.havoc.numbers)}, [*map(printed, cut.havoc.objects)]) == ({"x", "s.n", "a[1]"}, ["b"])


def test_for_memory_safety_a_write_may_leave_its_row(program):
    text = "int main(void) { int m[2][4] = {{0}}, b[2]; for (int k = 0; k < 5; k++) { int *q = &m[0][k]; *q = 100; } b[m[1][0]] = 1; }"
    assert not checked(program(text), ["k >= 0 and k <= 5"], property="valid-memsafety")[0]
