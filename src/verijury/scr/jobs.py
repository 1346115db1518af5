"""Having the worker process do a job within a budget."""

import io
import pickle
import sys
from contextlib import suppress
from dataclasses import is_dataclass
from typing import Any, NamedTuple

from verijury.core.actor import Context
from verijury.core.verdict import Reason, Undecided
from verijury.process.bytecode import compile_ahead
from verijury.process.pool import scratch_folder
from verijury.process.run import Command, run
from verijury.scr.answers import Hint
from verijury.scr.spec import Spec


class Work(NamedTuple):
    """`stop` says why the job did not end, and the `results` are then those that came before."""

    results: list[Any]
    stop: Undecided | None


class _ResultReader(pickle.Unpickler):
    """Builds only records. A pickle that could name any function would be a way out of the worker's sandbox."""

    def find_class(self, module: str, name: str) -> type:
        found = super().find_class(module, name) if module.startswith("verijury.scr.") and "." not in name else None
        if isinstance(found, type) and (issubclass(found, tuple) or is_dataclass(found)):
            return found
        raise Undecided(Reason.CRASH, f"its process wrote a {module}.{name}, which is no result")


def work(job: str, spec: Spec, context: Context, **terms: Any) -> Work:
    compile_ahead("verijury.scr")
    compile_ahead("z3")
    results, stop = [], None
    with scratch_folder(context.workspace.scratch) as folder:
        (folder / "job").write_bytes(pickle.dumps((job, spec, terms)))
        (folder / "results").touch()
        try:
            ended = run(
                Command([sys.executable, "-P", "-m", f"{__package__}.worker", "job", "results"], folder), context
            )
            stop = Undecided(Reason.CRASH, f"its process failed {ended.ending}") if ended.code else None
        except Undecided as why:
            stop = why
        written = io.BytesIO((folder / "results").read_bytes())
    with suppress(EOFError, pickle.UnpicklingError):
        while True:
            results.append(_ResultReader(written).load())
    if results and isinstance(results[-1], Hint):
        stop = Undecided(Reason.INCONCLUSIVE, results.pop().detail)
    return Work(results, stop)
