"""The process in which Z3 and the random walks run. It writes each result at once, so a limit loses none.

Its arguments are two files of the scratch folder: the job, and where the results go. An exception that is not caught
here is a bug of Verijury's. Python then prints its traceback, which `delegation.py` reports as an internal fault.
"""

import io
import os
import pickle
import sys
from enum import Enum
from typing import Any

from verijury.scr.answers import SolverGaveUp
from verijury.scr.jobs import Abandoned


class _ResultWriter(pickle.Pickler):
    def reducer_override(self, value: object) -> Any:
        """Early releases of Python 3.11 pickle a member of an Enum as a call of `getattr`, which the reader refuses."""
        if isinstance(value, Enum):
            return type(value), (value.value,)
        return NotImplemented


def _pickled(result: object) -> bytes:
    buffer = io.BytesIO()
    _ResultWriter(buffer).dump(result)
    return buffer.getvalue()


def _work(job_file: str, results_file: str) -> None:
    with open(job_file, "rb") as source:
        job, spec = pickle.load(source)
    with open(results_file, "wb", buffering=0) as results:
        try:
            for result in job.run(spec):
                results.write(_pickled(result))
        except SolverGaveUp as gave_up:
            results.write(_pickled(Abandoned(f"Z3 gave up: {gave_up}")))


if __name__ == "__main__":
    try:
        _work(*sys.argv[1:])
    except (MemoryError, OSError) as error:
        # A machine without memory or with a full disk is no bug, so this ends without a traceback.
        sys.exit(repr(error))
    # Everything is written, so there is no need to wait while Python frees Z3's terms.
    os._exit(0)
