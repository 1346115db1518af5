"""The results store: one SQLite file, which has each run from the moment that it ends."""

import builtins
import json
import os
import sqlite3
import zlib
from collections.abc import Iterator, Mapping, Sequence, Set
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any, NamedTuple

from verijury.core.errors import InputError, StoreError

FORMAT = 1
MAGIC = b"SQLite format 3\0"
#: Begins the digest of a task that cannot be read. The cause follows.
UNREADABLE = "error:"
_APPLICATION = int.from_bytes(b"VJRY")
_SCHEMA = {
    "tasks": """CREATE TABLE tasks (
    id INTEGER PRIMARY KEY, name TEXT NOT NULL, property TEXT NOT NULL, digest TEXT NOT NULL,
    path TEXT NOT NULL, expected TEXT, seen REAL NOT NULL, UNIQUE (name, property, digest))""",
    "setups": """CREATE TABLE setups (
    id INTEGER PRIMARY KEY, verifier TEXT NOT NULL, version TEXT NOT NULL, settings TEXT NOT NULL,
    UNIQUE (verifier, version, settings))""",
    "runs": """CREATE TABLE runs (
    id INTEGER PRIMARY KEY, task INTEGER NOT NULL REFERENCES tasks, setup INTEGER NOT NULL REFERENCES setups,
    repetition INTEGER NOT NULL, verdict TEXT NOT NULL, reason TEXT, detail TEXT, confirmed INTEGER NOT NULL,
    cpu_time REAL, wall_time REAL, memory INTEGER, energy REAL, memory_limit INTEGER, version TEXT NOT NULL,
    host TEXT NOT NULL, machine TEXT NOT NULL, started REAL NOT NULL, UNIQUE (task, setup, repetition))""",
    "logs": "CREATE TABLE logs (run INTEGER PRIMARY KEY REFERENCES runs, text BLOB NOT NULL)",
}
_VIEW = """CREATE VIEW results AS SELECT
    name AS task, property, expected, verifier, runs.version, settings, repetition, verdict, reason, detail, confirmed,
    cpu_time, wall_time, memory, energy, memory_limit, host, machine, started
    FROM runs JOIN tasks ON tasks.id = runs.task JOIN setups ON setups.id = runs.setup"""
#: How many seconds to wait for a reader or writer in another process.
_PATIENCE = 120
_LOG_LIMIT = 1_000_000


class Key(NamedTuple):
    task: int
    setup: int
    repetition: int


class Record(NamedTuple):
    """What is measured in a run. The fields are columns of the store."""

    verdict: str
    reason: str | None
    detail: str | None
    confirmed: bool
    cpu_time: float | None
    wall_time: float | None
    memory: int | None
    energy: float | None
    memory_limit: int | None
    version: str
    host: str
    machine: str
    started: float


class StoredTask(NamedTuple):
    """A task has a row for each `digest`. The files that were `seen` last are the current ones.

    A digest's first word is the hash of the files, and any others are the rules under which the property is asked.
    """

    name: str
    property: str
    digest: str
    path: str
    expected: str | None
    seen: float

    @builtins.property
    def files_digest(self) -> str:
        return hash_in(self.digest)

    @builtins.property
    def rules(self) -> list[str]:
        return self.digest.split()[1:]

    @builtins.property
    def was_readable(self) -> bool:
        return self.files_digest != UNREADABLE


def hash_in(digest: str) -> str:
    return digest.partition(" ")[0]


