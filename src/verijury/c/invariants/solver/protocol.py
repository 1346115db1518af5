"""How an internal fault of the solver gets past CBMC, which drops what its solver writes to standard error.

CBMC does print the message of an SMT-LIB `error`, so the traceback travels in that.
"""

import re
from urllib.parse import quote, unquote

_MARKER = "verijury-internal-fault:"


def fault_response(traceback: str) -> str:
    """Percent-encoding makes it one word without quotes, which CBMC passes on unchanged."""
    return f'(error "{_MARKER}{quote(traceback, errors="replace")}")'


def reported_fault(output: str) -> str | None:
    """The traceback, if CBMC's output has one."""
    report = re.search(rf'{_MARKER}([^\s"]+)', output)
    return unquote(report[1]) if report else None
