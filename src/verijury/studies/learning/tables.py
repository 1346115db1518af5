"""From the files that a user names to the arrays that are learned from."""

import os
import time
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import TypeVar

import numpy as np

from verijury.bench.formats import aslib
from verijury.bench.formats.features import COST, KIND, VALUES, FeatureSheet, Key, read_features
from verijury.bench.formats.sources import holds_results
from verijury.bench.naming import by_ending
from verijury.bench.portfolios import duration
from verijury.bench.rows import Category, Row
from verijury.core.description import Description, Outline
from verijury.core.errors import InputError, UsageError
from verijury.core.events import Observer
from verijury.learn.data import NONE, RIGHT, WRONG, Array, Dataset
from verijury.studies.learning.describe import Programs
from verijury.studies.learning.source import Source

T = TypeVar("T")
TASK_LIMIT, VERIFIER_LIMIT = 60_000, 100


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
        self._keys = {task: self._programs.key(task) for task in self.table.tasks}

    def dataset(self, with_outlines: bool = False) -> Dataset:
        """Tasks without features are left out."""
        sheet, outlines = self._features(with_outlines)
        values = self._matched(sheet.values)
        if not values:
            first = " for ".join(filter(None, self._keys[self.table.tasks[0]]))
            raise InputError(f"it has none of the tasks of the results, such as {first}", sheet.path)
        if sheet.path and len(values) < len(self._keys):
            self.notes.append(f"{len(self._keys) - len(values):,} tasks are left out, as they have no features.")
        if disputed := {row.task for row in self.table.rows if row.confirmed and row.category is Category.WRONG}:
            self.notes.append(f"Left out, as a confirmed failure belies the label: {', '.join(sorted(disputed)[:10])}.")
        tasks = sorted((values.keys() if outlines is None else outlines.keys()) - disputed)
        if len(tasks) < 2:
            raise UsageError("at least 2 tasks with features are needed")
        names, rows = self._with_properties(sheet.names, {task: values[task] for task in tasks})
        costs, folds = (self._matched(sheet.about.get(name, {})) for name in (COST, "fold"))
        if folds and not all(map(folds.get, tasks)):
            self.notes.append("The source's folds are not used, as some tasks are in none.")
        kinds = set(sheet.about.get(KIND, {}).values())
        cells = self._cells(tasks)
        limit = self._limit(cells)
        is_scenario = any(os.path.exists(Path(path, aslib.RUNS)) for path in self.table.sources)
        data = Dataset(
            verifiers=self._verifiers(),
            answers=np.array([[_answer(cell) for cell in row] for row in cells], np.int8),
            ends=np.array([[duration(cell) if limit else 0.0 for cell in row] for row in cells]),
            measured=np.array([[cell is not None for cell in row] for row in cells]),
            limit=limit,
            penalty=self._source.penalty or (10 if is_scenario else 2),
            names=tuple(names),
            features=np.array(rows, float),
            feature_costs=np.nan_to_num(np.array([max(0.0, float(costs.get(task, 0))) for task in tasks])),
            programs=_numbered(map(self._programs.program, tasks)),
            families=_numbered(self._families(tasks, sheet)),
            folds=_numbered(folds[task] for task in tasks) if all(map(folds.get, tasks)) else None,
            outlines=(outlines and [outlines[task] for task in tasks]) or None,
            origin={"features": kinds.pop() if len(kinds) == 1 else "", "properties": self._properties(tasks)},
        )
        if lacking := int((~data.measured).sum()):
            self.notes.append(f"{lacking:,} runs are lacking. They count as timeouts, but not for a hardness model.")
        self.notes += sheet.notes + self._programs.notes
        return data.within(limit) if limit else data

    def _properties(self, tasks: Sequence[str]) -> list[str]:
        asked = {self._keys[task][1].partition(" ")[0] for task in tasks}
        return sorted({name.partition("(")[0] for names in asked for name in names.split(",") if name})

    def _verifiers(self) -> tuple[str, ...]:
        """A column goes by its verifier's name, unless another column has that verifier too."""
        counts = Counter(setup.verifier for setup in self.table.setups.values())
        return tuple(one.verifier if counts[one.verifier] == 1 else name for name, one in self.table.setups.items())

    def _cells(self, tasks: Sequence[str]) -> list[tuple[Row | None, ...]]:
        rows = dict(zip(self.table.tasks, zip(*self.table.columns.values(), strict=True), strict=True))
        cells = [rows[task] for task in tasks]
        answers = [cell for row in cells for cell in row if cell and cell.answered]
        untimed = {cell: 0 for cell in answers if cell.cpu_time is None}
        if not 0 < 2 * len(untimed) < len(answers):
            return cells
        first = next(iter(untimed))
        self.notes.append(
            f"{len(untimed):,} answers have no time and are left out: {first.setup.name} on {first.task}."
        )
        return [tuple(None if cell in untimed else cell for cell in row) for row in cells]

    def _limit(self, cells: Sequence[Sequence[Row | None]]) -> float | None:
        times = [cell.cpu_time for row in cells for cell in row if cell and cell.answered]
        asked, measured = self._source.cpu_time, self.table.cpu_limit()
        if None in times or not (times or measured):
            if asked:
                raise UsageError("--cpu-time needs a table in which every answer has a CPU time")
            self.notes.append("Most answers have no time, so each task allows one choice.")
            return None
        stated = sorted({setup.cpu_limit for setup in self.table.setups.values() if setup.cpu_limit})
        if len(stated) > 1:
            measured = stated[0]
            self.notes += [f"The verifiers had different limits, so the lowest holds for all: {measured:g} s."] * (
                not asked
            )
        if asked and measured and asked > measured:
            self.notes.append(
                f"Some runs had only {measured:g} s, so what a verifier would solve with more is not known."
            )
        limit = asked or measured or max(filter(None, times), default=1.0)
        if not asked and not all(setup.cpu_limit for setup in self.table.setups.values()):
            self.notes.append(f"The table states no CPU limit. It is taken to be {limit:g} s; --cpu-time sets it.")
        return limit

    def _features(self, with_outlines: bool) -> tuple[FeatureSheet, Mapping[str, Outline] | None]:
        named = self._source.features
        sheet = read_features(Path(named), barred=self._verifiers()) if named is not None else self._found_features()
        if sheet:
            tasks = list(self._matched(sheet.values))
            return sheet, self._programs.read(tasks, _outline) if with_outlines and tasks else None

        def measured(description: Description) -> tuple[Mapping[str, float], float, str, Outline]:
            before = time.thread_time()
            values = description.features()
            return values, time.thread_time() - before, description.kind, description.outline() if with_outlines else ()

        try:
            found = self._programs.read(self.table.tasks, measured)
        except UsageError as error:
            raise UsageError(f"features are needed: name a file of them with --features. Else {error}") from None
        sheet = FeatureSheet("", list({name: 0 for values, *_ in found.values() for name in values}))
        for task, (values, cost, kind, _) in found.items():
            sheet.values[key := self._keys[task]] = [values.get(name, np.nan) for name in sheet.names]
            sheet.about.setdefault(COST, {})[key], sheet.about.setdefault(KIND, {})[key] = str(cost), kind
        return sheet, {task: one[3] for task, one in found.items()} if with_outlines else None

    def _found_features(self) -> FeatureSheet | None:
        """Those of a scenario, or of the one file beside the results that has numbers for their tasks."""
        paths = [Path(path) for path in self.table.sources]
        if scenario := next((path / VALUES for path in paths if os.path.isfile(path / VALUES)), None):
            return read_features(scenario)
        if self._programs.are_stated:
            return None
        folders = dict.fromkeys(path if path.is_dir() else path.parent for path in paths)
        files = (file for folder in folders for file in sorted(folder.glob("*")) if _is_csv(file) and file not in paths)
        sheets = list(self._fitting(files))
        if len(sheets) > 1:
            raise UsageError(f"{sheets[0].path} and {sheets[1].path} may both hold features; name one with --features")
        self.notes += [f"The features are those of {sheet.path}." for sheet in sheets]
        return sheets[0] if sheets else None

    def _fitting(self, files: Iterable[Path]) -> Iterator[FeatureSheet]:
        for file in files:
            try:
                sheet = None if holds_results(file) else read_features(file)
            except InputError:
                if "feature" in file.name.lower():
                    raise
                continue
            # A file with a column for a verifier holds results, and those would give the answer away.
            if sheet and self._matched(sheet.values) and not set(sheet.names) & set(self._verifiers()):
                yield sheet

    def _matched(self, keyed: Mapping[Key, T]) -> dict[str, T]:
        """By the table's names for the tasks. One path may be the end of the other."""
        mine, theirs = {name for name, _ in self._keys.values()}, {name for name, _ in keyed}
        renamed = by_ending(mine - theirs, theirs - mine)
        only = {name: value for (name, _), value in keyed.items()}
        counts = Counter(name for name, _ in keyed)
        found = {}
        for task, (name, named) in self._keys.items():
            name = renamed.get(name, name)
            if (name, named) in keyed or (name, "") in keyed:
                found[task] = keyed[name, named] if (name, named) in keyed else keyed[name, ""]
            elif not named and counts[name] == 1:
                found[task] = only[name]
        return found

    def _with_properties(self, names: list[str], rows: dict[str, list[float]]) -> tuple[list[str], list[list[float]]]:
        asked = sorted({self._keys[task][1] for task in rows})
        if len(asked) < 2 or any(name.startswith("property.") for name in names):
            return names, list(rows.values())
        flagged = [[*row, *(float(self._keys[task][1] == one) for one in asked)] for task, row in rows.items()]
        return [*names, *(f"property.{one}" for one in asked)], flagged

    def _families(self, tasks: Sequence[str], features: FeatureSheet) -> list[str]:
        """From a column `family`, or else the first folder in which the tasks' paths differ."""
        sheets = [features]
        for path in filter(_is_csv, map(Path, self.table.sources)):
            with suppress(InputError):
                sheets.append(read_features(path, only_about=True))
        if self._source.families is not None:
            sheets = [read_features(Path(self._source.families), only_about=True)]
            if not self._matched(sheets[0].about.get("family", {})):
                raise InputError("expected the columns task and family, with the tasks of the results", sheets[0].path)
        stated = {task: name for one in sheets for task, name in self._matched(one.about.get("family", {})).items()}
        folders = [self._keys[task][0].replace("\\", "/").split("/")[:-1] for task in tasks]
        shared = len(os.path.commonprefix(folders))  # noqa: RUF071
        return [stated.get(task) or "".join(own[shared:][:1]) for task, own in zip(tasks, folders, strict=True)]


def _outline(description: Description) -> Outline:
    return description.outline()


def _is_csv(path: Path) -> bool:
    return path.suffix.lower() in (".csv", ".tsv")


def _answer(cell: Row | None) -> int:
    return NONE if cell is None else RIGHT if cell.solved else WRONG if cell.category is Category.WRONG else NONE


def _numbered(names: Iterable[str]) -> Array:
    given = list(names)
    numbers = {name: index for index, name in enumerate(sorted(set(given)))}
    return np.array([numbers[name] for name in given])
