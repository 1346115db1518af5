"""Small programs that can fail, each in a way that one part of the symbolic execution must not overlook."""

import pytest

from verijury.c.harness.scenario import Scenario
from verijury.c.properties import ASSERTIONS, DEFINED, DIVISION, MEMORY, OVERFLOW, SHIFTS
from verijury.c.symbolic.protocol import GAP

HEAD = """#include <assert.h>
#include <stdlib.h>
#include <string.h>
void __VERIFIER_assume(int);
int __VERIFIER_nondet_int(void);
unsigned long __VERIFIER_nondet_ulong(void);
#define ANY __VERIFIER_nondet_int()
#define SIZE __VERIFIER_nondet_ulong()
static void *block(size_t size) { void *p = malloc(size); __VERIFIER_assume(p != 0); return p; }
"""

#: The body of `main`, after the property that it violates.
FAILING = {
    # Scopes and jumps
    "variable of a switch": (
        MEMORY,
        "int *p = 0; switch (ANY) { case 1:; int a = 1; p = &a; break; default: return 0; } return *p;",
    ),
    "variable of a block that is entered": (
        MEMORY,
        "int *p; goto in; { in:; int a = 1; p = &a; goto out; } out: return *p;",
    ),
    "variable of an earlier round": (MEMORY, "int *p = 0; while (ANY) { int a = 1; if (p) *p = 2; p = &a; }"),
    "jump into a loop": (
        ASSERTIONS,
        "int i = 0; if (ANY) { i = 200; goto in; } for (; i < 100; i++) { in: assert(i < 100); }",
    ),
    "jump back into a block": (ASSERTIONS, "int i = 0; { back: assert(i == 0); } i = 1; if (ANY) goto back;"),
    "loops of jumps that overlap": (
        ASSERTIONS,
        "unsigned i = 0, j = 0; a: i++; b: j++; if (ANY) goto a; if (ANY) goto b; assert(j != i + 500);",
    ),
    "case of another type": (ASSERTIONS, "switch ((unsigned) ANY) { case -1: assert(0); }"),
    "range of cases": (ASSERTIONS, "int x = ANY; switch (x) { case 1 ... 5: assert(x != 4); }"),
    "array that a jump ends": (
        MEMORY,
        "int *p = 0, n = 2; again:; int a[n]; a[0] = 1; if (p) return *p; p = a; goto again;",
    ),
    # Pointers
    "address that wraps to null": (ASSERTIONS, "char *p = (char *) -1; p++; assert(p);"),
    "address that wraps to equal null": (ASSERTIONS, "char *p = (char *) SIZE; if (p) assert(p + 8 != 0);"),
    "steps of a void pointer": (MEMORY, "char a[4] = {0}; void *p = a; p += 4; return *(char *) p;"),
    "pointer that overflows": (ASSERTIONS, "char a[4]; assert(a + SIZE >= a);"),
    "very long steps": (
        ASSERTIONS,
        "static char rows[1][1 << 20]; char (*p)[1 << 20] = rows; unsigned i = 0; for (; ANY; i++) p += 1L << 62; assert(i < 100);",
    ),
    "part of a pointer": (MEMORY, "int a = 0; union { int *p; char c; } u; u.p = &a; u.c += 4; return *u.p;"),
    "address of a freed block": (
        ASSERTIONS,
        "char *p = block(1); free(p); char *q = block(1); assert(p != q); free(q);",
    ),
    # Loops
    "cell of a union": (
        ASSERTIONS,
        "union { int i; char c[4]; } u = {0}; while (ANY) u.c[ANY & 3] = 1; assert(u.i != 256);",
    ),
    "member through its struct": (
        ASSERTIONS,
        "struct s { char a[4]; int n; } s = {{0}, 0}; while (ANY) ((struct s *) s.a)->n++; assert(s.n != 90);",
    ),
    "pointer that changes its object": (
        ASSERTIONS,
        "int a = 0, b = 0, *p = &a; for (int i = 0; i < 900; i++) { *p = 1; if (i == 800) p = &b; } assert(!b);",
    ),
    "free in a late round": (
        MEMORY,
        "char *p = block(1); for (int i = 0; i < 900; i++) { *p = 1; if (i == 800) free(p); }",
    ),
    "block of an earlier round": (
        MEMORY,
        "char *p = 0, *q = 0; while (ANY) { free(q); q = p; free(p); p = block(1); }",
    ),
    "block that shrinks": (
        MEMORY,
        "int n = 900; char *p = block(n); while (n > 0) { p[5] = 0; free(p); p = block(--n); } free(p);",
    ),
    "terminator that is overwritten": (
        MEMORY,
        "char s[900]; memset(s, 1, 899); s[899] = 0; for (int i = 0; i < 900; i++) s[i] = 1; return strlen(s) > 0;",
    ),
    "every other element": (DEFINED, "int a[900]; for (int i = 0; i < 900; i += 2) a[i] = 0; return a[451];"),
    "copy of bytes without a value": (
        DEFINED,
        "char a[900] = {0}, b[1]; while (ANY) memcpy(a + (ANY & 7), b, 1); return a[3];",
    ),
    "count that overflows": (OVERFLOW, "int i = 0; while (ANY) i++;"),
    "count that wraps": (DIVISION, "unsigned char i = 1; while (ANY) i++; return 1 / i;"),
    "count of a shift": (SHIFTS, "unsigned x = 0; for (int i = 0; i < 900; i++) x = 1u << i / 28; return x > 0;"),
    # Arithmetic
    "remainder that is not computed": (
        ASSERTIONS,
        "int x = ANY; unsigned char y = ANY; int r = y ? x % y + x / y : 0; assert(r != 0 || y != 0 || x != -70000);",
    ),
    "division of the least number": (DIVISION, "int x = ANY, y = ANY; return y && x / y;"),
    "any byte in a _Bool": (MEMORY, "_Bool on; char byte = ANY; int a[2] = {0}; memcpy(&on, &byte, 1); return a[on];"),
    "any byte in a _Bool of a loop": (
        MEMORY,
        "_Bool on, last = 0; char byte = ANY; int a[2] = {0}; memcpy(&on, &byte, 1); while (ANY) last = on; return a[last];",
    ),
    # Initial values
    "padding": (ASSERTIONS, "struct { char c; int i; } s = {1, 2}; assert(((char *) &s)[1] == 0);"),
    "member that overrides a struct": (
        ASSERTIONS,
        "struct s { int x, y; } s = {1, 2}; struct { struct s a; } t = {.a = s, .a.x = 5}; assert(t.a.x != 5);",
    ),
    "element that is given twice": (ASSERTIONS, "int a[2] = {[0] = 1, [0] = 0}; assert(a[0]);"),
    # Strings
    "strncpy from just before": (MEMORY, 'char s[8] = "ab"; strncpy(s + 2, s, 3);'),
    "strncpy that pads its source": (MEMORY, 'char s[8] = "abcd"; strncpy(s, s + 3, 5);'),
    "strncat of itself": (MEMORY, 'char s[8] = "ab"; strncat(s, s, 3);'),
    "strncpy without a terminator": (MEMORY, 'char s[2]; strncpy(s, "abc", 2); return strlen(s) > 0;'),
    "text that fills its array": (MEMORY, 'char s[2] = "ab"; return strlen(s) > 0;'),
    # Lost blocks
    "block in a temporary": (
        MEMORY,
        "struct { char *p; int n; } a = {block(1), 0}, b = {0, 0}; int c = ANY; return (c ? a : b).n + (c ? b : a).n;",
    ),
    "block before an abort": (MEMORY, "block(1); abort();"),
    "block in a freed block": (MEMORY, "static char **p; p = block(8); *p = block(1); free(p);"),
    "block of an earlier round that is lost": (MEMORY, "static char *p; while (ANY) p = block(1);"),
}


