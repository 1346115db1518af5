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
from typing import Any


def _confine(job: dict[str, Any]) -> None:
    from warden import become  # type: ignore[import-not-found]

    become(job, [1, 2], 2)


def _contain(job: dict[str, Any], folder: str) -> None:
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
        argv = [sys.executable, "-ES", __file__, folder, "confine"]
    result = executor.execute_run(
        argv,
        output_filename=os.path.join(folder, "stdout"),
        error_filename=None if job["merged"] else os.path.join(folder, "stderr"),
        write_header=False,
        hardtimelimit=job["cpu_limit"],
        memlimit=job["memory_limit"],
        workingDir=work,
        environments={"keepEnv": {}, "newEnv": {os.fsdecode(k): os.fsdecode(v) for k, v in job["environment"].items()}},
        result_files_patterns=[],
    )
    facts = {key: result.get(key) for key in ("cputime", "memory", "terminationreason")}
    with open(os.path.join(folder, "result"), "w") as file:
        json.dump({**facts, "status": result["exitcode"].raw if "exitcode" in result else None}, file)


if __name__ == "__main__":
    with open(os.path.join(sys.argv[1], "job"), "rb") as saved:
        described = marshal.load(saved)
    if sys.argv[2:]:
        _confine(described)
    else:
        _contain(described, sys.argv[1])
