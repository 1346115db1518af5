"""Correctness witnesses in format 2.x: reading anyone's, and writing ours."""

from collections.abc import Iterator, Sequence
from typing import Any

from verijury.c.analysis.program import Program
from verijury.c.definition import Subject
from verijury.c.evidence.entries import items, location, metadata_of, part, place, written_entry
from verijury.c.evidence.locations import has_several_loops
from verijury.c.evidence.places import Places
from verijury.c.evidence.witness import Assertion, Violation
from verijury.core.evidence import Invariant
from verijury.files.yaml_text import Section

LOOP, LOCATION = "loop_invariant", "location_invariant"


def read_invariants(entries: Sequence[Section]) -> Violation:
    """Format 0.1, which has an entry for each invariant, is read too."""
    witness = metadata_of(entries[0])._replace(is_of_correctness=True)
    found: list[Assertion] = []
    for entry in entries:
        kind = str(entry["entry_type"])
        if kind == "invariant_set":
            for invariant in _invariants(entry):
                kind, language = part(invariant, "type", str), part(invariant, "format", str, optional=True)
                if kind not in (LOOP, LOCATION) or language not in ("", "c_expression"):
                    what = kind if kind not in (LOOP, LOCATION) else language
                    return witness._replace(
                        obstacle=f"it has an invariant of the kind {what[:40]!r}, which is not checked"
                    )
                found.append(Assertion(kind == LOOP, *place(invariant), part(invariant, "value", str)))
        elif kind in (LOOP, LOCATION):
            text = part(part(entry, kind, Section), "string", str)
            found.append(Assertion(kind == LOOP, *place(entry), text, may_be_anywhere=True))
        elif not kind.endswith("_certificate"):
            return witness._replace(obstacle=f"it has an entry of the type {kind[:40]!r}, which is not checked")
    return witness._replace(invariants=tuple(found))


def _invariants(entry: Section) -> Iterator[Section]:
    if entry.get("content", "") not in ([], "", "null", "~"):
        yield from (part(item, "invariant", Section) for item in items(entry, "content", "invariant"))


def write_invariants(subject: Subject, invariants: Sequence[Invariant]) -> bytes:
    """The format has no place for a summary or for a fact about all indices, so a validator must find those itself."""
    program = Program(subject.text, subject.error_function)
    places = Places.in_source(program, subject)
    content: list[dict[str, Any]] = []
    for one in (one for one in invariants if one.kind == "loop" and not one.is_quantified):
        is_label = program.code[one.offset :].partition(":")[0].strip().replace("$", "_").isidentifier()
        where = location(program, places, subject, one.offset)
        if "column" not in where and has_several_loops(program, one.offset):
            continue
        content.append(
            {
                "invariant": {
                    "type": LOCATION if is_label else LOOP,
                    "location": where,
                    "value": one.text,
                    "format": "c_expression",
                }
            }
        )
    return written_entry("invariant_set", content, subject, program)
