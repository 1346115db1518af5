"""Finding the features and families of a table's tasks."""

import math
import os
import time
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple, TypeVar

from verijury.bench.feature_sheet import FeatureSheet, TaskKey
from verijury.bench.formats.aslib_features import VALUES, read_scenario_features
from verijury.bench.formats.features import read_families, read_features
from verijury.bench.formats.sources import holds_results, is_csv
from verijury.bench.naming import by_ending
from verijury.bench.table import Table
from verijury.core.description import Description, Outline
from verijury.core.errors import InputError, UsageError
from verijury.studies.learning.programs import Programs
from verijury.studies.learning.source import Source

T = TypeVar("T")


class Features(NamedTuple):
    sheet: FeatureSheet
    #: By task. None if they were not asked for.
    outlines: Mapping[str, Outline] | None


class _Counts(NamedTuple):
    values: Mapping[str, float]
    seconds: float
    kind: str
    outline: Outline


class FeatureFinder:
    """A column with the name of one of `verifiers` holds results, and so is no feature."""

    def __init__(self, source: Source, table: Table, programs: Programs, verifiers: Sequence[str]) -> None:
        self._source = source
        self._paths = [Path(path) for path in table.sources]
        self._programs = programs
        self._verifiers = verifiers
        self._keys = {task: programs.key(task) for task in table.tasks}
        self.notes: list[str] = []

    def matched(self, by_key: Mapping[TaskKey, T]) -> dict[str, T]:
        """By the table's names for the tasks. One path may be the end of the other."""
        keys_per_name = Counter(key.task for key in by_key)
        only_keys = {key.task: key for key in by_key if keys_per_name[key.task] == 1}
        names = {key.task for key in self._keys.values()}
        renamed = by_ending(names - keys_per_name.keys(), keys_per_name.keys() - names)
        by_task = {}
        for task, key in self._keys.items():
            name = renamed.get(key.task, key.task)
            if TaskKey(name, key.property) in by_key:
                by_task[task] = by_key[TaskKey(name, key.property)]
            elif TaskKey(name) in by_key:
                by_task[task] = by_key[TaskKey(name)]
            elif not key.property and name in only_keys:
                by_task[task] = by_key[only_keys[name]]
        return by_task

    def features(self, *, with_outlines: bool) -> Features:
        sheet = self._sheet_from_a_file()
        if sheet is None:
            return self._counted(with_outlines=with_outlines)
        if with_outlines and (tasks := list(self.matched(sheet.values))):
            return Features(sheet, self._programs.read(tasks, lambda description: description.outline()))
        return Features(sheet, None)

    def _sheet_from_a_file(self) -> FeatureSheet | None:
        """The named file, or a scenario's, or the one beside the results that has numbers for their tasks."""
        if self._source.features is not None:
            file = Path(self._source.features)
            is_arff = file.suffix.lower() == ".arff"
            return read_scenario_features(file) if is_arff else read_features(file, barred=self._verifiers)
        for path in self._paths:
            if os.path.isfile(path / VALUES):
                return read_scenario_features(path / VALUES)
        if self._programs.are_stated:
            return None
        folders = dict.fromkeys(path if path.is_dir() else path.parent for path in self._paths)
        files = [file for folder in folders for file in sorted(folder.glob("*"))]
        sheets = list(self._fitting(file for file in files if is_csv(file) and file not in self._paths))
        if not sheets:
            return None
        if len(sheets) > 1:
            raise UsageError(f"{sheets[0].path} and {sheets[1].path} may both hold features; name one with --features")
        self.notes.append(f"The features are those of {sheets[0].path}.")
        return sheets[0]

    def _fitting(self, files: Iterable[Path]) -> Iterator[FeatureSheet]:
        for file in files:
            if holds_results(file):
                continue
            try:
                sheet = read_features(file)
            except InputError:
                if "feature" in file.name.lower():
                    raise
                continue
            # A file with a column for a verifier holds results, and those would give the answer away.
            if self.matched(sheet.values) and set(sheet.names).isdisjoint(self._verifiers):
                yield sheet

    def _counted(self, *, with_outlines: bool) -> Features:
        def count(description: Description) -> _Counts:
            before = time.thread_time()
            values = description.features()
            seconds = time.thread_time() - before
            return _Counts(values, seconds, description.kind, description.outline() if with_outlines else ())

        try:
            by_task = self._programs.read(list(self._keys), count)
        except UsageError as error:
            raise UsageError(f"features are needed: name a file of them with --features. Else {error}") from None
        sheet = FeatureSheet("", list(dict.fromkeys(name for counts in by_task.values() for name in counts.values)))
        for task, counts in by_task.items():
            sheet.values[self._keys[task]] = [counts.values.get(name, math.nan) for name in sheet.names]
            sheet.costs[self._keys[task]] = counts.seconds
            sheet.kinds.add(counts.kind)
        return Features(sheet, {task: counts.outline for task, counts in by_task.items()} if with_outlines else None)

    def families(self, tasks: Sequence[str], features: FeatureSheet) -> list[str]:
        """For each task. Without a stated family, it is the first folder in which the tasks' paths differ."""
        stated = self._stated_families(features)
        folders = {task: self._keys[task].task.replace("\\", "/").split("/")[:-1] for task in tasks}
        shared = len(os.path.commonprefix(list(folders.values())))  # noqa: RUF071
        by_folder = {task: names[shared] for task, names in folders.items() if len(names) > shared}
        return [stated.get(task) or by_folder.get(task, "") for task in tasks]

    def _stated_families(self, features: FeatureSheet) -> dict[str, str]:
        if self._source.families is not None:
            sheet = read_families(Path(self._source.families))
            self.notes += sheet.notes
            if families := self.matched(sheet.families):
                return families
            raise InputError("expected the columns task and family, with the tasks of the results", sheet.path)
        families = self.matched(features.families)
        for path in filter(is_csv, self._paths):
            # The CSV of table-generator is no plain table, and has no families.
            with suppress(InputError):
                sheet = read_families(path)
                if sheet.families:
                    families |= self.matched(sheet.families)
                    self.notes += sheet.notes
        return families
