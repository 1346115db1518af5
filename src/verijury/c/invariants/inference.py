"""The whole search for a proof, as a composition of actors.

    observe native runs
    first round:   guess, then check
    second round:  ask Eva for ranges, guess with all methods, then check

Each share below is one of the time that is left when its step starts.
"""

import math

from verijury.c.invariants.attempt import ProofAttempt
from verijury.c.invariants.candidates import Annotation, Candidate, is_in_users_terms, shown
from verijury.c.invariants.cut_points import CutKind
from verijury.c.invariants.guessing import Guess, Guesser, Observations, Observer, RangeFinder
from verijury.c.invariants.houdini import houdini
from verijury.c.invariants.loading import declined, plan_of, unit_of
from verijury.c.invariants.plan import Plan
from verijury.c.invariants.race import CheckResult
from verijury.c.task import CTask
from verijury.c.verifiers.endings import is_about_calls
from verijury.c.verifiers.prover import Claim
from verijury.compose.conditions import Condition
from verijury.compose.limits import Limit, Named, Rationed
from verijury.compose.operators import Function, Ite, Sequence
from verijury.compose.perform import perform
from verijury.core.actor import Actor, Artifacts, Context
from verijury.core.budget import Budget
from verijury.core.evidence import Invariant
from verijury.core.verdict import Reason, Undecided

CUT_LIMIT = 200
_OBSERVING_SHARE = 0.4
_FIRST_GUESS_SHARE = 0.65
#: The first check leaves some time for a second round.
_FIRST_CHECK_SHARE = 0.85
_EVA_SHARE = 0.25
_LAST_GUESS_SHARE = 0.6
#: A second round needs at least so many seconds.
_SECOND_ROUND_SECONDS = 1.0
#: A loop that is not cut has to be unwound. Other verifiers do that too, so it gets only so many seconds here.
_UNWINDING_SECONDS = 2.0
#: What a round gives: the guess that is left after checking, and the result of that check.
_ROUND_OUTPUTS = {"guess": Guess, "result": CheckResult}


def prove(task: CTask, context: Context) -> Claim:
    """Raises `Undecided` if it finds no proof."""
    plan = plan_of(unit_of(task, context), task, context)
    if plan.declined_cuts and not plan.cycle_cuts:
        raise _first_declined(task, plan)
    attempt, result = infer_invariants(ProofAttempt(task, plan, Annotation()), context)
    if result.prover:
        method = f"induction over its loops and recursions, checked by {result.prover}"
        return Claim(method, result.bodyless, invariants=_shown_invariants(attempt))
    if stop := context.budget.stop():
        raise stop
    if plan.declined_cuts:
        raise _first_declined(task, plan)
    raise result.undecided or Undecided(Reason.INCONCLUSIVE, "it found no invariants that are strong enough")


def _first_declined(task: CTask, plan: Plan) -> Undecided:
    cut = plan.declined_cuts[0]
    what = "loop" if cut.kind is CutKind.LOOP else "recursive function"
    return declined(task, cut.at, f"a {what} that {cut.declined}")


def _shown_invariants(attempt: ProofAttempt) -> tuple[Invariant, ...]:
    """Those about Verijury's own models are left out."""
    invariants = []
    for candidate in sorted(attempt.candidates, key=lambda candidate: candidate.cut.number):
        cut = candidate.cut
        if is_in_users_terms(attempt.plan, cut, candidate.condition):
            location = attempt.task.program.location(cut.at)
            text = shown(attempt.plan, candidate)
            invariants.append(Invariant(location, cut.kind.value, text, cut.at, is_quantified=candidate.dimensions > 0))
    return tuple(invariants)


def infer_invariants(attempt: ProofAttempt, context: Context) -> tuple[ProofAttempt, CheckResult]:
    """The attempt with the candidates that were checked last, and the result of that check."""
    plan = attempt.plan
    if len(plan.cuts) > CUT_LIMIT:
        raise declined(attempt.task, plan.cuts[CUT_LIMIT].at, f"more than {CUT_LIMIT} loops")
    if not plan.cycle_cuts:
        unwinding = Limit(houdini(), cpu_seconds=_UNWINDING_SECONDS)
        return attempt, perform(unwinding, {"attempt": attempt}, context)["result"]
    outputs = perform(_inference(context.budget), {"attempt": attempt}, context)
    guess: Guess = outputs["guess"]
    result: CheckResult = outputs["result"]
    if guess.undecided and not result.prover:
        result = result._replace(undecided=guess.undecided)
    return guess.attempt, result


