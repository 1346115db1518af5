"""Errors in a verifier's TOML description."""

import pytest
from support import SAFE
from support.texts import RULES

import verijury as vj


@pytest.mark.parametrize(
    ("text", "line", "message"),
    [
        ("command = [", None, "not valid TOML"),
        ("\ncommand = 'tool {program}'\n" + RULES, 2, "a list of words"),
        ("\n\ncomand = ['x']\n" + RULES, 3, "did you mean `command`"),
        ("command = ['x', '{file}']\n" + RULES, 1, "{file} is not one"),
        ("command = ['x']\n", 1, "a rule for"),
        ("command = ['x']\n" + RULES.replace("^UNSAFE", "(UNSAFE"), 5, "not a regular expression"),
        ("command = ['x']\n[true]\nexit = 'zero'\n", 3, "whole number"),
        ("command = ['x']\n[true]\n", 2, "`output`, `exit` or both"),
        ("format = 2\ncommand = ['x']\n" + RULES, 1, "later Verijury"),
        ("command = ['x']\nwitness = '../w'\n" + RULES, 2, "within the tool's working folder"),
        ("a = " + "[" * 20000, None, "nested too deep"),
    ],
    ids=range(11),
)
def test_a_bad_description(program, tmp_path, text, line, message):
    (tmp_path / "bad.toml").write_text(text)
    with pytest.raises(vj.InputError, match=message) as caught:
        vj.verify(program(SAFE), use=tmp_path / "bad.toml")
    assert caught.value.line == line
