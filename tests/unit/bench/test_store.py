"""A store of format 1 opens, and a bad one is refused and left as it is."""

import os
import sqlite3
from contextlib import closing

import pytest
from support import ROOT, cli
from support.benching import StandIn, tasks

import verijury
from verijury.bench.store import Key, Record, StoredTask, opened


@pytest.fixture
def tool(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    tasks(tmp_path / "tasks", 6)
    return StandIn(tmp_path / "tool")


def altered(sql):
    def change(path):
        with closing(sqlite3.connect(path, isolation_level=None)) as connection:
            connection.executescript(sql)

    return change


DAMAGES = {
    "newer": (altered("PRAGMA user_version = 2"), "has format 2"),
    "cut off": (lambda path: os.truncate(path, 9000), "damaged"),
    "overwritten": (
        lambda path: path.write_bytes(path.read_bytes()[:8192].ljust(path.stat().st_size, b"x")),
        "damaged",
    ),
    "no runs": (altered("DROP TABLE runs"), "damaged"),
    "odd verdict": (altered("UPDATE runs SET verdict = 'maybe'"), "damaged"),
    "odd time": (altered("UPDATE runs SET cpu_time = 'long'"), "damaged"),
    "another program's": (altered("PRAGMA application_id = 0"), "not a store"),
    "text": (lambda path: path.write_text("my notes"), "not a store"),
}


@pytest.mark.parametrize("damage", DAMAGES)
def test_a_bad_store_is_refused_and_untouched(tmp_path, tool, damage):
    store, (change, message) = tmp_path / "s.db", DAMAGES[damage]
    with closing(sqlite3.connect(store)) as connection:
        connection.executescript((ROOT / "tests" / "cases" / "store-1.sql").read_text())
    good = tmp_path / "good.db"
    good.write_bytes(store.read_bytes())
    change(store)
    before = (store.read_bytes(), store.stat().st_mtime_ns, sorted(tmp_path.iterdir()))
    for use in (
        lambda: verijury.benchmark("tasks", store, use=tool.file),
        lambda: verijury.read_results(store),
        lambda: verijury.merge_stores([good], store),
        lambda: verijury.merge_stores([good, store], "new.db"),
    ):
        with pytest.raises(verijury.InputError, match=message):
            use()
    assert (store.read_bytes(), store.stat().st_mtime_ns, sorted(tmp_path.iterdir())) == before


def test_a_store_of_format_1_opens_whole(tmp_path):
    with closing(sqlite3.connect(tmp_path / "s.db")) as connection:
        connection.executescript((ROOT / "tests" / "cases" / "store-1.sql").read_text())
    rows = verijury.read_results(tmp_path / "s.db").rows
    assert [
        (row.task, row.setup.name, row.status, row.category.value, row.cpu_time, row.confirmed) for row in rows
    ] == [("safe.yml", "cbmc", "true", "correct", 0.25, False), ("unsafe.c", "cbmc", "false", "unchecked", 0.5, True)]
    assert "VERIFICATION SUCCESSFUL" in cli("report", tmp_path / "s.db", "--log", "safe.yml").stdout


@pytest.mark.parametrize(
    ("digests", "properties"),
    [
        (["a LP64", "b LP64"], {1: "p"}),
        (["a LP64", "a LP64 stack 64"], {0: "p", 1: "p (stack 64)"}),
        (["a LP64 stack 64", "a LP64"], {0: "p (stack 64)", 1: "p"}),
        (["a LP64 stack 64", "a LP64 stack 32"], {0: "p (LP64 stack 64)", 1: "p (LP64 stack 32)"}),
        (["a LP64", "a LP64 stack 64", "b LP64 stack 64"], {2: "p"}),
        (["error: no main", "error: no file"], {1: "p"}),
    ],
)
def test_only_other_files_make_a_run_outdated(tmp_path, digests, properties):
    """Each digest is seen after the one before it. Its run takes as many seconds as its place in the list."""
    with opened(tmp_path / "s.db", write=True) as store, store.transaction():
        setup = store.setup_id("v", "", {})
        for place, digest in enumerate(digests):
            task = store.task_id(StoredTask("t.c", "p", digest, "t.c", None, float(place)))
            store.add(Key(task, setup, 1), Record("true", None, None, False, place, *[None] * 4, "", "", "", 0), None)
    table = verijury.read_results(tmp_path / "s.db")
    assert {row.cpu_time: row.property_name for row in table.rows} == properties
    assert len(table.tasks) == len(properties)
    assert bool(table.notes) == (len(properties) < len(digests))
