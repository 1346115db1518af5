"""`train` and `evaluate`, on tables in which the right choice is known."""

import itertools
import json
import math
import random
import subprocess
import sys

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from support.learning import LIMIT, first_of, plan_of, planted, trained, write_csv

import verijury
from verijury.core.events import ignore
from verijury.learn.data import split
from verijury.learn.models.stored import read_model
from verijury.learn.plan import Allowance
from verijury.learn.replay import replay
from verijury.learn.training import mux
from verijury.studies.learning.source import Source
from verijury.studies.learning.tables import Tables

TYPICAL = {"noise": 50, "size": 50}


def dataset(source, **flags):
    return Tables(Source(source, **flags), ignore).dataset()


@pytest.fixture(scope="module")
def models(tmp_path_factory):
    return trained(tmp_path_factory.mktemp("planted"))


@pytest.mark.parametrize("name", ["default", "hardness", "mux"])
def test_each_selector_finds_the_planted_rule_and_names_its_feature(models, name):
    file = models / f"{name}.json"
    assert [first_of(file, loops=loops, **TYPICAL) for loops in (5, 95)] == ["flat", "loopy"]
    model = read_model(file)
    typical = dict(zip(model.features, model.content["typical"], strict=True))
    unusual = {"loops": 5 if first_of(file, **typical) == "loopy" else 95, "noise": 40, "size": 60}
    assert model.influences(model.row(unusual), model.verifiers)[0].feature == "loops"
    assert plan_of(file, {"loops": 95, **TYPICAL}, among=["flat", "idle"]).lanes[0][0].verifier in ("flat", "idle")


def test_prediction_needs_no_numerical_library(models):
    code = f"""if True:
        import sys, pathlib
        sys.modules.update(numpy=None, sklearn=None, torch=None)
        from verijury.learn.models.stored import read_model
        from verijury.learn.plan import Allowance
        for file in sorted(pathlib.Path({str(models)!r}).glob("*.json")):
            model = read_model(file)
            print(model.plan(model.row({{"loops": 95}}), model.verifiers, Allowance(9)).lanes[0][0].verifier)
        from verijury.cli.main import main
        print(main(["train", {str(models)!r}, "-o", "/dev/null"]))"""
    ended = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True)
    assert ended.stdout.split() == ["loopy", "loopy", "loopy", "2"]
    assert "pip install 'verijury[learn]'" in ended.stderr


def test_the_schedule_fits_the_budget(tmp_path):
    planted(tmp_path, lambda features, chance: {"sprinter": 1 if chance.random() < 0.5 else None, "walker": 40})
    verijury.train(tmp_path, file := tmp_path / "model.json")
    features = {"loops": 50, **TYPICAL}
    ample, short = (plan_of(file, features, seconds).lanes[0] for seconds in (100, 10))
    assert (ample[0].verifier, ample[1]) == ("sprinter", ("walker", math.inf))
    assert 1 <= ample[0].seconds < 5
    assert short[0] == ("sprinter", math.inf)
    assert sorted(plan_of(file, features, lanes=2).lanes) == [(("sprinter", math.inf),), (("walker", math.inf),)]


@settings(max_examples=40)
@given(
    st.floats(1e-3, 1e7),
    st.integers(1, 5),
    st.sets(st.sampled_from(["flat", "loopy", "idle"]), min_size=1),
    st.floats(-1e9, 1e9) | st.just(math.nan),
)
def test_any_plan_gives_each_verifier_one_lane_and_uses_all_the_time(models, seconds, lanes, among, loops):
    plan = plan_of(models / "default.json", {"loops": loops}, seconds, lanes, among)
    crews = [{turn.verifier for turn in lane} for lane in plan.lanes]
    assert sorted(name for crew in crews for name in crew) == sorted(among)
    assert len(crews) == min(lanes, len(among))
    for crew, lane in zip(crews, plan.lanes, strict=True):
        assert {name for name, limit in lane if limit == math.inf} == crew
        assert all(turn.verifier != following.verifier for turn, following in itertools.pairwise(lane))
        assert all(0 < limit <= seconds for _, limit in lane if limit < math.inf)


def test_lanes_follow_the_tighter_of_the_two_budgets():
    assert [Allowance.of(60, cpu, 4) for cpu in (10, 60, 90, math.inf)] == [(10, 1), (60, 1), (45, 2), (60, 4)]


def test_a_quick_verifier_that_is_sometimes_wrong_is_avoided(tmp_path):
    planted(tmp_path, lambda features, chance: {"rash": "wrong" if chance.random() < 0.15 else 1, "sound": 60})
    verijury.train(tmp_path, tmp_path / "wary.json")
    verijury.train(tmp_path, tmp_path / "bold.json", wrong_penalty=1)
    firsts = {
        name: [first_of(tmp_path / f"{name}.json", loops=n, noise=n, size=50) for n in range(0, 100, 5)]
        for name in ("wary", "bold")
    }
    assert firsts["wary"].count("sound") >= 17
    assert firsts["bold"].count("rash") >= 17


