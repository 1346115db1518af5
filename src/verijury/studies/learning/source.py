"""What is learned from, and the extras that learning needs."""

import importlib.util
import math
import os
from collections.abc import Iterable
from dataclasses import dataclass

from verijury.bench.formats.sources import read_results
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

    def __post_init__(self) -> None:
        check_number("the CPU time", self.cpu_time, 1e-3, 1e9)
        check_number("the penalty", self.penalty, 1, 1_000)

    def table(self) -> Table:
        given = self.results
        if not isinstance(given, Table):
            given = read_results(*([given] if isinstance(given, str | os.PathLike) else given))
        return given if self.use is None else given.only(self.use)

    def members(self) -> tuple[Table, list[str]]:
        """The table and its notes. A jury is no verifier to choose, unless `use` names it."""
        table = self.table()
        juries = [name for name, one in table.setups.items() if "strategy" in one.settings or one.verifier == "auto"]
        if self.use is not None or not juries or len(juries) == len(table.setups):
            return table, list(table.notes)
        rest = table.only([name for name in table.setups if name not in juries])
        return rest, [*table.notes, f"Juries are left out unless --use names them: {', '.join(juries)}."]


def check_number(name: str, value: object, least: float, most: float = math.inf, whole: bool = False) -> None:
    """None passes."""
    if value is not None and not (isinstance(value, int if whole else int | float) and least <= value <= most):
        raise UsageError(f"{name} must be a{' whole' * whole} number from {least:,} to {most:,.0f}, not {value!r}")


def require(module: str, purpose: str) -> None:
    package, extra = {"sklearn": ("scikit-learn", "learn"), "torch": ("PyTorch", "encoder")}[module]
    if not is_installed(module):
        raise UsageError(f"{purpose} needs {package}; run `pip install 'verijury[{extra}]'`")


def is_installed(module: str) -> bool:
    try:
        return importlib.util.find_spec(module) is not None
    except (ImportError, ValueError):
        return False
