"""This process's JVMs. Each stays warm from task to task, and is charged to the budget of the one that it works for."""

import atexit
import os
import sys
import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from typing import Any

from verijury.contracts.backend.programs import jvm_library, solver
from verijury.contracts.tools import VIPER
from verijury.core.actor import Context
from verijury.core.budget import Budget
from verijury.core.verdict import Reason, Undecided
from verijury.process.bytecode import compile_ahead
from verijury.process.pool import scratch_folder
from verijury.process.service import Service
from verijury.tools.find import require

#: A JVM that is told to stop its work has the rest of the task's time for that, within these bounds in seconds.
_LEAST_PATIENCE = 0.5
_MOST_PATIENCE = 8.0
#: A JVM that has grown past so many bytes is not used again.
_MEMORY_LIMIT = 2_000_000_000
_FIRST_PROGRAM = "field f: Int\nmethod m(r: Ref) requires acc(r.f) { r.f := 1 }\n"


def silicon_arguments() -> list[str]:
    # The pool has a JVM for each core, so each verifies one method at a time.
    return ["--z3Exe", solver(), "--numberOfParallelVerifiers", "1"]


class Jvm:
    def __init__(self, context: Context) -> None:
        argv = [sys.executable, "-P", "-m", f"{__package__}.worker", jvm_library(), require(VIPER).argv[-1]]
        compile_ahead("jpype")
        self._cleanup = ExitStack()
        #: The only place where the JVM, Z3 and Boogie can write.
        self.folder = self._cleanup.enter_context(scratch_folder())
        self._service = Service([*argv, str(self.folder)], self.folder, cpus=context.cpus)
        self._cleanup.callback(self._service.close)
        self.is_reusable = True

    def warm_up(self, context: Context) -> None:
        """Most of a cold start goes to loading classes, which would use up a variant's turn."""
        file = self.folder / "first.vpr"
        file.write_text(_FIRST_PROGRAM)
        request = {"back_end": "silicon", "arguments": silicon_arguments(), "file": str(file)}
        self.ask(request, context.within(context.whole))

    def ask(self, request: dict[str, Any], context: Context) -> dict[str, Any]:
        """Raises `Undecided` at a limit. The JVM is then kept only if it stops its work in time."""
        self.is_reusable = False
        try:
            reply: dict[str, Any] = self._service.ask(request, context.budget, is_charged=True)
        except Undecided as undecided:
            if undecided.reason in (Reason.TIMEOUT, Reason.CANCELLED):
                self.is_reusable = self._has_stopped(max(_LEAST_PATIENCE, min(_MOST_PATIENCE, context.whole.left)))
            raise
        self.is_reusable = reply["stage"] != "crash" and self._service.memory < _MEMORY_LIMIT
        return reply

    def _has_stopped(self, patience: float) -> bool:
        try:
            self._service.ask("stop", Budget(wall=patience))
        except (Undecided, ValueError):
            return False
        return self._service.memory < _MEMORY_LIMIT

    def close(self) -> None:
        self._cleanup.close()


class _Pool:
    """There are no more JVMs than cores, and each works on one file at a time."""

    def __init__(self) -> None:
        self.reset()

    def reset(self) -> None:
        """Start without JVMs. A forked child must, as those that it inherits are its parent's."""
        self._idle: list[Jvm] = []
        self._slots = threading.BoundedSemaphore(len(os.sched_getaffinity(0)))

    @contextmanager
    def taken(self, context: Context) -> Iterator[Jvm]:
        """The start of a JVM is paid by the whole composition, as it serves all its members. Raises `Undecided`."""
        while not self._slots.acquire(timeout=0.02):
            context.budget.check()
        jvm = None
        try:
            try:
                jvm = self._idle.pop()
            except IndexError:
                context.progress("starting the JVM")
                jvm = Jvm(context)
                jvm.warm_up(context)
            yield jvm
        finally:
            if jvm and jvm.is_reusable:
                self._idle.append(jvm)
            elif jvm:
                jvm.close()
            self._slots.release()

    def close(self) -> None:
        while self._idle:
            self._idle.pop().close()


JVMS = _Pool()
atexit.register(JVMS.close)
os.register_at_fork(after_in_child=JVMS.reset)
