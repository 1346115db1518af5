"""PVL and Viper, on the real Silicon and Carbon. A program has many methods, as each run of Viper costs a second."""

import json
import os
import re

import jsonschema
import pytest
from support import ROOT, cli, eventually, processes_with
from support.specs import saved

import verijury
from verijury import Reason, Verdict

CLEAR = ROOT / "examples" / "clear.pvl"
LOOP = """domain Tree {
  function depth(t: Tree): Int
  function left(t: Tree): Tree
  function right(t: Tree): Tree
  axiom { forall t: Tree :: depth(t) > depth(left(t)) && depth(t) > depth(right(t)) }
}
method tall(t: Tree) { assert depth(t) > 3 }
"""
CELLS = "context_everywhere a != null; context (\\forall* int i = 0 .. a.length; Perm(a[i], write));"
#: Each is one line. Those that start with `!` must fail, and the others must not.
SEQUENTIAL = r"""
class C { int x; int[] xs; resource P() = Perm(x, 1) ** x > 0; inline resource Q(frac p) = Perm(x, p); }
context Perm(c.x, 1); ensures c.x == \old(c.x) + 1 ** \result == c.x; int next(C c) { c.x++; return c.x; }
context Perm(c.x, 1); requires c.x == 1; void order(C c) { assert c.x == 1; int s = c.x + next(c) * 10; assert s == 21; }
context Perm(c.x, 1); requires c.x == 1; void lazy(C c) { boolean b = false && next(c) > 0; assert c.x == 1; }
!context Perm(c.x, 1); requires c.x == 1; void eager(C c) { boolean b = true && next(c) > 0; assert c.x == 1; }
ensures \result == n + 1; int parameter(int n) { n = n + 1; return n; }
!ensures \result == n; int changed(int n) { n = n + 1; return n; }
ensures \result >= 0; int early(int n) { loop_invariant true; while (n < 0) { return 0; } return n; }
void fractions() { assert 1\2 + 1\2 == write && 1 / 2 == 0 && 7 - 2 - 1 == 4 && -(1 - 3) == 2; }
!void halves() { assert 1\2 == 1\3; }
!ensures Perm(c.x, 1/2 + 1/2); void sum(C c) { }
!frac two() { return 2; }
!void peek(C c) { assert \unfolding c.Q(1\2) \in true; }
requires n >= 0; decreases n; pure int a(int n) = n == 0 ? 0 : a(n - 1);
!void bounds(int n) { frac p = n\2; }
void values() { seq<int> s = 1 :: [2, 3]; assert s.tail[1 -> 5] == [2, 5] && (1 in bag<int>{1, 1}) == 2 && {1} < {1, 2} && Some(1).get == 1; }
requires Perm(c.x, 1); pure int whole(C c) = c.x;
!requires Perm(c.x, 1\2); void partly(C c) { int n = whole(c); }
!void empty(option<int> o) { int n = o.get; }
!void fresh() { int[] a = new int[0]; int[] b = new int[0]; assert a == b; }
void made() { int[][] m = new int[2][3]; m[1][2] = 4; assert m[0][2] == 0 && m[1].length == 3; C c = new C(); assert c.xs == null; }
!requires a != null ** Perm(a[*], write); void past(int[] a) { a[a.length] = 0; }
requires c.P(); void folded(C c) { unfold c.P(); c.x++; fold c.P(); assert \unfolding c.P() \in c.x > 1; }
!requires [1\2]c.P(); void half(C c) { unfold [1\2]c.P(); c.x = 1; }
requires [1\2]c.Q(1\2); ensures Perm(c.x, 1\4); void inlined(C c) { }
given int g; yields int y; ensures y == g + 1; void ghost_() { y = g + 1; }
yields int y; context a != null ** a.length > 1 ** Perm(a[1], 1); ensures y == 1 ** a[y] > \old(a[y]); void raised(int[] a) { a[1]++; y = 1; }
void haunted() { int z; ghost_() given { g = 1 } yields { z = y }; assert z == 2; ghost_() with { g = z; } then { z = y; }; assert z == 3; }
!requires a != null && n <= a.length; requires (\forall* int i = 0 .. n; Perm(a[i], 1\n)); void share(int n, int[] a) { assert n >= 0; }
resource all(int[] a, int n) = a != null ** n <= a.length ** (\forall* int i = 0 .. n; Perm(a[i], write));
!requires a != null; void doubled(int[] a) { fold all(a, 0); fold all(a, 0); unfold [2]all(a, 0); assert false; }
!void other(seq<int> s) { int n = Some(1).getOrElse(s[0]); }
inline resource unused(int n) = true;
!void factor(seq<int> s) { assert [s[0]]unused(1); }
!requires Perm(c.x, 1); void negative(C c) { exhale [-1]Value(c.x); }
pure int T(int bounded) = bounded;
!void argument(seq<int> s) { assert unused(s[0]); }
!requires a != null ** Perm(a[*], 1); void bound(int[] a, seq<int> s) { assert (\forall* int i = 0 .. a.length; (\let int v = s[i]; Perm(a[i], 1))); }
!void large() { assert (\let frac p = 2; p > none); }
requires c.P(); void amount(C c) { unfold [\unfolding unused(1) \in write]c.P(); c.x++; }
pure int clamp(int n) { int low = 0; if (n < low) { return low; } return n; }
ensures (\let int m = clamp(n); m >= 0) && (\exists int k; {: clamp(k) :} == clamp(n)); void pure_(int n) { for (int i = 0 .. 3) { assert i < 3; } }
"""
PARALLEL = rf"""
class C {{ int x; }}
{CELLS} void shift(int[] a) {{ par b (int t = 0 .. a.length) requires Perm(a[t], write); ensures Perm(a[a.length - 1 - t], write); {{ barrier(b) {{ context 0 <= t && t < a.length; requires Perm(a[t], write); ensures Perm(a[a.length - 1 - t], write); }} }} }}
!{CELLS} requires a.length > 1; void race(int[] a) {{ par (int t = 0 .. 2) context Perm(a[0], write); {{ a[0] = t; }} }}
!{CELLS} void neighbour(int[] a) {{ par (int t = 1 .. a.length) context Perm(a[t], write); {{ a[t] = a[t - 1]; }} }}
!{CELLS} void grab(int[] a) {{ par b (int t = 1 .. a.length) context Perm(a[t], write); {{ barrier(b) {{ context 0 < t && t < a.length; ensures Perm(a[t - 1], 1\2); }} }} }}
!context Perm(c.x, 1); void both(C c) {{ parallel {{ par context Perm(c.x, 1); {{ c.x = 1; }} par context Perm(c.x, 1); {{ c.x = 2; }} }} }}
context Perm(c.x, 1) ** c.x >= 0; void count(C c, int n) {{ invariant i(Perm(c.x, 1) ** c.x >= 0) {{ par (int t = 0 .. n) {{ atomic(i) {{ c.x++; }} }} }} }}
!context Perm(c.x, 1); void stale(C c) {{ c.x = 0; invariant i(Perm(c.x, 1\2)) {{ parallel {{ par context Perm(c.x, 1\2); {{ atomic(i) {{ c.x = 1; }} }} par {{ atomic(i) {{ assert c.x == 0; }} }} }} }} }}
!context Perm(c.x, 1); void outside(C c) {{ invariant i(Perm(c.x, 1)) {{ c.x = 1; }} }}
!context Perm(c.x, 1) ** c.x == 0; void unframed(C c) {{ invariant i(c.x == 0) {{ c.x = 1; }} }}
context_everywhere Perm(c.x, 1); void reader(C c) {{ par (int t = 0 .. 2) {{ int y = c.x; }} }}
!context_everywhere Perm(c.x, 1); void keeper(C c) {{ par (int t = 0 .. 2) ensures Perm(c.x, read); {{ }} }}
!void ends(seq<int> s) {{ par (int t = 0 .. |s|, int u = 0 .. s[0]) {{ }} }}
!void beyond(seq<int> s) {{ seq<int> t = s[5 -> 1]; }}
class W {{ int y; requires Perm(y, 1); ensures Perm(y, 1) ** y == 1; run {{ y = 1; }} }}
void forked() {{ W w = new W(); fork w; join w; assert w.y == 1; }}
!void hasty() {{ W w = new W(); fork w; w.y = 2; }}
"""


