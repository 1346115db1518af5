"""Made-up tables in which the best verifier is known, for the tests of learning."""

import csv
import random

import verijury

LIMIT = 100


def write_csv(path, rows):
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("w", newline="") as file:
        csv.writer(file, lineterminator="\n").writerows(rows)
    return path


def two_kinds(features, chance):
    """`loopy` solves the tasks with many loops, and `flat` the others. `idle` solves none."""
    quick = chance.uniform(1, 5)
    return {
        "loopy": quick if features["loops"] > 50 else None,
        "flat": quick if features["loops"] <= 50 else None,
        "idle": None,
    }


def planted(folder, outcome=two_kinds, count=120, seed=0, names=("loops", "noise", "size"), timed=True):
    """A folder with runs and features. `outcome` gives each verifier's time, None for a timeout, or `wrong`."""
    chance = random.Random(seed)
    runs = [["task", "verifier", "expected", "verdict", "cpu_time", "cpu_limit"]]
    table = [["task", *names]]
    for number in range(count):
        task, features = f"family{number % 6}/t{number}.c", {name: chance.randrange(100) for name in names}
        table.append([task, *features.values()])
        for verifier, end in outcome(features, chance).items():
            verdict, time = {None: ("timeout", LIMIT), "wrong": ("false", 0.5)}.get(end, ("true", end))
            runs.append([task, verifier, "true", verdict, time, LIMIT])
    write_csv(folder / "runs.csv", runs if timed else [row[:4] for row in runs])
    write_csv(folder / "features.csv", table)
    return folder


def trained(folder):
    """A `planted` folder that also has a model of each selector, such as `mux.json`."""
    planted(folder)
    for name in ("default", "hardness", "mux"):
        verijury.train(folder, folder / f"{name}.json", selector=name)
    return folder


def plan_of(file, features, seconds=LIMIT, lanes=1, among=None):
    """The plan that the model in the file makes for a task with these features."""
    from verijury.learn.models.stored import read_model
    from verijury.learn.plan import Allowance

    model = read_model(file)
    return model.plan(model.row(features), among or model.verifiers, Allowance(seconds, lanes))


def first_of(file, **features):
    """The verifier that the model in the file starts with."""
    return plan_of(file, features).lanes[0][0].verifier
