"""Choosing among the copies of a tool: those on PATH, and the one in the cache."""

import os
from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import Any

from verijury.core.language import Verifier
from verijury.core.verdict import Reason, Undecided
from verijury.tools.cache import tool_folder
from verijury.tools.catalogue import CATALOGUE, Program
from verijury.tools.status import ToolStatus, examine


def copies(name: str) -> Iterator[Program]:
    """Those on PATH in its order, and then the one in the cache. They may be broken."""
    if name != "viper":
        yield from _on_path(CATALOGUE[name].commands or (name,))
    elif archive := os.environ.get("VIPER_JAR"):
        yield Program((os.path.abspath(archive),))
    if installed := in_cache(name):
        yield installed


def _on_path(commands: Iterable[str]) -> Iterator[Program]:
    """The working folder is left out, as it may hold someone else's repository."""
    folders = [folder for folder in os.get_exec_path() if os.path.normpath(folder) != "."]
    seen = set()
    for command in commands:
        for folder in folders:
            path = os.path.join(folder, command)
            if os.access(path, os.X_OK) and os.path.isfile(path) and (real := os.path.realpath(path)) not in seen:
                seen.add(real)
                yield Program((os.path.abspath(path),))


def in_cache(name: str) -> Program | None:
    tool = CATALOGUE[name]
    root = tool_folder(tool.part_of or name)
    return tool.launch(root) if tool.launch and os.path.isdir(root) else None


def find(name: str) -> Program | None:
    """The first copy that works, so that one that is too old hides no other."""
    return next((program for program in copies(name) if not examine(CATALOGUE[name], program).problem), None)


def status_of(name: str, afresh: bool = False) -> ToolStatus:
    return first_ready(name, (examine(CATALOGUE[name], program, afresh) for program in copies(name)))


def first_ready(name: str, statuses: Iterable[ToolStatus]) -> ToolStatus:
    """If no copy of the tool is ready, the first one says what is wrong."""
    broken: list[ToolStatus] = []
    for status in statuses:
        if status.state == "ready":
            return replace(status, passed_over=tuple(f"{other.path}: {other.problem}" for other in broken))
        broken.append(status)
    tool = CATALOGUE[name]
    return broken[0] if broken else ToolStatus(name, tool.purpose, "missing", advice=tool.how_to_get)


def missing(status: ToolStatus) -> Undecided:
    """Why there is no answer without a tool that is not ready."""
    detail = f"{status.path} is broken: {status.problem}" if status.problem else f"{status.name} is not installed"
    return Undecided(Reason.MISSING, detail, status.advice)


def absence(verifier: Verifier[Any]) -> Undecided | None:
    """Why a verifier cannot run on this machine, if it cannot."""
    return missing(status_of(verifier.tool)) if verifier.tool and not find(verifier.tool) else verifier.absence()


def require(name: str) -> Program:
    if program := find(name):
        return program
    raise missing(status_of(name))


def linking_gcc() -> Program:
    """A GCC for C that another tool writes. The private one is there only if the system's was found wanting."""
    private = in_cache("gcc")
    return private if private and not examine(CATALOGUE["gcc"], private).problem else require("gcc")


def path_with(program: str) -> dict[str, str]:
    """The environment for a tool that starts `program` by its bare name, as CBMC starts `gcc`."""
    return {"PATH": os.pathsep.join([os.path.dirname(program), *os.get_exec_path()])}
