"""Which files of a build may have a constructor or destructor, going by their text and headers before preprocessing."""

import os
import re
from pathlib import Path
from typing import NamedTuple

from verijury.c.definition import SOURCE_LIMIT
from verijury.c.project.flags import FORCING_A_HEADER
from verijury.c.project.sources import Source
from verijury.c.unpreprocessed import without_comments
from verijury.core.errors import InputError
from verijury.files.read import read_raw

_ATTRIBUTE = re.compile(rb"\b(?:__)?(?:con|de)structor(?:__)?\b")
#: The loader calls the functions to which these sections point.
_SECTIONS = (b"init_array", b".ctors", b"fini_array", b".dtors")
#: The group is empty if a macro names the header.
_INCLUDE = re.compile(rb'(?m)^[ \t]*#[ \t]*include(?:_next)?[ \t]*(?:["<]([^">\0\n]+)[">])?')


class _Skimmed(NamedTuple):
    is_suspect: bool
    includes: list[str]


class _Include(NamedTuple):
    #: The folder of the file that includes the header.
    folder: str
    name: str


class ConstructorSearch:
    """The system's headers are left out, as no constructor of theirs knows the program's variables."""

    def __init__(self) -> None:
        self._headers: dict[str, _Skimmed] = {}
        #: For each list of folders, the includes that lead to no suspect file.
        self._cleared: dict[tuple[str, ...], set[_Include]] = {}

    def may_have_one(self, source: Source) -> bool:
        try:
            return self._is_suspect(source)
        except InputError:
            # Its command or a header cannot be read.
            return _skimmed(source.raw).is_suspect

    def _is_suspect(self, source: Source) -> bool:
        entry = source.entry
        skimmed = _skimmed(source.raw)
        # A flag may define a macro as the attribute.
        if skimmed.is_suspect or (entry and _skimmed(os.fsencode(" ".join(entry.flags))).is_suspect):
            return True
        folders = entry.values_of("-I", "-iquote", "-isystem", "-idirafter") if entry else []
        forced = entry.values_of(*FORCING_A_HEADER) if entry else []
        includes = [_Include(str(source.path.parent), name) for name in (*skimmed.includes, *forced)]
        return self._lead_to_a_suspect(includes, tuple(folders))

    def _lead_to_a_suspect(self, includes: list[_Include], folders: tuple[str, ...]) -> bool:
        cleared = self._cleared.setdefault(folders, set())
        pending = list(includes)
        seen = set()
        while pending:
            include = pending.pop()
            if include in cleared or include in seen:
                continue
            seen.add(include)
            # Every header of that name counts, so the order of the folders does not matter.
            paths = (os.path.join(folder, include.name) for folder in (include.folder, *folders))
            for path in filter(os.path.isfile, paths):
                header = self._header(path)
                if header.is_suspect:
                    return True
                its_folder = os.path.realpath(os.path.dirname(path))
                pending += [_Include(its_folder, name) for name in header.includes]
        cleared |= seen
        return False

    def _header(self, path: str) -> _Skimmed:
        if path not in self._headers:
            self._headers[path] = _skimmed(read_raw(Path(path), SOURCE_LIMIT))
        return self._headers[path]


def _skimmed(content: bytes) -> _Skimmed:
    includes = [os.fsdecode(name) for name in _INCLUDE.findall(content)]
    has_the_attribute = b"structor" in content and _ATTRIBUTE.search(without_comments(content)) is not None
    has_an_unknown_header = "" in includes
    names_a_section = any(section in content for section in _SECTIONS)
    return _Skimmed(has_the_attribute or has_an_unknown_header or names_a_section, includes)
