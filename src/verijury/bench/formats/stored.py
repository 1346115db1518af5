"""A store as a sheet."""

import json
import os
import sys
import zlib
from collections import defaultdict
from collections.abc import Container, Sequence
from itertools import chain
from pathlib import Path
from typing import Any

from verijury.bench.feature_sheet import TaskKey
from verijury.bench.reserve import reserved_runs
from verijury.bench.rows import Row, Setup, Sheet, judge
from verijury.bench.store import MAGIC, Store, StoredTask, opened, unpack_log
from verijury.core.verdict import Verdict

_VERDICTS = {verdict.value: verdict for verdict in Verdict}
_MEASURED = ("verdict", "reason", "detail", "confirmed", "cpu_time", "wall_time", "memory", "energy", "version", "host")
_RUNS = f"SELECT id, task, setup, repetition, {', '.join(_MEASURED)} FROM runs ORDER BY setup, id"


def read_store(path: Path) -> Sheet:
    with opened(path) as store:
        sheet = _sheet(store)
    sheet.read_logs = lambda keys: _logs(path, keys)
    return sheet


def _current_keys(stored: dict[int, StoredTask]) -> dict[int, TaskKey]:
    """By their numbers, the tasks whose files are as they were last seen, each with its name in a table."""
    last_seen = {task.name: task for task in sorted(stored.values(), key=lambda task: task.seen)}
    variants: dict[TaskKey, dict[int, StoredTask]] = defaultdict(dict)
    for number, task in stored.items():
        last = last_seen[task.name]
        if task.seen == last.seen or (task.was_readable and task.files_digest == last.files_digest):
            variants[TaskKey(task.name, task.property)][number] = task
    keys = {}
    for key, tasks in variants.items():
        if len(tasks) == 1:
            keys.update(dict.fromkeys(tasks, key))
        else:
            keys.update(_told_apart(key, {number: task.rules for number, task in tasks.items()}))
    return keys


def _told_apart(key: TaskKey, rules: dict[int, list[str]]) -> dict[int, TaskKey]:
    """One property of one file, asked under several sets of rules, as `unreach-call (stack 1048576)`.

    If all the others only add to one set, that keeps the plain name, and so still meets the runs of other sources.
    """
    plainest = min(rules.values(), key=len)
    is_shared = all(words[: len(plainest)] == plainest for words in rules.values())
    keys = {}
    for number, words in rules.items():
        added = words[len(plainest) :] if is_shared else words
        keys[number] = TaskKey(key.task, f"{key.property} ({' '.join(added)})") if added else key
    return keys


def _sheet(store: Store) -> Sheet:
    sheet = Sheet(str(store.path))
    stored = store.tasks()
    tasks = {
        number: (key.task, key.property, _VERDICTS.get(stored[number].expected or ""))
        for number, key in _current_keys(stored).items()
    }
    setups = {}
    for number, verifier, version, text in store.query("SELECT id, verifier, version, settings FROM setups"):
        settings = json.loads(text)
        setups[number] = Setup(verifier, version, settings, settings.get("cpu_time"), sheet.path)
    by_setup: dict[int, list[Row]] = {number: [] for number in setups}
    other_versions = defaultdict(set)
    outdated = 0
    for run in chain(store.query(_RUNS), _runs_in_reserve(store, setups)):
        number, task, setup, repetition, word, reason, detail, confirmed, cpu, wall, memory, energy, version, host = run
        if task not in tasks:
            outdated += 1
            continue
        name, property_name, expected = tasks[task]
        verdict = _VERDICTS[word]
        # Most runs repeat the texts of others, so a large table keeps one copy of each.
        if reason:
            reason = sys.intern(reason)
        if detail:
            detail = sys.intern(detail)
        by_setup[setup].append(
            Row(
                name, property_name, setups[setup], verdict, judge(verdict, expected), expected, reason, detail,
                cpu, wall, memory, energy, bool(confirmed), repetition, sys.intern(host),
                (sheet, number) if number else None,
            )
        )  # fmt: skip
        if version != setups[setup].version:
            other_versions[setups[setup]].add(version)
    sheet.rows = list(chain.from_iterable(by_setup.values()))
    if outdated:
        sheet.notes.append(f"{sheet.path}: {outdated:,} runs are left out, as their tasks have since been changed.")
    for mixed, versions in other_versions.items():
        sheet.notes.append(f"Some runs of {mixed.verifier} had another version: {'; '.join(sorted(versions))}.")
    return sheet


def _runs_in_reserve(store: Store, setups: Container[int]) -> list[Any]:
    """As rows of the query `_RUNS`. They have no number, and no log."""
    waiting = reserved_runs(store.path)
    present = store.keys() if waiting else set()
    return [
        (None, *key, *(getattr(record, name) for name in _MEASURED))
        for key, record in waiting
        if key not in present and key.setup in setups and record.verdict in _VERDICTS
    ]


def _logs(path: Path, keys: list[int | str]) -> dict[int | str, str]:
    logs = {}
    with opened(path, was_checked=True) as store:
        for key in keys:
            for (packed,) in store.query("SELECT text FROM logs WHERE run = ?", key):
                try:
                    logs[key] = unpack_log(packed)
                except (zlib.error, TypeError):
                    logs[key] = "The log is damaged."
    return logs


def stored_tasks(sources: Sequence[str]) -> dict[TaskKey, StoredTask]:
    """The current tasks of those sources that are stores."""
    tasks: dict[TaskKey, StoredTask] = {}
    for path in filter(os.path.isfile, map(Path, sources)):
        with path.open("rb") as file:
            if file.read(len(MAGIC)) != MAGIC:
                continue
        with opened(path, was_checked=True) as store:
            stored = store.tasks()
        tasks |= {key: stored[number] for number, key in _current_keys(stored).items()}
    return tasks
