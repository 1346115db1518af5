"""A run as a job for a worker process, and that process as its owner sees it."""

import os
import sys
import time
from collections.abc import Callable
from contextlib import ExitStack
from pathlib import Path
from typing import NamedTuple, Protocol

from verijury.bench.machine import failed_run
from verijury.bench.messages import Fault, Reply, Request, TaskRequest, VerifierRequest
from verijury.bench.rows import TIMEOUT
from verijury.core.budget import Budget
from verijury.core.verdict import Reason, Undecided
from verijury.process.pool import scratch_folder
from verijury.process.sandbox import Confinement
from verijury.process.service import Service

#: A worker that has not answered so long after the wall limit is killed.
GRACE_SECONDS = 30


class Job(NamedTuple):
    """`task` is None in a job that only asks for the version. `files` are those that the two parts name."""

    verifier: VerifierRequest
    task: TaskRequest | None
    files: tuple[Path, ...]


def with_memory(task: TaskRequest | None, memory: int) -> TaskRequest | None:
    return None if task is None else task | {"memory": memory}


class Runner(Protocol):
    """Where jobs run."""

    def slots(self) -> int:
        """How many jobs it should have at a time."""

    def submit(self, job: Job, done: Callable[[Reply], None]) -> None:
        """`done` is called once, from any thread, unless the runner is closed first."""

    def close(self) -> None:
        """End every job."""


class Worker:
    """A process that makes one run after another, under a warden. It is started again if it dies.

    `module` is run as its program. It works in `folder`, and on `cpus` if those are given.
    """

    def __init__(self, module: str, folder: Path, cpus: frozenset[int] | None = None) -> None:
        self._module = module
        self._folder = folder
        self._cpus = cpus
        self._cleanup = ExitStack()
        self._services: dict[str, Service] = {}
        #: For each verifier that the process has made ready, its version or the fault that it met.
        self._introductions: dict[str, Reply] = {}

    def do(self, verifier: VerifierRequest, task: TaskRequest | None, budget: Budget) -> Reply:
        """Raises `Undecided` if the budget is cancelled. A run that kills the worker twice is a crash."""
        return self._attempt(verifier, task, budget, may_retry=True)

    def _attempt(
        self, verifier: VerifierRequest, task: TaskRequest | None, budget: Budget, *, may_retry: bool
    ) -> Reply:
        started = time.time()
        version = None
        try:
            introduction = self._introduction(verifier, budget)
            if task is None or "version" not in introduction:
                return introduction
            version = introduction["version"]
            patience = Budget(verifier["options"]["time"] + GRACE_SECONDS, parent=budget)
            return self._ask(Request(verifier=verifier, task=task), patience)
        except Undecided as ending:
            self.close()
            budget.check()
            if version is not None and ending.reason is Reason.TIMEOUT:
                return failed_run(TIMEOUT, "it did not stop at its limit", version, started)
            if may_retry:
                return self._attempt(verifier, task, budget, may_retry=False)
            if version is None:
                return Fault(fault=f"a worker process cannot start: {ending.detail}")
            return failed_run(Reason.CRASH.value, f"it killed its worker: {ending.detail}", version, started)

    def _introduction(self, verifier: VerifierRequest, budget: Budget) -> Reply:
        if verifier["name"] not in self._introductions:
            self._introductions[verifier["name"]] = self._ask(Request(verifier=verifier, task=None), budget)
        return self._introductions[verifier["name"]]

    def _ask(self, request: Request, budget: Budget) -> Reply:
        # A verifier from files has a process of its own, as two may import other modules of one name.
        key = request["verifier"]["name"] if request["verifier"]["digest"] else ""
        if key not in self._services:
            self._services[key] = self._start()
        reply: Reply = self._services[key].ask(request, budget)
        return reply

    def _start(self) -> Service:
        scratch = self._cleanup.enter_context(scratch_folder())
        # -P keeps a file of the working folder from standing in for a module.
        argv = [sys.executable, "-P", "-m", self._module, str(scratch)]
        # It confines each of its own commands, and runs external tools, which a sandbox around it would confine too.
        service = Service(argv, scratch, self._folder, self._cpus, _environment(), Confinement.NONE)
        self._cleanup.callback(service.close)
        return service

    def close(self) -> None:
        self._cleanup.close()
        self._services = {}
        self._introductions = {}


def _environment() -> dict[str, str]:
    """The worker must find this copy of Verijury, and name files in the same encoding."""
    paths = [os.path.abspath(path) for path in os.environ.get("PYTHONPATH", "").split(os.pathsep) if path]
    home = str(Path(__file__).parents[2])
    # Python looks in site-packages and dist-packages anyway.
    if not home.endswith("-packages"):
        paths.append(home)
    return {"PYTHONPATH": os.pathsep.join(paths), "PYTHONUTF8": "1"}
