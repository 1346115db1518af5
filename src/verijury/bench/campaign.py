"""Making the runs that a store lacks, and keeping each as it ends."""

import queue
import time
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import NamedTuple

from verijury.bench.jobs import Job, Runner
from verijury.bench.messages import Reply
from verijury.bench.reserve import Keeper
from verijury.bench.store import Key, Record, pack_log
from verijury.core.errors import BenchError, StoreError
from verijury.core.events import Measured, Notice, Observer, ignore
from verijury.core.verdict import Verdict


class Planned(NamedTuple):
    key: Key
    task: str
    verifier: str
    expected: Verdict | None
    #: A task that cannot be read needs no worker, and has a function that gives its reply.
    job: Job | Callable[[], Reply]


class Campaign:
    """Of `total` runs, `earlier` are in the store. `stored` and `skipped` count what has become of the others."""

    def __init__(self, runner: Runner, keeper: Keeper, observer: Observer, total: int, earlier: int) -> None:
        self._runner = runner
        self._keeper = keeper
        self._observer = observer
        self._total = total
        self._earlier = earlier
        self._ended: queue.SimpleQueue[tuple[Planned, Reply]] = queue.SimpleQueue()
        self._fault: str | None = None
        self._started = time.monotonic()
        self.stored = 0
        self.skipped = 0

    def run(self, plan: Iterator[Planned]) -> None:
        """After a fault of the store or a machine, no run is started, and those under way are still kept."""
        running = 0
        try:
            while True:
                slots = self._runner.slots()
                self._keeper.make_room(slots)
                while running < slots and self._start_next(plan):
                    running += 1
                if not running:
                    break
                self._keep(*self._ended.get(), self._observer)
                running -= 1
        finally:
            # The observer may be what has raised the exception.
            while not self._ended.empty():
                self._keep(*self._ended.get(), ignore)
        self._raise_if_stopped()

    def _start_next(self, plan: Iterator[Planned]) -> bool:
        """Whether a run was started."""
        if self._fault or self._keeper.failure:
            return False
        planned = next(plan, None)
        if planned is None:
            return False
        if isinstance(planned.job, Job):
            self._runner.submit(planned.job, partial(self._put, planned))
        else:
            self._put(planned, planned.job())
        return True

    def _put(self, planned: Planned, reply: Reply) -> None:
        self._ended.put((planned, reply))

    def _keep(self, planned: Planned, reply: Reply, observer: Observer) -> None:
        if "fault" in reply:
            self._fault = self._fault or reply["fault"]
        elif "skipped" in reply:
            self.skipped += 1
            observer(Notice(f"{planned.verifier} was not run on {planned.task}: {reply['skipped']}"))
        else:
            assert "record" in reply, "only a job without a task is answered with a version"
            record = Record(*reply["record"])
            self._keeper.keep(planned.key, record, pack_log(reply["log"]) if reply["log"] else None)
            self.stored += 1
            observer(self._progress(planned, record))

    def _progress(self, planned: Planned, record: Record) -> Measured:
        ended = self.stored + self.skipped
        seconds_per_run = (time.monotonic() - self._started) / ended
        return Measured(
            task=planned.task,
            verifier=planned.verifier,
            verdict=Verdict(record.verdict),
            expected=planned.expected,
            reason=record.reason,
            detail=record.detail,
            cpu_time=record.cpu_time,
            done=self._earlier + self.stored,
            total=self._total,
            seconds_left=seconds_per_run * (self._total - self._earlier - ended),
        )

    def _raise_if_stopped(self) -> None:
        kept = f"{self._earlier + self.stored:,} of {self._total:,} runs are kept"
        advice = f"{kept}, and the same command goes on from there"
        if isinstance(self._keeper.failure, StoreError):
            raise StoreError(f"{self._keeper.failure}. {advice}")
        if self._keeper.failure:
            raise self._keeper.failure
        if self._fault:
            raise BenchError(f"{self._fault}. {advice}")


def versions_of(runner: Runner, jobs: Sequence[Job]) -> list[str]:
    """The versions of the verifiers where they will run. Raises `BenchError` if one cannot run there."""
    mailboxes: list[queue.SimpleQueue[Reply]] = [queue.SimpleQueue() for _ in jobs]
    for job, mailbox in zip(jobs, mailboxes, strict=True):
        runner.submit(job, mailbox.put)
    versions = []
    for mailbox in mailboxes:
        reply = mailbox.get()
        if "fault" in reply:
            raise BenchError(reply["fault"])
        assert "version" in reply, "a job without a task makes no run"
        versions.append(reply["version"])
    return versions
