"""Which files of a build may have a constructor or destructor, going by their text and headers before preprocessing."""

import os
import re
from collections.abc import Sequence
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

from verijury.c.definition import SOURCE_LIMIT, without_comments
from verijury.c.project.sources import Source
from verijury.core.errors import InputError
from verijury.files.read import read_raw

_ATTRIBUTE = re.compile(rb"\b(?:__)?(?:con|de)structor(?:__)?\b")
#: The loader calls the functions to which these sections point.
_SECTIONS = (b"init_array", b".ctors", b"fini_array", b".dtors")
#: Without a name, it is a macro that names the header.
_INCLUDE = re.compile(rb'(?m)^[ \t]*#[ \t]*include(?:_next)?[ \t]*(?:["<]([^">\0\n]+)[">])?')
_FOLDERS, _FORCED = ("-I", "-iquote", "-isystem", "-idirafter"), ("-include", "-imacros")


class _Skimmed(NamedTuple):
    is_suspect: bool
    includes: list[str]


class ConstructorSearch:
    """The system's headers are left out, as no constructor of theirs knows the program's variables."""

    def __init__(self) -> None:
        self._headers: dict[str, _Skimmed] = {}
        #: For each list of folders, the includes that lead to no suspect file, each with the folder that it is in.
        self._cleared: dict[tuple[str, ...], set[tuple[str, str]]] = {}

    def may_have_one(self, source: Source) -> bool:
        try:
            return self._is_suspect(source, source.entry.flags if source.entry else ())
        except InputError:
            # Its command or a header cannot be read.
            return _skimmed(source.raw).is_suspect

    def _is_suspect(self, source: Source, flags: Sequence[str]) -> bool:
        own = _skimmed(source.raw)
        if own.is_suspect or _skimmed(os.fsencode(" ".join(flags))).is_suspect:
            return True
        folders = tuple(value for flag, value in pairwise(flags) if flag in _FOLDERS)
        forced = [value for flag, value in pairwise(flags) if flag in _FORCED]
        cleared = self._cleared.setdefault(folders, set())
        pending = [(str(source.path.parent), name) for name in (*own.includes, *forced)]
        seen = set()
        while pending:
            if (include := pending.pop()) in cleared or include in seen:
                continue
            seen.add(include)
            beside, name = include
            # Every header of that name counts, so the order of the folders does not matter.
            for path in filter(os.path.isfile, (os.path.join(folder, name) for folder in (beside, *folders))):
                header = self._header(path)
                if header.is_suspect:
                    return True
                pending += [(os.path.realpath(os.path.dirname(path)), inner) for inner in header.includes]
        cleared |= seen
        return False

    def _header(self, path: str) -> _Skimmed:
        if path not in self._headers:
            self._headers[path] = _skimmed(read_raw(Path(path), SOURCE_LIMIT))
        return self._headers[path]


def _skimmed(content: bytes) -> _Skimmed:
    includes = [os.fsdecode(name) for name in _INCLUDE.findall(content)]
    has_the_attribute = b"structor" in content and _ATTRIBUTE.search(without_comments(content)) is not None
    return _Skimmed(has_the_attribute or "" in includes or any(name in content for name in _SECTIONS), includes)
