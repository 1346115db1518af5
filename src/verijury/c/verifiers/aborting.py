"""Whether a proof holds only because every run aborts."""

from verijury.c.analysis.program import Program
from verijury.c.frontend.protocol import THE_END
from verijury.c.native.scrutiny import every_run_aborts
from verijury.c.task import CTask
from verijury.c.verifiers.vacuity import Proves
from verijury.core.actor import Context
from verijury.core.sharing import Memo
from verijury.core.verdict import Reason, Undecided

_SECONDS, _SHARE = 3.0, 0.3
#: By the prover that was asked. None if it could not tell.
_NEVER_ENDED = Memo[str, bool | None]()


def check_that_a_run_survives(task: CTask, proves: Proves, context: Context) -> None:
    """A prover is asked only if all runs of the native search abort. Raises `Undecided` if none is found to end."""
    if not every_run_aborts(task, context):
        return

    def is_never_ended() -> bool | None:
        try:
            return proves(Program(task.program.text, THE_END), context.within(context.budget.part(_SECONDS, _SHARE)))
        except Undecided as why:
            if why.reason is Reason.CANCELLED:
                raise
            return None

    answer = task.once(_NEVER_ENDED, context.actor, context.budget, is_never_ended)
    if answer:
        detail = "any proof is vacuous: no run gets to the end, and all that were tried abort"
        task.learnt.vacuity = Undecided(Reason.VACUOUS, detail, "check the conditions before the call of abort")
        raise task.learnt.vacuity
    if answer is None:
        raise Undecided(Reason.GUARD, "its proof may be vacuous: no run was found that does not abort")
