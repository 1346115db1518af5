"""The verifier `invariants`."""

from verijury.c.analysis.program import Program
from verijury.c.properties import CLEANUP, ORDINARY, UNREACH
from verijury.c.task import CTask
from verijury.c.tools import CBMC, ESBMC, FRAMA_C
from verijury.c.verifiers.cbmc import Cbmc
from verijury.c.verifiers.core_prover import CoreProver
from verijury.c.verifiers.prover import Claim
from verijury.core.actor import Context
from verijury.core.evidence import Counterexample, Hinted, Overruled, Proof
from verijury.core.verdict import Reason, Undecided
from verijury.jury.verifier import Verifier


class Invariants(CoreProver):
    """On a whole program it only proves. A function it first puts to the examination of `judging/`."""

    name = "invariants"
    tool = CBMC
    other_tools = (ESBMC, FRAMA_C)
    properties = (UNREACH, *ORDINARY)

    def verify(self, task: CTask, context: Context) -> Proof | Counterexample | Overruled:
        if task.has_a_harness and task.property_name not in task.learnt.examined:
            try:
                return Examiner().verify(task, context)
            except Undecided as undecided:
                if undecided.reason not in (Reason.INCONCLUSIVE, Reason.UNSUPPORTED) or isinstance(undecided, Hinted):
                    raise
        return super().verify(task, context)

    def analyse(self, program: Program, task: CTask, context: Context) -> Claim:
        if program is not task.program:
            # A guard asks about a changed copy of the program. It looks for a failure, which only CBMC can show.
            return Cbmc().analyse(program, task, context)
        # Most runs end before this verifier's turn, and should not pay for importing the whole package.
        from verijury.c.invariants.inference import prove

        return prove(task, context)


class Examiner(Verifier[CTask]):
    """The part of `invariants` that needs no other prover."""

    name = Invariants.name
    language = Invariants.language
    tool = Invariants.tool
    properties = (*Invariants.properties, CLEANUP)

    def verify(self, task: CTask, context: Context) -> Proof | Counterexample | Overruled:
        from verijury.c.judging.examination import examined

        task.learnt.examined.add(task.property_name)
        finding = examined(task, context)
        if isinstance(finding, Undecided):
            raise finding
        task.learnt.accepted.append(finding)
        return finding
