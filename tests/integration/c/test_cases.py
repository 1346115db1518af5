"""The programs in cases/, each a trap for some verifier."""

import csv

import pytest
from support import CASES, PROVERS

import verijury

with open(CASES / "expected.csv") as file:
    ROWS = list(csv.DictReader(file))
each_case = pytest.mark.parametrize("row", ROWS, ids=[row["file"] for row in ROWS])


@each_case
def test_the_jury_is_right(row):
    result = verijury.verify(CASES / row["file"], data_model=row["data_model"], property="unreach-call")
    assert result.verdict.value == row["verdict"]
    assert result.confirmed == (row["verdict"] == "false" and row["file"] != "threads_h.c")


@each_case
@pytest.mark.parametrize("verifier", [*PROVERS, "search"])
def test_no_member_is_wrong_alone(row, verifier):
    options = {"data_model": row["data_model"], "property": "unreach-call", "use": verifier, "cpu_time": 2}
    result = verijury.verify(CASES / row["file"], **options)
    assert result.verdict.value in (row["verdict"], "unknown")
    assert result.runs[0].reason not in (verijury.Reason.CRASH, verijury.Reason.MISSING)


@pytest.mark.parametrize("strategy", ["sequence", "race", "ensemble"])
@pytest.mark.parametrize(("name", "verdict"), [("ctor.c", "false"), ("align.c", "true")])
def test_every_strategy(strategy, name, verdict):
    assert verijury.verify(CASES / name, data_model="ILP32", strategy=strategy).verdict.value == verdict


@pytest.mark.parametrize(("name", "verdict"), [("data_model.c", "true"), ("align.c", "false")])
def test_a_plain_file_is_lp64(name, verdict):
    assert verijury.verify(CASES / name).verdict.value == verdict
