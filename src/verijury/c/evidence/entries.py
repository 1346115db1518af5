"""What all witnesses in YAML have in common: they are lists of entries, with metadata and locations."""

import hashlib
import uuid
from collections.abc import Callable, Iterator
from datetime import UTC, datetime
from typing import Any, TypeVar

import yaml

from verijury.c.analysis.program import Program
from verijury.c.definition import Subject
from verijury.c.evidence.places import Places
from verijury.c.evidence.witness import Metadata
from verijury.core.data_models import DATA_MODELS
from verijury.core.errors import InputError
from verijury.core.version import __version__
from verijury.files.yaml_text import Section, parse_yaml

_Value = TypeVar("_Value", str, list[Any], Section)
_NAMES_OF_TYPES: dict[type, str] = {str: "text", list: "a list", Section: "a mapping"}
#: The parser gives every scalar as text.
NULLS = ("", "null", "~")


def read_entries(text: str, file: str, check: Callable[[], None]) -> list[Section]:
    """There is at least one. `check` may raise to stop the work."""
    entries = parse_yaml(text, file, check=check)
    if not isinstance(entries, list) or not entries or not all(map(_is_an_entry, entries)):
        raise InputError("expected a witness: GraphML, or a YAML list of entries with `entry_type`", file, 1)
    return entries


def _is_an_entry(value: object) -> bool:
    return isinstance(value, Section) and "entry_type" in value


def required(section: Section, key: str, expected: type[_Value]) -> _Value:
    """Raises `InputError` if the key is missing, or if its value is empty or has another type."""
    if key not in section:
        raise section.error(f"`{key}` is missing", key)
    value = section[key]
    if not isinstance(value, expected) or value == "":
        raise section.error(f"`{key}` must be {_NAMES_OF_TYPES[expected]}", key)
    return value


def optional_text(section: Section, key: str, default: str = "") -> str:
    return default if section.get(key, "") in NULLS else required(section, key, str)


def optional_section(section: Section, key: str) -> Section:
    return Section(*section.place) if section.get(key, "") in NULLS else required(section, key, Section)


def listed_sections(section: Section, key: str, wrapper: str) -> Iterator[Section]:
    """The items of a list such as `content: [{segment: ...}, ...]`, each of which has the key `wrapper`."""
    for listed in required(section, key, list):
        if not isinstance(listed, Section) or wrapper not in listed:
            raise section.error(f"each item of `{key}` must be a `{wrapper}`", key)
        yield listed


def read_metadata(entry: Section) -> Metadata:
    task = optional_section(optional_section(entry, "metadata"), "task")
    data_model = task.get("data_model")
    hashes = task.get("input_file_hashes")
    return Metadata(
        specification=optional_text(task, "specification"),
        data_model=data_model if data_model in DATA_MODELS else None,
        hashes=tuple(map(str, hashes.values())) if isinstance(hashes, Section) else (),
    )


def read_location(section: Section) -> tuple[str, int, int | None]:
    """The file, line and column of its `location`. A column 0 counts as none."""
    location = required(section, "location", Section)
    line = required(location, "line", str)
    column = optional_text(location, "column", default="0")
    for key, number in (("line", line), ("column", column)):
        if not (number.isascii() and number.isdigit() and len(number) < 10):
            raise location.error(f"`{key}` must be a whole number", key)
    return optional_text(location, "file_name"), int(line), int(column) or None


def written_location(program: Program, places: Places, subject: Subject, offset: int) -> dict[str, Any]:
    """The `location` of an offset within a function, without the parts that are not known."""
    file, line, column = places.position(offset)
    function = program.item_at(offset).declarators[0].name
    location = {"file_name": file or subject.path.name, "line": line, "column": column, "function": function}
    return {key: value for key, value in location.items() if value}


def written_entry(entry_type: str, content: list[dict[str, Any]], subject: Subject, program: Program) -> bytes:
    task = {
        "input_files": [subject.path.name],
        "input_file_hashes": {subject.path.name: hashlib.sha256(subject.raw).hexdigest()},
        "specification": f"G ! call({subject.error_function}())",
        "data_model": subject.data_model,
        "language": "C",
    }
    metadata = {
        "format_version": "2.0",
        "uuid": str(uuid.uuid4()),
        "creation_time": datetime.now(UTC).strftime("%Y-%m-%dT%H:%M:%SZ"),
        "producer": {"name": "Verijury", "version": __version__},
        "task": task,
    }
    entry = {"entry_type": entry_type, "metadata": metadata, "content": content}
    # The dumper that is written in C is faster, but it cannot write a file name that is not UTF-8.
    has_plain_names = all(file.isprintable() for file, _ in program.markers.places)
    dumper = getattr(yaml, "CSafeDumper", yaml.SafeDumper) if has_plain_names else yaml.SafeDumper
    text: str = yaml.dump([entry], Dumper=dumper, sort_keys=False, width=1000)
    return text.encode()
