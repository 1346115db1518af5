"""A loaded C task."""

import threading
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar, cast

from verijury.c.analysis.inputs import find_sites
from verijury.c.analysis.program import Program
from verijury.c.compiler import Compiler
from verijury.core.budget import Budget
from verijury.core.language import Task
from verijury.core.options import Options

if TYPE_CHECKING:
    from verijury.c.analysis.effects import Effects

T = TypeVar("T")


class CTask(Task):
    """Every verifier and the native build start from the same preprocessed text, in `program`."""

    def __init__(
        self, program: Program, compiler: Compiler, options: Options, scratch: Path, resized_pointer: str | None
    ) -> None:
        self.program = program
        self.compiler = compiler
        self.options = options
        self.scratch = scratch
        #: Where a pointer is cast to an integer of another size, if anywhere.
        self.resized_pointer = resized_pointer
        self.sites = find_sites(program)
        #: What a verifier that ran out of time leaves for its next turn, by its name.
        self.progress: dict[str, int] = {}
        self._shared: dict[str, Any] = {}
        self._locks: dict[str, threading.Lock] = {}

    def shared(self, key: str, budget: Budget, make: Callable[[], T]) -> T:
        """A value that the first verifier to need it makes for all. If that one is stopped, the next tries."""
        lock = self._locks.setdefault(key, threading.Lock())
        while not lock.acquire(timeout=0.02):
            budget.check()
        try:
            if key not in self._shared:
                self._shared[key] = make()
            return cast(T, self._shared[key])
        finally:
            lock.release()

    def effects(self, budget: Budget) -> "Effects":
        from verijury.c.analysis.effects import Effects

        return self.shared("effects", budget, lambda: Effects(self.program, budget.check))
