"""Results as SARIF 2.1.0, for code scanning."""

import hashlib
import json
import os
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any
from urllib.parse import quote

from verijury.app.result import Result
from verijury.core.errors import InputError
from verijury.core.evidence import Counterexample, Location
from verijury.core.outcome import Outcome
from verijury.core.verdict import Verdict
from verijury.core.version import __version__
from verijury.files.read import read_raw
from verijury.report.escaping import one_line
from verijury.report.findings import (
    SOURCE_LIMIT,
    Answer,
    arguments_of,
    fault_of,
    is_quotable,
    provenance,
    reasons_of,
    source_line,
    title_of,
)
from verijury.report.line_hash import line_hash

Json = dict[str, Any]
_SCHEMA = "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json"
_ROOT = "%SRCROOT%"
_UNDECIDED, _VACUOUS = "undecided", "vacuous-assertion"
_RULES = {_UNDECIDED: "Every property is decided.", _VACUOUS: "Every assertion can be reached."}
_INPUT_STEPS = 50


def as_sarif(answers: Sequence[Answer]) -> bytes:
    """A failure is an error, or a warning if it is not confirmed. What is undecided is a note."""
    results = [one for answer in answers if isinstance(answer, Result) for one in _results(answer)]
    seen: Counter[str] = Counter()
    for result in results:
        seen[key := result["partialFingerprints"]["verijury/v1"]] += 1
        result["partialFingerprints"]["verijury/v1"] = f"{key}:{seen[key]}"
    used = sorted({result["ruleId"] for result in results})
    done = [answer for answer in answers if isinstance(answer, Result)]
    statements = {name: statement for result in done for name, statement, _ in result.language.properties} | _RULES
    rules = [{"id": name, "shortDescription": {"text": statements.get(name, name)}} for name in used]
    errors = [
        {
            "level": "error",
            "message": _message(str(error)),
            "locations": [_location(Location(error.file, error.line or 1))],
        }
        for error in answers
        if isinstance(error, InputError)
    ]
    # A task that is true has no result, so what went into it is said of the invocation.
    notes = [
        {"level": "note", "message": _message(f"{title_of(one)}: {sentence}")}
        for one in done
        for sentence in provenance(one)
    ]
    invocation = {
        "executionSuccessful": not errors,
        "toolExecutionNotifications": errors,
        "toolConfigurationNotifications": notes,
    }
    run = {
        "tool": {"driver": {"name": "Verijury", "version": __version__, "rules": rules}},
        "originalUriBaseIds": {_ROOT: {"uri": Path.cwd().as_uri().rstrip("/") + "/"}},
        "invocations": [invocation],
        "results": [result | {"ruleIndex": used.index(result["ruleId"])} for result in results],
    }
    return json.dumps({"$schema": _SCHEMA, "version": "2.1.0", "runs": [run]}, indent=1).encode() + b"\n"


def is_sarif(start: bytes) -> bool:
    return b"sarif" in start.lower() or b'"runs"' in start


def _results(result: Result) -> Iterator[Json]:
    start = Location(result.task, 1, result.function)
    for name, part in result.parts.items():
        if found := part.counterexample:
            yield _failure(result, name, part, found, start)
        elif part.verdict is not Verdict.TRUE:
            text = f"{name} is undecided for {title_of(result)}. {'; '.join(reasons_of(part))}"
            yield _result(result, _UNDECIDED, "note", text, start, name, _short(result.task), result.function)
    for warning in result.warnings:
        named = re.fullmatch(r"the assertion at (.*):(\d+) .*", warning, re.DOTALL)
        place = Location(named[1], int(named[2])) if named else start
        text = f"In {title_of(result)}, {warning}."
        marks = (_short(place.file), source_line(place, result.quotable), result.function)
        yield _result(result, _VACUOUS, "warning", text, place, *marks)


def _failure(result: Result, name: str, part: Outcome, found: Counterexample, start: Location) -> Json:
    place = found.location if found.location and os.path.isfile(found.location.file) else start
    given = f" when {result.function} is called with {arguments_of(found)}" if found.arguments else ""
    doubt = "" if found.confirmed else f" It is not confirmed: {found.note}."
    doubt += " A proof opposes it." if part.verdict is Verdict.CONFLICT else ""
    fault = fault_of(found)
    text = f"{fault[0].upper()}{fault[1:]}{given}.{doubt}"
    # Neither the line's number nor the inputs are part of the fingerprint, as they change while the fault stays.
    line = source_line(place, result.quotable) if place is not start else ""
    marks = (_short(place.file), place.function, line, result.function)
    entry = _result(result, name, "error" if found.confirmed else "warning", text, place, *marks)
    steps = [
        (one.location, f"{one.source} gives {one.value}", 0) for one in found.inputs[:_INPUT_STEPS] if one.location
    ]
    steps += [(place, step.action, 0) for step in found.steps[-_INPUT_STEPS:] if step.action]
    frames = list(reversed(found.stack))
    for depth, frame in enumerate(frames):
        action = f"it calls {frames[depth + 1].function}" if depth + 1 < len(frames) else fault
        steps.append((frame, action + (f", with {arguments_of(found)}" if given and not depth else ""), depth))
    flow = [
        {"location": _location(at) | {"message": _message(said)}, "nestingLevel": depth}
        for at, said, depth in [step for step in steps if os.path.isfile(step[0].file)] or [(place, fault, 0)]
    ]
    entry["properties"]["confirmed"] = found.confirmed
    return entry | {"codeFlows": [{"threadFlows": [{"locations": flow}]}]}


def _result(result: Result, rule: str, level: str, text: str, place: Location, *marks: str | None) -> Json:
    fingerprints = {"verijury/v1": hashlib.sha256(json.dumps([rule, *marks]).encode()).hexdigest()[:32]}
    if is_quotable(place, result.quotable) and (hashed := _line_hash(place)):
        fingerprints["primaryLocationLineHash"] = hashed
    return {
        "ruleId": rule,
        "level": level,
        "message": _message(text),
        "locations": [_location(place)],
        "partialFingerprints": fingerprints,
        "properties": {"configuration": list(result.configuration)},
    }


def _line_hash(place: Location) -> str | None:
    try:
        return line_hash(read_raw(Path(place.file), SOURCE_LIMIT), max(place.line, 1))
    except InputError:
        return None


def _message(text: str) -> Json:
    """Single braces would be placeholders, and square brackets before a parenthesis a link."""
    text = re.sub(r"[{}]", r"\g<0>\g<0>", one_line(text))
    return {"text": re.sub(r"\[([^\[\]]*)\](?=\()", r"\\[\1\\]", text)}


def _short(file: str) -> str:
    whole = Path(os.path.abspath(file))
    return str(whole.relative_to(Path.cwd()) if whole.is_relative_to(Path.cwd()) else whole)


def _location(place: Location) -> Json:
    name = _short(place.file)
    artifact = (
        {"uri": Path(name).as_uri()} if os.path.isabs(name) else {"uri": quote(os.fsencode(name)), "uriBaseId": _ROOT}
    )
    logical = {"logicalLocations": [{"name": place.function, "kind": "function"}]} if place.function else {}
    return {"physicalLocation": {"artifactLocation": artifact, "region": {"startLine": max(place.line, 1)}}, **logical}
