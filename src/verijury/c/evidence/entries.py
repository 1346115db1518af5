"""What the entries of all witnesses in format 2.x have in common."""

import hashlib
import uuid
from collections.abc import Iterator
from datetime import UTC, datetime
from typing import Any

import yaml

from verijury.c.analysis.program import Program
from verijury.c.definition import Subject
from verijury.c.evidence.places import Places
from verijury.c.evidence.witness import Violation
from verijury.core.data_models import DATA_MODELS
from verijury.core.version import __version__
from verijury.files.yaml_text import Section


def part(section: Section, key: str, kind: type[Any], optional: bool = False) -> Any:
    value = section.get(key, "")
    if optional and value in ("", "null", "~"):
        return Section(*section.place) if kind is Section else kind()
    if not isinstance(value, kind) or value == "":
        what = "text" if kind is str else "a list" if kind is list else "a mapping"
        raise section.error(f"`{key}` must be {what}" if key in section else f"`{key}` is missing", key)
    return value


def items(section: Section, key: str, wrapper: str) -> Iterator[Section]:
    for item in part(section, key, list):
        if not isinstance(item, Section) or wrapper not in item:
            raise section.error(f"each item of `{key}` must be a `{wrapper}`", key)
        yield item


def metadata_of(entry: Section) -> Violation:
    """A witness with nothing but what the entry says of its task."""
    task = part(part(entry, "metadata", Section, optional=True), "task", Section, optional=True)
    hashes = task.get("input_file_hashes")
    return Violation(
        specification=part(task, "specification", str, optional=True),
        data_model=task.get("data_model") if task.get("data_model") in DATA_MODELS else None,
        hashes=tuple(map(str, hashes.values())) if isinstance(hashes, Section) else (),
    )


def place(section: Section) -> tuple[str, int, int | None]:
    """The file, line and column of its `location`."""
    where = part(section, "location", Section)
    numbers = {key: part(where, key, str, optional=key == "column") or "0" for key in ("line", "column")}
    for key, number in numbers.items():
        if not (number.isascii() and number.isdigit() and len(number) < 10):
            raise where.error(f"`{key}` must be a whole number", key)
    return part(where, "file_name", str, optional=True), int(numbers["line"]), int(numbers["column"]) or None


def location(program: Program, places: Places, subject: Subject, offset: int) -> dict[str, Any]:
    file, line, column = places.position(offset)
    function = program.item_at(offset).declarators[0].name
    where = {"file_name": file or subject.path.name, "line": line, "column": column, "function": function}
    return {key: value for key, value in where.items() if value}


def written_entry(kind: str, content: list[dict[str, Any]], subject: Subject, program: Program) -> bytes:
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
    entry = {"entry_type": kind, "metadata": metadata, "content": content}
    is_plain = all(file.isprintable() for file, _ in program.markers[1])
    dumper = getattr(yaml, "CSafeDumper", yaml.SafeDumper) if is_plain else yaml.SafeDumper
    text: str = yaml.dump([entry], Dumper=dumper, sort_keys=False, width=1000)
    return text.encode()
