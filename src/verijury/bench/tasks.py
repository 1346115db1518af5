"""From files, folders, globs and set files to a list of tasks."""

import glob
import os
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

from verijury.core.errors import InputError, UsageError
from verijury.files.read import beside, exact_text, read_raw

SET_LIMIT = 50_000_000
_SET_DEPTH = 10
_NO_MATCH = ": nothing matches "
#: So many patterns without a match are named. The rest are counted.
_NAMED_PATTERNS = 3


class Entry(NamedTuple):
    path: Path
    #: A task that the user names is an error if it lacks the property. One that a pattern finds is passed over.
    is_named: bool = False
    property_file: Path | None = None
    #: The task is taken only if this is its expected verdict.
    wanted_verdict: str | None = None


class Shard(NamedTuple):
    """The first shard has the number 1."""

    number: int
    total: int


class Finder:
    """`tasks_among` is given files that lie together, and says which of them are tasks."""

    def __init__(self, tasks_among: Callable[[list[Path]], list[Path]]) -> None:
        self._tasks_among = tasks_among
        self.notes: list[str] = []
        self._open_sets: list[str] = []

    def note_no_match(self, place: str, pattern: str) -> None:
        self.notes.append(f"{place}{_NO_MATCH}{pattern}")

    def brief_notes(self) -> list[str]:
        """Each note once, and only the first few on patterns without a match."""
        notes = list(dict.fromkeys(self.notes))
        surplus = [note for note in notes if _NO_MATCH in note][_NAMED_PATTERNS:]
        if not surplus:
            return notes
        return [note for note in notes if note not in surplus] + [f"{len(surplus):,} more patterns match nothing."]

    def given(self, word: str) -> list[Entry]:
        """What a word of the command line stands for."""
        entries = list(self.matching(word, None))
        if not entries:
            raise UsageError(f"no task is found by {word}")
        return entries

    def matching(self, pattern: str, file: Path | None) -> Iterator[Entry]:
        """`file` is where the pattern stands. A file that exists is taken by its name, whatever is in that."""
        exact = beside(file, pattern) if file else Path(pattern)
        if os.path.lexists(exact) or not glob.has_magic(pattern):
            if _is_set(exact) or os.path.isdir(exact):
                yield from self._within(exact)
            else:
                yield Entry(exact, is_named=file is None)
            return
        matches = self.paths(pattern, file)
        if not matches and file:
            self.note_no_match(str(file), pattern)
        files = [path for path in matches if not (_is_set(path) or os.path.isdir(path))]
        yield from map(Entry, self._tasks_among(files))
        for path in matches:
            # A pattern that matches files is about those, and not about the folders beside them.
            if _is_set(path) or (not files and os.path.isdir(path)):
                yield from self._within(path)

    @staticmethod
    def paths(pattern: str, file: Path | None) -> list[Path]:
        folder = file.parent if file else Path()
        if os.path.lexists(folder / pattern):
            return [folder / pattern]
        pattern = os.path.expanduser(pattern.replace("\\", "/") if file else pattern)
        return [folder / name for name in sorted(glob.glob(pattern, root_dir=folder, recursive=True))]

    def _within(self, path: Path) -> Iterable[Entry]:
        """The tasks of a folder or a set file."""
        if not os.path.isdir(path):
            return self.listed(path)
        files = []
        for folder, folders, names in os.walk(path, onerror=lambda error: self.notes.append(str(error))):
            folders[:] = sorted(name for name in folders if not name.startswith("."))
            files += [Path(folder, name) for name in sorted(names) if not name.startswith(".")]
        return map(Entry, self._tasks_among(files))

    def listed(self, file: Path) -> list[Entry]:
        """A set file has a pattern on each line, relative to itself."""
        if os.path.realpath(file) in self._open_sets or len(self._open_sets) >= _SET_DEPTH:
            raise InputError(f"set files name each other in a circle, or deeper than {_SET_DEPTH}", str(file))
        self._open_sets.append(os.path.realpath(file))
        entries: list[Entry] = []
        text = exact_text(read_raw(file, SET_LIMIT), str(file))
        for number, line in enumerate(map(str.strip, text.split("\n")), 1):
            if "\0" in line:
                raise InputError("expected a pattern, but found a NUL byte", str(file), number)
            if line and not line.startswith(("#", "//")):
                entries += self.matching(line, file)
        self._open_sets.pop()
        return entries


def _is_set(path: Path) -> bool:
    return path.suffix.lower() == ".set"


def parse_shard(text: str) -> Shard:
    number, _, total = text.partition("/")
    if not (number.isdecimal() and total.isdecimal() and len(text) < 20 and 1 <= int(number) <= int(total)):
        raise UsageError(f"the shard must be I/N with I from 1 to N, such as 2/8, not {text!r}")
    return Shard(int(number), int(total))
