"""Results as SARIF 2.1.0, for code scanning."""

import hashlib
import json
import os
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import pairwise
from pathlib import Path
from typing import Any, NamedTuple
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
_FINGERPRINT = "verijury/v1"
_UNDECIDED = "undecided"
_VACUOUS = "vacuous-assertion"
#: The rules that are no property. The languages state the others.
_RULES = {_UNDECIDED: "Every property is decided.", _VACUOUS: "Every assertion can be reached."}
#: A code flow has at most so many inputs, or steps of a model.
_SHOWN_STEPS = 50


class _Step(NamedTuple):
    place: Location
    text: str
    depth: int = 0


def as_sarif(answers: Sequence[Answer]) -> bytes:
    """A failure is an error, or a warning if it is not confirmed. What is undecided is a note."""
    results = [answer for answer in answers if isinstance(answer, Result)]
    findings = [finding for result in results for finding in _findings(result)]
    _number_equal_fingerprints(findings)
    used = sorted({finding["ruleId"] for finding in findings})
    statements = {name: statement for result in results for name, statement, _ in result.language.properties} | _RULES
    rules = [{"id": name, "shortDescription": {"text": statements.get(name, name)}} for name in used]
    run = {
        "tool": {"driver": {"name": "Verijury", "version": __version__, "rules": rules}},
        "originalUriBaseIds": {_ROOT: {"uri": Path.cwd().as_uri().rstrip("/") + "/"}},
        "invocations": [_invocation(results, [answer for answer in answers if isinstance(answer, InputError)])],
        "results": [finding | {"ruleIndex": used.index(finding["ruleId"])} for finding in findings],
    }
    return json.dumps({"$schema": _SCHEMA, "version": "2.1.0", "runs": [run]}, indent=1).encode() + b"\n"


def is_sarif(start: bytes) -> bool:
    return b"sarif" in start.lower() or b'"runs"' in start


def _number_equal_fingerprints(findings: Sequence[Json]) -> None:
    """Code scanning would take findings with one fingerprint for one."""
    seen: Counter[str] = Counter()
    for finding in findings:
        fingerprint = finding["partialFingerprints"][_FINGERPRINT]
        seen[fingerprint] += 1
        finding["partialFingerprints"][_FINGERPRINT] = f"{fingerprint}:{seen[fingerprint]}"


def _invocation(results: Sequence[Result], errors: Sequence[InputError]) -> Json:
    notifications = []
    for error in errors:
        place = _location(Location(error.file, error.line or 1))
        notifications.append({"level": "error", "message": _message(str(error)), "locations": [place]})
    # A task that is true has no finding, so what went into it is said of the invocation.
    notes = [
        {"level": "note", "message": _message(f"{title_of(result)}: {sentence}")}
        for result in results
        for sentence in provenance(result)
    ]
    return {
        "executionSuccessful": not errors,
        "toolExecutionNotifications": notifications,
        "toolConfigurationNotifications": notes,
    }


def _findings(result: Result) -> Iterator[Json]:
    start = Location(result.task, 1, result.function)
    for name, part in result.parts.items():
        if part.counterexample:
            yield _failure(result, name, part, part.counterexample, start)
        elif part.verdict is not Verdict.TRUE:
            text = f"{name} is undecided for {title_of(result)}. {'; '.join(reasons_of(part))}"
            yield _finding(result, _UNDECIDED, "note", text, start, (name, _short(result.task), result.function))
    for warning in result.warnings:
        named = re.fullmatch(
            r"(?:the assertion at|under these assumptions no run gets to) (.*):(\d+)(?:[ ,].*)?", warning, re.DOTALL
        )
        place = Location(named[1], int(named[2])) if named else start
        identity = (_short(place.file), source_line(place, result.quotable), result.function)
        yield _finding(result, _VACUOUS, "warning", f"In {title_of(result)}, {warning}.", place, identity)


def _failure(result: Result, name: str, part: Outcome, failure: Counterexample, start: Location) -> Json:
    place, line = start, ""
    if failure.location and os.path.isfile(failure.location.file):
        place, line = failure.location, source_line(failure.location, result.quotable)
    fault = fault_of(failure)
    text = f"{fault[0].upper()}{fault[1:]}"
    text += f" when {result.function} is called with {arguments_of(failure)}." if failure.arguments else "."
    if not failure.confirmed:
        text += f" It is not confirmed: {failure.note}."
    if part.verdict is Verdict.CONFLICT:
        text += " A proof opposes it."
    # Neither the line's number nor the inputs are part of the fingerprint, as they change while the fault stays.
    identity = (_short(place.file), place.function, line, result.function)
    finding = _finding(result, name, "error" if failure.confirmed else "warning", text, place, identity)
    finding["properties"]["confirmed"] = failure.confirmed
    # A harness and the models of the library are in no file that a viewer could open.
    steps = [step for step in _steps(failure, place) if os.path.isfile(step.place.file)] or [_Step(place, fault)]
    flow = [
        {"location": _location(step.place) | {"message": _message(step.text)}, "nestingLevel": step.depth}
        for step in steps
    ]
    return finding | {"codeFlows": [{"threadFlows": [{"locations": flow}]}]}


def _steps(failure: Counterexample, place: Location) -> Iterator[_Step]:
    """The inputs or the steps of a model, and then the calls from the outermost to the failing one."""
    for read in failure.inputs[:_SHOWN_STEPS]:
        if read.location:
            yield _Step(read.location, f"{read.source} gives {read.value}")
    yield from (_Step(place, moment.action) for moment in failure.steps[-_SHOWN_STEPS:] if moment.action)
    frames = failure.stack[::-1]
    actions = [*(f"it calls {callee.function}" for _, callee in pairwise(frames)), fault_of(failure)]
    if failure.arguments:
        actions[0] += f", with {arguments_of(failure)}"
    for depth, frame in enumerate(frames):
        yield _Step(frame, actions[depth], depth)


def _finding(result: Result, rule: str, level: str, text: str, place: Location, identity: Sequence[str | None]) -> Json:
    """`identity` is what stays the same of it from commit to commit."""
    fingerprints = {_FINGERPRINT: hashlib.sha256(json.dumps([rule, *identity]).encode()).hexdigest()[:32]}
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
    if os.path.isabs(name):
        artifact = {"uri": Path(name).as_uri()}
    else:
        artifact = {"uri": quote(os.fsencode(name)), "uriBaseId": _ROOT}
    location: Json = {"physicalLocation": {"artifactLocation": artifact, "region": {"startLine": max(place.line, 1)}}}
    if place.function:
        location["logicalLocations"] = [{"name": place.function, "kind": "function"}]
    return location
