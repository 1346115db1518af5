"""The programs in corpus/verdicts, by symbolic execution alone. An internal fault fails the test too."""

import pytest
from support import ROOT

from verijury.core.verdict import Undecided

CASES = sorted((ROOT / "tests" / "corpus" / "verdicts").glob("*.c"))


@pytest.mark.parametrize("file", CASES, ids=lambda file: file.stem)
def test_no_program_that_fails_is_proved(analyse, file):
    _, expected, *flags = file.read_text().partition("\n")[0].split()
    name, verdict = expected.split("=")
    options = {flag.removeprefix("--"): value for flag, value in zip(flags[::2], flags[1::2], strict=True)}
    try:
        analysis = analyse(file, property=name, **options)
    except Undecided:
        assert verdict == "unknown"
    else:
        assert not (verdict == "false" and analysis.is_proof)
