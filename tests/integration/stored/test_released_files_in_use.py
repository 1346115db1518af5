"""What the release stored can be used and added to. These tests need GCC, and some need a verifier."""

import gzip
import json
import re
import shlex
import shutil
import sqlite3
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import pytest

import verijury

RELEASED = Path(__file__).parents[2] / "cases" / "released"
#: The command under the release's version number. That is part of a trial's key, so another number repeats each trial.
COMMAND = """
import runpy, sys, verijury
for name, module in list(sys.modules.items()):
    if name.startswith("verijury") and "__version__" in vars(module):
        module.__version__ = "0.1.0"
runpy.run_module("verijury", run_name="__main__")
"""
STUDY = "--jobs 1 --memory 1GB --time 5 --no-install --json"


@pytest.fixture(autouse=True)
def released(tmp_path, monkeypatch):
    """Work in a repository that has the release's files, with the stores and models unpacked."""
    monkeypatch.chdir(shutil.copytree(RELEASED, tmp_path / "released"))
    Path(".git").mkdir()
    for dump in Path().glob("*.sql"):
        with closing(sqlite3.connect(dump.with_suffix(".db"))) as connection:
            connection.executescript("PRAGMA synchronous = OFF;" + dump.read_text())
    for packed in Path("models").glob("*.gz"):
        packed.with_suffix("").write_bytes(gzip.decompress(packed.read_bytes()))


def command(line):
    ended = subprocess.run([sys.executable, "-c", COMMAND, *shlex.split(line)], capture_output=True, text=True)
    assert ended.returncode == 0, ended.stdout + ended.stderr
    return ended.stdout


def query(store, sql):
    with closing(sqlite3.connect(store)) as connection:
        return connection.execute(sql).fetchall()


def recorded(name):
    return json.loads((RELEASED / "expected" / f"{name}.json").read_text())


def assert_has(found, expected, place="the result"):
    """An object may have gained fields since the release."""
    if isinstance(expected, dict):
        for key, value in expected.items():
            assert key in found, f"{place} lacks {key}"
            assert_has(found[key], value, f"{place}/{key}")
    elif isinstance(expected, list):
        assert len(found) == len(expected), place
        for index, value in enumerate(expected):
            assert_has(found[index], value, f"{place}/{index}")
    else:
        assert found == (pytest.approx(expected) if isinstance(expected, float) else expected), place


@pytest.fixture(scope="module")
def versions():
    return {tool.name: tool.version for tool in verijury.list_tools()} | {"verijury": verijury.__version__}


@pytest.fixture
def same_versions(released, versions):
    """Another version of a tool or of Verijury is another column, so the stores get the numbers that are installed."""
    for store in ("results.db", "full.db"):
        with closing(sqlite3.connect(store)) as connection, connection:
            for number, text in connection.execute("SELECT id, version FROM setups").fetchall():
                now = re.sub(r"([\w-]+) \d+\.[\d.]+", lambda found: f"{found[1]} {versions[found[1]]}", text)
                connection.execute("UPDATE setups SET version = ? WHERE id = ?", (now, number))


def resumed(arguments, store="results.db"):
    """How many runs were there, and how many were made. None may be lost or changed."""
    before = query(store, "SELECT * FROM results")
    counts = json.loads(command(f"bench {arguments} --store {store} --jobs 1 --memory 1GB --cpu-time 1 --json"))
    assert set(before) <= set(query(store, "SELECT * FROM results"))
    return counts["earlier"], counts["made"]


BENCHMARKS = {
    "verifiers-and-juries": (
        "tasks/safe.yml tasks/unsafe.yml tasks/sum.c tasks/endless.c tasks/broken.c"
        " --use cbmc,verifiers/run-once.toml,verifiers/in-turn.cvt,sequence:cbmc+search",
        20,
    ),
    "a-model-and-options": (
        "tasks/safe.yml tasks/unsafe.yml --use select:cbmc+verifiers/run-once.toml --model models/from-store.json"
        " --repeat 2 --label nightly --seed 5 --assume-harmless --time 30",
        4,
    ),
    "a-named-property": ("tasks/ordinary.c --use cbmc --property no-overflow", 1),
}


