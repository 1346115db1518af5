"""The front end for PVL."""

import random
import re
from pathlib import Path

import pytest
from support import ROOT, cli

import verijury
from verijury.contracts.language import task_of
from verijury.contracts.task import Encoding

CLEAR = ROOT / "examples" / "clear.pvl"
PAR = "void m(int n, int[] a) { int shared = 0; %s }"


def viper(text, **encoding):
    return task_of(text, Path("p.pvl")).listing(Encoding(**encoding)).text


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("void m(int count) {\n  assert cuont > 0; }", "2:10: 'cuont' is not declared; the nearest is 'count'"),
        ("void m() { assert 1 == true; }", "1:24: expected int, but this is boolean"),
        ("class C { int x; requires Perm(x, 1) && x > 0; void m(); }", "joined by `**`"),
        ("class C { int x; requires x > 0; constructor() { } }", "`this` cannot stand here"),
        ("int f(); pure int g() = f();", "a call of a method, or `new`, cannot stand here"),
        ("requires \\old(n) > 0; void m(int n);", "`\\old` cannot stand here"),
        ("given int g; void f(); void m() { f(); }", "f must be given g"),
        ("void m(seq<int> s) { s[0] = 1; }", "only a variable, a field or an element of an array can be assigned"),
        ("inline resource p() = p(); requires p(); void m();", "is recursive"),
        ("class C { void m() { lock this; } }", "not supported: locks (`lock`)"),
        ("void m() { assert \\sum(1); }", "not supported: `\\sum`"),
        ("int f(); void m() { seq<int> s = [1].removeAt(f()); }", "not supported: a call of a method in an operand"),
        ("class C { int x; void m() { par requires perm(x) == write; { } } }", "`perm`, which belongs"),
        ("void m(int n) { n = 1; assert \\old(n) == 1; }", "a parameter that is assigned"),
        ("decreases; void m() { while (true) { } }", "this loop needs `decreases`"),
        (PAR % "par b (int t = 0 .. n) { label l; barrier(b) { requires \\old[l](a[0]) == t; } }", "in a barrier"),
        ("yields int y; void m() { y = 1; assert \\old(y) == 1; }", "what is yielded cannot stand here"),
        ("void m() { context true; for (int i = 0 .. 2) { } }", "not supported: a contract for the iterations"),
        ("resource p(); requires own:p(); void m();", "not supported: labels on predicates"),
        ("void v(); void m() { boolean b = Some(v()).isEmpty; }", "there are no values of type void"),
        ("void m(int n) { assert \\old[1](n) == n; }", "expected a name"),
        ("void m(int i) { assert (\\forall int i = 0 .. i; false); }", "i cannot stand in its own range"),
        ("void m(int i) { for (int i = 0 .. i) { } }", "i cannot stand in its own range"),
        ("void m() { assert (\\let int a, int b = 1; a == b); }", "expected '='"),
        ("class C { frac p; C f(); void m() { f().p = 2; } }", "in the place that a frac is assigned to"),
        ("class C { int x; inline resource q(rational p) = true; void m() { exhale q(perm(x)); } }", "`perm` in an"),
        ("class option { }", "there is a type option already"),
        ("enum E { A }", "not supported: enumerations (`enum`)"),
        ("void m(int[][] a) { a[0] = a[1]; }", "not supported: assigning a row"),
        (PAR % "par (int t = 0 .. n) { shared = t; }", "shared cannot be assigned in this `par`"),
        (PAR % "par { return; }", "`return` cannot leave `par`"),
        (PAR % "par { goto out; } label out;", "no label out in reach"),
        (PAR % "invariant i(shared == 0) { shared = 1; }", "shared cannot be assigned in this `invariant`"),
        (PAR % "invariant i(true) { atomic(i) { atomic(i) { } } }", "no invariant i that can be opened"),
        (PAR % "par b (int t = 0 .. n) { if (t == 0) { barrier(b) { } } }", "may not all reach equally often"),
        (
            PAR % "par b (int t = 0 .. n) { int u = 0; if (t > 0) u = t; barrier(b) { requires u == t; } }",
            "names u, which may differ",
        ),
        ("void m() { assert " + "(" * 3000 + "true; }", "nested deeper than the limit"),
        ("void m() { assert true" + " && true" * 3000 + "; }", "nest deeper than the limit"),
        ("void m(int none) { assert none == 0; }", "1:12: none is a keyword"),
        ("class C { int write; }", "write is a keyword"),
        ("void m() { assert (\\forall boolean true; true); }", "true is a keyword"),
        ("void m() { int y = 1; { int `y` = 2; assert y == 1; } }", "with and without backticks"),
        (PAR % "par (int n = 0 .. 3, int u = 0 .. n) { }", "n cannot stand in a range of its `par`"),
        (PAR % "par (int n = 0 .. n) { }", "n cannot stand in a range of its `par`"),
        ("void m(frac[] a) { a[a[0] > write ? 1 : 0] = 2; }", "a fraction or a function in the place"),
        ("void m(seq<frac> s) { }", "use rational"),
        ("void m() { /* open", "this comment is not closed"),
        ("// nothing", "the file declares nothing"),
    ],
    ids=lambda value: value[:24],
)
def test_what_cannot_be_verified_is_refused_with_its_place(text, message):
    with pytest.raises(verijury.InputError) as caught:
        viper(text)
    assert (message in str(caught.value), bool(caught.value.column)) == (True, True), caught.value


