"""Nested limits on wall time, CPU time and memory, and the account of what was used."""

import math
import threading
import time
from collections.abc import Iterator

from verijury.core.verdict import Reason, Undecided


class Budget:
    """What an actor may use. Whatever a part uses also counts against every budget above it.

    The clock starts when the budget is made. All methods may be called from any thread.
    """

    def __init__(
        self, wall: float = math.inf, cpu: float = math.inf, memory: float = math.inf, parent: "Budget | None" = None
    ) -> None:
        self.wall_limit = wall
        self.cpu_limit = cpu
        self.memory_limit = memory
        self.cpu_time = 0.0
        self.peak_memory = 0
        self._parent = parent
        self._lock: threading.Lock = parent._lock if parent else threading.Lock()
        self._started = time.monotonic()
        #: The bytes of each process that runs under this budget or a part of it.
        self._held: dict[object, int] = {}
        self._cancelled = False
        #: The budget of the whole run. The next two fields are kept only there.
        self.root: Budget = parent.root if parent else self
        #: By how many bytes Verijury's own process has grown for the run.
        self._own_memory = 0
        #: The reason and the detail with which the run was abandoned.
        self._abandoned: tuple[Reason, str] | None = None

    def part(self, seconds: float = math.inf, share: float | None = None) -> "Budget":
        """A budget within this one: at most `seconds` of CPU time, and at most `share` of what is left."""
        if share is None:
            return Budget(cpu=seconds, parent=self)
        return Budget(wall=self.wall_left * share, cpu=min(seconds, self.cpu_left * share), parent=self)

    @property
    def wall_time(self) -> float:
        return time.monotonic() - self._started

    @property
    def wall_left(self) -> float:
        return max(0.0, min(budget.wall_limit - budget.wall_time for budget in self._chain()))

    @property
    def cpu_left(self) -> float:
        return max(0.0, min(budget.cpu_limit - budget.cpu_time for budget in self._chain()))

    @property
    def cpu_allowance(self) -> float:
        """The tightest CPU limit above it, however much of that is used."""
        return min(budget.cpu_limit for budget in self._chain())

    @property
    def memory_allowance(self) -> float:
        return min(budget.memory_limit for budget in self._chain())

    @property
    def memory(self) -> int:
        """What its processes hold now."""
        with self._lock:
            return sum(self._held.values())

    @property
    def left(self) -> float:
        """The seconds that one busy process could still run."""
        return min(self.wall_left, self.cpu_left)

    def charge(self, cpu: float) -> None:
        """Record `cpu` more seconds of CPU time. A negative number corrects an estimate that was too high."""
        with self._lock:
            for budget in self._chain():
                budget.cpu_time += cpu

    def hold(self, holder: object, memory: int) -> None:
        """Record that `holder` now uses `memory` bytes; 0 releases it."""
        assert memory >= 0
        with self._lock:
            for budget in self._chain():
                budget._held[holder] = memory
                budget.peak_memory = max(budget.peak_memory, budget._used_memory())
                if not memory:
                    del budget._held[holder]

    def grow(self, memory: int) -> None:
        """Record that Verijury itself uses `memory` more bytes for this run, or fewer if that is negative.

        The actors of a run share what it has read, so no part can give that back: over the limit, the run is abandoned.
        """
        root = self.root
        with self._lock:
            root._own_memory = max(0, root._own_memory + memory)
            root.peak_memory = max(root.peak_memory, root._used_memory())
            if root._own_memory > root.memory_limit and not root._abandoned:
                root._abandoned = Reason.OUT_OF_MEMORY, root._over_the_memory_limit()

    def abandon(self) -> None:
        """If the whole run has to stop, make that final."""
        if stop := self.root.stop():
            self.root._abandoned = stop.reason, stop.detail

    @property
    def abandoned(self) -> Undecided | None:
        """Why the run was abandoned, if it was. Work that ends after that may have read something half made."""
        return Undecided(*self.root._abandoned) if self.root._abandoned else None

    def cancel(self) -> None:
        self._cancelled = True

    def stop(self, holder: object = None) -> Undecided | None:
        """Why work must stop now, if it must. Over a memory limit only the largest holder has to."""
        if abandonment := self.abandoned:
            return abandonment
        if any(budget._cancelled for budget in self._chain()):
            return Undecided(Reason.CANCELLED, "stopped, as its answer was no longer needed")
        with self._lock:
            for budget in self._chain():
                held = budget._held
                is_largest = holder in held and held[holder] == max(held.values())
                if is_largest and budget._used_memory() > budget.memory_limit:
                    return Undecided(Reason.OUT_OF_MEMORY, budget._over_the_memory_limit())
        if self.cpu_left <= 0:
            return Undecided(Reason.TIMEOUT, "out of CPU time")
        if self.wall_left <= 0:
            return Undecided(Reason.TIMEOUT, "out of wall time")
        return None

    def check(self) -> None:
        """Raise `Undecided` if work must stop."""
        if stop := self.stop():
            raise stop

    def _used_memory(self) -> int:
        assert self._lock.locked()
        return self._own_memory + sum(self._held.values())

    def _over_the_memory_limit(self) -> str:
        return f"over the memory limit of {self.memory_limit / 1e6:.0f} MB"

    def _chain(self) -> Iterator["Budget"]:
        """This budget and those above it, up to the root."""
        budget: Budget | None = self
        while budget is not None:
            yield budget
            budget = budget._parent
