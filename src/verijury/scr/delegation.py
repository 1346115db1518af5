"""Having the worker process do a job within a budget."""

import io
import pickle
import sys
from enum import Enum
from typing import Any, Generic, NamedTuple, TypeVar

from verijury.core.actor import Context
from verijury.core.faults import internal_fault
from verijury.core.verdict import Reason, Undecided
from verijury.process.bytecode import compile_ahead
from verijury.process.pool import scratch_folder
from verijury.process.run import Command, Exit, run
from verijury.scr.jobs import Abandoned, Job
from verijury.scr.spec import Spec

Result = TypeVar("Result")
_TRACEBACK = "Traceback (most recent call last):"


class Work(NamedTuple, Generic[Result]):
    results: list[Result]
    #: Why the job did not end, if it did not. The results are then those that it had by that time.
    stop: Undecided | None


def delegate(job: Job[Result], spec: Spec, context: Context) -> Work[Result]:
    compile_ahead("verijury.scr")
    compile_ahead("z3")
    # -P keeps the scratch folder out of the path on which Python looks for modules.
    argv = [sys.executable, "-P", "-m", f"{__package__}.worker", "job", "results"]
    with scratch_folder(context.workspace.scratch) as folder:
        (folder / "job").write_bytes(pickle.dumps((job, spec)))
        (folder / "results").touch()
        try:
            stop = _failure(run(Command(argv, folder), context), context)
        except Undecided as limit:
            stop = limit
        written = (folder / "results").read_bytes()
    results = _unpickled(written)
    if results and isinstance(results[-1], Abandoned):
        stop = Undecided(Reason.INCONCLUSIVE, results.pop().detail)
    return Work(results, stop)


def _failure(ended: Exit, context: Context) -> Undecided | None:
    """Why a worker that no limit has stopped did not finish its job, if it did not."""
    if ended.code == 0:
        return None
    printed = ended.stderr.decode(errors="replace")
    if _TRACEBACK in printed:
        return internal_fault(printed[printed.index(_TRACEBACK) :], context)
    return Undecided(Reason.CRASH, f"its process failed {ended.ending}")


def _unpickled(written: bytes) -> list[Any]:
    """The results that were written in full. A worker that is stopped may leave half of one."""
    stream = io.BytesIO(written)
    results = []
    while True:
        try:
            results.append(_ResultReader(stream).load())
        except (EOFError, pickle.UnpicklingError):
            return results


class _ResultReader(pickle.Unpickler):
    """Builds only records. A pickle that could name any function would be a way out of the worker's sandbox."""

    def find_class(self, module: str, name: str) -> type:
        # A dotted name could reach anything that the module imports.
        if module.startswith("verijury.scr.") and "." not in name:
            named = super().find_class(module, name)
            if isinstance(named, type) and issubclass(named, tuple | Enum) and named.__module__ == module:
                return named
        raise Undecided(Reason.CRASH, f"its process wrote a {module}.{name}, which is no result")
