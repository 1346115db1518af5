"""The fm-tools catalogue of the tools that enter SV-COMP and Test-Comp."""

import importlib.util
import os
import re
from pathlib import Path

from verijury.core.errors import InputError, UsageError
from verijury.files.read import read_text
from verijury.files.yaml_text import Section, parse_yaml
from verijury.tools.packaged.archive import Archive
from verijury.tools.packaged.tool import PackagedTool, named_folder
from verijury.tools.packaged.toolinfo import module_named

LATEST = "latest"
#: Other names by which a tool of the catalogue is known.
_ALIASES = {"esbmc": "esbmc-kind", "cpa-seq": "cpachecker"}
#: The tracks that count, the preferred first.
_TRACKS = ("Verification", "Test Generation")
_ENTRY_LIMIT = 1_000_000


def catalogue_folder() -> Path | None:
    if chosen := os.environ.get("VERIJURY_FM_TOOLS"):
        return Path(chosen)
    spec = importlib.util.find_spec("fm_weck")
    return Path(spec.origin).parent / "resources" / "fm_tools" if spec and spec.origin else None


def tool_names() -> list[str]:
    folder = catalogue_folder()
    return sorted(file.stem for file in folder.glob("*.yml") if file.stem != "schema") if folder else []


def look_up(label: str) -> PackagedTool | None:
    """`NAME` or `NAME@VERSION`. The default version is the one that the tool last entered a competition with."""
    name, _, wanted = label.partition("@")
    name = _ALIASES.get(name, name)
    folder = catalogue_folder()
    if folder is None or name not in tool_names():
        return None
    path = folder / f"{name}.yml"
    entry = parse_yaml(read_text(path, _ENTRY_LIMIT), str(path))
    try:
        return _tool_of(entry, name, wanted)
    except (LookupError, TypeError, AttributeError) as error:
        raise InputError(f"not an entry of the fm-tools catalogue that Verijury can read: {error}", str(path)) from None


def _tool_of(entry: Section, name: str, wanted: str) -> PackagedTool:
    """The entry may have any shape, so the caller catches what a wrong shape raises."""
    versions = {version["version"]: version for version in entry["versions"]}
    tracks = _tracks_by_version(entry)
    if not versions:
        raise UsageError(f"the catalogue has no archive of {name}")
    # An entry may itself have a version that is called "latest".
    if wanted and wanted in versions:
        chosen = wanted
    elif wanted in ("", LATEST):
        preferred_first = [*tracks, *versions]
        chosen = preferred_first[0]
    else:
        raise UsageError(f"the versions of {name} are: {', '.join(versions)}; {wanted!r} is not one")
    version = versions[chosen]
    # The label names a folder too.
    label = re.sub(r"[^\w.+@-]", "_", f"{name}@{chosen}" if wanted else name)
    return PackagedTool(
        name=label,
        module=module_named(version.get("benchexec_toolinfo_module") or entry["benchexec_toolinfo_module"]),
        options=tuple(map(str, version.get("benchexec_toolinfo_options", ()))),
        archive=Archive(location=version.get("url", ""), doi=version.get("doi", "")),
        folder=named_folder(label),
        version=chosen,
        verifies_c=tracks.get(chosen) == "Verification" and "C" in entry.get("input_languages", ()),
        requires=tuple(version.get("required_ubuntu_packages", ())),
    )


def _tracks_by_version(entry: Section) -> dict[str, str]:
    """The versions that have entered a competition, each with its track: verification first, and the latest first."""
    versions = {version["version"] for version in entry["versions"]}
    participations = entry.get("competition_participations", ())
    participations = [participation for participation in participations if participation["track"] in _TRACKS]
    participations.sort(key=_preference, reverse=True)
    tracks: dict[str, str] = {}
    for participation in participations:
        if participation["tool_version"] in versions:
            tracks.setdefault(participation["tool_version"], participation["track"])
    return tracks


def _preference(participation: Section) -> tuple[int, str]:
    """A competition is named like `SV-COMP 2026`."""
    year = participation["competition"][-4:]
    return -_TRACKS.index(participation["track"]), year
