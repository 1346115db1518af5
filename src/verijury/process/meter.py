"""Holding Verijury's own work, which is Python in this process, to a budget.

While any thread is `metered`, a watchdog thread charges its CPU time as it is spent, and holds the growth of the
process's memory against its run. A run is the outermost budget with all that is below it.

A run whose own work passes a limit is *abandoned*, for good. Its `interruptible` steps are stopped, none starts again,
and none that is under way gives its result. So whatever a stopped step leaves half made, no answer rests on it.
"""

import os
import threading
import time
import traceback
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from verijury.core.budget import Budget
from verijury.process.interruption import Interrupted, computing_frame, interrupt
from verijury.process.memory import page_faults, resident_memory

#: Seconds between two samples, as for a process under a warden.
_TICK = 0.025
#: For so many seconds a run may compute past its time limit, to hand in what a process found just before it.
_GRACE = 0.2
#: A smaller change of memory is left for a later sample, so that an idle tick reads only one file.
_NOTICEABLE = 1_000_000
#: tree-sitter parses so many bytes in a millisecond or two.
_PIECE = 4096


class _Account:
    """One metered thread. The last of its `budgets` pays."""

    def __init__(self) -> None:
        self.thread = threading.get_ident()
        self.native_id = threading.get_native_id()
        self.budgets: list[Budget] = []
        #: The run of each `interruptible` step that it is in. They differ if a user's verifier itself calls `verify`.
        self.steps: list[Budget] = []
        self._clock = time.pthread_getcpuclockid(self.thread)
        #: The reading of its CPU clock up to which a budget has paid.
        self.charged = time.clock_gettime(self._clock)
        #: Its CPU time and its page faults when memory was last shared out.
        self.cpu_before = self.charged
        self.faults_before = page_faults(self.native_id)

    @property
    def run(self) -> Budget:
        return self.budgets[-1].root

    @property
    def is_interruptible(self) -> bool:
        # One slice, as the thread may leave its step while the watchdog asks.
        return self.steps[-1:] == [self.run]

    def settle(self) -> None:
        now = time.clock_gettime(self._clock)
        if self.budgets:
            self.budgets[-1].charge(now - self.charged)
        self.charged = now


class _Watchdog:
    """It lives for as long as any thread is metered. `lock` guards `accounts` and all that is in them."""

    def __init__(self, lock: threading.Lock) -> None:
        self.accounts: dict[int, _Account] = {}
        self._lock = lock
        self._has_ended = threading.Event()
        #: The memory, page faults and CPU time of the whole process when memory was last shared out.
        self._memory = resident_memory()
        self._faults = page_faults()
        self._cpu = time.process_time()
        #: For how long each run has computed past its time limit.
        self._overtime: dict[Budget, float] = {}
        self._thread = threading.Thread(target=self._watch, name="verijury-watchdog", daemon=True)
        self._thread.start()

    def end(self) -> None:
        self._has_ended.set()
        self._thread.join()

    def _watch(self) -> None:
        last = time.monotonic()
        while not self._has_ended.wait(_TICK):
            with self._lock:
                for account in self.accounts.values():
                    account.settle()
                self._share_out_memory()
                now = time.monotonic()
                self._enforce(now - last)
                last = now

    def _share_out_memory(self) -> None:
        """Threads share one heap, with other runs and with the program that calls Verijury.

        Growth goes to the threads that touched new pages. Nothing tells who freed pages, so a fall goes by CPU time.
        """
        memory = resident_memory()
        growth = memory - self._memory
        if abs(growth) < _NOTICEABLE:
            return
        faults_by_thread = {account: page_faults(account.native_id) for account in self.accounts.values()}
        faults = page_faults()
        cpu = time.process_time()
        for account, thread_faults in faults_by_thread.items():
            if growth > 0 and thread_faults and faults > self._faults:
                share = (thread_faults - account.faults_before) / (faults - self._faults)
            else:
                share = (account.charged - account.cpu_before) / max(cpu - self._cpu, 1e-9)
            account.run.grow(round(growth * min(share, 1)))
            account.cpu_before = account.charged
            account.faults_before = thread_faults
        self._memory = memory
        self._faults = faults
        self._cpu = cpu

    def _enforce(self, elapsed: float) -> None:
        """Abandon each run that has computed through its grace, and interrupt the threads of abandoned runs."""
        late = [account for account in self.accounts.values() if account.is_interruptible and account.run.stop()]
        computing = {account: frame for account in late if (frame := computing_frame(account.thread))}
        late_runs = {account.run for account in late}
        self._overtime = {run: seconds for run, seconds in self._overtime.items() if run in late_runs}
        for run in {account.run for account in computing}:
            self._overtime[run] = self._overtime.get(run, 0) + elapsed
            if self._overtime[run] >= _GRACE:
                run.abandon()
        for account, frame in computing.items():
            if account.run.abandoned:
                interrupt(account.thread, frame)


