"""Raising an exception in another thread, but only where that breaks nothing.

An exception at an arbitrary instruction could leak a process, a lock or half a module. So a thread is interrupted only
while it computes: in the code that reads and writes programs, which owns none of those.
"""

import operator
import sys
from itertools import compress, starmap
from types import FrameType

#: Verijury's modules that only compute.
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
#: These lie within one of those packages, but own processes.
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
    # This is `if sys._current_frames().get(thread) is frame: raise_in(thread, Interrupted)`. Written so, it would let
    # the thread run on between the test and the call. These lazy steps are all in C, and `list` takes them in one go
    # under the interpreter's lock. Each iterator has at most one value.
    all_frames = starmap(sys._current_frames, [()])
    current_frame = map(operator.methodcaller("get", thread), all_frames)
    is_still_there = map(operator.is_, current_frame, [frame])
    arguments_if_so = compress([(thread, Interrupted)], is_still_there)
    list(starmap(raise_in, arguments_if_so))


def _module(frame: FrameType) -> str:
    """With a dot at its end, so that a prefix matches only whole names."""
    return f"{frame.f_globals.get('__name__')}."
