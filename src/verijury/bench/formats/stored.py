"""A store as a sheet."""

import json
import os
import sys
import zlib
from collections import defaultdict
from collections.abc import Sequence
from itertools import chain
from pathlib import Path
from typing import Any

from verijury.bench.reserve import reserved_runs
from verijury.bench.rows import Row, Setup, Sheet, judge
from verijury.bench.store import MAGIC, Store, StoredTask, opened, unpack_log
from verijury.core.verdict import Verdict

_VERDICTS = {verdict.value: verdict for verdict in Verdict}
_RUNS = """SELECT id, task, setup, repetition, verdict, reason, detail, confirmed, cpu_time, wall_time, memory, energy,
    version, host FROM runs ORDER BY setup, id"""


def read_store(path: Path) -> Sheet:
    with opened(path) as store:
        sheet = _sheet(store)
    sheet.read_logs = lambda keys: _logs(path, keys)
    return sheet


def _sheet(store: Store) -> Sheet:
    sheet = Sheet(str(store.path))
    stored = store.tasks()
    latest = {(task.name, task.property): number for number, task in sorted(stored.items(), key=lambda t: t[1].seen)}
    # A digest begins with that of the files. Once they change, the runs on every property are out of date.
    last = {task.name: task for task in sorted(stored.values(), key=lambda task: task.seen)}
    for (name, named), number in list(latest.items()):
        if stored[number].digest.split()[:1] != last[name].digest.split()[:1] and stored[number].seen < last[name].seen:
            del latest[name, named]
    tasks = {number: (*key, _VERDICTS.get(stored[number].expected or "")) for key, number in latest.items()}
    setups = {}
    for number, verifier, version, text in store.query("SELECT id, verifier, version, settings FROM setups"):
        settings = json.loads(text)
        setups[number] = Setup(verifier, version, settings, settings.get("cpu_time"), sheet.path)
    waiting = reserved_runs(store.path)
    present = store.keys() if waiting else set()
    spare: list[Any] = [
        (None, *key, *record[:8], record.version, record.host)
        for key, record in waiting
        if key not in present and key.setup in setups and record.verdict in _VERDICTS
    ]
    by_setup: dict[int, list[Row]] = {number: [] for number in setups}
    strays = defaultdict(set)
    outdated = 0
    for run in chain(store.query(_RUNS), spare):
        number, task, setup, repetition, said, reason, detail, confirmed, cpu, wall, memory, energy, version, host = run
        if task not in tasks:
            outdated += 1
            continue
        name, property_name, expected = tasks[task]
        verdict = _VERDICTS[said]
        by_setup[setup].append(
            Row(
                name, property_name, setups[setup], verdict, judge(verdict, expected), expected,
                reason and sys.intern(reason), detail and sys.intern(detail), cpu, wall, memory, energy,
                bool(confirmed), repetition, sys.intern(host), (sheet, number) if number else None,
            )
        )  # fmt: skip
        if version != setups[setup].version:
            strays[setups[setup]].add(version)
    sheet.rows = list(chain.from_iterable(by_setup.values()))
    if outdated:
        sheet.notes.append(f"{sheet.path}: {outdated:,} runs are left out, as their tasks have since been changed.")
    for mixed, versions in strays.items():
        sheet.notes.append(f"Some runs of {mixed.verifier} had another version: {'; '.join(sorted(versions))}.")
    return sheet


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


def stored_places(sources: Sequence[str]) -> dict[tuple[str, str], StoredTask]:
    """By name and property, the tasks of those sources that are stores, as they were last seen."""
    found: dict[tuple[str, str], StoredTask] = {}
    for path in filter(os.path.isfile, map(Path, sources)):
        with path.open("rb") as file:
            if file.read(len(MAGIC)) != MAGIC:
                continue
        with opened(path, was_checked=True) as store:
            found |= {(one.name, one.property): one for one in sorted(store.tasks().values(), key=lambda t: t.seen)}
    return found
