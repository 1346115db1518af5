"""The invariants of a witness as terms. Clang reads each of them at its place in the program, as a *claim*."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from verijury.c.analysis.lexer import apply
from verijury.c.evidence.expressions import enclosable
from verijury.c.evidence.witness import Assertion
from verijury.c.frontend.marked import CLAIM
from verijury.c.frontend.spots import Spot
from verijury.c.invariants.attempt import ProofAttempt
from verijury.c.invariants.candidates import Annotation, Candidate, candidate_at, is_in_users_terms
from verijury.c.invariants.flow.unit import Unit
from verijury.c.invariants.loading import declined, unit_or_obstacle
from verijury.c.invariants.plan import Plan
from verijury.c.invariants.terms.expression import Unreadable
from verijury.c.task import CTask
from verijury.core.actor import Context

_PROTOTYPE = f"void {CLAIM}(int, _Bool);\n"
#: In characters, for one invariant.
_LENGTH_LIMIT = 20_000
#: Clang reads the program again for each invariant that it rejects, so at most this many are left out.
_REJECTIONS = 10


class Located(NamedTuple):
    invariant: Assertion
    spot: Spot


class Claims(NamedTuple):
    #: It is about a copy of the task with the claims in its text.
    attempt: ProofAttempt
    #: The invariants of the attempt, each with its origin in the witness.
    candidates: list[tuple[Located, Candidate]]
    #: Why an invariant is left out, if one is.
    obstacle: str | None


def read_claims(task: CTask, located: Sequence[Located], context: Context) -> Claims:
    """Raises `Undecided` if the program itself is not understood."""
    # A claim goes by its index in `located`. One that is left out has what is wrong with it, as in "it has ...".
    left_out: dict[int, str] = {}
    calls: dict[int, str] = {}
    for number, (invariant, _) in enumerate(located):
        if len(invariant.text) > _LENGTH_LIMIT:
            left_out[number] = f"more than {_LENGTH_LIMIT:,} characters"
        elif text := enclosable(invariant.text):
            calls[number] = f"{CLAIM}({number}, ({text}))"
        else:
            left_out[number] = "more than an expression"
    copy, unit, rejected = _accepted(task, located, calls, context)
    left_out |= rejected
    left_out |= unit.marked.impure_claims
    plan = Plan(unit, task.property_name)
    candidates = []
    for number in sorted(calls.keys() - left_out.keys()):
        context.budget.check()
        try:
            candidates.append((located[number], _candidate(plan, number)))
        except Unreadable as unreadable:
            left_out[number] = unreadable.what
    obstacle = None
    if left_out:
        first = min(left_out)
        obstacle = f"{located[first].invariant} cannot be checked, as it has {left_out[first]}"
    annotation = Annotation(tuple(candidate for _, candidate in candidates))
    return Claims(ProofAttempt(copy, plan, annotation, required=len(candidates)), candidates, obstacle)


def with_code(text: str, pieces: Sequence[tuple[Spot, str]]) -> str:
    """The text with an expression at each spot."""
    # The head of a loop without a condition may be at the offset of its first statement, and must come before that.
    in_order = sorted(pieces, key=_start_of_spot)
    return apply(text, [(spot.at, spot.at, spot.frame.format(code)) for spot, code in in_order])


def _start_of_spot(piece: tuple[Spot, str]) -> int:
    spot, _ = piece
    return spot.start


def _accepted(
    task: CTask, located: Sequence[Located], calls: Mapping[int, str], context: Context
) -> tuple[CTask, Unit, dict[int, str]]:
    """The copy of the task with all the claims that clang accepts, its unit, and what is wrong with the others."""
    rejected: dict[int, str] = {}
    while True:
        kept = {number: call for number, call in calls.items() if number not in rejected}
        pieces = [(located[number].spot, call) for number, call in kept.items()]
        copy = task.variant(_PROTOTYPE + with_code(task.program.text, pieces), task.scratch)
        unit = unit_or_obstacle(copy, context)
        if isinstance(unit, Unit):
            return copy, unit, rejected
        culprit = _claim_at(unit.at, copy.program.text, kept)
        if culprit is None or len(rejected) == _REJECTIONS:
            raise declined(copy, unit.at, unit.what)
        rejected[culprit] = unit.what


def _claim_at(offset: int, text: str, calls: Mapping[int, str]) -> int | None:
    """The number of the claim around the offset, which is negative for a finding without a place."""
    start = text.rfind(CLAIM, 0, max(offset, 0) + len(CLAIM))
    for number, call in calls.items():
        if text.startswith(call, start) and offset <= start + len(call):
            return number
    return None


def _candidate(plan: Plan, number: int) -> Candidate:
    if number not in plan.claims:
        raise Unreadable("a place in a function that core C does not have")
    candidate = candidate_at(plan, *plan.claims[number])
    if not is_in_users_terms(plan, candidate.cut, candidate.guarded):
        raise Unreadable("a bit-field, or an array whose length is not known")
    return candidate
