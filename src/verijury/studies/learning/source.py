"""What is learned from, and the extras that learning needs."""

import importlib.util
import math
import os
from collections.abc import Iterable
from dataclasses import dataclass

from verijury.bench.formats.sources import read_results
from verijury.bench.rows import Setup
from verijury.bench.table import Table
from verijury.core.errors import UsageError

File = str | os.PathLike[str]
Results = File | Iterable[File] | Table


@dataclass(frozen=True)
class Source:
    """The fields after `results` are the flags of `train` and `evaluate`."""

    results: Results
    use: str | Iterable[str] | None = None
    features: File | None = None
    families: File | None = None
    tasks: File | None = None
    cpu_time: float | None = None
    penalty: float | None = None
    cpu_limit: float | None = None

    def __post_init__(self) -> None:
        check_number("the CPU time", self.cpu_time, 1e-3, 1e9)
        check_number("the penalty", self.penalty, 1, 1_000)

    def table(self) -> Table:
        if isinstance(self.results, Table):
            if self.cpu_limit is not None:
                raise UsageError("`cpu_limit` is for reading a table, so give it to `read_results`")
            table = self.results
        elif isinstance(self.results, str | os.PathLike):
            table = read_results(self.results, cpu_limit=self.cpu_limit)
        else:
            table = read_results(*self.results, cpu_limit=self.cpu_limit)
        return table if self.use is None else table.only(self.use)

    def members(self) -> tuple[Table, list[str]]:
        """The table and its notes. A jury is no verifier to choose, unless `use` names it."""
        table = self.table()
        juries = [name for name, setup in table.setups.items() if _is_jury(setup)]
        if self.use is not None or not juries or len(juries) == len(table.setups):
            return table, list(table.notes)
        rest = table.only([name for name in table.setups if name not in juries])
        return rest, [*table.notes, f"Juries are left out unless --use names them: {', '.join(juries)}."]


def _is_jury(setup: Setup) -> bool:
    return "strategy" in setup.settings or setup.verifier == "auto"


def check_number(name: str, value: object, least: float, most: float = math.inf, *, whole: bool = False) -> None:
    """None passes."""
    if value is not None and not (isinstance(value, int if whole else int | float) and least <= value <= most):
        kind = "whole number" if whole else "number"
        raise UsageError(f"{name} must be a {kind} from {least:,} to {most:,.0f}, not {value!r}")


def require(module: str, purpose: str) -> None:
    package, extra = {"sklearn": ("scikit-learn", "learn"), "torch": ("PyTorch", "encoder")}[module]
    if not is_installed(module):
        raise UsageError(f"{purpose} needs {package}; run `pip install 'verijury[{extra}]'`")


def is_installed(module: str) -> bool:
    try:
        return importlib.util.find_spec(module) is not None
    except (ImportError, ValueError):
        return False
