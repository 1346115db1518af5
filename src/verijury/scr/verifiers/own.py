"""The verifiers that run in Verijury's own worker process, and need nothing installed."""

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

from verijury.core.actor import Context
from verijury.scr.verifiers.base import ScrVerifier

if TYPE_CHECKING:
    from verijury.scr.answers import Answer
    from verijury.scr.task import ScrTask


class _InWorker(ScrVerifier):
    def answers(
        self, task: "ScrTask", names: Sequence[str], proved: Sequence[str], context: Context
    ) -> "Iterator[tuple[str, Answer]]":
        from verijury.scr.jobs import work

        terms = {"seed": context.workspace.options.seed, "seconds": context.budget.left, "one": task.is_one_enough}
        results, stop = work(self.name, task.spec, context, names=list(names), proved=list(proved), **terms)
        yield from results
        if stop:
            raise stop


class Induction(_InWorker):
    name = "induction"


class Pdr(_InWorker):
    name = "pdr"


class Search(_InWorker):
    name = "search"
    proves = False