def test_an_unfamiliar_task_gets_the_fixed_schedule(tmp_path):
    names = [f"f{index}" for index in range(12)]
    planted(tmp_path)
    rows = [line.split(",") for line in (tmp_path / "features.csv").read_text().splitlines()[1:]]
    write_csv(tmp_path / "features.csv", [["task", *names], *([row[0], *[row[1]] * 12] for row in rows)])
    verijury.train(tmp_path, file := tmp_path / "model.json")
    plans = [
        plan_of(file, {name: 75 + offset * (-1) ** index for index, name in enumerate(names)}) for offset in (0, 12, 75)
    ]
    assert plans[0].trust > plans[1].trust > plans[2].trust == 0
    assert plans[2].lanes == read_model(file).fixed_plan(["flat", "loopy", "idle"], Allowance(LIMIT)).lanes


def test_mux_charges_twice_the_timeout_and_splits_by_program(tmp_path):
    runs = [["task", "property", "verifier", "expected", "verdict", "cpu_time", "cpu_limit"]]
    ways = {"a": ("true", 3), "b": ("false", 1), "c": ("timeout", 11), "d": ("unknown", 1)}
    runs += [[f"p{n}.c", p, name, "true", *way, 10] for n in range(10) for p in "xyz" for name, way in ways.items()]
    write_csv(tmp_path / "runs.csv", runs)
    write_csv(tmp_path / "features.csv", [["task", "size"], *([f"p{n}.c", n] for n in range(10))])
    data = dataset(tmp_path)
    times = mux._times(data, mux.WRONG_PENALTY)
    held = mux._validation_set(data, times, seed=1)
    assert times[0].tolist() == [3, 20, 10, 10]
    assert (held.sum(), len(set(data.programs[held])), set(data.programs[held]) & set(data.programs[~held])) == (
        9,
        3,
        set(),
    )
    assert data.names == ("size", "property.x", "property.y", "property.z")


def test_each_method_of_mux_predicts_from_its_file_what_it_did_in_training(tmp_path):
    from verijury.learn.models.mux import Mux
    from verijury.learn.training.common import heading

    data = dataset(
        planted(tmp_path, lambda f, chance: {f"for {name}": 1 + abs(f[name] - 50) + chance.random() for name in f}, 80)
    )
    times = mux._times(data, 2)
    search = mux._Search(data, times, held := mux._validation_set(data, times, 0), 0)
    for candidate in search.best_of_each().values():
        model = Mux(json.loads(json.dumps(heading("mux", data) | search.content(candidate))))
        chosen = [next(iter(model.ranked(model.scores(row), data.verifiers))) for row in data.features[held].tolist()]
        assert chosen == [data.verifiers[index] for index in candidate.choices]


def test_nothing_is_learned_from_a_test_fold(tmp_path):
    """Only a family's own tasks tell which verifier solves it."""
    chance = random.Random(1)
    tasks = [
        (f"f{family}/t{n}", family, [family * 10 + chance.random(), chance.random()])
        for family in range(6)
        for n in range(12)
    ]
    write_csv(
        tmp_path / "runs.csv",
        [["task", "expected", "a", "b"], *([name, "true", f % 2, 1 - f % 2] for name, f, _ in tasks)],
    )
    write_csv(tmp_path / "features.csv", [["task", "x", "y"], *([name, *row] for name, _, row in tasks)])
    found = verijury.evaluate(tmp_path, selectors="default", folds=6)
    assert found["measure"] == "unsolved"
    assert found["selectors"]["default"]["gap_closed"] > 0.8
    assert found["selectors"]["default"]["gap_closed_unseen_families"] < 0


@given(st.lists(st.integers(0, 9), min_size=1, max_size=40), st.integers(2, 10))
def test_folds_keep_groups_whole(groups, count):
    folds = split(np.array(groups), count, 0)
    assert len(set(zip(groups, folds, strict=True))) == len(set(groups))
    assert len(set(folds)) == min(count, len(set(groups)))


def test_a_replay_pays_for_each_turn_and_for_the_features(tmp_path):
    rows = [["a", "unknown", 2], ["b", "true", 5], ["c", "timeout", 10]]
    write_csv(
        tmp_path / "runs.csv",
        [["task", "verifier", "verdict", "cpu_time", "cpu_limit"], *([t, *row, 10] for t in "tu" for row in rows)],
    )
    write_csv(tmp_path / "features.csv", [["task", "x"], ["t", 1], ["u", 2]])
    data, turns = dataset(tmp_path), [("b", 1), ("a", 4), ("c", 1), ("a", math.inf), ("b", math.inf)]
    assert [replay(turns, data, 0, spent) for spent in (0, 1, 1.5)] == [(1, 9), (1, 10), (0, 10)]


