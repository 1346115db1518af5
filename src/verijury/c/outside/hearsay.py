"""A verdict that comes with no run of Verijury's own behind it."""

from verijury.c.analysis.program import Program
from verijury.c.guards.calls import unmodelled
from verijury.c.outside.outsider import Job, Outsider, Reply
from verijury.c.task import CTask
from verijury.c.verifiers.prover import Claim
from verijury.core.actor import Context
from verijury.core.verdict import Reason, Undecided


class Hearsay(Outsider):
    """It is checked like the answer of an outside tool."""

    def __init__(self, name: str, reply: Reply) -> None:
        self.name, self._reply = name, reply

    def ask(self, job: Job, context: Context) -> Reply:
        raise Undecided(Reason.UNSUPPORTED, "it cannot be asked about another program")

    def analyse(self, program: Program, task: CTask, context: Context) -> Claim:
        if program is not task.program:
            return super().analyse(program, task, context)
        task.witnesses[self.name] = self._reply.witness
        return Claim("its own method" if self._reply.holds else None, unmodelled(program), (), self._reply.witness)
