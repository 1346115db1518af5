"""The actors that guess. None of them is trusted, and none ends the work by failing."""

import json
import sys
from collections import defaultdict
from contextlib import suppress
from typing import NamedTuple

from verijury.c.invariants.case import Case
from verijury.c.invariants.facts import fact_of, term_at
from verijury.c.invariants.observe import Observation, observe
from verijury.c.invariants.plan import Cut, Plan
from verijury.c.invariants.ranges import eva_ranges
from verijury.c.invariants.terms.exchange import encoded
from verijury.c.invariants.terms.expression import Expr, Unreadable
from verijury.c.invariants.transform import Argument
from verijury.c.invariants.vocabulary import Vocabulary, vocabularies
from verijury.c.tools import FRAMA_C
from verijury.core.actor import Actor, Artifacts, Context
from verijury.core.sharing import Memo
from verijury.core.verdict import Reason, Undecided
from verijury.process.bytecode import compile_ahead
from verijury.process.pool import scratch_folder
from verijury.process.run import Command, run
from verijury.tools.find import find

_STACK_BYTES = 256 << 20
_VOCABULARIES = Memo[Plan, dict[Cut, Vocabulary]]()
_OBSERVATIONS = Memo[Plan, Observation]()


class Clues(NamedTuple):
    """States from native runs, and conditions that are worth a try."""

    observation: Observation
    hints: tuple[tuple[Cut, Expr], ...] = ()

    def __str__(self) -> str:
        return f"{len(self.observation.rows):,} bytes of states, {len(self.hints)} hints"


class Guess(NamedTuple):
    """It `is_promising` if checking the case may give a proof. `why` says that there was no time to do better."""

    case: Case
    is_promising: bool = False
    why: Undecided | None = None

    def __str__(self) -> str:
        return str(self.case)


def _words(case: Case, context: Context) -> dict[Cut, Vocabulary]:
    return case.task.once(
        _VOCABULARIES, case.plan, context.budget, lambda: vocabularies(case.plan, context.budget.check)
    )


class Observer(Actor):
    name = "observe"

    def __init__(self) -> None:
        self.inputs, self.outputs = {"case": Case}, {"clues": Clues}

    def act(self, artifacts: Artifacts, context: Context) -> Artifacts:
        case: Case = artifacts["case"]
        context.progress("watching native runs")

        def make() -> Observation:
            return observe(case.task, case.plan, _words(case, context), context)

        with suppress(Undecided, RecursionError):
            if not case.task.compiler.fault:
                return {"clues": Clues(case.task.once(_OBSERVATIONS, case.plan, context.budget, make))}
        return {"clues": Clues(Observation())}


class Ranger(Actor):
    """Adds Eva's ranges to the clues, and the facts of an earlier guess."""

    name = "ranges"

    def __init__(self) -> None:
        self.inputs, self.outputs = {"clues": Clues, "guess": Guess}, {"clues": Clues}

    def act(self, artifacts: Artifacts, context: Context) -> Artifacts:
        case: Case = artifacts["guess"].case
        hints = [(fact.cut, fact.claim) for fact in case.argument.facts if not fact.dimensions]
        context.progress("asking Eva for ranges")
        for_eva = context._replace(actor=f"{context.actor}-eva")
        with suppress(Undecided, RecursionError):
            if find(FRAMA_C):
                hints += eva_ranges(case.task, case.plan, _words(case, context), for_eva)
        return {"clues": artifacts["clues"]._replace(hints=tuple(hints))}


class Guesser(Actor):
    """Runs the package `guess` for a `share` of the time that is left. If it `is_last`, it tries all methods."""

    name = "guess"

    def __init__(self, share: float, is_last: bool) -> None:
        self.inputs, self.outputs = {"case": Case, "clues": Clues}, {"guess": Guess}
        self._share, self._is_last = share, is_last

    def act(self, artifacts: Artifacts, context: Context) -> Artifacts:
        context.progress("guessing invariants")
        try:
            return {"guess": self._guess(artifacts["case"], artifacts["clues"], context)}
        except Undecided as why:
            return {"guess": Guess(artifacts["case"], why=Undecided(why.reason, f"{why.detail} while guessing"))}

    def _guess(self, case: Case, clues: Clues, context: Context) -> Guess:
        task, plan, required = case.task, case.plan, case.argument.facts[: case.required]
        job = {
            "property": task.property_name,
            "hints": [(cut.number, encoded(hint)) for cut, hint in clues.hints],
            "required": [(fact.cut.number, encoded(fact.claim)) for fact in required],
            "is_last": self._is_last,
            "seconds": context.budget.left * self._share,
        }
        files = {"job.json": json.dumps(job).encode(), "tree": plan.unit.packed, "rows": clues.observation.rows}
        compile_ahead("verijury.c.invariants")
        compile_ahead("z3")
        with scratch_folder(task.scratch) as folder:
            argv = [sys.executable, "-P", "-m", f"{__package__}.guess"]
            result = run(Command(argv, folder, {"PYTHONHASHSEED": "0"}, files, _STACK_BYTES), context)
        if result.code:
            raise Undecided(Reason.CRASH, f"it ended without an answer {result.ending}")
        answer, facts = json.loads(result.stdout), list(required)
        instances: dict[Cut, list[tuple[Expr, ...]]] = defaultdict(list)
        for number, data in answer["facts"]:
            with suppress(Unreadable):
                facts.append(fact_of(plan, plan.cuts[number], term_at(plan, plan.cuts[number], data)))
        for number, terms in answer["instances"]:
            with suppress(Unreadable):
                instances[plan.cuts[number]].append(tuple(term_at(plan, plan.cuts[number], data) for data in terms))
        late = Undecided(Reason.TIMEOUT, "out of time while guessing") if answer["was_hurried"] else None
        guessed = case._replace(
            argument=Argument(tuple(dict.fromkeys(facts)), dict(instances)), is_patient=self._is_last
        )
        return Guess(guessed, answer["is_proved"] or not answer["is_exact"], late)
