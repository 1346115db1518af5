"""Correctness witnesses in format 2.x: reading anyone's, and writing ours."""

from collections.abc import Iterator, Sequence
from typing import Any

from verijury.c.analysis.program import Program
from verijury.c.definition import Subject
from verijury.c.evidence.entries import (
    NULLS,
    listed_sections,
    optional_text,
    read_location,
    read_metadata,
    required,
    written_entry,
    written_location,
)
from verijury.c.evidence.locations import has_several_loops
from verijury.c.evidence.places import Places
from verijury.c.evidence.witness import Assertion, Correctness
from verijury.core.evidence import Invariant
from verijury.core.verdict import GaveUp
from verijury.files.yaml_text import Section

_LOOP = "loop_invariant"
_LOCATION = "location_invariant"


class _NotChecked(GaveUp):
    """The message names a part of a witness that cannot be checked."""


def read_invariants(entries: Sequence[Section]) -> Correctness:
    metadata = read_metadata(entries[0])
    try:
        return Correctness(metadata, tuple(invariant for entry in entries for invariant in _invariants_in(entry)))
    except _NotChecked as part:
        return Correctness(metadata, obstacle=f"it has {part}, which is not checked")


def _invariants_in(entry: Section) -> Iterator[Assertion]:
    entry_type = str(entry["entry_type"])
    if entry_type == "invariant_set":
        if entry.get("content", "") not in NULLS:
            for listed in listed_sections(entry, "content", "invariant"):
                yield _invariant(required(listed, "invariant", Section))
    elif entry_type in (_LOOP, _LOCATION):
        # Format 0.1 has an entry for each invariant.
        text = required(required(entry, entry_type, Section), "string", str)
        file, line, column = read_location(entry)
        yield Assertion(entry_type == _LOOP, file, line, column, text, may_be_anywhere=True)
    elif not entry_type.endswith("_certificate"):
        # A certificate only says that another tool has checked an invariant.
        raise _NotChecked(f"an entry of the type {entry_type[:40]!r}")


def _invariant(section: Section) -> Assertion:
    kind = required(section, "type", str)
    language = optional_text(section, "format", default="c_expression")
    if kind not in (_LOOP, _LOCATION):
        raise _NotChecked(f"an invariant of the kind {kind[:40]!r}")
    if language != "c_expression":
        raise _NotChecked(f"an invariant of the kind {language[:40]!r}")
    file, line, column = read_location(section)
    return Assertion(kind == _LOOP, file, line, column, required(section, "value", str))


def write_invariants(subject: Subject, invariants: Sequence[Invariant]) -> bytes:
    """The format has no place for a summary or a quantified invariant, so a validator must find those itself."""
    program = Program(subject.text, subject.error_function)
    places = Places.in_source(program, subject)
    content: list[dict[str, Any]] = []
    for invariant in invariants:
        if invariant.kind != "loop" or invariant.is_quantified:
            continue
        location = written_location(program, places, subject, invariant.offset)
        if "column" not in location and has_several_loops(program, invariant.offset):
            # A validator could take it for the invariant of another loop on the line.
            continue
        # A loop of gotos starts at a label, which is no loop for the format.
        kind = _LOCATION if _is_at_a_label(program, invariant.offset) else _LOOP
        fields = {"type": kind, "location": location, "value": invariant.text, "format": "c_expression"}
        content.append({"invariant": fields})
    return written_entry("invariant_set", content, subject, program)


def _is_at_a_label(program: Program, offset: int) -> bool:
    before_colon, _, _ = program.code[offset:].partition(":")
    return before_colon.strip().replace("$", "_").isidentifier()
