"""Verijury runs when it is installed from a wheel or from Git."""

import os
import shutil
import subprocess
import sys

import pytest
from support import ROOT, VERIJURY


def call(*command, **options):
    return subprocess.run(list(map(str, command)), check=True, capture_output=True, text=True, **options).stdout


@pytest.mark.parametrize("form", ["wheel", "git"])
def test_it_runs_when_installed_elsewhere(tmp_path, form):
    copy, site, pip = tmp_path / "copy", tmp_path / "site", [sys.executable, "-m", "pip"]
    shutil.copytree(ROOT / "src", copy / "src", ignore=shutil.ignore_patterns("__pycache__"))
    for name in ("pyproject.toml", "README.md", "LICENSE"):
        shutil.copy(ROOT / name, copy)
    if form == "wheel":
        call(*pip, "wheel", "--no-deps", "--wheel-dir", tmp_path, copy)
        (source,) = tmp_path.glob("verijury-*.whl")
    else:
        git = ["git", "-C", copy, "-c", "user.name=test", "-c", "user.email=test@example.invalid"]
        for step in (["init"], ["add", "."], ["commit", "--no-gpg-sign", "-m", "test"]):
            call(*git, *step)
        source = f"git+{copy.as_uri()}"
    call(*pip, "install", "--no-deps", "--target", site, source)
    shutil.rmtree(copy)
    options = {"env": {**os.environ, "PYTHONPATH": str(site)}, "cwd": tmp_path}
    assert call(VERIJURY[0], "-c", "import verijury; print(verijury.__file__)", **options).startswith(str(site))
    command = [site / "bin" / "verijury", "verify", ROOT / "examples" / "midpoint.c"]
    assert "confirmed by running" in subprocess.run(command, capture_output=True, text=True, **options).stdout
