"""A table's summary, its logs and a comparison, for the terminal."""

import shlex
from collections.abc import Iterator
from typing import TYPE_CHECKING

from verijury.bench.formats.sources import read_results
from verijury.bench.logs import logs_of
from verijury.bench.relations import VIRTUAL_BEST, summarize
from verijury.bench.summary import Json
from verijury.bench.table import Table
from verijury.core.errors import UsageError
from verijury.report.escaping import joined
from verijury.report.results.series import RESOURCES
from verijury.report.results.wording import counted, grid, listing, number, remarks

if TYPE_CHECKING:
    from verijury.studies.benchmark.run import Benchmarked

#: The counts with their titles.
_COUNTS = {
    "score": "Score",
    "correct": "Correct",
    "correct_proofs": "proofs",
    "correct_alarms": "alarms",
    "wrong": "Wrong",
    "wrong_proofs": "proofs",
    "wrong_alarms": "alarms",
    "correct_unconfirmed": "Unconfirmed",
    "unchecked": "Unchecked",
    "unknown": "Unknown",
    "timeouts": "timeouts",
    "errors": "errors",
    "alone": "Alone",
    "flips": "Flips",
}
#: Any other count is left out if it is 0 for all verifiers.
_ALWAYS_SHOWN = ("score", "correct", "wrong", "unknown")
_MATRICES = {
    "timeouts": "Tasks on which both time out",
    "solved": "Tasks that both solve",
    "cpu_time": "CPU seconds of the row's verifier on the tasks that both solve",
}


def describe_summary(summary: Json, *, pairwise: bool = False) -> str:
    lines = _scores(summary) + _resources(summary)
    if pairwise:
        lines += _matrices(summary["pairwise"])
    lines += listing("Disagreements", list(map(_disagreement, summary["disagreements"])))
    flips = [f"{flip['task']}: {flip['verifier']} said {', '.join(flip['verdicts'])}" for flip in summary["flips"]]
    lines += listing("Verdicts that flip", flips)
    return joined(lines + remarks(summary["notes"]))


def describe_benchmark(done: "Benchmarked") -> str:
    stored = done.earlier + done.made
    lines = [f"{done.store} has {stored:,} of the {counted(done.total, 'run')}; {done.made:,} are new."]
    if done.skipped:
        lines.append(f"{done.skipped:,} could not be made. The same command tries them again.")
    if stored:
        table = read_results(done.store)
        lines += ["", *_scores(summarize(table)), *remarks(table.notes)]
        lines += ["", f"To see more: verijury report {shlex.quote(done.store)} --html report.html"]
    return joined(lines)


def describe_logs(table: Table, task: str) -> str:
    """`task` is a name in the table, or the end of one."""
    names = [task] if task in table.tasks else [name for name in table.tasks if name.endswith(f"/{task}")]
    if len(names) != 1:
        alike = names or [name for name in table.tasks if task in name]
        hint = f"; it has {', '.join(map(repr, alike[:5]))}" if alike else ""
        raise UsageError(f"the table has no one task {task!r}{hint}")
    rows = [row for row in table.rows if row.task == names[0]]
    logs = logs_of(rows)
    lines = []
    for row in rows:
        log = logs.get(row) or row.detail or "It has no log."
        lines += [f"=== {row.setup.name}, run {row.repetition}: {row.status}", *log.expandtabs().split("\n"), ""]
    return joined(lines).rstrip()


def _tallies(summary: Json) -> list[tuple[str, Json]]:
    tallies = list(summary["verifiers"].items())
    if len(tallies) > 1:
        tallies.append((VIRTUAL_BEST, summary["virtual_best"]))
    return tallies


def _scores(summary: Json) -> list[str]:
    tallies = _tallies(summary)
    shown = [key for key in _COUNTS if key in _ALWAYS_SHOWN or any(tally.get(key) for _, tally in tallies)]
    titles = ["", *(_COUNTS[key] for key in shown)]
    rows = [[name, *(tally.get(key) for key in shown)] for name, tally in tallies]
    sizes = [
        counted(len(summary["verifiers"]), "verifier"),
        counted(summary["tasks"], "task"),
        counted(summary["runs"], "run"),
    ]
    return [", ".join(sizes), "", *grid([titles, *rows])]


