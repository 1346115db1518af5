"""The tasks of a benchmark, surveyed and named."""

import os
import time
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

from verijury.bench.definition import Definition, read_definition
from verijury.bench.store import UNREADABLE, Store, StoredTask, storable
from verijury.bench.tasks import Entry, Finder, Shard, parse_shard
from verijury.core.errors import InputError, NotAsked, UsageError
from verijury.jury.question import Survey
from verijury.registry.languages import Options, language_of, languages


class Listed(NamedTuple):
    """`error` says why the task cannot be read, and its survey is then empty."""

    path: Path
    options: Options
    survey: Survey
    error: str | None = None


class TaskSet(NamedTuple):
    """`limits` are those of a benchmark definition, as fields of `Options`."""

    tasks: list[Listed]
    limits: dict[str, Any]
    notes: list[str]


class Registered(NamedTuple):
    """A task with its number and name in a store."""

    task: Listed
    number: int
    name: str


def task_set(words: Sequence[str], options: Options, shard: str | None) -> TaskSet:
    """Every shard sees the same list, sorted by name, and takes each Nth task of it."""
    part = Shard(1, 1) if shard is None else parse_shard(shard)
    finder = Finder(_tasks_among)
    entries, limits = _definition(words, finder)
    tasks: dict[tuple[str, str], Listed] = {}
    passed_over: Counter[str] = Counter()
    for entry in dict.fromkeys(entries):
        try:
            if task := _listed(entry, options):
                tasks.setdefault((name_of(task.path), task.survey.property), task)
        except NotAsked as error:
            passed_over[error.cause.partition(",")[0]] += 1
    paths = [task.path for task in tasks.values()]
    if bare := [path for path in paths if path.suffix != ".yml" and os.path.isfile(path.with_suffix(".yml"))]:
        finder.notes.append(f"{len(bare):,} programs, such as {bare[0]}, are run without the task file beside them.")
    notes = finder.brief_notes()
    notes += [f"{count:,} tasks are passed over: {cause}." for cause, count in passed_over.items()]
    if not any(map(os.path.lexists, paths)):
        if errors := [task.error for task in tasks.values() if task.error]:
            raise UsageError(errors[0])
        raise UsageError(" ".join(["there is no task to run.", *notes[-1:]]))
    by_name = [tasks[key] for key in sorted(tasks)]
    return TaskSet(by_name[part.number - 1 :: part.total], limits, notes)


def _definition(words: Sequence[str], finder: Finder) -> Definition:
    """What the words of a command line stand for together."""
    entries: list[Entry] = []
    limits: dict[str, Any] | None = None
    for word in words:
        if word.lower().endswith(".xml"):
            definition = read_definition(Path(word), finder)
            if limits is not None and limits != definition.limits:
                raise UsageError(f"{word} has other limits than the definition before it; give each its own command")
            entries += definition.entries
            limits = definition.limits
        else:
            entries += finder.given(word)
    return Definition(entries, limits or {})


def _tasks_among(files: list[Path]) -> list[Path]:
    tasks = []
    for language in languages():
        tasks += language.tasks_among([file for file in files if file.suffix.lower() in language.suffixes])
    return tasks


def _listed(entry: Entry, options: Options) -> Listed | None:
    """None if the task does not have the wanted verdict. Raises `NotAsked` if it is to be passed over with a note."""
    if entry.property_file and options.property is None:
        options = replace(options, property=entry.property_file)
    try:
        survey = language_of(entry.path).survey(entry.path, options)
    except InputError as error:
        is_in_property_file = options.property is not None and error.file == str(Path(options.property))
        # A fault in the file of --property is the command's, and not that of one task. So it is never `NotAsked`.
        if is_in_property_file and entry.property_file is None:
            raise InputError(error.cause, error.file, error.line) from None
        if isinstance(error, NotAsked) and not entry.is_named:
            raise
        return Listed(entry.path, options, Survey("", None, (), f"{UNREADABLE} {error.cause}"), str(error))
    label = survey.expected.value if survey.expected else "unknown"
    if entry.wanted_verdict is not None and entry.wanted_verdict.partition("(")[0] != label:
        return None
    if not survey.is_asked and not entry.is_named:
        raise NotAsked("they do not list the property", str(entry.path))
    return Listed(entry.path, replace(options, property=survey.narrowed or options.property), survey)


def name_of(path: Path) -> str:
    """A task below the working folder goes by its relative path, so that it has one name on every machine."""
    here = Path.cwd()
    place = Path(_place_of(path))
    as_written = Path(os.path.abspath(path))
    if place.is_relative_to(here):
        place = place.relative_to(here)
    elif as_written.is_relative_to(here) and _place_of(as_written) == str(place):
        # A link below the working folder leads to it.
        place = as_written.relative_to(here)
    return storable(str(place))


def _place_of(path: Path) -> str:
    """The path without links among its folders."""
    return os.path.join(os.path.realpath(path.parent), path.name)


def register(store: Store, tasks: Sequence[Listed]) -> list[Registered]:
    """A file keeps the name that it has in the store, from any working folder."""
    stored = list(store.tasks().values())
    names = {task.path: task.name for task in stored}
    places = {task.name: task.path for task in stored}
    contents = {(task.name, task.digest) for task in stored}
    # The tasks must be the last seen, even if the clock has been set back.
    now = max([time.time(), *(task.seen + 1e-3 for task in stored)])
    registered = []
    for task in tasks:
        survey = task.survey
        place = storable(_place_of(task.path))
        name = names.get(place) or name_of(task.path)
        is_name_of_another_file = name in places and places[name] != place and os.path.exists(places[name])
        if is_name_of_another_file and (name, survey.digest) not in contents:
            name = place
        expected = survey.expected.value if survey.expected else None
        number = store.task_id(StoredTask(name, survey.property, storable(survey.digest), place, expected, now))
        registered.append(Registered(task, number, name))
    return registered
