"""Running a command in BenchExec's container and cgroups, which then measure it and enforce its limits."""

import json
import marshal
import math
import os
import sys
from pathlib import Path
from typing import Any

from verijury.core.budget import Budget
from verijury.core.verdict import Reason, Undecided
from verijury.process.pool import scratch_folder
from verijury.process.watch import Ending, too_much_output, watch

#: The time that BenchExec gets to remove its cgroups when a run is stopped.
_GRACE = 3.0


class _Mirror(Budget):
    """The helper's budget. Its CPU time counts while the job runs, and its memory never does."""

    def __init__(self, parent: Budget, outputs: list[Path], room: int) -> None:
        super().__init__(parent=parent)
        self._outputs, self._room = outputs, room

    def hold(self, holder: object, memory: int) -> None:
        pass

    def stop(self, holder: object = None) -> Undecided | None:
        printed = sum(file.stat().st_size for file in self._outputs)
        return too_much_output() if printed > self._room else super().stop(holder)


def watch_isolated(job: dict[str, Any], budget: Budget, output_limit: int) -> Ending:
    cpu, memory = budget.cpu_left, budget.memory_allowance
    limits = {
        "cpu_limit": math.ceil(cpu) if cpu < 1e9 else None,
        "memory_limit": int(memory) if memory < 1e18 else None,
    }
    with scratch_folder() as folder:
        outputs = [folder / "stdout", folder / "stderr"]
        for file in outputs:
            file.touch()
        (folder / "job").write_bytes(marshal.dumps(job | limits))
        argv = [sys.executable, "-P", str(Path(__file__).with_name("container.py")), str(folder)]
        helper = job | {"argv": list(map(os.fsencode, argv)), "environment": dict(os.environb), "merged": False}
        mirror = _Mirror(budget, outputs, output_limit)
        # BenchExec needs namespaces and cgroups, so the job enters its sandbox only inside the container.
        helper |= {"seccomp": None, "landlock": None, "fixed_addresses": False, "grace": _GRACE}
        ended = watch(helper, mirror, output_limit)
        stdout, stderr = (_start_of(file, output_limit) for file in outputs)
        facts = json.loads(_start_of(folder / "result", 1000) or "{}") if not ended.code else {}
        stop = ended.stop or (too_much_output() if len(stdout) + len(stderr) > output_limit else None)
    if facts.get("cputime") is not None:
        budget.charge(facts["cputime"] - mirror.cpu_time)
        budget.hold(mirror, facts["memory"] or 0)
        budget.hold(mirror, 0)
    reason = facts.get("terminationreason")
    if stop is None and reason == "memory":
        stop = Undecided(Reason.OUT_OF_MEMORY, f"over the memory limit of {memory / 1e6:.0f} MB")
    elif stop is None and reason == "cputime":
        stop = Undecided(Reason.TIMEOUT, "out of CPU time")
    elif stop is None and (reason or facts.get("status") is None or facts.get("cputime") is None):
        said = ended.stderr.decode(errors="replace").strip()
        said = " ".join((said.splitlines()[-1] if "Traceback" in said else said).split())[-500:]
        stop = Undecided(Reason.CRASH, f"BenchExec could not run it: {said or reason or 'it measured nothing'}")
    return Ending(0 if stop else os.waitstatus_to_exitcode(facts["status"]), stdout, stderr, stop)


def _start_of(file: Path, count: int) -> bytes:
    if not file.exists():
        return b""
    with file.open("rb") as stream:
        return stream.read(count + 1)
