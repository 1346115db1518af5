"""The verifiers that run in Verijury's own worker process, and need nothing installed."""

from abc import abstractmethod
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

from verijury.core.actor import Context
from verijury.scr.verifiers.base import ScrVerifier

if TYPE_CHECKING:
    from verijury.scr.answers import Answer
    from verijury.scr.jobs import Job
    from verijury.scr.task import ScrTask

    _Verification = Job[tuple[str, Answer]]


class _InWorker(ScrVerifier):
    @abstractmethod
    def job(self, task: "ScrTask", names: list[str], proved: list[str], context: Context) -> "_Verification": ...

    def answers(
        self, task: "ScrTask", names: Sequence[str], proved: Sequence[str], context: Context
    ) -> "Iterator[tuple[str, Answer]]":
        from verijury.scr.delegation import delegate

        answers, stop = delegate(self.job(task, list(names), list(proved), context), task.spec, context)
        yield from answers
        if stop:
            raise stop


class Induction(_InWorker):
    name = "induction"

    def job(self, task: "ScrTask", names: list[str], proved: list[str], context: Context) -> "_Verification":
        from verijury.scr.jobs import ProveByInduction

        return ProveByInduction(names, proved)


class Pdr(_InWorker):
    name = "pdr"

    def job(self, task: "ScrTask", names: list[str], proved: list[str], context: Context) -> "_Verification":
        from verijury.scr.jobs import DecideByPdr

        return DecideByPdr(names, proved, seconds=context.budget.left)


class Search(_InWorker):
    name = "search"
    proves = False

    def job(self, task: "ScrTask", names: list[str], proved: list[str], context: Context) -> "_Verification":
        from verijury.scr.jobs import RandomSearch

        return RandomSearch(names, context.workspace.options.seed, stops_at_first_failure=task.is_one_enough)
