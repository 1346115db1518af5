"""Runs on this machine, each in one of a few worker processes."""

import os
import queue
import threading
import traceback
from collections.abc import Callable
from pathlib import Path

from verijury.bench.jobs import Job, Worker, with_memory
from verijury.bench.machine import memory_share
from verijury.bench.messages import Fault, Reply, Request
from verijury.core.budget import Budget
from verijury.core.errors import VerijuryError
from verijury.core.verdict import Undecided
from verijury.process.memory import total_memory


def jobs_that_fit(cores: int, memory: int | None) -> int:
    jobs = len(os.sched_getaffinity(0)) // cores
    if memory:
        jobs = min(jobs, total_memory() // memory)
    return max(1, jobs)


class LocalPool:
    """Workers that fill the machine have their own processors. Fewer leave that to the system, as others may run."""

    def __init__(self, module: str, jobs: int, cores: int) -> None:
        self._waiting: queue.SimpleQueue[tuple[Job, Callable[[Reply], None]] | None] = queue.SimpleQueue()
        self._budget = Budget()
        self._memory = memory_share(total_memory(), jobs)
        available = sorted(os.sched_getaffinity(0))
        fills_machine = jobs * cores == len(available)
        self._threads = []
        for first in range(0, jobs * cores, cores):
            worker = Worker(module, Path.cwd(), frozenset(available[first : first + cores]) if fills_machine else None)
            self._threads.append(threading.Thread(target=self._work, args=(worker,), daemon=True))
        for thread in self._threads:
            thread.start()

    def slots(self) -> int:
        return len(self._threads)

    def submit(self, job: Job, done: Callable[[Reply], None]) -> None:
        self._waiting.put((job, done))

    def _work(self, worker: Worker) -> None:
        try:
            for job, done in iter(self._waiting.get, None):
                try:
                    done(worker.do(job.verifier, with_memory(job.task, self._memory), self._budget))
                except Undecided:
                    return
                except (OSError, VerijuryError) as error:
                    done(Fault(fault=f"a worker process cannot be used: {error}"))
                except Exception:
                    # The benchmark would wait for ever for the reply of a thread that has died.
                    done(Fault(fault=f"internal fault: {traceback.format_exc()}"))
        finally:
            worker.close()

    def close(self) -> None:
        self._budget.cancel()
        for _ in self._threads:
            self._waiting.put(None)
        for thread in self._threads:
            thread.join()


class InProcess:
    """One run at a time in the caller's thread, for verifiers that are Python objects."""

    def __init__(self, answer: Callable[[Request], Reply]) -> None:
        self._answer = answer

    def slots(self) -> int:
        return 1

    def submit(self, job: Job, done: Callable[[Reply], None]) -> None:
        task = with_memory(job.task, memory_share(total_memory(), jobs=1))
        done(self._answer(Request(verifier=job.verifier, task=task)))

    def close(self) -> None:
        pass
