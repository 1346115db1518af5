"""The files of a report that other programs read or draw: BenchExec's tables, and plots."""

import subprocess
import sys
from xml.etree import ElementTree

import pytest
from support import cli
from support.benching import SMALL, table_of, tasks

import verijury


def test_the_real_table_generator_takes_an_export_and_its_csv_reads_back(tmp_path):
    tasks(tmp_path / "tasks", 3)
    verijury.benchmark(tmp_path / "tasks", tmp_path / "s.db", use="cbmc,eva")
    assert cli("report", "s.db", "--xml", "out", "--csv", "runs.csv", cwd=tmp_path).returncode == 0
    results = sorted((tmp_path / "out").glob("*.xml"))
    program = "from benchexec.tablegenerator import main; main()"
    command = [sys.executable, "-c", program, "--name", "all", "--no-diff", "--outputpath", tmp_path, *results]
    ended = subprocess.run(command, capture_output=True, text=True)
    assert (ended.returncode, "WARNING" in ended.stderr, "ERROR" in ended.stderr) == (0, False, False), ended.stderr
    assert (tmp_path / "all.table.html").exists()
    for source in ("s.db", "out", "runs.csv", "all.table.csv"):
        verifiers = verijury.summarize(verijury.read_results(tmp_path / source))["verifiers"]
        assert [(tally["correct"], tally["score"], tally["unknown"]) for tally in verifiers.values()] == [
            (3, 5, 0),
            (2, 4, 1),
        ]
    assert "--unwind" in cli("report", tmp_path / "out", "--log", "t01.yml").stdout


@pytest.mark.parametrize("kind", ["svg", "pdf"])
def test_plots_as_files(tmp_path, kind):
    table_of(tmp_path, SMALL.replace("quitter", r"_$\frac{<b>$"))
    ended = cli("report", "table.csv", "--plots", "p", "--plot-format", kind, "--scatter", "fast,slow", cwd=tmp_path)
    assert ended.returncode == 0, ended.stderr
    names = ["parallel-coordinates", "quantile-cpu-time", "quantile-memory", "quantile-wall-time", "scatter-fast-slow"]
    assert sorted(path.name for path in (tmp_path / "p").iterdir()) == [f"{name}.{kind}" for name in names]
    plot = tmp_path / "p" / f"quantile-cpu-time.{kind}"
    if kind == "svg":
        assert {"Accumulated score", r"_$\frac{<b>$", "virtual best"} <= set(
            ElementTree.parse(plot).getroot().itertext()
        )
    else:
        assert plot.read_bytes().startswith(b"%PDF")
        assert b"/Type3" not in plot.read_bytes()
