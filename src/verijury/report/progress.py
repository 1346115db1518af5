"""Progress on stderr: a live table on a terminal, plain lines elsewhere."""

import os
import sys
import threading
import time
from collections import Counter
from typing import TYPE_CHECKING, Self

from verijury.core.events import Answered, Asked, Event, Faulted, Finished, Notice, Progress, Started
from verijury.report.escaping import one_line
from verijury.report.evidence_text import describe_run

if TYPE_CHECKING:
    from rich.live import Live
    from rich.table import Table

#: A task that ends sooner than this needs no display, and does not pay for loading one.
_DELAY = 0.3


class PlainProgress:
    """An observer, and a context manager for the time of one task. If `quiet`, it prints only notices."""

    def __init__(self, quiet: bool = False) -> None:
        self._quiet = quiet

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        pass

    def __call__(self, event: Event) -> None:
        if isinstance(event, Notice):
            self._say(event.message)
        elif isinstance(event, Faulted):
            for line in (*event.traceback.splitlines(), "verijury: internal fault; please report it"):
                self._say(line)
        elif isinstance(event, Asked) and not self._quiet:
            self._say(f"checking {event.property_name}")
        elif isinstance(event, Started) and not self._quiet:
            self._say(f"{event.verifier}: started")
        elif isinstance(event, Answered) and not self._quiet:
            self._say(f"{event.verifier}: {_tally(event)} [{sum(run.cpu_time for run in event.runs):.2f} s]")
        elif isinstance(event, Finished) and not (self._quiet or event.run.property_name):
            self._say(f"{event.run.verifier}: {describe_run(event.run)} [{event.run.cpu_time:.2f} s]")

    def _say(self, line: str) -> None:
        sys.stderr.write(one_line(line) + "\n")


class LiveProgress(PlainProgress):
    def __init__(self) -> None:
        super().__init__(quiet=True)
        #: For each verifier: when it started, its time once it has ended, and what it is doing.
        self._rows: dict[str, tuple[float, float | None, str]] = {}
        self._title = ""
        self._timer = threading.Timer(_DELAY, self._show)
        self._first = threading.Lock()
        self._live: Live | None = None

    def __exit__(self, *exception: object) -> None:
        self._timer.cancel()
        if self._timer.ident:
            self._timer.join()
        if self._live:
            self._live.stop()

    def __call__(self, event: Event) -> None:
        super().__call__(event)
        if isinstance(event, Asked):
            self._rows, self._title = {}, event.property_name
        elif isinstance(event, Started):
            self._rows[event.verifier] = (time.monotonic(), None, "running")
            if self._first.acquire(blocking=False):
                self._timer.start()
        elif isinstance(event, Progress) and event.verifier in self._rows:
            self._rows[event.verifier] = (self._rows[event.verifier][0], None, event.message)
        elif isinstance(event, Finished):
            self._rows[event.run.verifier] = (0, event.run.wall_time, describe_run(event.run))
        elif isinstance(event, Answered):
            self._rows[event.verifier] = (0, sum(run.wall_time for run in event.runs), _tally(event))

    def _show(self) -> None:
        from rich.console import Console
        from rich.live import Live

        console = Console(stderr=True)
        self._live = Live(console=console, get_renderable=self._table, transient=True, refresh_per_second=8)
        self._live.start()

    def _table(self) -> "Table":
        from rich.spinner import Spinner
        from rich.table import Table
        from rich.text import Text

        table = Table.grid(padding=(0, 2))
        if self._title:
            table.add_row(" ", Text(one_line(self._title), "italic"))
        for name, (started, took, doing) in list(self._rows.items()):
            spinner = Spinner("dots")
            spinner.start_time = started
            seconds = time.monotonic() - started if took is None else took
            status = Text(one_line(doing), style="" if took is None else "dim", overflow="ellipsis")
            table.add_row(spinner if took is None else " ", Text(name, "bold"), f"{seconds:5.1f} s", status)
        return table


def _tally(event: Answered) -> str:
    counts = Counter(run.verdict.value for run in event.runs)
    return ", ".join(f"{count} {verdict}" for verdict, count in counts.items())


def has_terminal() -> bool:
    return sys.stderr.isatty() and os.environ.get("TERM") != "dumb"


def progress_display(quiet: bool) -> PlainProgress:
    return LiveProgress() if not quiet and has_terminal() else PlainProgress(quiet)
