"""Verijury puts one question to a jury of verifiers and returns one verdict with evidence.

>>> result = verijury.verify("program.c", time=30)
>>> result.verdict
<Verdict.TRUE: 'true'>
"""

import importlib

from verijury.core.version import __version__

TYPE_CHECKING = False
if TYPE_CHECKING:
    from verijury.app.result import Result
    from verijury.app.tools import install_tool, list_tools
    from verijury.app.verify import verify
    from verijury.core.errors import InputError, InstallError, UsageError, VerijuryError
    from verijury.core.events import Executed, Finished, Notice, Progress, Started
    from verijury.core.evidence import Counterexample, Input, Location, Proof
    from verijury.core.options import Options
    from verijury.core.outcome import Run
    from verijury.core.verdict import Reason, Verdict
    from verijury.tools.status import ToolStatus

__all__ = [
    "Counterexample", "Executed", "Finished", "Input", "InputError", "InstallError", "Location", "Notice",
    "Options", "Progress", "Proof", "Reason", "Result", "Run", "Started", "ToolStatus", "UsageError", "Verdict",
    "VerijuryError", "__version__", "install_tool", "list_tools", "verify",
]  # fmt: skip

_HOMES = (
    *("core.errors", "core.verdict", "core.evidence", "core.outcome", "core.events", "core.options"),
    *("app.result", "app.verify", "app.tools"),
)


def __getattr__(name: str) -> object:
    """Import on first use, so that the command starts quickly."""
    if name in __all__:
        for home in _HOMES:
            if (value := getattr(importlib.import_module(f"verijury.{home}"), name, None)) is not None:
                return value
    raise AttributeError(f"module 'verijury' has no attribute {name!r}")


def __dir__() -> list[str]:
    return __all__
