"""The results of `verijury scr` as text."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

from verijury.core.evidence import Moment
from verijury.files.read import read_text
from verijury.report.escaping import joined
from verijury.report.steps import changes, settings
from verijury.scr.asking import SIZE_LIMIT
from verijury.scr.flaws import FlawKind
from verijury.scr.simulator import Stepped


def describe_check(report: Mapping[str, Any]) -> str:
    """`report` is what `check_spec` returns."""
    file = report["file"]
    source = read_text(Path(file), SIZE_LIMIT).split("\n")
    lines = [line for finding in report["findings"] for line in _finding(file, finding, source)]
    lines += [f"Warning: {warning}." for warning in report["warnings"]]
    counts = Counter(finding["kind"] for finding in report["findings"])
    summary = " and ".join(_counted(counts[kind], kind) for kind in FlawKind)
    if report["unfinished"]:
        summary += f" so far, as the check did not end ({report['unfinished']})"
    return joined([*lines, f"{file}: {summary}"])


def _counted(count: int, noun: str) -> str:
    if count == 0:
        return f"no {noun}"
    return f"1 {noun}" if count == 1 else f"{count} {noun}s"


def _finding(file: str, finding: Mapping[str, Any], source: Sequence[str]) -> Iterator[str]:
    yield f"{file}:{finding['line']}: {finding['message']} ({finding['property']})"
    for line in finding["rows"]:
        row = " ".join(source[line - 1].split())
        yield f"  {line:>4} {row[:200]}"
    # The example for a conditions table is one state, and for any other table a step.
    is_step = finding["input"] is not None
    state = finding["before"] if is_step else finding["after"]
    example = ", ".join(settings({name: state[name] for name in finding["reads"]})) or "any state"
    yield f"  For example: from {example}, on {finding['input']}" if is_step else f"  For example: {example}"
    if finding["unreachable"]:
        yield "  Induction proves that this cannot be reached."


def describe_invariants(proved: Mapping[str, Sequence[str]]) -> str:
    """Each line can be asserted as it stands."""
    lines = []
    for premise, invariants in proved.items():
        prefix = "" if premise == "true" else f"{premise} => "
        lines += [prefix + invariant for invariant in invariants]
    return joined(lines) or "No invariant was proved."


def describe_step(number: int, earlier: Moment | None, step: Stepped) -> str:
    """The start, which has nothing `earlier`, shows the whole state. A step shows what it changes."""
    if earlier is None:
        heading = f"0: {', '.join(settings(step.moment.values))}"
    else:
        heading = f"{number}: {step.moment.action}"
        if changed := changes(earlier, step.moment):
            heading += f"  ->  {', '.join(changed)}"
    notes = [f"   {note}" for note in step.notes]
    violations = [f"   violates {name}" for name in step.violated]
    return joined([heading, *notes, *violations])
