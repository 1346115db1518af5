"""The machine's memory, and this process's share of it."""

import os

# From proc(5): the field `resident` of statm, and `minflt` of stat, counted from the field after the name.
_RESIDENT_PAGES = 1
_MINOR_FAULTS = 7


def total_memory() -> int:
    return os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE")


def resident_memory() -> int:
    """The bytes that this process has in memory now, or 0 where /proc does not tell."""
    fields = _fields("/proc/self/statm")
    return int(fields[_RESIDENT_PAGES]) * os.sysconf("SC_PAGE_SIZE") if fields else 0


def page_faults(native_id: int | None = None) -> int:
    """How often one thread, or else the whole process, has touched a page for the first time. 0 if unknown."""
    fields = _fields("/proc/self/stat" if native_id is None else f"/proc/self/task/{native_id}/stat")
    return int(fields[_MINOR_FAULTS]) if fields else 0


def _fields(path: str) -> list[bytes]:
    """The words of a file of /proc, from after the name in parentheses if it has one."""
    try:
        with open(path, "rb", buffering=0) as file:
            return file.read(1024).rpartition(b")")[2].split()
    except OSError:
        return []


def usable_memory() -> int:
    """What all of Verijury's processes may hold by default. A quarter is left to the rest of the machine."""
    return total_memory() * 3 // 4
