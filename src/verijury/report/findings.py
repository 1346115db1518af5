"""What the reports for CI have in common: a finding for each property of each task."""

import os
from collections import defaultdict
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
#: In characters. Any number is as short as this.
_SHORT_VALUE = 40


def title_of(result: Result) -> str:
    return result.task + (f" {result.function}()" if result.function else "")


def provenance(result: Result) -> Iterator[str]:
    """A sentence for each kind of file, other than the task, that went into the result."""
    if result.configuration:
        yield f"Configured by {' and '.join(result.configuration)}."
    if used := [file for file, is_called in result.linked if is_called is not False]:
        entry = result.function or "main"
        yield f"Linked with {', '.join(used)}, of which only what {entry} reaches is verified."
    if unused := [file for file, is_called in result.linked if is_called is False]:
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


def arguments_of(failure: Counterexample) -> str:
    """Numbers come before buffers, as a length or an index is most often what matters. No value is cut off."""
    ordered = sorted(failure.arguments, key=lambda argument: len(argument.value) > _SHORT_VALUE)
    return ", ".join(f"{name} = {value}" for name, value in ordered)


def fault_of(failure: Counterexample) -> str:
    if failure.fault:
        return failure.fault
    return "a call of the error function" if failure.confirmed else "a possible failure"


def reasons_of(part: Outcome) -> list[str]:
    """Why a property is undecided, by each verifier's last run. Verifiers that say the same are named together."""
    runs = [run for run in part.runs if run.reason is Reason.VACUOUS] or part.runs
    last_runs = {run.verifier: run for run in runs}
    verifiers: dict[str, list[str]] = defaultdict(list)
    for name, run in last_runs.items():
        detail = run.detail if run.verdict is Verdict.UNKNOWN else f"it says {run.verdict.value}"
        verifiers[detail or "it gave up"].append(name)
    return [f"{', '.join(names)}: {detail}" for detail, names in verifiers.items()]
