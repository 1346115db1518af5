"""Functions on which a guess of the harness would give a wrong verdict. Each file has one named `f`.

A failure stands behind a test for `K`, so that no random search masks a wrong proof.
"""

import re

import pytest
from support import ROOT

import verijury
from verijury import Verdict

TRAPS = ROOT / "tests" / "corpus" / "function_traps"


def traps(folder):
    return pytest.mark.parametrize("path", sorted((TRAPS / folder).glob("*.c")), ids=lambda path: path.stem)


def examined(path):
    stubs = re.findall(r"^// stub: (\w+)", path.read_text(), re.MULTILINE)
    result = verijury.verify(path, function="f", stub=stubs, use="invariants", cpu_time=1.5, cache=False)
    assert not any("does not compile" in (run.detail or "") for run in result.runs)
    return result


@traps("may_fail")
def test_a_function_that_a_caller_can_make_fail_is_not_proved(path):
    assert examined(path).verdict is not Verdict.TRUE


@traps("no_caller_fails")
def test_a_failure_that_no_caller_causes_is_no_verdict(path):
    assert examined(path).verdict is not Verdict.FALSE
