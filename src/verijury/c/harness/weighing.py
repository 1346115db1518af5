"""What an answer on a harness says of the function. A verdict may not rest on a guess, in either direction."""

from collections.abc import Sequence

from verijury.c.harness.record import Harness
from verijury.core.evidence import Counterexample, Demand, Hint, Hinted, Proof
from verijury.core.verdict import Reason, Undecided

ANY_LENGTH = "no length is bounded"


def counted_failure(failure: Counterexample) -> Counterexample:
    """Raises `Undecided` if it is only a hint."""
    if failure.doubts:
        detail = f"it fails on inputs that callers may never give: {failure.doubts[0]}"
        advice = "say what callers give with --assume, --length, --call-first or --stub"
        raise Hinted(Reason.INCONCLUSIVE, detail, advice, Hint(failure))
    return failure


def counted_proof(proof: Proof, harness: Harness | None, bound: int | None, *, has_max_length: bool) -> Proof:
    """For a prover that unwinds loops, and so sees lengths only up to `bound`. Raises `Undecided` if it says less."""
    if harness and (not harness.is_exhaustive or harness.open_statics or harness.compares_objects):
        raise Undecided(
            Reason.INCONCLUSIVE, "its proof does not cover all the states and arguments that the library can make"
        )
    if bound is not None and harness and (harness.has_links or has_max_length):
        raise Undecided(
            Reason.INCONCLUSIVE, "its proof covers only short chains of links, and only part of what a stub may write"
        )
    stubs = [stub for stub in harness.stubs if stub.restraint] if harness else []
    if stubs:
        demands = [Demand("stub", stub.name, f"{stub.name} {stub.restraint}") for stub in stubs]
        raise under_a_precondition(proof if bound is None else _bounded(proof, bound), demands, None, is_final=False)
    if bound is not None:
        raise within_a_bound(proof, bound)
    return proof


def _bounded(proof: Proof, bound: int) -> Proof:
    return proof._replace(
        bounds=(*(own for own in proof.bounds if own != ANY_LENGTH), f"no buffer or string is longer than {bound}")
    )


def within_a_bound(proof: Proof, bound: int) -> Undecided:
    detail = f"it is proved for lengths up to {bound:,}, and no failure was found beyond"
    advice = f"accept that bound with --max-length {min(bound, 4096)}, or allow more time"
    return Hinted(Reason.BOUNDED, detail, advice, Hint(proof=_bounded(proof, bound)))


def under_a_precondition(
    proof: Proof, demands: Sequence[Demand], failure: Counterexample | None, *, is_final: bool
) -> Undecided:
    detail = "it is proved under a precondition that you have not stated"
    advice = "state the precondition if every caller meets it, and otherwise fix the code"
    return Hinted(Reason.PRECONDITION, detail, advice, Hint(failure, proof, tuple(demands), is_final))
