"""A helper process that answers one request after another, so that it starts only once."""

import json
import os
import select
import threading
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

from verijury.core.actor import Context
from verijury.core.budget import Budget
from verijury.core.verdict import Reason, Undecided
from verijury.process.run import Command, run
from verijury.process.sandbox import Confinement

#: In the place of a descriptor.
_CLOSED = -1


class Service:
    """The helper reads lines of JSON from the pipe `requests` in its folder, and writes them to `replies`.

    It works there too, unless it is given a `working_folder`. A confined helper can write only where it works.
    """

    def __init__(
        self,
        argv: Sequence[str],
        folder: Path,
        working_folder: Path | None = None,
        cpus: frozenset[int] | None = None,
        environment: Mapping[str, str] = {},
        confinement: Confinement = Confinement.TOOL,
    ) -> None:
        self._requests = _open_new_pipe(folder / "requests")
        self._replies = _open_new_pipe(folder / "replies")
        self._budget = Budget()
        self._last_words = ""
        environment = {"TMPDIR": str(folder), **environment}
        command = Command(argv, working_folder or folder, environment, confinement=confinement)
        self._thread = threading.Thread(target=self._serve, args=(command, cpus), daemon=True)
        self._thread.start()

    def _serve(self, command: Command, cpus: frozenset[int] | None) -> None:
        with suppress(Undecided):
            ended = run(command, Context.of(self._budget)._replace(cpus=cpus))
            self._last_words = " ".join(ended.text.split())[-200:] or ended.status

    @property
    def memory(self) -> int:
        return self._budget.memory

    def ask(self, request: Any, budget: Budget, *, is_charged: bool = False, asker: Budget | None = None) -> Any:
        """Raises `Undecided` if the budget or the helper ends first. The reply may then still come.

        If the budget `is_charged`, it pays for the helper's CPU time and holds its memory meanwhile.
        The wait also ends if `asker`, a part of the budget, is cancelled.
        """
        paid = self._budget.cpu_time

        def check() -> None:
            nonlocal paid
            if is_charged:
                used = self._budget.cpu_time
                budget.charge(used - paid)
                budget.hold(self, self.memory)
                paid = used
            if stop := budget.stop(self):
                raise stop
            if asker and (stop := asker.stop()) and stop.reason is Reason.CANCELLED:
                raise stop

        try:
            return self._reply(request, check)
        finally:
            # This charges the last of the CPU time. A reply that has come stands, even if that passes the limit.
            with suppress(Undecided):
                check()
            budget.hold(self, 0)

    def _reply(self, request: Any, check: Callable[[], None]) -> Any:
        unsent = json.dumps(request).encode() + b"\n"
        reply = bytearray()
        poller = select.poll()
        poller.register(self._replies, select.POLLIN)
        os.set_blocking(self._requests, False)
        while not reply.endswith(b"\n"):
            with suppress(BlockingIOError):
                written = os.write(self._requests, unsent)
                unsent = unsent[written:]
            # This is asked before the pipe is, or a reply just before the helper's end would be missed.
            is_alive = self._thread.is_alive()
            # A long request fills the pipe, and is sent on as soon as the helper has read that.
            if poller.poll(1 if unsent else 10):
                reply += os.read(self._replies, 1 << 16)
            elif not is_alive:
                raise Undecided(Reason.CRASH, f"a helper process ended: {self._last_words}")
            if not reply.endswith(b"\n"):
                check()
        return json.loads(reply)

    def close(self) -> None:
        if self._requests != _CLOSED:
            self._budget.cancel()
            self._thread.join()
            os.close(self._requests)
            os.close(self._replies)
            self._requests = _CLOSED


def _open_new_pipe(path: Path) -> int:
    """For reading and writing, as opening a named pipe for one of them waits until the helper opens the other end."""
    os.mkfifo(path)
    return os.open(path, os.O_RDWR)
