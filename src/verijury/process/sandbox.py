"""What each kind of command may do, and how much of that this machine can enforce."""

import os
import sys
from collections.abc import Sequence
from enum import Enum, auto
from functools import cache
from pathlib import Path
from typing import NamedTuple

from verijury.core.verdict import Reason, Undecided
from verijury.process import landlock, warden
from verijury.process.program_filter import program_filter
from verijury.process.tool_filter import tool_filter

# /usr and /opt are not granted whole, as containers keep projects in places like /usr/src/app.
_LIBRARIES = (
    "/etc/ld.so.cache",
    "/lib",
    "/lib32",
    "/lib64",
    "/usr/lib",
    "/usr/lib32",
    "/usr/lib64",
    "/usr/local/lib",
    "/usr/local/lib64",
    "/nix/store",
    "/gnu/store",
)
_PROGRAMS_AND_HEADERS = (
    "/bin",
    "/usr/bin",
    "/usr/libexec",
    "/usr/include",
    "/usr/share",
    "/usr/local/bin",
    "/usr/local/libexec",
    "/usr/local/include",
    "/dev/zero",
    "/dev/urandom",
)
#: AddressSanitizer reads these as it starts. The rules hold for the first process only, and for no other's files.
_OWN_PROCESS = ("/proc/self/maps", "/proc/self/environ", "/proc/self/cmdline")


class Confinement(Enum):
    #: A compiler, a prover or a worker. It has no network and writes only in its folder, as far as the machine can
    #: enforce that. It runs on any machine, as it only reads the code under test.
    TOOL = auto()
    #: The program under test. It computes, and reads its folder and its libraries. It does not run on a machine that
    #: cannot enforce all of that.
    PROGRAM = auto()
    #: The program under test with `--allow-unsandboxed`: as `PROGRAM`, as far as the machine can enforce that.
    TRUSTED_PROGRAM = auto()
    #: An installer, a process that confines its own commands, or an external tool that the user has chosen.
    NONE = auto()

    @property
    def is_program(self) -> bool:
        return self in (Confinement.PROGRAM, Confinement.TRUSTED_PROGRAM)


class Support(NamedTuple):
    """What a machine offers. `landlock` is the version of its ABI, or 0."""

    seccomp: bool
    landlock: int

    @property
    def lacking(self) -> list[str]:
        """The mechanisms without which the program under test is not run."""
        lacking = []
        if not self.seccomp:
            lacking.append("seccomp")
        if not self.landlock:
            lacking.append("Landlock")
        return lacking

    @property
    def gaps(self) -> list[str]:
        """What differs from a machine that offers everything, in words for the user."""
        gaps = []
        if self.lacking:
            gaps.append("C programs and Promela models are not run without --allow-unsandboxed")
        if not self.seccomp:
            gaps.append("compilers and provers can open sockets and change the modes of files")
        if not self.landlock:
            gaps.append("compilers and provers can read and write your files")
        if self.landlock < landlock.SIGNALS_ABI:
            gaps.append("compilers and provers can send signals to your processes")
        return gaps


@cache
def support() -> Support:
    """It takes two system calls. The filters are written for x86-64, so seccomp counts only there."""
    is_x86_64 = os.uname().machine == "x86_64" and sys.maxsize > 2**32
    return Support(seccomp=is_x86_64 and warden.has_seccomp(), landlock=warden.landlock_abi())


class NoSandbox(Undecided):
    """The machine cannot confine the program under test, so it was not started."""

    def __init__(self, lacking: Sequence[str]) -> None:
        super().__init__(
            Reason.UNSUPPORTED,
            f"the program was not run, as this machine cannot confine it with {' and '.join(lacking)}",
            "pass --allow-unsandboxed if you trust the program",
        )


def require_sandbox() -> None:
    """Raises `NoSandbox` unless this machine can confine a program that is made from the user's input."""
    if lacking := support().lacking:
        raise NoSandbox(lacking)


class Sandbox(NamedTuple):
    """What the warden puts in force before a command's first instruction."""

    seccomp: bytes | None
    landlock: landlock.Ruleset | None


def sandbox_of(confinement: Confinement, program: Path, folder: Path, readable: Sequence[Path] | None) -> Sandbox:
    """Raises `NoSandbox`."""
    if confinement is Confinement.NONE:
        return Sandbox(seccomp=None, landlock=None)
    if confinement is Confinement.PROGRAM:
        require_sandbox()
    machine = support()
    if confinement.is_program:
        seccomp = program_filter()
        needed: list[str | Path] = [*_LIBRARIES, *_OWN_PROCESS, program, folder, *(readable or ())]
        rules = landlock.ruleset(machine.landlock, readable=needed, writable=[])
    else:
        seccomp = tool_filter()
        granted: list[str | Path] | None = None
        if readable is not None:
            granted = [*_LIBRARIES, *_PROGRAMS_AND_HEADERS, program, *readable]
        rules = landlock.ruleset(machine.landlock, readable=granted, writable=[folder, os.devnull])
    sandbox = Sandbox(seccomp if machine.seccomp else None, rules if machine.landlock else None)
    if confinement is Confinement.PROGRAM:
        assert sandbox.seccomp is not None
        assert sandbox.landlock is not None
    return sandbox
