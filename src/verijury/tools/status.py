"""Whether a tool is there and works."""

import re
from dataclasses import dataclass

from verijury.core.actor import Context
from verijury.core.budget import Budget
from verijury.core.verdict import Undecided
from verijury.process.pool import scratch_folder
from verijury.process.run import Command, run
from verijury.tools.catalogue import Program, Tool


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


def examine(tool: Tool, program: Program | None) -> ToolStatus:
    if program is None:
        return ToolStatus(tool.name, tool.purpose, "missing", advice=tool.how_to_get)
    if program.root and tool.source:
        origin, path, advice = tool.source.origin, str(program.root), tool.how_to_get
    elif program.argv:
        origin, path = "PATH", program.argv[0]
        advice = f"repair {path}, or take it off PATH and {tool.how_to_get}"
    else:
        return ToolStatus(tool.name, tool.purpose, "ready", origin="the system")
    version, problem = _version(tool, program)
    if problem:
        return ToolStatus(tool.name, tool.purpose, "broken", version, origin, path, problem, advice)
    return ToolStatus(tool.name, tool.purpose, "ready", version, origin, path)


def _version(tool: Tool, program: Program) -> tuple[str | None, str | None]:
    """The version, and what is wrong."""
    if not program.argv:
        whole = program.root and (program.root / "usr/lib32/crt1.o").exists()
        return None, None if whole else "files are missing"
    if tool.name == "viper":
        return _archive_version(program.argv[0])
    with scratch_folder() as folder:
        command = Command([*program.argv, tool.version_flag], folder, program.environment)
        try:
            result = run(command, Context.of(Budget(wall=10)), output_limit=100_000)
        except Undecided as why:
            return None, why.detail
    found = re.search(r"(\d{1,9})\.\d+(?:\.\d+)?", result.text)
    if result.code not in tool.version_codes or not found:
        return None, f"`{tool.version_flag}` gave no version ({result.status})"
    if int(found[1]) < tool.oldest:
        return found[0], f"version {tool.oldest} or later is needed"
    return found[0], None


def _archive_version(path: str) -> tuple[str | None, str | None]:
    """Viper's archive has no number, so the commit of its Silicon stands for one."""
    import zipfile

    try:
        with zipfile.ZipFile(path) as archive:
            archive.getinfo("viper/silicon/SiliconFrontend.class")
            built = re.search(rb"[0-9a-f]{8}", archive.read("viper/silicon/BuildInfo$.class"))
    except (OSError, KeyError, zipfile.BadZipFile):
        return None, "this is no archive with Silicon in it"
    return built[0].decode() if built else None, None
