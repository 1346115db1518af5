"""Sheets put together as one table, with a cell for each task and verifier."""

import math
import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import replace
from difflib import get_close_matches
from statistics import mode

from verijury.bench.naming import align_tasks, name_setups
from verijury.bench.rows import RESOURCES, TIMEOUT, Category, Row, Setup, Sheet, Spread, judge
from verijury.core.errors import UsageError
from verijury.core.verdict import Verdict

CELL_LIMIT = 20_000_000
Column = list[Row | None]
#: The setup of the virtual best's cell for a task that no verifier solves.
_NOBODY = Setup("")


class Table:
    """`rows` has every run. `columns` has, for each verifier, a cell or None for each of `tasks`.

    The cell of a run that was repeated stands for all its repetitions.
    """

    def __init__(self, rows: list[Row], sources: Sequence[str] = (), notes: Sequence[str] = ()) -> None:
        self.rows = rows
        self.sources = list(sources)
        self.notes = list(notes)
        self.tasks = sorted({row.task for row in rows})
        self.setups = {setup.name: setup for setup in dict.fromkeys(row.setup for row in rows)}
        if len(self.tasks) * len(self.setups) > CELL_LIMIT:
            size = f"{len(self.tasks):,} tasks by {len(self.setups):,} verifiers"
            raise UsageError(f"a table of {size} is over the limit of {CELL_LIMIT:,} cells")
        self.columns: dict[str, Column] = {name: [None] * len(self.tasks) for name in self.setups}
        self._best: Column = []
        places = {task: index for index, task in enumerate(self.tasks)}
        repeated: dict[tuple[str, int], list[Row]] = {}
        for row in rows:
            column, index = self.columns[row.setup.name], places[row.task]
            if first := column[index]:
                repeated.setdefault((row.setup.name, index), [first]).append(row)
            else:
                column[index] = row
        for (name, index), runs in repeated.items():
            self.columns[name][index] = _one_for_all(runs)

    @staticmethod
    def of(sheets: Sequence[Sheet]) -> "Table":
        """The sheets' rows are taken over, and given the names that they have in the table."""
        notes = [note for sheet in sheets for note in sheet.notes] + align_tasks(sheets)
        name_setups(sheets)
        rows = [row for sheet in sheets for row in sheet.rows]
        notes += _share_labels(rows)
        return Table(rows, [sheet.path for sheet in sheets], notes)

    def name_of(self, name: str) -> str:
        """Raises `UsageError` unless it is the name of a column."""
        if name in self.setups:
            return name
        alike = self._columns_of(name)
        shown = alike or get_close_matches(name, self.setups, 3) or list(self.setups)[:20]
        raise UsageError(f"the table has no verifier {name!r}; it has {', '.join(map(repr, shown))}")

    def _columns_of(self, verifier: str) -> list[str]:
        return [name for name, setup in self.setups.items() if setup.verifier == verifier]

    def names_in(self, listed: str | Iterable[str]) -> list[str]:
        names = self.split(listed) if isinstance(listed, str) else listed
        return [self.name_of(name) for name in names]

    def split(self, listed: str) -> list[str]:
        """The parts between commas. A name with a comma in it stays whole, even with a `:SLICE` after it."""

        def is_name(part: str) -> bool:
            return part in self.setups or re.sub(":[^:,]*$", "", part) in self.setups

        pieces = listed.split(",")
        parts = []
        while pieces:
            count = len(pieces)
            while count > 1 and not is_name(",".join(pieces[:count]).strip()):
                count -= 1
            parts.append(",".join(pieces[:count]).strip())
            del pieces[:count]
        return parts

    def only(self, names: str | Iterable[str]) -> "Table":
        """The same table with some of its verifiers. One that has several columns stands for them all."""
        wanted = []
        for name in self.split(names) if isinstance(names, str) else names:
            if name not in self.setups and (columns := self._columns_of(name)):
                wanted += columns
            else:
                wanted.append(self.name_of(name))
        order = {name: index for index, name in enumerate(wanted)}
        rows = sorted((row for row in self.rows if row.setup.name in order), key=lambda row: order[row.setup.name])
        return Table(rows, self.sources, self.notes)

    def virtual_best(self) -> Column:
        """For each task, the best run of any verifier."""
        if not self._best:
            self._best = [_best(list(filter(None, cells))) for cells in zip(*self.columns.values(), strict=True)]
        return self._best


