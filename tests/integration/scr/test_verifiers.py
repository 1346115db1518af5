"""The five verifiers of SCR, against each other and against exhaustive simulation."""

import json
from itertools import pairwise

import jsonschema
import pytest
from support import ROOT, cli
from support.specs import ACCESS, BOILER, BOILER_VERDICTS, FIVE, RandomSpec, saved, verdicts

import verijury
from verijury import Reason, Verdict
from verijury.scr.translate.promela import Promela
from verijury.scr.translate.smv import Smv
from verijury.scr.verifiers.nusmv import Nusmv
from verijury.scr.verifiers.spin import Spin

COMPLETE = ("nusmv", "pdr", "spin")
DEAD_END = """monitored m : 0..2 = 0
assume Upwards: m' = m + 1
assert NeverTwo: m != 2
"""
OVERLAP = """monitored m : bool = false
term t : 0..2 = 0
events t
| event | value |
| @T(m) | 1     |
| @T(m) | 2     |
assert NeverTwo: t != 2
"""


def said(result, name):
    return {run.verifier: run.verdict.value for run in result.parts[name].runs}


@pytest.mark.parametrize("seed", range(10))
def test_the_five_agree_with_exhaustive_simulation(tmp_path, seed):
    spec = RandomSpec(seed)
    expected, _ = spec.explore()
    result = verijury.verify(saved(tmp_path, spec.text), strategy="ensemble", time=200)
    assert verdicts(result) == expected
    for run in result.runs:
        may_be_open = {"search": "true", "induction": expected[run.property_name]}.get(run.verifier) == expected[
            run.property_name
        ]
        assert run.verdict.value == expected[run.property_name] or (
            may_be_open and run.reason is Reason.INCONCLUSIVE
        ), run
        states = [dict(step.values) for step in run.counterexample.steps] if run.counterexample else [spec.initial]
        assert states[0] == spec.initial
        assert all(new in spec.steps(old) for old, new in pairwise(states))


@pytest.mark.parametrize("strategy", ["auto", "sequence", "race", "select"])
def test_each_strategy_decides_each_assertion(tmp_path, strategy):
    result = verijury.verify(saved(tmp_path, BOILER), strategy=strategy)
    assert (verdicts(result), result.verdict, result.confirmed) == (BOILER_VERDICTS, Verdict.FALSE, True)


def test_auto_asks_a_complete_verifier_only_what_is_left():
    result = verijury.verify(ACCESS)
    assert (result.verdict, len(result.properties), result.warnings) == (Verdict.TRUE, 17, ())
    assert {run.property_name for run in result.runs if run.verifier != "induction"} == {"LogIsTruthful"}
    assert "may be unreachable" in result.parts["LogIsTruthful"].runs[0].detail


def test_one_assertion_of_the_example_needs_its_assumption(tmp_path):
    text = "\n".join(line for line in ACCESS.read_text().splitlines() if not line.startswith("assume Keypad"))
    assert verijury.verify(saved(tmp_path, text), property="PINEntry").confirmed


@pytest.mark.parametrize("name", FIVE[1:])
def test_a_counterexample_is_shortened(tmp_path, name):
    found = verijury.verify(saved(tmp_path, BOILER), use=name, property="FewAlarms").counterexample
    assert [step.action for step in found.steps] == ["", *(f"mHeat = {n}" for n in (1, 2, 3, 4, 5, 6, 5, 6))]


def test_induction_gives_a_hint_and_never_a_failure_on_a_step(tmp_path):
    result = verijury.verify(saved(tmp_path, BOILER), use="induction")
    assert verdicts(result) == BOILER_VERDICTS | {"FewAlarms": "unknown"}
    assert "tAlarms = 1" in result.parts["FewAlarms"].runs[0].detail
    assert "generated invariants" in result.parts["Vents"].runs[0].proof.method


@pytest.mark.parametrize("top", [255, 32767, 2**31 - 1, 2**64])
def test_no_value_wraps(tmp_path, top):
    text = f"monitored m : bool = false\nterm t : {top - 2}..{top} = {top - 1}\nevents t\n|event|value|\n|@T(m)|t + 1|\nassert Big: t > 0"
    result = verijury.verify(saved(tmp_path, text), use=["spin", "pdr", "search"], strategy="ensemble")
    assert said(result, "range") == {"spin": "false" if top < 40_000 else "unknown", "pdr": "false", "search": "false"}
    assert verdicts(result)["Big"] == "true"
    assert result.counterexample.fault == f"t = {top + 1}, outside {top - 2}..{top}"


def test_spin_deepens_a_search_that_is_cut_short(tmp_path, monkeypatch):
    monkeypatch.setattr("verijury.scr.verifiers.spin_search._FIRST_DEPTH", 100)
    text = "monitored m : bool = false\nterm t : 0..900 = 0\nevents t\n|event|value|\n|@C(m) when t < 900|t + 1|\nassert A: t < 900"
    events = []
    result = verijury.verify(saved(tmp_path, text), use="spin", observer=events.append, time=200)
    assert (verdicts(result), len(result.counterexample.steps)) == ({"A": "false", "range": "true"}, 901)
    assert any("10,000" in getattr(event, "message", "") for event in events)


def test_a_negative_constant_is_one_like_any_other(tmp_path):
    path = saved(tmp_path, "const K = -5\nmonitored n : -9..9 = 0\nassert A: n != K")
    assert verdicts(verijury.verify(path, use="search")) == {"A": "false", "range": "unknown"}


