"""What the terminal shows of a result, briefly and with `--verbose`."""

from dataclasses import replace

import pytest

from verijury import Invariant, Location, Proof, Reason, Result, Run, Undecided
from verijury.c.properties import ORDINARY
from verijury.registry.languages import DEFAULT
from verijury.report.text import describe_result

PROOF = Proof("bounded model checking", ("the data model is LP64", "f writes nothing"))


def result_of(findings):
    """`findings` gives each property's answers by verifier."""
    runs = [Run.of(verifier, finding, name) for name, own in findings.items() for verifier, finding in own.items()]
    costs = {"cpu_time": 1, "wall_time": 1, "memory": 0}
    return Result(tuple(runs), task="a.c", language=DEFAULT, property_name=", ".join(findings), **costs)


def lines_of(findings, verbose=False):
    return describe_result(result_of(findings), verbose).splitlines()


def test_a_proof_of_all_properties_is_three_lines_and_keeps_its_assumptions():
    findings = {name: {"cbmc": PROOF} for name in ORDINARY}
    _, proved, _ = lines_of(findings)
    assert proved == "  Proved by cbmc, assuming that the data model is LP64; f writes nothing."
    assert sum("cbmc: bounded model checking" in line for line in lines_of(findings, verbose=True)) == len(ORDINARY)


def test_a_brief_proof_keeps_its_bounds_and_warnings():
    text = "\n".join(lines_of({"assertions": {"cbmc": PROOF._replace(bounds=("n <= 16",), warnings=("it is idle",))}}))
    assert "- n <= 16" in text
    assert "Warning: it is idle." in text


def test_many_invariants_wait_for_verbose():
    invariants = tuple(Invariant(Location("a.c", line), "loop", f"i < {line}") for line in range(1, 6))
    findings = {name: {"invariants": PROOF._replace(invariants=invariants)} for name in ORDINARY}
    assert "  --verbose shows the invariants." in lines_of(findings)
    assert "i < 5" in map(str.strip, lines_of(findings, verbose=True))


LATE = Undecided(Reason.TIMEOUT, "out of wall time")
NOTHING = Undecided(Reason.INCONCLUSIVE, "no failure in 9 runs")
ASSEMBLY = Undecided(Reason.UNSUPPORTED, "no prover is given assembly", "")
ABSENT = Undecided(Reason.MISSING, "esbmc is not installed", "install it")


@pytest.mark.parametrize(
    ("answers", "cause", "step"),
    [
        ({"search": NOTHING, "cbmc": LATE, "esbmc": ABSENT}, "The time ran out (cbmc: out of wall time).", "more time"),
        ({"cbmc": LATE, "eva": Undecided(Reason.GUARD, "it misses f")}, "(eva: it misses f).", "the construct"),
        ({"search": LATE, "cbmc": ASSEMBLY, "eva": ASSEMBLY, "esbmc": ABSENT}, "(cbmc, eva: no prover", "rewrite"),
        ({"search": NOTHING, "esbmc": ABSENT}, "A tool is missing", "install it"),
        ({"search": NOTHING}, "No verifier found a proof or a failure", "add other verifiers"),
    ],
)
@pytest.mark.parametrize("verbose", [False, True])
def test_unknown_starts_with_one_cause_and_one_step(answers, cause, step, verbose):
    lines = lines_of({"no-overflow": {"cbmc": PROOF}, "assertions": answers}, verbose)
    assert lines[0] == "a.c: unknown (assertions)"
    assert cause in lines[1]
    assert lines[2].startswith("  What to try: ")
    assert step in lines[2]
    assert ("Verifiers:" in "".join(lines)) == verbose


def test_every_reason_has_a_cause():
    for reason in Reason:
        result = result_of({"assertions": {"cbmc": Undecided(reason, "its detail")}})
        assert "(cbmc: its detail)." in describe_result(replace(result, function="f"), verbose=False)
