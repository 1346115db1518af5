"""Trying whether `--isolation benchexec` works on this machine."""

import importlib.util
import shutil
from functools import cache

from verijury.core.actor import Context
from verijury.core.budget import Budget
from verijury.core.errors import UsageError
from verijury.process.isolation import watch_isolated
from verijury.process.pool import scratch_folder
from verijury.process.run import Command, job_of


@cache
def check_isolation() -> None:
    """Raises `UsageError` unless this machine can run a command with limits in BenchExec's container."""
    if not importlib.util.find_spec("benchexec"):
        raise UsageError("--isolation benchexec needs BenchExec: run `pip install 'verijury[competition]'`")
    budget = Budget(wall=30, cpu=30, memory=1 << 30)
    with scratch_folder() as folder:
        job = job_of(Command([shutil.which("true") or "/bin/true"], folder), Context.of(budget))
        if stop := watch_isolated(job, budget, output_limit=100_000).stop:
            raise UsageError(
                f"--isolation benchexec cannot work on this machine. {stop.detail.rstrip('.')}. It needs user "
                "namespaces, and write access to cgroups with the CPU and memory controllers, as BenchExec's "
                "installation guide describes. Without the flag, Verijury limits and measures processes itself."
            )