def test_overlaps_are_warned_of_and_can_be_verified(tmp_path):
    result = verijury.verify(saved(tmp_path, OVERLAP), property="disjointness,coverage", strategy="ensemble")
    assert verdicts(result) == {"disjointness": "false", "coverage": "true"}
    assert "lines 5 and 6 overlap" in result.warnings[0]


def test_a_specification_without_a_step_is_warned_of(tmp_path):
    result = verijury.verify(
        saved(tmp_path, "monitored m : bool = false\nassume Stuck: not m\nassert A: not m"), strategy="ensemble"
    )
    assert all(said(result, "A")[name] == "true" for name in COMPLETE)
    assert "no step" in result.warnings[0]


class SpecForInvarspec(Nusmv):
    name = "faulty"

    def translation(self, spec, names):
        model = Smv(spec, names)
        model.keyword = "SPEC AG"
        return model


class DroppedAssumption(Spin):
    name = "faulty"

    def text(self, spec, names):
        return super().text(spec._replace(assumptions=()), names)


class DStepOverRows(Spin):
    name = "faulty"

    def text(self, spec, names):
        class Deterministic(Promela):
            def table(self, table):
                return ["d_step {", *super().table(table), "skip };"]

        return Deterministic(spec, names, for_one_search=True).text()


@pytest.mark.parametrize(("faulty", "text"), [(SpecForInvarspec(), DEAD_END), (DStepOverRows(), OVERLAP)])
def test_the_ensemble_overrules_the_proof_of_a_faulty_translator(tmp_path, faulty, text):
    result = verijury.verify(saved(tmp_path, text), use=[faulty, *FIVE], strategy="ensemble")
    assert said(result, "NeverTwo") == {"faulty": "true", "induction": "unknown", **dict.fromkeys(FIVE[1:], "false")}
    assert (result.verdict, result.overruled) == (Verdict.FALSE, ("faulty",))


def test_the_ensemble_exposes_a_dropped_assumption(tmp_path):
    from verijury.report.text import describe_result

    result = verijury.verify(
        saved(tmp_path, BOILER), use=[DroppedAssumption(), *FIVE], strategy="ensemble", property="Vents"
    )
    (run,) = (run for run in result.runs if run.verifier == "faulty")
    assert (result.verdict, run.reason) == (Verdict.TRUE, Reason.REFUTED)
    assert "the assumption Slow does not hold" in run.detail
    assert "a refuted alarm from faulty" in describe_result(result, verbose=True)


@pytest.mark.parametrize(
    ("tool", "script"),
    [("spin", "exit 0"), ("spin", "kill -SEGV $$"), ("NuSMV", "exit 0"), ("NuSMV", "echo is true; exit 1")],
)
def test_a_broken_tool_proves_nothing(tmp_path, fake_tool, tool, script):
    fake_tool(tool, script)
    assert set(verdicts(verijury.verify(saved(tmp_path, BOILER), use=tool.lower())).values()) == {"unknown"}


def test_pip_alone_is_enough(tmp_path, monkeypatch):
    monkeypatch.setenv("VERIJURY_CACHE", str(tmp_path / "empty"))
    monkeypatch.setenv("PATH", str(tmp_path))
    assert verdicts(verijury.verify(saved(tmp_path, BOILER))) == BOILER_VERDICTS


def test_the_command_reports_as_for_c(tmp_path):
    path = saved(tmp_path, BOILER, "a boiler.scr")
    done = cli(
        "verify",
        path,
        "--json",
        "--sarif",
        tmp_path / "s.sarif",
        "--junit",
        tmp_path / "j.xml",
        "--profile",
        tmp_path / "p",
    )
    answer = json.loads(done.stdout)
    jsonschema.validate(answer, json.loads((ROOT / "docs" / "result.schema.json").read_text()))
    assert (done.returncode, answer["properties"], answer["counterexample"]["steps"][-1]["state"]["tAlarms"]) == (
        1,
        BOILER_VERDICTS,
        2,
    )
    assert [finding["ruleId"] for finding in json.loads((tmp_path / "s.sarif").read_text())["runs"][0]["results"]] == [
        "FewAlarms"
    ]
    assert 'tests="4" failures="1"' in (tmp_path / "j.xml").read_text()
    assert "events.rows" in cli("profile", tmp_path / "p").stdout
    assert "8  mHeat = 6  mcState = Boiling, tAlarms = 2, cValve = On" in cli("verify", path).stdout


def test_a_benchmark_takes_specifications_beside_c(tmp_path, program):
    saved(tmp_path, BOILER)
    program("int main(void) { reach_error(); }")
    verijury.benchmark(tmp_path, tmp_path / "r.db", use="search,pdr")
    rows = {
        (row.task.rpartition(".")[2], row.setup.verifier): row.verdict.value
        for row in verijury.read_results(tmp_path / "r.db").rows
    }
    assert rows == {
        ("scr", "search"): "false",
        ("scr", "pdr"): "false",
        ("c", "search"): "false",
        ("c", "pdr"): "unknown",
    }
    assert verijury.features(tmp_path / "spec.scr")["transitions.rows"] == 4


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (["--use", "cbmc"], "cbmc cannot verify SCR; its verifiers are induction"),
        (["--property", "Vent"], "the nearest is 'Vents'"),
        (["--function", "f"], "--function does not apply to SCR"),
    ],
)
def test_a_question_that_does_not_fit_is_refused(tmp_path, flags, message):
    done = cli("verify", saved(tmp_path, BOILER), *flags)
    assert (done.returncode, message in done.stderr) == (2, True), done.stderr
