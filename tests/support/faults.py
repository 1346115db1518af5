"""Small programs with one fault each, by property, and programs that come close to one."""

HEAD = """#include <assert.h>
#include <ctype.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
int nondet_int(void); unsigned nondet_uint(void); long nondet_long(void); short nondet_short(void);
"""
THREADS = "#include <pthread.h>\npthread_mutex_t m = PTHREAD_MUTEX_INITIALIZER; int g, h, a[4], *p = &g; struct { int x; } s;\n"


def main(body, before=""):
    """`x` and `y` are any ints. Only a prover finds the `k` at which the body runs."""
    start = (
        "int x = nondet_int(), y = nondet_int(); unsigned k = nondet_uint(); if (k * 2654435761u != 12345u) return 0;"
    )
    return f"{before}\nint main(void) {{ {start} {body} return 0; }}"


def threads(in_thread, in_main):
    """A program that runs these two statements in two threads."""
    return (
        f"{THREADS}int id(int v) {{ return v; }}\nvoid *t(void *_) {{ {in_thread} return 0; }}\n"
        f"int main(void) {{ pthread_t i; pthread_create(&i, 0, t, 0); {in_main} pthread_join(i, 0); return 0; }}"
    )


RECORD = "struct r { int n; char b[4]; int m[2][2]; char tail[3]; }; struct r *make(void) { struct r *p = calloc(1, sizeof *p); if (!p) abort(); return p; }"
LOCKED = "pthread_mutex_lock(&m); g++; pthread_mutex_unlock(&m);"
FAILING = {
    "no-overflow": {
        "sum": main("return x + y;"),
        "difference": main("long a = nondet_long(); return a - 1 > 0;"),
        "product": main("if (x > 0 && y > 0) return x * y;"),
        "negation": main("return -x;"),
        "quotient": main("if (y) return x / y;"),
        "remainder": main("if (y) return x % y;"),
        "increment": main("x++;"),
        "decrement in a condition": main("if (--x) return 1;"),
        "compound": main("int a[1] = {x}, *p = a; *p += 7;"),
        "compound quotient": main("if (y) x /= y;"),
        "narrow compound": main("short s = nondet_short(); s *= x;"),
        "promoted product": main("unsigned short a = x, b = y; return a * b > 0;"),
        "unused": main("x + y;"),
        "cancelling": main("return x + 1 - 1 == x;"),
        "constant": main("int big = INT_MAX; return big + 1;"),
        "literal": main("return INT_MAX + 1;"),
        "argument": main("f(x + 1);", "void f(int a) {}"),
        "printed": main('printf("%d", x + 1);'),
        "index": main("char a[1]; if (x == INT_MAX) return a[(x + 1) & 0] = 1;"),
        "initialiser": main("struct { int a; } s = {x * 2}; return s.a;"),
        "switch": main("switch (x + 1) { case 1: return 1; }"),
        "times zero": main("return (x + y) * 0;"),
        "abs": main("return abs(x);"),
        "built-in abs": main("return __builtin_abs(x);"),
        "shift": main("if (x > 0) return x << 1;"),
        "late": main("int n = INT_MAX - 30; while (nondet_int()) n++;"),
        "enumeration": main("enum e { A = -1 } v = x; return v + 1;"),
        "handler": main("g = x; atexit(f);", "int g; void f(void) { int t = g + 1; }"),
    },
    "no-division-by-zero": {
        "quotient": main("return 7 / x;"),
        "remainder": main("return k % (unsigned) x;"),
        "compound": main("k /= y;"),
        "of zero": main("return 0 / x;"),
        "by itself": main("return x / x;"),
        "unused": main("7 / x;"),
        "printed": main('printf("%d", 7 / x);'),
        "div": main("return div(7, x).quot;"),
        "truncated": main("if (x) return 7 / (char) x;"),
    },
    "valid-shifts": {
        "too far": main("if (x >= 0) return 1u << x > 0;"),
        "by the width": main("if (x == 32) return k >> x;"),
        "negative distance": main("if (x < 8) return k >> x;"),
        "negative number": main("if (x == -1) return x << 1;"),
        "into the sign": main("unsigned char c = x; return c << 24;"),
        "compound": main("if (x >= 0) k <<= x;"),
        "long distance": main("long n = nondet_long(); if ((int) n == 1) return k << n > 0;"),
        "of zero": main("return 0u << x;"),
    },
    "valid-memsafety": {
        "local array": main("int a[4]; if (x >= 0 && x <= 4) a[x] = 1;"),
        "below": main("int a[4] = {0}; if (x >= -1 && x < 4) return a[x];"),
        "global": main("int *p = a; return p[4];", "int a[4];"),
        "inner dimension": main("int a[2][2] = {0}; if (x == 2) return a[0][x];"),
        "row pointer": main("int a[2][2] = {0}, (*p)[2] = a; if (x == 2) return p[0][x];"),
        "member": main("struct r *p = make(); if (x >= 0 && x <= 4) p->b[x] = 1; free(p);", RECORD),
        "inner dimension of a member": main("struct r *p = make(); if (x == 2) p->m[0][x] = 1; free(p);", RECORD),
        "last member": main("struct r *p = make(); if (x == 3) p->tail[x] = 1; free(p);", RECORD),
        "heap": main("char *p = malloc(4); if (p && x == 4) p[x] = 0; free(p);"),
        "part of an element": main("int *p = malloc(6); if (p) p[1] = 0; free(p);"),
        "no bytes": main("char *p = malloc(0); if (p) *p = 0; free(p);"),
        "failed allocation": main("int *p = malloc(4); *p = 0; free(p);"),
        "failed strdup": main('char *p = strdup("a"); *p = 0; free(p);'),
        "null": main("int *p = x ? &y : 0; return *p;"),
        "unused read": main("volatile int *p = 0; *p;"),
        "uninitialised pointer": main("int *p; *p = 1;"),
        "freed": main("int *p = malloc(4); if (!p) return 0; free(p); return *p;"),
        "reallocated": main("int *p = malloc(4), *q; if (!p || !(q = realloc(p, 8))) abort(); *p = 1; free(q);"),
        "freed twice": main("int *p = malloc(4); free(p); free(p);"),
        "free of a local": main("free(&x);"),
        "free within": main("char *p = malloc(4); if (p) free(p + 1);"),
        "out of scope": main("int *p; { int z = 1; p = &z; } return *p;"),
        "after return": main("f(); return *g;", "int *g; void f(void) { int z = 1; g = &z; }"),
        "literal written": main('char *s = "abc"; s[0] = 1;'),
        "before a literal": main('static const char *s = "abc"; if (x == -1) return s[x];'),
        "before a global": main("int *p = a; if (x == -1) return p[x];", "int a[4];"),
        "parameter after return": main("f(1); return *g;", "int *g; void f(int a) { g = &a; }"),
        "alloca after return": main("return *f();", "char *f(void) { char *p = alloca(1); *p = 0; return p; }"),
        "constant written": main("char *p = strchr(s, 'b'); *p = 0;", 'static const char s[] = "ab";'),
        "literal in a list": main('char a[4] = "x", *p = "abc"; p[0] = a[0];'),
        "overlapping strings": main('char a[8] = " abc"; strcpy(a, a + 1);'),
        "member of a named type": main(
            "struct t s, *p = &s; if (x == 4) p->b[x] = 1;", "typedef char B[4]; struct t { B b; int n; };"
        ),
        "namesake of an open end": main(
            "struct t s, *p = &s; struct u *q = 0; if (x == 4) p->b[x] = 1;",
            "struct t { char b[4]; int n; }; struct u { int n; char b[]; };",
        ),
        "row of a named type": main("R a[2] = {0}, *p = a; if (x == 2) return p[0][x];", "typedef int R[2];"),
        "undefined array": main("return t[x];", "extern int t[];"),
        "reallocated to nothing": main(
            "char *p = malloc(4), *q; if (!p) return 0; q = realloc(p, x & 7); free(q ? q : p);"
        ),
        "constant struct written": main("((struct t *) &c)->a = 0;", "static const struct t { int a; } c = {1};"),
        "address past a member": main(
            "struct r v, *p = &v; if (x >= 0 && x <= 4) { char *e = &p->b[x]; *e = 1; }", RECORD
        ),
        "copy into a member": main('struct r v, *p = &v; if (x >= 0 && x <= 2) memcpy(p->b + x, "abc", 3);', RECORD),
        "string into a member": main('struct r v; strcpy(v.b, "abcd");', RECORD),
        "literal read": main('const char *s = "abc"; return s[4];'),
        "memcpy": main("char a[4], b[8] = {0}; if (x >= 0 && x <= 5) memcpy(a, b, x);"),
        "memcpy source": main("char a[8], b[4] = {0}; memcpy(a, b, 5);"),
        "overlap": main("char a[8] = {0}; memcpy(a, a + 1, 4);"),
        "memset": main("char *p = malloc(4); if (p) memset(p, 0, 5); free(p);"),
        "memmove": main("char a[4] = {0}; memmove(a + 1, a, 4);"),
        "strcpy": main('char a[3]; strcpy(a, "abc");'),
        "strlen": main("char a[2] = {1, 2}; return strlen(a);"),
        "memcmp": main("char a[2] = {1, 2}, b[4] = {0}; return memcmp(a, b, 4);"),
        "printed": main('char a[2] = {1, 2}; printf("%d %s", 1, a);'),
        "puts": main("char a[2] = {1, 2}; puts(a);"),
        "class": main("return isalpha(x);"),
        "variable array": main("if (x > 0 && x < 4) { int a[x]; a[x] = 1; }"),
        "null function": main("void (*f)(void) = 0; f();"),
        "argument": main("int a[2] = {0}; f(a[2]);", "void f(int a) {}"),
        "struct copy": main("struct r *p = malloc(4); if (p) *p = (struct r){0}; free(p);", RECORD),
        "lost": main("void *p = malloc(4); p = 0;"),
        "lost before abort": main("void *p = malloc(4); p = 0; abort();"),
    },
    "valid-memcleanup": {
        "kept": main("g = malloc(4);", "void *g;"),
        "at exit": main("void *p = malloc(4); exit(0);"),
        "one of two": main("void *p = malloc(4), *q = calloc(1, 4); free(p); if (x) free(q);"),
        "failed realloc": main("void *p = malloc(4); p = realloc(p, 8); free(p);"),
        "strdup": main('strdup("a");'),
        "through a pointer": main("void *(*f)(size_t) = malloc; f(4);"),
    },
    "assertions": {
        "assert": main("assert(x != 7);"),
        "cbmc": main('__CPROVER_assume(x > 5); __CPROVER_assert(x > 6, "large");'),
        "never": main("if (x == 7) assert(0);"),
        "reach_error": main("if (x == 7) reach_error();", "void reach_error(void) {}"),
        "errno": main("errno = 0; sqrt(x); assert(!errno);", "#include <errno.h>\n#include <math.h>"),
        "wide condition": main("long n = 1L << 32; __CPROVER_assume(n); assert(x);"),
        "failed allocation": main("void *p = malloc(4); assert(p); free(p);"),
    },
    "termination": {
        "empty": main("if (x == 7) for (;;);"),
        "goto": main("again: if (x == 7) goto again;"),
        "stuck": main("while (x > 0) if (x != 3) x--;"),
        "cycle": main("unsigned char c = 0; while (c != 1) c += 2;"),
        "by choice": main("while (nondet_int()) y = !y;"),
    },
    "no-data-race": {
        "writes": threads("g = 1;", "g = 2;"),
        "read": threads("g = 1;", "h = g;"),
        "condition": threads("g = 1;", "if (g) h = 1;"),
        "argument": threads("g = 1;", "id(g);"),
        "result": threads("g = id(1);", "int l = g;"),
        "returned": threads("g++;", "return g;"),
        "loop": threads("g = 1;", "for (int n = 0; n < g; n++);"),
        "switch": threads("g = 1;", "switch (g) { case 1: break; }"),
        "asserted": threads("g = 1;", "assert(g < 5);"),
        "waiting": threads("g = 1;", "while (!g);"),
        "half locked": threads(LOCKED, "g++;"),
        "pointer": threads("*p = 1;", "g = 2;"),
        "element": threads("a[1] = 1;", "a[1] = 2;"),
        "member": threads("s.x = 1;", "s.x = 2;"),
    },
}
HOLDING = {
    "no-overflow": {
        "guarded": main("if (x < 100 && x > -100) return x * x;"),
        "unsigned and conversions": main("char c = x; c = c + 200; return (int) (k + k) > (short) y;"),
    },
    "no-division-by-zero": {"guarded": main("double d = 1.0 / x; return y > 0 ? x % y : 0;")},
    "valid-shifts": {"masked": main("return (k << (x & 31)) + (y >> 3) > 0;")},
    "valid-memsafety": {
        "members": main("struct r *p = make(); char *e = &p->b[4]; p->b[x & 3] = p->m[1][y & 1]; free(p);", RECORD),
        "longer than declared": main(
            "struct v *p = malloc(8); if (p) p->b[5] = 1; free(p);", "struct v { char n, b[1]; };"
        ),
        "strings": main('char a[4]; strcpy(a, "abc"); puts(a); return strlen(a) + isdigit(a[0]);'),
        "errno": main("int *p = malloc(4); if (p || !errno) *p = 1; free(p);", "#include <errno.h>"),
        "end of the rows": main("struct r v, *p = &v; int *end = p->m[2];", RECORD),
        "address of a parameter": main("return f(x);", "int f(int a) { int *p = &a; return *p > 0; }"),
        "copies into a member": main(
            'struct r v, *p = &v; memcpy(&p->b[x & 1], "abc", 3); strcpy(v.b, "abc"); memset(v.m, 0, 16);', RECORD
        ),
        "local": main("int a[4] = {0}; return a[x & 3];"),
    },
    "valid-memcleanup": {"freed": main("void *p = malloc(4), *q = realloc(p, 8); free(q ? q : p);")},
    "assertions": {"assumed": main('__CPROVER_assume(x > 5); __CPROVER_assert(x > 4, "large"); if (x < 0) assert(0);')},
    "termination": {"bounded": main("for (int n = 0; n < 10; n++) if (n == x) break;")},
    "no-data-race": {"locked": threads(LOCKED, LOCKED), "own variables": threads("g = 1;", "h = 2;")},
}
