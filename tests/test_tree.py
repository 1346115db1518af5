"""Expressions are read as GCC reads them, printed as they were read, and defined just where C defines them."""

import random
import subprocess

import pytest

from verijury.c.analysis.program import Program
from verijury.c.invariants.facts import fact_of
from verijury.c.invariants.flow.unit import Unit
from verijury.c.invariants.plan import Plan
from verijury.c.invariants.terms.expression import Unreadable, read
from verijury.c.invariants.terms.printing import printed
from verijury.c.invariants.terms.values import value_of

TYPES = {"c": "char", "h": "unsigned short", "i": "int", "u": "unsigned", "l": "long", "q": "T", "b": "_Bool"}
START = "typedef unsigned long long T; enum { E = 3 };\n"
OPERATORS = ["+", "-", "*", "/", "%", "&", "|", "^", "<<", ">>", "<", "<=", "==", "!=", ">", "&&", "||"]
LEAVES = [*TYPES, *TYPES, "E", "0", "1", "7", "31", "017", "0x80000000", "2147483648", "5u", "3L", "'a'", r"'\377'"]
LEAVES += ["sizeof(int)", "sizeof(T)", "sizeof(h)", "sizeof(char *)", "(i)", "(u)"]
EDGES = [0, 1, -1, 2, 31, 100, 2**31 - 1, -(2**31), 2**63 - 1, -(2**63), 3037000500]


def expression(rng, depth):
    if not depth:
        return rng.choice(LEAVES)
    left, right, kind = expression(rng, depth - 1), expression(rng, rng.randrange(depth)), rng.randrange(8)
    if kind == 0:
        return f"{rng.choice(['!', '~', '(T)', '(int)', '(char)', '(unsigned)'])}{rng.choice(['', '-', '+'])}({left})"
    if kind == 1:
        return f"({left} ? {right} : {rng.choice(LEAVES)})"
    text = f"{left} {rng.choice(OPERATORS)}{rng.choice(['', ' '])}{right}"
    return f"({text})" if kind < 5 else text


@pytest.mark.parametrize("seed", range(4))
def test_expressions_agree_with_gcc(tmp_path, seed):
    """Each is evaluated where its condition holds, under a sanitizer that stops at undefined behaviour."""
    rng = random.Random(seed)
    declared = "".join(f"{kind} {name}; " for name, kind in TYPES.items())
    unit = Unit(Program(f"{START}int main(void) {{ T t = E; {declared} while (t) t--; }}"), "LP64")
    plan, lines, expected = Plan(unit), [], []
    for _ in range(250):
        text = expression(rng, 3)
        fact = fact_of(plan, plan.cuts[0], f"({text}) == 0 || 1", is_ours=False)
        term = unit.expression(text, plan.cuts[0].at)
        known = {read(v): v.type.wrapped(rng.choice(EDGES)) for v in unit.scopes.variables(plan.cuts[0].at)}
        setting = "".join(f"{place.value.name} = {value % 2**64}ULL; " for place, value in known.items())
        shown = f'printf("%llu %llu\\n", (T) ({text}), (T) ({printed(term)}))'
        lines.append(f'{setting} if ({printed(fact.meaning)}) {shown}; else puts("undefined");')
        expected.append(
            " ".join([str(value_of(term, known) % 2**64)] * 2) if value_of(fact.meaning, known) else "undefined"
        )
    variables = "".join(f"volatile {kind} {name}; " for name, kind in (TYPES | {"t": "T"}).items())
    (tmp_path / "all.c").write_text(
        f"#include <stdio.h>\n{START}int main(void) {{ {variables}\n" + "\n".join(lines) + "}"
    )
    subprocess.run(
        ["gcc", "-w", "-fsanitize=undefined", "-fno-sanitize-recover=all", "all.c"], cwd=tmp_path, check=True
    )
    ran = subprocess.run([tmp_path / "a.out"], capture_output=True, text=True)
    assert (ran.stderr, ran.stdout.splitlines()) == ("", expected)
    assert 10 < expected.count("undefined") < 150


@pytest.mark.parametrize(
    "text",
    ["x++", "x = 1", "f()", "({ 1; })", "1); f(", "1) + (2", '"a"[0]', "&x", "y", "x; x", "x /* */", "(" * 9000, ""],
)
def test_a_fact_is_one_pure_expression(text):
    plan = Plan(Unit(Program("int f(void); int main(void) { int x = f(); while (x) x--; }"), "LP64"))
    with pytest.raises(Unreadable):
        fact_of(plan, plan.cuts[0], text, is_ours=False)