def failing(result):
    return {failure.location.line for failure in result.counterexample.failures}


@pytest.mark.parametrize(
    ("text", "use"),
    [(SEQUENTIAL, "silicon"), (PARALLEL, "silicon-minimal"), (PARALLEL, "carbon")],
    ids=lambda value: value[:12],
)
def test_just_the_wrong_methods_fail(tmp_path, text, use):
    result = verijury.verify(saved(tmp_path, re.sub("(?m)^!", "", text), "p.pvl"), use=use, time=300)
    assert (result.verdict, result.confirmed) == (Verdict.FALSE, False), result.runs
    assert failing(result) == {number for number, line in enumerate(text.split("\n"), 1) if line.startswith("!")}


def test_the_example_is_proved_and_the_variant_can_be_pinned():
    result = verijury.verify(CLEAR, time=300)
    (run,) = result.runs
    assert (result.verdict, sorted(run.phases)) == (Verdict.TRUE, ["back_end", "front_end"])
    assert "--use silicon --arrays domain --triggers" in run.proof.method
    jsonschema.validate(result.to_json(), json.loads((ROOT / "docs" / "result.schema.json").read_text()))
    assert (
        "--arrays sequence --triggers 1"
        in verijury.verify(CLEAR, arrays="sequence", triggers=1, time=300).runs[0].proof.method
    )


