"""The front end for PVL, and the triggers. Nothing here needs a JVM."""

import itertools
import random
import re
from pathlib import Path

import pytest
from support import ROOT, cli

import verijury
from verijury.contracts.imports import files_of
from verijury.contracts.language import task_of
from verijury.contracts.task import Encoding
from verijury.contracts.viper.amounts import has_unguarded_amount
from verijury.contracts.viper.inference import may_lose_old
from verijury.contracts.viper.introspection import may_see_into_unfolding
from verijury.contracts.viper.triggers import SET_LIMIT, looping, with_triggers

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


HALF = "method m(s: Seq[Int]) requires forall i: Int :: 0 <= i < |s| ==> s[i] == s[2 * // twice\n i]\n"


@pytest.mark.parametrize(
    ("level", "expected"),
    [
        ("0", "forall i: Int :: 0 <= i"),
        ("1", "forall i: Int :: { s[i] } 0 <= i"),
        ("2", "forall i: Int, at_1: Int :: at_1 == 2 * i ==> (0 <= i < |s| ==> s[i] == s[at_1\n])"),
        ("3", "forall i: Int, at_1: Int :: { s[i], s[at_1 ] } at_1 == 2 * i ==>"),
        ("minimal", "forall i: Int, at_1: Int :: { s[i], s[at_1 ] } at_1"),
    ],
)
def test_each_level_of_triggers(level, expected):
    text = with_triggers(HALF, level)
    assert (expected in text, text.count("\n"), any(looping(text))) == (True, 2, level in "01")


def test_triggers_follow_vipers_rules_and_are_capped():
    head = "function f(x: Int): Int\ndefine M(x) (forall k: Int :: f(k + x) > 0)\nmethod m() requires "
    text = with_triggers(
        head + "forall i: Int :: (let j == (i) in f(j) > old(f(i))) && (exists k: Int :: f(k + i) > f(i + 1))", "3"
    )
    assert text.startswith(head + "forall i: Int :: { old(f(i)) } (let")
    many = "".join(f"function g{n}(x: Int): Int\n" for n in range(40)) + "method m() requires forall i: Int :: "
    assert with_triggers(many + " && ".join(f"g{n}(i) > 0" for n in range(40)), "1").count("{") == SET_LIMIT
    imported = 'import "macros.vpr"\nfunction f(x: Int): Int\nmethod m() requires forall i: Int :: old(f(i + N)) > 0'
    assert with_triggers(imported, "2") == imported
    own = "function f(x: Int): Int\nmethod m() requires forall i: Int :: { f(i) } f(i) > 0"
    assert all(with_triggers(own, level) == own for level in itertools.chain("0123", ["minimal"]))


@pytest.mark.parametrize(
    ("body", "is_risky"),
    [
        ("old(f(i + x.g)) == i", True),
        ("f(i + x.g) == old(i + x.g)", True),
        ("f(i - x.g) == old[l](i)", True),
        ("let y == (x.g) in f(i + y) == old(i)", True),
        ("let y == (i + x.g) in f(y) == old(i)", True),
        ("f(SHIFT(i)) == old(i)", True),
        ("f(i + x.g) == EARLIER(i)", True),
        ("f(i + x.g) == WAS", True),
        ("old(f(AT)) == i", True),
        ("old(|[0..i + x.g)|) == i", True),
        ("f(i + x.g) == old(x.g)", False),
        ("f(i + 1) == old(f(i)) + x.g", False),
        ("{ f(i) } f(i + x.g) == old(i)", False),
    ],
)
def test_where_silicon_may_read_a_subscript_in_the_wrong_state(body, is_risky):
    head = "function f(i: Int): Int\ndefine SHIFT(k) (k + x.g)\ndefine OLD(k) old(k)\ndefine EARLIER(k) OLD(k)\n"
    head += "define WAS old(i)\ndefine AT (i + x.g)\n"
    assert may_lose_old(f"{head}method m(x: Ref) ensures forall i: Int :: {body}") is is_risky