def test_damaged_text_is_refused_or_translated():
    dice, text, refused = random.Random(2), CLEAR.read_text(), 0
    words = re.findall(r"\s+|\\?\w+|.", text)
    for _ in range(400):
        changed = list(words)
        changed[dice.randrange(len(words))] = dice.choice(
            [*words, "null", "None", "read", "[]", "\\old(a)", "new int[1]", "**"]
        )
        try:
            viper("".join(changed), triggers=dice.choice(["0", "3", "minimal"]))
        except verijury.InputError:
            refused += 1
    assert 150 < refused < 400


def test_the_2019_syntax_gives_the_same_viper():
    new = "class C { int x; context_everywhere Perm(x, 1\\2); pure int f(seq<int> s) = s.head; constructor(int n) { } }"
    old = "class C { int x; invariant Perm(x, 1/2); int f(seq<int> s) = head(s); C(int n) { } }"
    assert viper(old) == viper(new)


def test_names_stay_apart_from_vipers_and_each_other():
    text = viper(
        "pure int cell(int result) = result; void forall(int cell, int[] old, int d\xe9j\xe0) { int deja = cell(cell); }"
    )
    assert "method forall_2(cell_3: Int, old_2: Array, deja: Int)" in text
    assert "var deja_2: Int := cell_2(cell_3)" in text


@pytest.mark.parametrize("seed", range(30))
def test_a_quantifier_over_a_linear_subscript_keeps_its_cells(seed):
    dice = random.Random(seed)
    slope, shift, low, high = dice.choice((-3, -1, 1, 2)), dice.randint(-4, 4), dice.randint(0, 3), dice.randint(0, 12)
    text = viper(
        f"requires (\\forall* int i; {low} <= i && i < {high}; Perm(a[{shift} + {abs(slope)} * {'-' * (slope < 0)}i], 1)); void m(int[] a);"
    )
    cells = []
    for name, guard, index in re.findall(
        r"requires (?:\(forall (\w+): Int :: )?(.*) ==> acc\(cell\(a, (.*)\)\._Int", text
    ):
        for value in range(-60, 60) if name else [0]:
            python = [part.replace("&&", "and").replace("\\", "//") for part in (guard, index)]
            cells += [eval(python[1], {name: value})] if eval(python[0], {name: value}) else []
    assert sorted(cells) == sorted(shift + slope * i for i in range(low, high))


def test_the_viper_is_printed_for_each_encoding():
    assert "first(loc(a, i)) == a" in cli("verify", CLEAR, "--print-viper").stdout
    assert (
        "{ cells(a)[i] }"
        in cli("verify", CLEAR, "--print-viper", "--arrays", "sequence", "--triggers", "minimal").stdout
    )


@pytest.mark.parametrize(("body", "count"), [("", 0), ("while (true) { }", 1), ("m(n);", 1)])
def test_a_measure_of_a_loop_says_nothing_of_its_body(body, count):
    text = f"void m(int n) {{ decreases n; while (n > 0) {{ {body} n--; }} }}"
    assert task_of(text, Path("p.pvl")).program.assumptions == ("the body of each loop with `decreases` ends",) * count
