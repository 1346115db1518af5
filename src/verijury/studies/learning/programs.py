"""The programs behind the tasks of a table."""

import os
import re
import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import TypeVar

from verijury.bench.feature_sheet import TaskKey
from verijury.bench.formats.stored import stored_tasks
from verijury.bench.naming import path_parts
from verijury.bench.store import StoredTask, hash_in
from verijury.bench.table import Table
from verijury.core.description import Description
from verijury.core.errors import InputError, UsageError
from verijury.core.events import Notice, Observer
from verijury.registry.languages import Options, language_of
from verijury.studies.learning.describe import describe

T = TypeVar("T")
_SECONDS_BETWEEN_NOTICES = 10


class Programs:
    """The files of a table's tasks: below `root`, or else where a store has seen them or in the working folder."""

    def __init__(self, table: Table, root: str | os.PathLike[str] | None, observer: Observer) -> None:
        if root is not None and not os.path.isdir(root):
            raise InputError("expected the folder that holds the tasks", os.fspath(root))
        self._root = root
        self._observer = observer
        self._stored = stored_tasks(table.sources)
        self._rows = {row.task: row for row in table.rows}
        self.notes: list[str] = []

    @property
    def are_stated(self) -> bool:
        return self._root is not None or bool(self._stored)

    def key(self, task: str) -> TaskKey:
        return TaskKey(self._rows[task].bare_task, self._rows[task].property_name)

    def program(self, task: str) -> str:
        """Equal for tasks that have one program."""
        stored = self._stored.get(self.key(task))
        return stored.files_digest if stored and stored.was_readable else self.key(task).task

    def read(self, tasks: Sequence[str], take: Callable[[Description], T]) -> Mapping[str, T]:
        """What `take` finds in each task that can be read. The others get a note."""
        results = {}
        failures = []
        last_notice = time.monotonic()
        for done, task in enumerate(tasks):
            if time.monotonic() > last_notice + _SECONDS_BETWEEN_NOTICES:
                self._observer(Notice(f"Reading the tasks: {done:,} of {len(tasks):,}"))
                last_notice = time.monotonic()
            try:
                results[task] = self._described(self.key(task), take)
            except InputError as error:
                failures.append(str(error))
        if not results:
            raise UsageError(f"no task can be read, so name their folder with --tasks; the first is {failures[0]}")
        if failures:
            self.notes.append(f"{len(failures):,} tasks are left out, as they cannot be read. One is {failures[0]}.")
        return results

    def _described(self, key: TaskKey, take: Callable[[Description], T]) -> T:
        stored = self._stored.get(key)
        path = self._file(key.task, stored)
        options = _options_for(stored.property if stored else key.property)
        language = language_of(path)
        try:
            survey = language.survey(path, options)
        except UsageError:
            # Another tool's table may have its own name for the property.
            options = Options()
            survey = language.survey(path, options)
        if stored and hash_in(survey.digest) != stored.files_digest:
            raise InputError("it has changed since it was measured", str(path))
        return describe(path, replace(options, property=survey.narrowed or options.property), take, self._observer)

    def _file(self, name: str, stored: StoredTask | None) -> Path:
        """The first place that has a file. If none has, the first of all, so that the error names it."""
        places = []
        if self._root is not None:
            parts = path_parts(name)
            places += [Path(self._root, *parts[start:]) for start in range(len(parts))]
        if stored:
            places.append(Path(stored.path))
        places.append(Path(name))
        return next(filter(os.path.isfile, places), places[0])


def _options_for(property_name: str) -> Options:
    """From a survey's name for the property, such as `unreach-call(fail) ILP32`. The task's files name the function."""
    names, _, data_model = property_name.partition(" ")
    return Options(property=re.sub(r"\(\w+\)", "", names) or None, data_model=data_model.strip() or None)
