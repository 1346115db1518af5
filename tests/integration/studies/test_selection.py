"""Verifying by a model's plan, with the real verifiers."""

import json

import jsonschema
import pytest
from support import HEAD, ROOT, SAFE, UNSAFE, cli
from support.benching import answer, stored, task
from support.learning import write_csv

import verijury
from verijury.c.features.description import CDescription
from verijury.learn.models.stored import SHIPPED, read_model

LOOP = "int main(void) { int i = 0; while (i < %d) i++; if (i < 0) reach_error(); return 0; }"
STRAIGHT = "int main(void) { int i = %d; if (i < 0) reach_error(); return 0; }"


@pytest.fixture(scope="module")
def measured(tmp_path_factory):
    """By these made-up runs, `eva` is for programs with a loop and `cbmc` for the others."""
    folder, runs = tmp_path_factory.mktemp("measured"), [["task", "verifier", "verdict", "cpu_time", "cpu_limit"]]
    for number in range(16):
        (folder / f"t{number}.c").write_text(HEAD + (LOOP if number % 2 else STRAIGHT) % (number + 1))
        good, bad = ("eva", "cbmc") if number % 2 else ("cbmc", "eva")
        runs += [[f"t{number}.c", good, "true", 8, 10], [f"t{number}.c", bad, "timeout", 10, 10]]
    write_csv(folder / "runs.csv", runs)
    assert cli("features", ".", "--csv", "features.csv", cwd=folder).returncode == 0
    for name in ("default", "hardness", "mux"):
        verijury.train(folder, folder / f"{name}.json", selector=name)
    return folder


def heard(result):
    return [run.verifier for run in result.runs]


@pytest.mark.parametrize("model", ["default", "hardness", "mux"])
def test_the_model_says_who_runs(measured, program, model):
    options = {"model": measured / f"{model}.json", "use": "cbmc,eva", "cores": 1, "cpu_time": 10}
    results = [verijury.verify(program(text % 5), **options) for text in (LOOP, STRAIGHT)]
    assert [(result.verdict.value, heard(result)) for result in results] == [("true", ["eva"]), ("true", ["cbmc"])]


def test_a_store_is_enough_to_train_on(tmp_path):
    for number, text in enumerate((SAFE, UNSAFE)):
        task(tmp_path, f"t{number}", text, "false" if number else "true")
    verijury.benchmark(tmp_path, tmp_path / "results.db", use="cbmc,search,cbmc+search", cpu_time=2)
    said = verijury.train(tmp_path / "results.db", tmp_path / "model.json")
    assert (said["verifiers"], said["features"], said["cpu_limit"]) == (["cbmc", "search"], 198, 2)
    (tmp_path / "t0.c").write_text(HEAD + UNSAFE)
    with pytest.raises(verijury.UsageError, match="at least 2 tasks"):
        verijury.train(tmp_path / "results.db", tmp_path / "model.json")


def test_when_the_choice_gives_up_the_next_goes_on(measured, program):
    failing = program(LOOP.replace("i < 0", "i > 0") % 3)
    result = verijury.verify(failing, model=measured / "hardness.json", use="search,cbmc,eva", cores=1, explain=True)
    assert (result.confirmed, heard(result)) == (True, ["eva", "cbmc"])
    assert "does not know search" in result.plans["unreach-call"].note


def test_a_shipped_model_does_not_plan_for_a_property_that_it_has_not_seen(program):
    result = verijury.verify(
        program("int main(void) { while (1); }"), strategy="select", property="termination", explain=True
    )
    assert (result.verdict.value, result.plans["termination"].selector) == ("false", "the fixed schedule")


def test_a_model_that_knows_no_member_leaves_the_fixed_schedule(measured, program):
    result = verijury.verify(program(UNSAFE), model=measured / "mux.json", use="search,esbmc", explain=True)
    assert (result.confirmed, result.plans["unreach-call"].selector) == (True, "the fixed schedule")