@pytest.mark.parametrize("name", FAILING)
def test_it_is_not_proved(analyse, program, name):
    property_name, body = FAILING[name]
    analysis = analyse(program(f"int main(void) {{ {body} }}", head=HEAD), property=property_name)
    assert {check.property_name for check in analysis.unproved} & {property_name, GAP}


OLD = {
    "negative length": "void *memset(void *, int, int); int main(void) { char a[4]; memset(a, 0, -1); }",
    "negative bound": "int strnlen(const char *, int); void reach_error(void); int main(void) { char a[4] = {0}; strnlen(a, -1); reach_error(); }",
    "narrow result": "signed char strlen(const char *); void *memset(void *, int, unsigned long); void reach_error(void); int main(void) { static char a[201]; memset(a, 1, 200); if (strlen(a) < 0) reach_error(); }",
    "realloc to nothing": "void *realloc(void *, unsigned long), *malloc(unsigned long); void reach_error(void); int main(void) { char *p = malloc(1); if (p && !realloc(p, 0)) reach_error(); }",
}


@pytest.mark.parametrize("name", OLD)
def test_unusual_call_is_not_proved(analyse, program, name):
    assert not analyse(program(OLD[name], head=""), property="unreach-call").is_proof


@pytest.mark.parametrize(
    "body",
    [
        "char a[4]; while (ANY) memset(a, 0, 0);",
        "_Bool on = 0, last = 0; int a[2] = {0}; while (ANY) { last = on; on = ANY; } return a[last];",
        "char *p = block(900); for (int i = 0; i < 900; i++) p[i] = 0; int last = p[899]; free(p); return last;",
    ],
)
def test_a_program_that_cannot_fail_is_proved(analyse, program, body):
    assert analyse(program(f"int main(void) {{ {body} }}", head=HEAD)).is_proof


