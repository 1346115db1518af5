"""Having the worker process do a job within a budget."""

import io
import pickle
import sys
from contextlib import suppress
from typing import Any, NamedTuple

from verijury.core.actor import Context
from verijury.core.verdict import Reason, Undecided
from verijury.process.pool import scratch_folder
from verijury.process.run import Command, run
from verijury.scr.answers import Hint
from verijury.scr.spec import Spec


class Work(NamedTuple):
    """`stop` says why the job did not end, and the `results` are then those that came before."""

    results: list[Any]
    stop: Undecided | None


def work(job: str, spec: Spec, context: Context, **terms: Any) -> Work:
    """The pickles pass between Verijury's own processes, in a private folder."""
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
            results.append(pickle.load(written))
    if results and isinstance(results[-1], Hint):
        stop = Undecided(Reason.INCONCLUSIVE, results.pop().detail)
    return Work(results, stop)
