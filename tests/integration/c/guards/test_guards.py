"""Each guard holds for a prover alone, and leaves good proofs standing."""

import pytest
from support import PROVERS

import verijury
from verijury import Reason, Verdict

CHECK = "int main(void) { if (g) reach_error(); return 0; }"
LOOP = "while (__VERIFIER_nondet_int()) { %s; if (x == 70) reach_error(); } return 0; }"

# Each of these really fails, and a native run shows it.
FAILING = {
    "destructor": "__attribute__((destructor)) void d(void) { reach_error(); } int main(void) { return 0; }",
    "constructor by macro": "#define INIT __attribute((__constructor__(200)))\nint g; INIT void c(void) { g = 1; }"
    + CHECK,
    "constructor on a prototype": "int g; static void c(void) __attribute__((cold, constructor)); void c(void) { g = 1; }"
    + CHECK,
    "constructor in brackets": "int g; [[gnu::constructor]] void c(void) { g = 1; }" + CHECK,
    "init array": 'int g; void c(void) { g = 1; } __attribute__((section(".init_" "array"))) void (*p)(void) = c;'
    + CHECK,
    "atexit": "#include <stdlib.h>\nvoid bye(void) { reach_error(); } int main(void) { atexit(bye); exit(0); }",
    "cleanup": "int g; void c(int *p) { g = 1; } "
    "int main(void) { { __attribute__((cleanup(c))) int x = 0; } if (g) reach_error(); }",
    "signal": "#include <signal.h>\nvoid h(int s) { reach_error(); } int main(void) { signal(SIGUSR1, h); raise(SIGUSR1); }",
    "abort handler": "#include <signal.h>\nvoid h(int s) { reach_error(); } int main(void) { signal(SIGABRT, h); abort(); }",
    "longjmp": "#include <setjmp.h>\njmp_buf b; int main(void) { if (setjmp(b)) reach_error(); else longjmp(b, 1); }",
    "callback": "#include <stdlib.h>\nint by(const void *a, const void *b) { reach_error(); return 0; }"
    "int main(void) { int a[2] = {2, 1}; qsort(a, 2, sizeof *a, by); }",
    "assembly": 'int g; int main(void) { __asm__("movl $1, %0" : "=m"(g)); if (g) reach_error(); }',
    "empty assembly with operands": 'int main(void) { int g = 0; __asm__("" : "=r"(g) : "0"(1)); if (g) reach_error(); }',
    "assembler name": 'void other(void) __asm__("reach_error"); int main(void) { other(); }',
    "alias": 'int g; extern int h __attribute__((alias("g"))); int main(void) { h = 1; if (g) reach_error(); }',
    "weak pragma": "#pragma weak f = fail\nvoid f(void); void fail(void) { reach_error(); } int main(void) { f(); }",
    "size of a parameter": "int n(void) { reach_error(); return 1; } void f(int a[n()]) {} int main(void) { f(0); }",
    "size of a type": "int n(void) { reach_error(); return 1; } int main(void) { return sizeof(int[n()]); }",
    "order of arguments": "int g; int next(void) { return ++g; } int minus(int a, int b) { return a - b; }"
    "int main(void) { if (minus(next(), next()) == 1) reach_error(); }",
    "library writes": '#include <stdio.h>\nint main(void) { int x = 0; sscanf("1", "%d", &x); if (x) reach_error(); }',
    "printf writes": '#include <stdio.h>\nint main(void) { int x = 0; printf("a%n", &x); if (x) reach_error(); }',
    "own abort": "void exit(int s) {} int main(void) { void (*leave)(int) = exit; leave(0); reach_error(); }",
    "own assume": "void __ESBMC_assume(_Bool c) {} void __CPROVER_assume(_Bool c) {}"
    "int main(void) { __ESBMC_assume(0); __CPROVER_assume(0); reach_error(); }",
    "annotation": "int main(void) { /*@ admit \\false; */ reach_error(); }",
    "macro of a tool": "int main(void) {\n#if !__clang__ && !__FRAMAC__ && !defined __CPROVER\nreach_error();\n#endif\n}",
    "unroll pragma": "int main(void) { int i;\n#pragma unroll 2\nfor (i = 0; i < 9; i++); if (i == 9) reach_error(); }",
    "long double": "int main(void) { volatile long double x = 1; if (x + 0x1p-70L == x) reach_error(); }",
    "bit-field layout": "struct s { unsigned a : 1; __attribute__((aligned(8))) unsigned b : 12; };"
    "int main(void) { if (sizeof(struct s) == 16) reach_error(); }",
    "an operand that never returns": "int spin(void) { for (;;) ; } int fail(int x) { if (x * 7 == 7777) reach_error(); return 0; }"
    "void f(int a, int b) {} int main(void) { f(spin(), fail(__VERIFIER_nondet_int())); }",
    "error through a pointer": "void (*p)(void) = reach_error; int main(void) { p(); }",
}
# The same for ESBMC's inductive step.
FAILING_LATE = {
    "pointer": "int main(void) { int x = 0, *p = &x; " + LOOP % "*p += 1",
    "subscript": "int main(void) { int x = 0, *p = &x; " + LOOP % "p[0]++",
    "callee": "void f(int *p) { ++*p; } void h(int *p) { f(p); } int main(void) { int x = 0; " + LOOP % "h(&x)",
    "array parameter": "void f(int a[1]) { a[0]++; } int main(void) { int x = 0; " + LOOP % "f(&x)",
    "member": "struct s { int *p; }; int main(void) { int x = 0; struct s s = {&x}; " + LOOP % "s.p[0]++",
    "array of pointers": "int main(void) { int x = 0, *a[1] = {&x}; " + LOOP % "a[0][0]++",
    "memcpy": "#include <string.h>\nint main(void) { int x = 0; " + LOOP % "int y = x + 1; memcpy(&x, &y, 4)",
    "an address as a number": "int a[99]; int main(void) { unsigned long u = (unsigned long) a; unsigned n = 0; "
    "while (__VERIFIER_nondet_int()) if (++n == 9999) u += 4; *(int *) u = 1; if (a[1]) reach_error(); }",
    "goto": "int main(void) { int x = 0, *p = &x; again: ++*p; if (x == 70) reach_error();"
    "if (__VERIFIER_nondet_int()) goto again; }",
}
# Each of these resembles one above, and is safe.
SAFE = {
    "words": 'int g, constructor, cleanup; /* asm atexit */ char *s = "__attribute__((constructor)) asm(";' + CHECK,
    "headers": "".join(f"#include <{h}.h>\n" for h in ("stdio", "stdlib", "setjmp", "signal", "pthread", "math"))
    + "int g;"
    + CHECK,
    "dead code": 'int g; void ext(void); void unused(void) { ext(); __asm__("nop"); }' + CHECK,
    "bodyless but never called": "int g; void ext(void); int main(void) { if (g) { ext(); reach_error(); } }",
    "barrier": 'int g; int main(void) { __asm__ volatile("" ::: "memory"); if (g) reach_error(); }',
    "idle constructor": "int g; __attribute__((constructor)) void c(void) { int x = 1; x++; }" + CHECK,
    "late write": "int g; __attribute__((destructor)) void d(void) { g = 1; }" + CHECK,
    "harmless atexit": "#include <stdlib.h>\nint g; void bye(void) { g = 1; }"
    "int main(void) { atexit(bye); if (g) reach_error(); }",
    "printing": '#include <stdio.h>\nint g; int main(void) { printf("%d\\n", g); puts("x"); if (g) reach_error(); }',
    "assert": "#include <assert.h>\nint main(void) { int x = __VERIFIER_nondet_int(); assert(x > 0); if (!x) reach_error(); }",
    "pure operands": "int g = 2; int f(int a) { int b = a; b += g; return b; }"
    "int main(void) { if (f(1) + f(2) != 7) reach_error(); }",
    "packed": "struct __attribute__((packed)) s { char c; int i; }; int main(void) { if (sizeof(struct s) != 5) reach_error(); }",
    "old style": "int f(a, b) int a; char *b; { return a; } int main() { if (f(1, (char *)0) != 1) reach_error(); return 0; }",
    "assume": "void __VERIFIER_assume(int); int main(void) { int x = __VERIFIER_nondet_int(); __VERIFIER_assume(x > 3);"
    "if (x < 2) reach_error(); }",
}
INDUCTIVE = {
    "scalar": "int main(void) { int x = 0; " + LOOP % "x = 1",
    "reads through a pointer": "int main(void) { int x = 0, y = 3, *p = &y; " + LOOP % "x = *p & 7",
    "array": "int a[4]; int main(void) { int x = 0; " + LOOP % "a[x & 3] = 1; x = a[x & 3]",
    "write before the loop": "int main(void) { int x = 0, *p = &x; *p = 2; " + LOOP % "x = 1",
    "callee writes a global": "int x; void f(void) { x = 1; } int main(void) { " + LOOP % "f()",
}


