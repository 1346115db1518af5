"""The processors that this process may use."""

import os


def available_cores() -> int:
    return len(os.sched_getaffinity(0))


def some_processors(cores: int) -> frozenset[int]:
    """Processors for members that outnumber the cores. The pid spreads concurrent runs over them."""
    available = sorted(os.sched_getaffinity(0))
    first = os.getpid()
    return frozenset(available[(first + index) % len(available)] for index in range(min(cores, len(available))))
