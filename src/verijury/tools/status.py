"""Whether a copy of a tool starts, and has a version that its adapter knows."""

import re
from dataclasses import dataclass, replace
from pathlib import Path

from verijury.core.actor import Context
from verijury.core.budget import Budget
from verijury.core.verdict import Undecided
from verijury.process.pool import scratch_folder
from verijury.process.run import Command, run
from verijury.tools.cache import entry_file, keep, recall, stamp
from verijury.tools.tool import Program, Tool

#: What this process has learnt of each program. A problem is not kept in the cache, so that its repair is noticed.
_VERSIONS: dict[tuple[Path, str], tuple[str | None, str | None]] = {}


@dataclass(frozen=True)
class ToolStatus:
    """`state` is `ready`, `broken` or `missing`. `advice` says how to get a tool that is not ready."""

    name: str
    purpose: str
    state: str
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
    if program.root and tool.source:
        origin, path = tool.source.origin, str(program.root)
    else:
        origin, path = "PATH", program.argv[0]
    file, key = entry_file("versions", repr(program.argv)), repr([stamp(word) for word in program.argv])
    if afresh or (file, key) not in _VERSIONS:
        kept = None if afresh else recall(file, key)
        version, problem = _VERSIONS[file, key] = (kept.decode(), None) if kept else _version(tool, program)
        if version and not kept:
            keep(file, key, version.encode())
    version, problem = _VERSIONS[file, key]
    if version and tool.oldest and numbers(version) < tool.oldest:
        problem = f"it is version {version}, and version {'.'.join(map(str, tool.oldest))} or later is needed"
    status = ToolStatus(tool.name, tool.purpose, "ready", version, origin, path)
    return status.broken_by(problem, tool) if problem else status


def numbers(version: str) -> tuple[int, ...]:
    return tuple(map(int, version.split(".")))


def _version(tool: Tool, program: Program) -> tuple[str | None, str | None]:
    """The version, or else what is wrong."""
    if tool.read_version:
        return tool.read_version(program.argv[0])
    with scratch_folder() as folder:
        command = Command([*program.argv, tool.version_flag], folder, program.environment)
        try:
            result = run(command, Context.of(Budget(wall=10)), output_limit=100_000)
        except Undecided as why:
            return None, why.detail
    found = re.search(r"\d{1,9}\.\d{1,9}(?:\.\d{1,9})?", result.text)
    if result.code not in tool.version_codes or not found:
        return None, f"`{tool.version_flag}` gave no version ({result.status})"
    return found[0], None
