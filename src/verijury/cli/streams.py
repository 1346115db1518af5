"""Standard input, output and error, however the caller has left them."""

import os
import sys


def prepare_streams() -> None:
    """A closed stream becomes /dev/null. Else the next file or socket to be opened would take its number."""
    for number, name in enumerate(("stdin", "stdout", "stderr")):
        if getattr(sys, name) is None:
            # The lower numbers are in use by now, so this one is the lowest that is free.
            descriptor = os.open(os.devnull, os.O_RDWR)
            os.set_inheritable(descriptor, True)
            setattr(sys, name, os.fdopen(descriptor, "w" if number else "r", closefd=False))
    for stream in (sys.stdout, sys.stderr):
        if hasattr(stream, "reconfigure"):
            stream.reconfigure(errors="backslashreplace")


def complain(*lines: str) -> None:
    """Standard error may be as broken as standard output. The exit code tells of the failure even so."""
    from verijury.report.escaping import joined

    try:
        print(joined(lines), file=sys.stderr, flush=True)
    except OSError:
        discard(sys.stderr.fileno())


def discard(descriptor: int) -> None:
    """Python flushes each stream once more as it ends, and would report the same failure again."""
    os.dup2(os.open(os.devnull, os.O_WRONLY), descriptor)
