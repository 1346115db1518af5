"""Writing a task's evidence in the formats that other tools read."""

from abc import ABC, abstractmethod
from typing import TYPE_CHECKING

from verijury.core.evidence import Counterexample, Proof

if TYPE_CHECKING:
    from verijury.compose.suite import TestSuite


class Witnessing(ABC):
    """It outlasts the run in a result, so it holds only what the files need."""

    #: Whether a proof of the task's property has a witness.
    witnesses_proofs: bool

    @abstractmethod
    def violation_witness(self, failure: Counterexample) -> bytes: ...

    @abstractmethod
    def correctness_witness(self, proof: Proof) -> bytes: ...

    @abstractmethod
    def test_suite(self, failure: Counterexample) -> "TestSuite": ...
