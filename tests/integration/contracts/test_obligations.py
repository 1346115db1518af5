"""What must be shown before a proof by Silicon or Carbon counts. A program has many cases, as each run costs a second."""

import re

import pytest
from support.specs import saved

import verijury
from verijury import Reason, Verdict
from verijury.contracts import obligations
from verijury.contracts.backend.run import Error, Report
from verijury.core.verdict import Undecided

BACK_ENDS = pytest.mark.parametrize("back_end", ["silicon", "carbon"])
#: In each of these, just the lines that start with `!` must be named.
RECURSIVE_PVL = r"""
class Node { int value; Node next; resource list() = Perm(value, 1) ** Perm(next, 1) ** next?.list();
requires list(); ensures \result > 0; pure int length() = \unfolding list() \in (next == null ? 1 : 1 + next.length());
!requires list(); ensures \result > 0; pure int stuck() = (\unfolding list() \in next == null) ? 1 : 1 + stuck();
}
requires n >= 0; ensures \result > 0; pure int factorial(int n) = n == 0 ? 1 : n * factorial(n - 1);
!requires n >= 0; ensures \result >= 0; pure int endless(int n) = n == 0 ? 0 : n + endless(n);
ensures \result == 42; int answer() { int s = endless(1); return 0; }
"""
TERMINATING_PVL = r"""
pure int total(seq<int> s) = |s| == 0 ? 0 : s.head + total(s.tail);
requires a != null ** Perm(a[*], 1\2) ** 0 <= i ** i <= a.length;
pure int sum(int[] a, int i) = i == a.length ? 0 : a[i] + sum(a, i + 1);
requires n >= 0; pure boolean even(int n) = n == 0 || odd(n - 1);
requires n >= 0; pure boolean odd(int n) = n != 0 && even(n - 1);
requires a != null ** Perm(a[*], 1); void use(int[] a) { assert sum(a, a.length) == 0 && even(0); int t = total([1]); }
"""
RECURSIVE_VIPER = """import <decreases/all.vpr>
import "part.vpr"
field next: Ref
define again(n) hidden(n)
adt List[E] { Nil() Cons(first: E, rest: List[E]) }
function size(l: List[Int]): Int ensures result >= 0 { l.isNil ? 0 : 1 + size(l.rest) }
function ack(m: Int, n: Int): Int requires m >= 0 && n >= 0 decreases m, n ensures result >= 0 { m == 0 ? n + 1 : n == 0 ? ack(m - 1, 1) : ack(m - 1, ack(m, n - 1)) }
function unused(n: Int): Int { unused(n) + 1 }
!function hidden(n: Int): Int ensures false { again(n) }
!function ping(n: Int): Int ensures true { pong(n - 1) + 1 } function pong(n: Int): Int { ping(n + 1) }
!function unbounded(n: Int): Int ensures false { unbounded(n - 1) }
!function trusted(n: Int): Int decreases _ ensures result == trusted(n) + 1
!function receiver(n: Int): Ref requires forall r: Ref :: acc(r.next) decreases n ensures true { receiver(n).next }
"""
WANDS = """field size: Int
define positive(q) true --* q.size > 0
method framed(q: Ref) requires acc(q.size) --* acc(q.size) && q.size == old[lhs](q.size) { }
!method keep(q: Ref) requires positive(q) { }
!method given(r: Ref) ensures r.size > 0 --* true
!method nested(s: Ref) { inhale acc(s.size) --* (acc(s.size) --* s.size > 1) }
"""
QUANTIFIED_WAND = """field n: Int
method bump(all: Set[Ref], c: Ref)
  requires c in all && acc(c.n)
  requires forall r: Ref :: r in all && r != c ==> (acc(r.n) --* acc(r.n))
{
  package acc(c.n) --* acc(c.n)
  c.n := 3
  var first: Int := applying (acc(c.n) --* acc(c.n)) in c.n
  c.n := 4
  apply acc(c.n) --* acc(c.n)
  assert c.n == 99
}"""
COUNTDOWN = "function f(n: Int): Int ensures result == 0 { n <= 0 ? 0 : f(n - 1) }"


def run_of(folder, text, back_end="silicon", name="p.vpr"):
    (run,) = verijury.verify(saved(folder, re.sub("(?m)^!", "", text), name), use=back_end, time=300).runs
    return run


def marked(text):
    return {number for number, line in enumerate(text.split("\n"), 1) if line.startswith("!")}


