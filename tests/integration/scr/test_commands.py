"""`verijury scr`, and the example of its manual."""

import json
import os
import pty
import subprocess
from xml.etree import ElementTree

import pytest
from support import ROOT, VERIJURY, cli
from support.specs import ACCESS, BOILER, BOILER_VERDICTS, RandomSpec, saved, verdicts

import verijury


def test_check_lists_several_errors(tmp_path):
    done = cli("scr", "check", saved(tmp_path, BOILER.replace("mKey = O", "mKee = O")), "--json")
    assert (done.returncode, [error["line"] for error in json.loads(done.stdout)["errors"]]) == (2, [22, 28, 31, 32])


@pytest.mark.parametrize("seed", range(100, 106))
def test_check_and_invariants_agree_with_enumeration(tmp_path, seed):
    made = RandomSpec(seed)
    path = saved(tmp_path, made.text)
    assert {(finding["kind"], finding["variable"]) for finding in verijury.check_spec(path)["findings"]} == made.flaws()
    claims = [f"({where}) => ({fact})" for where, facts in verijury.spec_invariants(path).items() for fact in facts]
    saved(tmp_path, made.text + f"\nassert All: {' and '.join(f'({claim})' for claim in ['true', *claims])}")
    assert verdicts(verijury.verify(path, use="nusmv", property="All")) == {"All": "true"}


def test_check_shows_each_overlap_and_gap_and_which_are_unreachable(tmp_path):
    assert cli("scr", "check", saved(tmp_path, BOILER)).returncode == 0
    text = BOILER.replace("| Boiling    | mKey != Off | Off   |", "| Cold | mHeat > 4 | On |")
    done = cli("scr", "check", saved(tmp_path, text))
    assert (done.returncode, done.stdout.count("For example")) == (1, 2)
    assert "have a gap when mcState = Boiling" in done.stdout
    gap, overlap = verijury.check_spec(tmp_path / "spec.scr")["findings"]
    assert (gap["rows"], gap["after"]["mKey"], gap["unreachable"]) == ([28], "On", False)
    assert (overlap["rows"], overlap["after"]["mHeat"] > 4, overlap["unreachable"]) == ([27, 29], True, True)
    assert verdicts(verijury.verify(tmp_path / "spec.scr", use="induction", property="disjointness")) == {
        "disjointness": "true"
    }


def test_invariants_are_printed_for_each_mode(tmp_path):
    lines = cli("scr", "invariants", saved(tmp_path, BOILER)).stdout.splitlines()
    assert {"mcState = Cold => mHeat <= 2", "mcState = Warm => cValve = Off", "mcState = Boiling => mHeat >= 6"} <= set(
        lines
    )


def test_a_script_is_simulated(tmp_path):
    path, script = saved(tmp_path, BOILER), tmp_path / "steps.txt"
    script.write_bytes("# up\r\nmHeat = 1\r\n\r\nmHeat=2\r\nmHeat = 3\r\nback\r\nmKey = On\r\n".encode("utf-8-sig"))
    done = cli("scr", "simulate", path, "--script", script, "--json")
    assert (done.returncode, [step["action"] for step in json.loads(done.stdout)["steps"]]) == (
        0,
        ["", "mHeat = 1", "mHeat = 2", "mKey = On"],
    )
    for line, cause in [
        ("mHeat = 5", "the assumption Slow"),
        ("mHeat = 0", "changes 0"),
        ("mKey = on", "the nearest is 'On'"),
        ("mKey = On, cValve = On", "gives cValve = Off"),
        ("?!", "expected NAME"),
    ]:
        done = cli("scr", "simulate", path, input=f"\n{line}\n")
        assert (done.returncode, ":2: " in done.stderr, cause in done.stderr) == (2, True, True), done.stderr


def test_a_counterexample_is_stepped_through_at_a_terminal(tmp_path):
    path = saved(tmp_path, BOILER)
    (tmp_path / "r.json").write_text(cli("verify", path, "--json").stdout)
    ours, theirs = pty.openpty()
    os.write(ours, b"\n\nmHeat = 9\nback\n" + b"\n" * 7 + b"quit\n")
    done = subprocess.run(
        [*VERIJURY, "scr", "simulate", path, "--counterexample", tmp_path / "r.json"],
        stdin=theirs,
        capture_output=True,
        text=True,
        timeout=100,
    )
    os.close(ours), os.close(theirs)
    assert (done.returncode, "forbids this step" in done.stdout) == (1, True)
    assert "8: mHeat = 6  ->  mcState = Boiling, tAlarms = 2, cValve = On\n   violates FewAlarms" in done.stdout


def test_the_graph_has_each_variable_and_mode(tmp_path):
    assert cli("scr", "graph", ACCESS, "-o", tmp_path / "g.svg").returncode == 0
    texts = {element.text for element in ElementTree.parse(tmp_path / "g.svg").iter("{http://www.w3.org/2000/svg}text")}
    assert {"mCardIn", "cLock", "ReEnterPIN", "any mode", "1: @T(mCardIn)"} <= texts
    assert cli("scr", "graph", saved(tmp_path, BOILER), "-o", tmp_path / "g.dot").returncode == 0
    assert 'v1_0 -> v1_1 [label="@T(mHeat >= 3)"]' in (tmp_path / "g.dot").read_text()


def test_the_translations_are_models_with_the_same_verdicts(tmp_path):
    text = BOILER.replace("mKey", "m\xe4h").replace("Warm", "init").replace("Cold", "AG").replace("Hot", "linux")
    for name in ("m.pml", "m.smv"):
        assert cli("scr", "translate", saved(tmp_path, text), "-o", tmp_path / name).returncode == 0
    assert "d_step" not in (tmp_path / "m.pml").read_text()
    assert verdicts(verijury.verify(tmp_path / "m.pml")) == {"assertions": "false", "deadlock": "true"}
    assert list(verdicts(verijury.verify(tmp_path / "m.smv")).values()) == list(BOILER_VERDICTS.values())
    assert cli("scr", "translate", tmp_path / "spec.scr", "--to", "smv", "-o", tmp_path / "spec.scr").returncode == 2


def test_the_example_of_the_manual_holds(tmp_path):
    text = (ROOT / "docs" / "guide" / "scr.md").read_text().partition("```\nspec ")[2].partition("```")[0]
    result = verijury.verify(saved(tmp_path, f"spec {text}"))
    assert (verdicts(result), result.warnings) == ({"WornIsLit": "true", "NeverLess": "true", "range": "true"}, ())
