"""A run as a job for a worker process, and that process as its owner sees it."""

import os
import sys
import time
from collections.abc import Callable, Mapping
from contextlib import ExitStack
from pathlib import Path
from typing import Any, NamedTuple, Protocol

from verijury.bench.machine import failed_run
from verijury.bench.rows import TIMEOUT
from verijury.core.budget import Budget
from verijury.core.verdict import Reason, Undecided
from verijury.process.pool import scratch_folder
from verijury.process.sandbox import Confinement
from verijury.process.service import Service

#: A worker answers with one of these keys: `version`; `record` and `log`; `skipped`, if this run cannot be made
#: there; or `fault`, if no run can.
Reply = dict[str, Any]
Request = dict[str, Any]
#: A worker that has not answered so long after the wall limit is killed.
GRACE_SECONDS = 30


class Job(NamedTuple):
    """`task` is None in a job that only asks for the version. `files` are those that the two parts name."""

    verifier: Request
    task: Request | None
    files: tuple[Path, ...]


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
        self._module, self._folder, self._cpus = module, folder, cpus
        self._cleanup = ExitStack()
        self._services: dict[str, Service] = {}
        self._versions: dict[str, Reply] = {}

    def do(self, verifier: Request, task: Request | None, budget: Budget) -> Reply:
        """Raises `Undecided` if the budget is cancelled. A run that kills the worker twice is a crash."""
        for is_last in (False, True):
            started, described = time.time(), None
            try:
                if verifier["name"] not in self._versions:
                    self._versions[verifier["name"]] = self._ask({"verifier": verifier}, budget)
                described = self._versions[verifier["name"]]
                if task is None or "fault" in described:
                    return described
                patience = Budget(verifier["options"]["time"] + GRACE_SECONDS, parent=budget)
                return self._ask({"verifier": verifier, "task": task}, patience)
            except Undecided as why:
                self.close()
                budget.check()
                if described is None and is_last:
                    return {"fault": f"a worker process cannot start: {why.detail}"}
                if described and (is_last or why.reason is Reason.TIMEOUT):
                    is_late = why.reason is Reason.TIMEOUT
                    detail = "it did not stop at its limit" if is_late else f"it killed its worker: {why.detail}"
                    reason = TIMEOUT if is_late else Reason.CRASH.value
                    return failed_run(reason, detail, described["version"], started)
        raise AssertionError

    def _ask(self, request: Mapping[str, Any], budget: Budget) -> Reply:
        """A verifier from files has a process of its own, as two may import other modules of one name."""
        key = request["verifier"]["digest"] and request["verifier"]["name"]
        if key not in self._services:
            scratch = self._cleanup.enter_context(scratch_folder())
            # -P keeps a file of the working folder from standing in for a module.
            argv = [sys.executable, "-P", "-m", self._module, str(scratch)]
            # It confines each of its own commands, and runs outside tools, which a sandbox around it would confine too.
            self._services[key] = Service(argv, scratch, self._folder, self._cpus, _environment(), Confinement.NONE)
            self._cleanup.callback(self._services[key].close)
        reply: Reply = self._services[key].ask(request, budget)
        return reply

    def close(self) -> None:
        self._cleanup.close()
        self._services, self._versions = {}, {}


def _environment() -> dict[str, str]:
    """The worker must find this copy of Verijury, and name files in the same encoding."""
    home = str(Path(__file__).parents[2])
    paths = [os.path.abspath(path) for path in os.environ.get("PYTHONPATH", "").split(os.pathsep) if path]
    return {"PYTHONPATH": os.pathsep.join(paths + [home] * (not home.endswith("-packages"))), "PYTHONUTF8": "1"}