class Store:
    """Use `opened`. Nothing is kept until the end of a `transaction`."""

    def __init__(self, path: Path, connection: sqlite3.Connection) -> None:
        self.path = path
        self._connection = connection

    def query(self, sql: str, *values: object) -> Iterator[Any]:
        return self._connection.execute(sql, values)

    @contextmanager
    def transaction(self) -> Iterator[None]:
        self.query("BEGIN IMMEDIATE")
        try:
            yield
            self.query("COMMIT")
        finally:
            if self._connection.in_transaction:
                self._connection.rollback()

    def tasks(self) -> dict[int, StoredTask]:
        rows = self.query(f"SELECT id, {', '.join(StoredTask._fields)} FROM tasks")
        return {number: StoredTask(*fields) for number, *fields in rows}

    def task_id(self, task: StoredTask) -> int:
        sql = """INSERT INTO tasks (name, property, digest, path, expected, seen) VALUES (?, ?, ?, ?, ?, ?)
            ON CONFLICT (name, property, digest) DO UPDATE
            SET path = excluded.path, expected = excluded.expected, seen = excluded.seen WHERE excluded.seen > seen"""
        self.query(sql, *task)
        key = (task.name, task.property, task.digest)
        return self._number("SELECT id FROM tasks WHERE name = ? AND property = ? AND digest = ?", *key)

    def setup_id(self, verifier: str, version: str, settings: Mapping[str, object]) -> int:
        key = (storable(verifier), storable(version), json.dumps(settings, sort_keys=True))
        self.query("INSERT OR IGNORE INTO setups (verifier, version, settings) VALUES (?, ?, ?)", *key)
        return self._number("SELECT id FROM setups WHERE verifier = ? AND version = ? AND settings = ?", *key)

    def _number(self, sql: str, *values: object) -> int:
        (number,) = next(self.query(sql, *values))
        return int(number)

    def keys(self) -> set[tuple[int, int, int]]:
        return set(self.query("SELECT task, setup, repetition FROM runs"))

    def remove_runs(self, tasks: Set[int], setups: Sequence[int], reasons: Sequence[str]) -> None:
        """Those of the tasks and setups that are unknown for one of the reasons."""
        for reason in reasons:
            for number, task, setup in list(self.query("SELECT id, task, setup FROM runs WHERE reason = ?", reason)):
                if task in tasks and setup in setups:
                    self.query("DELETE FROM logs WHERE run = ?", number)
                    self.query("DELETE FROM runs WHERE id = ?", number)

    def add(self, key: Key, record: Record, log: bytes | None) -> None:
        """A run that is there already stays as it is. `log` is from `pack_log`."""
        values = (*key, *(storable(value) if isinstance(value, str) else value for value in record))
        columns = ", ".join(Key._fields + Record._fields)
        sql = f"INSERT INTO runs ({columns}) VALUES ({', '.join('?' * len(values))}) ON CONFLICT DO NOTHING"
        added = self._connection.execute(sql, values)
        if added.rowcount and log:
            self.query("INSERT INTO logs VALUES (?, ?)", added.lastrowid, log)


def storable(text: str) -> str:
    """A file name need not be valid UTF-8, but SQLite's text must."""
    return text if text.isascii() else text.encode(errors="backslashreplace").decode()


def pack_log(text: str) -> bytes:
    return zlib.compress(storable(text).encode())


def unpack_log(packed: bytes) -> str:
    return zlib.decompressobj().decompress(packed, _LOG_LIMIT).decode(errors="replace")


@contextmanager
def opened(path: Path, *, write: bool = False, was_checked: bool = False) -> Iterator[Store]:
    """Raises `InputError` for a file that is newer, damaged or no store, and `StoreError` if it cannot be written."""
    check_header(path, may_be_new=write)
    # Even a reader has to undo a commit that a kill cut short, so the file is opened for writing where it can be.
    address = f"{path.absolute().as_uri()}?mode={'rwc' if write else 'rw'}"
    try:
        with closing(sqlite3.connect(address, _PATIENCE, isolation_level=None, uri=True)) as connection:
            store = Store(path, connection)
            # A store may be a stranger's, so its views and triggers may call only harmless functions.
            store.query("PRAGMA trusted_schema = OFF")
            # A negative size is in KiB.
            store.query("PRAGMA cache_size = -64000")
            if not write:
                store.query("PRAGMA query_only = ON")
                # All queries then see the same runs, while a benchmark may be adding more.
                store.query("BEGIN")
            elif not list(store.query("SELECT 1 FROM sqlite_master")):
                _create(store)
            if not was_checked:
                _check_content(store, thoroughly=write)
            yield store
    except sqlite3.Error as error:
        raise failure(path, error) from None


