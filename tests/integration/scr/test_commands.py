"""Reading SCR, and `verijury scr`."""

import json
import os
import pty
import random
import subprocess
from xml.etree import ElementTree

import pytest
from support import ROOT, VERIJURY, cli
from support.specs import ACCESS, BOILER, BOILER_VERDICTS, RandomSpec, saved, verdicts

import verijury
from verijury.scr.machine import Machine
from verijury.scr.reading.reader import spec_of


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("@T(mHeat >= 3) ", "@T(mHaet >= 3) ", "14:16: 'mHaet' is not declared; the nearest is 'mHeat'"),
        ("| Warm    |\n| Warm", "| warm    |\n| Warm", "14:32: 'warm' is not declared; the nearest is 'Warm'"),
        ("mKey != Off", "mKey != Cold", "29:24: expected one of Off, On, but this is never one"),
        ("mKey != Off", "mKey < On  ", "29:16: expected a number, but this is a value of an enumeration"),
        ("mKey != Off", "mKey' = On ", "29:20: a prime cannot stand in a conditions table"),
        ("mKey != Off", "@C(mKey)   ", "29:16: an event cannot stand in a conditions table"),
        ("mKey != Off", "mKey == On ", "29:22: expected a value, but found '='; equality is written `=`"),
        ("mKey : Switch", "mKey : Swich", "5:18: 'Swich' is no type; the nearest is 'Switch'"),
        ("monitored mKey", "monitord mKey", "5:1: 'monitord' starts no declaration; the nearest is 'monitored'"),
        ("0..9 = 0", "0..9 = 10", "4:26: 10 is outside the type of mHeat"),
        (
            "cValve : Switch = Off",
            "cValve : Switch = On",
            "8:1: the initial value On of cValve contradicts the row on line 27",
        ),
        ("assume Slow", "assume Lit: mHeat > 0\nassume Slow", "9:1: the initial values contradict the assumption Lit"),
        ("@T(mHeat >= 3) ", "@T(cValve = On)", "a cycle: each table reads the new value of the next in"),
        (
            "| modes | event                                 | value       |\n",
            "",
            "20:3: expected the header row | modes | event | value |",
        ),
        (
            "| from    | event            | to      |\n|---------|------------------|---------|\n| Cold    | @T(mHeat >= 3)   | Warm    |",
            "| Cold | @T(mHeat >= 3) | Warm |\n|-|-|-|",
            "12:3: expected the header row",
        ),
        ("| from    | event            | to  ", "| to    | event            | from  ", "12:3: expected the header row"),
        ("| modes      | condition   | value |", "| Cold | ture | Off |", "25:3: expected the header row"),
        ("| Cold, Warm | true        | Off   |", "| true | Off |", "27:3: expected 3 cells"),
        ("tAlarms by mcState", "tAlarms by mcStat", "19:19: 'mcStat' is not a mode class; the nearest is 'mcState'"),
        ("term tAlarms", "term tMore : bool = true\nterm tAlarms", "7:1: tMore has no table"),
        ("assert KeyCloses", "assert Vents", "32:8: Vents is declared on line 31 already"),
        ("assert KeyCloses", "assert range", "32:8: range is built in"),
        ("tAlarms < 2", "tAlarms < 2 and", "33:34: expected a value, but nothing follows"),
        ("tAlarms < 2", "not " * 5000 + "true", "nested deeper than the limit of 60"),
        ("tAlarms < 2", "tAlarms < " + "9" * 5000, "a number may have 30 digits at most"),
        ("const Hot = 6", "const Hot = Hot", "2:13: 'Hot' is not declared"),
        (BOILER, "# nothing", "1:1: the specification declares no variable"),
    ],
    ids=lambda value: value[:24],
)
def test_an_error_has_its_place_and_cause(old, new, message):
    assert old in BOILER
    with pytest.raises(verijury.InputError) as caught:
        spec_of(BOILER.replace(old, new, 1), "f.scr")
    assert message in str(caught.value)


def test_check_lists_several_errors(tmp_path):
    done = cli("scr", "check", saved(tmp_path, BOILER.replace("mKey = O", "mKee = O")), "--json")
    assert (done.returncode, [error["line"] for error in json.loads(done.stdout)["errors"]]) == (2, [22, 28, 31, 32])


@pytest.mark.parametrize(
    "save",
    [
        lambda text: text.replace("\n", "\r\n").encode("utf-8-sig"),
        lambda text: text.encode("utf-16"),
        lambda text: (
            text.replace("spec Boiler", "SPEC Boiler # K\xf6ln")
            .replace("'", "\u2019")
            .replace(" = ", "\xa0=\t")
            .encode("cp1252")
        ),
        lambda text: (
            text.replace("\n| ", "\n")
            .replace(" |\n", "\n")
            .replace("when not", "WHEN Not")
            .replace("@T", "@t")
            .encode()
        ),
        lambda text: text.replace("Off   |\n\n", "Off   |\n| | | |\n").encode(),
    ],
)
def test_a_file_as_people_save_it_reads_the_same(tmp_path, save):
    from verijury.scr.reading.reader import read_spec

    def meaning(spec):
        return (
            spec.variables,
            [table.expressions for table in spec.tables],
            [claim.on_step for claim in spec.assumptions + spec.assertions],
        )

    (tmp_path / "a b.scr").write_bytes(save(BOILER))
    assert meaning(read_spec(tmp_path / "a b.scr")) == meaning(spec_of(BOILER, ""))


@pytest.mark.parametrize(
    "claim",
    [
        "false => false => false",
        "true or false and false",
        "not 1 = 2",
        "2 - 3 - 4 = -5",
        "1 + 2 * -3 = -5",
        "(false => true <=> false) = false",
        "true or false when false",
    ],
)
def test_operators_bind_as_defined(tmp_path, claim):
    assert verijury.Simulator(saved(tmp_path, f"monitored m : bool = true\nassert A: {claim}")).start.violated == []


def test_damaged_text_is_refused_without_another_exception():
    dice, refused = random.Random(1), 0
    for _ in range(400):
        at = dice.randrange(len(BOILER))
        piece = dice.choice(
            ["", "|", "'", "(", ")", "\n", "*", "-", "..", "{", "@C(", " when ", "Hot", "On", "\0", ",", "\xb2"]
        )
        try:
            spec_of(BOILER[:at] + piece + BOILER[at + dice.randrange(6) :], "f.scr")
        except verijury.InputError as error:
            refused += bool(error.line and error.column)
    assert refused > 300


@pytest.mark.parametrize("seed", range(150))
def test_the_simulator_has_the_steps_of_the_definition(seed):
    made = RandomSpec(seed)
    spec = spec_of(made.text, "")
    machine = Machine(spec)
    for old in made.explore()[1]:
        state = tuple(spec.literals.index(value) if isinstance(value, str) else int(value) for value in old.values())
        moves = (
            new
            for own in spec.monitored
            for value in spec.variables[own].type.values
            if value != state[own]
            for new in machine.moves(state, own, value)
        )
        found = {repr(spec.values(new)) for new in moves if not machine.broken_assumption(state + new)}
        assert found == set(map(repr, made.steps(old)))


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
    text = (ROOT / "docs" / "scr.md").read_text().partition("```\nspec ")[2].partition("```")[0]
    result = verijury.verify(saved(tmp_path, f"spec {text}"))
    assert (verdicts(result), result.warnings) == ({"WornIsLit": "true", "NeverLess": "true", "range": "true"}, ())
