"""Cost profiles of real programs and runs."""

import json
import random

import pytest
from support import SAFE, cli
from support.benching import answer, task
from support.learning import write_csv

import verijury

STATEMENTS = ["x = x + 1;", "x = x - y;", "y = x & 7;", "if (x < y) y++;", "x = x ^ y;", "y = y ? x : 2;", "x = -x;"]


def test_a_planted_slow_construct_comes_out_on_top(tmp_path):
    chance, runs = random.Random(3), [["task", "verifier", "verdict", "cpu_time"]]
    for number in range(40):
        body = chance.choices(STATEMENTS, k=chance.randrange(4, 14)) + ["x = x % 3;"] * (number % 4 == 0)
        (tmp_path / f"t{number}.c").write_text(f"int main(void) {{ int x = 1, y = 2; {' '.join(body)} return x; }}")
        runs.append([f"t{number}.c", "tool", "true", len(body) * chance.uniform(0.08, 0.12) * (1 if number % 4 else 8)])
    found = answer("profile", write_csv(tmp_path / "runs.csv", runs), "--tasks", tmp_path, cwd=tmp_path)
    costs = found["verifiers"]["tool"]
    assert next(iter(costs["unit_times"])) == next(iter(costs["regression"])) == "binary_expression:%"
    assert costs["regression"]["binary_expression:%"]["low"] < 8 < costs["regression"]["binary_expression:%"]["high"]
    assert {name for representative in found["representatives"] for name in representative["adds"]} == costs[
        "unit_times"
    ].keys()
    assert not (tmp_path / ".learn").exists()


def test_a_store_and_verify_feed_one_folder(tmp_path):
    file = task(tmp_path, "one", SAFE)
    verijury.benchmark(file, tmp_path / "results.db", use="cbmc", jobs=1)
    for _ in range(2):
        verijury.profile(tmp_path / "results.db", profile=tmp_path / ".learn")
    assert cli("verify", "--learn", file, "--use", "cbmc", cwd=tmp_path).returncode == 0
    costs = verijury.profile(tmp_path / ".learn")["verifiers"]["cbmc"]
    times, deviations = (
        json.loads((tmp_path / ".learn" / f"cbmc_before_rewrite{end}.json").read_text()) for end in ("", "_diff")
    )
    assert (costs["runs"], times["format"], times["milliseconds"]) == (2, 1, costs["unit_times"])
    assert deviations["milliseconds"]["if_statement"] > 0
    assert "cbmc: 2 runs on " in cli("profile", cwd=tmp_path).stdout


def test_a_damaged_profile_is_named_and_costs_no_verdict(program, tmp_path):
    journal = tmp_path / "costs" / "cbmc_runs.jsonl"
    journal.parent.mkdir()
    journal.write_text(text := '{"kind": "verijury-runs", "format": 1, "verifier": "cbmc"}\n{"seconds": \n')
    with pytest.raises(verijury.InputError, match=r"cbmc_runs.jsonl:2: expected a run"):
        verijury.profile(journal.parent)
    ended = cli("verify", program(SAFE), "--use", "cbmc", "--profile", journal.parent)
    assert (ended.returncode, "Nothing was learned" in ended.stderr, journal.read_text()) == (0, True, text)
