"""Listing and installing tools."""

from verijury.app.registry import LANGUAGES
from verijury.core.errors import UsageError
from verijury.core.events import Notice, Observer, ignore
from verijury.tools.catalogue import CATALOGUE, find
from verijury.tools.status import ToolStatus, examine


def list_tools() -> list[ToolStatus]:
    """Every external program that Verijury can use: whether it works, its version and its origin."""
    return [examine(tool, find(name)) for name, tool in CATALOGUE.items()]


def install_tool(name: str, *, allow_third_party: bool = False, observer: Observer = ignore) -> ToolStatus:
    """Install a tool, or the tool that a verifier runs, in the user's cache. Raises `InstallError`.

    If the system has a working copy, that one is used and nothing is installed.
    """
    from verijury.tools.install import install

    tool = CATALOGUE[tool_name(name)]
    program = find(tool.name)
    if program and program.root is None:
        status = examine(tool, program)
        if status.state == "ready":
            observer(Notice(f"{tool.name} is already provided by {status.path or status.origin}"))
            return status
        observer(Notice(f"{status.path} is broken, and comes before an installed copy while it is on PATH"))
    return install(tool, allow_third_party, observer)


def tool_name(name: str) -> str:
    names = {verifier.name: verifier.tool for language in LANGUAGES for verifier in language.verifiers}
    names |= {tool: tool for tool in CATALOGUE}
    if name not in names:
        raise UsageError(f"the tools are {', '.join(CATALOGUE)}; {name!r} is not one")
    return names[name]