@pytest.mark.parametrize("model", ["default", "hardness"])
def test_a_fault_in_the_features_costs_no_verdict(program, monkeypatch, model):
    monkeypatch.delenv("VERIJURY_STRICT")
    monkeypatch.setattr(CDescription, "features", lambda self: 1 / 0)
    result = verijury.verify(program(UNSAFE), model=model, explain=True)
    assert (result.confirmed, "could not be counted" in result.plans["unreach-call"].note) == (True, True)


def test_explain_shows_the_plan_and_its_reasons(measured, program):
    command = ["verify", program(LOOP % 5), "--strategy", "select", "--model", measured / "hardness.json", "--explain"]
    shown = cli(*command, "--use", "cbmc,eva", "--cores", 1).stdout
    assert "eva to the end; if it gives up: cbmc" in shown
    assert "The features that do most for the lead of eva" in shown
    result = answer(*command)
    jsonschema.validate(result, json.loads((ROOT / "docs" / "result.schema.json").read_text()))
    assert result["plans"]["unreach-call"]["lanes"][0][0] == {"verifier": "eva", "seconds": None}


@pytest.mark.parametrize("model", SHIPPED)
def test_the_shipped_models_know_the_jury_and_decide(program, model):
    shipped = read_model(SHIPPED[model])
    assert sorted(shipped.verifiers) == ["cbmc", "esbmc", "esbmc-kind", "eva", "invariants", "search"]
    assert shipped.encoder or set(shipped.features) == set(verijury.features(program(SAFE)))
    results = [verijury.verify(program(text), strategy="select", model=model, explain=True) for text in (SAFE, UNSAFE)]
    assert [(result.verdict.value, result.plans["unreach-call"].note) for result in results] == [
        ("true", None),
        ("false", None),
    ]


def test_the_shipped_model_comes_from_the_committed_table(tmp_path):
    """The forest is left out, as it may differ between versions of scikit-learn."""
    said = verijury.train(ROOT / "benchmarks" / "results" / "selection", tmp_path / "model.json")
    rebuilt, shipped = (json.loads(file.read_text()) for file in (tmp_path / "model.json", SHIPPED["default"]))
    assert said["tasks"] >= 500
    assert all(rebuilt[key] == shipped[key] for key in ("verifiers", "features", "runs", "quantiles", "lowest"))


def test_the_shipped_encoder_gives_features_to_another_selector(measured, program, tmp_path):
    said = verijury.train(measured, tmp_path / "model.json", selector="hardness", encoder="shipped", tasks=measured)
    result = verijury.verify(program(LOOP % 5), model=tmp_path / "model.json", use="cbmc,eva", cores=1)
    assert (said["features"], heard(result)) == (32, ["eva"])


def test_an_encoder_learns_what_it_is_asked_and_predicts_without_pytorch(measured, tmp_path):
    import torch

    from verijury.learn.models.encoder import condensed
    from verijury.learn.training.encoder import Affine, Layer, forward
    from verijury.studies.learning.describe import describe

    verijury.train(measured, tmp_path / "model.json", selector="encoder", tasks=measured, width=8)
    model = read_model(tmp_path / "model.json")
    outlines = [
        describe(measured / f"t{number}.c", verijury.Options(), lambda found: found.outline()) for number in (0, 1)
    ]
    vectors = [model.encoder.encode(outline) for outline in outlines]
    assert [next(iter(model.ranked(model.scores(model.row(vector)), model.verifiers))) for vector in vectors] == [
        "cbmc",
        "eva",
    ]
    layers = [
        Layer(torch.tensor(query), torch.tensor(size), *(Affine(*map(torch.tensor, half)) for half in block))
        for query, size, *block in model.encoder._layers
    ]
    programs = [condensed(outline, model.encoder._kinds) for outline in outlines]
    trained = forward(torch.tensor(model.encoder._embeddings), layers, programs, dropout=0)
    assert trained.flatten().tolist() == pytest.approx(
        [value for vector in vectors for value in vector.values()], abs=1e-4
    )


