"""Violation witnesses in format 2.x: reading anyone's, and writing ours."""

import re
from collections.abc import Iterator, Sequence
from typing import Any

from verijury.c.analysis.declarations import Item
from verijury.c.analysis.inputs import find_sites
from verijury.c.analysis.lexer import closing
from verijury.c.analysis.program import Program
from verijury.c.definition import Subject
from verijury.c.evidence.entries import (
    listed_sections,
    optional_section,
    optional_text,
    read_location,
    read_metadata,
    required,
    written_entry,
    written_location,
)
from verijury.c.evidence.places import Places
from verijury.c.evidence.values import exact_literal
from verijury.c.evidence.witness import OF_TERMINATION, Violation, Waypoint, WaypointType
from verijury.core.evidence import Counterexample, Input, Location
from verijury.files.yaml_text import Section

#: A witness leaves later inputs open, as no validator could read one that gave them all.
WRITTEN_INPUTS = 10_000
_CODE_TO_THE_LINE_END = re.compile(r"\S.*")
_TYPES = tuple(type for type in WaypointType if type is not WaypointType.EDGE)
_WITH_A_CONSTRAINT = (WaypointType.ASSUMPTION, WaypointType.BRANCHING, WaypointType.FUNCTION_RETURN)
#: C has no literals for these.
_NOT_FINITE = {"nan": "\\result != \\result", "inf": "\\result == 1.0 / 0.0", "-inf": "\\result == -1.0 / 0.0"}


def read_sequence(sequences: Sequence[Section]) -> Violation:
    """Of a file's entries of the type `violation_sequence`, only the first is read."""
    entry = sequences[0]
    _check_version(entry)
    sections = list(_waypoint_sections(entry))
    witness = Violation(
        read_metadata(entry),
        is_exhaustive=len(sequences) == 1 and not _is_from_esbmc(entry),
        names_threads=any("thread_id" in section for section in sections),
    )
    if any(section.get("action") == "cycle" for section in sections):
        return witness._replace(obstacle=OF_TERMINATION)
    waypoints = tuple(map(_waypoint, sections))
    if not waypoints or waypoints[-1].type is not WaypointType.TARGET or not waypoints[-1].is_followed:
        at_fault = sections[-1] if sections else entry
        raise at_fault.error("a violation sequence must end with a `target` to follow")
    if any(waypoint.type is WaypointType.TARGET for waypoint in waypoints[:-1]):
        return witness._replace(obstacle="it has several targets, as only a witness of a data race has")
    return witness._replace(waypoints=waypoints)


def _check_version(entry: Section) -> None:
    metadata = optional_section(entry, "metadata")
    version = optional_text(metadata, "format_version", default="2.0")
    if not version.startswith("2"):
        raise metadata.error(f"`format_version` must be 2.x, not {version[:20]!r}", "format_version")


def _is_from_esbmc(entry: Section) -> bool:
    """ESBMC 8 writes some branches the wrong way round, and a variable's value as the result of a call."""
    producer = optional_section(entry, "metadata").get("producer")
    return isinstance(producer, Section) and str(producer.get("name")).startswith("ESBMC")


def _waypoint_sections(entry: Section) -> Iterator[Section]:
    """Within each segment, the waypoints to avoid come first."""
    for segment in listed_sections(entry, "content", "segment"):
        listed = listed_sections(segment, "segment", "waypoint")
        waypoints = [required(wrapper, "waypoint", Section) for wrapper in listed]
        yield from sorted(waypoints, key=lambda waypoint: waypoint.get("action") != "avoid")


def _waypoint(section: Section) -> Waypoint:
    type = required(section, "type", str)
    action = required(section, "action", str)
    if type not in _TYPES:
        raise section.error(f"`type` must be one of {', '.join(_TYPES)}", "type")
    if action not in ("follow", "avoid"):
        raise section.error("`action` must be follow or avoid", "action")
    file, line, column = read_location(section)
    constraint = ""
    if type in _WITH_A_CONSTRAINT:
        constraint = required(required(section, "constraint", Section), "value", str)
    return Waypoint(WaypointType(type), file, line, column, constraint, is_followed=action == "follow")


def write_sequence(subject: Subject, failure: Counterexample) -> bytes:
    """A confirmed failure in format 2.0: the result of each input call, and the call of the error function."""
    program = Program(subject.text, subject.error_function)
    places = Places.in_source(program, subject)
    sites = find_sites(program)
    content = []
    # An input without a site is a choice of the scheduler, which the format cannot hold.
    reads = [read for read in failure.inputs if read.site]
    for read in reads[:WRITTEN_INPUTS]:
        # The format names a call by its closing parenthesis.
        opening = program.plain.index("(", sites[read.site - 1].offset)
        location = written_location(program, places, subject, closing(program.plain, opening) - 1)
        content.append(_segment(WaypointType.FUNCTION_RETURN, location, _constraint_on_the_result(read)))
    call = failure.failing_call or _failing_call(program, failure.location)
    if call is not None:
        target = written_location(program, places, subject, call)
    else:
        # The call is through a pointer, and the run tells only its line.
        target = written_location(program, places, subject, _start_of_line(program, failure.location))
        target.pop("column", None)
    content.append(_segment(WaypointType.TARGET, target))
    return written_entry("violation_sequence", content, subject, program)


def _segment(type: WaypointType, location: dict[str, Any], constraint: str | None = None) -> dict[str, Any]:
    waypoint: dict[str, Any] = {"type": type.value, "action": "follow"}
    if constraint:
        waypoint["constraint"] = {"value": constraint, "format": "acsl_expression"}
    waypoint["location"] = location
    return {"segment": [{"waypoint": waypoint}]}


def _constraint_on_the_result(read: Input) -> str:
    literal = exact_literal(read)
    if literal in _NOT_FINITE:
        return _NOT_FINITE[literal]
    is_long_double = "p" in literal
    if is_long_double:
        literal += "L"
    elif literal.isdigit() and int(literal) >= 2**64:
        # C has no literal of 128 bits.
        literal = f"((unsigned __int128) {read.bits >> 64}U << 64 | {read.bits % 2**64}U)"
    elif literal.isdigit() and int(literal) >= 2**63:
        literal += "U"
    return f"\\result == {literal}"


def _function_of(program: Program, frame: Location | None) -> Item:
    if frame and frame.function in program.functions:
        return program.functions[frame.function]
    return program.functions["main"]


def _failing_call(program: Program, frame: Location | None) -> int | None:
    """Where the error function is named in the innermost frame, on its line if that is known."""
    function = _function_of(program, frame)
    assert function.body is not None
    for offset in program.uses.get(program.error_function, ()):
        if function.body < offset < function.end and (frame is None or program.location(offset).line == frame.line):
            return offset
    return None


def _start_of_line(program: Program, frame: Location | None) -> int:
    """The first token of the frame's line within its function, or else the start of the function's body."""
    function = _function_of(program, frame)
    assert function.body is not None
    if frame:
        for code in _CODE_TO_THE_LINE_END.finditer(program.code, function.body, function.end):
            if program.location(code.start()).line == frame.line:
                return code.start()
    return function.body
