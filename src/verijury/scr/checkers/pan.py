"""Building SPIN's verifier for a model, and searching with it until the search is complete."""

import re
import signal
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from verijury.core.actor import Context
from verijury.core.verdict import Reason, Undecided
from verijury.process.run import Command, Exit, reading, run
from verijury.scr.checkers.pan_source import PanSource
from verijury.scr.tools import SPIN
from verijury.tools.find import path_with, require
from verijury.tools.gcc import GCC, linking_gcc

MODEL = "model.pml"
#: SPIN's own limit on the depth of a search.
DEFAULT_DEPTH = 10_000
_DEEPER, _DEEPEST, _WIDEST = 10, 1_000_000_000, 1 << 20
_EXPANDED_LIMIT = 20_000_000
#: A header, a library or a part of GCC is not there. No model can cause that, as it is already preprocessed.
_FAULT_OF_THE_TOOLCHAIN = re.compile(r"No such file or directory|cannot (?:find|execute)")


class Search(NamedTuple):
    """`errors` are in the order of their trails. `is_complete` says that every state was visited."""

    depth: int
    errors: list[str]
    is_complete: bool


def spin(arguments: Sequence[str], folder: Path, context: Context) -> Exit:
    """Raises `Undecided` if SPIN is killed, or fails before it has read the model."""
    program = require(SPIN)
    # -P puts `cat` in the place of `gcc`, as the model is already preprocessed. A second pass would obey any directive
    # that the first has put together.
    argv = [*program.argv, "-Pcat", *arguments, MODEL]
    environment = {**program.environment, **path_with("/bin/cat")}
    ended = run(Command(argv, folder, environment, merged=True), context)
    if ended.code < 0 or (ended.code and "spin: preprocessing failed" in ended.text):
        raise Undecided(Reason.CRASH, f"SPIN failed {ended.ending}")
    return ended


def preprocess(source: str, flags: Sequence[str], folder: Path, context: Context, beside: Path | None = None) -> Exit:
    """Run the preprocessor that SPIN would run, without the system's headers, as if the model lay in `beside`."""
    argv = [*linking_gcc().argv, "-std=gnu99", "-nostdinc", "-w", "-E", "-x", "c", *flags, "-"]
    command = Command(reading(folder / MODEL, beside or folder, argv), folder, files={MODEL: source.encode()})
    ended = run(command, context, _EXPANDED_LIMIT)
    return ended if beside else ended._replace(stdout=ended.stdout.replace(b'"<stdin>"', f'"{MODEL}"'.encode()))


def generate(text: str, folder: Path, context: Context, is_translation: bool = False) -> tuple[bool, str]:
    """Write the verifier's source for a preprocessed model. Gives whether SPIN took the model, and what it said.

    A model that `is_translation` has a single process, and no name that the verifier uses. Raises `Undecided`.
    """
    (folder / MODEL).write_bytes(text.encode())
    # -o3 stops the merging of statements, in which SPIN takes some shared accesses for local ones.
    is_taken, said = _generate([] if is_translation else ["-o3"], folder, context)
    if is_translation and "merge requires more than" in said:
        return _generate(["-o3"], folder, context)
    if is_taken and not is_translation and PanSource(folder).has_hidden_variables:
        # SPIN hides a variable that is never read. As a global of C it may be one of the verifier's own, and
        # `noasserts = 1` then switches off the assertions. -o2 keeps every variable in the state vector.
        return _generate(["-o2", "-o3"], folder, context)
    return is_taken, said


def _generate(flags: Sequence[str], folder: Path, context: Context) -> tuple[bool, str]:
    ended = spin([*flags, "-a"], folder, context)
    is_written = all((folder / name).exists() for name in ("pan.c", "pan.h"))
    is_taken = not ended.code and "Error:" not in ended.text and is_written
    if is_taken:
        PanSource(folder).check()
    return is_taken, ended.text


