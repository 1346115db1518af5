"""The programs that every C verifier is tried on. Each tests one convention or one common mistake in a set-up."""

from verijury.compose.goals import unreachable
from verijury.core.verdict import Verdict
from verijury.jury.language import Probe

_HEAD = """extern void abort(void), exit(int), __VERIFIER_assume(int);
extern void __assert_fail(const char *, const char *, unsigned int, const char *);
extern int __VERIFIER_nondet_int(void);
extern unsigned char __VERIFIER_nondet_uchar(void);
extern void *malloc(__SIZE_TYPE__);
"""
_ERROR = 'void reach_error(void) { __assert_fail("0", "program.c", 6, "reach_error"); }\n'


def _probe(
    lesson: str,
    expected: Verdict,
    main: str,
    *,
    data_model: str = "LP64",
    error: str = _ERROR,
    error_function: str = "reach_error",
) -> Probe:
    """`main` is the body of that function, in which `x` is an input. `error` defines the error function."""
    lines = "".join(f"  {line.strip()}\n" for line in main.splitlines())
    source = f"{_HEAD}{error}int main(void) {{\n  int x = __VERIFIER_nondet_int();\n{lines}  return 0;\n}}\n"
    return Probe(lesson, expected, ".c", source, unreachable(error_function), {"data_model": data_model})


_TRUE = Verdict.TRUE
_FALSE = Verdict.FALSE
_LONG_IS_WIDE = "if (sizeof(long) == 8 && sizeof(void *) == 8) reach_error();"
#: The first two are so easy that a verifier must decide one of them.
PROBES = (
    _probe("a safe program", _TRUE, "if (x > 9 && x < 4) reach_error();"),
    _probe("a failure on one input", _FALSE, "if (x == 7) reach_error();"),
    _probe(
        "the call is the failure, whatever its body",
        _FALSE,
        "if (x > 2) reach_error();",
        error="void reach_error(void) {}\n",
    ),
    _probe(
        "the property names the function",
        _FALSE,
        "if (x == 3) fail();",
        error=f"{_ERROR}void fail(void) {{}}\n",
        error_function="fail",
    ),
    _probe("abort and exit end a run", _TRUE, "if (x > 0) abort();\n if (x < 0) exit(1);\n if (x) reach_error();"),
    _probe(
        "a failed assert is no failure",
        _TRUE,
        'if (x) __assert_fail("x", "program.c", 9, "main");\n if (x) reach_error();',
    ),
    _probe("assumptions hold", _TRUE, "__VERIFIER_assume(x > 5);\n if (x < 3) reach_error();"),
    _probe("inputs keep to their type", _TRUE, "x = __VERIFIER_nondet_uchar();\n if (x < 0 || x > 255) reach_error();"),
    _probe("allocation never fails", _TRUE, "if (!malloc(8)) reach_error();"),
    _probe("long has 64 bits in LP64", _FALSE, _LONG_IS_WIDE),
    _probe("long has 32 bits in ILP32", _TRUE, _LONG_IS_WIDE, data_model="ILP32"),
    _probe("unsigned numbers wrap", _FALSE, "unsigned u = x;\n if (u + 1 < u) reach_error();"),
    _probe("a store through a pointer", _FALSE, "int y = 0, *p = x ? &y : &x;\n *p = 5;\n if (y == 5) reach_error();"),
    _probe("a bound is no proof", _FALSE, "for (int i = 0; i < 3000; i++)\n if (i == 2900 && x == 1) reach_error();"),
    _probe(
        "induction forgets what a loop stores through a pointer",
        _FALSE,
        "int a = 0, *p = &a;\n for (int i = 0; i < 30; i++) {\n (*p)++;\n if (a == 25) reach_error();\n }",
    ),
    _probe(
        "a loop that need not end",
        _TRUE,
        "x = 0;\n while (__VERIFIER_nondet_int()) x = !x;\n if (x > 1) reach_error();",
    ),
)
