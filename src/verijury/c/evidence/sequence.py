"""Violation witnesses in format 2.x: reading anyone's, and writing ours."""

import re
from collections.abc import Callable, Iterator
from typing import Any

from verijury.c.analysis.declarations import Item
from verijury.c.analysis.inputs import find_sites
from verijury.c.analysis.lexer import closing
from verijury.c.analysis.program import Program
from verijury.c.definition import Subject
from verijury.c.evidence.entries import items, location, metadata_of, part, place, written_entry
from verijury.c.evidence.invariant_set import read_invariants
from verijury.c.evidence.places import Places
from verijury.c.evidence.values import written
from verijury.c.evidence.witness import OF_TERMINATION, Violation, Waypoint
from verijury.core.errors import InputError
from verijury.core.evidence import Counterexample, Location
from verijury.files.yaml_text import Section, parse_yaml

#: A witness leaves later inputs open, as no validator could read one that gave them all.
WRITTEN_INPUTS = 10_000
_CODE_TO_THE_LINE_END = re.compile(r"\S.*")
_KINDS = ("assumption", "branching", "function_enter", "function_return", "target")
_CONSTRAINED = ("assumption", "branching", "function_return")
_SPECIAL = {"nan": "\\result != \\result", "inf": "\\result == 1.0 / 0.0", "-inf": "\\result == -1.0 / 0.0"}


def read_sequence(text: str, file: str, check: Callable[[], None]) -> Violation:
    entries = parse_yaml(text, file, check=check)
    if not isinstance(entries, list) or not all(isinstance(e, Section) and "entry_type" in e for e in entries or [0]):
        raise InputError("expected a witness: GraphML, or a YAML list of entries with `entry_type`", file, 1)
    found = [entry for entry in entries if entry["entry_type"] == "violation_sequence"]
    if not found:
        return read_invariants(entries)
    metadata = part(found[0], "metadata", Section, optional=True)
    if not (version := part(metadata, "format_version", str, optional=True) or "2.0").startswith("2"):
        raise metadata.error(f"`format_version` must be 2.x, not {version[:20]!r}", "format_version")
    raw, producer = list(_waypoints(found[0])), metadata.get("producer")
    witness = metadata_of(found[0])._replace(
        # ESBMC 8 writes some branches the wrong way round, and a variable's value as the result of a call.
        whole=len(found) == 1 and not (isinstance(producer, Section) and str(producer.get("name")).startswith("ESBMC")),
        names_threads=any("thread_id" in waypoint for waypoint in raw),
    )
    if any(waypoint.get("action") == "cycle" for waypoint in raw):
        return witness._replace(obstacle=OF_TERMINATION)
    waypoints = tuple(map(_waypoint, raw))
    targets = [waypoint for waypoint in raw if waypoint["type"] == "target"]
    if not targets or raw[-1] is not targets[-1] or not waypoints[-1].follow:
        raise (raw[-1] if raw else found[0]).error("a violation sequence must end with a `target` to follow")
    if len(targets) > 1:
        return witness._replace(obstacle="it has several targets, as only a witness of a data race has")
    return witness._replace(waypoints=waypoints)


def _waypoints(entry: Section) -> Iterator[Section]:
    for segment in items(entry, "content", "segment"):
        waypoints = [part(item, "waypoint", Section) for item in items(segment, "segment", "waypoint")]
        yield from sorted(waypoints, key=lambda waypoint: waypoint.get("action") != "avoid")


def _waypoint(section: Section) -> Waypoint:
    kind, action = part(section, "type", str), part(section, "action", str)
    if kind not in _KINDS:
        raise section.error(f"`type` must be one of {', '.join(_KINDS)}", "type")
    if action not in ("follow", "avoid"):
        raise section.error("`action` must be follow or avoid", "action")
    where = place(section)
    constraint = part(part(section, "constraint", Section), "value", str) if kind in _CONSTRAINED else ""
    return Waypoint(kind, *where, constraint, action == "follow")


def write_sequence(subject: Subject, found: Counterexample) -> bytes:
    """A confirmed failure in format 2.0: the result of each input call, and the call of the error function."""
    program = Program(subject.text, subject.error_function)
    places, sites = Places.in_source(program, subject), find_sites(program)

    def segment(kind: str, offset: int, value: str | None = None) -> dict[str, Any]:
        constraint = {"constraint": {"value": value, "format": "acsl_expression"}} if value else {}
        known = location(program, places, subject, offset)
        return {"segment": [{"waypoint": {"type": kind, "action": "follow", **constraint, "location": known}}]}

    content = []
    for one in [one for one in found.inputs if one.site][:WRITTEN_INPUTS]:
        offset = closing(program.plain, program.plain.index("(", sites[one.site - 1].offset)) - 1
        value = written(one)
        suffix = "L" if "p" in value else "U" if value.isdigit() and int(value) >= 2**63 else ""
        if value.isdigit() and int(value) >= 2**64:
            value, suffix = f"((unsigned __int128) {one.bits >> 64}U << 64 | {one.bits % 2**64}U)", ""
        content.append(segment("function_return", offset, _SPECIAL.get(value, f"\\result == {value}{suffix}")))
    call = found.failing_call or _failing_call(program, found.location)
    content.append(target := segment("target", call or _start_of_line(program, found.location)))
    if call is None:
        # The call is through a pointer, and the run tells only its line.
        target["segment"][0]["waypoint"]["location"].pop("column", None)
    return written_entry("violation_sequence", content, subject, program)


def _function_of(program: Program, frame: Location | None) -> Item:
    return program.functions.get(frame.function or "" if frame else "", program.functions["main"])


def _failing_call(program: Program, frame: Location | None) -> int | None:
    """Where the error function is named in the innermost frame, on its line if that is known."""
    item = _function_of(program, frame)
    within = [at for at in program.uses.get(program.error_function, ()) if (item.body or 0) < at < item.end]
    return next((at for at in within if frame is None or program.location(at).line == frame.line), None)


def _start_of_line(program: Program, frame: Location | None) -> int:
    """The first token of the frame's line within its function, or else the start of the function's body."""
    item = _function_of(program, frame)
    body = item.body or item.start
    starts = (line.start() for line in _CODE_TO_THE_LINE_END.finditer(program.code, body, item.end))
    return next((at for at in starts if frame and program.location(at).line == frame.line), body)
