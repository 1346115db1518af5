"""The functions in cases/functions. Each row of its expected.csv has flags, a CPU limit and the right answers."""

import csv
import re
import shlex
import textwrap

import pytest
from support import CASES

import verijury
from verijury.cli.main import main
from verijury.report.text import describe_result

FOLDER = CASES / "functions"
ROWS = list(csv.DictReader((FOLDER / "expected.csv").read_text().splitlines()))


def answer_of(result):
    """The verdict, or the reason if that tells of a proof."""
    if result["verdict"] == "unknown" and result["reason"] in ("bounded", "precondition"):
        return result["reason"]
    return result["verdict"]


def name_of(row):
    return f"{row['file'].removesuffix('.c')}-{row['flags'].split()[1]}"


@pytest.mark.parametrize("row", ROWS, ids=name_of)
def test_the_answer_is_right_and_its_precondition_gives_a_proof(row, tmp_path):
    file = FOLDER / row["file"]
    flag, function = row["flags"].split()
    result = verijury.verify(file, function=function, cpu_time=int(row["seconds"]))
    answer = result.to_json()
    assert answer_of(answer) in row["right"].split("|"), (row["why"], result.runs)
    if answer["verdict"] == "false":
        assert (answer["counterexample"]["confirmed"], answer["counterexample"]["doubts"]) == (True, [])
    if answer_of(answer) != "precondition":
        return

    assert answer["precondition"]
    assert answer["hint"]["doubts"]
    printed = describe_result(result, verbose=False)
    command = ["verify", str(file), flag, function, "--cpu-time", row["seconds"], "--no-cache"]
    flags = re.search(r"It is proved with: (.*)", printed)[1]
    assert main([*command, *shlex.split(flags)]) == 0, flags
    lines = re.search(r"In verijury\.toml:\n((?: {4}.*\n)+)", printed)[1]
    settings = tmp_path / "verijury.toml"
    settings.write_text(textwrap.dedent(lines))
    assert main([*command, "--config", str(settings)]) == 0, lines