def test_the_parts_of_a_hardness_model_are_actors(measured, program):
    model = measured / "hardness.json"
    ratings = [
        verijury.Sequence(verijury.classifier(name, model), verijury.Rename({"classification": name}))
        for name in ("cbmc", "eva")
    ]
    comparator = verijury.Comparator(verijury.Classification, ["cbmc", "eva"], "best")
    given = {"program": verijury.Program(program(LOOP % 5)), "spec": verijury.Specification()}
    assert (
        verijury.execute(verijury.Sequence(verijury.encoder(model), verijury.Parallel(*ratings), comparator), given)[
            "best"
        ].label
        == "eva"
    )
    assert verijury.execute(verijury.selector(model), given)["actordef"].name == "eva"


def test_figure_5_runs():
    examples = ROOT / "examples"
    ended = cli(
        "run", examples / "compose" / "algorithm_selection.cvt", "--input", f"program_path={examples / 'midpoint.c'}"
    )
    assert (ended.returncode, ended.stdout.split()[0], "verdict: false" in ended.stdout) == (1, "actordef:", True)


def test_each_model_is_a_column_of_its_own(measured, tmp_path):
    file = task(tmp_path, "one", STRAIGHT % 1)
    for model in ("hardness", "mux"):
        verijury.benchmark(file, tmp_path / "results.db", model=measured / f"{model}.json")
    runs = stored(tmp_path / "results.db", "verifier, verdict, version")
    assert ({run[:2] for run in runs}, len(set(runs))) == ({("select", "true")}, 2)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda text: text[:300], r"model.json:\d+:\d+: expected a model, which is JSON"),
        (lambda text: "[1]", "expected a model that `verijury train` has written"),
        (lambda text: text.replace('"format": 1', '"format": 2'), "has format 2, and this version reads 1"),
        (lambda text: text.replace('"forest"', '"woods"'), "damaged .it lacks 'forest'"),
        (lambda text: text.replace('"roots": "I:AAAA', '"roots": "I:////'), "damaged"),
        (lambda text: text.replace('"features": [', '"features": [1, '), "damaged"),
    ],
)
def test_a_bad_model_is_refused(measured, program, tmp_path, change, message):
    (tmp_path / "model.json").write_text(change((measured / "default.json").read_text()))
    with pytest.raises(verijury.InputError, match=message):
        verijury.verify(program(SAFE), model=tmp_path / "model.json")


def test_a_model_that_an_editor_has_saved_is_the_same(measured, tmp_path):
    text = (measured / "mux.json").read_text()
    (tmp_path / "my model.json").write_bytes(text.replace("\n", "\r\n").encode("utf-16"))
    assert read_model(tmp_path / "my model.json").content == json.loads(text)


def test_a_model_of_other_features_is_refused(measured, program, tmp_path):
    write_csv(tmp_path / "other.csv", [["task", "clauses"], *([f"t{number}.c", number] for number in range(16))])
    verijury.train(measured, tmp_path / "model.json", features=tmp_path / "other.csv")
    with pytest.raises(verijury.UsageError, match="other features than this task has, such as 'clauses'"):
        verijury.verify(program(SAFE), model=tmp_path / "model.json")


@pytest.mark.parametrize(
    ("options", "planner"),
    [
        ({"cpu_time": 10}, "default"),
        ({"cpu_time": 10, "use": "eva,search"}, "default"),
        ({"cpu_time": 30}, "the fixed schedule"),
        ({"cpu_time": 10, "property": "no-overflow"}, "the fixed schedule"),
    ],
)
def test_auto_uses_the_model_only_where_it_was_measured(program, options, planner):
    (plan,) = verijury.verify(program(SAFE), explain=True, **options).plans.values()
    assert plan[0] == planner
