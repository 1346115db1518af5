"""Results as JUnit XML: a suite for each task, and a test for each property."""

from collections.abc import Sequence
from xml.etree.ElementTree import Element, SubElement, indent, tostring

from verijury.app.result import Result
from verijury.core.outcome import Outcome
from verijury.core.verdict import Verdict
from verijury.report.escaping import one_line
from verijury.report.evidence_text import describe_part
from verijury.report.findings import Answer, fault_of, provenance, reasons_of, title_of

_COUNTED = {"failures": "failure", "errors": "error", "skipped": "skipped"}


def as_junit(answers: Sequence[Answer]) -> bytes:
    """False is a failure, unknown is skipped, and a conflict or a bad task is an error."""
    root = Element("testsuites", name="verijury")
    for answer in answers:
        title = _text(title_of(answer) if isinstance(answer, Result) else answer.file)
        seconds = answer.wall_time if isinstance(answer, Result) else 0
        suite = SubElement(root, "testsuite", name=title, time=f"{seconds:.3f}")
        if isinstance(answer, Result):
            _add_properties(suite, answer)
            for name, part in answer.parts.items():
                _add_case(suite, title, name, part, answer)
        else:
            case = SubElement(suite, "testcase", classname=title, name="input", time="0")
            SubElement(case, "error", message=_text(str(answer)), type="input")
    for counted in (root, *root):
        counted.set("tests", str(len(counted.findall(".//testcase"))))
        for attribute, tag in _COUNTED.items():
            counted.set(attribute, str(len(counted.findall(f".//{tag}"))))
    indent(root)
    return b'<?xml version="1.0" encoding="utf-8"?>\n' + tostring(root, encoding="unicode").encode() + b"\n"


def is_junit(start: bytes) -> bool:
    return b"<testsuite" in start


def _add_properties(suite: Element, result: Result) -> None:
    named = [("configuration", file) for file in result.configuration]
    named += [("linked, never called" if is_called is False else "linked", file) for file, is_called in result.linked]
    if named:
        properties = SubElement(suite, "properties")
        for name, file in named:
            SubElement(properties, "property", name=name, value=_text(file))


def _add_case(suite: Element, title: str, name: str, part: Outcome, result: Result) -> None:
    seconds = 0 if result.cached else sum(run.wall_time for run in part.runs)
    case = SubElement(suite, "testcase", classname=title, name=_text(name), time=f"{seconds:.3f}")
    # Many viewers hide a suite's properties, so each test says it too.
    lines = [*describe_part(part, result.quotable), *(f"  {sentence}" for sentence in provenance(result))]
    evidence = "\n".join(map(_text, lines))
    if part.verdict is Verdict.FALSE and (failure := part.counterexample):
        message = fault_of(failure) + (f" at {failure.location}" if failure.location else "")
        SubElement(case, "failure", message=_text(message), type=_text(name)).text = evidence
    elif part.verdict is Verdict.CONFLICT:
        SubElement(case, "error", message="a proof opposes an alarm", type="conflict").text = evidence
    elif part.verdict is Verdict.UNKNOWN:
        SubElement(case, "skipped", message=_text(f"unknown: {'; '.join(reasons_of(part))}")).text = evidence
    else:
        SubElement(case, "system-out").text = evidence


def _text(text: str) -> str:
    """XML has no way to write the two noncharacters."""
    return one_line(text).replace("\ufffe", "?").replace("\uffff", "?")
