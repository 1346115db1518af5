"""Listing and installing tools."""

from dataclasses import replace
from importlib.metadata import Distribution
from typing import Any

from verijury.app import plugins
from verijury.app.members import competition_tool, hint_for, packaged, resolve_plugin
from verijury.core.errors import InstallError, UsageError, VerijuryError
from verijury.core.events import Notice, Observer, ignore
from verijury.registry.tools import known_tools, tool_named, tool_status
from verijury.registry.verifiers import built_in_named
from verijury.tools.find import in_cache
from verijury.tools.install import install
from verijury.tools.packaged import fm_tools
from verijury.tools.packaged import install as archives
from verijury.tools.packaged.tool import GET_THE_EXTRA, PackagedTool, installed
from verijury.tools.status import ToolStatus
from verijury.tools.tool import Tool


def list_tools() -> list[ToolStatus]:
    """Every external program that Verijury can use: whether it works, its version and its origin."""
    return [
        *(tool_status(tool, afresh=True) for tool in known_tools()),
        *map(_packaged_status, installed().values()),
        *(_plugin_status(name, entry.dist) for name, entry in plugins.registered().items()),
    ]


def _packaged_status(tool: PackagedTool) -> ToolStatus:
    purpose = "the jury, as a competition tool" if tool.verifies_c else "compositions, as a competition tool"
    status = ToolStatus(tool.name, purpose, "ready", tool.version, str(tool.archive), str(tool.folder))
    if absence := tool.absence():
        return replace(status, state="broken", problem=absence.detail, advice=absence.advice)
    return status


def _plugin_status(name: str, package: Distribution | None) -> ToolStatus:
    status = ToolStatus(name, "--use, as a plug-in", "ready")
    if package:
        status = replace(status, version=package.version, origin=f"the Python package {package.name}")
    if built_in_named(name):
        return replace(status, state="broken", problem="a built-in verifier has this name")
    try:
        plugin = plugins.load(name)
        absence = resolve_plugin(plugin).absence() if plugin else None
    except VerijuryError as error:
        return replace(status, state="broken", problem=str(error))
    return replace(status, state="broken", problem=absence.detail, advice=absence.advice) if absence else status


def install_tool(name: str, *, allow_third_party: bool = False, observer: Observer = ignore) -> ToolStatus:
    """Install a tool, the tool that a verifier runs, or a competition tool, in the user's cache.

    If the system has a working copy of a built-in verifier's tool, nothing is installed. Raises `InstallError`.
    """
    *required, own = tools_of(name)
    for other in required:
        install_tool(other, observer=observer)
    if tool := tool_named(own):
        return _install(tool, allow_third_party, observer)
    archives.install(packaged(own), observer)
    return _packaged_status(packaged(own))


def _install(tool: Tool, allow_third_party: bool, observer: Observer) -> ToolStatus:
    status = tool_status(tool, afresh=True)
    if status.state == "ready":
        where = f"provided by {status.path}" if status.origin == "PATH" else "installed"
        observer(Notice(f"{tool.name} is already {where}"))
        return status
    # A copy in the cache may start and still fail the probe.
    install(tool, allow_third_party, observer, anew=in_cache(tool) is not None)
    status = tool_status(tool, afresh=True)
    if status.state != "ready":
        raise InstallError(f"{tool.name} was installed, but no copy works here. {status.path}: {status.problem}")
    return status


def tools_of(name: str) -> list[str]:
    """The names of all that must be installed for a tool or verifier, with its own last. Raises `UsageError`."""
    verifier = built_in_named(name)
    if verifier and verifier.tool:
        return [tool.name for tool in (*verifier.required_tools, verifier.tool)]
    if tool_named(name):
        return [name]
    if "@" in name or name.lower().endswith((".yml", ".yaml")):
        # It raises an error that is about the version or the actor file.
        packaged(name)
    elif not competition_tool(name):
        known = ", ".join(tool.name for tool in known_tools())
        raise UsageError(f"the tools are {known} and the competition tools; {name!r} is not one{hint_for(name)}")
    return [name]


def competitor_names() -> list[str]:
    if not fm_tools.catalogue_folder():
        raise UsageError(f"the catalogue of competition tools is missing; {GET_THE_EXTRA}")
    return fm_tools.tool_names()


def describe_competitor(name: str) -> dict[str, Any]:
    """What a competition tool's name resolves to. Nothing is fetched."""
    # By itself, a name such as `cbmc` is that of the built-in verifier.
    tool = packaged(f"{name}@latest" if built_in_named(name) else name)
    return {
        "name": tool.name,
        "version": tool.version,
        "archive": str(tool.archive),
        "toolinfo": tool.module,
        "options": list(tool.options),
        "requires": list(tool.requires),
        "joins_auto": tool.verifies_c,
        "installed": tool.absence() is None,
    }
