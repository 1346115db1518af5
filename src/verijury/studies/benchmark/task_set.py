"""The tasks of a benchmark, surveyed and named."""

import os
import time
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

from verijury.bench.definition import read_definition
from verijury.bench.store import Store, StoredTask, storable
from verijury.bench.tasks import Entry, Finder, parse_shard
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


def task_set(words: Sequence[str], options: Options, shard: str | None) -> TaskSet:
    """Every shard sees the same list, sorted by name, and takes each Nth task of it."""
    index, count = (1, 1) if shard is None else parse_shard(shard)
    finder = Finder(_tasks_among)
    entries: list[Entry] = []
    limits: dict[str, Any] | None = None
    for word in words:
        if word.lower().endswith(".xml"):
            definition = read_definition(Path(word), finder)
            if limits not in (None, definition.limits):
                raise UsageError(f"{word} has other limits than the definition before it; give each its own command")
            entries, limits = entries + definition.entries, definition.limits
        else:
            entries += finder.given(word)
    listed: dict[tuple[str, str], Listed] = {}
    passed: Counter[str] = Counter()
    for entry in dict.fromkeys(entries):
        try:
            if task := _listed(entry, options):
                listed.setdefault((name_of(task.path), task.survey.property), task)
        except NotAsked as error:
            passed[error.cause.partition(",")[0]] += 1
    bare = [t.path for t in listed.values() if t.path.suffix != ".yml" and os.path.isfile(t.path.with_suffix(".yml"))]
    if bare:
        finder.notes.append(f"{len(bare):,} programs, such as {bare[0]}, are run without the task file beside them.")
    empty = [note for note in dict.fromkeys(finder.notes) if ": nothing matches " in note]
    said = [note for note in dict.fromkeys(finder.notes) if note not in empty[3:]]
    said += [f"{len(empty) - 3:,} more patterns match nothing."] * (len(empty) > 3)
    notes = [*said, *(f"{n:,} tasks are passed over: {why}." for why, n in passed.items())]
    if not any(os.path.lexists(task.path) for task in listed.values()):
        errors = [task.error for task in listed.values() if task.error]
        raise UsageError(" ".join(errors[:1] or ["there is no task to run.", *notes[-1:]]))
    return TaskSet([listed[key] for key in sorted(listed)][index - 1 :: count], limits or {}, notes)


def _tasks_among(files: list[Path]) -> list[Path]:
    owned = ((language, [f for f in files if f.suffix.lower() in language.suffixes]) for language in languages())
    return [task for language, own in owned for task in language.tasks_among(own)]


def _listed(entry: Entry, options: Options) -> Listed | None:
    if entry.property and options.property is None:
        options = replace(options, property=entry.property)
    try:
        survey = language_of(entry.path).survey(entry.path, options)
    except InputError as error:
        if options.property is not None and entry.property is None and error.file == str(Path(options.property)):
            raise InputError(error.cause, error.file, error.line) from None
        if isinstance(error, NotAsked) and not entry.named:
            raise
        return Listed(entry.path, options, Survey("", None, (), f"error: {error.cause}"), str(error))
    label = survey.expected.value if survey.expected else "unknown"
    if entry.only is not None and entry.only.partition("(")[0] != label:
        return None
    if not survey.is_asked and not entry.named:
        raise NotAsked("they do not list the property", str(entry.path))
    return Listed(entry.path, replace(options, property=survey.narrowed or options.property), survey)


def name_of(path: Path) -> str:
    """A task below the working folder goes by its relative path, so that it has one name on every machine."""
    whole, here = Path(_place_of(path)), Path.cwd()
    plain = Path(os.path.abspath(path))
    if plain.is_relative_to(here) and _place_of(plain) == str(whole) and not whole.is_relative_to(here):
        whole = plain
    return storable(str(whole.relative_to(here) if whole.is_relative_to(here) else whole))


def _place_of(path: Path) -> str:
    return os.path.join(os.path.realpath(path.parent), path.name)


def register(store: Store, tasks: Sequence[Listed]) -> list[tuple[int, str]]:
    """Each task's number and name in the store. A file keeps the name that it has there, from any working folder."""
    stored = list(store.tasks().values())
    names = {task.path: task.name for task in stored}
    places = {task.name: task.path for task in stored}
    contents = {(task.name, task.digest) for task in stored}
    now = max([time.time(), *(task.seen + 1e-3 for task in stored)])
    registered = []
    for task in tasks:
        place, survey = storable(_place_of(task.path)), task.survey
        name = names.get(place) or name_of(task.path)
        is_anothers = places.get(name, place) != place and os.path.exists(places[name])
        if is_anothers and (name, survey.digest) not in contents:
            name = place
        expected = survey.expected and survey.expected.value
        number = store.task_id(StoredTask(name, survey.property, storable(survey.digest), place, expected, now))
        registered.append((number, name))
    return registered