@pytest.mark.usefixtures("same_versions")
@pytest.mark.parametrize("name", BENCHMARKS)
def test_a_finished_benchmark_repeats_no_run(name):
    arguments, runs = BENCHMARKS[name]
    assert resumed(arguments) == (runs, 0)


@pytest.mark.usefixtures("same_versions")
def test_a_benchmark_goes_on_from_a_full_disk():
    assert resumed("tasks/sum.c --use verifiers/run-once.toml --repeat 5", "full.db") == (4, 1)
    times = [row.cpu_time for row in verijury.read_results("full.db").rows]
    assert times[:-1] == [row["cpu_time"] for row in recorded("rows-with-reserve")]


@pytest.mark.usefixtures("same_versions")
@pytest.mark.parametrize(
    "flags",
    ["", "--property valid-memsafety,no-overflow,no-division-by-zero,valid-shifts,assertions"],
    ids=["by-default", "by-name"],
)
def test_a_run_on_the_five_default_properties_stays_in_reports(flags):
    """Neither command asks what the release asked by default, so each may add a run. It must not hide the old one."""
    resumed(f"tasks/ordinary.c --use cbmc {flags}")
    times = {row.cpu_time for row in verijury.read_results("results.db").rows}
    assert {row["cpu_time"] for row in recorded("rows")} <= times


@pytest.mark.parametrize("task", ["tasks/sum.c", "tasks/ordinary.c"])
def test_a_program_has_the_features_that_models_were_trained_on(task):
    assert_has(verijury.features(task), recorded("features")[task])


@pytest.mark.parametrize("name", recorded("plans"))
def test_a_model_gives_the_same_plans_and_scores(name):
    for task, plan in recorded("plans")[name].items():
        silent = [verijury.CommandVerifier(one, ["true"], true=verijury.Rule(output="SAFE")) for one in plan["scores"]]
        limits = {"cores": 1, "cpu_time": 10, "time": 600}
        result = verijury.verify(task, use=silent, model=f"models/{name}.json", explain=True, **limits)
        assert_has(result.plans["unreach-call"].to_json(), plan, task)


def test_a_profile_learns_no_stored_run_twice():
    verijury.profile("results.db", tasks=".", profile="profile")
    files = {file.name: file.read_text() for file in (RELEASED / "profile").iterdir()}
    assert {file.name: file.read_text() for file in Path("profile").iterdir()} == files


def test_a_store_gives_the_profile_that_it_gave():
    verijury.profile("results.db", tasks=".", profile="again")
    for journal in Path("profile").glob("*.jsonl"):
        # A run without a key came from `verify`, and not from the store.
        lines = [line for line in map(json.loads, journal.read_text().splitlines()) if line.get("key") != ""]
        assert_has([*map(json.loads, Path("again", journal.name).read_text().splitlines())], lines, journal.name)


def test_a_profile_takes_a_further_run():
    before = Path("profile/once_runs.jsonl").read_text()
    verijury.verify("tasks/sum.c", use="verifiers/run-once.toml", profile="profile")
    assert Path("profile/once_runs.jsonl").read_text().startswith(before)
    assert verijury.profile("profile")["verifiers"]["once"]["runs"] == 2


STUDIES = {
    "c": "tasks/sum.c --count 3",
    "ordinary": "tasks/ordinary.c --count 2",
    "function": "project/src/step.c --count 1 --function stepped -I project/include -D STEP=2 --assume number<9 --property assertions",
}


def studied(name, folder):
    """The study, and the lines that it has added to the journal."""
    journal = Path("studies", folder, "journal.jsonl")
    before = journal.read_text().splitlines()
    study = command(f"mutate {STUDIES[name]} --use verifiers/run-once.toml --output studies/{folder} {STUDY}")
    after = journal.read_text().splitlines()
    assert after[: len(before)] == before
    return json.loads(study), after[len(before) :]


