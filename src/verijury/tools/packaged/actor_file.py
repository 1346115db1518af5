"""Reading an actor definition of CoVeriTeam, in format 1.1 or 1.2."""

import difflib
import hashlib
import math
import os
import re
from pathlib import Path
from typing import Any
from urllib.parse import unquote, urlparse

from verijury.core.errors import InputError, UsageError
from verijury.core.options import parse_size
from verijury.files.read import beside, read_text
from verijury.files.yaml_text import Section, parse_yaml
from verijury.tools.cache import tool_folder
from verijury.tools.packaged.archive import Archive
from verijury.tools.packaged.tool import Limits, PackagedTool
from verijury.tools.packaged.toolinfo import is_lacking, module_named

INCLUDE_LIMIT = 100
_ACTOR_KEYS = (
    "format_version",
    "actor_name",
    "toolinfo_module",
    "options",
    "resourcelimits",
    "archive",
    "archives",
    "imports",
)
_ARCHIVE_KEYS = ("version", "location", "doi", "sha256")
_LIMIT_KEYS = ("timelimit", "hardtimelimit", "memlimit", "cpuCores")
_KEYS = _ACTOR_KEYS + _ARCHIVE_KEYS + _LIMIT_KEYS
#: An unknown key that is so like a known key, by difflib's ratio, is taken for a slip.
_LIKENESS = 0.85
#: How YAML spells a null value. Every scalar is read as text.
_NULLS = (None, "", "null", "~")
_SECONDS = {"": 1, "s": 1, "min": 60, "h": 3600, "d": 86400}


def read_actor_file(path: Path, version: str | None = None) -> PackagedTool:
    """Without a `version`, the first archive is taken."""
    actor = _with_imports(path, including=(), included=[])
    if actor.get("format_version", "1.2") not in ("1.0", "1.1", "1.2"):
        raise actor.error("`format_version` must be 1.1 or 1.2", "format_version")
    entry = _archive_entry(actor, version)
    actor_limits = _section(actor, "resourcelimits")
    entry_limits = _section(entry, "resourcelimits")
    for section in (actor, entry, actor_limits, entry_limits):
        _check_spelling(section)
    archive = _archive(entry)
    options = _options(entry if "options" in entry else actor)
    module = module_named(_text(actor, "toolinfo_module"), Path(actor.file_of("toolinfo_module")).parent)
    limits = _limits(_merged(actor_limits, entry_limits))
    _check_module(actor, module)
    return PackagedTool(
        name=_text(actor, "actor_name") if "actor_name" in actor else path.stem,
        module=module,
        options=options,
        archive=archive,
        folder=_folder_for(archive),
        version=str(entry.get("version", "")),
        limits=limits,
        on_demand=True,
    )


def _check_spelling(section: Section) -> None:
    """Other keys are notes for people, but a key that is nearly a known key is a mistake."""
    for key in section:
        if key not in _KEYS and (near := difflib.get_close_matches(key, _KEYS, n=1, cutoff=_LIKENESS)):
            raise section.error(f"`{key}` is not a key; did you mean `{near[0]}`?", key)


def _options(section: Section) -> tuple[str, ...]:
    options = section.get("options") or []
    if not isinstance(options, list) or not all(isinstance(word, str) and "\0" not in word for word in options):
        raise section.error("`options` must be a list of words", "options")
    return tuple(options)


def _check_module(actor: Section, module: str) -> None:
    """Only a short name such as `cbmc` or `cbmc.py` is checked now. Any other fails when the tool is run."""
    spelling = actor["toolinfo_module"]
    is_short = "/" not in spelling and spelling.count(".") < 2
    if is_short and is_lacking(module):
        raise actor.error("this tool-info module is neither beside the file nor one of BenchExec's", "toolinfo_module")


def _folder_for(archive: Archive) -> Path:
    """A local archive that has changed gets another folder, and so is unpacked again."""
    modified = os.stat(archive.path).st_mtime_ns if archive.path else 0
    return tool_folder("archives") / hashlib.sha256(os.fsencode(f"{archive!r} {modified}")).hexdigest()[:20]


