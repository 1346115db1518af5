"""Choosing among the copies of a tool, which are on PATH and in the cache."""

import os
from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import cache

from verijury.core.verdict import Reason, Undecided
from verijury.tools.cache import tool_folder
from verijury.tools.status import ToolStatus, examine
from verijury.tools.tool import Program, Tool


def copies(tool: Tool) -> Iterator[Program]:
    """The copies on PATH in its order, and then the copy in the cache. They may be broken."""
    if tool.variable is None:
        yield from _on_path(tool.commands or (tool.name,))
    elif file := os.environ.get(tool.variable):
        yield Program((os.path.abspath(file),))
    if installed := in_cache(tool):
        yield installed


def _on_path(commands: Iterable[str]) -> Iterator[Program]:
    """The working folder is left out, as it may hold someone else's repository."""
    folders = [folder for folder in os.get_exec_path() if os.path.normpath(folder) != "."]
    seen = set()
    for command in commands:
        for folder in folders:
            path = os.path.join(folder, command)
            if not (os.access(path, os.X_OK) and os.path.isfile(path)):
                continue
            real = os.path.realpath(path)
            if real not in seen:
                seen.add(real)
                yield Program((os.path.abspath(path),))


def in_cache(tool: Tool) -> Program | None:
    root = tool_folder(tool.whole.name)
    return tool.launch(root) if tool.launch and os.path.isdir(root) else None


def find(tool: Tool) -> Program | None:
    """The first copy that works, so that a copy that is too old hides no other."""
    for program in copies(tool):
        if not examine(tool, program).problem:
            return program
    return None


def status_of(tool: Tool, afresh: bool = False) -> ToolStatus:
    return first_ready(tool, (examine(tool, program, afresh=afresh) for program in copies(tool)))


def first_ready(tool: Tool, statuses: Iterable[ToolStatus]) -> ToolStatus:
    """If no copy of the tool is ready, the first copy says what is wrong."""
    broken: list[ToolStatus] = []
    for status in statuses:
        if status.state == "ready":
            return replace(status, passed_over=tuple(f"{other.path}: {other.problem}" for other in broken))
        broken.append(status)
    return broken[0] if broken else ToolStatus(tool.name, tool.purpose, "missing", advice=tool.how_to_get)


def missing(status: ToolStatus) -> Undecided:
    """Why there is no answer without a tool that is not ready."""
    detail = f"{status.path} is broken: {status.problem}" if status.problem else f"{status.name} is not installed"
    return Undecided(Reason.MISSING, detail, status.advice)


def absence_of(tool: Tool) -> Undecided | None:
    """Why the tool cannot run on this machine, if it cannot."""
    return None if find(tool) else missing(status_of(tool))


def require(tool: Tool) -> Program:
    if program := find(tool):
        return program
    raise missing(status_of(tool))


def path_with(program: str) -> dict[str, str]:
    """The environment for a tool that starts `program` by its bare name, as CBMC starts `gcc`."""
    return {"PATH": os.pathsep.join([os.path.dirname(program), *os.get_exec_path()])}


@cache
def described_version(tool: Tool) -> str:
    """Its name and version, as a store keeps them. Empty if it is not installed."""
    status = status_of(tool)
    return "" if status.state == "missing" else f"{tool.name} {status.version or status.state}"