@pytest.mark.parametrize("name", STUDIES)
def test_a_finished_study_repeats_no_trial(name):
    study, added = studied(name, name)
    assert added == []
    assert_has(study, recorded("studies")[name])


def test_a_killed_study_makes_only_the_trial_that_it_lacks():
    study, added = studied("c", "half")
    (key, trial), last = json.loads(*added), json.loads(Path("studies/c/journal.jsonl").read_text().splitlines()[-1])
    assert (key, trial["properties"]) == (last[0], last[1]["properties"])
    assert study["counts"] == recorded("studies")["c"]["counts"]
    assert [mutant["verifiers"]["once"]["cpu_time"] for mutant in study["mutants"]] == [4.407, 0.128, trial["cpu_time"]]


def test_a_description_fills_every_placeholder(monkeypatch):
    monkeypatch.setenv("ONCE_RECORD", str(record := Path("record").absolute()))
    (run,) = verijury.verify("tasks/sum.c", use="verifiers/run-once.toml", time=30).runs
    assert (run.verifier, run.verdict.value) == ("once", "true")
    mode, program, witness, goal, function, model, bits, seconds, here, *rest = record.read_text().splitlines()
    assert [Path(file).name for file in (program, witness, goal)] == ["program.c", "found.graphml", "unreach-call.prp"]
    assert (mode, function, model, bits) == ("plain-64", "reach_error", "LP64", "--64")
    assert 0 < int(seconds) <= 30
    assert Path(here).samefile("verifiers")
    assert rest == ["3", "plain", "{level}", "${level}", "{ other }"]


@pytest.mark.parametrize(
    ("description", "task", "expected"),
    [
        ("run-once", "studies/c/sum-8c9f963d.c", ("once", "false", "")),
        ("run-once", "tasks/safe.yml", ("once", "unknown", "it gave up")),
        ("narrow", "tasks/sum.c", ("narrow", "unknown", "it was not told that the task is LP64")),
    ],
)
def test_a_description_keeps_its_rules(description, task, expected):
    (run,) = verijury.verify(task, use=f"verifiers/{description}.toml").runs
    assert (run.verifier, run.verdict.value, (run.detail or "")[: len(expected[2])]) == expected


def test_settings_stand_for_the_same_flags():
    """An answer comes from the cache only if the program, the jury, the limits and the other options are the same."""
    result = json.loads(command("verify project/table.c --function last --config project/verijury.toml --json"))
    assert result["properties"] == {"valid-memsafety": "true", "assertions": "true"}
    lengths = {"cells points to used elements", "no buffer or string is longer than 3"}
    assert {*lengths, "start >= 0", "start < 100", "used > 0"} <= set(result["bounds"])
    again = verijury.verify(
        "project/table.c",
        function="last",
        property="valid-memsafety,assertions",
        data_model="LP64",
        time=50,
        cpu_time=40.5,
        memory="2GB",
        cores=1,
        use="cbmc,search",
        strategy="select",
        model="project/../models/from-store.json",
        seed=7,
        assume_harmless=True,
        cache=True,
        include=["project/include"],
        define=["STEP=2"],
        link=["project/src/step.c"],
        compile_commands="project/flags/compile_commands.json",
        assume=["start >= 0", "start < 100", "used > 0"],
        length=["cells=used"],
        max_length=3,
    )
    assert again.cached


def test_found_settings_give_the_same_harness_as_named_ones():
    settings = Path("project/verijury.toml")
    # Whether a found file may have these two keys is tested by itself.
    settings.write_text(re.sub(r"(?m)^(property|assume-harmless) .*\n", "", settings.read_text()))
    line = "verify project/table.c --function last --print-harness"
    assert command(line) == command(f"{line} --config {settings}")
