"""The results of `verijury scr` as text."""

from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

from verijury.core.evidence import Moment
from verijury.files.read import read_text
from verijury.report.escaping import joined
from verijury.report.steps import changes, settings
from verijury.scr.asking import SIZE_LIMIT
from verijury.scr.simulator import Stepped


def describe_check(found: Mapping[str, Any]) -> str:
    source, findings = read_text(Path(found["file"]), SIZE_LIMIT).split("\n"), found["findings"]
    lines = [line for one in findings for line in _finding(found["file"], one, source)]
    lines += [f"Warning: {warning}." for warning in found["warnings"]]
    counts = {kind: sum(one["kind"] == kind for one in findings) for kind in ("overlap", "gap")}
    said = " and ".join(f"{count or 'no'} {kind}{'s' * (count > 1)}" for kind, count in counts.items())
    ending = f" so far, as the check did not end ({found['unfinished']})" if found["unfinished"] else ""
    return joined([*lines, f"{found['file']}: {said}{ending}"])


def _finding(file: str, one: Mapping[str, Any], source: Sequence[str]) -> Iterator[str]:
    yield f"{file}:{one['line']}: {one['message']} ({one['property']})"
    yield from (f"  {line:>4} {' '.join(source[line - 1].split())[:200]}" for line in one["rows"])
    state = ", ".join(settings({name: (one["before"] or one["after"])[name] for name in one["reads"]})) or "any state"
    yield f"  For example: from {state}, on {one['input']}" if one["input"] else f"  For example: {state}"
    if one["unreachable"]:
        yield "  Induction proves that this cannot be reached."


def describe_invariants(proved: Mapping[str, Sequence[str]]) -> str:
    """Each line can be asserted as it stands."""
    lines = [fact if where == "true" else f"{where} => {fact}" for where, facts in proved.items() for fact in facts]
    return joined(lines) or "No invariant was proved."


def describe_step(number: int, earlier: Moment | None, step: Stepped) -> str:
    if earlier is None:
        lines = [f"0: {', '.join(settings(step.moment.values))}"]
    else:
        changed = ", ".join(changes(earlier, step.moment))
        lines = [f"{number}: {step.moment.action}" + f"  ->  {changed}" * bool(changed)]
    lines += [*(f"   {note}" for note in step.notes), *(f"   violates {name}" for name in step.violated)]
    return joined(lines)
