"""From what a user names to a verifier."""

import os
from collections.abc import Sequence
from contextvars import ContextVar
from pathlib import Path
from typing import TYPE_CHECKING, Any

from verijury.app.registry import LANGUAGES
from verijury.core.actor import Actor
from verijury.core.errors import InputError, UsageError
from verijury.core.language import Language, Verifier
from verijury.core.options import Options
from verijury.tools.cache import tool_folder

if TYPE_CHECKING:
    from verijury.core.options import Member
    from verijury.tools.packaged.tool import PackagedTool

#: The Python file that is being run for its verifier.
LOADING: ContextVar[Path | None] = ContextVar("loading", default=None)


def built_in() -> dict[str, Verifier[Any]]:
    """A name that several languages have stands for the first one's, until `chosen_members` knows the task."""
    found: dict[str, Verifier[Any]] = {}
    for verifier in (one for language in LANGUAGES for one in language.verifiers):
        found.setdefault(verifier.name, verifier)
    return found


def default_members(language: Language[Any]) -> list[Verifier[Any]]:
    """The built-in verifiers, and the competition verifiers that the user has installed."""
    if language.name != "C" or not os.path.isdir(tool_folder("competition")):
        return list(language.verifiers)
    from verijury.tools.packaged.tool import installed

    return [*language.verifiers, *(_competitor(tool) for tool in installed().values() if tool.verifies_c)]


def default_jury(languages: Sequence[str]) -> list[Verifier[Any]]:
    return [one for language in LANGUAGES if language.name in languages for one in default_members(language)]


def chosen_members(language: Language[Any], options: Options) -> list[Verifier[Any]]:
    """Those of `--use`, in its order, or else the default ones."""
    use = options.use
    if use is None:
        return default_members(language)
    if isinstance(use, str):
        use = [use] if os.path.isfile(use) else use.split(",")
    given = [use] if isinstance(use, os.PathLike | Actor | Verifier) else use
    distinct = dict.fromkeys(one.strip() if isinstance(one, str) else one for one in given)
    members = [resolve(one) for one in [one for one in distinct if one != ""] or [""]]
    own = {verifier.name: verifier for verifier in language.verifiers}
    members = [own.get(one.name, one) if one is built_in().get(one.name) else one for one in members]
    names = [member.name for member in members]
    if twice := next((name for name in names if names.count(name) > 1), None):
        raise UsageError(f"two members of the jury are named {twice!r}; give one another name")
    return members


def check_fit(language: Language[Any], verifiers: Sequence[Verifier[Any]], path: Path) -> None:
    if all(verifier.language != language.name for verifier in verifiers):
        names, own = (", ".join(one.name for one in group) for group in (verifiers, language.verifiers))
        raise InputError(f"{names} cannot verify {language.name}; its verifiers are {own}", str(path))


def resolve(member: "Member", version: str | None = None) -> Verifier[Any]:
    """Raises `UsageError` or `InputError` if it names nothing, or something that is no verifier."""
    if isinstance(member, Verifier):
        return member
    if isinstance(member, Actor):
        from verijury.app.composed import Composed

        return Composed(member)
    if not isinstance(member, str | os.PathLike):
        raise UsageError(f"expected a verifier's name or file, or an actor, but was given {type(member).__name__}")
    name = os.fspath(member)
    if name in built_in() and version in (None, "default"):
        return built_in()[name]
    if (file := LOADING.get()) and "." in name and os.path.isfile(file.parent / name):
        name = str(file.parent / name)
    if name.lower().endswith(".toml"):
        from verijury.c.outside.description import read_description

        return read_description(Path(name))
    if name.lower().endswith(".cvt"):
        from verijury.app.script import script_verifier

        return script_verifier(Path(name))
    from verijury.app import plugins

    if not name.lower().endswith((".yml", ".yaml")) and (found := plugins.load(name)) is not None:
        return resolve(found)
    return _competitor(packaged(name, version))


def packaged(name: str, version: str | None = None) -> "PackagedTool":
    """The tool of an actor file, or one of the catalogue's."""
    from verijury.tools.packaged import actor_file, fm_tools, tool

    if name.lower().endswith((".yml", ".yaml")):
        return actor_file.read_actor_file(Path(name), version)
    label = name if version in (None, "default") else f"{name}@{version}"
    installed = tool.installed()
    if found := installed.get(label) or fm_tools.look_up(label):
        return installed.get(found.name, found)
    import difflib

    known = [*built_in(), *installed]
    near = difflib.get_close_matches(name, [*known, *fm_tools.tool_names()], 1)
    lack = "" if fm_tools.catalogue_folder() else f"; for the competition tools, {tool.GET_THE_EXTRA}"
    raise UsageError(
        f"the verifiers are {', '.join(sorted(known))}, the competition tools, and .toml, .cvt, .yml and .py files; "
        f"{name!r} is not one" + (f" (is {near[0]} meant?)" if near else "") + lack
    )


def _competitor(tool: "PackagedTool") -> Verifier[Any]:
    from verijury.c.outside.competitor import Competitor

    return Competitor(tool)
