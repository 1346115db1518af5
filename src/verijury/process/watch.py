"""Following one job of a warden to its end."""

import marshal
import os
import select
import signal
import socket
from contextlib import suppress
from typing import Any, NamedTuple

from verijury.core.budget import Budget
from verijury.core.verdict import Reason, Undecided
from verijury.process.pool import POOL, Warden

_POLL_MILLISECONDS = 10


class Ending(NamedTuple):
    """`stop` says why the job did not end by itself."""

    code: int
    stdout: bytes
    stderr: bytes
    stop: Undecided | None


def watch(job: dict[str, Any], budget: Budget, output_limit: int) -> Ending:
    watcher = _Watch(budget, output_limit)
    watcher.follow(job)
    stdout, stderr = map(bytes, watcher.outputs.values())
    return Ending(watcher.code, stdout, stderr, watcher.stop)


class _Watch:
    """Verijury's side of one job: it collects output, keeps the account and asks for the kill."""

    def __init__(self, budget: Budget, output_limit: int) -> None:
        self.code = 0
        self.stop: Undecided | None = None
        self.outputs: dict[int, bytearray] = {}
        self._budget = budget
        self._room = output_limit
        self._cpu = 0.0
        self._pid: int | None = None
        self._ended = False
        self._lost = False

    def follow(self, job: dict[str, Any]) -> None:
        warden = POOL.take()
        pipes = [os.pipe(), os.pipe()]
        self.outputs = {reader: bytearray() for reader, _ in pipes}
        try:
            try:
                socket.send_fds(
                    warden.channel, [marshal.dumps(("run", job))], [pipes[0][1], pipes[not job["merged"]][1]]
                )
            except OSError:
                self._lose()
            finally:
                for _, writer in pipes:
                    os.close(writer)
            self._until_ended(warden, job)
        finally:
            # Reached with a live job on KeyboardInterrupt.
            while not self._ended:
                self._kill(warden, Undecided(Reason.CANCELLED, "interrupted"))
                self._receive(warden, job)
            for reader in self.outputs:
                os.close(reader)
            self._budget.hold(self, 0)
            (POOL.discard if self._lost else POOL.give_back)(warden)

    def _until_ended(self, warden: Warden, job: dict[str, Any]) -> None:
        poller = select.poll()
        for descriptor in (warden.channel.fileno(), *self.outputs):
            poller.register(descriptor, select.POLLIN)
        while not self._ended:
            for descriptor, _ in poller.poll(_POLL_MILLISECONDS):
                if descriptor not in self.outputs:
                    self._receive(warden, job)
                elif not self._read(descriptor):
                    poller.unregister(descriptor)
            if self._room < 0:
                self._kill(warden, too_much_output())
            elif stop := self._budget.stop(self):
                self._kill(warden, stop)
        for descriptor in self.outputs:
            os.set_blocking(descriptor, False)
            with suppress(BlockingIOError):
                while self._room >= 0 and self._read(descriptor):
                    pass
        if self._room < 0:
            self.stop = self.stop or too_much_output()

    def _read(self, descriptor: int) -> bool:
        data = os.read(descriptor, 1 << 16)
        self.outputs[descriptor] += data[: max(0, self._room)]
        self._room -= len(data)
        return bool(data)

    def _kill(self, warden: Warden, why: Undecided) -> None:
        if self.stop is None:
            self.stop = why
            with suppress(OSError):
                warden.channel.send(marshal.dumps(("kill",)))

    def _receive(self, warden: Warden, job: dict[str, Any]) -> None:
        try:
            message = marshal.loads(warden.channel.recv(4096))
        except (OSError, EOFError):
            self._lose()
            return
        match message:
            case ("started", pid):
                self._pid = pid
            case ("usage", cpu, memory):
                self._account(cpu, memory)
            case ("ended", status, cpu, memory):
                self._ended = True
                self.code = os.waitstatus_to_exitcode(status)
                self._account(cpu, memory)
            case ("failed", step, number):
                action = "confine" if step == "sandbox" else "start"
                cause = f"cannot {action} {os.fsdecode(job['argv'][0])}: {os.strerror(number)}"
                self._ended, self.stop = True, Undecided(Reason.CRASH, cause)

    def _account(self, cpu: float, memory: int) -> None:
        self._budget.charge(max(0.0, cpu - self._cpu))
        self._cpu = max(self._cpu, cpu)
        self._budget.hold(self, memory)

    def _lose(self) -> None:
        """The warden is gone, and its child with it. What is left of the child's group goes too."""
        self._ended = self._lost = True
        self.stop = Undecided(Reason.CRASH, "the process that supervised it was killed")
        if self._pid:
            with suppress(OSError):
                os.killpg(self._pid, signal.SIGKILL)


def too_much_output() -> Undecided:
    return Undecided(Reason.OUTPUT_LIMIT, "it printed more than the output limit")
