"""The options that are particular to C."""

import builtins
import re
from collections.abc import Sequence
from dataclasses import dataclass
from os import PathLike

from verijury.core.data_models import DATA_MODELS
from verijury.core.errors import UsageError
from verijury.core.options import BaseOptions, Flag, Paths, Scope, Setting, check_choice, option, parse_size

#: The year of each dialect of C, by its names in GCC's manual.
DIALECTS = {
    **dict.fromkeys(("c89", "c90", "gnu89", "gnu90", "iso9899:1990", "iso9899:199409"), 1990),
    **dict.fromkeys(("c99", "c9x", "gnu99", "gnu9x", "iso9899:1999", "iso9899:199x"), 1999),
    **dict.fromkeys(("c11", "c1x", "gnu11", "gnu1x", "iso9899:2011"), 2011),
    **dict.fromkeys(("c17", "c18", "gnu17", "gnu18", "iso9899:2017", "iso9899:2018"), 2017),
    **dict.fromkeys(("c23", "c2x", "gnu23", "gnu2x", "iso9899:2024"), 2023),
}
LENGTH_LIMIT = 4096
#: In bytes. It is Linux's default for the main thread.
USUAL_STACK = 8 << 20
STACK_LIMIT = 1 << 30

# What a `verijury.toml` that comes with a repository may say. These say no more than the source could. A macro that
# removes assertions is caught after preprocessing.
_LIKE_THE_SOURCE = Setting((str,), is_harmless=True)
_MACROS = Setting((str, list), is_harmless=True)
# A proof lists these as its bounds, and a proof that they make vacuous does not count.
_BOUNDS = Setting((str, list), is_harmless=True)
_LONGEST = Setting((int,), is_harmless=True)
# Libraries keep their headers below these folders, as in /usr/include/libxml2.
_HEADERS = Setting((str, list), is_path=True, open_folders=("/usr/include", "/usr/local/include"))


def _stack_objection(values: Sequence[object]) -> str | None:
    """A larger stack would let a program pass that crashes as it is usually run."""
    return "set a stack of more than 8 MiB" if parse_size(str(values[0]), "the stack") > USUAL_STACK else None


def _harmless_objection(values: Sequence[object]) -> str | None:
    return "set `assume-harmless`" if values[0] else None


@dataclass(frozen=True, kw_only=True)
class COptions(BaseOptions):
    data_model: str | None = option(
        None,
        Flag(Scope.QUESTION, "default: the task's own, or LP64", "ILP32|LP64", str.upper, setting=_LIKE_THE_SOURCE),
    )
    stack: int | str | None = option(
        None,
        Flag(
            Scope.QUESTION,
            "the size of the C program's stack (default: 8MiB)",
            "SIZE",
            setting=Setting((str, int), objection=_stack_objection),
        ),
    )
    assume_harmless: bool = option(
        False,
        Flag(
            Scope.SETUP,
            "assume that functions without a body write nothing",
            setting=Setting((bool,), objection=_harmless_objection),
        ),
    )
    function: str | None = option(
        None, Flag(Scope.FUNCTION, "verify this function for arbitrary arguments", "NAME", makes_tasks=True)
    )
    assume: Sequence[str] = option(
        (), Flag(Scope.FUNCTION, "a precondition, in C, on its arguments", "EXPR", is_list=True, setting=_BOUNDS)
    )
    length: Sequence[str] = option(
        (), Flag(Scope.FUNCTION, "what a pointer points to", "POINTER=EXPR|string", is_list=True, setting=_BOUNDS)
    )
    call_first: Sequence[str] = option(
        (), Flag(Scope.FUNCTION, "a function that is always called first", "NAME", is_list=True, setting=_BOUNDS)
    )
    stub: Sequence[str] = option(
        (),
        Flag(
            Scope.FUNCTION,
            "accept the stub of a callback or missing function",
            "NAME[:EXPR]",
            is_list=True,
            setting=_BOUNDS,
        ),
    )
    max_length: int | None = option(
        None, Flag(Scope.FUNCTION, "the longest buffer or string (default: any)", "N", int, setting=_LONGEST)
    )
    link: Paths = option(
        (),
        Flag(
            Scope.PROJECT,
            "a further source of the program",
            "FILE",
            is_list=True,
            setting=Setting((str, list), is_path=True, is_glob=True),
        ),
    )
    include: Paths = option(
        (), Flag(Scope.PROJECT, "look for headers there", "FOLDER", short="-I", is_list=True, setting=_HEADERS)
    )
    define: Sequence[str] = option(
        (), Flag(Scope.PROJECT, "define a macro", "NAME[=VALUE]", short="-D", is_list=True, setting=_MACROS)
    )
    compile_commands: str | PathLike[str] | None = option(
        None,
        Flag(
            Scope.PROJECT,
            "take flags and missing sources from there (default for verify: the nearest)",
            "FILE",
            negation="use no such file",
            setting=Setting((str,), is_path=True),
        ),
    )
    std: str | None = option(
        None,
        Flag(
            Scope.PROJECT,
            "the dialect of C, as c99 or gnu23 (default: that of your GCC)",
            "DIALECT",
            setting=_LIKE_THE_SOURCE,
        ),
    )

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.data_model is not None:
            check_choice("data model", self.data_model, DATA_MODELS)
        if self.std is not None and self.std not in DIALECTS:
            raise UsageError(f"std must be c89, c99, c11, c17 or c23, or one of them with gnu for c, not {self.std!r}")
        if self.stack_bytes > STACK_LIMIT:
            raise UsageError(f"the stack must be at most 1GiB, not {self.stack!r}")
        longest = self.max_length
        if longest is not None and not (isinstance(longest, int) and 0 < longest <= LENGTH_LIMIT):
            raise UsageError(f"the longest length must be from 1 to {LENGTH_LIMIT:,}, not {longest!r}")

    @builtins.property
    def stack_bytes(self) -> int:
        return USUAL_STACK if self.stack is None else parse_size(self.stack, "the stack")


def defines_ndebug(macro: str) -> bool:
    """Whether the argument of a `-D` does. Any value removes the assertions, even 0."""
    return re.match(r"\s*NDEBUG\b", macro) is not None