def doubted(run):
    assert (run.verdict, run.reason) == (Verdict.UNKNOWN, Reason.GUARD), run
    return set(map(int, re.findall(r"on line (\d+)(?! of|\d)", run.detail)))


@BACK_ENDS
def test_just_the_endless_functions_of_pvl_lack_a_measure(tmp_path, back_end):
    assert doubted(run_of(tmp_path, RECURSIVE_PVL, back_end, "p.pvl")) == marked(RECURSIVE_PVL)


def test_ordinary_recursion_needs_no_written_measure(tmp_path):
    run = run_of(tmp_path, TERMINATING_PVL, name="p.pvl")
    assert (run.verdict, run.proof and run.proof.assumptions) == (Verdict.TRUE, ()), run


def test_just_the_endless_functions_of_viper_lack_a_measure(tmp_path):
    part = saved(tmp_path, "function imported(n: Int): Int ensures false { imported(n) }", "part.vpr")
    run = run_of(tmp_path, RECURSIVE_VIPER)
    assert doubted(run) == marked(RECURSIVE_VIPER)
    assert f"`imported` on line 1 of {part}" in run.detail


def test_a_function_cannot_recur_through_an_axiom(tmp_path):
    text = """!function f(n: Int): Int { d(n) + 1 }
    domain D { function d(n: Int): Int axiom { forall n: Int :: { d(n) } n > 5 ==> d(n) == f(n) } }
    method m() { var x: Int := f(7); assert false }"""
    assert doubted(run_of(tmp_path, text)) == marked(text)


@pytest.mark.parametrize(
    "given",
    [
        "domain D { function f(n: Int): Int axiom { forall n: Int :: { f(n) } f(n) > f(n) } }",
        "function f(n: Int): Int ensures result > n && result < n",
    ],
    ids=["axiom", "postcondition"],
)
def test_a_contradiction_proves_nothing(tmp_path, given):
    assert run_of(tmp_path, given + "\nmethod m() { assert f(1) == 7 }").reason is Reason.VACUOUS


def test_just_the_unframed_wands_are_doubted(tmp_path):
    assert doubted(run_of(tmp_path, WANDS)) == marked(WANDS)


def test_carbon_cannot_package_an_unframed_wand(tmp_path):
    text = """field size: Int
    method part(q: Ref, p: Perm) requires none < p { package acc(q.size, p) --* acc(q.size, p) }
!   method m(q: Ref) requires acc(q.size) { package acc(q.size) && q.size > 0 --* q.size > 0 }"""
    assert doubted(run_of(tmp_path, text, "carbon")) == marked(text)


def test_a_quantified_wand_is_left_to_carbon(tmp_path):
    run = run_of(tmp_path, QUANTIFIED_WAND)
    assert (run.reason, "quantified wand" in run.detail) == (Reason.GUARD, True)
    assert run_of(tmp_path, QUANTIFIED_WAND, "carbon").verdict is Verdict.FALSE


def test_a_trigger_makes_a_wand_quantified(tmp_path):
    text = QUANTIFIED_WAND.replace(
        "r in all && r != c ==> (acc(r.n) --* acc(r.n))", "{ acc(r.n) --* acc(r.n) } r in all ==> r != null"
    )
    assert run_of(tmp_path, text).verdict is not Verdict.TRUE


def out_of_time(*_):
    raise Undecided(Reason.TIMEOUT, "out of CPU time")


def rejected(*_):
    return Report([Error("parser.error", "no such syntax", None, None)], is_rejected=True)


def unplaced(*_):
    return Report([Error("internal:feature.unsupported", "not supported", None, None)], is_rejected=False)


@pytest.mark.parametrize("ending", [out_of_time, rejected, unplaced])
@pytest.mark.parametrize(
    "text", [COUNTDOWN, "domain D { function d(): Int axiom { d() > 0 } }"], ids=["measure", "axioms"]
)
def test_a_check_that_cannot_run_gives_no_proof(tmp_path, monkeypatch, text, ending):
    monkeypatch.setattr(obligations, "run_viper", ending)
    assert run_of(tmp_path, text).verdict is Verdict.UNKNOWN


@BACK_ENDS
def test_a_solver_that_dies_gives_no_proof(tmp_path, monkeypatch, fake_tool, back_end):
    monkeypatch.setenv("Z3_EXE", str(fake_tool("dying-z3", "exit 0", version="Z3 version 4.8.7")))
    assert run_of(tmp_path, "method m() { assert false }", back_end).reason is Reason.CRASH
