"""Terms mean what GCC reads, in print and in core C, and are defined just where C defines them."""

import json
import random
import subprocess

import pytest
from support.cutting import opened

from verijury.c.evidence.claims import Located, read_claims
from verijury.c.evidence.locations import spots_of
from verijury.c.evidence.witness import Assertion
from verijury.c.frontend import tree
from verijury.c.frontend.printer import Printer
from verijury.c.frontend.types import Integer
from verijury.c.invariants.candidates import term_at
from verijury.c.invariants.definedness import defined
from verijury.c.invariants.rewriting import Rewriting
from verijury.c.invariants.terms.constructors import ONE, cast
from verijury.c.invariants.terms.exchange import encoded
from verijury.c.invariants.terms.expression import Conditional, Number, Read
from verijury.c.invariants.terms.printing import printed
from verijury.c.invariants.terms.types import UNSIGNED_LONG_LONG
from verijury.c.invariants.terms.values import value_of

TYPES = {"c": "char", "h": "unsigned short", "i": "int", "u": "unsigned", "l": "long", "q": "T", "b": "_Bool"}
START = "typedef unsigned long long T; enum { E = 3 };\n"
SHOW = 'int printf(const char *, ...); void show(unsigned long value) { printf("%lu ", value); }\n'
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


def claimed(path, texts):
    """At the program's first loop."""
    with opened(path) as (task, context):
        spot = next(spot for spot in spots_of(task, context) if spot.is_in_a_loop_head)
        return read_claims(task, [Located(Assertion(True, "", 1, None, text), spot) for text in texts], context)


def output(folder, text):
    """Under a sanitizer that stops at undefined behaviour."""
    (folder / "all.c").write_text(text)
    subprocess.run(["gcc", "-w", "-fsanitize=undefined", "-fno-sanitize-recover=all", "all.c"], cwd=folder, check=True)
    ran = subprocess.run([folder / "a.out"], capture_output=True, text=True)
    assert ran.stderr == ""
    return ran.stdout.split()


def in_core_c(plan, rows):
    """A program that shows each term where its condition holds, and else 1."""
    code = Rewriting(plan.unit)
    for known, condition, term in rows:
        setting = [
            tree.Store(-1, code.expression(place), code.expression(Number(known[place], place.type))) for place in known
        ]
        shown = Conditional(condition, term, ONE, UNSIGNED_LONG_LONG)
        code.insert_at(plan.cuts[0], [*setting, code.call_statement("show", code.converted(shown, Integer(64, False)))])
    code.insert_at(plan.cuts[0], [tree.Return(-1, tree.Constant(Integer(32, True), 0))])
    lines = Printer(code.finish(), (), is_for_reading=True).lines()
    return SHOW + "\n".join(line for line, _ in lines)


@pytest.mark.parametrize("seed", range(4))
def test_expressions_agree_with_gcc(program, tmp_path, seed):
    rng = random.Random(seed)
    declared = "".join(f"{kind} {name}; " for name, kind in TYPES.items())
    texts = [expression(rng, 3) for _ in range(200)]
    path = program(f"{START}int main(void) {{ T t = E; {declared} while (t) t--; }}")
    claims = claimed(path, [f"(T) ({text}) == t" for text in texts])
    plan, lines, rows, expected = claims.attempt.plan, [], [], []
    for text, (_, candidate) in zip(texts, claims.candidates, strict=True):
        term, condition = (
            cast(UNSIGNED_LONG_LONG, candidate.condition.left),
            defined(candidate.condition, plan, candidate.cut),
        )
        known = {
            Read(variable): variable.type.wrapped(rng.choice(EDGES))
            for variable in plan.unit.variables
            if variable.name in TYPES
        }
        setting = "".join(f"{place.variable.name} = {value % 2**64}ULL; " for place, value in known.items())
        lines += [
            f"{setting} show({printed(condition)} ? {spelled} : 1);" for spelled in (f"(T) ({text})", printed(term))
        ]
        rows.append((known, condition, term_at(plan, candidate.cut, json.loads(json.dumps(encoded(term))))))
        expected.append(str(value_of(term, known)) if value_of(condition, known) else "1")
    variables = "".join(f"volatile {kind} {name}; " for name, kind in TYPES.items())
    shown = output(tmp_path, f"{SHOW}{START}int main(void) {{ {variables}\n" + "\n".join(lines) + "}")
    assert shown[::2] == shown[1::2] == output(tmp_path, in_core_c(plan, rows)) == expected
    assert 10 < sum(not value_of(condition, known) for known, condition, _ in rows) < 120


IMPURE = ["x++", "x = 1", "f()", "({ 1; })", "1); f(", "1) + (2", '"a"[0]', "&x", "y", "x; x", "x /* */", "(x, 1)"]
IMPURE += ["(" * 9000, "", "(<% f(); %>)", "x == ')", "s.bits"]


def test_a_candidate_is_one_pure_expression(program):
    path = program("int f(void); struct { int bits : 3; } s; int main(void) { int x = f(); while (x) x--; }")
    claims = claimed(path, [*IMPURE, "x > -1"])
    assert [printed(candidate.condition) for _, candidate in claims.candidates] == ["x > -1"]
    assert claims.obstacle.endswith("as it has a side effect or a call")
