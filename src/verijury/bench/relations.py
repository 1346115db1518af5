"""How verifiers relate: common timeouts and run times, who solves what, and disagreements."""

import math
from array import array
from collections import Counter
from collections.abc import Mapping
from itertools import compress

from verijury.bench.limits import guessed_in_reading
from verijury.bench.rows import TIMEOUT, Category, Row
from verijury.bench.summary import Json, standings, tally
from verijury.bench.table import Column, Table
from verijury.core.verdict import Verdict

FORMAT = 1
#: Pairs are made of the best so many verifiers.
PAIRED_LIMIT = 25
VIRTUAL_BEST = "virtual best"


def summarize(table: Table) -> Json:
    """Everything that `verijury report --json` prints."""
    verifiers = standings(table)
    solvers = _solvers(table, list(verifiers))
    alone: dict[str, list[str]] = {name: [] for name in verifiers}
    for task, names in zip(table.tasks, solvers, strict=True):
        if len(names) == 1:
            alone[names[0]].append(task)
    for name, tasks in alone.items():
        verifiers[name]["alone"] = len(tasks)
    paired = {name: table.columns[name] for name in list(verifiers)[:PAIRED_LIMIT]}
    notes = list(table.notes)
    if len(paired) < len(verifiers):
        notes.append(f"Pairs are made of the best {PAIRED_LIMIT} verifiers; choose others with --use.")
    if lacking := sum(len(table.tasks) - figures["tasks"] for figures in verifiers.values()):
        notes.append(f"{lacking:,} of the {len(table.tasks) * len(verifiers):,} cells of the table have no run.")
    if any(figures["unchecked"] for figures in verifiers.values()):
        notes.append("An answer to a task without an expected verdict is unchecked: it is solved, but has no points.")
    # A verifier may have that name too.
    best_name = f"{VIRTUAL_BEST}*" if VIRTUAL_BEST in paired else VIRTUAL_BEST
    return {
        "format": FORMAT,
        "sources": table.sources,
        "tasks": len(table.tasks),
        "runs": len(table.rows),
        "guessed_cpu_limit": guessed_in_reading(table),
        "verifiers": verifiers,
        "virtual_best": tally(table.virtual_best()),
        "pairwise": _pairwise({best_name: table.virtual_best(), **paired}),
        "solved_by": [{"verifiers": list(names), "tasks": count} for names, count in Counter(solvers).most_common()],
        "alone": alone,
        "disagreements": _disagreements(table),
        "flips": [
            {"task": cell.task, "verifier": name, "verdicts": list(cell.spread.outcomes)}
            for name, column in table.columns.items()
            for cell in column
            if cell and cell.spread and cell.spread.flips
        ],
        "notes": notes,
    }


def _as_bits(flags: list[bool]) -> int:
    """A set of tasks as a number. It has a byte for each task, which is the quickest to make."""
    return int.from_bytes(bytes(flags), "little")


def _solved_flags(column: Column) -> list[bool]:
    return [cell is not None and cell.solved for cell in column]


def _solvers(table: Table, names: list[str]) -> list[tuple[str, ...]]:
    """For each task, the verifiers that solve it."""
    solved = [_solved_flags(table.columns[name]) for name in names]
    return [tuple(compress(names, flags)) for flags in zip(*solved, strict=True)]


def _pairwise(columns: Mapping[str, Column]) -> Json:
    """Matrices by `names`. `cpu_time[i][j]` is what i took on the tasks that both i and j solve."""
    timeouts = [[cell is not None and cell.reason == TIMEOUT for cell in column] for column in columns.values()]
    solved = list(map(_solved_flags, columns.values()))
    times: list[list[float | None]] = []
    for column, flags in zip(columns.values(), solved, strict=True):
        seconds = [cell.cpu_time if cell and is_solved else 0.0 for cell, is_solved in zip(column, flags, strict=True)]
        known = array("d", [time for time in seconds if time is not None])
        is_timed = len(known) == len(seconds)
        times.append([math.fsum(compress(known, others)) if is_timed else None for others in solved])
    return {"names": list(columns), "timeouts": _overlaps(timeouts), "solved": _overlaps(solved), "cpu_time": times}


def _overlaps(flags: list[list[bool]]) -> list[list[int]]:
    """For each pair of lists, on how many tasks both are true."""
    sets = list(map(_as_bits, flags))
    return [[(first & second).bit_count() for second in sets] for first in sets]


def _disagreements(table: Table) -> list[Json]:
    """The tasks on which answers oppose each other or the expected verdict, in any repetition."""
    proved = {row.task for row in table.rows if row.verdict is Verdict.TRUE}
    disputed: dict[str, list[Row]] = {
        row.task: []
        for row in table.rows
        if row.category is Category.WRONG
        or row.verdict is Verdict.CONFLICT
        or (row.verdict is Verdict.FALSE and row.task in proved)
    }
    for row in table.rows:
        if row.task in disputed:
            disputed[row.task].append(row)

    def saying(rows: list[Row], verdict: Verdict) -> list[str]:
        return list(dict.fromkeys(row.setup.name for row in rows if row.verdict is verdict))

    return [
        {
            "task": task,
            "expected": next((row.expected.value for row in rows if row.expected), None),
            **{verdict.value: saying(rows, verdict) for verdict in (Verdict.TRUE, Verdict.FALSE, Verdict.CONFLICT)},
            "confirmed": any(row.confirmed for row in rows),
        }
        for task, rows in sorted(disputed.items())
    ]