def _inference(budget: Budget) -> Actor:
    def is_worth_a_second_round(artifacts: Artifacts) -> bool:
        result: CheckResult = artifacts["result"]
        is_stuck_unwinding = result.undecided is not None and bool(artifacts["guess"].attempt.plan.declined_cuts)
        return not result.prover and not is_stuck_unwinding and budget.left > _SECOND_ROUND_SECONDS

    too_weak: list[set[Candidate]] = []
    first_round = _round(Guesser(_FIRST_GUESS_SHARE, is_last=False), too_weak, check_share=_FIRST_CHECK_SHARE)
    second_round = Sequence(
        Limit(RangeFinder(), share=_EVA_SHARE),
        _round(Guesser(_LAST_GUESS_SHARE, is_last=True), too_weak, check_share=1.0),
    )
    rounds = Sequence(first_round, Ite(Condition(is_worth_a_second_round, _ROUND_OUTPUTS), second_round))
    has_failed = Condition(_has_failed_natively, {"attempt": ProofAttempt, "observations": Observations})
    give_up = Function("give up", {"attempt": ProofAttempt}, _ROUND_OUTPUTS, _give_up)
    return Named("infer", Sequence(Limit(Observer(), share=_OBSERVING_SHARE), Ite(has_failed, give_up, rounds)))


def _has_failed_natively(artifacts: Artifacts) -> bool:
    """A call of the error function violates only a property that is about calls."""
    return artifacts["observations"].samples.has_failure and is_about_calls((artifacts["attempt"].task.property_name,))


def _give_up(artifacts: Artifacts) -> Artifacts:
    undecided = Undecided(Reason.INCONCLUSIVE, "a native run seems to fail")
    return {"guess": Guess(artifacts["attempt"]), "result": CheckResult(undecided=undecided)}


def _round(guesser: Actor, too_weak: list[set[Candidate]], check_share: float) -> Actor:
    """From an `attempt` and `observations` to the `_ROUND_OUTPUTS`.

    `too_weak` has the sets of candidates that have failed to give a proof. The round adds to it, and does not check a
    guess that is a subset of one of them.
    """

    def is_worth_checking(artifacts: Artifacts) -> bool:
        guess: Guess = artifacts["guess"]
        return guess.is_promising and not any(tried.issuperset(guess.attempt.candidates) for tried in too_weak)

    def unpack(artifacts: Artifacts) -> Artifacts:
        return {"attempt": artifacts["guess"].attempt}

    def budget_for_checking(budget: Budget, artifacts: Artifacts) -> Budget:
        seconds = _UNWINDING_SECONDS if artifacts["attempt"].plan.declined_cuts else math.inf
        return budget.part(seconds, check_share)

    def pack(artifacts: Artifacts) -> Artifacts:
        guess: Guess = artifacts["guess"]
        checked: ProofAttempt = artifacts["attempt"]
        if artifacts["result"].is_refuted and set(checked.candidates) == set(guess.attempt.candidates):
            too_weak.append(set(checked.candidates))
        return {"guess": guess._replace(attempt=checked), "result": artifacts["result"]}

    def skip(artifacts: Artifacts) -> Artifacts:
        return {"guess": artifacts["guess"], "result": CheckResult(is_refuted=True)}

    check = Sequence(
        Function("open", {"guess": Guess}, {"attempt": ProofAttempt}, unpack),
        Rationed(houdini(), budget_for_checking),
        Function("close", {"attempt": ProofAttempt, **_ROUND_OUTPUTS}, _ROUND_OUTPUTS, pack),
    )
    no_check = Function("skip", {"guess": Guess}, _ROUND_OUTPUTS, skip)
    return Sequence(guesser, Ite(Condition(is_worth_checking, {"guess": Guess}), check, no_check))
