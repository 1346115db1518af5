"""`verijury train` and `verijury evaluate`. They need no tool, but take seconds each."""

import json

import pytest
from support import cli
from support.benching import answer
from support.learning import planted, trained

import verijury


@pytest.fixture(scope="module")
def models(tmp_path_factory):
    return trained(tmp_path_factory.mktemp("planted"))


def test_mux_shows_its_two_tables(models):
    ended = cli("train", models, "--selector", "mux", "-o", models / "mux.json")
    report = json.loads((models / "mux.json").read_text())["report"]
    assert all(title in ended.stdout for title in ("table 5", "table 6", "Gaussian SVM with discretised weights"))
    assert (report["problems"], len(report["methods"]), report["validation_tasks"]) == (25, 7, 36)
    assert next(iter(report["correlations"])) == "loops"
    assert report["methods"][report["winner"]]["time"] == min(method["time"] for method in report["methods"].values())
    assert report["optimal"]["time"] <= report["methods"][report["winner"]]["time"] < report["single_best"]["time"]


def test_a_hardness_model_is_added_and_dropped_alone(models, tmp_path):
    file, whole = tmp_path / "model.json", json.loads((models / "hardness.json").read_text())["models"]
    verijury.train(models, file, selector="hardness", use="flat,idle")
    other = planted(tmp_path / "other", seed=5, count=40)
    said = answer("train", other, "--update", file, "--drop", "idle")
    updated = json.loads(file.read_text())["models"]
    assert (said["trained"], list(updated), updated["loopy"]["tasks"]) == (["loopy"], ["flat", "loopy"], 40)
    assert updated["flat"] == whole["flat"]
    assert answer("train", "--update", file, "--drop", "flat")["verifiers"] == ["loopy"]
    assert "at least one verifier" in cli("train", "--update", file, "--drop", "loopy").stderr


def test_evaluation_has_both_kinds_of_fold(models):
    found = answer("evaluate", models, "--selectors", "default,hardness", "--folds", 3, "-q")
    assert list(found["selectors"]) == ["default", "hardness"]
    assert (found["families"], found["measure"], found["virtual_best"]["solved"]) == (6, "PAR2", 120)
    assert all(
        figures[key] > 0.75
        for figures in found["selectors"].values()
        for key in ("gap_closed", "gap_closed_unseen_families")
    )
    assert found["selectors"]["default"]["cost"] < found["fixed_schedule"]["cost"] < found["single_best"]["cost"]