def _best(cells: list[Row]) -> Row:
    """The fastest correct run. Without a label, answers that oppose each other count only if one is confirmed."""
    solved = [cell for cell in cells if cell.category is Category.CORRECT]
    if not solved:
        solved = [cell for cell in cells if cell.category is Category.UNCHECKED]
        if len({cell.verdict for cell in solved}) > 1:
            solved = [cell for cell in solved if cell.confirmed]
    if solved:
        return min(solved, key=lambda cell: math.inf if cell.cpu_time is None else cell.cpu_time)
    reason = TIMEOUT if all(cell.reason == TIMEOUT for cell in cells) else None
    first = cells[0]
    return Row(first.task, first.property_name, _NOBODY, Verdict.UNKNOWN, Category.UNSOLVED, first.expected, reason)


def _one_for_all(runs: list[Row]) -> Row:
    """The cell for the repetitions of a run. Its costs are the means of the repetitions that decide it."""
    runs.sort(key=lambda run: run.repetition)
    deciding = _deciding(runs)
    cell = replace(deciding[0], confirmed=any(run.confirmed for run in deciding))
    are_opposed = len({run.verdict for run in runs if run.answered}) > 1
    if are_opposed and cell.category is not Category.WRONG:
        cell.verdict = Verdict.CONFLICT
        cell.category = Category.UNSOLVED
        cell.confirmed = False
    deviations = {}
    for resource in RESOURCES:
        values = [value for run in deciding if (value := getattr(run, resource)) is not None]
        setattr(cell, resource, math.fsum(values) / len(values) if values else None)
        deviations[resource] = _deviation(values)
    cell.spread = Spread(tuple(run.outcome for run in runs), deviations["cpu_time"], deviations["wall_time"])
    return cell


def _deciding(runs: list[Row]) -> list[Row]:
    """The wrong answers if there are any, else the answers if most runs gave one, else the commonest failure."""
    if wrong := [run for run in runs if run.category is Category.WRONG]:
        return wrong
    answers = [run for run in runs if run.answered]
    if 2 * len(answers) > len(runs):
        return answers
    failures = [run for run in runs if not run.answered]
    commonest = mode(run.status for run in failures)
    return [run for run in failures if run.status == commonest]


def _deviation(values: list[float]) -> float | None:
    """That of a sample. `statistics.stdev` computes with exact fractions, which is too slow for a large table."""
    if len(values) < 2:
        return None
    mean = math.fsum(values) / len(values)
    return math.sqrt(sum((value - mean) ** 2 for value in values) / (len(values) - 1))


def _share_labels(rows: list[Row]) -> list[str]:
    """A run without an expected verdict is judged by the one that other runs of its task have."""
    tasks_by_label: defaultdict[Verdict | None, set[str]] = defaultdict(set)
    for row in rows:
        tasks_by_label[row.expected].add(row.task)
    true, false = tasks_by_label[Verdict.TRUE], tasks_by_label[Verdict.FALSE]
    with_one_label = true ^ false
    if partly_labelled := tasks_by_label[None] & with_one_label:
        for row in rows:
            if row.expected is None and row.task in partly_labelled:
                row.expected = Verdict.TRUE if row.task in true else Verdict.FALSE
                if row.category is Category.UNCHECKED:
                    row.category = judge(row.verdict, row.expected)
    if both := true & false:
        return [f"{len(both):,} tasks, such as {min(both)}, are expected true in some runs and false in others."]
    return []