class Pan:
    """The verifier of a model that `generate` has accepted. `defines` are options of its compilation.

    Partial-order reduction is off, as it loses runs that index a local array by a global, or reuse a process's number.
    """

    def __init__(self, folder: Path, defines: Sequence[str], context: Context, vector: int = 1024) -> None:
        self._folder, self._defines, self._vector = folder, defines, vector
        self._gcc = linking_gcc()
        self._compile(context)

    def _compile(self, context: Context) -> None:
        context.progress("compiling")
        defines = [f"-D{name}" for name in (*self._defines, "NOREDUCE", f"VECTORSZ={self._vector}")]
        flags = [
            "-O1",  # -O2 takes longer to compile than it saves on most models
            "-w",
            "-std=gnu99",  # pan.c is old C, and GCC 15 and later default to C23
            "-fwrapv",  # an `int` of Promela wraps round, as it does in SPIN's simulator
        ]
        argv = [*self._gcc.argv, *flags, *defines, "-o", "pan", "pan.c"]
        if (ended := run(Command(argv, self._folder), context)).code:
            if _FAULT_OF_THE_TOOLCHAIN.search(ended.text):
                detail = f"{argv[0]} cannot build the verifier that SPIN wrote {ended.ending}"
                raise Undecided(Reason.MISSING, detail, GCC.how_to_get)
            raise Undecided(Reason.UNSUPPORTED, f"GCC rejects the verifier that SPIN wrote {ended.ending}")

    def command(self, arguments: Sequence[str]) -> Command:
        """The verifier is made from the model, so it reads none of the user's files. It writes its trails."""
        return Command([str(self._folder / "pan"), *arguments], self._folder, readable=self._library_folders())

    def _library_folders(self) -> list[Path]:
        """A GCC outside /usr may link with a loader and libraries of its own."""
        if self._gcc.root:
            return [self._gcc.root]
        prefix = Path(self._gcc.argv[0]).resolve().parent.parent
        return [prefix / "lib", prefix / "lib64"]

    def searches(self, flags: Sequence[str], depth: int, context: Context) -> Iterator[Search]:
        """Ever deeper ones, until one is complete or stops at an error. Raises `Undecided`."""
        while depth <= _DEEPEST:
            context.progress(f"searching to a depth of {depth:,}")
            command = self.command(["-n", "-w20", f"-m{depth}", *flags])
            ended = run(command._replace(member=True, merged=True), context)
            if "VECTORSZ" in ended.text and self._vector < _WIDEST:
                self._vector *= 8
                self._compile(context)
                continue
            yield (found := _read(ended, depth))
            if found.is_complete or "Search not completed" in ended.text:
                return
            depth *= _DEEPER
        raise Undecided(Reason.INCONCLUSIVE, f"the search is cut short even at a depth of {_DEEPEST:,}")


def _read(ended: Exit, depth: int) -> Search:
    """`pan` exits with 0 after a violation, and prints `errors: 0` after a search that was cut short."""
    text = ended.text
    if re.search(r"out of memory|reached -DMEMLIM", text):
        raise Undecided(Reason.OUT_OF_MEMORY, "SPIN ran out of memory")
    if ended.code == -signal.SIGFPE:
        raise Undecided(Reason.INCONCLUSIVE, "the model divides by zero", "correct that first")
    count = re.search(r"^State-vector \d+ byte, depth reached -?\d+, errors: (\d+)$", text, re.MULTILINE)
    if ended.code or not count or "Full statespace search for:" not in text:
        raise Undecided(Reason.CRASH, f"SPIN's verifier failed {ended.ending}")
    errors = re.findall(r"^pan:\d+: (.*?)(?: \(at depth -?\d+\))?$", text, re.MULTILINE)
    has_stopped = "Search not completed" in text
    if len(errors) != int(count[1]) or (has_stopped and not errors):
        raise Undecided(Reason.CRASH, f"SPIN's verifier stopped without saying why {ended.ending}")
    return Search(depth, errors, not has_stopped and "max search depth too small" not in text)
