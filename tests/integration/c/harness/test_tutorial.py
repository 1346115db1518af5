"""Each command of the tutorial prints what the tutorial shows."""

import re
import shutil
import subprocess
import sys
from pathlib import Path

from support import ROOT


def test_the_tutorial(tmp_path, monkeypatch):
    shutil.copytree(ROOT / "examples" / "ring", tmp_path, dirs_exist_ok=True)
    monkeypatch.setenv("PATH", str(Path(sys.executable).parent), prepend=":")
    blocks = re.findall(r"```console\n(.*?)```", (ROOT / "docs" / "guide" / "tutorial.md").read_text(), re.DOTALL)
    steps = [step for block in blocks for step in re.findall(r"^\$ (.*)\n((?:(?!\$ ).*\n)*)", block, re.MULTILINE)]
    assert len(steps) == 9
    for command, shown in steps:
        printed = subprocess.run(command, shell=True, cwd=tmp_path, capture_output=True, text=True).stdout
        pattern = ".*".join(re.escape(part.strip("\n")) for part in shown.split("..."))
        assert re.fullmatch(pattern, printed.strip("\n"), re.DOTALL), printed
