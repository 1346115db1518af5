"""The figures of a report, comparisons, and the files that it writes."""

import csv

import pytest
from support import cli
from support.benching import SMALL, answer, table_of

import verijury
from verijury.report.results.series import quantile_curves


@pytest.fixture
def small(tmp_path):
    return table_of(tmp_path, SMALL)


def test_the_summary(small, tmp_path):
    report = answer("report", tmp_path / "table.csv")
    assert report == verijury.summarize(small)
    keys = ("score", "correct", "correct_proofs", "correct_alarms", "wrong", "wrong_proofs", "timeouts", "alone")
    assert [(name, *(tally[key] for key in keys)) for name, tally in report["verifiers"].items()] == [
        ("slow", 5, 3, 2, 1, 0, 0, 2, 2),
        ("quitter", 1, 1, 0, 1, 0, 0, 0, 0),
        ("fast", -29, 2, 1, 1, 1, 1, 2, 0),
    ]
    slow, best = report["verifiers"]["slow"], report["virtual_best"]
    assert [slow[key]["cpu_time"] for key in ("total", "median", "per_point")] == [15, 5, 3]
    assert (slow["median"]["memory"], slow["total"]["energy"]) == (4e6, None)
    assert report["verifiers"]["fast"]["per_point"]["cpu_time"] is None
    assert (best["correct"], best["wrong"], best["score"], best["total"]["cpu_time"]) == (4, 0, 6, 12.5)
    assert report["alone"]["slow"] == ["c", "d"]
    assert report["disagreements"] == [
        {"task": "d", "expected": "false", "true": ["fast"], "false": ["slow"], "conflict": [], "confirmed": False}
    ]
    pairs = report["pairwise"]
    assert pairs["names"] == ["virtual best", "slow", "quitter", "fast"]
    assert pairs["timeouts"][1] == [0, 2, 0, 1]
    assert (pairs["solved"][1][3], pairs["cpu_time"][1][3], pairs["cpu_time"][3][1]) == (1, 4, 1)
    text = " ".join(cli("report", tmp_path / "table.csv", "--pairwise").stdout.split())
    assert "\\n" not in text
    assert "slow 5 3 2 1 0 0 2 2 2" in text
    assert "d: expected false; true from fast; false from slow" in text
    assert "1 slow 0 2 0 1" in text


def test_a_quantile_curve_starts_at_the_penalty_and_ends_at_the_score(small):
    assert quantile_curves(small.columns["fast"], by_score=True)["cpu_time"] == [(-32, 1), (-30, 1), (-29, 2)]
    assert quantile_curves(small.columns["slow"], by_score=False)["memory"] == [(0, 2), (1, 2), (2, 4), (3, 9)]


@pytest.mark.parametrize(
    ("expected", "verdicts", "category", "seconds"),
    [
        ("true", "true true timeout", "correct", 1.5),
        ("true", "true timeout", "unsolved", 2),
        ("true", "true true false", "wrong", 3),
        ("", "true true false", "unsolved", 2),
    ],
)
def test_what_repetitions_come_to(tmp_path, expected, verdicts, category, seconds):
    lines = "\n".join(f"t,v,{expected},{verdict},{n}" for n, verdict in enumerate(verdicts.split(), 1))
    (cell,) = table_of(tmp_path, f"task,verifier,expected,verdict,cpu_time\n{lines}").columns["v"]
    assert (cell.category.value, cell.cpu_time, cell.spread.flips) == (category, seconds, True)


def test_opposed_answers_without_a_label_count_only_if_confirmed(tmp_path):
    lines = "task,verifier,verdict,confirmed\na,x,true,\na,y,false,\nb,x,true,\nb,y,false,true"
    assert [cell.outcome for cell in table_of(tmp_path, lines).virtual_best()] == ["unknown", "false"]


