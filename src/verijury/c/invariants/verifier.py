"""The verifier `invariants`."""

from verijury.c.analysis.program import Program
from verijury.c.properties import ORDINARY, UNREACH
from verijury.c.task import CTask
from verijury.c.tools import CBMC, ESBMC, FRAMA_C
from verijury.c.verifiers.cbmc import Cbmc
from verijury.c.verifiers.core_prover import CoreProver
from verijury.c.verifiers.prover import Claim
from verijury.core.actor import Context
from verijury.core.evidence import Invariant
from verijury.core.verdict import Reason, Undecided


class Invariants(CoreProver):
    """It proves, and never shows a failure."""

    name = "invariants"
    tool = CBMC
    other_tools = (ESBMC, FRAMA_C)
    properties = (UNREACH, *ORDINARY)

    def analyse(self, program: Program, task: CTask, context: Context) -> Claim:
        if program is not task.program:
            return Cbmc().analyse(program, task, context)
        from verijury.c.invariants.argue import argue, plan_of, uncut, unit_of
        from verijury.c.invariants.case import Case
        from verijury.c.invariants.facts import is_the_users, shown
        from verijury.c.invariants.transform import Argument

        unit = unit_of(task, context)
        plan = plan_of(unit, task, context)
        if not plan.made and (why := uncut(task, plan)):
            raise why
        case, ruling = argue(Case(task, plan, Argument()), context)
        if not ruling.prover:
            weak = Undecided(Reason.INCONCLUSIVE, "it found no invariants that are strong enough")
            raise context.budget.stop() or uncut(task, plan) or ruling.why or weak
        facts = sorted(case.argument.facts, key=lambda fact: fact.cut.number)
        invariants = tuple(
            Invariant(program.location(fact.cut.at), fact.cut.kind, shown(plan, fact), fact.cut.at, fact.dimensions > 0)
            for fact in facts
            if is_the_users(plan, fact.cut, fact.claim)
        )
        method = f"induction over its loops and recursions, checked by {ruling.prover}"
        return Claim(method, ruling.bodyless, invariants=invariants)
