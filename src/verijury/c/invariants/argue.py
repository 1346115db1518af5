"""The whole search for a proof, as a composition of actors."""

import math
from collections.abc import Hashable

from verijury.c.analysis import library
from verijury.c.core import marked_tree, options_for_a_tree
from verijury.c.frontend.protocol import Finding
from verijury.c.frontend.tree import NOWHERE
from verijury.c.invariants.case import TOO_DEEP, Case, declined
from verijury.c.invariants.check import Ruling, checking
from verijury.c.invariants.facts import Fact
from verijury.c.invariants.flow.unit import Unit
from verijury.c.invariants.guessing import Clues, Guess, Guesser, Observer, Ranger
from verijury.c.invariants.plan import LOOP, Plan
from verijury.c.properties import MEMORY
from verijury.c.queries import Refused
from verijury.c.task import CTask
from verijury.c.verifiers.endings import follows_blocks, is_about_calls
from verijury.compose.conditions import Condition
from verijury.compose.limits import Limit, Named, Rationed
from verijury.compose.operators import Function, Ite, Sequence
from verijury.compose.perform import perform
from verijury.core.actor import Actor, Artifacts, Context
from verijury.core.budget import Budget
from verijury.core.sharing import Memo
from verijury.core.verdict import Reason, Undecided

CUT_LIMIT = 200
#: Characters of live code, not counting space.
SIZE_LIMIT = 200_000
_RESULT = {"guess": Guess, "ruling": Ruling}
#: A second attempt needs at least so many seconds.
_WORTH_A_TRY = 1.0
_UNWINDING = 2.0
_UNITS = Memo[Hashable, Unit | Finding]()
_PLANS = Memo[tuple[Unit, bool], Plan]()


def unit_of(task: CTask, context: Context) -> Unit:
    """Raises `Undecided` for a program that is not understood in full."""
    unit = unit_or_obstacle(task, context)
    if isinstance(unit, Finding):
        raise declined(task, *unit)
    return unit


def unit_or_obstacle(task: CTask, context: Context) -> Unit | Finding:
    def read() -> Unit | Finding:
        program = task.program
        spans = map(program.span, program.live)
        if sum(len(word) for start, end in spans for word in program.code[start:end].split()) > SIZE_LIMIT:
            return Finding(NOWHERE, f"more than {SIZE_LIMIT:,} characters of code")
        try:
            unit = Unit(marked_tree(task, context))
        except Refused as refusal:
            return refusal.finding
        except RecursionError:
            return Finding(NOWHERE, TOO_DEEP)
        if threads := [function for function in unit.externals if function.name in library.THREADS]:
            return Finding(threads[0].at, "threads")
        # A cut loop never returns where the real one does not, so the other operand's failure would be missed.
        return Finding(endless.at, endless.what) if (endless := unit.marked.endless) else unit

    if task.property_name == MEMORY and follows_blocks(task, (MEMORY,)):
        raise Undecided(Reason.UNSUPPORTED, "it does not look for leaks", "")
    return task.once(_UNITS, options_for_a_tree(task), context.budget, read)


def plan_of(unit: Unit, task: CTask, context: Context) -> Plan:
    """All properties but memory safety have one plan."""
    return task.once(
        _PLANS, (unit, task.property_name == MEMORY), context.budget, lambda: Plan(unit, task.property_name)
    )


def uncut(task: CTask, plan: Plan) -> Undecided | None:
    """Why the first loop or recursion that stays is not cut."""
    for cut in (cut for cut in plan.cuts if cut.declined):
        return declined(task, cut.at, f"a {'loop' if cut.kind == LOOP else 'recursive function'} that {cut.declined}")
    return None


def argue(case: Case, context: Context) -> tuple[Case, Ruling]:
    """The case with the facts that were last checked, and the ruling on them."""
    if len(case.plan.cuts) > CUT_LIMIT:
        raise declined(case.task, case.plan.cuts[CUT_LIMIT].at, f"more than {CUT_LIMIT} loops")
    if not case.plan.made:
        return case, perform(Limit(checking(), cpu_seconds=_UNWINDING), {"case": case}, context)["ruling"]
    made = perform(_search(context.budget), {"case": case}, context)
    guess, ruling = made["guess"], made["ruling"]
    return guess.case, ruling if ruling.prover else ruling._replace(why=guess.why or ruling.why)


def _search(budget: Budget) -> Actor:
    """Native runs, a first attempt, and a second one with Eva's ranges and the dearer methods."""

    def has_failed(artifacts: Artifacts) -> bool:
        return artifacts["clues"].observation.has_failure and is_about_calls((artifacts["case"].task.property_name,))

    def give_up(artifacts: Artifacts) -> Artifacts:
        why = Undecided(Reason.INCONCLUSIVE, "a native run seems to fail")
        return {"guess": Guess(artifacts["case"]), "ruling": Ruling(why=why)}

    def is_worth_another(artifacts: Artifacts) -> bool:
        is_unwinding = artifacts["ruling"].why and any(cut.declined for cut in artifacts["guess"].case.plan.cuts)
        return not artifacts["ruling"].prover and not is_unwinding and budget.left > _WORTH_A_TRY

    refused: list[set[Fact]] = []
    first = _attempt(Guesser(0.65, is_last=False), 0.85, refused)
    second = _attempt(Guesser(0.6, is_last=True), 1.0, refused)
    again = Ite(Condition(is_worth_another, _RESULT), Sequence(Limit(Ranger(), share=0.25), second))
    has_run = Condition(has_failed, {"case": Case, "clues": Clues})
    attempts = Ite(has_run, Function("give up", {"case": Case}, _RESULT, give_up), Sequence(first, again))
    return Named("argue", Sequence(Limit(Observer(), share=0.4), attempts))


def _attempt(guesser: Actor, share: float, refused: list[set[Fact]]) -> Actor:
    """From a `case` and `clues` to the `guess` that is left after checking, and the `ruling` on it.

    It adds to the `refused` sets of facts, and does not check a part of one of them.
    """

    def is_new(artifacts: Artifacts) -> bool:
        guess: Guess = artifacts["guess"]
        return guess.is_promising and not any(facts.issuperset(guess.case.argument.facts) for facts in refused)

    def part(budget: Budget, artifacts: Artifacts) -> Budget:
        """A loop that stays has to be unwound, which other verifiers do too."""
        return budget.part(_UNWINDING if any(cut.declined for cut in artifacts["case"].plan.cuts) else math.inf, share)

    def close(artifacts: Artifacts) -> Artifacts:
        facts = set(artifacts["guess"].case.argument.facts)
        refused.extend([facts] * (artifacts["ruling"].is_refused and facts == set(artifacts["case"].argument.facts)))
        return {"guess": artifacts["guess"]._replace(case=artifacts["case"]), "ruling": artifacts["ruling"]}

    check = Sequence(
        Function("open", {"guess": Guess}, {"case": Case}, lambda given: {"case": given["guess"].case}),
        Rationed(checking(), part),
        Function("close", {"case": Case, **_RESULT}, _RESULT, close),
    )
    skip = Function("skip", {"guess": Guess}, _RESULT, lambda given: {**given, "ruling": Ruling(is_refused=True)})
    return Sequence(guesser, Ite(Condition(is_new, {"guess": Guess}), check, skip))
