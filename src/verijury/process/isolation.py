"""Running a command in BenchExec's container and cgroups, which then measure it and enforce its limits."""

import json
import math
import os
import sys
from pathlib import Path
from typing import NamedTuple

from verijury.core.budget import Budget
from verijury.core.verdict import Reason, Undecided
from verijury.process.pool import scratch_folder
from verijury.process.watch import Ending, Job, marshalled, too_much_output, watch

#: The time that BenchExec gets to remove its cgroups when a run is stopped.
_GRACE = 3.0
#: From these sizes on, a limit stands for none.
_ENDLESS_SECONDS = 1e9
_ENDLESS_BYTES = 1e18
#: `container.py` writes far less than this to its file `result`.
_RESULT_BYTES = 1000


class _Measurements(NamedTuple):
    """What `container.py` reports, by the names that BenchExec gives. `status` is the job's wait status."""

    cputime: float | None = None
    memory: int | None = None
    terminationreason: str | None = None
    status: int | None = None


class _HelperBudget(Budget):
    """The budget of `container.py`. Its CPU time counts while the job runs, and its memory never does.

    It also enforces the limit on output, as the job writes to files and not to pipes.
    """

    def __init__(self, parent: Budget, outputs: list[Path], output_limit: int) -> None:
        super().__init__(parent=parent)
        self._outputs = outputs
        self._output_limit = output_limit

    def hold(self, holder: object, memory: int) -> None:
        pass

    def stop(self, holder: object = None) -> Undecided | None:
        printed = sum(file.stat().st_size for file in self._outputs)
        return too_much_output() if printed > self._output_limit else super().stop(holder)


def watch_isolated(job: Job, budget: Budget, output_limit: int) -> Ending:
    cpu_limit = math.ceil(budget.cpu_left) if budget.cpu_left < _ENDLESS_SECONDS else None
    memory_allowance = budget.memory_allowance
    memory_limit = int(memory_allowance) if memory_allowance < _ENDLESS_BYTES else None
    with scratch_folder() as folder:
        outputs = [folder / "stdout", folder / "stderr"]
        for file in outputs:
            file.touch()
        (folder / "job").write_bytes(marshalled(job, cpu_limit, memory_limit))
        helper_budget = _HelperBudget(budget, outputs, output_limit)
        helper = watch(_helper_job(job, folder), helper_budget, output_limit)
        stdout, stderr = (_start_of(file, output_limit) for file in outputs)
        measured = _Measurements() if helper.code else _read_measurements(folder / "result")
    if measured.cputime is not None:
        # BenchExec's measurement replaces the samples, which include BenchExec's own start.
        budget.charge(measured.cputime - helper_budget.cpu_time)
        # Holding the memory for a moment records the peak.
        budget.hold(helper_budget, measured.memory or 0)
        budget.hold(helper_budget, 0)
    stop = helper.stop
    if stop is None and len(stdout) + len(stderr) > output_limit:
        stop = too_much_output()
    if stop is None:
        stop = _stop_by_benchexec(measured, helper, memory_allowance)
    if stop:
        return Ending(0, stdout, stderr, stop, helper.fault)
    assert measured.status is not None
    return Ending(os.waitstatus_to_exitcode(measured.status), stdout, stderr, stop=None)


def _helper_job(job: Job, folder: Path) -> Job:
    """BenchExec needs namespaces and cgroups, so the job enters its sandbox only inside the container."""
    # With -P, the modules beside the script cannot hide those of BenchExec or of Python.
    argv = [sys.executable, "-P", str(Path(__file__).with_name("container.py")), str(folder)]
    return {
        **job,
        "argv": [os.fsencode(word) for word in argv],
        "environment": dict(os.environb),
        "merged": False,
        "seccomp": None,
        "landlock": None,
        "fixed_addresses": False,
        "grace": _GRACE,
    }


def _read_measurements(file: Path) -> _Measurements:
    return _Measurements(**json.loads(_start_of(file, _RESULT_BYTES) or "{}"))


def _stop_by_benchexec(measured: _Measurements, helper: Ending, memory_allowance: float) -> Undecided | None:
    """None if BenchExec saw the job end by itself."""
    reason = measured.terminationreason
    if reason == "memory":
        return Undecided(Reason.OUT_OF_MEMORY, f"over the memory limit of {memory_allowance / 1e6:.0f} MB")
    if reason == "cputime":
        return Undecided(Reason.TIMEOUT, "out of CPU time")
    if not reason and measured.status is not None and measured.cputime is not None:
        return None
    complaint = helper.stderr.decode(errors="replace").strip()
    if "Traceback" in complaint:
        # BenchExec raises exceptions for what the machine lacks, so this is not taken for a bug of ours.
        complaint = complaint.splitlines()[-1]
    complaint = " ".join(complaint.split())[-500:]
    return Undecided(Reason.CRASH, f"BenchExec could not run it: {complaint or reason or 'it measured nothing'}")


def _start_of(file: Path, count: int) -> bytes:
    """Up to one byte more than `count`, which shows whether the file is longer."""
    if not file.exists():
        return b""
    with file.open("rb") as stream:
        return stream.read(count + 1)
