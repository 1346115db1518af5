"""The witnesses and test suites of a result. Their writers are slow to import, and most results need none."""

from typing import TYPE_CHECKING

from verijury.c.properties import UNREACH
from verijury.c.task import CTask
from verijury.core.evidence import Counterexample, Proof
from verijury.jury.witnessing import Witnessing

if TYPE_CHECKING:
    from verijury.compose.suite import TestSuite


class CWitnessing(Witnessing):
    def __init__(self, task: CTask) -> None:
        self._subject = task.subject
        self.witnesses_proofs = task.property_name == UNREACH

    def violation_witness(self, failure: Counterexample) -> bytes:
        from verijury.c.evidence.sequence import write_sequence

        return write_sequence(self._subject, failure)

    def correctness_witness(self, proof: Proof) -> bytes:
        from verijury.c.evidence.invariant_set import write_invariants

        return write_invariants(self._subject, proof.invariants)

    def test_suite(self, failure: Counterexample) -> "TestSuite":
        from verijury.c.evidence.tests import write_suite

        return write_suite(self._subject, [failure.inputs])
