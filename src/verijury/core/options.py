"""The options that every language has, and how a language declares its own.

A language subclasses `BaseOptions`, and makes each new field with `option`. The public `Options` inherits from all
those classes, so it is flat. The command's flags and the keys of `verijury.toml` follow from the declarations.
"""

import math
import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, fields, replace
from enum import Enum
from os import PathLike, fspath
from typing import Any, NamedTuple, Self, TypeVar

from verijury.core.errors import UsageError

STRATEGIES = ("auto", "sequence", "race", "select", "ensemble")
ISOLATIONS = ("none", "benchexec")
Paths = Sequence[str | PathLike[str]] | str | PathLike[str]
T = TypeVar("T")


class Scope(Enum):
    """What a language's option is about. That decides which commands take it."""

    #: How the verifiers work. Runs with different values are different columns of a benchmark.
    SETUP = "setup"
    #: What is asked of a file. Runs with different values are on different tasks.
    QUESTION = "question"
    #: What the program is, beyond its one file. Other languages and benchmarks refuse it.
    PROJECT = "project"
    #: Which function is verified, and on what arguments. It is refused like one of `PROJECT`.
    FUNCTION = "function"


class Setting(NamedTuple):
    """An option as a key of `verijury.toml`. A file that is found automatically may not set it, unless this says so."""

    #: The types that its value may have. `list` stands for a list of texts.
    types: tuple[type, ...]
    #: Whether a found file may give it any value.
    is_harmless: bool = False
    #: Whether its values are paths from the file's folder. A found file must keep them inside the repository.
    is_path: bool = False
    #: Whether those paths are globs.
    is_glob: bool = False
    #: The folders outside the repository below which a found file may still name a path.
    open_folders: tuple[str, ...] = ()
    #: Given the values, what a found file may not do with them. None if it may set them.
    objection: Callable[[Sequence[object]], str | None] | None = None


class Flag(NamedTuple):
    """A language's option on the command line."""

    scope: Scope
    help: str
    #: What the help calls its value. Without one it is a switch.
    metavar: str = ""
    parse: Callable[[str], object] = str
    short: str | None = None
    #: Whether it may be given several times, and is then a list.
    is_list: bool = False
    #: Whether `verify` takes several values, and makes a task of each.
    makes_tasks: bool = False
    #: The help of `--no-NAME`, if `verify` looks for a value by itself.
    negation: str | None = None
    setting: Setting | None = None


def option(default: T, flag: Flag) -> T:
    """A field of a language's options."""
    return field(default=default, metadata={"flag": flag})


@dataclass(frozen=True, kw_only=True)
class BaseOptions:
    """Each field is the `verijury verify` flag of the same name. Times are seconds."""

    property: str | PathLike[str] | None = None
    time: float = 60.0
    cpu_time: float | None = None
    memory: int | str | None = None
    cores: int | None = None
    #: The members of the jury, if the user has named them.
    use: object = None
    strategy: str = "auto"
    isolation: str = "none"
    seed: int = 0
    install: bool = True
    allow_unsandboxed: bool = False
    logs: str | PathLike[str] | None = None
    cache: bool = False
    model: str | PathLike[str] | None = None
    explain: bool = False
    learn: bool = False
    profile: str | PathLike[str] | None = None

    def __post_init__(self) -> None:
        """A subclass checks its own fields, and calls this too."""
        check_choice("strategy", self.strategy, STRATEGIES)
        check_choice("isolation", self.isolation, ISOLATIONS)
        for name, value in (("time", self.time), ("CPU time", self.cpu_time), ("cores", self.cores)):
            if value is not None and not (isinstance(value, int | float) and 0 < value < math.inf):
                raise UsageError(f"{name} must be a number above 0, not {value!r}")
        if self.memory is not None:
            parse_size(self.memory)

    @classmethod
    def of(cls, options: "BaseOptions") -> Self:
        """The options as an instance of this class. Fields that they lack have their defaults."""
        if isinstance(options, cls):
            return options
        shared = cls.__dataclass_fields__.keys() & options.__dataclass_fields__.keys()
        return cls(**{name: getattr(options, name) for name in shared})

    @classmethod
    def flags(cls, *scopes: Scope) -> dict[str, Flag]:
        """The languages' options in this class by their names: those of these scopes, or else all."""
        declared = {entry.name: entry.metadata["flag"] for entry in fields(cls) if "flag" in entry.metadata}
        return {name: flag for name, flag in declared.items() if not scopes or flag.scope in scopes}

    def given(self, *scopes: Scope) -> dict[str, Any]:
        """The values of the languages' options of these scopes that are not at their defaults."""
        values = {name: getattr(self, name) for name in self.flags(*scopes)}
        # An empty list says as little as the empty tuple that is the default.
        return {name: value for name, value in values.items() if value not in (getattr(type(self), name), [])}

    def describes_a_project(self) -> bool:
        return any(self.given(Scope.PROJECT, Scope.FUNCTION).values())

    def selects(self) -> bool:
        """Whether a model was asked for. One that is named makes `auto` select."""
        return self.strategy == "select" or (self.strategy == "auto" and self.model is not None)

    def after(self, wall: float, cpu: float) -> Self:
        """With what is left of the time limits once that much is spent."""
        # A limit must stay above 0. One that is used up ends the next step at once.
        least = 1e-9
        cpu_left = None if self.cpu_time is None else max(self.cpu_time - cpu, least)
        return replace(self, time=max(self.time - wall, least), cpu_time=cpu_left)


def overlaid(defaults: Mapping[str, Any], chosen: Mapping[str, Any]) -> dict[str, Any]:
    """Fields of the options. A chosen list is added to the default list, and any other value replaces the default."""
    merged = dict(defaults)
    for name, value in chosen.items():
        merged[name] = [*merged[name], *value] if isinstance(merged.get(name), list) else value
    return merged


def listed(given: Paths) -> list[str]:
    """One text or path stands for a list of one."""
    if isinstance(given, str | PathLike):
        return [fspath(given)] if given else []
    return [fspath(entry) for entry in given]


def parse_size(size: int | str, name: str = "memory") -> int:
    """Bytes, from a number or from text such as `500MB`, `2G` or `1.5GiB`."""
    match = re.fullmatch(r"\s*(\d{1,20}(?:\.\d+)?)\s*(?:([kmgt])(i?))?b?\s*", str(size), re.IGNORECASE)
    if match:
        number, prefix, is_binary = match.groups()
        power = "kmgt".index(prefix.lower()) + 1 if prefix else 0
        if count := int(float(number) * (1024 if is_binary else 1000) ** power):
            # The kernel's limits are 64-bit numbers.
            return min(count, 1 << 60)
    raise UsageError(f"{name} must be a size such as 500MB or 2GiB, not {size!r}")


def check_choice(name: str, value: str, choices: Sequence[str]) -> None:
    if value not in choices:
        raise UsageError(f"{name} must be one of {', '.join(choices)}, not {value!r}")
