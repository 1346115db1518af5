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

_DIAGNOSTIC = re.compile(
    r"^(?P<file>.+?):(?P<line>\d+)(?::(?P<column>\d+))?: (?:fatal )?error: (?P<cause>.*)$", re.MULTILINE
)
#: Words by which a line of the assembler or the linker is known to name the cause of its failure.
_TELLING_WORDS = re.compile(r"rror|undefined|cannot|multiple")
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
    #: Whether the user's build may compute with floats in more precision than this does.
    has_loose_floats: bool = False
    #: Whether the user's build has NDEBUG.
    drops_assertions: bool = False

    @property
    def language_flags(self) -> tuple[str, ...]:
        """The flags on which the meaning of a program depends. Every command has them."""
        flags = []
        if self.data_model == "ILP32":
            flags.append("-m32")  # `long` and pointers have 32 bits.
            flags.append("-msse2")  # The next flag needs these instructions for `double`.
            flags.append("-mfpmath=sse")  # The default, x87 arithmetic, would round differently from every verifier.
        else:
            flags.append("-m64")  # `long` and pointers have 64 bits.
        flags.append(f"-std={self.std}")  # GCC's default changes with its version.
        flags.append("-fpermissive")  # It keeps old C, such as implicit declarations, legal in GCC 14 and later.
        if self.wraps:
            flags.append("-fwrapv")  # The user's build has it.
        return tuple(flags)

    @property
    def library_folders(self) -> tuple[Path, ...]:
        """Where a program that it builds finds its loader and libraries, besides the system's folders."""
        return (self.sanitizer_folder,) if self.sanitizer_folder else ()

    @property
    def link_flags(self) -> tuple[str, ...]:
        """A native run gets no LD_LIBRARY_PATH, on which a GCC outside /usr may rely."""
        if self.sanitizer_folder is None or self.sanitizer_folder.is_relative_to("/usr/lib"):
            return ()
        # The older kind of search path also holds for the libraries that libasan needs in turn.
        flags = ["-Xlinker", "--disable-new-dtags"]
        # `-Wl,` would split the folder's name at a comma.
        flags += ["-Xlinker", f"-rpath={self.sanitizer_folder}"]
        return tuple(flags)

    @property
    def environment(self) -> dict[str, str]:
        """For a tool that starts `gcc` itself."""
        return _ENVIRONMENT | path_with(self.gcc)

    def argv(self, arguments: Sequence[str], *, warn: bool = False) -> list[str]:
        argv = [self.gcc, *self.language_flags]
        argv.append("-fdiagnostics-color=never")  # Its messages are parsed.
        argv.append("-fno-diagnostics-show-caret")  # A quoted line of the program could pass for a message.
        if not warn:
            argv.append("-w")  # Nothing would read the warnings.
        return [*argv, *arguments]

    def run(
        self,
        arguments: Sequence[str],
        folder: Path,
        context: Context,
        files: Mapping[str, bytes] | None = None,
        *,
        warn: bool = False,
        beside: Path | None = None,
    ) -> Exit:
        """Run GCC in `folder`, into which `files` are written first.

        With `beside`, it runs in that folder instead. There must then be one file, which GCC reads as `-`.
        """
        argv = self.argv(arguments, warn=warn)
        if beside and files:
            (name,) = files
            argv = reading(folder / name, beside, argv)
        return run(Command(argv, folder, _ENVIRONMENT, files or {}), context)

    def binutil(self, argv: Sequence[str], folder: Path, context: Context) -> str:
        """What a program of binutils prints. A copy that lies beside GCC is preferred."""
        name, *arguments = argv
        program = shutil.which(name, path=self.environment["PATH"])
        if program is None:
            self.forget_probe()
            raise Undecided(Reason.MISSING, f"{name} is not installed", "install your system's binutils")
        result = run(Command([program, *arguments], folder), context)
        return os.fsdecode(self.succeeded(result).stdout)

    def succeeded(self, result: Exit) -> Exit:
        """The result of a step of a native build. Raises `Undecided` if the step failed."""
        if result.code:
            self.forget_probe()
            raise Undecided(Reason.UNSUPPORTED, f"the program cannot be built natively: {complaint(result)}")
        return result

    def forget_probe(self) -> None:
        """Have the next command probe it again, as a part of it may have been removed since it passed."""
        if self.record:
            with suppress(OSError):
                self.record.unlink()


def first_error(result: Exit) -> Diagnostic | None:
    match = _DIAGNOSTIC.search(os.fsdecode(result.stderr))
    if match is None:
        return None
    column = int(match["column"]) if match["column"] else None
    return Diagnostic(match["cause"], match["file"], int(match["line"]), column)


def complaint(result: Exit) -> str:
    """One line that says why the compiler, assembler or linker failed."""
    if error := first_error(result):
        return error.cause
    lines = result.stderr.decode(errors="replace").splitlines()
    if not lines:
        return result.status
    telling = [line for line in lines if _TELLING_WORDS.search(line)]
    line = telling[0] if telling else lines[0]
    # The cause comes last, behind paths of any length.
    return line[-200:]
