"""The files that GCC really read. Line markers cannot tell, as `#line` may name any file."""

import os
import re
from dataclasses import dataclass, field
from pathlib import Path

from verijury.core.actor import Context

#: The target of the rule that `-MD` writes.
TARGET = "program"
#: A space ends a name unless an odd number of backslashes stands before it.
_NAME = re.compile(r"(?:\\\\|\\[ \t]|[^ ])+")


@dataclass
class Compiled:
    """`files` are the sources with their headers. `linked` are the sources other than the task's own."""

    files: set[Path] = field(default_factory=set)
    linked: list[Path] = field(default_factory=list)


def compiled(context: Context) -> Compiled:
    """What has been preprocessed so far in this run, be it for a task or for the cache's fingerprint."""
    if context.common is None:
        # The probe of a compiler belongs to no run, and nothing asks for its files.
        return Compiled()
    return context.workspace.state(Compiled)


def prerequisites(rule: bytes) -> list[str]:
    """The names in a rule for Make, with GCC's quoting undone."""
    names = os.fsdecode(rule).removeprefix(f"{TARGET}:").removesuffix("\n").replace(" \\\n ", " ")
    return [_unquoted(name) for name in _NAME.findall(names)]


def _unquoted(name: str) -> str:
    if "\\" in name:
        # GCC puts a backslash before a blank, and doubles the backslashes that were there already.
        name = re.sub(r"(\\*)\1\\([ \t])", r"\1\2", name)
    return name.replace("\\#", "#").replace("$$", "$")
