"""What the release stored opens whole. These tests need no verifier and no GCC."""

import gzip
import json
import shlex
import shutil
import sqlite3
import subprocess
import sys
import zlib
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


def rows_of(store):
    def fields(one):
        return {name: getattr(one, name) for name in dir(one) if not name.startswith("_")}

    rows = (fields(row.setup) | fields(row) for row in verijury.read_results(store).rows)
    return [{name: getattr(value, "value", value) for name, value in row.items()} for row in rows]


@pytest.mark.parametrize(("store", "rows"), [("results.db", "rows"), ("full.db", "rows-with-reserve")])
def test_a_store_gives_every_row_and_field(store, rows):
    assert_has(rows_of(store), recorded(rows))


def test_a_store_gives_the_same_report():
    assert_has(json.loads(command("report results.db --json")), recorded("report"))


@pytest.mark.parametrize("task", ["tasks/endless.c", "tasks/unsafe.yml", "tasks/door.scr"])
def test_a_store_gives_its_logs(task):
    sql = f"SELECT text FROM logs JOIN runs ON runs.id = run JOIN tasks ON tasks.id = task WHERE name = '{task}'"
    logs = [zlib.decompress(packed).decode().strip() for (packed,) in query("results.db", sql)]
    shown = command(f"report results.db --log {task}")
    assert logs
    assert all(log in shown for log in logs)


def test_a_merge_keeps_every_run_and_log():
    runs = "SELECT * FROM results ORDER BY started"
    logs = "SELECT started, text FROM logs JOIN runs ON id = run ORDER BY started"
    before = query("results.db", runs), query("results.db", logs)
    assert verijury.merge_stores(["results.db"], "new.db") == 29
    assert (query("new.db", runs), query("new.db", logs)) == before
    assert_has(rows_of("new.db"), recorded("rows"))
    assert verijury.merge_stores(["new.db"], "results.db") == 0
    assert (query("results.db", runs), query("results.db", logs)) == before


def test_a_merge_takes_the_run_in_the_reserve():
    assert verijury.merge_stores(["full.db"], "new.db") == 4
    assert_has(rows_of("new.db"), recorded("rows-with-reserve"))


def test_a_write_moves_the_reserve_into_its_store():
    assert verijury.merge_stores(["results.db"], "full.db") == 29
    assert not Path("full.db-reserve").exists()
    assert query("full.db", "SELECT count(*) FROM results") == [(29 + 4,)]


def test_a_hardness_model_gives_the_same_confidences():
    vector = verijury.FeatureVector(content=json.dumps({"features": recorded("features")["tasks/sum.c"]}).encode())
    for verifier, confidence in recorded("confidences").items():
        outputs = verijury.execute(verijury.classifier(verifier, "models/hardness.json"), {"feature_vector": vector})
        assert outputs["classification"].confidence == pytest.approx(confidence)


def test_an_update_keeps_the_rest_of_a_hardness_model():
    model = json.loads(Path("models/hardness.json").read_text())
    verijury.train(None, update="models/hardness.json", drop="beta")
    model["verifiers"].remove("beta")
    del model["models"]["beta"]
    assert_has(json.loads(Path("models/hardness.json").read_text()), model)


def test_a_specification_has_the_features_that_models_were_trained_on():
    assert_has(verijury.features("tasks/door.scr"), recorded("features")["tasks/door.scr"])


def test_a_profile_gives_the_same_report():
    assert_has(verijury.profile("profile"), recorded("profile"))


def test_a_finished_study_of_a_specification_repeats_no_trial():
    study = command(f"mutate tasks/door.scr --use induction,search --count 2 --seeds 2 --output studies/scr {STUDY}")
    assert_has(json.loads(study), recorded("studies")["scr"])
    assert Path("studies/scr/journal.jsonl").read_text() == (RELEASED / "studies/scr/journal.jsonl").read_text()


def test_a_receipt_gives_every_field(monkeypatch):
    monkeypatch.setenv("VERIJURY_CACHE", "cache")
    # The catalogue would say the same, so a folder without entries takes its place.
    monkeypatch.setenv("VERIJURY_FM_TOOLS", "studies")
    receipt = json.loads(Path("cache/tools/v1/competition/goblint/receipt.json").read_text())
    expected = {
        "name": "goblint",
        "version": "svcomp26",
        "archive": "doi:10.5281/zenodo.17642247",
        "toolinfo": "benchexec.tools.goblint",
        "options": ["--portfolio-conf", "conf/svcomp26/seq.txt"],
        "requires": receipt["requires"],
        "joins_auto": True,
        "installed": True,
    }
    assert_has(json.loads(command("tools show goblint --json")), expected)


def test_settings_choose_the_variant_for_contracts():
    viper = command("verify project/zeros.pvl --print-viper --config project/verijury.toml")
    assert viper == verijury.to_viper("project/zeros.pvl", arrays="sequence", triggers=3)
    assert viper != verijury.to_viper("project/zeros.pvl", arrays="sequence")
    assert viper != verijury.to_viper("project/zeros.pvl", triggers=3)


@pytest.mark.parametrize(
    "line",
    [
        'property = ["valid-memsafety", "no-overflow", "no-division-by-zero", "valid-shifts", "assertions"]',
        'property = "assertions"',
        "assume-harmless = true",
        'use = "../verifiers/run-once.toml"',
    ],
    ids=["the-five-defaults", "one-property", "assume-harmless", "a-described-verifier"],
)
def test_settings_that_drop_a_check_or_name_code_open_with_config(line):
    """Found automatically, such a file is refused, as a stranger's pull request could bring it."""
    Path("project/verijury.toml").write_text(line)
    assert "keep" in command("verify project/zeros.pvl --print-viper --use silicon --config project/verijury.toml")
