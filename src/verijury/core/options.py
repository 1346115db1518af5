"""The options of a verification, checked once."""

import builtins
import math
import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from os import PathLike, fspath
from typing import TYPE_CHECKING, Any

from verijury.core.errors import UsageError

if TYPE_CHECKING:
    from verijury.core.actor import Actor
    from verijury.core.language import Verifier

    #: A member of a jury: its name or file, a composition, or an adapter.
    Member = str | PathLike[str] | Actor | Verifier[Any]

STRATEGIES = ("auto", "sequence", "race", "select", "ensemble")
ISOLATIONS = ("none", "benchexec")
DATA_MODELS = ("ILP32", "LP64")
ARRAY_ENCODINGS = ("domain", "sequence")
TRIGGER_LEVELS = ("0", "1", "2", "3", "minimal")
#: The year of each dialect of C, by its names in GCC's manual.
DIALECTS = {
    **dict.fromkeys(("c89", "c90", "gnu89", "gnu90", "iso9899:1990", "iso9899:199409"), 1990),
    **dict.fromkeys(("c99", "c9x", "gnu99", "gnu9x", "iso9899:1999", "iso9899:199x"), 1999),
    **dict.fromkeys(("c11", "c1x", "gnu11", "gnu1x", "iso9899:2011"), 2011),
    **dict.fromkeys(("c17", "c18", "gnu17", "gnu18", "iso9899:2017", "iso9899:2018"), 2017),
    **dict.fromkeys(("c23", "c2x", "gnu23", "gnu2x", "iso9899:2024"), 2023),
}
LENGTH_LIMIT = 4096
#: In bytes. The first is Linux's default for the main thread.
USUAL_STACK, STACK_LIMIT = 8 << 20, 1 << 30
#: The options that say what the program is, beyond its one file.
PROJECT_OPTIONS = ("function", "assume", "length", "max_length", "link", "include", "define", "compile_commands", "std")
Paths = Sequence[str | PathLike[str]] | str | PathLike[str]


@dataclass(frozen=True, kw_only=True)
class Options:
    """Each field is the `verijury verify` flag of the same name. Times are seconds."""

    property: str | PathLike[str] | None = None
    data_model: str | None = None
    time: float = 60.0
    cpu_time: float | None = None
    memory: int | str | None = None
    cores: int | None = None
    use: "Sequence[Member] | Member | None" = None
    strategy: str = "auto"
    isolation: str = "none"
    seed: int = 0
    install: bool = True
    assume_harmless: bool = False
    allow_unsandboxed: bool = False
    logs: str | PathLike[str] | None = None
    function: str | None = None
    assume: Sequence[str] = ()
    length: Sequence[str] = ()
    max_length: int | None = None
    link: Paths = ()
    include: Paths = ()
    define: Sequence[str] = ()
    compile_commands: str | PathLike[str] | None = None
    std: str | None = None
    stack: int | str | None = None
    cache: bool = False
    model: str | PathLike[str] | None = None
    explain: bool = False
    learn: bool = False
    profile: str | PathLike[str] | None = None
    arrays: str | None = None
    triggers: int | str | None = None

    def __post_init__(self) -> None:
        _one_of("strategy", self.strategy, STRATEGIES)
        _one_of("isolation", self.isolation, ISOLATIONS)
        if self.arrays is not None:
            _one_of("arrays", self.arrays, ARRAY_ENCODINGS)
        if self.triggers is not None:
            _one_of("triggers", str(self.triggers), TRIGGER_LEVELS)
        if self.data_model is not None:
            _one_of("data model", self.data_model, DATA_MODELS)
        if self.std is not None and self.std not in DIALECTS:
            raise UsageError(f"std must be c89, c99, c11, c17 or c23, or one of them with gnu for c, not {self.std!r}")
        for name, value in (("time", self.time), ("CPU time", self.cpu_time), ("cores", self.cores)):
            if value is not None and not (isinstance(value, int | float) and 0 < value < math.inf):
                raise UsageError(f"{name} must be a number above 0, not {value!r}")
        if self.memory is not None:
            parse_size(self.memory)
        if self.stack_bytes > STACK_LIMIT:
            raise UsageError(f"the stack must be at most 1GiB, not {self.stack!r}")
        if self.max_length is not None and not (
            isinstance(self.max_length, int) and 0 < self.max_length <= LENGTH_LIMIT
        ):
            raise UsageError(f"the longest length must be from 1 to {LENGTH_LIMIT:,}, not {self.max_length!r}")

    @builtins.property
    def stack_bytes(self) -> int:
        return USUAL_STACK if self.stack is None else parse_size(self.stack, "the stack")

    def selects(self) -> bool:
        """Whether a model was asked for. One that is named makes `auto` select."""
        return self.strategy == "select" or (self.strategy == "auto" and self.model is not None)

    def describes_a_project(self) -> bool:
        return any(getattr(self, name) for name in PROJECT_OPTIONS)

    def after(self, wall: float, cpu: float) -> "Options":
        """With what is left of the time limits once that much is spent."""
        cpu_left = self.cpu_time and max(self.cpu_time - cpu, 1e-9)
        return replace(self, time=max(self.time - wall, 1e-9), cpu_time=cpu_left)


def listed(given: Paths) -> list[str]:
    """One text or path stands for a list of one."""
    return [fspath(one) for one in ([given] if isinstance(given, str | PathLike) else given) if one != "" or given]


def defines_ndebug(macro: str) -> bool:
    """Whether the argument of a `-D` does. Any value removes the assertions, even 0."""
    return re.match(r"\s*NDEBUG\b", macro) is not None


def parse_size(size: int | str, name: str = "memory") -> int:
    """Bytes, from a number or from text such as `500MB`, `2G` or `1.5GiB`."""
    match = re.fullmatch(r"\s*(\d{1,20}(?:\.\d+)?)\s*(?:([kmgt])(i?))?b?\s*", str(size), re.IGNORECASE)
    if match:
        power = "kmgt".index(match[2].lower()) + 1 if match[2] else 0
        if count := int(float(match[1]) * (1024 if match[3] else 1000) ** power):
            return min(count, 1 << 60)
    raise UsageError(f"{name} must be a size such as 500MB or 2GiB, not {size!r}")


def _one_of(name: str, value: str, choices: Sequence[str]) -> None:
    if value not in choices:
        raise UsageError(f"{name} must be one of {', '.join(choices)}, not {value!r}")