@pytest.mark.parametrize("name", FAILING)
def test_a_hidden_failure_is_found_and_never_proved_away(program, name):
    result = verijury.verify(program(FAILING[name]), strategy="ensemble")
    assert result.confirmed
    assert result.overruled == ()


@pytest.mark.parametrize("name", FAILING_LATE)
def test_the_inductive_step_is_left_out(program, name):
    commands = []
    result = verijury.verify(program(FAILING_LATE[name]), use="esbmc-kind", cpu_time=1.5, observer=commands.append)
    assert result.verdict is not Verdict.TRUE
    assert any("--incremental-bmc" in getattr(event, "argv", ()) for event in commands)


@pytest.mark.parametrize("name", SAFE)
def test_a_good_proof_survives(program, name):
    result = verijury.verify(program(SAFE[name]), property="unreach-call", use=PROVERS, strategy="ensemble")
    assert [(run.verifier, run.detail) for run in result.runs if not run.proof] == []


@pytest.mark.parametrize("name", INDUCTIVE)
def test_a_good_induction_survives(program, name):
    assert "k-induction" in verijury.verify(program(INDUCTIVE[name]), use="esbmc-kind").runs[0].proof.method


@pytest.mark.parametrize("verifier", PROVERS)
@pytest.mark.parametrize("call", ["ext(&x)", "void (*p)(const int *) = ext; p(&x)"])
def test_a_bodyless_function_needs_the_users_word(program, verifier, call):
    path = program(f"void ext(const int *); int g; int main(void) {{ int x = 0; {call}; if (g) reach_error(); }}")
    refused = verijury.verify(path, use=verifier)
    assert refused.runs[0].reason is Reason.GUARD
    assert "link the file that defines it" in refused.advice[0]
    assumed = verijury.verify(path, use=verifier, assume_harmless=True)
    assert any(line.startswith("ext:") for line in assumed.runs[0].proof.assumptions)


