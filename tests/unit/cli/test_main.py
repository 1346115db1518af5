"""The flags of the command, and its exit on an internal fault."""

from dataclasses import fields

from support import ROOT, SAFE, cli

import verijury
from verijury.cli.main import main


def test_an_internal_fault_exits_70(program, monkeypatch, capsys):
    monkeypatch.setattr("verijury.app.verify.language_of", lambda path: 1 / 0)
    monkeypatch.setattr("signal.signal", lambda *_: None)
    assert main(["verify", str(program(SAFE))]) == 70
    assert "internal fault" in capsys.readouterr().err


def test_each_option_is_a_flag_and_is_documented():
    text, manual = cli("verify", "--help").stdout, (ROOT / "docs" / "reference" / "usage.md").read_text()
    for field in fields(verijury.Options):
        flag = "--no-install" if field.name == "install" else "--" + field.name.replace("_", "-")
        assert flag in text
        assert flag in manual
