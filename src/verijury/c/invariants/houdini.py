"""The Houdini algorithm: check the candidates, drop those that fail, and repeat until the rest are inductive."""

from verijury.c.invariants.attempt import Cutter, ProofAttempt
from verijury.c.invariants.race import CheckResult, Race
from verijury.compose.operators import Function, Repeat, Sequence
from verijury.core.actor import Actor, Artifacts


def houdini() -> Actor:
    """From an `attempt` to that `attempt` with fewer candidates, and the `result` of the last check."""
    ports = {"attempt": ProofAttempt, "result": CheckResult}
    drop = Function("drop", ports, {**ports, "is_settled": bool}, _drop_failed_candidates)
    return Repeat(lambda artifacts: artifacts["is_settled"], Sequence(Cutter(), Race(), drop))


def _drop_failed_candidates(artifacts: Artifacts) -> Artifacts:
    """It is settled if no candidate has failed, or if one has that is required."""
    attempt: ProofAttempt = artifacts["attempt"]
    failed = artifacts["result"].failed_candidates
    kept = tuple(candidate for number, candidate in enumerate(attempt.candidates) if number not in failed)
    if len(kept) == len(attempt.candidates) or min(failed) < attempt.required:
        return {**artifacts, "is_settled": True}
    weaker = attempt._replace(annotation=attempt.annotation._replace(candidates=kept))
    return {**artifacts, "attempt": weaker, "is_settled": False}
