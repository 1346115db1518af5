"""The user's cache, and how a folder gets into it whole or not at all."""

import fcntl
import os
import shutil
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path


def cache_folder() -> Path:
    if chosen := os.environ.get("VERIJURY_CACHE"):
        return Path(chosen).absolute()
    return Path(os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache"), "verijury").absolute()


def tool_folder(name: str) -> Path:
    """Where a tool is installed. The `v1` is the version of this layout."""
    return cache_folder() / "tools" / "v1" / name


@contextmanager
def locked(target: Path, waiting: Callable[[], None]) -> Iterator[None]:
    """Hold the right to change `target`. The kernel releases it if this process dies."""
    target.parent.mkdir(parents=True, exist_ok=True)
    with open(target.with_name(f".{target.name}.lock"), "w") as lock:
        told = False
        while True:
            try:
                fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
                break
            except BlockingIOError:
                if not told:
                    waiting()
                told = True
                time.sleep(0.1)
        yield


@contextmanager
def staged(target: Path) -> Iterator[tuple[Path, Path]]:
    """Folders for work and for the result. On success the result becomes `target`. Call it under `locked`."""
    staging = target.with_name(f".{target.name}.staging")
    shutil.rmtree(staging, ignore_errors=True)
    work, result = staging / "work", staging / "result"
    try:
        work.mkdir(parents=True)
        result.mkdir()
        yield work, result
        if target.exists():
            target.rename(staging / "previous")
        result.rename(target)
    finally:
        shutil.rmtree(staging, ignore_errors=True)