def _with_imports(path: Path, including: tuple[str, ...], included: list[Path]) -> Section:
    """The file's keys over the keys of its `imports`.

    `including` are the real paths of the files that lead to this file. `included` collects every file that is included.
    """
    chain = (*including, os.path.realpath(path))

    def include(tag: str, name: str, line: int, column: int) -> Section:
        place = (str(path), line, column)
        other = beside(path, name)
        included.append(other)
        if tag != "!include":
            raise InputError(f"the only tag is !include, not {tag[:40]}", *place)
        if not os.path.isfile(other):
            raise InputError(f"cannot include {other}: there is no such file", *place)
        if len(included) > INCLUDE_LIMIT:
            raise InputError(f"cannot include {other}: over the limit of {INCLUDE_LIMIT} includes", *place)
        if os.path.realpath(other) in chain:
            raise InputError(f"cannot include {other}: it includes itself", *place)
        return _with_imports(other, chain, included)

    document = parse_yaml(read_text(path), str(path), include)
    # A file with `input_files` is a task definition.
    if not isinstance(document, Section) or "input_files" in document:
        raise InputError("expected an actor definition, with `toolinfo_module` and `archives`", str(path), 1, 1)
    imports = document.pop("imports", None) or []
    if not isinstance(imports, list):
        imports = [imports]
    merged = Section(*document.place)
    for imported in imports:
        if not isinstance(imported, Section):
            raise document.error("`imports` must be `!include FILE`, or a list of those", "imports")
        merged = _merged(merged, imported)
    return _merged(merged, document)


def _merged(base: Section, over: Section) -> Section:
    """A value of `over` replaces the value of `base`, unless both are mappings, which are merged in turn."""
    merged = Section(*over.place)
    merged.places = base.places | over.places
    merged.update(base)
    for key, value in over.items():
        are_mappings = isinstance(value, Section) and isinstance(base.get(key), Section)
        merged[key] = _merged(base[key], value) if are_mappings else value
    return merged


def _text(section: Section, key: str) -> str:
    value = section.get(key)
    if not isinstance(value, str) or not value or "\0" in value:
        raise section.error(f"`{key}` must be text" if key in section else f"`{key}` is missing", key)
    return value


def _section(section: Section, key: str) -> Section:
    value: Any = section.get(key) or Section(*section.place)
    if not isinstance(value, Section):
        raise section.error(f"`{key}` must be a mapping", key)
    return value


def _archive_entry(actor: Section, version: str | None) -> Section:
    if "archive" in actor and "archives" not in actor:
        return _section(actor, "archive")
    entries = actor.get("archives")
    if not isinstance(entries, list) or not entries or not all(isinstance(entry, Section) for entry in entries):
        raise actor.error("`archives` must be a list of entries with `version`, and `location` or `doi`", "archives")
    # Of two entries with one version, the first counts.
    versions: dict[str, Section] = {str(entry.get("version", "default")): entry for entry in reversed(entries)}
    if version and version not in versions and version != "default":
        raise actor.error(f"the versions are {', '.join(reversed(versions))}; {version!r} is not one", "archives")
    first: Section = entries[0]
    return versions.get(version or "", first)


def _archive(entry: Section) -> Archive:
    sha256 = _text(entry, "sha256") if "sha256" in entry else ""
    if entry.get("doi") not in _NULLS:
        return Archive(doi=_text(entry, "doi"), sha256=sha256)
    location = _text(entry, "location")
    if location.startswith(("https://", "http://")):
        return Archive(location, sha256=sha256)
    name = unquote(urlparse(location).path) if location.startswith("file:") else location
    path = beside(Path(entry.file_of("location")), name)
    if not os.path.exists(path):
        raise entry.error(
            f"`location` must be an address of the web, or a file or folder; {path} is neither", "location"
        )
    return Archive(os.path.abspath(path), sha256=sha256)


def _limits(section: Section) -> Limits:
    cpu = min(_seconds(section, "timelimit"), _seconds(section, "hardtimelimit"))
    return Limits(cpu, _memory(section), _cores(section))


def _seconds(section: Section, key: str) -> float:
    if key not in section:
        return math.inf
    time = re.fullmatch(r"(?P<number>\d{1,9}(?:\.\d+)?)\s*(?P<unit>|s|min|h|d)", _text(section, key).strip())
    if not time or float(time["number"]) == 0:
        raise section.error(f"`{key}` must be a time such as 900 s or 15 min", key)
    return float(time["number"]) * _SECONDS[time["unit"]]


def _memory(section: Section) -> float:
    if "memlimit" not in section:
        return math.inf
    try:
        return parse_size(_text(section, "memlimit"))
    except UsageError:
        raise section.error("`memlimit` must be a size such as 8 GB", "memlimit") from None


def _cores(section: Section) -> int | None:
    if "cpuCores" not in section:
        return None
    if not re.fullmatch(r"[1-9][0-9]{0,5}", _text(section, "cpuCores")):
        raise section.error("`cpuCores` must be a whole number above 0", "cpuCores")
    return int(section["cpuCores"])
