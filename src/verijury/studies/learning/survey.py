"""The features of many tasks, as `verijury features` gives them."""

import csv
import io
import time
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from verijury.app.programs import assignments
from verijury.core.description import Description
from verijury.core.errors import InputError, NotAsked, UsageError
from verijury.core.events import Notice, Observer
from verijury.files.write import write_file
from verijury.registry.languages import Options, language_of, languages
from verijury.studies.learning.describe import describe

FORMAT = 1
_TITLES = ("task", "property", "feature_set", "feature_cost")


class Counted(NamedTuple):
    """`seconds` is what the features cost beyond loading the task, which a verification does anyway."""

    task: str
    property: str
    kind: str
    seconds: float
    features: Mapping[str, float]

    def to_json(self) -> dict[str, Any]:
        about = dict(zip(_TITLES, (self.task, self.property, self.kind, self.seconds), strict=True))
        return {"format": FORMAT, **about, "features": self.features}


def counted(words: Sequence[str], given: Mapping[str, Any], observer: Observer) -> Iterator[Counted | InputError]:
    """Each task's features, or why it has none."""
    for task, options in _tasks(words, given, observer):
        try:
            yield _counted(task, options, observer)
        except InputError as error:
            yield error


def _tasks(words: Sequence[str], given: Mapping[str, Any], observer: Observer) -> list[tuple[str, Options]]:
    """Files are taken as `verify` takes them. Folders, globs and set files are searched as by `bench`."""
    suffixes = tuple(suffix for language in languages() for suffix in language.suffixes)
    if all(word.lower().endswith(suffixes) and "*" not in word for word in words):
        return [(assignment.task, assignment.options) for assignment in assignments(words, given, config=True)]
    from verijury.studies.benchmark.task_set import name_of, task_set

    if "function" in given:
        raise UsageError("--function is for files that are named one by one")
    tasks, _, notes = task_set(words, Options(**given), shard=None)
    for note in notes:
        observer(Notice(note))
    return [(name_of(task.path), task.options) for task in tasks]


def _counted(task: str, options: Options, observer: Observer) -> Counted:
    def timed(description: Description) -> tuple[str, float, Mapping[str, float]]:
        before = time.thread_time()
        features = description.features()
        return description.kind, round(time.thread_time() - before, 4), features

    kind, seconds, features = describe(Path(task), options, timed, observer)
    name = f"{task} {options.function}" if options.function else task
    return Counted(name, _property(Path(task), options), kind, seconds, features)


def _property(path: Path, options: Options) -> str:
    """As a store names it."""
    try:
        return language_of(path).survey(path, options).property
    except NotAsked:
        return ""


def save_features(rows: Sequence[Counted], path: Path) -> None:
    from verijury.bench.formats.delimited import as_cell

    names = list(dict.fromkeys(name for row in rows for name in row.features))
    out = io.StringIO()
    writer = csv.writer(out, lineterminator="\n")
    writer.writerow([*_TITLES, *names])
    for row in rows:
        values = [row.features.get(name, "") for name in names]
        writer.writerow([as_cell(row.task), as_cell(row.property), as_cell(row.kind), row.seconds, *values])
    content = out.getvalue().encode(errors="backslashreplace")
    write_file(path, content, "a table of features", lambda start: ",".join(_TITLES).encode() in start[:60])