def test_a_scenario_brings_its_folds_default_steps_and_costs(tmp_path):
    def arff(name, titles, rows):
        lines = ["@relation r", *(f"@attribute {title} numeric" for title in titles), "@data"]
        (tmp_path / f"{name}.arff").write_text("\n".join([*lines, *(",".join(map(str, row)) for row in rows)]))

    steps = "feature_steps: {base: {provides: [Size]}, more: {provides: [odd], requires: [base]}, dear: {provides: [secret]}}"
    (tmp_path / "description.txt").write_text(f"algorithm_cutoff_time: 100\ndefault_steps: [more]\n{steps}\n")
    ids = [(f"i{n}", n) for n in range(24)]
    runs = [
        [i, 1, name, *((7, "ok") if n % 2 == side else (1000, "timeout"))]
        for i, n in ids
        for side, name in enumerate("ab")
    ]
    arff("algorithm_runs", ["instance_id", "repetition", "algorithm", "runtime", "runstatus"], runs)
    arff(
        "feature_values",
        ["instance_id", "repetition", "Size", "odd", "secret"],
        [[i, 1, n or "?", n % 2, 0] for i, n in ids],
    )
    arff("feature_costs", ["instance_id", "repetition", "base", "more", "dear"], [[i, 1, 1, 2, 50] for i, _ in ids])
    arff("cv", ["instance_id", "repetition", "fold"], [[i, 1, n // 8] for i, n in ids])
    found = verijury.evaluate(tmp_path, selectors=["hardness"])
    assert (found["folds"], found["given_folds"], found["features"], found["measure"]) == (3, True, 2, "PAR10")
    assert found["selectors"]["hardness"]["cost"] == 10
    assert found["selectors"]["hardness"]["gap_closed_unseen_families"] is None


def test_features_as_a_spreadsheet_saves_them_give_the_same_arrays(tmp_path):
    clean = [["task", "gr\xf6\xdfe", "ratio"], *([f"family{n % 6}/t{n}.c", n, -n / 8] for n in range(120))]
    write_csv(planted(tmp_path) / "features.csv", clean)
    saved = "\r\n;;\r\n".join(
        ";".join(
            str(cell).replace(".", ",") if i else f"c/{cell}".replace("c/task", "Task") for i, cell in enumerate(row)
        )
        for row in clean
    )
    (tmp_path / "my export.txt").write_bytes(saved.encode("latin-1"))
    with pytest.raises(verijury.InputError, match=r"my export\.txt:1: .*save the file as UTF-8"):
        dataset(tmp_path, features=tmp_path / "my export.txt")
    (tmp_path / "my export.txt").write_bytes(saved.encode("utf-8-sig"))
    plain, exported = dataset(tmp_path), dataset(tmp_path, features=tmp_path / "my export.txt")
    assert (plain.names, plain.features.tolist()) == (exported.names, exported.features.tolist())


def test_features_and_families_may_have_a_title_and_a_total(tmp_path):
    clean = dataset(planted(tmp_path, count=6))
    text = (tmp_path / "features.csv").read_text()
    (tmp_path / "features.csv").write_text(f"My features,,,\n\n{text}Total,1,2,3\n")
    lines = "".join(f"family{n}/t{n}.c;{n % 2}\n" for n in range(6))
    (tmp_path / "families.txt").write_text(f"Families, by hand\ntask;family\n{lines}Total;2\n")
    tables = Tables(Source(tmp_path, families=tmp_path / "families.txt"), ignore)
    data = tables.dataset()
    assert (data.names, data.features.tolist()) == (clean.names, clean.features.tolist())
    assert data.families.tolist() == [0, 1] * 3
    assert sum("line 9 is taken for a summary" in note or "line 10 is taken" in note for note in tables.notes) == 2


def test_a_guessed_limit_is_named_with_its_flag(tmp_path):
    runs = planted(tmp_path, count=8) / "runs.csv"
    runs.write_text(runs.read_text().replace("cpu_limit", "unused"))
    asked = {"selectors": "hardness", "folds": 2}
    for answer in (verijury.train(runs, tmp_path / "m.json", selector="hardness"), verijury.evaluate(runs, **asked)):
        assert answer["cpu_limit"] == answer["guessed_cpu_limit"] == LIMIT
        assert any("taken to be 100 s; --cpu-limit" in note for note in answer["notes"])
    for flag in ("cpu_limit", "cpu_time"):
        answer = verijury.evaluate(runs, **asked, **{flag: 50})
        assert (answer["cpu_limit"], answer["guessed_cpu_limit"]) == (50, None)
    runs.write_text(runs.read_text().replace("timeout,100", "timeout,"))
    with pytest.raises(verijury.UsageError, match=r"states no CPU limit.*--cpu-limit"):
        verijury.evaluate(runs, **asked)


def test_odd_runs_are_noted_and_spoil_no_others(tmp_path):
    runs = [["task", "verifier", "expected", "verdict", "confirmed", "cpu_time", "cpu_limit"]]
    runs += [[f"t{n}", "a", "true", "false" if n == 1 else "true", n == 1, n or "", 10] for n in range(5)]
    runs += [[f"t{n}", "b", "true", "true", False, 20, 100] for n in range(5)]
    write_csv(tmp_path / "runs.csv", runs)
    (tmp_path / "features.csv").write_text(
        "task;x;feature_cost (ms)\nt0;0,5;20\n" + "".join(f"t{n};1.200;20\n" for n in range(1, 5))
    )
    tables = Tables(Source(tmp_path), ignore)
    data = tables.dataset()
    assert (data.limit, data.answers.tolist()) == (10, [[0, 0], [1, 0], [1, 0], [1, 0]])
    assert (data.features[:2, 0].tolist(), data.feature_costs[0]) == ([0.5, 1200], 0.02)
    assert all(any(words in note for note in tables.notes) for words in ("a on t0", "different limits", "label: t1"))


def test_a_family_that_is_nearly_the_whole_table_can_be_held_out(tmp_path):
    planted(tmp_path, count=8)
    write_csv(tmp_path / "kin.txt", [["task", "family"], *([f"family{n % 6}/t{n}.c", n == 0] for n in range(8))])
    found = verijury.evaluate(tmp_path, selectors="mux", folds=2, families=tmp_path / "kin.txt")
    assert found["selectors"]["mux"]["solved_unseen_families"] is not None


def test_results_and_labels_are_never_taken_for_features(tmp_path):
    table = [line.split(",") for line in (planted(tmp_path) / "features.csv").read_text().splitlines()]
    write_csv(tmp_path / "times.csv", [["task", "flat", "loopy"], *([row[0], 1.5, 2] for row in table[1:])])
    write_csv(
        tmp_path / "labelled.txt",
        [[*table[0], "expected", "solvable", "label", "cpu_time", "flat"], *([*row, *[1] * 5] for row in table[1:])],
    )
    assert (
        dataset(tmp_path / "runs.csv").names
        == dataset(tmp_path, features=tmp_path / "labelled.txt").names
        == ("loops", "noise", "size")
    )


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (
            "task,x\nfamily0/t0.c,1\nfamily1/t1.c,2\nfamily2/t2.c,1x\n",
            r"bad.txt:4:2: expected a number, but found '1x'",
        ),
        ("task,x\nfamily0/t0.c,1\nfamily0/t0.c,2\n", "bad.txt:3: family0/t0.c has other features"),
        ("task,x\nfamily0/t0.c,1,2\n", "bad.txt:2: expected 2 cells"),
        ("task,x\nelsewhere.c,1\n", "none of the tasks"),
        ("task,x,x\nfamily0/t0.c,1,1\n", "two features are named"),
        ("", "expected a line of titles"),
    ],
)
def test_bad_features_are_refused_with_their_place(models, tmp_path, text, message):
    (tmp_path / "bad.txt").write_text(text)
    with pytest.raises(verijury.InputError, match=message):
        verijury.train(models, tmp_path / "model.json", features=tmp_path / "bad.txt")


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ({"selector": "best"}, "the selectors are"),
        ({"use": "flat"}, "nothing to choose"),
        ({"cpu_time": -1}, "the CPU time must be"),
        ({"width": 129}, "the width must be"),
        ({"drop": "flat"}, "needs --update"),
        ({"output": "runs.csv"}, "exists and is not a model"),
        ({"update": "mux.json"}, "only a hardness model"),
        ({"update": "hardness.json"}, "nothing would change"),
    ],
)
def test_bad_usage_is_refused(models, monkeypatch, flags, message):
    monkeypatch.chdir(models)
    with pytest.raises(verijury.UsageError, match=message):
        verijury.train(".", **flags)


@pytest.mark.parametrize("name", ["default", "hardness", "mux"])
def test_a_table_in_which_nothing_varies_still_gives_a_model(tmp_path, name):
    planted(tmp_path, lambda features, chance: {"a": None, "b": None}, count=2)
    write_csv(tmp_path / "features.csv", [["task", "x"], ["family0/t0.c", 1], ["family1/t1.c", 1]])
    verijury.train(tmp_path, tmp_path / "model.json", selector=name)
    assert first_of(tmp_path / "model.json", x=3) == "a"
