"""Seeded programs with loops, pointers and jumps, over so few inputs that all runs can be made."""

import random
import re
import subprocess

PRELUDE = """void reach_error(void); unsigned char __VERIFIER_nondet_uchar(void);
unsigned char g, ga[20]; struct pair { unsigned char a, b; } gs;
void bump(unsigned char *to, unsigned char by) { *to += by; }
void pass(unsigned char *to) { unsigned char *again = to; bump(again, 1); }
void tick(void) { g += 2; }
unsigned char next(void) { static unsigned char count; return ++count; }
void swap(struct pair *p) { unsigned char t = p->a; p->a = p->b; p->b = t; }
unsigned char down(unsigned char n) { if (!n) return 0; g++; return down(n - 1) + 1; }
"""
#: It runs a program on each of its inputs.
DRIVER = """#include <stdio.h>
#include <sys/wait.h>
#include <unistd.h>
static unsigned char input;
int program(void);
unsigned char __VERIFIER_nondet_uchar(void) { return input; }
void show(int value) { printf("%d\\n", value); fflush(stdout); }
int main(void) {
  for (input = 0; input < 16; input++) { if (!fork()) { program(); _exit(0); } wait(0); }
}"""
PLACES = ["x", "y", "z", "g", "gs.a", "s.a", "s.b", "*p", "a[1]", "a[i % 3]", "ga[i % 20]", "ga[2]", "q[1]"]
VALUES = ["x", "y", "z", "g", "gs.a", "s.a", "s.b", "*p", "a[0]", "a[1]", "ga[2]", "ga[3]", "i", "n"]


class Writer:
    def __init__(self, seed):
        self.random, self.labels = random.Random(seed), 0

    def pick(self, choices):
        return self.random.choice(choices)

    def value(self):
        return self.pick([*VALUES, "1", "2", "3", "next()", f"{self.pick(VALUES)} + {self.pick(VALUES)}"])

    def condition(self):
        return f"{self.pick(VALUES)} {self.pick(['<', '==', '!=', '>'])} {self.pick([*VALUES, '1', '3', '5'])}"

    def statement(self, depth, jumps):
        place, kind = self.pick(PLACES), self.random.randrange(12)
        if kind < 4:
            return f"{{ unsigned char v = {self.value()}; {place} {self.pick(['=', '+=', '-=', '^='])} v; }}"
        if kind < 6:
            calls = [
                f"bump(&{place}, 2)",
                f"pass(&{place})",
                "tick()",
                "swap(&s)",
                "swap(&gs)",
                "bump(p, 1)",
                "z = down(n & 3)",
            ]
            return self.pick([*calls, "pass(q)", f"({place})++", "s = gs"]) + ";"
        if kind == 6:
            return (
                f"{{ unsigned char *r = {self.condition()} ? &{place} : {self.pick(['p', 'q', 'a + 2'])}; *r += 1; }}"
            )
        if kind == 7 and jumps:
            return f"if ({self.condition()}) {self.pick(jumps)};"
        if kind == 8:
            return f"switch ({self.pick(VALUES)} & 3) {{ case 0: {self.block(0, [])} case 1: break; default: {self.block(0, jumps)} }}"
        if kind == 9 and depth:
            return self.loop(depth - 1, [jump for jump in jumps if jump.startswith(("goto", "return"))])
        return f"if ({self.condition()}) {{ ({place})++; }} else --{self.pick(PLACES)};"

    def block(self, depth, jumps):
        return " ".join(self.statement(depth, jumps) for _ in range(self.random.randint(1, 3)))

    def loop(self, depth, jumps):
        """Each has fuel of its own, so that every run ends."""
        self.labels += 1
        n, kind = self.labels, self.random.randrange(6)
        more, jumps = f"f{n}++ < {self.pick(['n', '5', '40'])}", [*jumps, f"goto out{n}"]
        first, second = (self.block(depth, jumps + ["break", "continue"] * (kind < 4)) for _ in range(2))
        loop = [
            f"while ({more}) {{ {first} i++; }}",
            f"for (; {more}; i++) {{ {first} }}",
            f"do {{ {first} }} while ({more});",
            f"if ({self.condition()}) goto in{n}; while ({more}) {{ {first} in{n}: {second} }}",
            f"top{n}: {first} if ({more}) goto top{n};",
            f"goto test{n}; top{n}: {first} test{n}: {second} if ({more}) goto top{n};",
        ][kind]
        return f"{{ unsigned char f{n} = 0;\n{loop}\nout{n}: ; }}"

    def program(self):
        """It has the mark CHECK where a number is to be looked at."""
        target, other = self.pick(["&x", "&y", "&g", "&s.b", "a", "&ga[2]"]), self.pick(["a", "a + 1", "ga + 1"])
        return f"""{PRELUDE}int main(void) {{
unsigned char n = __VERIFIER_nondet_uchar() & 15, x = 0, y = n, z = 1, i = 0, a[3] = {{0, 1, 2}};
struct pair s = {{1, 2}}; unsigned char *p = {target}, *q = {other};
{self.loop(1, ["return 0"])}
CHECK
return 0; }}
"""


def final_values(program, folder):
    """For each of the `VALUES`, all that it can be at the end."""
    text = program.replace("CHECK", "".join(f"show({value});" for value in VALUES)).replace("main(", "program(")
    (folder / "driver.c").write_text(DRIVER)
    (folder / "shown.c").write_text(f"void show(int);\n{text}")
    subprocess.run(["gcc", "-w", "driver.c", "shown.c", "-o", "all"], cwd=folder, check=True)
    numbers = list(
        map(int, re.findall(r"\d+", subprocess.run([folder / "all"], capture_output=True, text=True).stdout))
    )
    return {value: set(numbers[index :: len(VALUES)]) for index, value in enumerate(VALUES)}
