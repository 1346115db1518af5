"""Runs on the workers of a Dask cluster. Each job carries its files."""

import logging
import math
import os
import time
import traceback
import zlib
from collections.abc import Callable
from contextlib import suppress
from typing import Any

from verijury.bench.jobs import Job
from verijury.bench.messages import Fault, Reply, Skipped, refusal
from verijury.bench.remote import Parcel, run_remotely
from verijury.core.errors import BenchError, InputError, UsageError
from verijury.core.events import Notice, Observer
from verijury.core.version import __version__
from verijury.files.read import read_raw

#: The most bytes of files that one job may carry.
PARCEL_LIMIT = 100_000_000
#: Jobs that wait in the scheduler besides those that run. An adaptive cluster grows by what it sees waiting.
_BACKLOG = 16
_CONNECT_SECONDS = 15
#: A thread that waits for a result looks so often whether the client has been closed.
_FETCH_SECONDS = 3
#: The scheduler is asked so often how many threads its workers have.
_RECOUNT_SECONDS = 5
#: How often a job is handed in again after Dask has given it up for the deaths of workers.
_RETRIES = 3


class Cluster:
    def __init__(self, module: str, address: str, observer: Observer) -> None:
        try:
            import distributed
        except ImportError:
            raise UsageError("--scheduler needs Dask; run `pip install 'verijury[cluster]'`") from None
        self._module = module
        self._address = address
        self._benchmark = os.urandom(8).hex()
        self._futures: set[Any] = set()
        self._is_closed = False
        self._killed = distributed.KilledWorker
        try:
            place = {"scheduler_file": address} if os.path.isfile(address) else {"address": address}
            connect: Any = distributed.Client
            self._client = connect(**place, timeout=_CONNECT_SECONDS, set_as_default=False)
        except Exception as error:
            raise BenchError(f"cannot reach a Dask scheduler at {address}: {error}") from None
        self._threads = 0
        self._counted_at = -math.inf
        self._count_threads()
        if not self._threads:
            observer(Notice(f"The scheduler at {address} has no workers yet; waiting for some."))

    def slots(self) -> int:
        if time.monotonic() > self._counted_at + _RECOUNT_SECONDS:
            self._count_threads()
        return 2 * self._threads + _BACKLOG

    def _count_threads(self) -> None:
        # Dask has no one family of errors. If the scheduler is gone, the jobs that are under way say so.
        with suppress(Exception):
            self._threads = sum(self._client.nthreads().values())
        self._counted_at = time.monotonic()

    def submit(self, job: Job, done: Callable[[Reply], None]) -> None:
        files = {}
        room = PARCEL_LIMIT
        try:
            for path in job.files:
                content = read_raw(path, room)
                room -= len(content)
                is_executable = os.access(path, os.X_OK)
                files[str(path.absolute())] = (zlib.compress(content, level=1), is_executable, os.path.getmtime(path))
        except (InputError, OSError) as error:
            done(refusal(job.task, str(error)))
            return
        parcel = Parcel(__version__, self._module, self._benchmark, os.getcwd(), job.verifier, job.task, files)
        self._hand_in(parcel.packed(), done, _RETRIES)

    def _hand_in(self, parcel: bytes, done: Callable[[Reply], None], retries: int) -> None:
        def ended(future: Any) -> None:
            # A closed client never answers, and Python would wait for this thread at its exit.
            if self._is_closed:
                return
            try:
                reply = self._result_of(future)
            except self._killed:
                if retries:
                    self._hand_in(parcel, done, retries - 1)
                    return
                reply = Skipped(skipped="the cluster's workers died again and again while they had it")
            except BaseException as error:
                reply = self._fault(error)
            finally:
                self._futures.discard(future)
                future.release()
            if not self._is_closed:
                done(reply)

        try:
            # Dask would take equal calls for one, and so make one run of all repetitions.
            future = self._client.submit(run_remotely, parcel, pure=False)
        except Exception as error:
            done(self._fault(error))
            return
        self._futures.add(future)
        future.add_done_callback(ended)

    def _result_of(self, future: Any) -> Reply:
        while True:
            try:
                reply: Reply = future.result(timeout=_FETCH_SECONDS)
                return reply
            except TimeoutError:
                if self._is_closed or future.status == "error":
                    raise

    def _fault(self, error: BaseException) -> Fault:
        cause = " ".join(f"{type(error).__name__}: {error}".split())[:300]
        is_lacking = isinstance(error, ImportError) or "deserializ" in cause.lower()
        message = f"the cluster at {self._address} failed ({cause})"
        if is_lacking:
            return Fault(fault=f"{message}; the scheduler and each worker need this version of Verijury")
        # Dask hands on the traceback of an exception in a job, which is an internal fault.
        if any(frame.name == run_remotely.__name__ for frame in traceback.extract_tb(error.__traceback__)):
            return Fault(fault=f"{message} by an internal fault: {''.join(traceback.format_exception(error))}")
        return Fault(fault=message)

    def close(self) -> None:
        """The scheduler then drops the jobs, and those that run see it and kill their verifiers."""
        self._is_closed = True

        def drop(record: logging.LogRecord) -> bool:
            return False

        logger = logging.getLogger("distributed.client")
        logger.addFilter(drop)
        with suppress(Exception):
            self._client.close(timeout=10)
        logger.removeFilter(drop)
