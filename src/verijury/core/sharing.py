"""What the threads that work on one task, or in one run, have in common."""

import threading
from collections.abc import Callable, Hashable
from typing import Any, Generic, TypeVar, cast

from verijury.core.budget import Budget

Key = TypeVar("Key", bound=Hashable)
Value = TypeVar("Value")
#: Seconds between two looks at the budget, while another thread makes the value.
_POLL = 0.02


class Memo(Generic[Key, Value]):
    """Names one kind of costly value, with its type and that of its key. The module that makes them declares it."""


class Sharing:
    """Holds values for modules above it, which it therefore cannot name. A shallow copy shares them all."""

    def __init__(self) -> None:
        self._values: dict[Hashable, Any] = {}
        self._locks: dict[Hashable, threading.Lock] = {}

    def once(self, memo: Memo[Key, Value], key: Key, budget: Budget, make: Callable[[], Value]) -> Value:
        """The first thread to need the value makes it for all. If that thread is stopped, the next one tries."""
        lock = self._locks.setdefault((memo, key), threading.Lock())
        while not lock.acquire(timeout=_POLL):
            budget.check()
        try:
            if (memo, key) not in self._values:
                self._values[memo, key] = make()
            return cast(Value, self._values[memo, key])
        finally:
            lock.release()

    def state(self, kind: type[Value]) -> Value:
        """Its one instance of a class that takes no arguments, such as a dataclass with what a verifier has learnt."""
        return cast(Value, self._values.setdefault(cast(Hashable, kind), kind()))
