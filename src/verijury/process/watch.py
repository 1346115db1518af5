"""Following one job of a warden to its end."""

import marshal
import os
import select
import signal
import socket
from contextlib import suppress
from typing import Any, NamedTuple, TypedDict

from verijury.core.budget import Budget
from verijury.core.verdict import Reason, Undecided
from verijury.process.pool import POOL, Warden

_POLL_MILLISECONDS = 10
#: No message of a warden is longer.
_MESSAGE_BYTES = 4096


class Job(TypedDict):
    """What a warden is to run. It has only built-in types, as it is marshalled."""

    argv: list[bytes]
    environment: dict[bytes, bytes]
    folder: bytes
    #: The wall time that is left. Verijury enforces it, and the warden does so a little later.
    seconds: float
    #: The limit on the stack, in bytes.
    stack: int | None
    cpus: frozenset[int] | None
    #: Whether the randomisation of addresses is switched off, so that they are the same in every run.
    fixed_addresses: bool
    seccomp: bytes | None
    #: The fields of a `landlock.Ruleset`.
    landlock: tuple[tuple[int, int, int], list[tuple[bytes, int, int]]] | None
    #: Whether standard error goes to standard output.
    merged: bool
    #: The seconds between SIGTERM and SIGKILL. With 0, there is no SIGTERM.
    grace: float


class Ending(NamedTuple):
    code: int
    stdout: bytes
    stderr: bytes
    #: Why the job did not end by itself.
    stop: Undecided | None
    #: The traceback with which the warden died, if it did so of a bug.
    fault: str | None = None


def marshalled(*fields: Any) -> bytes:
    """A tuple for a script of this package. Unlike JSON, `marshal` has bytes, and takes no time to import."""
    return marshal.dumps(fields)


def watch(job: Job, budget: Budget, output_limit: int) -> Ending:
    watcher = _Watch(job, budget, output_limit)
    watcher.follow()
    stdout, stderr = map(bytes, watcher.outputs.values())
    assert len(stdout) + len(stderr) <= output_limit
    return Ending(watcher.code, stdout, stderr, watcher.stop, watcher.fault)


class _Watch:
    """Verijury's side of one job: it collects output, keeps the account and asks for the kill."""

    def __init__(self, job: Job, budget: Budget, output_limit: int) -> None:
        self.code = 0
        self.stop: Undecided | None = None
        self.fault: str | None = None
        #: What has been read from standard output and from standard error, by the descriptor of each pipe.
        self.outputs: dict[int, bytearray] = {}
        self._job = job
        self._budget = budget
        #: How many more bytes the job may print. It is negative once the job has printed too much.
        self._room = output_limit
        self._charged_cpu = 0.0
        self._pid: int | None = None
        self._has_ended = False
        self._is_warden_lost = False

    def follow(self) -> None:
        warden = POOL.take()
        stdout_reader, stdout_writer = os.pipe()
        stderr_reader, stderr_writer = os.pipe()
        self.outputs = {stdout_reader: bytearray(), stderr_reader: bytearray()}
        try:
            self._start(warden, stdout_writer, stderr_writer)
            self._until_ended(warden)
            self._read_the_rest()
        finally:
            # Reached with a live job on KeyboardInterrupt.
            while not self._has_ended:
                self._kill(warden, Undecided(Reason.CANCELLED, "interrupted"))
                self._receive(warden)
            for reader in self.outputs:
                os.close(reader)
            self._budget.hold(self, 0)
            if self._is_warden_lost:
                POOL.discard(warden)
            else:
                POOL.give_back(warden)

    def _start(self, warden: Warden, stdout: int, stderr: int) -> None:
        """Hand the job and the writing ends of its pipes to the warden."""
        try:
            descriptors = [stdout, stdout if self._job["merged"] else stderr]
            socket.send_fds(warden.channel, [marshalled("run", self._job)], descriptors)
        except OSError:
            self._lose_warden()
        finally:
            os.close(stdout)
            os.close(stderr)

    def _until_ended(self, warden: Warden) -> None:
        poller = select.poll()
        for descriptor in (warden.channel.fileno(), *self.outputs):
            poller.register(descriptor, select.POLLIN)
        while not self._has_ended:
            for descriptor, _ in poller.poll(_POLL_MILLISECONDS):
                if descriptor not in self.outputs:
                    self._receive(warden)
                elif not self._read(descriptor):
                    poller.unregister(descriptor)
            if self._room < 0:
                self._kill(warden, too_much_output())
            elif stop := self._budget.stop(self):
                self._kill(warden, stop)

    def _read_the_rest(self) -> None:
        """It does not wait for the end of a pipe, as a process that outlived a lost warden may keep that open."""
        for descriptor in self.outputs:
            os.set_blocking(descriptor, False)
            with suppress(BlockingIOError):
                while self._room >= 0 and self._read(descriptor):
                    pass
        if self._room < 0 and self.stop is None:
            self.stop = too_much_output()

    def _read(self, descriptor: int) -> bool:
        """False at the end of the pipe."""
        data = os.read(descriptor, 1 << 16)
        self.outputs[descriptor] += data[: max(0, self._room)]
        self._room -= len(data)
        return bool(data)

    def _kill(self, warden: Warden, stop: Undecided) -> None:
        """The first reason stands."""
        if self.stop is None:
            self.stop = stop
            with suppress(OSError):
                warden.channel.send(marshalled("kill"))

    def _receive(self, warden: Warden) -> None:
        try:
            message = marshal.loads(warden.channel.recv(_MESSAGE_BYTES))
        except (OSError, EOFError):
            self._lose_warden()
            return
        match message:
            case ("started", pid):
                self._pid = pid
            case ("usage", cpu, memory):
                self._account(cpu, memory)
            case ("ended", status, cpu, memory):
                self._has_ended = True
                self.code = os.waitstatus_to_exitcode(status)
                self._account(cpu, memory)
            case ("failed", step, number):
                action = "confine" if step == "sandbox" else "start"
                cause = f"cannot {action} {os.fsdecode(self._job['argv'][0])}: {os.strerror(number)}"
                self._has_ended = True
                self.stop = Undecided(Reason.CRASH, cause)
            case ("fault", traceback):
                self.fault = traceback.decode(errors="replace")
                self._lose_warden()

    def _account(self, cpu: float, memory: int) -> None:
        """`cpu` is the job's total. A sample can miss a process as it ends, so the total may seem to fall."""
        self._budget.charge(max(0.0, cpu - self._charged_cpu))
        self._charged_cpu = max(self._charged_cpu, cpu)
        self._budget.hold(self, memory)

    def _lose_warden(self) -> None:
        """The warden is gone, and its child with it. What is left of the child's group goes too."""
        self._has_ended = True
        self._is_warden_lost = True
        self.stop = Undecided(Reason.CRASH, "the process that supervised it was killed")
        if self._pid:
            with suppress(OSError):
                os.killpg(self._pid, signal.SIGKILL)


def too_much_output() -> Undecided:
    return Undecided(Reason.OUTPUT_LIMIT, "it printed more than the output limit")