def _resources(summary: Json) -> list[str]:
    """Each column has two lines of titles."""
    names, tallies = zip(*_tallies(summary), strict=True)
    columns: list[list[str | float | None]] = []
    for key, resource in RESOURCES.items():
        totals = [resource.scaled(tally["total"][key]) for tally in tallies]
        if all(total is None for total in totals):
            continue
        columns.append([f"{resource.short} ({resource.unit})", "total", *totals])
        deviations = [tally["cpu_time_deviation"] for tally in tallies]
        if key == "cpu_time" and any(deviation is not None for deviation in deviations):
            columns.append(["", "deviation", *deviations])
        columns.append(["", "median", *(resource.scaled(tally["median"][key]) for tally in tallies)])
        columns.append(["", "per point", *(resource.scaled(tally["per_point"][key]) for tally in tallies)])
    if not columns:
        return []
    return ["", *grid(zip(["", "On solved tasks", *names], *columns, strict=True))]


def _matrices(pairwise: Json) -> Iterator[str]:
    """The columns go by the numbers of the rows."""
    names = pairwise["names"]
    titles = ["", "", *map(str, range(len(names)))]
    for key, heading in _MATRICES.items():
        rows = [[str(place), name, *pairwise[key][place]] for place, name in enumerate(names)]
        yield from ("", f"{heading}:")
        yield from grid([titles, *rows], texts=(1,))


def _disagreement(disagreement: Json) -> str:
    parts = []
    if disagreement["expected"]:
        parts.append(f"expected {disagreement['expected']}")
    for verdict in ("true", "false", "conflict"):
        names = disagreement[verdict]
        if len(names) > 4:
            parts.append(f"{verdict} from {', '.join(names[:3])} and {len(names) - 3} more")
        elif names:
            parts.append(f"{verdict} from {', '.join(names)}")
    if disagreement["confirmed"]:
        parts.append("the failure is confirmed")
    return f"{disagreement['task']}: {'; '.join(parts)}"


def describe_comparison(comparison: Json, notes: list[str]) -> str:
    lines: list[str] = []
    for pair in comparison["pairs"]:
        lines += _pair(pair)
        lines.append("")
    if comparison["unpaired"]:
        lines.append(f"Not compared: {', '.join(comparison['unpaired'])}")
    lines.append("There is a regression." if comparison["regressed"] else "There is no regression.")
    return joined(lines + remarks(notes))


def _pair(pair: Json) -> Iterator[str]:
    yield f"{pair['old']} -> {pair['new']}, on {counted(pair['tasks'], 'task')}"
    if pair["only_old"] or pair["only_new"]:
        yield f"  Left out: {pair['only_old']:,} tasks without a new run, and {pair['only_new']:,} without an old."
    if speedup := pair["speedup"]:
        factor = speedup["geometric_deviation"]
        spread = f" (deviation: a factor of {number(factor)})" if factor else ""
        solved = counted(speedup["tasks"], "task")
        yield f"  Speed-up in CPU time, on {solved} that both solve: {number(speedup['geometric_mean'])}{spread}"
        low, middle, high = map(number, speedup["quartiles"])
        ends = f"from {number(speedup['least'])} to {number(speedup['most'])}"
        yield f"  Median {middle}, quartiles {low} and {high}, {ends}; of the totals {number(speedup['total'])}"
    if pair["too_slow"]:
        yield "  This is slower than --max-slowdown allows."
    changes = ["{change:8}  {task}: {old} -> {new}".format_map(change) for change in pair["changes"]]
    yield from (f"  {line}" for line in listing("Changed verdicts", changes) if line)
    if not changes:
        yield "  No verdict has changed."
