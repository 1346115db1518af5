"""The flags in one command of a build, as GCC's or Microsoft's compiler reads them."""

import os
import posixpath
import re
import shlex
from collections.abc import Callable, Iterator, Sequence
from itertools import takewhile
from pathlib import Path
from typing import NamedTuple

from verijury.c.options import defines_ndebug
from verijury.c.project.flags import (
    HOST_COMPILER,
    LAUNCHER,
    OTHER_TARGET,
    WITH_A_VALUE,
    has_loose_floats,
    macro_flags,
    unknown_flag,
)

#: The flags that the preprocessor is given, by their spelling. A longer one stands before its prefix.
_GCC = {flag: flag for flag in ("-isystem", "-iquote", "-idirafter", "-include", "-imacros", "-I", "-D", "-U")}
_MSVC = {"external:I": "-isystem", "imsvc": "-isystem", "FI": "-include", "I": "-I", "D": "-D", "U": "-U"}
_MSVC_DRIVER = re.compile(r"(?:cl|clang-cl|icl|icx-cl)(?:-\d+)?(?:\.exe)?", re.IGNORECASE)
_DRIVE_OR_SHARE = re.compile(r"[A-Za-z]:[\\/]|\\\\")
#: These change what the program means in a way that the verifiers would not follow, or hide further flags.
_REFUSED = re.compile(
    r"-Ofast|-mms-bitfields|@.+|--(?:(?:un)?define|include|imacros).*|-iwithprefix.*"
    # Microsoft's unsigned char, packing, C++ and inexact arithmetic.
    r"|[/-](?:J|Zp\d*|TP|fp:fast)"
    # Microsoft's flags for the preprocessor, given to a compiler that is not known to be Microsoft's.
    r"|/[DU](?:\w+(?:[=#].*)?)?|/I[^/]*|/FI[^/]*"
)
#: GCC ignores a dialect of C++ for a C file.
_STD = re.compile(r"--?std=(?P<gcc>[^+]+)|[/-]std:c(?P<msvc>\d+|latest)|--?ansi")


class Entry(NamedTuple):
    """`flags` are for the preprocessor, with whole paths. `others` are the remaining words of the command."""

    file: Path
    flags: tuple[str, ...]
    others: tuple[str, ...]
    #: The file as the command spells it, and whether that command defines NDEBUG.
    spelling: str
    drops_assertions: bool

    @property
    def compiler(self) -> str:
        return next((name for name in _programs(self.others) if not LAUNCHER.fullmatch(name)), "")

    @property
    def is_microsofts(self) -> bool:
        return "--driver-mode=cl" in self.others or bool(_MSVC_DRIVER.fullmatch(self.compiler))

    @property
    def refused(self) -> str | None:
        if "++" in self.compiler and "-x=c" not in self.others and "-xc" not in self.others:
            return f"{self.compiler}, as C++"
        unknown = None if self.is_microsofts else unknown_flag(self.others, self.target is not None)
        return next(filter(_REFUSED.fullmatch, self.others), unknown)

    @property
    def wraps(self) -> bool:
        """Whether signed arithmetic does. The last of these flags counts."""
        meanings = {
            "-fwrapv": True,
            "-fno-strict-overflow": True,
            "-fno-wrapv": False,
            "-fstrict-overflow": False,
            "-ftrapv": False,
        }
        return next((meanings[word] for word in reversed(self.others) if word in meanings), False)

    @property
    def has_common_symbols(self) -> bool:
        """Whether a variable without an initial value gives way to a definition in another file."""
        return next(
            (word == "-fcommon" for word in reversed(self.others) if word in ("-fcommon", "-fno-common")), False
        )

    @property
    def has_loose_floats(self) -> bool:
        return has_loose_floats(self.others)

    @property
    def file_macro(self) -> str:
        """The value of `__FILE__`. Of several maps that fit, the last counts."""
        for word in reversed(self.others):
            flag, _, value = word.partition("=")
            old, _, new = value.rpartition("=")
            if flag in ("-fmacro-prefix-map", "-ffile-prefix-map") and self.spelling.startswith(old):
                return new + self.spelling.removeprefix(old)
        return self.spelling

    @property
    def macro_flags(self) -> list[str]:
        return [] if self.is_microsofts else macro_flags(self.others, self.target is not None)

    @property
    def std(self) -> str | None:
        """The last flag counts. Microsoft's compiler keeps its extensions in every dialect."""
        flag = next(filter(None, map(_STD.fullmatch, reversed(self.others))), None)
        if flag is None:
            return None
        if flag["msvc"]:
            return "gnu" + flag["msvc"].replace("latest", "23")
        return flag["gcc"] or "c90"

    @property
    def target(self) -> str | None:
        """The word of the command that says it is not for Linux on x86-64. On Windows, `long` has 32 bits."""
        if not HOST_COMPILER.fullmatch(self.compiler.replace("++", "cc").replace("clangcc", "clang")):
            return self.compiler
        return next(filter(OTHER_TARGET.fullmatch, self.others), None)


