"""An actor turns named artifacts into named artifacts within a budget."""

import threading
import time
from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any, NamedTuple

from verijury.core.budget import Budget
from verijury.core.events import Observer, Progress, ignore

Artifacts = Mapping[str, Any]
Ports = Mapping[str, type]


class Context(NamedTuple):
    """An actor's surroundings.

    `budget` is its own. `whole` is that of the whole composition, which pays for checking an answer that
    came late in a slice. `cpus`, if set, are the only processors that its processes may use.
    """

    budget: Budget
    whole: Budget
    observer: Observer = ignore
    actor: str = "verijury"
    cpus: frozenset[int] | None = None

    @staticmethod
    def of(budget: Budget, observer: Observer = ignore) -> "Context":
        return Context(budget, budget, observer)

    def within(self, budget: Budget) -> "Context":
        return self._replace(budget=budget)

    def progress(self, message: str) -> None:
        self.observer(Progress(self.actor, message))


class Actor(ABC):
    """Anything that can be composed. An actor keeps no state between calls."""

    name: str
    inputs: Ports
    outputs: Ports

    @abstractmethod
    def act(self, artifacts: Artifacts, context: Context) -> Artifacts:
        """Produce every output from the inputs, and return soon after the budget says to stop."""


class _Meter(threading.local):
    charged = 0.0


_meter = _Meter()


@contextmanager
def metered(budget: Budget) -> Iterator[None]:
    """Charge `budget` with the CPU time of this thread, less what a nested meter has charged."""
    before = time.thread_time() - _meter.charged
    try:
        yield
    finally:
        used = time.thread_time() - _meter.charged - before
        _meter.charged += used
        budget.charge(used)
