"""What the command of one file says of the program: its dialect, its target and its arithmetic."""

import posixpath
import re
from collections.abc import Mapping, Sequence
from itertools import takewhile
from pathlib import Path
from typing import NamedTuple

from verijury.c.project.flags import HOST_COMPILER, LAUNCHER, OTHER_TARGET, has_loose_floats, macro_flags, unknown_flag
from verijury.c.project.windows import as_posix

MSVC_DRIVER = re.compile(r"(?:cl|clang-cl|icl|icx-cl)(?:-\d+)?(?:\.exe)?", re.IGNORECASE)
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
#: Whether each flag makes signed arithmetic wrap.
_WRAPPING = {
    "-fwrapv": True,
    "-fno-strict-overflow": True,
    "-fno-wrapv": False,
    "-fstrict-overflow": False,
    "-ftrapv": False,
}
_COMMON = {"-fcommon": True, "-fno-common": False}


class Entry(NamedTuple):
    file: Path
    #: For the preprocessor. Each flag is followed by its value, and paths are whole.
    flags: tuple[str, ...]
    #: The remaining words of the command, beginning with the compiler.
    others: tuple[str, ...]
    #: The file as the command spells it.
    spelling: str
    #: Whether the command defines NDEBUG.
    drops_assertions: bool

    def values_of(self, *wanted: str) -> list[str]:
        """The values of these flags for the preprocessor, in the order of the command."""
        return [value for flag, value in zip(self.flags[::2], self.flags[1::2], strict=True) if flag in wanted]

    @property
    def compiler(self) -> str:
        for name in programs_in(self.others):
            if not LAUNCHER.fullmatch(name):
                return name
        return ""

    @property
    def is_microsofts(self) -> bool:
        return "--driver-mode=cl" in self.others or bool(MSVC_DRIVER.fullmatch(self.compiler))

    @property
    def refused(self) -> str | None:
        """The part of the command for which the file cannot be verified."""
        if "++" in self.compiler and "-x=c" not in self.others and "-xc" not in self.others:
            return f"{self.compiler}, as C++"
        for word in self.others:
            if _REFUSED.fullmatch(word):
                return word
        if self.is_microsofts:
            return None
        return unknown_flag(self.others, is_for_another_machine=self.target is not None)

    @property
    def wraps(self) -> bool:
        """Whether signed arithmetic wraps."""
        return self._is_switched_on(_WRAPPING)

    @property
    def has_common_symbols(self) -> bool:
        """Whether a variable without an initial value gives way to a definition in another file."""
        return self._is_switched_on(_COMMON)

    def _is_switched_on(self, switches: Mapping[str, bool]) -> bool:
        """The last of the switches counts."""
        for word in reversed(self.others):
            if word in switches:
                return switches[word]
        return False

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
        if self.is_microsofts:
            return []
        return macro_flags(self.others, is_for_another_machine=self.target is not None)

    @property
    def std(self) -> str | None:
        """The last flag counts. Microsoft's compiler keeps its extensions in every dialect."""
        for word in reversed(self.others):
            if flag := _STD.fullmatch(word):
                if flag["msvc"]:
                    return "gnu" + flag["msvc"].replace("latest", "23")
                return flag["gcc"] or "c90"
        return None

    @property
    def target(self) -> str | None:
        """The word of the command that says it is not for Linux on x86-64. On Windows, `long` has 32 bits."""
        # g++ and clang++ compile C too, with -xc.
        as_for_c = self.compiler.replace("++", "cc").replace("clangcc", "clang")
        if not HOST_COMPILER.fullmatch(as_for_c):
            return self.compiler
        for word in self.others:
            if OTHER_TARGET.fullmatch(word):
                return word
        return None


def programs_in(words: Sequence[str]) -> list[str]:
    """The names of a command's compiler, and of a launcher such as ccache before it."""
    paths = takewhile(lambda word: not word.startswith("-"), words[:2])
    return [posixpath.basename(as_posix(path)) for path in paths]
