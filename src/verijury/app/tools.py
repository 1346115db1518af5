"""Listing and installing tools."""

from typing import TYPE_CHECKING, Any

from verijury.app.members import built_in, packaged
from verijury.app.provide import tool_status
from verijury.core.errors import InstallError, UsageError, VerijuryError
from verijury.core.events import Notice, Observer, ignore
from verijury.tools.catalogue import CATALOGUE
from verijury.tools.find import absence, in_cache
from verijury.tools.status import ToolStatus

if TYPE_CHECKING:
    from verijury.tools.packaged.tool import PackagedTool


def list_tools() -> list[ToolStatus]:
    """Every external program that Verijury can use: whether it works, its version and its origin."""
    from verijury.app import plugins
    from verijury.tools.packaged.tool import installed

    return [
        *(tool_status(name, afresh=True) for name in CATALOGUE),
        *map(_packaged_status, installed().values()),
        *(_plugin_status(name, entry.dist) for name, entry in plugins.registered().items()),
    ]


def _packaged_status(tool: "PackagedTool") -> ToolStatus:
    purpose = "the jury, as a competition tool" if tool.verifies_c else "compositions, as a competition tool"
    why = tool.absence()
    trouble = (why.detail, why.advice) if why else (None, None)
    state = "broken" if why else "ready"
    return ToolStatus(tool.name, purpose, state, tool.version, str(tool.archive), str(tool.folder), *trouble)


def _plugin_status(name: str, package: Any) -> ToolStatus:
    from verijury.app import plugins

    problem = advice = None
    try:
        if name in built_in():
            problem = "a built-in verifier has this name"
        elif (verifier := plugins.load(name)) and (why := absence(verifier)):
            problem, advice = why.detail, why.advice
    except VerijuryError as error:
        problem = str(error)
    version, origin = (package.version, f"the Python package {package.name}") if package else (None, None)
    return ToolStatus(
        name, "--use, as a plug-in", "broken" if problem else "ready", version, origin, None, problem, advice
    )


def install_tool(name: str, *, allow_third_party: bool = False, observer: Observer = ignore) -> ToolStatus:
    """Install a tool, the tool that a verifier runs, or a competition tool, in the user's cache.

    If the system has a working copy of a built-in verifier's tool, nothing is installed. Raises `InstallError`.
    """
    from verijury.tools.install import install
    from verijury.tools.packaged import install as archives

    *others, name = tools_of(name)
    for other in others:
        install_tool(other, observer=observer)
    if name not in CATALOGUE:
        archives.install(packaged(name), observer)
        return _packaged_status(packaged(name))
    status = tool_status(name, afresh=True)
    if status.state == "ready":
        where = f"provided by {status.path}" if status.origin == "PATH" else "installed"
        observer(Notice(f"{name} is already {where}"))
        return status
    # A copy in the cache may start and still fail the probe.
    install(CATALOGUE[name], allow_third_party, observer, anew=in_cache(name) is not None)
    if (status := tool_status(name, afresh=True)).state != "ready":
        raise InstallError(f"{name} was installed, but no copy works here. {status.path}: {status.problem}")
    return status


def tools_of(name: str) -> list[str]:
    """A back end of Viper needs several. Its own comes last."""
    verifier = built_in().get(name)
    return [*(verifier.other_tools if verifier and verifier.language == "contracts" else ()), tool_name(name)]


def tool_name(name: str) -> str:
    """The name under which a tool is installed. Raises `UsageError` if there is no such tool."""
    names = {verifier.name: verifier.tool for verifier in built_in().values()} | {tool: tool for tool in CATALOGUE}
    if known := names.get(name):
        return known
    try:
        packaged(name)
    except UsageError as error:
        if "@" in name:
            raise
        hint = str(error).partition(" is not one")[2]
        raise UsageError(
            f"the tools are {', '.join(CATALOGUE)} and the competition tools; {name!r} is not one{hint}"
        ) from None
    return name


def competitor_names() -> list[str]:
    from verijury.tools.packaged import fm_tools, tool

    if not fm_tools.catalogue_folder():
        raise UsageError(f"the catalogue of competition tools is missing; {tool.GET_THE_EXTRA}")
    return fm_tools.tool_names()


def describe_competitor(name: str) -> dict[str, Any]:
    """What a competition tool's name resolves to. Nothing is fetched."""
    tool = packaged(name if name not in built_in() else f"{name}@latest")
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
