"""The operators, on actors that are plain functions."""

import json
import threading
import time

import pytest
from hypothesis import given
from hypothesis import strategies as st

import verijury as vj
from verijury import Answer, CompositionError, Function, Verdict
from verijury.compose.artifacts import Predicates, TestGoals
from verijury.compose.fixed_point import FixedPoint


def step(name, source, target, function=abs, kind=int):
    return Function(name, {source: int}, {target: kind}, lambda artifacts: {target: function(artifacts[source])})


def says(verdict, name="says"):
    return vj.Named(name, vj.Setter("verdict", Answer(verdict)))


class Probe(vj.Actor):
    """Reports its budget, or with `waits`, runs until it is stopped and reports why."""

    def __init__(self, waits=False):
        self.name, self.inputs, self.outputs, self.waits = "probe", {}, {"verdict": Answer, "cpu": float}, waits

    def act(self, artifacts, context):
        while self.waits and not context.budget.stop():
            time.sleep(0.005)
        why = context.budget.stop()
        return {"verdict": Answer(Verdict.UNKNOWN, why and why.reason), "cpu": float(context.budget.cpu_left)}


def test_parallel_runs_its_members_at_once():
    meeting = threading.Barrier(2, timeout=30)

    def meet(x):
        meeting.wait()
        return x

    actor = vj.Parallel(step("a", "x", "y", meet), step("b", "x", "z", lambda x: -meet(x)))
    assert dict(vj.execute(actor, {"x": 2})) == {"y": 2, "z": -2}


@pytest.mark.parametrize(
    ("build", "message"),
    [
        (lambda: vj.Parallel(step("a", "x", "y"), step("b", "x", "y")), "a and b both give 'y'"),
        (
            lambda: vj.Ite(bool, step("a", "x", "y"), step("b", "x", "y", str, str)),
            "a gives 'y' as int, but b gives str",
        ),
        (lambda: vj.Repeat(bool, step("a", "x", "y")), r"a gives \['y'\] and needs \['x'\]"),
        (lambda: vj.Repeat(bool, step("a", "x", "x", str, str)), "a gives 'x' as str, but a needs int"),
        (lambda: vj.Portfolio(step("a", "x", "y")), r"success condition needs 'verdict', but a gives \['y'\]"),
        (
            lambda: vj.Portfolio(step("a", "x", "verdict")),
            "a gives 'verdict' as int, but the success condition needs Answer",
        ),
        (
            lambda: vj.Parallel(step("a", "program", "y"), vj.verifier("cbmc")),
            "a needs 'program' as int, but cbmc needs Program",
        ),
        (
            lambda: vj.Sequence(vj.verifier("cbmc"), vj.Rename({"witness": "program"}), vj.verifier("eva")),
            "cbmc gives 'program' as Witness, but eva needs Program",
        ),
        (lambda: vj.Sequence("cbmc"), r"write verifier\('cbmc'\)"),
        (lambda: vj.Sequence(), "at least one actor"),
        (lambda: vj.Ite(True, says(Verdict.TRUE)), "a condition is a function"),
        (lambda: vj.Limit(Probe(), share=2), "at most 1"),
        (lambda: vj.Joiner(Answer, ["a", "b"], "c"), "cannot be joined"),
        (lambda: vj.Comparator(vj.Witness, ["a", "b"], "c"), "cannot be compared"),
        (lambda: vj.verifier("eva", varying=["bound"]), "parameters of eva"),
    ],
)
def test_a_mismatch_is_reported_when_it_is_built(build, message):
    with pytest.raises(CompositionError, match=message):
        build()


def test_what_is_given_and_made_is_checked():
    with pytest.raises(CompositionError, match="a needs 'x' as int, but was given 'w'"):
        vj.execute(step("a", "x", "y"), {"w": 1})
    with pytest.raises(CompositionError, match="a promises 'y' as int, but gave str"):
        vj.execute(step("a", "x", "y", str), {"x": 1})


def test_nesting_and_size_have_limits():
    actor = step("a", "x", "x")
    for _ in range(100):
        actor = vj.Sequence(actor)
    assert vj.execute(actor, {"x": -1})["x"] == 1
    with pytest.raises(CompositionError, match="deeper than the limit of 100"):
        vj.Ite(bool, actor)
    actor = step("a", "x", "x")
    for _ in range(15):
        actor = vj.Sequence(actor, actor)
    with pytest.raises(CompositionError, match="limit of 100,000 actors"):
        vj.Sequence(actor, actor)


def test_repeat_feeds_outputs_back():
    assert vj.execute(vj.Repeat(lambda a: a["x"] > 100, step("a", "x", "x", lambda x: 2 * x)), {"x": 3})["x"] == 192


@pytest.mark.parametrize(("rounds", "reason"), [(3, vj.Reason.INCONCLUSIVE), (None, vj.Reason.TIMEOUT)])
def test_no_proof_stands_when_a_repeat_is_cut_short(rounds, reason):
    actor = vj.Repeat(lambda artifacts: False, vj.Parallel(step("a", "x", "x"), says(Verdict.TRUE)), rounds)
    answer = vj.execute(actor, {"x": 1}, time=30 if rounds else 0.2)["verdict"]
    assert (answer.verdict, answer.reason) == (Verdict.UNKNOWN, reason)


