"""From the files that a user names to the arrays that are learned from."""

import os
from collections import Counter
from collections.abc import Iterable, Sequence
from pathlib import Path

import numpy as np

from verijury.bench.feature_sheet import FeatureSheet
from verijury.bench.formats import aslib
from verijury.bench.limits import NO_LIMIT, Limit, guessed_in_reading, highest_limit
from verijury.bench.portfolios import duration
from verijury.bench.rows import Category, Row
from verijury.core.errors import InputError, UsageError
from verijury.core.events import Observer
from verijury.learn.data import NONE, RIGHT, WRONG, Array, Dataset
from verijury.studies.learning.feature_finder import FeatureFinder
from verijury.studies.learning.programs import Programs
from verijury.studies.learning.source import Source

TASK_LIMIT = 60_000
VERIFIER_LIMIT = 100
#: For each task, a cell for each verifier.
_Cells = list[tuple[Row | None, ...]]


class Tables:
    """The runs of a source, joined with the features and families of its tasks."""

    def __init__(self, source: Source, observer: Observer) -> None:
        self._source = source
        self.table, self.notes = source.members()
        if len(self.table.tasks) > TASK_LIMIT or len(self.table.setups) > VERIFIER_LIMIT:
            size = f"{len(self.table.tasks):,} tasks by {len(self.table.setups):,} verifiers"
            raise UsageError(f"{size} is over the limit of {TASK_LIMIT:,} by {VERIFIER_LIMIT}")
        self._programs = Programs(self.table, source.tasks, observer)
        self.has_programs = self._programs.are_stated
        self._finder = FeatureFinder(source, self.table, self._programs, self._verifiers())
        #: The limit that the dataset rests on, if that is a guess.
        self.guessed_limit = guessed_in_reading(self.table)

    def dataset(self, *, with_outlines: bool = False) -> Dataset:
        """Tasks without features are left out."""
        sheet, outlines = self._finder.features(with_outlines=with_outlines)
        values = self._values(sheet)
        tasks = sorted(set(values if outlines is None else outlines) - self._mislabelled())
        if len(tasks) < 2:
            raise UsageError("at least 2 tasks with features are needed")
        flags = self._property_flags(tasks, sheet)
        costs = self._finder.matched(sheet.costs)
        cells = self._cells(tasks)
        limit = self._limit(cells)
        is_scenario = any(os.path.exists(Path(path, aslib.RUNS)) for path in self.table.sources)
        usual_penalty = 10 if is_scenario else 2
        data = Dataset(
            verifiers=self._verifiers(),
            answers=np.array([[_answer(cell) for cell in row] for row in cells], np.int8),
            ends=np.array([[duration(cell) if limit else 0.0 for cell in row] for row in cells]),
            measured=np.array([[cell is not None for cell in row] for row in cells]),
            limit=limit,
            penalty=self._source.penalty or usual_penalty,
            names=(*sheet.names, *(f"property.{name}" for name in flags)),
            features=np.array([values[task] + self._flags_of(task, flags) for task in tasks], float),
            feature_costs=np.array([max(0.0, costs.get(task, 0.0)) for task in tasks]),
            programs=_numbered(map(self._programs.program, tasks)),
            families=_numbered(self._finder.families(tasks, sheet)),
            folds=self._folds(tasks, sheet),
            outlines=[outlines[task] for task in tasks] if outlines else None,
            origin={
                "features": min(sheet.kinds) if len(sheet.kinds) == 1 else "",
                "properties": self._properties(tasks),
            },
        )
        if lacking := int((~data.measured).sum()):
            self.notes.append(f"{lacking:,} runs are lacking. They count as timeouts, but not for a hardness model.")
        # A file of results that also has families is read twice, and gives its notes twice.
        self.notes = list(dict.fromkeys(self.notes + self._finder.notes + sheet.notes + self._programs.notes))
        return data.within(limit) if limit else data

    def _values(self, sheet: FeatureSheet) -> dict[str, list[float]]:
        values = self._finder.matched(sheet.values)
        if not values:
            example = " for ".join(filter(None, self._programs.key(self.table.tasks[0])))
            raise InputError(f"it has none of the tasks of the results, such as {example}", sheet.path)
        if sheet.path and len(values) < len(self.table.tasks):
            self.notes.append(f"{len(self.table.tasks) - len(values):,} tasks are left out, as they have no features.")
        return values

    def _mislabelled(self) -> set[str]:
        tasks = {row.task for row in self.table.rows if row.confirmed and row.category is Category.WRONG}
        if tasks:
            self.notes.append(f"Left out, as a confirmed failure belies the label: {', '.join(sorted(tasks)[:10])}.")
        return tasks

    def _folds(self, tasks: Sequence[str], sheet: FeatureSheet) -> Array | None:
        folds = self._finder.matched(sheet.folds)
        if all(folds.get(task) for task in tasks):
            return _numbered(folds[task] for task in tasks)
        if folds:
            self.notes.append("The source's folds are not used, as some tasks are in none.")
        return None

    def _property_flags(self, tasks: Sequence[str], sheet: FeatureSheet) -> list[str]:
        """The properties that each get a feature of 1 or 0. None do if there is one, or the features tell them."""
        properties = sorted({self._programs.key(task).property for task in tasks})
        if len(properties) < 2 or any(name.startswith("property.") for name in sheet.names):
            return []
        return properties

    def _flags_of(self, task: str, properties: list[str]) -> list[float]:
        return [1.0 if name == self._programs.key(task).property else 0.0 for name in properties]

    def _properties(self, tasks: Sequence[str]) -> list[str]:
        """Their bare names, where a task has `unreach-call(fail),no-overflow ILP32`."""
        lists = {self._programs.key(task).property.partition(" ")[0] for task in tasks}
        return sorted({name.partition("(")[0] for names in lists for name in names.split(",") if name})

    def _verifiers(self) -> tuple[str, ...]:
        """A column goes by its verifier's name, unless another column has that verifier too."""
        setups = self.table.setups.values()
        columns_per_verifier = Counter(setup.verifier for setup in setups)
        return tuple(setup.verifier if columns_per_verifier[setup.verifier] == 1 else setup.name for setup in setups)

    def _cells(self, tasks: Sequence[str]) -> _Cells:
        """If most answers have a time, the others are left out."""
        by_task = dict(zip(self.table.tasks, zip(*self.table.columns.values(), strict=True), strict=True))
        cells = [by_task[task] for task in tasks]
        answers = [cell for row in cells for cell in row if cell and cell.answered]
        untimed = [cell for cell in answers if cell.cpu_time is None]
        if not untimed or 2 * len(untimed) >= len(answers):
            return cells
        example = f"{untimed[0].setup.name} on {untimed[0].task}"
        self.notes.append(f"{len(untimed):,} answers have no time and are left out: {example}.")
        left_out = set(untimed)
        return [tuple(None if cell in left_out else cell for cell in row) for row in cells]

    def _limit(self, cells: _Cells) -> float | None:
        """The CPU time for each task. None for a table without times."""
        times = [cell.cpu_time for row in cells for cell in row if cell and cell.answered]
        asked = self._source.cpu_time
        limit = highest_limit(self.table)
        if None in times or not (times or limit):
            if asked:
                raise UsageError("--cpu-time needs a table in which every answer has a CPU time")
            self.notes.append("Most answers have no time, so each task allows one choice.")
            return None
        stated = {setup.cpu_limit for setup in self.table.setups.values() if setup.cpu_limit}
        if limit and len(stated) > 1:
            limit = Limit(min(stated), "the lowest stated limit" if limit.basis else None)
            if not asked:
                self.notes.append(
                    f"The verifiers had different limits, so the lowest holds for all: {min(stated):g} s."
                )
        if asked:
            if limit and asked > limit.seconds:
                self.notes.append(limit.exceeded_note)
            return asked
        if limit is None:
            raise UsageError(NO_LIMIT)
        if limit.basis:
            self.notes.append(limit.guess_note)
            self.guessed_limit = limit.seconds
        return limit.seconds


def _answer(cell: Row | None) -> int:
    if cell and cell.solved:
        return RIGHT
    return WRONG if cell and cell.category is Category.WRONG else NONE


def _numbered(names: Iterable[str]) -> Array:
    """Equal names get one number."""
    listed = list(names)
    numbers = {name: number for number, name in enumerate(sorted(set(listed)))}
    return np.array([numbers[name] for name in listed])
