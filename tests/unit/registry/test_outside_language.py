"""A language from outside the package gets every general feature, with no change to Verijury."""

import importlib
import json
import os
from pathlib import Path

import pytest
from support import ROOT, cli

import verijury as vj
from verijury import Reason, Verdict
from verijury.registry import languages

EXAMPLE = ROOT / "examples" / "language"
#: It says SAFE unless the file has a 7, and it is told the property.
SEVENS = """language = "sums"
command = ["sh", "-c", 'case "$(cat "$1")" in *7*) echo UNSAFE;; *) echo SAFE;; esac', "{property_name}", "{program}"]
true.output = '^SAFE'
false.output = '^UNSAFE'
"""


@pytest.fixture(autouse=True)
def files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("good.sum").write_text("1 + 2 = 3\n20 + 30 = 50\n")
    Path("bad.sum").write_text("1 + 2 = 3\n3 + 3 = 7\n")
    Path("sevens.toml").write_text(SEVENS)


@pytest.fixture
def registered(monkeypatch):
    monkeypatch.syspath_prepend(EXAMPLE)
    language = importlib.import_module("sums").Sums()
    vj.register_language(language)
    yield language
    languages.REGISTERED.remove(language)


@pytest.fixture
def installed(tmp_path, monkeypatch):
    """As pip would leave it, for the processes that a test starts."""
    metadata = tmp_path / "site" / "verijury_sums-1.0.dist-info"
    metadata.mkdir(parents=True)
    (metadata / "METADATA").write_text("Name: verijury-sums\nVersion: 1.0\n")
    (metadata / "entry_points.txt").write_text("[verijury.languages]\nsums = sums:Sums\n")
    monkeypatch.setenv("PYTHONPATH", os.pathsep.join([str(EXAMPLE), str(metadata.parent)]))


def test_verify_decides_each_property(registered):
    assert vj.verify("good.sum").properties == {"right": Verdict.TRUE, "small": Verdict.TRUE}
    result = vj.verify("bad.sum")
    assert result.properties == {"right": Verdict.FALSE, "small": Verdict.TRUE}
    assert result.counterexample.location == vj.Location("bad.sum", 2)


def test_its_option_is_a_flat_field(registered):
    assert vj.verify("good.sum", limit=10).properties["small"] is Verdict.FALSE
    assert vj.verify("good.sum", vj.Options(limit=10), property="small").verdict is Verdict.FALSE
    with pytest.raises(TypeError, match="limmit"):
        vj.Options(limmit=10)
    with pytest.raises(vj.InputError, match="--define does not apply to sums"):
        vj.verify("good.sum", define=["A"])


def test_a_described_tool_joins_its_jury(registered):
    proof = vj.verify("good.sum", use="sevens.toml", property="right").runs[0].proof
    assert proof.assumptions == ("sevens is sound as it was set up",)
    alarm = vj.verify("bad.sum", use="sevens.toml", property="right")
    assert (alarm.verdict, alarm.confirmed) == (Verdict.FALSE, False)
    together = vj.verify("bad.sum", use="sevens.toml,adder", property="small", strategy="ensemble")
    assert together.verdict is Verdict.CONFLICT


def test_a_tool_that_is_not_told_which_property_decides_none(registered):
    Path("sevens.toml").write_text(SEVENS.replace("{property_name}", "sh"))
    assert {run.reason for run in vj.verify("good.sum", use="sevens.toml").runs} == {Reason.GUARD}


def test_a_tool_for_c_is_not_asked(registered):
    Path("sevens.toml").write_text(SEVENS.partition("\n")[2])
    with pytest.raises(vj.InputError, match='language = "sums"'):
        vj.verify("good.sum", use="sevens.toml")


def test_a_composition_keeps_its_members_evidence(registered):
    composition = vj.Sequence(vj.verifier("sevens.toml"), vj.Ite(~vj.verdict_in(Verdict.TRUE), vj.verifier("adder")))
    result = vj.verify("bad.sum", use=composition, property="right")
    assert (result.confirmed, result.counterexample.fault) == (True, "a sum that should be 6")
    assert vj.execute(vj.verifier(), {"program": "good.sum"}, property="small", limit=10)["verdict"] == Verdict.FALSE


def test_a_benchmark_runs_in_the_process_that_knows_the_language(registered):
    assert vj.benchmark(".", "runs.db", use="adder,sevens.toml", limit=10).made == 4
    rows = {(row.task, row.setup.name): row.verdict for row in vj.read_results("runs.db").rows}
    assert (rows["good.sum", "adder"], rows["good.sum", "sevens"]) == (Verdict.FALSE, Verdict.TRUE)


def test_no_language_takes_the_files_of_another(registered):
    rival = type(registered)()
    rival.name, rival.suffixes = "rival", (".c",)
    with pytest.raises(vj.UsageError, match="already those of C"):
        vj.register_language(rival)


def test_the_command_has_its_flag_and_its_rules_in_sarif(installed):
    done = cli("verify", "--limit", 10, "good.sum", "bad.sum", "--sarif", "out.sarif", "--quiet")
    (run,) = json.loads(Path("out.sarif").read_text())["runs"]
    rules = {rule["id"]: rule["shortDescription"]["text"] for rule in run["tool"]["driver"]["rules"]}
    assert (done.returncode, rules) == (1, {"right": "Every sum is right.", "small": "No sum is above the limit."})
    assert "--limit N" in cli("verify", "--help").stdout


def test_its_option_is_a_key_of_the_settings(installed):
    Path("verijury.toml").write_text("limit = 10\n")
    assert "may not set `limit`" in cli("verify", "good.sum").stderr
    assert cli("verify", "good.sum", "--config", "verijury.toml").returncode == 1


def test_the_workers_of_a_benchmark_find_it(installed):
    assert cli("bench", ".", "--jobs", 1, "--quiet").returncode == 0
    verdicts = {row.task: row.verdict for row in vj.read_results("results.db").rows}
    assert verdicts == {"good.sum": Verdict.TRUE, "bad.sum": Verdict.FALSE}
