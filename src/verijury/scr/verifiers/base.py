"""What the five have in common: a trace counts only once the simulator has replayed it."""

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
        """It may raise `Undecided` after some."""

    def verify_all(
        self, task: "ScrTask", names: Sequence[str], proved: Sequence[str], context: Context
    ) -> Iterator[tuple[str, Finding]]:
        from verijury.scr.answers import Hint, Proved
        from verijury.scr.machine import Machine
        from verijury.scr.traces import confirmed

        machine, assumed = Machine(task.spec), [claim.name for claim in task.spec.assumptions]
        assumptions = (f"the environment meets {', '.join(assumed)}",) if assumed else ()
        for name, answer in self.answers(task, names, proved, context):
            if isinstance(answer, Proved):
                yield name, Proof(answer.method, assumptions)
            elif isinstance(answer, Hint):
                yield name, Undecided(Reason.INCONCLUSIVE, answer.detail)
            else:
                try:
                    yield name, confirmed(machine, name, answer)
                except Undecided as why:
                    yield name, why
