"""GCC, set up for one data model. It is the authority on what a program means."""

import os
import re
import shutil
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from verijury.c.dialects import BEFORE_C23
from verijury.core.actor import Context
from verijury.core.verdict import Reason, Undecided
from verijury.process.run import Command, Exit, reading, run
from verijury.tools.find import path_with

_DIAGNOSTIC = re.compile(r"^(.+?):(\d+)(?::(\d+))?: (?:fatal )?error: (.*)$", re.MULTILINE)
#: Where `gcc` is ccache, that would write to the user's home.
_ENVIRONMENT = {"CCACHE_DISABLE": "1"}


class Diagnostic(NamedTuple):
    cause: str
    file: str
    line: int
    column: int | None


class Compiler(NamedTuple):
    """`toolchain.compiler_for` gives one that has been probed."""

    gcc: str
    data_model: str
    major_version: int
    #: Whether it takes a file for C23 unless told otherwise.
    defaults_to_c23: bool = False
    #: The folder of its libasan, which the system's loader need not know.
    sanitizer_folder: Path | None = None
    #: Why it cannot build and run programs on this machine, if it cannot. It may still preprocess them.
    fault: Undecided | None = None
    #: The file in the cache which says that it passed the probe.
    record: Path | None = None
    #: The `-std` in which preprocessed text is compiled.
    std: str = BEFORE_C23
    #: Whether signed arithmetic wraps, as with -fwrapv.
    wraps: bool = False
    #: Whether the user's build may compute with floats in more precision than this does, and whether it has NDEBUG.
    has_loose_floats: bool = False
    drops_assertions: bool = False

    @property
    def language_flags(self) -> tuple[str, ...]:
        """x87 arithmetic would round differently from every verifier.

        -fpermissive keeps old C, such as implicit declarations, legal in GCC 14 and later.
        """
        target = ("-m32", "-msse2", "-mfpmath=sse") if self.data_model == "ILP32" else ("-m64",)
        return (*target, f"-std={self.std}", "-fpermissive", *(["-fwrapv"] if self.wraps else []))

    @property
    def library_folders(self) -> tuple[Path, ...]:
        """Where a program that it builds finds its loader and libraries, besides the system's folders."""
        return (self.sanitizer_folder,) if self.sanitizer_folder else ()

    @property
    def link_flags(self) -> tuple[str, ...]:
        """A native run gets no LD_LIBRARY_PATH, on which a GCC outside /usr may rely."""
        if self.sanitizer_folder is None or self.sanitizer_folder.is_relative_to("/usr/lib"):
            return ()
        return ("-Xlinker", "--disable-new-dtags", "-Xlinker", f"-rpath={self.sanitizer_folder}")

    @property
    def environment(self) -> dict[str, str]:
        """For a tool that starts `gcc` itself."""
        return _ENVIRONMENT | path_with(self.gcc)

    def argv(self, arguments: Sequence[str], warn: bool = False) -> list[str]:
        messages = ["-fdiagnostics-color=never", "-fno-diagnostics-show-caret", *([] if warn else ["-w"])]
        return [self.gcc, *self.language_flags, *messages, *arguments]

    def run(
        self,
        arguments: Sequence[str],
        folder: Path,
        context: Context,
        files: Mapping[str, bytes] | None = None,
        warn: bool = False,
        beside: Path | None = None,
    ) -> Exit:
        """With `beside`, it runs in that folder, and reads the one of the `files` as `-`."""
        argv = self.argv(arguments, warn)
        if beside and files:
            argv = reading(folder / next(iter(files)), beside, argv)
        return run(Command(argv, folder, _ENVIRONMENT, files or {}), context)

    def binutil(self, arguments: Sequence[str], folder: Path, context: Context) -> str:
        """What a program of binutils prints. One that lies beside GCC comes first."""
        program = shutil.which(arguments[0], path=self.environment["PATH"])
        if program is None:
            self.doubt()
            raise Undecided(Reason.MISSING, f"{arguments[0]} is not installed", "install your system's binutils")
        return os.fsdecode(self.succeeded(run(Command([program, *arguments[1:]], folder), context)).stdout)

    def succeeded(self, result: Exit) -> Exit:
        if result.code:
            self.doubt()
            raise Undecided(Reason.UNSUPPORTED, f"the program cannot be built natively: {complaint(result)}")
        return result

    def doubt(self) -> None:
        """Have the next command probe it again, as a part of it may have been removed since it passed."""
        if self.record:
            with suppress(OSError):
                self.record.unlink()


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
