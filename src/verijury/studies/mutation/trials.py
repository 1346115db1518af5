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
#: For each property, `true`, `false`, `unconfirmed`, `conflict`, or the reason for no answer. And the CPU time.
Trial = dict[str, Any]


class Trials:
    """`digest` stands for the files around the one that is changed."""

    def __init__(
        self, language: Language[Any], subject: Mutable, options: Options, journal: Journal, digest: str
    ) -> None:
        self._language = language
        self._subject, self._options, self._journal = subject, options, journal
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
    def _setting(self, options: Options) -> Iterator[Context]:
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
            with self._setting(replace(self._options, time=60, cpu_time=None)) as context:
                try:
                    return self._subject.flaws(loaded(self._subject.ask(text)[0], context), context)
                except InputError as error:
                    if text == self._subject.text:
                        raise
                    return [error.cause]
                except Undecided as why:
                    return [why.detail]

        return list(self._journal.measured(self._key(text), measure))

    def run(self, text: str, jury: Sequence[Verifier[Any]], seed: int, only: Sequence[str] = ()) -> Trial:
        """`only` are properties of which any failure will do, which saves time where several are asked together."""

        def measure() -> Trial:
            with self._setting(replace(self._options, seed=seed)) as context:
                tasks = {
                    question.property: loaded_or_undecided(question, context) for question in self._subject.ask(text)
                }
                for name, task in tasks.items():
                    if isinstance(task, Task) and text != self._subject.text:
                        task.content = self._subject.encoded(text)
                    if only and isinstance(task, JointTask):
                        tasks[name] = task = copy.copy(task)
                        task.asked, task.is_one_enough = tuple(only), True
                runs = consult_on_each(self._language, jury, tasks, context)
            answers = {name: _word(part) for name, part in JointOutcome(runs).parts.items()}
            return {"properties": answers, "cpu_time": round(context.budget.cpu_time, 3)}

        version = version_of(jury, "", self._options)
        return dict(self._journal.measured(self._key(text, [one.name for one in jury], version, seed, only), measure))


def _word(part: Outcome) -> str:
    if part.overruled:
        return "conflict"
    if part.verdict is not Verdict.UNKNOWN:
        return "unconfirmed" if part.verdict is Verdict.FALSE and not part.confirmed else part.verdict.value
    reasons = [run.reason for run in part.runs if run.reason]
    return min(reasons, key=lambda one: (one is not Reason.REFUTED, list(Reason).index(one))).value