def test_a_failure_names_its_clause_on_its_line(tmp_path):
    text = (
        CLEAR.read_text()
        .replace("at <= a.length;\n  loop", "at < a.length;\n  loop")
        .replace("a[t] = 0", "a[t + 1] = 0")
    )
    (tmp_path / "a b.pvl").write_bytes(f"/* K\xf6ln */ {text}".replace("\n", "\r\n").encode("latin-1"))
    found = verijury.verify(tmp_path / "a b.pvl", use="silicon", time=300).counterexample.failures
    assert [(failure.location.line, failure.message) for failure in found] == [
        (10, "in `a[t + 1] = 0`, the index may be out of bounds"),
        (21, "on entry, the loop invariant `at < a.length` may not hold"),
    ]


def test_a_fork_or_join_out_of_turn_says_so(tmp_path):
    text = (
        "class W { run { } }\nvoid twice() { W w = new W(); fork w; fork w; }\nvoid early() { W w = new W(); join w; }"
    )
    found = verijury.verify(saved(tmp_path, text, "p.pvl"), use="silicon", time=300).counterexample.failures
    assert [(failure.location.line, failure.message.partition(", ")[2]) for failure in found] == [
        (2, "the thread may not be idle"),
        (3, "the thread may not be running"),
    ]


def test_an_unsatisfiable_precondition_proves_nothing(tmp_path):
    result = verijury.verify(
        saved(tmp_path, "requires n > 1 && n < 0; ensures false; void m(int n) { }", "p.pvl"), time=300
    )
    assert (result.verdict, {run.reason for run in result.runs}) == (Verdict.UNKNOWN, {Reason.VACUOUS})


def test_a_proof_outweighs_a_failed_proof(tmp_path):
    text = "function f(i: Int): Int\nfunction g(i: Int): Int\nmethod m() requires forall i: Int :: { g(i) } f(i) > 0 && g(i) == g(g(i)) { assert f(1) > 0 }"
    result = verijury.verify(
        saved(tmp_path, text, "p.vpr"), use="silicon,silicon-minimal", strategy="sequence", time=300
    )
    assert [run.verdict.value for run in result.runs] == ["false", "true"]
    assert (result.verdict, result.counterexample) == (Verdict.TRUE, None)


def test_a_matching_loop_is_named_and_its_error_found(tmp_path):
    result = verijury.verify(saved(tmp_path, LOOP, "p.vpr"), time=300)
    assert (result.verdict, failing(result), result.runs[0].verifier) == (Verdict.FALSE, {7}, "silicon-minimal")
    assert result.warnings == (
        "the quantifier on line 5 may loop: the trigger depth(t) matches depth(left(t)) in its own body",
    )
    assert Reason.TIMEOUT in {run.reason for run in result.runs}


def test_silicon_is_kept_from_assuming_that_an_amount_is_positive(tmp_path):
    head = "field f: Int\ndefine all(s, p) (forall r: Ref :: r in s ==> acc(r.f, p))\n"
    body = "method m(s: Set[Ref], p: Perm) requires |s| > 0 ==> p > none requires {} {{ assert p >= none }}"
    written = body.format("forall r: Ref :: r in s ==> acc(r.f, p)")
    assert failing(verijury.verify(saved(tmp_path, "field f: Int\n" + written, "a.vpr"), use="silicon", time=300)) == {
        2
    }
    assert (
        verijury.verify(saved(tmp_path, head + body.format("all(s, p)"), "b.vpr"), use="silicon", time=300)
        .runs[0]
        .reason
        is Reason.GUARD
    )


def test_silicon_is_not_trusted_with_the_heap_in_an_old_subscript(tmp_path):
    text = "class C { int f; } pure int h(int i) = i;\ncontext Perm(c.f, 1); requires c.f == 0; ensures (\\forall int i; \\old(h(i + c.f)) == i + 1); void m(C c) { c.f = 1; }"
    result = verijury.verify(saved(tmp_path, text, "p.pvl"), time=300)
    assert (result.verdict, result.runs[0].reason) == (Verdict.FALSE, Reason.GUARD)


