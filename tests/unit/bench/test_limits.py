"""A CPU limit that the source does not state is named with its flag, or else asked for."""

import pytest
from support import cli
from support.benching import SMALL, answer, table_of

import verijury

BARE_TIMES = "task,x,y\na,1.5,900\nb,900,2.5"
RUNS = "task,verifier,verdict,cpu_time,settings\na,x,true,3,\n"


def test_a_stated_limit_is_no_guess(tmp_path):
    simulated = verijury.simulate(table_of(tmp_path, SMALL))
    assert (simulated["cpu_limit"], simulated["guessed_cpu_limit"], simulated["notes"]) == (10, None, [])
    table = verijury.read_results(tmp_path / "table.csv", cpu_limit=1)
    assert verijury.simulate(table)["cpu_limit"] == 10
    assert "--cpu-limit does not apply" in table.notes[0]


@pytest.mark.parametrize(
    ("text", "limit", "basis"),
    [
        (RUNS + "b,x,timeout,901.3,", 900, "the times of the timeouts"),
        (RUNS + 'b,y,true,1,"{""time"": 60}"', 60, "the wall limit"),
        (BARE_TIMES, 900, "the longest time, which recurs"),
        ("task,x,y\na,>30,2", 30, "the limit of x"),
    ],
)
def test_a_simulation_names_its_guess(tmp_path, text, limit, basis):
    simulated = verijury.simulate(table_of(tmp_path, text))
    assert simulated["cpu_limit"] == simulated["guessed_cpu_limit"] == limit
    assert any(f"{basis}, it is taken to be {limit} s; --cpu-limit" in note for note in simulated["notes"])
    stated = verijury.simulate(verijury.read_results(tmp_path / "table.csv", cpu_limit=1000))
    assert (stated["cpu_limit"], stated["guessed_cpu_limit"]) == (1000, None)


def test_a_simulation_without_anything_to_go_by(tmp_path):
    with pytest.raises(verijury.UsageError, match="--cpu-limit"):
        verijury.simulate(table_of(tmp_path, "task,x,y\na,2,timeout"))
    without_timeouts = table_of(tmp_path, "task,x,y\na,2,3")
    simulated = verijury.simulate(without_timeouts)
    assert (simulated["cpu_limit"], simulated["guessed_cpu_limit"]) == (None, 6)
    with pytest.raises(verijury.UsageError, match=r"x:20% is a share of the limit.*--cpu-limit"):
        verijury.simulate(without_timeouts, sequences=["x:20%,y"])


@pytest.mark.parametrize(("limit", "timeouts"), [(1000, 0), (900, 2), (2, 3)])
def test_the_flag_says_which_times_are_timeouts(tmp_path, limit, timeouts):
    table_of(tmp_path, BARE_TIMES)
    table = verijury.read_results(tmp_path / "table.csv", cpu_limit=limit)
    assert (sum(row.status == "timeout" for row in table.rows), table.notes) == (timeouts, [])


def test_each_output_of_a_command_names_the_guess(tmp_path):
    table_of(tmp_path, BARE_TIMES)
    source, note = tmp_path / "table.csv", "900 s are taken for timeouts; --cpu-limit"
    assert note in cli("report", source).stdout
    assert note in cli("report", source, "--csv", tmp_path / "out.csv").stderr
    assert "at 900 s of CPU time each (a guess)" in cli("simulate", source).stdout
    assert answer("report", source)["guessed_cpu_limit"] == 900
    assert answer("report", source, "--cpu-limit", 900)["guessed_cpu_limit"] is None
