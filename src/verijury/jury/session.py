"""The surroundings of one use of Verijury: its limits, scratch folder and logs."""

import math
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

from verijury.core.actor import Context
from verijury.core.budget import Budget
from verijury.core.events import Observer
from verijury.core.options import BaseOptions, parse_size
from verijury.core.workspace import Workspace
from verijury.process.memory import usable_memory
from verijury.process.meter import metered
from verijury.process.pool import scratch_folder


@contextmanager
def session(options: BaseOptions, subject: Path, observer: Observer) -> Iterator[Context]:
    """The clock starts here. Logs are kept under the name of `subject`."""
    if options.isolation == "benchexec":
        from verijury.process.isolation_check import check_isolation

        check_isolation()
    if options.logs is not None:
        from verijury.jury.logs import LogKeeper

        observer = LogKeeper(Path(options.logs), subject, observer)
    budget = Budget(options.time, options.cpu_time or math.inf, memory_limit(options))
    with scratch_folder() as scratch, ExitStack() as cleanup, metered(budget):
        yield Context.of(budget, observer, Workspace(options, scratch, cleanup))


def memory_limit(options: BaseOptions) -> int:
    if options.memory is not None:
        return parse_size(options.memory)
    return usable_memory()
