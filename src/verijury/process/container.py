"""Runs one job in BenchExec's container and cgroups. It is a script, started by `isolation.py`.

container.py FOLDER           runs the job in FOLDER/job, and writes BenchExec's measurements to FOLDER/result
container.py FOLDER confine   inside the container: becomes the job's program, in its sandbox
"""

import json
import logging
import marshal
import os
import signal
import sys
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from verijury.process.watch import Job


def _confine(job: "Job") -> None:
    from warden import become  # type: ignore[import-not-found]

    become(job, outputs=[sys.stdout.fileno(), sys.stderr.fileno()], report=sys.stderr.fileno())


def _contain(job: "Job", cpu_limit: int | None, memory_limit: int | None, folder: str) -> None:
    from benchexec.containerexecutor import DIR_FULL_ACCESS, DIR_READ_ONLY
    from benchexec.runexecutor import RunExecutor

    logging.disable(logging.WARNING)
    work = os.fsdecode(job["folder"])
    modes = {"/": DIR_READ_ONLY, os.path.realpath(work): DIR_FULL_ACCESS}
    executor = RunExecutor(use_namespaces=True, dir_modes=modes, container_system_config=False)
    lacking = [name for name in (executor.cgroups.CPU, executor.cgroups.MEMORY) if name not in executor.cgroups]
    if lacking:
        sys.exit(f"the cgroups for {' and '.join(lacking)} are not available to this user")
    signal.signal(signal.SIGTERM, lambda *_: executor.stop())
    argv = [os.fsdecode(word) for word in job["argv"]]
    if job["seccomp"] or job["landlock"] or job["fixed_addresses"]:
        # -E and -S keep the job's variables and the site's packages from Python. -I would hide `warden.py` too.
        argv = [sys.executable, "-ES", __file__, folder, "confine"]
    environment = {os.fsdecode(name): os.fsdecode(value) for name, value in job["environment"].items()}
    result = executor.execute_run(
        argv,
        output_filename=os.path.join(folder, "stdout"),
        error_filename=None if job["merged"] else os.path.join(folder, "stderr"),
        write_header=False,
        hardtimelimit=cpu_limit,
        memlimit=memory_limit,
        workingDir=work,
        environments={"keepEnv": {}, "newEnv": environment},
        result_files_patterns=[],
    )
    measurements = {key: result.get(key) for key in ("cputime", "memory", "terminationreason")}
    measurements["status"] = result["exitcode"].raw if "exitcode" in result else None
    with open(os.path.join(folder, "result"), "w") as file:
        json.dump(measurements, file)


def main(folder: str, step: str = "contain") -> None:
    with open(os.path.join(folder, "job"), "rb") as file:
        job, cpu_limit, memory_limit = marshal.load(file)
    if step == "confine":
        _confine(job)
    else:
        _contain(job, cpu_limit, memory_limit, folder)


if __name__ == "__main__":
    main(*sys.argv[1:])
