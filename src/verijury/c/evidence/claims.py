"""The invariants of a witness as facts. Clang reads each of them at its place in the program."""

from collections.abc import Sequence
from typing import NamedTuple

from verijury.c.analysis.lexer import apply
from verijury.c.evidence.expressions import INVARIANT_LIMIT, enclosable
from verijury.c.evidence.witness import Assertion
from verijury.c.frontend.marked import CLAIM
from verijury.c.frontend.spots import Spot
from verijury.c.invariants.argue import unit_or_obstacle
from verijury.c.invariants.case import Case, declined
from verijury.c.invariants.facts import Fact, fact_of, is_the_users
from verijury.c.invariants.flow.unit import Unit
from verijury.c.invariants.plan import Plan
from verijury.c.invariants.terms.expression import Unreadable
from verijury.c.invariants.transform import Argument
from verijury.c.task import CTask
from verijury.core.actor import Context

_PROTOTYPE = f"void {CLAIM}(int, _Bool);\n"
#: Clang reads the program again for each invariant that it rejects, so only that many are left out.
_REJECTIONS = 10


class Located(NamedTuple):
    invariant: Assertion
    spot: Spot


class Claims(NamedTuple):
    """`case` is about a copy of the task with the claims in its text. `facts` says where each of its facts is from."""

    case: Case
    facts: list[tuple[Located, Fact]]
    #: Why an invariant is left out, if one is.
    obstacle: str | None


def read_claims(task: CTask, located: Sequence[Located], context: Context) -> Claims:
    """Raises `Undecided` if the program itself is not understood."""
    left_out: dict[int, str] = {}
    texts: dict[int, str] = {}
    for number, (invariant, _) in enumerate(located):
        if len(invariant.text) > INVARIANT_LIMIT:
            left_out[number] = f"more than {INVARIANT_LIMIT:,} characters"
        elif text := enclosable(invariant.text):
            texts[number] = f"{CLAIM}({number}, ({text}))"
        else:
            left_out[number] = "more than an expression"
    copy, unit = _accepted(task, located, texts, left_out, context)
    left_out |= unit.marked.impure_claims
    plan, facts = Plan(unit, task.property_name), []
    for number in (number for number in texts if number not in left_out):
        context.budget.check()
        try:
            facts.append((located[number], _fact(plan, number)))
        except Unreadable as why:
            left_out[number] = why.what
    reasons = (f"{located[n].invariant} cannot be checked, as it has {left_out[n]}" for n in sorted(left_out))
    argument = Argument(tuple(fact for _, fact in facts))
    return Claims(Case(copy, plan, argument, required=len(facts)), facts, next(reasons, None))


def with_code(text: str, pieces: Sequence[tuple[Spot, str]]) -> str:
    """Each piece is an expression. The head of a loop without a condition comes before its first statement."""
    ordered = sorted(pieces, key=lambda piece: piece[0].start)
    return apply(text, [(spot.at, spot.at, spot.frame.format(code)) for spot, code in ordered])


def _accepted(
    task: CTask, located: Sequence[Located], texts: dict[int, str], left_out: dict[int, str], context: Context
) -> tuple[CTask, Unit]:
    """The copy with all the claims that clang accepts. The others are added to those `left_out`."""
    rejections = 0
    while True:
        kept = {number: text for number, text in texts.items() if number not in left_out}
        pieces = [(located[number].spot, text) for number, text in kept.items()]
        copy = task.variant(_PROTOTYPE + with_code(task.program.text, pieces), task.scratch)
        unit = unit_or_obstacle(copy, context)
        if isinstance(unit, Unit):
            return copy, unit
        rejected = _claim_at(unit.at, copy.program.text, kept)
        rejections += 1
        if rejected is None or rejections > _REJECTIONS:
            raise declined(copy, *unit)
        left_out[rejected] = unit.what


def _claim_at(offset: int, text: str, claims: dict[int, str]) -> int | None:
    start = text.rfind(CLAIM, 0, max(offset, 0) + len(CLAIM))
    around = (
        number for number, claim in claims.items() if text.startswith(claim, start) and offset <= start + len(claim)
    )
    return next(around, None)


def _fact(plan: Plan, number: int) -> Fact:
    if number not in plan.claims:
        raise Unreadable("a place in a function that core C does not have")
    fact = fact_of(plan, *plan.claims[number])
    if not is_the_users(plan, fact.cut, fact.meaning):
        raise Unreadable("a bit-field, or an array whose length is not known")
    return fact
