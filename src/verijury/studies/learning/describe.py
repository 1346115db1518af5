"""The structure of tasks, read from their files without verifying them."""

import os
import re
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

from verijury.core.description import Description
from verijury.core.errors import InputError, UsageError
from verijury.core.events import Notice, Observer, ignore
from verijury.core.verdict import Undecided
from verijury.jury.session import session
from verijury.process.meter import interruptible
from verijury.registry.languages import Options, language_of
from verijury.registry.tools import provide

if TYPE_CHECKING:
    from verijury.bench.table import Table

T = TypeVar("T")


def features(task: str | os.PathLike[str], options: Options | None = None, **changes: Any) -> dict[str, float]:
    """A task's structural features by name. Keyword arguments are fields of `Options`. Raises `InputError`."""
    return describe(Path(task), replace(options or Options(), **changes), lambda found: dict(found.features()))


def describe(path: Path, options: Options, take: Callable[[Description], T], observer: Observer = ignore) -> T:
    """What `take` finds in the description. That counts on demand, so `take` too runs within the limits."""
    language = language_of(path)
    provide({need for question in language.ask_all(path, options) for need in question.needs}, (), options, observer)
    with session(options, path, observer) as context:
        try:
            with interruptible(context.budget):
                return take(language.describe(path, options, context))
        except Undecided as why:
            raise InputError("; ".join(filter(None, (why.detail, why.advice))), str(path)) from None


class Programs:
    """The files of a table's tasks: below `root`, or else where a store has seen them or in the working folder."""

    def __init__(self, table: "Table", root: str | os.PathLike[str] | None, observer: Observer) -> None:
        from verijury.bench.formats.stored import stored_places

        if root is not None and not os.path.isdir(root):
            raise InputError("expected the folder that holds the tasks", os.fspath(root))
        self._root, self._observer = root, observer
        self._stored = stored_places(table.sources)
        self._properties = {row.task: row.property_name for row in table.rows}
        self.notes: list[str] = []

    @property
    def are_stated(self) -> bool:
        return self._root is not None or bool(self._stored)

    def key(self, task: str) -> tuple[str, str]:
        """The task's name without the property that the table may have added, and that property."""
        named = self._properties[task]
        return task.removesuffix(f" [{named}]"), named

    def program(self, task: str) -> str:
        """Equal for tasks that have one program."""
        stored = self._stored.get(self.key(task))
        return stored.digest.split()[0] if stored and stored.property else self.key(task)[0]

    def read(self, tasks: Sequence[str], take: Callable[[Description], T]) -> Mapping[str, T]:
        """What `take` finds in each task that can be read. The others get a note."""
        found, failures, told = {}, [], time.monotonic()
        for done, task in enumerate(tasks):
            if time.monotonic() > told + 10:
                self._observer(Notice(f"Reading the tasks: {done:,} of {len(tasks):,}"))
                told = time.monotonic()
            try:
                found[task] = self._described(task, take)
            except InputError as error:
                failures.append(str(error))
        if not found:
            raise UsageError(f"no task can be read, so name their folder with --tasks; the first is {failures[0]}")
        if failures:
            self.notes.append(f"{len(failures):,} tasks are left out, as they cannot be read. One is {failures[0]}.")
        return found

    def _described(self, task: str, take: Callable[[Description], T]) -> T:
        name, named = self.key(task)
        stored = self._stored.get((name, named))
        places = list(self._places(name, stored and stored.path))
        path = next(filter(os.path.isfile, places), places[0])
        asked, _, model = named.partition(" ")
        options = Options(property=re.sub(r"\(\w+\)", "", asked) or None, data_model=model.strip() or None)
        language = language_of(path)
        try:
            survey = language.survey(path, options)
        except UsageError:
            survey = language.survey(path, options := Options())
        if stored and survey.digest.split()[:1] != stored.digest.split()[:1]:
            raise InputError("it has changed since it was measured", str(path))
        return describe(path, replace(options, property=survey.narrowed or options.property), take, self._observer)

    def _places(self, name: str, stored: str | None) -> Iterator[Path]:
        if self._root is not None:
            parts = [part for part in name.replace("\\", "/").split("/") if part not in ("", ".", "..")]
            yield from (Path(self._root, *parts[start:]) for start in range(len(parts)))
        yield from map(Path, filter(None, (stored, name)))
