"""`benchmarks/draw.py`, which draws a sample of tasks."""

import subprocess
import sys

from support import ROOT


def test_tasks_are_drawn_from_each_family_in_turn(tmp_path):
    labelled = "properties: [{property_file: ../properties/unreach-call.prp, expected_verdict: true}]"
    for name in ("large/a", "large/b", "large/c", "small/a", "small/left-out", "unlabelled/a"):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / f"{name}.yml").write_text("properties: []" if name == "unlabelled/a" else labelled)
    (tmp_path / "except.txt").write_text("small/left-out.yml\n")
    command = [sys.executable, ROOT / "benchmarks" / "draw.py", tmp_path, "3", "--except", tmp_path / "except.txt"]
    drawn = subprocess.run(command, capture_output=True, text=True).stdout.split()
    assert ([name[:5] for name in drawn], drawn[1]) == (["large", "small", "large"], "small/a.yml")
