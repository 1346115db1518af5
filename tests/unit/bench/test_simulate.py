"""Portfolios that are simulated from a table of results."""

import random
from itertools import combinations, permutations

import pytest
from support import cli
from support.benching import SMALL, answer, table_of

import verijury


def figures(tally):
    return tally["solved"], tally["wrong"], tally["cpu_time_spent"]


@pytest.mark.parametrize(
    ("asked", "expected"),
    [
        ({"sequences": ["fast:2,slow"]}, (3, 1, 1 + 2 + 8 + 1 + 10)),
        ({"sequences": ["fast:20%,slow"]}, (3, 1, 22)),
        ({"sequences": ["slow,fast"]}, (3, 0, 4 + 7 + 10 + 5 + 10)),
        ({"sequences": ["quitter,slow"]}, (4, 0, 4.5 + 0.5 + 6.5 + 5.5 + 10)),
        ({"sequences": ["quitter,slow"], "cpu_time": 5}, (2, 0, 4.5 + 0.5 + 5 + 5 + 5)),
        ({"parallels": ["fast,slow"]}, (2, 1, 2 + 4 + 10 + 2 + 10)),
        ({"parallels": ["quitter,slow"]}, (4, 0, 4.5 + 1 + 6.5 + 5.5 + 10)),
        ({"parallels": ["quitter,slow"], "time": 4}, (2, 0, 4.5 + 1 + 4.5 + 4.5 + 4.5)),
    ],
)
def test_portfolios(tmp_path, asked, expected):
    assert figures(verijury.simulate(table_of(tmp_path, SMALL), **asked)["portfolios"][0]) == expected


def test_the_command_gives_the_baselines(tmp_path):
    table_of(tmp_path, SMALL)
    said = answer("simulate", tmp_path / "table.csv")
    assert (said["winner"]["verifier"], said["virtual_best"]["correct"]) == ("slow", 4)
    assert (said["q"]["members"], said["q"]["slices"], said["q"]["solved"]) == (["quitter", "slow"], [0.5, None], 4)
    assert [(subset["size"], subset["solved"]) for subset in said["subsets"]] == [(1, 3), (2, 4), (3, 4)]
    text = cli("simulate", tmp_path / "table.csv", "--sequence", "fast:2,slow").stdout
    assert "fast for 2 s, then slow" in text
    assert "quitter for 0.5 s, then slow" in text


def test_the_winner_of_each_property(tmp_path):
    table = table_of(tmp_path, "task,property,x,y\na,safety,2,timeout\nb,safety,2,timeout\nc,liveness,timeout,2")
    said = verijury.simulate(table, cpu_time=10)
    assert (said["winner"]["verifier"], said["winner"]["solved"]) == ("x", 2)
    assert said["winner_per_property"]["verifiers"] == {"safety": "x", "liveness": "y"}
    assert said["winner_per_property"]["solved"] == 3


def test_a_portfolio_against_a_real_run(tmp_path):
    real = "".join(
        f"{task},both,,{verdict},1,1,1,10\n" for task, verdict in zip("abc", ("true", "false", "timeout"), strict=True)
    )
    table_of(tmp_path, SMALL + real)
    arguments = ("simulate", tmp_path / "table.csv", "--sequence", "quitter,slow", "--against", "both")
    against = answer(*arguments)["against"]
    assert against["differences"] == [{"task": "c", "simulated": "true", "real": "timeout"}]
    assert against["commonly_solved"] == {"tasks": 2, "simulated_cpu_time": 5, "real_cpu_time": 2}
    assert "c: simulated true, real timeout" in cli(*arguments).stdout


@pytest.mark.parametrize("seed", range(25))
def test_two_steps_and_subsets_agree_with_trying_everything(tmp_path, seed):
    draw, names = random.Random(seed), "pqrs"
    kinds = ["true"] * 4 + ["false", "unknown", "timeout", "timeout"]
    runs = {
        (t, n): (kind := draw.choice(kinds), 10 if kind == "timeout" else draw.randint(1, 9))
        for t in range(8)
        for n in names
    }
    lines = "\n".join(f"t{t},{n},true,{kind},{took},10" for (t, n), (kind, took) in runs.items())
    said = verijury.simulate(table_of(tmp_path, f"task,verifier,expected,verdict,cpu_time,cpu_limit\n{lines}"))

    def cost(task, first, second, moment):
        kind, took = runs[task, first]
        if took > moment or kind not in ("true", "false"):
            kind, took = runs[task, second][0], min(took, moment) + runs[task, second][1]
        return 10 if took > 10 else {"true": took, "false": 20}.get(kind, 10)

    def total(*steps):
        return sum(cost(task, *steps) for task in range(8))

    assert total(*said["q"]["members"], said["q"]["slices"][0]) == min(
        total(*pair, moment) for pair in permutations(names, 2) for moment in range(11)
    )
    for subset in said["subsets"]:
        subsets = combinations(names, subset["size"])
        assert subset["solved"] == max(
            sum(any(runs[t, n][0] == "true" for n in some) for t in range(8)) for some in subsets
        )


def test_a_table_without_times_has_subsets_but_no_portfolios(tmp_path):
    table = table_of(tmp_path, "task,x,y\na,1,0\nb,0,1\nc,1,1\nd,1,0")
    assert [subset["solved"] for subset in verijury.simulate(table)["subsets"]] == [3, 4]
    with pytest.raises(verijury.UsageError, match="without a CPU time"):
        verijury.simulate(table, sequences=["x,y"])
