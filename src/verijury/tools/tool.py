"""How a language describes an external program: where it comes from, and how an installed copy is started."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple


class Program(NamedTuple):
    """How to start a tool. `root` is its folder in the cache, or None if the system provides it."""

    argv: tuple[str, ...]
    environment: Mapping[str, str] = {}
    root: Path | None = None


class Debs(NamedTuple):
    """Packages of a Debian suite, in the versions of `debian.json`. Only `keep` is installed, and then `scripts`."""

    suite: str
    packages: tuple[str, ...]
    keep: tuple[str, ...]
    scripts: Mapping[str, str] = {}

    @property
    def third_party(self) -> bool:
        return False

    @property
    def origin(self) -> str:
        return f"Debian {self.suite}, pinned"


class Wheel(NamedTuple):
    """Files of a pinned Python package. `third_party` says that the tool's makers do not publish it."""

    requirement: str
    sha256: str
    members: tuple[str, ...]
    third_party: bool
    libraries: Debs | None = None

    @property
    def origin(self) -> str:
        return f"Python package {self.requirement}" + (", a third party's copy" if self.third_party else "")


class Conda(NamedTuple):
    """Packages of conda-forge, without their dependencies. Only the folders `keep` are installed."""

    packages: tuple[str, ...]
    keep: tuple[str, ...]
    third_party: bool = False
    origin: str = "conda-forge"


@dataclass(frozen=True, eq=False)
class Tool:
    name: str
    #: What `verijury tools` says that it is for.
    purpose: str
    #: How to get it other than by `tools install`.
    elsewhere: str
    source: Debs | Wheel | Conda | None = None
    #: How the copy in the cache is started, given its folder.
    launch: Callable[[Path], Program] | None = None
    version_flag: str = "--version"
    #: The oldest version whose flags and output the adapter knows.
    oldest: tuple[int, ...] = ()
    #: The exit codes with which it may print its version.
    version_codes: tuple[int, ...] = (0,)
    #: Its names on PATH, if they are not `name`.
    commands: tuple[str, ...] = ()
    #: The tool whose installation it is a part of, if it has none of its own.
    part_of: "Tool | None" = None
    #: For a file that is no program: the environment variable that names it.
    variable: str | None = None
    #: For such a file: a function from its path to its version and its problem, of which one is None.
    read_version: Callable[[str], tuple[str | None, str | None]] | None = None
    #: Whether a jury that could use it, and has no other prover, installs it without being asked.
    is_first_prover: bool = False

    @property
    def whole(self) -> "Tool":
        """The tool that is installed to get this tool."""
        return self.part_of or self

    @property
    def how_to_get(self) -> str:
        if self.source is None:
            return self.elsewhere
        flag = " --allow-third-party" if self.source.third_party else ""
        return f"run `verijury tools install {self.name}{flag}`, or {self.elsewhere}"


#: Where Debian's packages keep shared libraries. Before trixie, the C library itself is in `BASE_LIBRARIES`.
LIBRARIES = "usr/lib/x86_64-linux-gnu"
BASE_LIBRARIES = "lib/x86_64-linux-gnu"


def through_own_loader(root: Path, libraries: str, program: str) -> tuple[str, ...]:
    """Start a program of another Debian suite with that suite's C library, as the system's may be older."""
    path = f"{root / libraries}:{root / LIBRARIES}:{root / 'usr/lib'}:{root}"
    return str(root / libraries / "ld-linux-x86-64.so.2"), "--library-path", path, str(root / program)
