"""Putting the runs of several stores in one."""

import json
import os
from collections import defaultdict
from collections.abc import Iterable, Iterator
from pathlib import Path

from verijury.bench.reserve import reserved_runs, writing
from verijury.bench.store import Key, Record, Store, opened

#: For a task and a setup, the host and the start of each repetition. Those two tell one measurement from another.
_Present = dict[tuple[int, int], dict[int, tuple[str, float]]]


def merge_stores(sources: Iterable[str | os.PathLike[str]], store: str | os.PathLike[str]) -> int:
    """Add the runs that `store` lacks, and say how many. It is made if need be, and gets all of them or none.

    A second measurement of the same run becomes a further repetition.
    """
    paths = list(map(Path, sources))
    # Opening checks a source, so that a bad one is refused before the store is made.
    for path in paths:
        with opened(path):
            pass
    paths = [path for path in paths if os.path.realpath(path) != os.path.realpath(store)]
    added = 0
    with writing(Path(store)) as keeper, keeper.store.transaction():
        present: _Present = defaultdict(dict)
        runs = keeper.store.query("SELECT task, setup, repetition, host, started FROM runs")
        for task, setup, repetition, host, started in runs:
            present[task, setup][repetition] = (host, started)
        for path in paths:
            with opened(path, was_checked=True) as source:
                added += _copy(source, keeper.store, present)
    return added


def _copy(source: Store, target: Store, present: _Present) -> int:
    tasks = {number: target.task_id(task) for number, task in source.tasks().items()}
    setups = {
        number: target.setup_id(verifier, version, json.loads(settings))
        for number, verifier, version, settings in source.query("SELECT id, verifier, version, settings FROM setups")
    }
    added = 0
    for key, record, log in _runs(source):
        # Nothing has checked the keys in the reserve.
        if key.task not in tasks or key.setup not in setups:
            continue
        task, setup = tasks[key.task], setups[key.setup]
        repetitions = present[task, setup]
        if (record.host, record.started) in repetitions.values():
            continue
        repetition = max(repetitions) + 1 if key.repetition in repetitions else key.repetition
        repetitions[repetition] = (record.host, record.started)
        target.add(Key(task, setup, repetition), record, log)
        added += 1
    return added


def _runs(store: Store) -> Iterator[tuple[Key, Record, bytes | None]]:
    columns = ", ".join(Key._fields + Record._fields)
    rows = store.query(f"SELECT {columns}, text FROM runs LEFT JOIN logs ON run = id ORDER BY id")
    for task, setup, repetition, *record, log in rows:
        yield Key(task, setup, repetition), Record(*record), log
    for key, waiting in reserved_runs(store.path):
        yield key, waiting, None
