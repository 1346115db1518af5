"""This process's wardens and its scratch folder. Both go when the process does, however it ends."""

import atexit
import os
import shutil
import socket
import subprocess
import sys
import tempfile
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path


class Warden:
    """A running `warden.py`, and the socket to it."""

    def __init__(self, scratch: Path) -> None:
        self.channel, theirs = socket.socketpair(socket.AF_UNIX, socket.SOCK_SEQPACKET)
        with theirs:
            # With -I and -S, Python starts fast and reads nothing from the environment or the working folder.
            self.process = subprocess.Popen(
                [sys.executable, "-IS", str(Path(__file__).with_name("warden.py")), str(scratch)],
                stdin=theirs.fileno(),
                stdout=subprocess.DEVNULL,
                stderr=subprocess.DEVNULL,
                cwd="/",
                start_new_session=True,
            )


class _Pool:
    def __init__(self) -> None:
        self._reset()

    def _reset(self) -> None:
        self._lock = threading.RLock()
        self._root: Path | None = None
        self._all: list[Warden] = []
        self._idle: list[Warden] = []

    def root(self) -> Path:
        with self._lock:
            if self._root is None or not self._root.is_dir():
                self._root = Path(tempfile.mkdtemp(prefix="verijury-")).absolute()
            return self._root

    def take(self) -> Warden:
        with self._lock:
            while self._idle:
                warden = self._idle.pop()
                if warden.process.poll() is None:
                    return warden
                self.discard(warden)
            warden = Warden(self.root())
            self._all.append(warden)
            return warden

    def give_back(self, warden: Warden) -> None:
        with self._lock:
            assert warden not in self._idle, "two jobs would share one warden"
            self._idle.append(warden)

    def discard(self, warden: Warden) -> None:
        """Drop a warden that has no job. It is killed first, or it would remove the scratch folder."""
        warden.process.kill()
        warden.process.wait()
        warden.channel.close()
        with self._lock:
            self._all.remove(warden)

    def close(self) -> None:
        if self._root:
            shutil.rmtree(self._root, ignore_errors=True)
        for warden in self._all:
            warden.channel.close()
        for warden in self._all:
            warden.process.wait()
        self._reset()

    def after_fork(self) -> None:
        """A forked child must not keep its parent's wardens alive."""
        for warden in self._all:
            warden.channel.close()
        self._reset()


POOL = _Pool()
atexit.register(POOL.close)
os.register_at_fork(after_in_child=POOL.after_fork)


def warm_up() -> None:
    """Start a warden now, so that it is ready when the first program is."""
    POOL.give_back(POOL.take())


@contextmanager
def scratch_folder(parent: Path | None = None) -> Iterator[Path]:
    """A private, empty folder that is removed afterwards."""
    folder = Path(tempfile.mkdtemp(dir=parent or POOL.root()))
    try:
        yield folder
    finally:
        shutil.rmtree(folder, ignore_errors=True)
