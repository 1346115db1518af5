"""The machine that makes a run."""

import os
import re
import socket
import tempfile
import time
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import NamedTuple

from verijury.bench.messages import Fault, Measurement
from verijury.bench.rows import ERROR
from verijury.bench.store import Record
from verijury.core.verdict import Verdict
from verijury.process.memory import total_memory

#: With fewer free bytes or inodes for scratch files, a verifier's failure says nothing about the task.
_LEAST_BYTES = 8_000_000
_LEAST_INODES = 20


class Host(NamedTuple):
    name: str
    #: A line about its hardware and system.
    machine: str


@cache
def host() -> Host:
    system = os.uname()
    processor = system.machine
    with suppress(OSError):
        if model := re.search(r"^model name\s*: (.*)", Path("/proc/cpuinfo").read_text(errors="replace"), re.MULTILINE):
            processor = model[1]
    size = f"{os.cpu_count()} cores, {total_memory() / 1e9:.0f} GB"
    return Host(socket.gethostname(), f"{processor}, {size}, {system.sysname} {system.release}")


def memory_share(memory: int, jobs: int) -> int:
    """The bytes for each job. A quarter is left to the system."""
    return memory * 3 // 4 // jobs


def full_disk() -> str | None:
    """A complaint, if the disk for scratch files is full."""
    folder = os.environ.get("TMPDIR") or tempfile.gettempdir()
    with suppress(OSError):
        disk = os.statvfs(folder)
        free_blocks = disk.f_bfree if os.geteuid() == 0 else disk.f_bavail
        # A file system that does not count its blocks or its inodes has 0 of them.
        lacks_inodes = disk.f_files > 0 and disk.f_ffree < _LEAST_INODES
        if disk.f_blocks > 0 and (free_blocks * disk.f_frsize < _LEAST_BYTES or lacks_inodes):
            return f"the disk for scratch files on {host().name} is full; free some space, or set TMPDIR"
    return None


def failed_run(reason: str, detail: str, version: str, started: float, log: str = "") -> Measurement | Fault:
    """The reply for a run that has no measurements, unless a full disk is to blame."""
    if complaint := full_disk():
        return Fault(fault=complaint)
    record = Record(
        verdict=Verdict.UNKNOWN.value,
        reason=reason,
        detail=detail,
        confirmed=False,
        cpu_time=None,
        wall_time=None if reason == ERROR else time.time() - started,
        memory=None,
        energy=None,
        memory_limit=None,
        version=version,
        host=host().name,
        machine=host().machine,
        started=started,
    )
    return Measurement(record=record, log=log)
