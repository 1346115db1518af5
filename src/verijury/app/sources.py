"""The files behind a result: those that a report may quote, and those that were linked."""

import os
from collections.abc import Collection, Iterable
from pathlib import Path
from typing import NamedTuple

from verijury.c.compiled import Compiled
from verijury.core.options import Options, listed
from verijury.files.repository import is_inside, project_root

#: GCC reads any file for `-imacros` or `#embed` without compiling it, so a file must also be named like a source.
_HEADER_SUFFIXES = (".c", ".i", ".h", ".inc", ".inl", ".def")
_VIPER_SUFFIXES = (".vpr", ".sil")


class Linked(NamedTuple):
    """A further source of the program. `is_called` says whether a function of it may run; None if that is not known."""

    file: str
    is_called: bool | None


def quotable_files(task: Path, options: Options, compiled: Collection[Path] = ()) -> frozenset[str]:
    """The real paths of the files that were really read, and that lie in the project or in a folder of `-I`.

    A place may name any other file through `#line`, and a link in the repository may lead to any.
    """
    given = [task, *map(Path, listed(options.link))]
    roots = {*map(project_root, given), *map(Path, listed(options.include))}
    read = {os.path.realpath(file) for file in (task, *compiled, *_imports(task))}
    suffixes = (task.suffix.lower(), *_HEADER_SUFFIXES, *_VIPER_SUFFIXES)
    sources = (file for file in read if Path(file).suffix.lower() in suffixes)
    return frozenset(file for file in sources if any(is_inside(file, root) for root in roots))


def linked_files(options: Options, compiled: Compiled, task: Path) -> list[str]:
    """Those that the options name, and those that a compilation database has added."""
    files: dict[str, str] = {}
    for file in (*map(Path, listed(options.link)), *compiled.linked):
        files.setdefault(os.path.realpath(file), str(file))
    files.pop(os.path.realpath(task), None)
    return list(files.values())


def _imports(task: Path) -> Iterable[Path]:
    if task.suffix.lower() not in _VIPER_SUFFIXES:
        return ()
    from verijury.contracts.imports import files_of

    return files_of(task)[0]
