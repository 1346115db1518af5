"""Checking an external tool's alarm."""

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

#: Reading a witness gets this share of the time that is left, so that a huge one leaves time to look for a failure.
_READING_SHARE = 0.3
#: Validation gets at most so many seconds, and at most this share of the time that is left.
_VALIDATION_SECONDS = 20.0
_VALIDATION_SHARE = 0.8


def check_alarm(claim: Claim, task: CTask, context: Context) -> Counterexample:
    """Validate the alarm's witness. Without a usable one, any failure confirms the alarm and a proof refutes it.

    Raises `Undecided` if the alarm is refuted or in doubt, or if the program cannot be run here.
    """
    # This raises if the program cannot be run. `validate` would go on without native runs, and an alarm that then
    # stayed open would count although nothing had tried it.
    failure_without_inputs = confirmed_failure(task, (), context)
    witness, defect = _usable_witness(claim, context)
    places = Places.in_copy(task.program, claim.copy) if claim.copy else Places.in_source(task.program, task.subject)
    brief = context.within(context.budget.part(_VALIDATION_SECONDS, _VALIDATION_SHARE))
    validation = validate(task, witness, places, helping_jury(), brief, any_failure=True)
    if validation.failure:
        return validation.failure
    if failure_without_inputs:
        return failure_without_inputs

    is_refuted = validation.result is Confirmation.REFUTED
    # A tool may be right about the program and careless with its witness.
    is_witness_wrong = not defect and (is_refuted or validation.doubt)
    if is_witness_wrong and (failure := contradiction(task, context)):
        return failure
    if is_refuted:
        cause = validation.detail if defect else f"of its witness, {validation.detail}"
        raise Undecided(Reason.REFUTED, f"its alarm is false: {cause}")
    if validation.doubt:
        raise Undecided(Reason.GUARD, f"its alarm is in doubt: on its inputs, a run {validation.doubt}")
    if validation.stopped:
        raise Undecided(validation.stopped, f"{validation.detail} while replaying its alarm")
    return Counterexample(note=f"{defect}, and no failing run was found" if defect else validation.detail)


def _usable_witness(claim: Claim, context: Context) -> tuple[Violation, str | None]:
    """The tool's witness and None. If that is of no use: an empty witness, which every run follows, and the cause."""
    if not claim.witness:
        return Violation(), "it wrote no witness"
    try:
        witness = read_witness(claim.witness, "its witness", context.budget.part(share=_READING_SHARE))
    except InputError as error:
        return Violation(), str(error)
    if witness.obstacle:
        return Violation(), f"of its witness, {witness.obstacle}"
    return witness, None
