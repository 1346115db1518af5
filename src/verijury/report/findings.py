"""What the reports for CI have in common: a finding for each property of each task."""

import os
from collections.abc import Container, Iterator
from pathlib import Path

from verijury.app.result import Result
from verijury.core.errors import InputError
from verijury.core.evidence import Counterexample, Location
from verijury.core.outcome import Outcome
from verijury.core.verdict import Reason, Verdict
from verijury.files.read import read_text

#: A task's result, or why it has none.
Answer = Result | InputError
#: In bytes. No line of a larger file is quoted.
SOURCE_LIMIT = 32_000_000
_ARGUMENT_ROOM = 400


def title_of(result: Result) -> str:
    return result.task + (f" {result.function}()" if result.function else "")


def provenance(result: Result) -> Iterator[str]:
    """A sentence for each kind of file, other than the task, that went into the result."""
    if result.configuration:
        yield f"Configured by {' and '.join(result.configuration)}."
    if used := [one.file for one in result.linked if one.is_called is not False]:
        entry = result.function or "main"
        yield f"Linked with {', '.join(used)}, of which only what {entry} reaches is verified."
    if unused := [one.file for one in result.linked if one.is_called is False]:
        yield f"Linked with {', '.join(unused)}, of which no function is called, so none is verified; see --function."


def is_quotable(place: Location, quotable: Container[str]) -> bool:
    return "\0" not in place.file and os.path.realpath(place.file) in quotable


def source_line(place: Location, quotable: Container[str]) -> str:
    """Empty if the file is not among the `quotable`, or cannot be read."""
    if not is_quotable(place, quotable):
        return ""
    try:
        lines = read_text(Path(place.file), SOURCE_LIMIT).split("\n")
    except InputError:
        return ""
    return " ".join(lines[place.line - 1].split()) if 0 < place.line <= len(lines) else ""


def arguments_of(found: Counterexample) -> str:
    values = ((name, v if len(v) <= _ARGUMENT_ROOM else f"{v[:_ARGUMENT_ROOM]} ...") for name, v in found.arguments)
    return ", ".join(f"{name} = {value}" for name, value in values)


def fault_of(found: Counterexample) -> str:
    return found.fault or ("a call of the error function" if found.confirmed else "a possible failure")


def reasons_of(part: Outcome) -> Iterator[str]:
    """Why a property is undecided. Verifiers that say the same are named together."""
    runs = [run for run in part.runs if run.reason is Reason.VACUOUS] or list(part.runs)
    said: dict[str, dict[str, None]] = {}
    for run in {run.verifier: run for run in runs}.values():
        detail = run.detail if run.verdict is Verdict.UNKNOWN else f"it says {run.verdict.value}"
        said.setdefault(detail or "it gave up", {})[run.verifier] = None
    return (f"{', '.join(names)}: {detail}" for detail, names in said.items())