def test_the_older_repeat_joins_what_is_not_fed_back():
    def find(given):
        return {"n": min(given["n"] + 1, 3), "found": TestGoals(content=b"goal%d\n" % given["n"])}

    result = vj.execute(FixedPoint("n", Function("find", {"n": int}, {"n": int, "found": TestGoals}, find)), {"n": 1})
    assert result["found"].content == b"goal1\ngoal2\ngoal3\n"


def test_a_portfolio_takes_the_first_success_and_stops_the_rest():
    winner = vj.Parallel(says(Verdict.FALSE), vj.Setter("cpu", 0.0))
    trace = vj.Trace()
    assert vj.execute(vj.Portfolio(Probe(waits=True), Probe(), winner), {}, observer=trace)["verdict"] == Verdict.FALSE
    assert "unknown (cancelled)" in [traced.outputs["verdict"] for traced in trace.steps if traced.actor == "probe"]


def test_without_a_success_the_last_to_end_is_the_result():
    result = vj.execute(vj.Portfolio(vj.Limit(Probe(waits=True), seconds=1), Probe()), {})
    assert result["verdict"].reason is vj.Reason.TIMEOUT


def test_budgets_nest():
    def cpu(actor):
        return vj.execute(actor, {}, cpu_time=1000)["cpu"]

    assert cpu(vj.Limit(vj.Limit(Probe(), share=0.5), share=0.2)) == pytest.approx(100, abs=1)
    assert cpu(vj.Limit(vj.Limit(Probe(), share=0.5), cpu_seconds=40)) == pytest.approx(20, abs=1)
    assert cpu(vj.Limit(vj.Limit(Probe(), cpu_seconds=5000), share=0.1)) == pytest.approx(100, abs=1)


def test_the_trace(tmp_path):
    trace = vj.Trace()
    actor = vj.Sequence(
        step("a", "x", "y"), vj.Ite(lambda a: a["y"] > 9, step("never", "y", "y"), step("b", "y", "y", lambda y: y + 1))
    )
    vj.execute(actor, {"x": -4}, observer=trace)
    trace.save(tmp_path / "trace.json")
    steps = json.loads((tmp_path / "trace.json").read_text())["steps"]
    assert [(s["id"], s["parent"], s["actor"][:3]) for s in steps] == [
        (1, None, "seq"),
        (2, 1, "a"),
        (3, 1, "ite"),
        (4, 3, "b"),
    ]
    assert (steps[3]["inputs"], steps[3]["outputs"]) == ({"y": "4"}, {"y": "5"})
    assert steps[0]["start"] <= steps[1]["start"] <= steps[3]["start"]
    (tmp_path / "mine.json").write_text("{}")
    with pytest.raises(vj.UsageError, match="is not a trace"):
        trace.save(tmp_path / "mine.json")


def test_joining_and_comparing():
    best = vj.Comparator(vj.Classification, ["a", "b"], "c")
    assert vj.execute(best, {"a": vj.Classification(0.2, "z"), "b": vj.Classification(0.7, "y")})["c"].label == "y"
    suites = {name: vj.TestSuite(files={"metadata.xml": b"m", "t.xml": name.encode()}) for name in "ab"}
    assert set(vj.execute(vj.Joiner(vj.TestSuite, "ab", "c"), suites)["c"].tests.values()) == {b"a", b"b"}
    maps = [
        Predicates(
            content=b"(declare-fun x () Int)\n(define-fun .def_1 () Bool (< x %d))\n\nmain N2:\n(assert .def_1)\n" % n
        )
        for n in (1, 2)
    ]
    joined = maps[0].join(maps[1]).content
    assert (joined.count(b"declare-fun"), joined.count(b"main N2:"), joined.count(b"(assert")) == (1, 1, 2)


LEAVES = st.tuples(
    st.sampled_from("xyz"), st.sampled_from("xyz"), st.sampled_from([int, str]), st.sampled_from([int, str])
)
SHAPES = st.recursive(
    LEAVES, lambda inner: st.tuples(st.sampled_from(["seq", "par", "ite", "rep", "ren"]), inner, inner), max_leaves=6
)


def built(shape):
    if len(shape) == 4:
        source, target, needs, gives = shape
        return Function("f", {source: needs}, {target: gives}, lambda artifacts: {target: gives(1)})
    first, second = built(shape[1]), built(shape[2])
    return {
        "seq": lambda: vj.Sequence(first, second),
        "par": lambda: vj.Parallel(first, second),
        "ite": lambda: vj.Sequence(first, vj.Ite(lambda artifacts: len(artifacts) % 2, second)),
        "rep": lambda: vj.Repeat(lambda artifacts: False, first, rounds=2),
        "ren": lambda: vj.Sequence(first, vj.Rename({min(first.outputs): "y"}), second),
    }[shape[0]]()


@given(SHAPES)
def test_what_can_be_built_runs_without_a_mismatch(shape):
    try:
        actor = built(shape)
    except CompositionError:
        return
    result = vj.execute(actor, {port: kind(1) for port, kind in actor.inputs.items()})
    assert {port: type(made) for port, made in result.items()} == actor.outputs
