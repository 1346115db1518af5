"""What the five verifiers of SCR have in common: a trace counts only once the machine has replayed it.

Every command imports the verifiers. So they import the rest of the package only once they have a task.
"""

from abc import abstractmethod
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

from verijury.core.actor import Context
from verijury.core.evidence import Proof
from verijury.core.verdict import Reason, Undecided
from verijury.jury.verifier import Finding, JointVerifier
from verijury.scr.asking import SCR

if TYPE_CHECKING:
    from verijury.scr.answers import Answer
    from verijury.scr.task import ScrTask


class ScrVerifier(JointVerifier["ScrTask"]):
    language = SCR

    @abstractmethod
    def answers(
        self, task: "ScrTask", names: Sequence[str], proved: Sequence[str], context: Context
    ) -> "Iterator[tuple[str, Answer]]":
        """As `verify_all`, but with traces that have not been replayed. It may raise `Undecided` after some."""

    def verify_all(
        self, task: "ScrTask", names: Sequence[str], proved: Sequence[str], context: Context
    ) -> Iterator[tuple[str, Finding]]:
        from verijury.scr.answers import Hint, Proved
        from verijury.scr.machine import Machine
        from verijury.scr.traces import confirmed

        machine = Machine(task.spec)
        assumed = ", ".join(assumption.name for assumption in task.spec.assumptions)
        assumptions = (f"the environment meets {assumed}",) if assumed else ()
        for name, answer in self.answers(task, names, proved, context):
            match answer:
                case Proved(method):
                    yield name, Proof(method, assumptions)
                case Hint(detail):
                    yield name, Undecided(Reason.INCONCLUSIVE, detail)
                case trace:
                    try:
                        yield name, confirmed(machine, name, trace)
                    except Undecided as refutation:
                        yield name, refutation
