"""Checking an outside tool's alarm."""

from verijury.c.evidence.jury import helping_jury
from verijury.c.evidence.places import Places
from verijury.c.evidence.reading import read_witness
from verijury.c.evidence.validation import validate
from verijury.c.evidence.witness import Violation
from verijury.c.native.replay import confirmed_failure
from verijury.c.native.scrutiny import contradiction
from verijury.c.task import CTask
from verijury.c.verifiers.prover import Claim
from verijury.core.actor import Context
from verijury.core.errors import InputError
from verijury.core.evidence import Counterexample
from verijury.core.verdict import Confirmation, Reason, Undecided

#: The most that the check of one alarm may take, and its share of the time that is left.
_SECONDS, _SHARE = 20.0, 0.8


def check_alarm(claim: Claim, task: CTask, context: Context) -> Counterexample:
    """Validate its witness. Without a usable one, any failure confirms the alarm and a proof refutes it.

    Raises `Undecided` if the alarm is refuted or in doubt, or if the program cannot be run here.
    """
    # `validate` goes on without native runs. An alarm that then stays open would count, though nothing has tried it.
    trivial_failure = confirmed_failure(task, (), context)
    witness, lack = Violation(), "it wrote no witness"
    if claim.witness:
        try:
            read = read_witness(claim.witness, "its witness", context.budget.part(share=0.3))
            witness, lack = (witness, f"of its witness, {read.obstacle}") if read.obstacle else (read, "")
        except InputError as error:
            lack = str(error)
    places = Places.in_copy(task.program, claim.copy) if claim.copy else Places.in_source(task.program, task.subject)
    brief = context.within(context.budget.part(_SECONDS, _SHARE))
    finding = validate(task, witness, places, helping_jury(), brief, any_failure=True)
    if failure := finding.failure or trivial_failure:
        return failure
    # A tool may be right about the program and careless with its witness.
    if (
        not lack
        and (finding.result is Confirmation.REFUTED or finding.doubt)
        and (failure := contradiction(task, context))
    ):
        return failure
    if finding.result is Confirmation.REFUTED:
        raise Undecided(Reason.REFUTED, f"its alarm is false: {'' if lack else 'of its witness, '}{finding.detail}")
    if finding.doubt:
        raise Undecided(Reason.GUARD, f"its alarm is in doubt: on its inputs, a run {finding.doubt}")
    if finding.stopped:
        raise Undecided(finding.stopped, f"{finding.detail} while replaying its alarm")
    return Counterexample(note=f"{lack}, and no failing run was found" if lack else finding.detail)
