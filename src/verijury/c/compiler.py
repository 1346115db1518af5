"""GCC, set up for one data model. It is the authority on what a program means."""

import os
import re
import shutil
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from verijury.core.actor import Context
from verijury.core.verdict import Reason, Undecided
from verijury.process.run import Command, Exit, run
from verijury.tools.catalogue import find, require

# -fpermissive keeps implicit declarations legal in GCC 14 and later.
DIALECT = ("-std=gnu11", "-fpermissive")
_SYSTEM_HEADERS = "/usr/include/x86_64-linux-gnu"
_DIAGNOSTIC = re.compile(r"^(.+?):(\d+)(?::(\d+))?: (?:fatal )?error: (.*)$", re.MULTILINE)


class Diagnostic(NamedTuple):
    cause: str
    file: str
    line: int
    column: int | None


class Compiler(NamedTuple):
    """`multilib` is the folder of the privately installed 32-bit headers and libraries, if they are used."""

    gcc: str
    data_model: str
    multilib: Path | None
    can_link: bool

    @staticmethod
    def for_model(data_model: str) -> "Compiler":
        if os.uname().machine != "x86_64":
            raise Undecided(Reason.UNSUPPORTED, "C programs can be verified on x86-64 only")
        gcc = require("gcc").argv[0]
        if data_model == "LP64":
            return Compiler(gcc, data_model, None, can_link=True)
        multilib = find("multilib")
        return Compiler(gcc, data_model, multilib.root if multilib else None, can_link=multilib is not None)

    @property
    def target(self) -> tuple[str, ...]:
        """x87 arithmetic would round differently from every verifier."""
        return ("-m32", "-msse2", "-mfpmath=sse") if self.data_model == "ILP32" else ("-m64",)

    @property
    def header_folders(self) -> tuple[str, ...]:
        return (_SYSTEM_HEADERS, f"{self.multilib}{_SYSTEM_HEADERS}") if self.multilib else ()

    @property
    def library_folders(self) -> tuple[Path, ...]:
        """Where a program that it builds finds its loader and libraries, besides the system's folders."""
        return (self.multilib,) if self.multilib else ()

    @property
    def link_flags(self) -> tuple[str, ...]:
        if self.multilib is None:
            return ()
        folders = [self.multilib / "usr/lib32", self.multilib / "lib32"]
        folders += sorted(self.multilib.glob("usr/lib/gcc/*/*/32"))
        loader = next((path for f in folders if (path := f / "ld-linux.so.2").exists()), folders[0])
        linker = [f"--dynamic-linker={loader}", "--disable-new-dtags", f"-rpath={folders[0]}:{folders[1]}"]
        return (*(f"-B{folder}" for folder in folders), *(word for flag in linker for word in ("-Xlinker", flag)))

    def run(
        self,
        arguments: Sequence[str],
        folder: Path,
        context: Context,
        files: Mapping[str, bytes] | None = None,
        warn: bool = False,
    ) -> Exit:
        headers = [word for path in self.header_folders for word in ("-idirafter", path)]
        messages = ["-fdiagnostics-color=never", "-fno-diagnostics-show-caret", *([] if warn else ["-w"])]
        argv = [self.gcc, *self.target, *DIALECT, *messages, *headers, *arguments]
        return run(Command(argv, folder, files=files or {}), context)


def first_error(result: Exit) -> Diagnostic | None:
    match = _DIAGNOSTIC.search(os.fsdecode(result.stderr))
    return Diagnostic(match[4], match[1], int(match[2]), int(match[3]) if match[3] else None) if match else None


def complaint(result: Exit) -> str:
    """One line that says why the compiler, assembler or linker failed."""
    if error := first_error(result):
        return error.cause
    lines = result.stderr.decode(errors="replace").splitlines()
    telling = [line for line in lines if re.search(r"rror|undefined|cannot|multiple", line)] or lines
    return telling[0][-200:] if telling else result.status


def binutil(arguments: Sequence[str], folder: Path, context: Context) -> str:
    program = shutil.which(arguments[0])
    if program is None:
        raise Undecided(Reason.MISSING, f"{arguments[0]} is not installed", "install your system's binutils")
    return os.fsdecode(succeeded(run(Command([program, *arguments[1:]], folder), context)).stdout)


def succeeded(result: Exit) -> Exit:
    if result.code:
        raise Undecided(Reason.UNSUPPORTED, f"the program cannot be built natively: {complaint(result)}")
    return result