def _create(store: Store) -> None:
    with store.transaction():
        for statement in _SCHEMA.values():
            store.query(statement)
        store.query(_VIEW)
        store.query(f"PRAGMA application_id = {_APPLICATION}")
        store.query(f"PRAGMA user_version = {FORMAT}")


def failure(path: Path, error: sqlite3.Error) -> Exception:
    name = getattr(error, "sqlite_errorname", "")
    if any(kind in name for kind in ("FULL", "IOERR", "CANTOPEN", "READONLY", "BUSY", "LOCKED", "PERM")):
        return StoreError(f"{path}: cannot use the store: {error}")
    return damaged(path, str(error))


def damaged(path: Path, how: str) -> InputError:
    return InputError(f"the store is damaged ({' '.join(how.split())[:120]}); it was left as it is", str(path))


def check_header(path: Path, *, may_be_new: bool) -> None:
    """This comes before SQLite opens the file, so that one that is refused is certain to be untouched."""
    try:
        if os.path.exists(path) and not os.path.isfile(path):
            raise InputError("expected a file for the store", str(path))
        with path.open("rb") as file:
            header = file.read(100)
    except OSError as error:
        if may_be_new and isinstance(error, FileNotFoundError):
            return
        raise InputError(f"cannot read the file: {error.strerror}", str(path)) from None
    if not header and may_be_new:
        return
    # These are the places of `user_version` and `application_id` in SQLite's header.
    version = int.from_bytes(header[60:64])
    application = int.from_bytes(header[68:72])
    if not header.startswith(MAGIC) or application != _APPLICATION:
        raise InputError("this is not a store of Verijury, or its start is damaged; it was left as it is", str(path))
    if version != FORMAT:
        raise InputError(
            f"the store has format {version}, and this Verijury reads {FORMAT}; use a newer one", str(path)
        )


def _check_content(store: Store, *, thoroughly: bool) -> None:
    (finding,) = next(store.query(f"PRAGMA {'integrity_check' if thoroughly else 'quick_check'}(1)"))
    if finding != "ok":
        raise damaged(store.path, finding)
    schema = dict(store.query("SELECT name, sql FROM sqlite_master WHERE type = 'table'"))
    for name, sql in _SCHEMA.items():
        if schema.get(name) != sql:
            raise damaged(store.path, f"its table {name} is missing or was altered")
    _check_values(store)


def _check_values(store: Store) -> None:
    """SQLite lets any column hold a value of any type."""
    numbers = " OR ".join(
        f"typeof({name}) NOT IN ('real', 'integer', 'null') OR {name} NOT BETWEEN 0 AND 1e18"
        for name in ("cpu_time", "wall_time", "memory", "energy", "started")
    )
    texts = " OR ".join(f"typeof({name}) = 'blob'" for name in ("reason", "detail", "version", "host"))
    checks = {
        "runs": f"""verdict NOT IN ('true', 'false', 'unknown', 'conflict') OR typeof(repetition) != 'integer'
            OR {numbers} OR {texts} OR task NOT IN (SELECT id FROM tasks) OR setup NOT IN (SELECT id FROM setups)""",
        "tasks": """expected NOT IN ('true', 'false') OR typeof(seen) != 'real'
            OR 'blob' IN (typeof(name), typeof(property), typeof(digest), typeof(path))""",
        "setups": """'blob' IN (typeof(verifier), typeof(version)) OR CASE WHEN json_valid(settings)
            THEN json_type(settings) != 'object' OR json_type(settings, '$.cpu_time') NOT IN ('real', 'integer', 'null')
            ELSE 1 END""",
    }
    for table, condition in checks.items():
        if bad_rows := list(store.query(f"SELECT id FROM {table} WHERE {condition} LIMIT 1")):
            [(number,)] = bad_rows
            raise damaged(store.path, f"row {number} of its table {table} has a value that cannot be")