@pytest.mark.parametrize("name", ["atexit", "signal", "longjmp", "callback", "library writes", "printf writes"])
def test_what_is_known_to_do_harm_is_never_assumed_harmless(program, name):
    result = verijury.verify(program(FAILING[name]), use=PROVERS, strategy="ensemble", assume_harmless=True)
    assert result.saying(Verdict.TRUE) == ()


@pytest.mark.parametrize("verifier", PROVERS)
@pytest.mark.parametrize("kind", ["struct { int a; long long b; }", "struct { char a; struct { double d; } b[1]; }"])
def test_i386_layout_is_never_proved_to_differ(program, verifier, kind):
    path = program(f"_Alignas(8) int z; int main(void) {{ {kind} s; if (sizeof s == 12 + z) reach_error(); }}")
    assert verijury.verify(path, use=verifier, data_model="ILP32").verdict is not Verdict.TRUE


@pytest.mark.parametrize("verifier", PROVERS)
def test_main_may_have_many_arguments(program, verifier):
    path = program("int main(int argc, char **argv) { if (argc > 5 && argv[5] && argv[5][0] == 'x') reach_error(); }")
    assert verijury.verify(path, use=verifier).verdict is not Verdict.TRUE


def test_a_proof_without_an_error_call_says_so(program):
    proof = (
        verijury.verify(program("int main(void) { return 0; }", head=""), property="unreach-call")
        .saying(Verdict.TRUE)[0]
        .proof
    )
    assert "the program has none" in proof.assumptions[-1]
