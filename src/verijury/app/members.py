"""From what a user names to a verifier. Each kind of member is imported only when one is named."""

import os
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from verijury.app import plugins
from verijury.core.actor import Actor
from verijury.core.errors import InputError, UsageError
from verijury.jury.external import Adapter, Outsider
from verijury.jury.language import Language
from verijury.jury.verifier import Verifier
from verijury.registry.languages import Member, Options
from verijury.registry.verifiers import adapted, built_in, built_in_named, fitted

if TYPE_CHECKING:
    from verijury.tools.packaged.tool import PackagedTool

_ACTOR_FILES = (".yml", ".yaml")


def chosen_members(language: Language[Any], options: Options) -> list[Verifier[Any]]:
    """Those of `--use`, in its order, or else the default ones."""
    if options.use is None:
        return language.default_jury()
    members = [fitted(resolve(member), language) for member in split_members(options.use)]
    names = [member.name for member in members]
    for name in names:
        if names.count(name) > 1:
            raise UsageError(f"two members of the jury are named {name!r}; give one another name")
    return members


def split_members(use: Sequence[Member] | Member) -> list[Member]:
    """The distinct members of the option `use`. An empty one gives the empty name, which `resolve` refuses."""
    if isinstance(use, str):
        # The name of a file may have a comma.
        use = [use] if os.path.isfile(use) else use.split(",")
    if not isinstance(use, Iterable):
        return [use]
    stripped = (member.strip() if isinstance(member, str) else member for member in use)
    return [member for member in dict.fromkeys(stripped) if member != ""] or [""]


def check_fit(language: Language[Any], verifiers: Sequence[Verifier[Any]], path: Path) -> None:
    """Raises `InputError` if none of the verifiers takes the language."""
    if any(verifier.language == language.name for verifier in verifiers):
        return
    names = ", ".join(verifier.name for verifier in verifiers)
    own = ", ".join(verifier.name for verifier in language.verifiers)
    cause = f"{names} cannot verify {language.name}; its verifiers are {own}"
    if any(isinstance(verifier, Adapter) for verifier in verifiers):
        cause += f', and tools whose description says language = "{language.name}"'
    raise InputError(cause, str(path))


def resolve(member: Member, version: str | None = None) -> Verifier[Any]:
    """Raises `UsageError` or `InputError` if it names nothing, or something that is no verifier."""
    if isinstance(member, Verifier):
        return member
    if isinstance(member, Outsider):
        return adapted(member)
    if isinstance(member, Actor):
        return _composed(member, member.name)
    if not isinstance(member, str | os.PathLike):
        raise UsageError(f"expected a verifier's name or file, or an actor, but was given {type(member).__name__}")
    name = plugins.located(os.fspath(member))
    if name.lower().endswith(".toml"):
        from verijury.cooperation.description import read_description

        return adapted(read_description(Path(name)))
    if name.lower().endswith(".cvt"):
        from verijury.cooperation.script import script_verifier

        return script_verifier(Path(name), resolve)
    if not name.lower().endswith(_ACTOR_FILES):
        if version in (None, "default") and (verifier := built_in_named(name)):
            return verifier
        if plugin := plugins.load(name):
            return resolve_plugin(plugin)
    from verijury.jury.competitor import Competitor

    return adapted(Competitor(packaged(name, version)))


def resolve_plugin(plugin: plugins.Plugin) -> Verifier[Any]:
    return _composed(plugin.member, plugin.name) if isinstance(plugin.member, Actor) else resolve(plugin.member)


def _composed(actor: Actor, name: str) -> Verifier[Any]:
    from verijury.cooperation.composed import Composed

    return Composed(actor, name)


def packaged(name: str, version: str | None = None) -> "PackagedTool":
    """The tool of an actor file, or a competition tool."""
    from verijury.tools.packaged import actor_file

    if name.lower().endswith(_ACTOR_FILES):
        return actor_file.read_actor_file(Path(name), version)
    if tool := competition_tool(name if version in (None, "default") else f"{name}@{version}"):
        return tool
    raise UsageError(
        f"the verifiers are {', '.join(sorted(_known_names()))}, the competition tools, and .toml, .cvt, .yml and .py "
        f"files; {name!r} is not one{hint_for(name)}"
    )


def competition_tool(label: str) -> "PackagedTool | None":
    """By `NAME` or `NAME@VERSION`. An installed tool is what its receipt says, whatever the catalogue says now."""
    from verijury.tools.packaged import fm_tools, tool

    installed = tool.installed()
    found = installed.get(label) or fm_tools.look_up(label)
    return installed.get(found.name, found) if found else None


def hint_for(name: str) -> str:
    """The end of a message about a name that is no verifier's."""
    import difflib

    from verijury.tools.packaged import fm_tools, tool

    hint = ""
    if near := difflib.get_close_matches(name, [*_known_names(), *fm_tools.tool_names()], 1):
        hint += f" (is {near[0]} meant?)"
    if not fm_tools.catalogue_folder():
        hint += f"; for the competition tools, {tool.GET_THE_EXTRA}"
    return hint


def _known_names() -> set[str]:
    from verijury.tools.packaged.tool import installed

    return {*(verifier.name for verifier in built_in()), *installed()}
