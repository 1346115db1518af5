"""Telling an exception by which the guesser or the solver gives up from an internal fault."""

import ctypes
import re

import z3

from verijury.core.verdict import GaveUp

#: Z3 has one class for all its errors, so only the message tells that it has met a limit.
_Z3_LIMIT = re.compile(r"cancell?ed|timeout|interrupted|memory|resource limit|Overflow encountered")


def is_giving_up(error: Exception) -> bool:
    """Whether the problem is beyond the method, or beyond the time, the memory or the stack that there is."""
    if isinstance(error, z3.Z3Exception):
        return _Z3_LIMIT.search(str(error)) is not None
    if isinstance(error, ctypes.ArgumentError):
        # ctypes wraps whatever is raised while it converts an argument for Z3.
        return "RecursionError" in str(error) or "MemoryError" in str(error)
    return isinstance(error, (GaveUp, RecursionError, MemoryError))
