"""What a `verijury.toml` may say if it was found and not named."""

from pathlib import Path

import pytest
from support.repositories import FAILING, make_repository, write

import verijury
from verijury.app.programs import assignments


@pytest.fixture(autouse=True)
def repository(tmp_path, monkeypatch):
    root = make_repository(tmp_path)
    monkeypatch.chdir(root)
    return root


@pytest.mark.parametrize(
    ("setting", "refusal"),
    [
        *(
            (f'use = "{name}"', "no built-in")
            for name in ("x.py:f", "x.toml", "x.cvt", "x.yml", "plugin", "2ls@svcomp25")
        ),
        ('use = ["cbmc, x.py"]', "'x.py'"),
        ('[functions.f]\nuse = "x.py"', "'x.py'"),
        ("assume-harmless = true", "set `assume-harmless`"),
        ('property = "unreach-call"', "leave out .*assertions"),
        ('property = "x.prp"', "no built-in property"),
        ('include = ".."', "outside the repository"),
        ('include = "out"', "outside the repository"),
        ('include = "/usr/include/../../etc"', "outside the repository"),
        ('include = ".git"', "outside the repository"),
        ('link = "/**/*.c"', "outside the repository"),
        ('link = "*/secret"', "outside the repository"),
        ('compile-commands = "../secret"', "outside the repository"),
        ('model = "out/secret"', "outside the repository"),
    ],
)
def test_what_a_found_toml_may_not_say(setting, refusal):
    write({"a.c": FAILING, "verijury.toml": setting})
    Path("out").symlink_to("..")
    with pytest.raises(verijury.InputError, match=f"found automatically may not .*{refusal}"):
        assignments(["a.c"], {}, config=True)


def test_what_a_found_toml_may_say():
    every = "assertions,valid-memsafety,no-overflow,no-division-by-zero,valid-shifts,defined-behaviour,termination"
    text = (
        f'use = ["cbmc", "silicon-t3"]\ninclude = ["../inc", "/usr/include/x"]\nproperty = "{every}"\nmodel = "default"'
    )
    write({"src/a.c": FAILING, "src/verijury.toml": text})
    (found,) = assignments(["src/a.c"], {}, config=True)
    assert (found.options.include, found.options.property) == (["inc", "/usr/include/x"], every)


def test_a_found_toml_that_leads_out_is_not_read():
    Path("verijury.toml").symlink_to("../secret")
    with pytest.raises(verijury.InputError, match="a link that leads out"):
        assignments(["a.c"], {}, config=True)