def test_carbon_checks_the_index_of_an_update(tmp_path):
    text = """method outside(s: Seq[Int]) { var t: Seq[Int] := s[5 := 1] }
    method inside(s: Seq[Int]) requires |s| > 5 { assert s[5 := 1][0 := s[1 := 3][1]][0] == 3 }
    method chained(s: Seq[Int]) requires |s| > 5 { var t: Seq[Int] := s[6 := 1][0 := 2] }"""
    assert failing(verijury.verify(saved(tmp_path, text, "p.vpr"), use="carbon", time=300)) == {1, 3}


def test_carbon_is_not_trusted_with_perm_in_unfolding(tmp_path):
    text = "field g: Int\npredicate P(x: Ref) { acc(x.g) }\nmethod m(x: Ref) requires P(x) { assert (unfolding P(x) in perm(x.g)) == none }"
    result = verijury.verify(saved(tmp_path, text, "p.vpr"), time=300)
    assert (result.verdict, result.runs[1].reason) == (Verdict.FALSE, Reason.GUARD)


def test_the_footprint_of_a_wand_cannot_prove_false(tmp_path):
    head = """field f: Ref field g: Int
    define W acc(x.f) && (x.f == y || x.f == z) --* acc(x.f) && (x.f == y ? acc(y.g) : acc(z.g))
    method m(x: Ref, y: Ref, z: Ref) requires acc(x.f) && acc(y.g) && acc(z.g) { package W """
    use = "x.f := perm(y.g) == write ? y : z; apply W; assert false }"
    result = verijury.verify(saved(tmp_path, head + use, "a.vpr"), time=300)
    assert (result.verdict, {run.reason for run in result.runs}) == (Verdict.UNKNOWN, {Reason.GUARD})
    (assumed,) = verijury.verify(saved(tmp_path, head + "}", "b.vpr"), time=300).runs[0].proof.assumptions
    assert "`package`" in assumed


def test_an_inconsistent_measure_is_an_error_in_the_file(tmp_path):
    text = "function f(n: Int): Int\n  ensures f(n) > 0\n{ 1 }"
    with pytest.raises(verijury.InputError, match=r"p\.vpr:2:.*self-reference"):
        verijury.verify(saved(tmp_path, text, "p.vpr"), time=300)


def test_each_way_of_ending_is_its_own(tmp_path, monkeypatch, fake_tool):
    saved(tmp_path, "method helper() { assert false }", "part.vpr")
    path = saved(tmp_path, 'import "part.vpr"\nmethod m() { helper() }', "p.vpr")
    assert verijury.verify(path, use="silicon", time=300).counterexample.location[:2] == (str(tmp_path / "part.vpr"), 1)
    with pytest.raises(verijury.InputError, match=r"bad\.vpr:2:10: undeclared identifier `y`"):
        verijury.verify(saved(tmp_path, "method m() {\n  assert y }", "bad.vpr"), time=300)
    fake_tool("boogie", "cat >/dev/null")
    (run,) = verijury.verify(path, use="carbon", time=300).runs
    assert (run.reason, "Boogie did not finish" in run.detail) == (Reason.CRASH, True)
    monkeypatch.setenv("Z3_EXE", str(tmp_path / "none"))
    assert verijury.verify(path, use="silicon", time=300).runs[0].reason is Reason.MISSING


def test_a_limit_stops_the_jvm_and_nothing_is_left(tmp_path):
    marker = f"marker-{os.getpid()}-{tmp_path.name}"
    done = cli(
        "verify",
        saved(tmp_path, LOOP, "p.vpr"),
        "--use",
        "silicon",
        "--memory",
        "80MB",
        "--json",
        env=os.environ | {"MARK": marker},
    )
    assert (done.returncode, json.loads(done.stdout)["runs"][0]["reason"]) == (3, "out-of-memory")
    assert eventually(lambda: not processes_with(marker))


def test_a_benchmark_and_a_profile_take_contracts(tmp_path):
    verijury.benchmark(
        [CLEAR, saved(tmp_path, "method m() { assert true }", "p.vpr")],
        tmp_path / "r.db",
        use="silicon-t1",
        jobs=1,
        time=300,
    )
    assert [row.verdict for row in verijury.read_results(tmp_path / "r.db").rows] == [Verdict.TRUE] * 2
    assert "pvl.par" in cli("profile", tmp_path / "r.db", "--json").stdout
    assert verijury.features(CLEAR)["viper.forall.permissions"] == 7
