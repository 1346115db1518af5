"""Triggers, imports, and the places in Viper text where a back end is not trusted."""

import itertools

import pytest

import verijury
from verijury.contracts.imports import files_of
from verijury.contracts.viper.amounts import has_unguarded_amount
from verijury.contracts.viper.inference import may_lose_old
from verijury.contracts.viper.introspection import may_see_into_unfolding
from verijury.contracts.viper.triggers import SET_LIMIT, looping, with_triggers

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
