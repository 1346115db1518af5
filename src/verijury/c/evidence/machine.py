"""Whether this machine can make the native runs that check a validation."""

from verijury.c.task import CTask
from verijury.core.verdict import Undecided
from verijury.process import sandbox


def machine_fault(task: CTask) -> Undecided | None:
    """Why no program can be built or run here, whatever the program is."""
    if task.compiler.fault:
        return task.compiler.fault
    lacking = sandbox.support().lacking
    if lacking and not task.options.allow_unsandboxed:
        return sandbox.NoSandbox(lacking)
    return None