class _Meters:
    def __init__(self) -> None:
        self.reset()

    def reset(self) -> None:
        self._lock = threading.Lock()
        self._watchdog: _Watchdog | None = None

    def account(self) -> _Account | None:
        """The account of the calling thread."""
        watchdog = self._watchdog
        return watchdog.accounts.get(threading.get_ident()) if watchdog else None

    def enter(self, budget: Budget) -> _Account:
        with self._lock:
            if self._watchdog is None:
                self._watchdog = _Watchdog(self._lock)
            account = self.account() or _Account()
            account.settle()
            account.budgets.append(budget)
            self._watchdog.accounts[account.thread] = account
        return account

    def leave(self, account: _Account) -> None:
        with self._lock:
            account.settle()
            assert account.budgets, "each `leave` follows an `enter`"
            account.budgets.pop()
            watchdog = self._watchdog
            if account.budgets or not watchdog:
                return
            watchdog.accounts.pop(account.thread, None)
            if watchdog.accounts:
                return
            self._watchdog = None
        # Outside the lock, which the watchdog may be waiting for.
        watchdog.end()


_METERS = _Meters()
os.register_at_fork(after_in_child=_METERS.reset)


@contextmanager
def metered(budget: Budget) -> Iterator[None]:
    """Charge `budget` with the CPU time of this thread, less what a nested meter is charged."""
    account = _METERS.enter(budget)
    try:
        yield
    finally:
        _METERS.leave(account)


@contextmanager
def interruptible(budget: Budget) -> Iterator[None]:
    """A metered step that needs no checks of its own. Raises `Undecided` if the run is abandoned before it ends."""
    _refuse_if_abandoned(budget)
    account = _METERS.enter(budget)
    account.steps.append(budget.root)
    try:
        yield
    except (Interrupted, Exception) as error:
        if not budget.abandoned:
            raise
        # Any error may come of something half made, so it is dropped. Its frames hold all that the step had made.
        traceback.clear_frames(error.__traceback__)
    finally:
        account.steps.pop()
        _METERS.leave(account)
    _refuse_if_abandoned(budget)


def _refuse_if_abandoned(budget: Budget) -> None:
    if abandonment := budget.abandoned:
        raise abandonment


@contextmanager
def in_pieces(content: bytes) -> Iterator[Callable[[int, object], bytes]]:
    """For tree-sitter, which no exception can stop: a callback that gives the piece of `content` at an offset.

    At a limit the content ends early. The step is then interrupted when the block ends, before it sees the result.
    """
    account = _METERS.account()
    run = account.run if account and account.is_interruptible else None

    def piece(offset: int, position: object) -> bytes:
        if run and run.stop():
            run.abandon()
            return b""
        return content[offset : offset + _PIECE]

    try:
        yield piece
        if run and run.abandoned:
            raise Interrupted
    finally:
        # The parser's tree may ask for pieces later.
        run = None
