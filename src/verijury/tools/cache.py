"""The user's cache, and how a file or folder gets into it whole or not at all."""

import fcntl
import hashlib
import os
import shutil
import stat
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import TextIO

from verijury.core.errors import UsageError
from verijury.files.write import write_file
from verijury.process.pool import POOL


def cache_folder() -> Path:
    """Programs are run from here, so it is never below the working folder unless the user says so."""
    if chosen := os.environ.get("VERIJURY_CACHE"):
        return Path(os.path.expanduser(chosen)).absolute()
    # The XDG specification has a relative path ignored.
    if os.path.isabs(base := os.environ.get("XDG_CACHE_HOME", "")):
        return Path(base, "verijury")
    # A container gives the home / to a user who has none.
    if os.path.isabs(home := os.path.expanduser("~")) and home != "/":
        return Path(home, ".cache", "verijury")
    return _temporary_cache()


def _temporary_cache() -> Path:
    """Anyone can make a folder of this name first. If someone has, the cache lasts only as long as the process."""
    folder = Path(tempfile.gettempdir(), f"verijury-cache-{os.getuid()}")
    with suppress(OSError):
        folder.mkdir(mode=0o700, exist_ok=True)
        status = folder.lstat()
        is_private = status.st_uid == os.getuid() and not status.st_mode & (stat.S_IRWXG | stat.S_IRWXO)
        if is_private and stat.S_ISDIR(status.st_mode):
            return folder
    return POOL.root() / "cache"


def keep(file: Path, key: str, content: bytes) -> None:
    """Store `content` under a checksum that covers `key` too. A cache that cannot be written only costs time."""
    with suppress(UsageError):
        write_file(file, _checksum(key, content) + b"\n" + content)


def recall(file: Path, key: str) -> bytes | None:
    """What was kept for `key`. An entry that is damaged, or was kept for another key, is as good as none."""
    try:
        checksum, _, content = file.read_bytes().partition(b"\n")
    except OSError:
        return None
    return content if checksum == _checksum(key, content) else None


def _checksum(key: str, content: bytes) -> bytes:
    return hashlib.sha256(ascii(key).encode() + content).hexdigest().encode()


def entry_file(kind: str, subject: str) -> Path:
    """The one file for what is known of `subject`, so that newer knowledge replaces older."""
    return cache_folder() / kind / "v1" / hashlib.sha256(ascii(subject).encode()).hexdigest()[:32]


def stamp(path: str | Path) -> str:
    """Changes when the file does: another version of a tool is another file."""
    try:
        status = os.stat(path)
    except OSError:
        return str(path)
    return f"{path} {status.st_size} {status.st_mtime_ns}"


def tool_folder(name: str) -> Path:
    """Where a tool is installed. The `v1` is the version of this layout."""
    return cache_folder() / "tools" / "v1" / name


@contextmanager
def locked(target: Path, waiting: Callable[[], None]) -> Iterator[None]:
    """Hold the right to change `target`. The kernel releases it if this process dies.

    `waiting` is called once if another process has the lock.
    """
    target.parent.mkdir(parents=True, exist_ok=True)
    with open(target.with_name(f".{target.name}.lock"), "w") as lock:
        if not _try_lock(lock):
            waiting()
            while not _try_lock(lock):
                time.sleep(0.1)
        yield


def _try_lock(file: TextIO) -> bool:
    try:
        fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        return False
    return True


@contextmanager
def staged(target: Path) -> Iterator[tuple[Path, Path]]:
    """Folders for work and for the result. On success the result becomes `target`. Call it under `locked`."""
    staging = target.with_name(f".{target.name}.staging")
    shutil.rmtree(staging, ignore_errors=True)
    work = staging / "work"
    result = staging / "result"
    try:
        work.mkdir(parents=True)
        result.mkdir()
        yield work, result
        if target.exists():
            target.rename(staging / "previous")
        result.rename(target)
    finally:
        shutil.rmtree(staging, ignore_errors=True)
