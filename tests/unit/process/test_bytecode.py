"""Compiling a worker's modules ahead of its sandbox."""

import sys

from verijury.process.bytecode import compile_ahead


def test_bytecode_is_stored_for_a_worker_that_cannot_store_it(tmp_path, monkeypatch):
    (tmp_path / "fresh_package").mkdir()
    (tmp_path / "fresh_package/__init__.py").write_text("raise SystemExit")
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setattr(sys, "dont_write_bytecode", False)
    compile_ahead("fresh_package")
    assert len(list(tmp_path.rglob("*.pyc"))) == 1
