"""Putting one variant of a task to one verifier."""

import copy
import hashlib
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from typing import Any

from verijury.core.actor import Context
from verijury.core.budget import Budget
from verijury.core.errors import InputError
from verijury.core.events import ignore
from verijury.core.outcome import JointOutcome, Outcome
from verijury.core.task import JointTask, Task
from verijury.core.verdict import Reason, Undecided, Verdict
from verijury.jury.language import Language
from verijury.jury.mutable import Mutable
from verijury.jury.properties import consult_on_each
from verijury.jury.question import loaded, loaded_or_undecided
from verijury.jury.session import session
from verijury.jury.verifier import Verifier
from verijury.registry.languages import Options
from verijury.studies.mutation.journal import Journal
from verijury.studies.mutation.results import Trial
from verijury.studies.versions import version_of

#: The options in the key of a journal's entry. Their order is part of the journal's format.
_TERMS = (
    "property",
    "data_model",
    "time",
    "cpu_time",
    "memory",
    "cores",
    "assume_harmless",
    "function",
    "assume",
    "length",
    "max_length",
    "link",
    "include",
    "define",
    "compile_commands",
)
#: The wall time for reading a variant. The option `time` is only for the runs of verifiers.
READING_SECONDS = 60


class Trials:
    """`digest` stands for the files around the one that is changed."""

    def __init__(
        self, language: Language[Any], subject: Mutable, options: Options, journal: Journal, digest: str
    ) -> None:
        self._language = language
        self._subject = subject
        self._options = options
        self._journal = journal
        terms = [getattr(options, name) for name in _TERMS]
        # Any other option of a language is in the key only if it is given, so a new option changes no key.
        terms += [(name, value) for name, value in options.given().items() if name not in _TERMS]
        self._terms = repr([digest, *terms])
        self._running: set[Budget] = set()
        self._is_stopped = False

    def stop(self) -> None:
        self._is_stopped = True
        for budget in list(self._running):
            budget.cancel()

    def _key(self, text: str, *terms: object) -> str:
        return hashlib.sha256(repr([self._terms, text, *terms]).encode()).hexdigest()[:32]

    @contextmanager
    def _session(self, options: Options) -> Iterator[Context]:
        """What is measured while the study is being stopped is not kept."""
        with session(options, self._subject.file, ignore) as context:
            self._running.add(context.budget)
            if self._is_stopped:
                context.budget.cancel()
            try:
                yield context
            finally:
                self._running.discard(context.budget)
        if self._is_stopped:
            raise KeyboardInterrupt

    def flaws(self, text: str) -> list[str]:
        """What `check` or the compiler says against it. Raises `InputError` if the original cannot be read."""

        def measure() -> list[str]:
            with self._session(replace(self._options, time=READING_SECONDS, cpu_time=None)) as context:
                try:
                    return self._subject.flaws(loaded(self._subject.ask(text)[0], context), context)
                except InputError as error:
                    if text == self._subject.text:
                        raise
                    return [error.cause]
                except Undecided as undecided:
                    return [undecided.detail]

        return self._journal.measured(self._key(text), measure)

    def run(self, text: str, jury: Sequence[Verifier[Any]], seed: int, only: Sequence[str] = ()) -> Trial:
        """`only` are properties of which any failure will do, which saves time where several are asked together."""

        def measure() -> Trial:
            with self._session(replace(self._options, seed=seed)) as context:
                runs = consult_on_each(self._language, jury, self._tasks(text, only, context), context)
            answers = {name: _answer(part) for name, part in JointOutcome(runs).parts.items()}
            return Trial(properties=answers, cpu_time=round(context.budget.cpu_time, 3))

        names = [verifier.name for verifier in jury]
        version = version_of(jury, "", self._options)
        return self._journal.measured(self._key(text, names, version, seed, only), measure)

    def _tasks(self, text: str, only: Sequence[str], context: Context) -> dict[str, Task | Undecided]:
        """By property."""
        tasks = {}
        for question in self._subject.ask(text):
            task = loaded_or_undecided(question, context)
            if isinstance(task, Task) and text != self._subject.text:
                task.content = self._subject.encoded(text)
            if only and isinstance(task, JointTask):
                task = copy.copy(task)
                task.asked = tuple(only)
                task.is_one_enough = True
            tasks[question.property] = task
        return tasks


def _answer(outcome: Outcome) -> str:
    """As `Trial` has it."""
    if outcome.overruled:
        return "conflict"
    if outcome.verdict is Verdict.FALSE and not outcome.confirmed:
        return "unconfirmed"
    if outcome.verdict is not Verdict.UNKNOWN:
        return str(outcome.verdict.value)
    reasons = [run.reason for run in outcome.runs if run.reason]
    # A refuted alarm is a disagreement, so no other member's reason may hide it.
    if Reason.REFUTED in reasons:
        return Reason.REFUTED.value
    first: Reason = min(reasons, key=list(Reason).index)
    return first.value
