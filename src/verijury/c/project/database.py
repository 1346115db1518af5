"""A `compile_commands.json`, as Clang's documentation of the format has it."""

import json
import os
import re
from collections.abc import Hashable, Iterator
from itertools import dropwhile
from pathlib import Path
from typing import Any

from verijury.c.project.command import Command, whole_folder
from verijury.c.project.entry import Entry
from verijury.c.project.relocation import Move, best_moves
from verijury.core.errors import InputError
from verijury.files.read import read_text
from verijury.files.repository import is_inside, project_root

NAME = "compile_commands.json"
_SIZE_LIMIT = 200_000_000
_INCLUDED_SOURCE = re.compile(rb'^[ \t]*#[ \t]*include[ \t]*"([^"\0\n]+\.[ci])"', re.MULTILINE)
_WAYS_OUT = "write it again here, or pass --no-compile-commands and give the flags with -I and -D"


def database_at(path: str | os.PathLike[str]) -> Path:
    """The option may name the file or its folder."""
    return Path(path, NAME) if os.path.isdir(path) else Path(path)


class Database:
    """The build of the project that the source `task` is in. No file is ever given the flags of another."""

    def __init__(self, path: Path, task: Path) -> None:
        self.path = database_at(path)
        written: dict[str, Command] = {}
        self._not_c: set[str] = set()
        for command in _commands(self.path):
            if command.file.lower().endswith((".c", ".i")):
                written.setdefault(command.whole(command.file), command)
            else:
                self._not_c.add(command.whole(command.file))
        self._move = self._relocation(list(written), task)
        #: The command of each C file, by its real path. The first command for a file counts.
        self._commands: dict[str, Command] = {}
        for file, command in written.items():
            self._commands.setdefault(os.path.realpath(self._moved(file)), command)

    def _moved(self, path: str) -> str:
        """Where a path of the database is now."""
        return self._move.apply(path) if self._move else path

    @property
    def files(self) -> list[Path]:
        """By the names that the build has for them, as a link has other neighbours than the file that it leads to."""
        listed = (Path(self._moved(command.whole(command.file))) for command in self._commands.values())
        return [Path(os.path.realpath(file.parent), file.name) for file in listed if os.path.isfile(file)]

    @property
    def files_in_other_languages(self) -> list[Path]:
        return sorted(Path(file) for file in map(self._moved, self._not_c) if os.path.isfile(file))

    def entry(self, file: Path, content: bytes) -> Entry | None:
        """None if the file is not listed and the build has no flags to miss. Raises `InputError` if it has some.

        A file that includes a listed source, as a saved harness does, needs the flags of that source.
        """
        if (real := os.path.realpath(file)) in self._commands:
            return self._with_its_headers(self._entry(real))
        included = (os.path.realpath(file.parent / os.fsdecode(name)) for name in _INCLUDED_SOURCE.findall(content))
        entries = [self._entry(source) for source in included if source in self._commands]
        if len(set(map(_meaning, entries))) == 1:
            return self._with_its_headers(entries[0])
        if any(entry.flags or entry.refused or entry.target for entry in map(self._entry, self._commands)):
            raise InputError(f"{self.path} has no command for this file; {_WAYS_OUT}", str(file))
        return None

    def _with_its_headers(self, entry: Entry) -> Entry:
        """If a folder did not come along when the project moved, a later one may have other headers of its names."""
        if self._move is None:
            return entry
        from_first_missing = list(dropwhile(os.path.isdir, entry.values_of("-I", "-iquote", "-isystem")))
        if any(map(os.path.isdir, from_first_missing)):
            cause = f"it was written at another path, and its folder {from_first_missing[0]} is not found here"
            raise InputError(f"{cause}; {_WAYS_OUT}", str(self.path))
        return entry

    def _entry(self, file: str) -> Entry:
        try:
            return self._commands[file].entry(Path(file), self._moved)
        except ValueError as error:
            raise InputError(f"the command for {file} cannot be read: {error}", str(self.path)) from None

    def _relocation(self, listed: list[str], task: Path) -> Move | None:
        """None if the project has not moved. Its old place may still exist, as another copy of the project."""
        roots = self._possible_roots(task)
        present = [os.path.realpath(file) for file in listed if os.path.isfile(file)]
        is_in_place = any(is_inside(file, root) for file in present for root in roots)
        if not listed or is_in_place or os.path.realpath(task) in present:
            return None
        moves = best_moves(listed, roots)
        if len(moves) == 1:
            return moves[0]
        cause = "its files are not found here"
        if moves:
            cause = "it is not clear whether " + " or ".join(f"{move.old} is now {move.new}" for move in moves[:2])
        cause = f"it was written at another path, as for {listed[0]}, and {cause}"
        raise InputError(f"{cause}; {_WAYS_OUT}", str(self.path))

    def _possible_roots(self, task: Path) -> set[Path]:
        """A database lies in the root of its project, or in a folder for the build just below."""
        its_folder = Path(os.path.abspath(self.path)).parent
        for folder in (its_folder, its_folder.parent):
            if Path(os.path.abspath(task)).is_relative_to(folder):
                return {project_root(task), folder}
        return {project_root(task)}


def _meaning(entry: Entry) -> Hashable:
    """Equal for commands under which a file is read alike."""
    return entry.flags, entry.refused, entry.target, entry.std, entry.wraps, tuple(entry.macro_flags)


def _commands(path: Path) -> Iterator[Command]:
    try:
        listed = json.loads(read_text(path, _SIZE_LIMIT))
    except json.JSONDecodeError as error:
        raise InputError(f"not valid JSON: {error.msg}", str(path), error.lineno, error.colno) from None
    except (RecursionError, ValueError):
        raise InputError("not valid JSON: it is nested too deeply, or has too long a number", str(path)) from None
    if not isinstance(listed, list):
        raise InputError("expected a list of commands", str(path), 1)
    for number, fields in enumerate(listed, 1):
        command = _command(fields, path) if isinstance(fields, dict) else None
        if command is None:
            raise InputError(f"entry {number} needs `file`, and `arguments` or `command`", str(path))
        yield command


def _command(fields: dict[str, Any], database: Path) -> Command | None:
    """None if a field is missing or has the wrong type."""
    line = fields.get("arguments") or fields.get("command")
    directory = fields.get("directory", ".")
    words = line if isinstance(line, list) else [line]
    if not line or not all(map(_can_be_an_argument, [fields.get("file"), directory, *words])):
        return None
    return Command(whole_folder(directory, database), fields["file"], line)


def _can_be_an_argument(word: object) -> bool:
    """JSON can spell a NUL, and half of a surrogate pair that stands for no byte."""
    return isinstance(word, str) and re.search(r"[\0\ud800-\udc7f\udd00-\udfff]", word) is None