class Command(NamedTuple):
    """An entry of the database as it is written, but that `folder` is a whole path with forward slashes."""

    folder: str
    file: str
    line: str | list[str]

    @property
    def is_from_windows(self) -> bool:
        start = self.line if isinstance(self.line, str) else self.line[0]
        is_exe = re.match(r'(?:"[^"]*|\S*)\.exe\b|cl\b', start, re.IGNORECASE)
        return bool(is_exe or re.match(r"/[a-z]:(?:/|$)", self.folder) or _DRIVE_OR_SHARE.match(self.file))

    def whole(self, path: str) -> str:
        """A path of the command, on the machine where it was written."""
        return posixpath.normpath(posixpath.join(self.folder, as_posix(path) if self.is_from_windows else path))

    def entry(self, file: Path, moved: Callable[[str], str]) -> Entry:
        """`moved` says where a whole path is now. Raises `ValueError` if a quotation is not closed."""
        split = _split_as_windows if self.is_from_windows else shlex.split
        spelled = split(self.line) if isinstance(self.line, str) else self.line
        spellings = dict(_GCC)
        is_msvc = "--driver-mode=cl" in spelled or any(map(_MSVC_DRIVER.fullmatch, _programs(spelled)))
        if is_msvc:
            spellings |= {sign + name: flag for sign in "/-" for name, flag in _MSVC.items()}
            spelled = list(takewhile(lambda word: word.lower() not in ("/link", "-link", "--"), spelled))
        # A source such as /Users/me/a.c would pass for the flag /U.
        words = (word for word in _unwrapped(spelled) if self.whole(word) != self.whole(self.file))
        name = next((word for word in spelled if self.whole(word) == self.whole(self.file)), self.file)
        flags: list[str] = []
        drops_assertions = False
        others = [next(words, "")]
        for word in words:
            spelling = next((spelling for spelling in spellings if word.startswith(spelling)), None)
            if spelling is None:
                others.append(f"{word}={next(words, '')}" if word in WITH_A_VALUE else word)
                # The debugging libraries come with this macro, which guards many a project's assertions.
                if is_msvc and word[1:] in ("MDd", "MTd", "LDd"):
                    flags += ["-D", "_DEBUG"]
            elif value := word.removeprefix(spelling) or next(words, ""):
                flags += self._flag(spellings[spelling], value, is_msvc, moved)
                if defines_ndebug(value):
                    drops_assertions = spellings[spelling] == "-D"
        return Entry(file, _with_forced_headers_found(flags), tuple(others), name, drops_assertions)

    def _flag(self, flag: str, value: str, is_msvc: bool, moved: Callable[[str], str]) -> list[str]:
        if flag in ("-D", "-U"):
            if is_msvc:
                value = re.sub(r"^(\w+)#", r"\1=", value)
            # A build without assertions would leave none to check, and the fortified library has no models.
            return [] if defines_ndebug(value) or value.partition("=")[0] == "_FORTIFY_SOURCE" else [flag, value]
        path = moved(self.whole(value))
        if ".." in value and os.path.exists(as_written := moved(posixpath.join(self.folder, value))):
            # `link/..` is not the folder that the link is in.
            path = os.path.realpath(as_written)
        if flag in ("-include", "-imacros") and not posixpath.isfile(path):
            # The compiler then looks for it as for any header.
            return [flag, as_posix(value) if self.is_from_windows else value]
        return [flag, path]


def _with_forced_headers_found(flags: list[str]) -> tuple[str, ...]:
    """GCC would look for a bare name after -include in its working folder, which here is that of the source."""
    pairs = list(zip(flags[::2], flags[1::2], strict=True))
    folders = [folder for kind in ("-iquote", "-I", "-isystem") for flag, folder in pairs if flag == kind]
    result = []
    for flag, value in pairs:
        if flag in ("-include", "-imacros"):
            value = next(filter(os.path.isfile, (posixpath.join(folder, value) for folder in folders)), value)
        result += [flag, value]
    return tuple(result)


def as_posix(path: str) -> str:
    r"""A path of Windows with forward slashes. `C:\src` is `/c:/src`, so that it is a whole path here too."""
    path = re.sub(r"[\\/]+", "/", path)
    return re.sub(r"^([A-Za-z]):", lambda drive: f"/{drive[1].lower()}:", path)


def whole_folder(directory: str, database: Path) -> str:
    """An entry's `directory`, which may be relative to the database."""
    if _DRIVE_OR_SHARE.match(directory):
        return as_posix(directory)
    return str(database.absolute().parent / directory)


def _programs(words: Sequence[str]) -> Iterator[str]:
    """The names of the compiler, and of a launcher such as ccache before it."""
    for word in takewhile(lambda word: not word.startswith("-"), words[:2]):
        yield posixpath.basename(as_posix(word))


def _unwrapped(words: Sequence[str]) -> Iterator[str]:
    """With the flags that a driver passes on to the preprocessor in the place of their wrappers."""
    for word in words:
        if not word.startswith("-Wp,") and word not in ("-Xclang", "-Xpreprocessor"):
            yield re.sub(r"^[/-]clang:", "", word)
    # GCC puts these after its own.
    yield from (flag for word in words if word.startswith("-Wp,") for flag in word.split(",")[1:])


def _split_as_windows(line: str) -> list[str]:
    """By the rules of Microsoft's C runtime: a backslash is itself, unless it leads up to a quotation mark."""
    words: list[str] = []
    word, is_quoted, previous = None, False, ""
    for token in re.findall(r'\\*"|\\+|\s|[^\\"\s]+', line):
        if token.isspace() and not is_quoted:
            if word is not None:
                words.append(word)
            word, previous = None, ""
            continue
        word = word or ""
        if not token.endswith('"'):
            word, previous = word + token, ""
            continue
        pairs, is_escaped = divmod(len(token) - 1, 2)
        # Within a quotation, two marks stand for one.
        is_doubled = token == '"' and previous == "closing"
        word += "\\" * pairs + ('"' if is_escaped or is_doubled else "")
        previous = "closing" if is_quoted and not is_escaped else ""
        if not is_escaped:
            is_quoted = not is_quoted
    if is_quoted:
        raise ValueError("No closing quotation")
    return words if word is None else [*words, word]