@pytest.mark.parametrize(
    ("expected", "old", "new", "change", "code"),
    [
        ("true", "true", "true", None, 0),
        ("true", "timeout", "unknown", None, 0),
        ("true", "timeout", "true", "gained", 0),
        ("true", "false", "timeout", "fixed", 0),
        ("true", "true", "timeout", "lost", 1),
        ("true", "timeout", "false", "wrong", 1),
        ("", "true", "false", "opposite", 1),
    ],
)
def test_a_changed_verdict_and_its_exit_code(tmp_path, expected, old, new, change, code):
    for name, verdict in (("old.csv", old), ("new.csv", new)):
        table_of(tmp_path, f"task,verifier,expected,verdict\nt,v,{expected},{verdict}", name)
    (pair,) = answer("report", "old.csv", "new.csv", "--compare", cwd=tmp_path, code=code)["comparison"]["pairs"]
    assert (pair["old"], pair["new"]) == ("v [old.csv]", "v [new.csv]")
    assert [entry["change"] for entry in pair["changes"]] == [change] * bool(change)


def test_what_a_comparison_must_not_pass(tmp_path):
    head = "task,verifier,verdict,category\n"
    table_of(tmp_path, f"{head}a,x,false,correct\nb,x,true,correct\na,y,false,correct", "old.csv")

    def code(lines, *flags):
        (tmp_path / "new.csv").write_text(head + lines)
        return cli("report", "old.csv", "new.csv", "--compare", *flags, cwd=tmp_path).returncode

    assert (code(""), code("c,x,true,correct"), code("a,x,false,correct-unconfirmed")) == (2, 2, 1)
    assert (code("a,x,false,correct"), code("a,x,false,correct", "--strict")) == (0, 1)


def test_speed_ups_and_their_spread(tmp_path):
    table = table_of(tmp_path, "task,old,new\na,8,1\nb,4,2\nc,1,2\nd,timeout,1")
    speedup = verijury.compare(table)["pairs"][0]["speedup"]
    assert (speedup["geometric_mean"], speedup["geometric_deviation"]) == pytest.approx((2, 4))
    assert (speedup["least"], speedup["quartiles"][1], speedup["most"], speedup["total"]) == (0.5, 2, 8, 2.6)
    table_of(tmp_path, "task,old,new\na,2,3")
    endings = [cli("report", tmp_path / "table.csv", "--max-slowdown", factor) for factor in (1.4, 1.6)]
    assert [ended.returncode for ended in endings] == [1, 0]
    assert "both solve: 0.67" in endings[0].stdout


def test_names_stay_text_in_spreadsheets_and_terminals(tmp_path):
    table = table_of(tmp_path, "task,verifier,verdict,detail\n=1+1,@v\x1b[2J,unknown,-cmd")
    verijury.save_csv(table, tmp_path / "out.csv")
    (line,) = csv.DictReader((tmp_path / "out.csv").read_text().splitlines())
    assert (line["task"], line["verifier"][:3], line["detail"]) == ("'=1+1", "'@v", "'-cmd")
    assert verijury.read_results(tmp_path / "out.csv").tasks == ["=1+1"]
    assert "\x1b" not in cli("report", tmp_path / "table.csv").stdout


def test_no_output_replaces_a_source_or_another_kind_of_file(small, tmp_path):
    verijury.save_csv(small, tmp_path / "own.csv")
    (tmp_path / "link.csv").symlink_to("own.csv")
    before = {path: path.read_bytes() for path in tmp_path.iterdir()}
    for flag, target in (("--csv", "link.csv"), ("--csv", "table.csv"), ("--html", "table.csv")):
        assert cli("report", "own.csv", "--use", "fast", flag, target, cwd=tmp_path).returncode == 2
    assert {path: path.read_bytes() for path in tmp_path.iterdir()} == before
    verijury.save_csv(small.only("fast"), tmp_path / "link.csv")
    assert list(verijury.read_results(tmp_path / "own.csv").columns) == ["fast"]