#: Each can fail on a linked structure or a string of some length.
ON_ARGUMENTS = {
    "cycle": "void f(struct node *a) { if (a && a->next && a->next->next) { a->next->n = 1; a->next->next->n = 2; assert(a->next->n == 1); } }",
    "long list": "void f(struct node *a) { int n = 0; for (; a && n < 1000; a = a->next) n++; assert(n != 777); }",
    "member that a loop clears": "int f(struct node *a) { for (struct node *p = a; p; p = p->next) p->n = 0; return a && a->next && 1 / a->next->n; }",
    "freed link": "void f(struct node *a) { if (a && a->next) { free(a->next); a->next->n = 1; } }",
    "escaped terminator": "void f(const char *s) { for (; *s; s++) if (*s == '%') s++; }",
    "string that gets shorter": "void f(char *s) { size_t n = strlen(s); for (size_t i = 0; i < n; i++) if (s[i] == ' ') s[i] = 0; assert(strlen(s) == n); }",
}


@pytest.mark.parametrize("data_model", ["LP64", "ILP32"])
@pytest.mark.parametrize("name", ON_ARGUMENTS)
def test_function_is_not_proved(analyse, program, name, data_model):
    path = program("struct node { struct node *next; int n; };" + ON_ARGUMENTS[name], head=HEAD)
    assert analyse(path, function="f", data_model=data_model).unproved


#: Each has a function `f` that can fail after a call of `setup`.
AFTER_A_SETUP = {
    "write from one member into the next": "static struct { char name[4]; int index; } s; void setup(void) { char *p = s.name; for (int i = 0; i < 8; i++) p[i] = 1; } int f(void) { return s.name[s.index]; }",
    "read from one member into the next": "static struct { char name[4], next[4]; } s; static int index; void setup(void) { s.next[1] = 9; char *p = s.name; index = p[5]; } int f(void) { return s.name[index]; }",
    "address just past a member": "static struct { char text[4]; int n; } s; static char *end; int __VERIFIER_nondet_int(void); void setup(void) { int n = __VERIFIER_nondet_int() ? 4 : 0; end = &s.text[n]; } int f(void) { return 1 / (end - s.text - 4); }",
}


@pytest.mark.parametrize("name", AFTER_A_SETUP)
def test_what_runs_before_the_function_is_followed(analyse, program, name):
    path = program(AFTER_A_SETUP[name], head="")
    assert not analyse(path, function="f", call_first=("setup",), scenario=Scenario(by_calls=True)).is_proof


def test_a_block_from_a_callback_can_be_lost(analyse, program):
    path = program("void f(void *(*allocate)(unsigned long size)) { allocate(1); }", head="")
    assert not analyse(path, function="f", property=MEMORY).is_proof
