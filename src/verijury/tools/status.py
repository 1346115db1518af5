"""Whether a copy of a tool starts, and has a version that its adapter knows."""

import re
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Literal, NamedTuple

from verijury.core.actor import Context
from verijury.core.budget import Budget
from verijury.core.verdict import Undecided
from verijury.process.pool import scratch_folder
from verijury.process.run import Command, Exit, run
from verijury.tools.cache import entry_file, keep, recall, stamp
from verijury.tools.tool import Program, Tool

#: A tool gets so many seconds to print its version.
_VERSION_SECONDS = 10


class _Version(NamedTuple):
    """What a program gave when it was asked for its version: the `number`, or else a `problem`."""

    number: str | None
    problem: str | None = None


#: What this process has learnt of each program. A problem is not kept in the cache, so that its repair is noticed.
_VERSIONS: dict[tuple[Path, str], _Version] = {}


@dataclass(frozen=True)
class ToolStatus:
    """`advice` says how to get a tool that is not ready."""

    name: str
    purpose: str
    state: Literal["ready", "broken", "missing"]
    version: str | None = None
    origin: str | None = None
    path: str | None = None
    problem: str | None = None
    advice: str | None = None
    #: The copies on PATH that come before this one, each with what is wrong with it.
    passed_over: tuple[str, ...] = ()

    def broken_by(self, problem: str, tool: Tool) -> "ToolStatus":
        return replace(self, state="broken", problem=problem, advice=tool.how_to_get)


def examine(tool: Tool, program: Program, afresh: bool = False) -> ToolStatus:
    """A program is asked for its version only once, unless it has changed or is to be asked `afresh`."""
    version, problem = _known_version(tool, program, afresh=afresh)
    if version and tool.oldest and numbers(version) < tool.oldest:
        problem = f"it is version {version}, and version {'.'.join(map(str, tool.oldest))} or later is needed"
    status = ToolStatus(tool.name, tool.purpose, "ready", version, origin="PATH", path=program.argv[0])
    if program.root and tool.source:
        status = replace(status, origin=tool.source.origin, path=str(program.root))
    return status.broken_by(problem, tool) if problem else status


def numbers(version: str) -> tuple[int, ...]:
    return tuple(map(int, version.split(".")))


def _known_version(tool: Tool, program: Program, *, afresh: bool) -> _Version:
    """From this process's memory, or else from the cache, or else from the program."""
    file = entry_file("versions", repr(program.argv))
    stamps = repr([stamp(word) for word in program.argv])
    if not afresh and (file, stamps) in _VERSIONS:
        return _VERSIONS[file, stamps]
    if not afresh and (cached := recall(file, stamps)):
        version = _Version(cached.decode())
    else:
        version = _asked_version(tool, program)
        if version.number:
            keep(file, stamps, version.number.encode())
    _VERSIONS[file, stamps] = version
    return version


def _asked_version(tool: Tool, program: Program) -> _Version:
    if tool.read_version:
        return _Version(*tool.read_version(program.argv[0]))
    with scratch_folder() as folder:
        command = Command([*program.argv, tool.version_flag], folder, program.environment)
        try:
            result = run(command, Context.of(Budget(wall=_VERSION_SECONDS)), output_limit=100_000)
        except Undecided as stop:
            return _Version(None, stop.detail)
    return _version_in(result, tool)


def _version_in(result: Exit, tool: Tool) -> _Version:
    number = re.search(r"\d{1,9}\.\d{1,9}(?:\.\d{1,9})?", result.text)
    if result.code not in tool.version_codes or not number:
        return _Version(None, f"`{tool.version_flag}` gave no version ({result.status})")
    return _Version(number[0])
