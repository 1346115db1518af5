"""The verifier `invariants`."""

from verijury.c.analysis.program import Program
from verijury.c.properties import ORDINARY, UNREACH
from verijury.c.task import CTask
from verijury.c.tools import CBMC, ESBMC, FRAMA_C
from verijury.c.verifiers.cbmc import Cbmc
from verijury.c.verifiers.core_prover import CoreProver
from verijury.c.verifiers.prover import Claim
from verijury.core.actor import Context


class Invariants(CoreProver):
    """It proves, and never shows a failure."""

    name = "invariants"
    tool = CBMC
    other_tools = (ESBMC, FRAMA_C)
    properties = (UNREACH, *ORDINARY)

    def analyse(self, program: Program, task: CTask, context: Context) -> Claim:
        if program is not task.program:
            # A guard asks about a changed copy of the program. It looks for a failure, which only CBMC can show.
            return Cbmc().analyse(program, task, context)
        # Most runs end before this verifier's turn, and should not pay for importing the whole package.
        from verijury.c.invariants.inference import prove

        return prove(task, context)
