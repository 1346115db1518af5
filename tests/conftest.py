"""The fixtures and settings of both tiers."""

import os

import pytest
from hypothesis import settings
from support import HEAD

# An internal fault ends the run and fails the test, here and in every process that a test starts.
os.environ["VERIJURY_STRICT"] = "1"
settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=60)
settings.load_profile("seeded")


@pytest.fixture
def program(tmp_path):
    """Write a C file, after a first line that declares the usual functions."""

    def write(text, name="program.c", head=HEAD):
        path = tmp_path / name
        path.write_text(head + text + "\n")
        return path

    return write


@pytest.fixture
def fake_tool(tmp_path, monkeypatch):
    """Put a shell script on PATH in the place of a verifier. It gives its version like a healthy one."""
    folder = tmp_path / "bin"
    folder.mkdir()
    monkeypatch.setenv("PATH", f"{folder}{os.pathsep}{os.environ['PATH']}")

    def write(name, script, version="99.0.0"):
        path = folder / name
        path.write_text(f'#!/bin/sh\ncase "$1" in *version|-V|-h) echo {version}; exit 0;; esac\n{script}\n')
        path.chmod(0o755)
        return path

    return write
