"""Room on the disk, set aside beside a store, for the runs that end after the disk has filled up.

The file is written in place, which needs no new space. Whoever writes to the store holds a lock on it.
"""

import fcntl
import json
import os
import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from verijury.bench.store import Key, Record, Store, check_header, failure, opened
from verijury.core.errors import StoreError, UsageError

_SUFFIX = "-reserve"
#: A run without its log fits in this.
_RUN_BYTES = 2048


class Keeper:
    """Puts each run in the store, or else in the reserve."""

    def __init__(self, store: Store, descriptor: int) -> None:
        self.store = store
        self._descriptor = descriptor
        self._used = 0
        self._size = 0
        #: Set once the store has failed. No more runs should then be started.
        self.failure: Exception | None = None

    def make_room(self, runs: int) -> None:
        """For so many runs under way."""
        size = (runs + 1) * _RUN_BYTES
        if size > self._size and not self.failure:
            try:
                os.posix_fallocate(self._descriptor, 0, size)
                self._size = size
            except OSError as error:
                self.failure = StoreError(f"{self.store.path}: cannot use the store: {error.strerror}")

    def keep(self, key: Key, record: Record, log: bytes | None) -> None:
        if not self.failure:
            try:
                with self.store.transaction():
                    self.store.add(key, record, log)
                return
            except sqlite3.Error as error:
                self.failure = failure(self.store.path, error)
        short = record._replace(detail=record.detail[:100]) if record.detail else record
        line = json.dumps([key, short]).encode() + b"\n"
        try:
            self._used += os.pwrite(self._descriptor, line, self._used)
            os.fsync(self._descriptor)
        except OSError as error:
            self.failure = StoreError(f"{self.failure}; a run could not be kept in the reserve: {error.strerror}")


def reserved_runs(store: Path) -> list[tuple[Key, Record]]:
    """The runs that wait beside a store to be put in it."""
    runs = []
    with suppress(OSError), _reserve_of(store).open("rb") as file:
        for line in file:
            # The room that is not used is NUL bytes, and a kill may have cut a line short.
            with suppress(ValueError, TypeError):
                key, record = json.loads(line)
                runs.append((Key(*key), Record(*record)))
    return runs


def _reserve_of(store: Path) -> Path:
    return Path(os.path.realpath(store) + _SUFFIX)


@contextmanager
def writing(path: Path) -> Iterator[Keeper]:
    """Open a store, which may be new, as its only writer."""
    check_header(path, may_be_new=True)
    reserve = _reserve_of(path)
    is_new = not os.path.exists(path)
    with _locked(reserve, path) as descriptor:
        try:
            if is_new:
                os.ftruncate(descriptor, 0)
            with opened(path, write=True) as store:
                if waiting := reserved_runs(path):
                    with store.transaction():
                        for key, record in waiting:
                            store.add(key, record, None)
                os.ftruncate(descriptor, 0)
                yield Keeper(store, descriptor)
        finally:
            if not reserved_runs(path):
                reserve.unlink(missing_ok=True)


@contextmanager
def _locked(reserve: Path, store: Path) -> Iterator[int]:
    while True:
        try:
            reserve.parent.mkdir(parents=True, exist_ok=True)
            descriptor = os.open(reserve, os.O_RDWR | os.O_CREAT | os.O_NOFOLLOW, 0o666)
        except OSError as error:
            raise StoreError(f"{store}: cannot use the store: {error.strerror}") from None
        try:
            try:
                fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
            except BlockingIOError:
                raise UsageError(f"another command is writing to {store}; give each its own, and merge them") from None
            except OSError:
                # Some cluster file systems have no such locks. The store's keys still keep each run once.
                pass
            # The last holder removes the file, and a lock on a removed file keeps nobody out.
            if os.fstat(descriptor).st_nlink:
                yield descriptor
                return
        finally:
            os.close(descriptor)
