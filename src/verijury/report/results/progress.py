"""A benchmark's progress on stderr: a bar on a terminal, and a line for each run elsewhere."""

from typing import TYPE_CHECKING

from verijury.bench.rows import ERROR, Category, judge
from verijury.core.events import Event, Measured
from verijury.core.verdict import Reason
from verijury.report.progress import PlainProgress, has_terminal
from verijury.report.results.wording import duration

if TYPE_CHECKING:
    from rich.progress import Progress


class _Lines(PlainProgress):
    def __call__(self, event: Event) -> None:
        super().__call__(event)
        if isinstance(event, Measured) and not self._quiet:
            line = f"[{event.done:,}/{event.total:,}] {_described(event)}"
            self._say(f"{line}; {_estimate(event)}" if event.seconds_left else line)


class _Bar(PlainProgress):
    """Runs that need a look are printed above it."""

    def __init__(self) -> None:
        super().__init__()
        self._bar: Progress | None = None

    def __exit__(self, *exception: object) -> None:
        if self._bar:
            self._bar.stop()

    def __call__(self, event: Event) -> None:
        super().__call__(event)
        if not isinstance(event, Measured):
            return
        if self._bar is None:
            self._bar = _started_bar(event.total)
        self._bar.update(self._bar.task_ids[0], completed=event.done, description=_estimate(event))
        if _is_wrong(event) or event.reason in (ERROR, Reason.CRASH.value):
            self._say(_described(event))


def _started_bar(total: int) -> "Progress":
    from rich.console import Console
    from rich.progress import BarColumn, MofNCompleteColumn, Progress, SpinnerColumn, TextColumn

    columns = (SpinnerColumn(), BarColumn(24), MofNCompleteColumn(), TextColumn("{task.description}", markup=False))
    bar = Progress(*columns, console=Console(stderr=True), transient=True, refresh_per_second=4)
    bar.add_task("", total=total)
    bar.start()
    return bar


def _is_wrong(run: Measured) -> bool:
    return judge(run.verdict, run.expected) is Category.WRONG


def _described(run: Measured) -> str:
    text = f"{run.verifier} on {run.task}: {run.verdict.value}"
    if run.reason:
        text += f" ({run.reason})"
    elif _is_wrong(run):
        text += ", which is WRONG"
    if run.cpu_time is not None:
        text += f" after {run.cpu_time:.2f} s"
    if run.reason == ERROR:
        text += f": {run.detail}"
    return text


def _estimate(run: Measured) -> str:
    return f"about {duration(run.seconds_left)} left" if run.seconds_left else ""


def bench_display(*, quiet: bool) -> PlainProgress:
    return _Bar() if not quiet and has_terminal() else _Lines(quiet)
