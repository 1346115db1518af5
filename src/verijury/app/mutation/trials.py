"""Putting one variant of a task to one verifier."""

import copy
import hashlib
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from typing import Any

from verijury.app.cases import loaded
from verijury.app.contestants import version_of
from verijury.app.mutation.journal import Journal
from verijury.app.setting import setting
from verijury.app.verify import consult_on_each, ready
from verijury.core.actor import Context
from verijury.core.budget import Budget
from verijury.core.errors import InputError
from verijury.core.events import ignore
from verijury.core.language import JointTask, Verifier
from verijury.core.mutation import Mutable
from verijury.core.options import PROJECT_OPTIONS, Options
from verijury.core.outcome import Outcome
from verijury.core.verdict import Reason, Undecided, Verdict

_TERMS = ("property", "data_model", "time", "cpu_time", "memory", "cores", "assume_harmless", *PROJECT_OPTIONS)
#: For each property, `true`, `false`, `unconfirmed`, `conflict`, or the reason for no answer. And the CPU time.
Trial = dict[str, Any]


class Trials:
    """`digest` stands for the files around the one that is changed."""

    def __init__(self, subject: Mutable, options: Options, journal: Journal, digest: str) -> None:
        self._subject, self._options, self._journal = subject, options, journal
        # Journals were first written without `std`, and their keys must stay.
        terms = (getattr(options, name) for name in _TERMS if name != "std" or options.std)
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
        with setting(options, self._subject.file, ignore) as context:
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
                tasks = {question.property: ready(question, context) for question in self._subject.ask(text)}
                for name, task in tasks.items():
                    if only and isinstance(task, JointTask):
                        tasks[name] = task = copy.copy(task)
                        task.asked, task.is_one_enough = tuple(only), True
                runs = consult_on_each(jury, tasks, context)
            names = dict.fromkeys(run.property_name for run in runs)
            parts = {name: Outcome(tuple(run for run in runs if run.property_name == name)) for name in names}
            answers = {name: _word(part) for name, part in parts.items()}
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
