"""Compositions that are refused before any verifier runs."""

import pytest
from support import SAFE

import verijury as vj


@pytest.mark.parametrize(
    ("actor", "message"),
    [(vj.validator, "validator needs 'witness'"), (lambda: vj.Identity("program"), r"must give 'verdict'")],
)
def test_not_every_actor_is_a_verifier(program, actor, message):
    with pytest.raises(vj.CompositionError, match=message):
        vj.verify(program(SAFE), use=actor())


def test_a_specification_is_never_dropped_in_silence(program):
    cbmc, given = vj.verifier("cbmc"), {"program": program(SAFE)}
    with pytest.raises(vj.CompositionError, match="takes 'spec', but was given 'specification'"):
        vj.execute(cbmc, {**given, "specification": "p.prp"})
    with pytest.raises(vj.CompositionError, match="needs 'spec'"):
        vj.execute(vj.Sequence(vj.Setter("spec", vj.Specification()), cbmc, cbmc), given)
