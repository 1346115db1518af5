"""The mutation operators for SCR, the draw of mutants, and the tally of disagreements."""

from support.mutants import changes
from support.specs import ACCESS

import verijury
from verijury.core.mutation import OPERATORS, applied, drawn
from verijury.registry.languages import language_of
from verijury.studies.mutation.tally import disagreements


def test_each_operator_of_the_paper_applies_to_scr():
    found = changes(ACCESS)
    assert {operator for operator, _, _ in found} == set(OPERATORS) - {"SND"}
    assert {
        ("AOR", "+", "-"),
        ("CRP", "3", "4"),
        ("EVR", "On", "Off"),
        ("IOR", "=>", "<=>"),
        ("LCR", "and", "or"),
        ("ROR", "<", "<="),
        ("SOR", "@T", "@F"),
        ("UOD", "not ", ""),
        ("VRP", "mDigit1", "mDigit2"),
    } <= found
    assert ("SND", "'", "") in changes(ACCESS, of_assertions=True)
    assert not any(old.startswith("m") and new == "tWaited" for _, old, new in found)


def test_the_draw_is_seeded_and_has_no_repeats():
    subject = language_of(ACCESS).mutable(ACCESS, verijury.Options(), False)
    edits = list(subject.edits())[:40]
    first, again, other = (list(drawn(edits, (1, 2), seed)) for seed in (1, 1, 2))
    assert first == again != other
    assert (len(set(first)), sum(len(mutant) == 1 for mutant in first)) == (len(first), 40)
    assert all(applied(subject.text, mutant) != subject.text for mutant in first)


def test_a_proof_against_an_alarm_is_a_contradiction():
    trials = {
        name: {"properties": {"A": a, "B": b, "C": "timeout"}}
        for name, a, b in [("x", "true", "true"), ("y", "false", "refuted")]
    }
    assert [
        (disagreement["property"], disagreement["contradiction"]) for disagreement in disagreements("m", trials)
    ] == [("A", True), ("B", False)]
