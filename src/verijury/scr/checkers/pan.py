"""Compiling `pan`, the verifier that SPIN generates for a model, and searching with it until the search is complete."""

import re
import signal
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from verijury.core.actor import Context
from verijury.core.verdict import Reason, Undecided
from verijury.process.run import Command, Exit, run
from verijury.tools.gcc import GCC, linking_gcc

#: SPIN's own limit on the depth of a search.
DEFAULT_DEPTH = 10_000
#: A search that is cut short is repeated so many times deeper. `pan` allocates its whole stack at the start.
_DEPTH_FACTOR = 10
#: `pan` reads its depth as an `int`, and the next one would not fit.
_DEPTH_LIMIT = 1_000_000_000
#: SPIN's own size for a state, in bytes. It is fixed when `pan` is compiled.
DEFAULT_VECTOR_SIZE = 1024
#: If a state does not fit, `pan` is compiled again with a vector that is so many times larger.
_VECTOR_FACTOR = 8
_VECTOR_LIMIT = 1 << 20
#: A header, a library or a part of GCC is not there. No model can cause that, as it is already preprocessed.
_FAULT_OF_THE_TOOLCHAIN = re.compile(r"No such file or directory|cannot (?:find|execute)")

#: Flags of `pan` that say what counts as an error.
IGNORE_ASSERTIONS = "-A"
IGNORE_END_STATES = "-E"
FIND_ACCEPTANCE_CYCLES = "-a"
FIND_NON_PROGRESS_CYCLES = "-l"


class Search(NamedTuple):
    #: The limit that it had.
    depth: int
    #: `pan`'s message for each, in the order of their trails.
    errors: list[str]
    #: Whether it stopped at its last error, with states still to visit.
    has_stopped: bool
    #: Whether it left out a state for lying past the depth limit.
    is_cut_short: bool

    @property
    def is_complete(self) -> bool:
        """Whether every state was visited."""
        return not self.has_stopped and not self.is_cut_short


class Pan:
    """The verifier of a model that SPIN has accepted in `folder`. `defines` are options of its compilation."""

    def __init__(
        self, folder: Path, defines: Sequence[str], context: Context, vector_size: int = DEFAULT_VECTOR_SIZE
    ) -> None:
        self.folder = folder
        self._defines = defines
        self._vector_size = vector_size
        self._gcc = linking_gcc()
        self._compile(context)

    def _compiler_command(self) -> Command:
        flags = [
            "-O1",  # -O2 takes longer to compile than it saves on most models
            "-w",  # nobody could act on a warning about generated code
            "-std=gnu99",  # pan.c is old C, and GCC 15 and later default to C23
            "-fwrapv",  # an `int` of Promela wraps round, as it does in SPIN's simulator
            *(f"-D{name}" for name in self._defines),
            # Partial-order reduction loses runs that index a local array by a global, or reuse a process's number.
            "-DNOREDUCE",
            f"-DVECTORSZ={self._vector_size}",
        ]
        return Command([*self._gcc.argv, *flags, "-o", "pan", "pan.c"], self.folder)

    def _compile(self, context: Context) -> None:
        context.progress("compiling")
        ended = run(self._compiler_command(), context)
        if ended.code == 0:
            return
        if _FAULT_OF_THE_TOOLCHAIN.search(ended.text):
            detail = f"{self._gcc.argv[0]} cannot build the verifier that SPIN wrote {ended.ending}"
            raise Undecided(Reason.MISSING, detail, GCC.how_to_get)
        raise Undecided(Reason.UNSUPPORTED, f"GCC rejects the verifier that SPIN wrote {ended.ending}")

    def command(self, arguments: Sequence[str]) -> Command:
        """The verifier is made from the model, so it reads none of the user's files. It writes its trails."""
        return Command([str(self.folder / "pan"), *arguments], self.folder, readable=self._library_folders())

    def _library_folders(self) -> list[Path]:
        """A GCC outside /usr may link with a loader and libraries of its own."""
        if self._gcc.root:
            return [self._gcc.root]
        prefix = Path(self._gcc.argv[0]).resolve().parent.parent
        return [prefix / "lib", prefix / "lib64"]

    def _search_command(self, flags: Sequence[str], depth: int) -> Command:
        arguments = [
            "-n",  # no list of the statements that were not reached
            "-w20",  # a table of 2**20 slots, not 2**24, which a small model need not pay for; it grows when it is full
            f"-m{depth}",  # the limit on the depth
            *flags,
        ]
        return self.command(arguments)._replace(member=True, merged=True)

    def searches(self, flags: Sequence[str], depth: int, context: Context) -> Iterator[Search]:
        """Ever deeper searches. The last is complete, or has stopped at an error. Raises `Undecided`."""
        while depth <= _DEPTH_LIMIT:
            context.progress(f"searching to a depth of {depth:,}")
            ended = run(self._search_command(flags, depth), context)
            if "VECTORSZ" in ended.text and self._vector_size < _VECTOR_LIMIT:
                self._vector_size *= _VECTOR_FACTOR
                self._compile(context)
                continue
            search = _parse_search(ended, depth)
            yield search
            if search.is_complete or search.has_stopped:
                return
            depth *= _DEPTH_FACTOR
        raise Undecided(Reason.INCONCLUSIVE, f"the search is cut short even at a depth of {_DEPTH_LIMIT:,}")


def _parse_search(ended: Exit, depth: int) -> Search:
    """`pan` exits with 0 after a violation, and prints `errors: 0` after a search that was cut short."""
    text = ended.text
    if "out of memory" in text or "reached -DMEMLIM" in text:
        raise Undecided(Reason.OUT_OF_MEMORY, "SPIN ran out of memory")
    if ended.code == -signal.SIGFPE:
        raise Undecided(Reason.INCONCLUSIVE, "the model divides by zero", "correct that first")
    summary = re.search(r"(?m)^State-vector \d+ byte, depth reached -?\d+, errors: (?P<errors>\d+)$", text)
    # A search that only hashes its states has another heading, and can miss some.
    if ended.code or not summary or "Full statespace search for:" not in text:
        raise Undecided(Reason.CRASH, f"SPIN's verifier failed {ended.ending}")
    errors = re.findall(r"(?m)^pan:\d+: (.*?)(?: \(at depth -?\d+\))?$", text)
    has_stopped = "Search not completed" in text
    if len(errors) != int(summary["errors"]) or (has_stopped and not errors):
        raise Undecided(Reason.CRASH, f"SPIN's verifier stopped without saying why {ended.ending}")
    return Search(depth, errors, has_stopped, is_cut_short="max search depth too small" in text)
