"""Raising an exception in another thread, but only where that breaks nothing.

An exception at an arbitrary instruction could leak a process, a lock or half a module. So a thread is interrupted only
while it computes: in the code that reads and writes programs, which owns none of those.
"""

import operator
import sys
from itertools import compress, starmap
from types import FrameType

#: Verijury's modules that only compute, and the exceptions among them.
_COMPUTING = (
    "verijury.c.",
    "verijury.scr.",
    "verijury.contracts.",
    "verijury.learn.models.",
    "verijury.files.xml_text.",
    "verijury.files.yaml_text.",
    "verijury.core.graph.",
    "verijury.core.mutation.",
    "verijury.core.spelling.",
)
_NOT_COMPUTING = ("verijury.contracts.backend.",)
#: The libraries in which those modules can spend long, and which may be left at any point.
_LIBRARIES = ("re.", "json.", "random.", "difflib.", "copy.", "collections.", "xml.", "lark.", "yaml.")


class Interrupted(BaseException):
    """It is no `Exception`, so that no handler takes it for a failed attempt and goes on without the result."""


def computing_frame(thread: int) -> FrameType | None:
    """The innermost frame of a thread, if the thread may be interrupted there."""
    innermost = frame = sys._current_frames().get(thread)
    while frame and _module(frame).startswith(_LIBRARIES):
        frame = frame.f_back
    if not frame or not _module(frame).startswith(_COMPUTING) or _module(frame).startswith(_NOT_COMPUTING):
        return None
    while frame:
        # Loading a module holds its lock. A script's own import of the module that calls Verijury is further out.
        if frame.f_code.co_name == "<module>" and _module(frame).startswith(("verijury.", *_LIBRARIES)):
            return None
        frame = frame.f_back
    return innermost


def interrupt(thread: int, frame: FrameType) -> None:
    """Raise `Interrupted` in a thread, unless it has left `frame` meanwhile."""
    import ctypes

    raise_in = ctypes.PYFUNCTYPE(ctypes.c_int, ctypes.c_ulong, ctypes.py_object)(
        ("PyThreadState_SetAsyncExc", ctypes.pythonapi)
    )
    # Between an `if` and a call the thread could run on. These lazy steps are all in C, and `list` takes them in one go
    # under the interpreter's lock.
    current = map(operator.methodcaller("get", thread), starmap(sys._current_frames, [()]))
    if_still_there = compress([(thread, Interrupted)], map(operator.is_, current, [frame]))
    list(starmap(raise_in, if_still_there))


def _module(frame: FrameType) -> str:
    return f"{frame.f_globals.get('__name__')}."
