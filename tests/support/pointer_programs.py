"""Random functions with loops, arrays, pointers and strings. Most runs of most of them do not fail."""

import random

HEAD = """#include <assert.h>
#include <stdlib.h>
#include <string.h>
void __VERIFIER_assume(int);
int __VERIFIER_nondet_int(void);
#define ANY __VERIFIER_nondet_int()
struct record { short head; int items[4]; char text[6]; unsigned tail; };
static void *block(size_t size) { void *p = calloc(1, size); __VERIFIER_assume(p != 0); return p; }
"""
_VARIABLES = """int x = ANY, y = 0; unsigned u = 1; signed char c = 0; unsigned n = ANY; __VERIFIER_assume(n < 8);
int a[8] = {3, 1, 4}, *p = a, *h = block(32); char s[12] = "abc", t[12] = "", *q = s;
struct record r = {1, {2}, "z", 5}, o = {0}; union { unsigned word; short halves[2]; unsigned char bytes[4]; } w = {7};
"""
#: The state at the end, of which a test may assert that it is not what a run has shown.
OBSERVED = ["x", "y", "u", "c", "n", "*p", "p == a", "q - s", "r.head", "r.tail", "o.tail", "o.items[1]", "w.word"]
OBSERVED += [f"{array}[{index}]" for array in ("a", "h", "s", "t", "r.items", "r.text") for index in (0, 1, 3)]
_SCALARS = ("x", "y", "u", "c", "r.head", "r.tail", "*p", "*q", "w.word")
_ARRAYS = {"a": 8, "h": 8, "s": 11, "t": 11, "r.items": 4, "r.text": 5, "w.halves": 2, "w.bytes": 4, "((char *) a)": 32}
_NUMBERS = (0, 0, 1, 1, 2, 3, 5, 7, 8, -1, -3, 97, 255, 256)
_STATEMENTS = (
    "p = a + {index8};",
    "p = {condition} ? r.items : &y;",
    "if (p == a) p++;",
    "q = s + {index8};",
    "if (*q) q++;",
    "while (*q) q++;",
    "{{ char *found = strchr(s, {number}); if (found) q = found; }}",
    "{{ int *old = h; h = block(32); h[{index8}] = old[{index8}]; free(old); }}",
    "o = r;",
    "r = {condition} ? o : r;",
    "memset(s + {index4}, {number}, n);",
    "memset(a, {number}, {index8} * 4);",
    "memmove(s + {index4}, s + {index4}, n);",
    "memcpy(h, a + {index4}, n * 2);",
    "memcpy(&r.tail, s + {index8}, 4);",
    "strcpy(t, q);",
    "strncpy(t, s, n);",
    "strncat(t, s, {index4});",
    "y = strlen({text});",
    "y = strnlen({text}, n);",
    "y = !strcmp(s, t);",
    "y = strspn(s, t);",
)


class _Generator:
    def __init__(self, seed: int) -> None:
        self._random = random.Random(seed)
        self._counters: list[str] = []
        self._labels = 0

    def __getitem__(self, name: str) -> str:
        """What a field of one of the `_STATEMENTS` stands for."""
        if name.startswith("index"):
            return self._index(int(name.removeprefix("index")))
        if name == "text":
            return self._random.choice(("s", "t", "q", "r.text"))
        return self._condition() if name == "condition" else self._number()

    def _index(self, length: int) -> str:
        kind = self._random.random()
        if kind < 0.3:
            return str(self._random.randrange(length))
        if kind < 0.5 and self._counters:
            return self._random.choice(self._counters)
        return f"((unsigned) {self._number(depth=0)} % {length})"

    def _place(self) -> str:
        if self._random.random() < 0.55:
            return self._random.choice(_SCALARS)
        array = self._random.choice(list(_ARRAYS))
        return f"{array}[{self._index(_ARRAYS[array])}]"

    def _number(self, depth: int = 1) -> str:
        choice, kind = self._random.choice, self._random.random()
        if kind < 0.25:
            return f"({choice(_NUMBERS)})"
        if kind < 0.45:
            return choice(("n", *self._counters))
        if kind < 0.7 or not depth:
            return self._place()
        if kind < 0.8:
            return f"({self._number(0)} {choice(('/', '%', '>>', '<<', '*'))} {choice((1, 2, 3, 8))})"
        return f"({self._number(0)} {choice('++--&|^')} {self._number(0)})"

    def _condition(self) -> str:
        return f"{self._number(0)} {self._random.choice(('<', '<=', '==', '!=', '>'))} {self._number(0)}"

    def body(self, length: int, depth: int) -> str:
        return " ".join(self._statement(depth) for _ in range(length))

    def _statement(self, depth: int) -> str:
        kind = self._random.random()
        if depth and kind < 0.3:
            return self._loop(depth - 1)
        if depth and kind < 0.4:
            return f"if ({self._condition()}) {{ {self.body(1, depth - 1)} }} else {{ {self.body(1, depth - 1)} }}"
        if depth and kind < 0.45:
            first, second, third = (self.body(1, 0) for _ in range(3))
            return f"switch ({self._number()}) {{ case 0: {first} default: {second} break; case 1: {third} }}"
        if self._counters and kind < 0.52:
            return f"if ({self._condition()}) goto {self._random.choice(('next', 'after'))}_{self._random.choice(self._counters)};"
        if kind < 0.75:
            return self._random.choice(_STATEMENTS).format_map(self)
        return f"{self._place()} {self._random.choice(('=', '=', '+='))} {self._number()};"

    def _loop(self, depth: int) -> str:
        self._labels += 1
        i = f"i{self._labels}"
        bound, step = self._random.choice(("n", "n", "n + 1", "3", "70")), self._random.choice((1, 1, 2))
        self._counters.append(i)
        body = f"{self.body(self._random.randint(1, 3), depth)} next_{i}:;"
        self._counters.pop()
        loop = self._random.choice(
            (
                f"for (; {i} < {bound}; {i} += {step}) {{ {body} }}",
                f"for ({i} = {bound}; {i}-- > 0;) {{ {body} }}",
                f"again_{i}: {body} if (++{i} < {bound}) goto again_{i};",
            )
        )
        return f"{{ unsigned {i} = 0; {loop} after_{i}:; }}"


def function_body(seed: int) -> str:
    """Its two inputs are `x` and `n`, and all its runs end."""
    return _VARIABLES + _Generator(seed).body(4, depth=2) + "\n"
