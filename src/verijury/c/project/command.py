"""The flags in one command of a build, as GCC's or Microsoft's compiler reads them."""

import os
import posixpath
import re
import shlex
from collections.abc import Callable, Iterator, Sequence
from itertools import chain, takewhile
from pathlib import Path
from typing import NamedTuple

from verijury.c.options import defines_ndebug
from verijury.c.project import windows
from verijury.c.project.entry import MSVC_DRIVER, Entry, programs_in
from verijury.c.project.flags import FORCING_A_HEADER, WITH_A_VALUE

#: The flags that the preprocessor is given, by their spelling. A longer one stands before its prefix.
_GCC = {flag: flag for flag in ("-isystem", "-iquote", "-idirafter", "-include", "-imacros", "-I", "-D", "-U")}
_MSVC_NAMES = {"external:I": "-isystem", "imsvc": "-isystem", "FI": "-include", "I": "-I", "D": "-D", "U": "-U"}
_MSVC = _GCC | {sign + name: flag for sign in "/-" for name, flag in _MSVC_NAMES.items()}
#: Without the `/` or `-` before them.
_MSVC_DEBUG_LIBRARIES = ("MDd", "MTd", "LDd")
_WINDOWS_PROGRAM = re.compile(r'(?:"[^"]*|\S*)\.exe\b|cl\b', re.IGNORECASE)
#: As `windows.as_posix` writes it.
_DRIVE = re.compile(r"/[a-z]:(?:/|$)")


class _Flag(NamedTuple):
    """A flag for the preprocessor, as GCC spells it."""

    name: str
    value: str


class Command(NamedTuple):
    """An entry of the database as it is written, but that `folder` is a whole path with forward slashes."""

    folder: str
    file: str
    line: str | list[str]

    @property
    def is_from_windows(self) -> bool:
        start = self.line if isinstance(self.line, str) else self.line[0]
        return bool(_WINDOWS_PROGRAM.match(start) or _DRIVE.match(self.folder) or windows.is_whole_path(self.file))

    def whole(self, path: str) -> str:
        """A path of the command, on the machine where it was written."""
        return posixpath.normpath(posixpath.join(self.folder, self._with_slashes(path)))

    def _with_slashes(self, path: str) -> str:
        return windows.as_posix(path) if self.is_from_windows else path

    def entry(self, file: Path, moved: Callable[[str], str]) -> Entry:
        """`moved` says where a whole path is now. Raises `ValueError` if a quotation is not closed."""
        words = self._words()
        is_msvc = "--driver-mode=cl" in words or any(map(MSVC_DRIVER.fullmatch, programs_in(words)))
        if is_msvc:
            # What follows these is for the linker, or names files.
            words = list(takewhile(lambda word: word.lower() not in ("/link", "-link", "--"), words))
        source = self.whole(self.file)
        spellings_of_source = [word for word in words if self.whole(word) == source]
        # A source such as /Users/me/a.c would pass for the flag /U.
        without_source = (word for word in _unwrapped(words) if self.whole(word) != source)
        given, others = _sorted_out(without_source, is_msvc=is_msvc)
        flags = []
        drops_assertions = False
        for flag in given:
            if defines_ndebug(flag.value):
                drops_assertions = flag.name == "-D"
            if flag.name not in ("-D", "-U"):
                flags.append(_Flag(flag.name, self._path_here(flag, moved)))
            elif macro := _macro(flag.value, is_msvc=is_msvc):
                flags.append(_Flag(flag.name, macro))
        return Entry(
            file,
            flags=tuple(chain.from_iterable(_with_forced_headers_found(flags))),
            others=tuple(others),
            spelling=spellings_of_source[0] if spellings_of_source else self.file,
            drops_assertions=drops_assertions,
        )

    def _words(self) -> list[str]:
        if not isinstance(self.line, str):
            return self.line
        return windows.split(self.line) if self.is_from_windows else shlex.split(self.line)

    def _path_here(self, flag: _Flag, moved: Callable[[str], str]) -> str:
        """The folder or header that a flag names."""
        path = moved(self.whole(flag.value))
        if ".." in flag.value:
            # `link/..` is not the folder that the link is in.
            as_written = moved(posixpath.join(self.folder, flag.value))
            if os.path.exists(as_written):
                path = os.path.realpath(as_written)
        if flag.name in FORCING_A_HEADER and not posixpath.isfile(path):
            # The compiler then looks for it as for any header.
            return self._with_slashes(flag.value)
        return path


def whole_folder(directory: str, database: Path) -> str:
    """An entry's `directory`, which may be relative to the database."""
    if windows.is_whole_path(directory):
        return windows.as_posix(directory)
    return str(database.absolute().parent / directory)


def _unwrapped(words: Sequence[str]) -> Iterator[str]:
    """With the flags that a driver passes on to the preprocessor in the place of their wrappers."""
    for word in words:
        if not word.startswith("-Wp,") and word not in ("-Xclang", "-Xpreprocessor"):
            yield re.sub(r"^[/-]clang:", "", word)
    # GCC puts these after its own.
    for word in words:
        if word.startswith("-Wp,"):
            yield from word.removeprefix("-Wp,").split(",")


def _sorted_out(words: Iterator[str], *, is_msvc: bool) -> tuple[list[_Flag], list[str]]:
    """The flags for the preprocessor, and the other words. A value is joined to its flag, or is the next word."""
    spellings = _MSVC if is_msvc else _GCC
    flags = []
    compiler = next(words, "")
    others = [compiler]
    for word in words:
        if fitting := [spelling for spelling in spellings if word.startswith(spelling)]:
            if value := word.removeprefix(fitting[0]) or next(words, ""):
                flags.append(_Flag(spellings[fitting[0]], value))
        elif word in WITH_A_VALUE:
            others.append(f"{word}={next(words, '')}")
        else:
            others.append(word)
            if is_msvc and word[1:] in _MSVC_DEBUG_LIBRARIES:
                # They come with this macro, which guards many a project's assertions.
                flags.append(_Flag("-D", "_DEBUG"))
    return flags, others


def _macro(value: str, *, is_msvc: bool) -> str | None:
    """The value of -D or -U for GCC, or None if the flag is left out."""
    if is_msvc:
        value = re.sub(r"^(\w+)#", r"\1=", value)
    # A build without assertions would leave none to check, and the fortified library has no models.
    return None if defines_ndebug(value) or value.partition("=")[0] == "_FORTIFY_SOURCE" else value


def _with_forced_headers_found(flags: Sequence[_Flag]) -> Iterator[_Flag]:
    """GCC would look for a bare name after -include in its working folder, which here is that of the source."""
    folders = [flag.value for name in ("-iquote", "-I", "-isystem") for flag in flags if flag.name == name]
    for flag in flags:
        yield _Flag(flag.name, _found_in(folders, flag.value)) if flag.name in FORCING_A_HEADER else flag


def _found_in(folders: Sequence[str], header: str) -> str:
    """The header's path in the first folder that has it, or else just its name."""
    for folder in folders:
        path = posixpath.join(folder, header)
        if os.path.isfile(path):
            return path
    return header
