"""The actors that guess. None of them is trusted, and if one gives up, the search goes on without its results."""

import json
import sys
from collections import defaultdict
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from verijury.c.invariants.attempt import ProofAttempt
from verijury.c.invariants.candidates import Annotation, Instance, candidate_at, term_at
from verijury.c.invariants.cut_points import CutPoint
from verijury.c.invariants.guess.protocol import JOB_FILE, SAMPLES_FILE, TREE_FILE, Answer, Job
from verijury.c.invariants.observe import Samples, observe
from verijury.c.invariants.plan import Plan
from verijury.c.invariants.ranges import Hint, eva_ranges
from verijury.c.invariants.terms.exchange import encoded
from verijury.c.invariants.terms.expression import Unreadable
from verijury.c.invariants.vocabulary import Vocabulary, vocabularies_of
from verijury.c.tools import FRAMA_C
from verijury.core.actor import Actor, Artifacts, Context
from verijury.core.faults import internal_fault
from verijury.core.sharing import Memo
from verijury.core.verdict import Reason, Undecided
from verijury.process.bytecode import compile_ahead
from verijury.process.pool import scratch_folder
from verijury.process.run import Command, Exit, run
from verijury.tools.find import find

#: The guesser recurses as deep as terms and calls are nested.
_STACK_BYTES = 256 << 20
_TRACEBACK = "Traceback (most recent call last):"
_VOCABULARIES = Memo[Plan, dict[CutPoint, Vocabulary]]()
_SAMPLES = Memo[Plan, Samples]()


class Observations(NamedTuple):
    """What the guesser starts from: states from native runs, and conditions that are worth a try."""

    samples: Samples
    hints: tuple[Hint, ...] = ()

    def __str__(self) -> str:
        return f"{len(self.samples.rows):,} bytes of states, {len(self.hints)} hints"


class Guess(NamedTuple):
    attempt: ProofAttempt
    #: Whether checking the attempt may give a proof.
    is_promising: bool = False
    #: What kept the guesser from doing better, such as a lack of time.
    undecided: Undecided | None = None

    def __str__(self) -> str:
        return str(self.attempt)


def _vocabularies(attempt: ProofAttempt, context: Context) -> dict[CutPoint, Vocabulary]:
    plan = attempt.plan
    return attempt.task.once(_VOCABULARIES, plan, context.budget, lambda: vocabularies_of(plan, context.budget.check))


class Observer(Actor):
    """Samples the states at the cut points from native runs."""

    name = "observe"

    def __init__(self) -> None:
        self.inputs = {"attempt": ProofAttempt}
        self.outputs = {"observations": Observations}

    def act(self, artifacts: Artifacts, context: Context) -> Artifacts:
        attempt: ProofAttempt = artifacts["attempt"]
        task = attempt.task
        context.progress("watching native runs")

        def sample() -> Samples:
            return observe(task, attempt.plan, _vocabularies(attempt, context), context)

        samples = Samples()
        with suppress(Undecided, RecursionError):
            if not task.compiler.fault:
                samples = task.once(_SAMPLES, attempt.plan, context.budget, sample)
        return {"observations": Observations(samples)}


class RangeFinder(Actor):
    """Adds hints to the observations: Eva's ranges, and the unquantified candidates of the earlier guess."""

    name = "ranges"

    def __init__(self) -> None:
        self.inputs = {"observations": Observations, "guess": Guess}
        self.outputs = {"observations": Observations}

    def act(self, artifacts: Artifacts, context: Context) -> Artifacts:
        attempt: ProofAttempt = artifacts["guess"].attempt
        hints = [Hint(earlier.cut, earlier.condition) for earlier in attempt.candidates if not earlier.dimensions]
        context.progress("asking Eva for ranges")
        for_eva = context._replace(actor=f"{context.actor}-eva")
        with suppress(Undecided, RecursionError):
            if find(FRAMA_C):
                hints += eva_ranges(attempt.task, attempt.plan, _vocabularies(attempt, context), for_eva)
        return {"observations": artifacts["observations"]._replace(hints=tuple(hints))}


class Guesser(Actor):
    """Runs the package `guess` for a `share` of the time that is left. If it `is_last`, it tries all methods."""

    name = "guess"

    def __init__(self, share: float, *, is_last: bool) -> None:
        self.inputs = {"attempt": ProofAttempt, "observations": Observations}
        self.outputs = {"guess": Guess}
        self._share = share
        self._is_last = is_last

    def act(self, artifacts: Artifacts, context: Context) -> Artifacts:
        attempt: ProofAttempt = artifacts["attempt"]
        context.progress("guessing invariants")
        try:
            answer = self._ask(attempt, artifacts["observations"], context)
        except Undecided as undecided:
            while_guessing = Undecided(undecided.reason, f"{undecided.detail} while guessing")
            return {"guess": Guess(attempt, undecided=while_guessing)}
        guessed = attempt._replace(annotation=_annotation(attempt, answer), is_patient=self._is_last)
        is_promising = answer.is_proved or not answer.is_exact
        timeout = Undecided(Reason.TIMEOUT, "out of time while guessing") if answer.was_hurried else None
        return {"guess": Guess(guessed, is_promising, timeout)}

    def _ask(self, attempt: ProofAttempt, observations: Observations, context: Context) -> Answer:
        required = attempt.candidates[: attempt.required]
        job = Job(
            property_name=attempt.task.property_name,
            hints=[(hint.cut.number, encoded(hint.condition)) for hint in observations.hints],
            required=[(candidate.cut.number, encoded(candidate.condition)) for candidate in required],
            is_last=self._is_last,
            seconds=context.budget.left * self._share,
        )
        compile_ahead("verijury.c.invariants")
        compile_ahead("z3")
        with scratch_folder(attempt.task.scratch) as folder:
            result = run(_command(job, attempt.plan, observations.samples, folder), context)
        return _read_answer(result, context)


def _command(job: Job, plan: Plan, samples: Samples, folder: Path) -> Command:
    # `-P` keeps the working folder off Python's path.
    argv = [sys.executable, "-P", "-m", f"{__package__}.guess"]
    # The guesses should not vary from run to run with the order of a set of strings.
    environment = {"PYTHONHASHSEED": "0"}
    files = {JOB_FILE: json.dumps(job._asdict()).encode(), TREE_FILE: plan.unit.packed, SAMPLES_FILE: samples.rows}
    return Command(argv, folder, environment, files, _STACK_BYTES)


def _read_answer(result: Exit, context: Context) -> Answer:
    """Raises `Undecided` if there is none."""
    if result.code == 0:
        return Answer(**json.loads(result.stdout))
    _, start, rest = result.stderr.decode(errors="replace").partition(_TRACEBACK)
    if result.code == 1 and start:
        raise internal_fault(start + rest, context)
    raise Undecided(Reason.CRASH, f"it ended without an answer {result.ending}")


def _annotation(attempt: ProofAttempt, answer: Answer) -> Annotation:
    """The attempt's required candidates, and then those of the answer that may be stated at their cut points."""
    plan = attempt.plan
    candidates = list(attempt.candidates[: attempt.required])
    for number, data in answer.candidates:
        cut = plan.cuts[number]
        with suppress(Unreadable):
            candidates.append(candidate_at(plan, cut, term_at(plan, cut, data)))
    instances: dict[CutPoint, list[Instance]] = defaultdict(list)
    for number, indices in answer.instances:
        cut = plan.cuts[number]
        with suppress(Unreadable):
            instances[cut].append(tuple(term_at(plan, cut, data) for data in indices))
    return Annotation(tuple(dict.fromkeys(candidates)), dict(instances))
