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

#: Each count with its title, and whether it is shown even if it is 0 for all.
_COUNTS = (
    ("score", "Score", True),
    ("correct", "Correct", True),
    ("correct_proofs", "proofs", False),
    ("correct_alarms", "alarms", False),
    ("wrong", "Wrong", True),
    ("wrong_proofs", "proofs", False),
    ("wrong_alarms", "alarms", False),
    ("correct_unconfirmed", "Unconfirmed", False),
    ("unchecked", "Unchecked", False),
    ("unknown", "Unknown", True),
    ("timeouts", "timeouts", False),
    ("errors", "errors", False),
    ("alone", "Alone", False),
    ("flips", "Flips", False),
)
_STATISTICS = (("total", "total"), ("median", "median"), ("per_point", "per point"))


def describe_summary(summary: Json, pairwise: bool = False) -> str:
    lines = [*_scores(summary), *_resources(_tallies(summary))]
    lines += _matrices(summary["pairwise"]) if pairwise else []
    lines += listing("Disagreements", list(map(_disagreement, summary["disagreements"])))
    flips = [f"{flip['task']}: {flip['verifier']} said {', '.join(flip['verdicts'])}" for flip in summary["flips"]]
    return joined([*lines, *listing("Verdicts that flip", flips), *remarks(summary["notes"])])


def describe_benchmark(done: "Benchmarked") -> str:
    lines = [
        f"{done.store} has {done.earlier + done.made:,} of the {counted(done.total, 'run')}; {done.made:,} are new."
    ]
    lines += [f"{done.skipped:,} could not be made. The same command tries them again."] * bool(done.skipped)
    if done.earlier + done.made:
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


def _scores(summary: Json) -> list[str]:
    tallies = _tallies(summary)
    shown = [(key, title) for key, title, always in _COUNTS if always or any(one.get(key) for _, one in tallies)]
    rows = [[name, *(one.get(key) for key, _ in shown)] for name, one in tallies]
    sizes = map(counted, (len(summary["verifiers"]), summary["tasks"], summary["runs"]), ("verifier", "task", "run"))
    return [", ".join(sizes), "", *grid([["", *(title for _, title in shown)], *rows])]


def _tallies(summary: Json) -> list[tuple[str, Json]]:
    return [*summary["verifiers"].items(), *[(VIRTUAL_BEST, summary["virtual_best"])] * (len(summary["verifiers"]) > 1)]


def _resources(tallies: list[tuple[str, Json]]) -> Iterator[str]:
    columns: list[list[str | float | None]] = [["", "On solved tasks", *(name for name, _ in tallies)]]
    for key, resource in RESOURCES.items():
        for statistic, title in _STATISTICS if any(one["total"][key] is not None for _, one in tallies) else ():
            values = [resource.scaled(one[statistic][key]) for _, one in tallies]
            columns.append([f"{resource.short} ({resource.unit})" if statistic == "total" else "", title, *values])
            deviations = [one["cpu_time_deviation"] for _, one in tallies]
            if (key, statistic) == ("cpu_time", "total") and any(value is not None for value in deviations):
                columns.append(["", "deviation", *deviations])
    if len(columns) > 1:
        yield from ("", *grid(zip(*columns, strict=True)))


def _matrices(pairwise: Json) -> Iterator[str]:
    titles = {
        "timeouts": "Tasks on which both time out",
        "solved": "Tasks that both solve",
        "cpu_time": "CPU seconds of the row's verifier on the tasks that both solve",
    }
    places = [str(place) for place in range(len(pairwise["names"]))]
    for key, title in titles.items():
        rows = [[*row, *values] for *row, values in zip(places, pairwise["names"], pairwise[key], strict=True)]
        yield from ("", f"{title}:", *grid([["", "", *places], *rows], texts=(1,)))


def _disagreement(one: Json) -> str:
    def named(names: list[str]) -> str:
        return ", ".join(names) if len(names) <= 4 else f"{', '.join(names[:3])} and {len(names) - 3} more"

    sides = [f"{verdict} from {named(one[verdict])}" for verdict in ("true", "false", "conflict") if one[verdict]]
    sides += ["the failure is confirmed"] * one["confirmed"]
    return f"{one['task']}: " + "; ".join([f"expected {one['expected']}"] * bool(one["expected"]) + sides)


def describe_comparison(comparison: Json, notes: list[str]) -> str:
    lines = [line for pair in comparison["pairs"] for line in (*_pair(pair), "")]
    lines += [f"Not compared: {', '.join(comparison['unpaired'])}"] if comparison["unpaired"] else []
    lines += ["There is a regression." if comparison["regressed"] else "There is no regression."]
    return joined([*lines, *remarks(notes)])


def _pair(pair: Json) -> Iterator[str]:
    yield f"{pair['old']} -> {pair['new']}, on {counted(pair['tasks'], 'task')}"
    if pair["only_old"] or pair["only_new"]:
        yield f"  Left out: {pair['only_old']:,} tasks without a new run, and {pair['only_new']:,} without an old."
    if speedup := pair["speedup"]:
        spread = f" (deviation: a factor of {number(factor)})" if (factor := speedup["geometric_deviation"]) else ""
        solved = counted(speedup["tasks"], "task")
        yield f"  Speed-up in CPU time, on {solved} that both solve: {number(speedup['geometric_mean'])}{spread}"
        low, middle, high = map(number, speedup["quartiles"])
        ends = f"from {number(speedup['least'])} to {number(speedup['most'])}"
        yield f"  Median {middle}, quartiles {low} and {high}, {ends}; of the totals {number(speedup['total'])}"
    if pair["too_slow"]:
        yield "  This is slower than --max-slowdown allows."
    changes = [f"{one['change']:8}  {one['task']}: {one['old']} -> {one['new']}" for one in pair["changes"]]
    yield from (f"  {line}" for line in listing("Changed verdicts", changes) if line)
    if not changes:
        yield "  No verdict has changed."