@pytest.mark.parametrize(
    "text",
    [
        "define ALL (d) forall i: Int :: f(i + x.g) == old(i) + d",
        '@doc("of\n/usr/*") method m() ensures forall i: Int :: f(i + x.g) == old(i)',
        "define OLD(k) old(k)\ndefine ALL (forall i: Int :: f(i + x.g) == OLD(i))",
        "define ALL(v, b) forall v: Int :: b\nmethod m() ensures ALL(i, f(i + x.g) == old(i))",
        "method m() ensures forall i: Int :: |domain(Map[Int, Int]())| == 0 ==> f(i + x.g) == old(i)",
        "function h(m: Map[Int, Int]): Int requires 1 in domain(m) && acc(x.g)\n"
        "method m() ensures forall i: Int :: f(i + h(m)) == old(i)",
    ],
)
def test_macros_and_maps_do_not_hide_such_a_subscript(text):
    assert may_lose_old(f"function f(i: Int): Int\n{text}")


@pytest.mark.parametrize(
    ("body", "may"),
    [
        ("assert unfolding P(x) in f(x) > 0 && perm(x.g) == none", True),
        ("assert unfolding P(x) in HELD", True),
        ("assert INSIDE(forperm r: Ref [r.g] :: false)", True),
        ("assert (unfolding P(x) in x.g > 0) && perm(x.g) == none", False),
        ("assert unfolding P(x) in x.g > 0 assert HELD", False),
    ],
)
def test_where_carbon_may_miss_what_is_unfolded(body, may):
    head = "define HELD (perm(x.g) > none)\ndefine INSIDE(e) (unfolding P(x) in e)\n"
    assert may_see_into_unfolding(f"{head}method m(x: Ref) {{ {body} }}") is may


@pytest.mark.parametrize(
    ("imported", "text"),
    [
        ("", "define when(c, b) (c ==> b)\nmethod m() requires forall i: Int :: when(i < n, acc(a[i].f, %s))"),
        ("define when(c, b) (c ==> b)", "method m() requires forall i: Int :: when(i < n, acc(a[i].f, %s))"),
        ("method m() requires forall i: Int :: i < n ==> OWN(i)", "define OWN(k) acc(a[k].f, %s)"),
        ("", "define ALL (n) forall i: Int :: i < n ==> acc(a[i].f, %s)"),
        ("", "method m() requires forall i: Int :: i in domain(Map[Int, Int]()) ==> acc(a[i].f, %s)"),
        ("predicate P() { forall i: Int :: i < n ==> acc(a[i].f) }", "method m() { unfold acc(P(), %s) }"),
    ],
)
def test_where_an_amount_cannot_be_guarded(imported, text):
    text += "\nmethod other() requires acc(x.f, p)"
    assert [has_unguarded_amount(text % amount, imported) for amount in ("write / n", "1/2")] == [True, False]


def test_only_viper_can_be_imported(tmp_path):
    (tmp_path / "notes.txt").write_text("private")
    (tmp_path / "link.vpr").symlink_to("notes.txt")
    (tmp_path / "p.vpr").write_text('\nimport "link.vpr"')
    with pytest.raises(verijury.InputError, match=r"p\.vpr:2.*only a \.vpr or \.sil file"):
        files_of(tmp_path / "p.vpr")


def test_an_import_is_found_behind_a_comment(tmp_path):
    (tmp_path / "part.vpr").touch()
    (tmp_path / "p.vpr").write_text('import /* a "part" */ // of it\n "part.vpr"')
    assert [file.name for file in files_of(tmp_path / "p.vpr")[0]] == ["p.vpr", "part.vpr"]


@pytest.mark.parametrize(("body", "count"), [("", 0), ("while (true) { }", 1), ("m(n);", 1)])
def test_a_measure_of_a_loop_says_nothing_of_its_body(body, count):
    text = f"void m(int n) {{ decreases n; while (n > 0) {{ {body} n--; }} }}"
    assert task_of(text, Path("p.pvl")).program.assumptions == ("the body of each loop with `decreases` ends",) * count
