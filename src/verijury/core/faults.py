"""What becomes of an internal fault, which is a bug in Verijury and no way of giving up.

One member's fault does not cost the user another member's verdict, so the run goes on. It keeps the traceback, and the
command shows it. With the variable `VERIJURY_STRICT` set, as in the tests, the first fault ends the run.
"""

import os

from verijury.core.actor import Context
from verijury.core.events import Faulted
from verijury.core.verdict import Reason, Undecided


class InternalFault(Exception):
    """Its message is the traceback of the fault, which may be from another process."""


def is_strict() -> bool:
    return bool(os.environ.get("VERIJURY_STRICT"))


def internal_fault(traceback: str, context: Context) -> Undecided:
    """Keep the traceback, and give the reason with which the step that met the fault is to end."""
    if is_strict() or context.common is None:
        raise InternalFault(traceback)
    context.workspace.faults.append(traceback)
    context.observer(Faulted(traceback))
    cause = traceback.strip().rpartition("\n")[2]
    return Undecided(Reason.CRASH, f"internal fault: {cause[:300]}", "report the traceback of the internal fault")
