"""A benchmark's progress on stderr: a bar on a terminal, and a line for each run elsewhere."""

from typing import TYPE_CHECKING

from verijury.bench.rows import ERROR, Category, judge
from verijury.core.events import Event, Measured
from verijury.core.verdict import Reason
from verijury.report.escaping import one_line
from verijury.report.progress import PlainProgress, has_terminal
from verijury.report.results.wording import duration

if TYPE_CHECKING:
    from rich.progress import Progress


class _Lines(PlainProgress):
    def __call__(self, event: Event) -> None:
        super().__call__(event)
        if isinstance(event, Measured) and not self._quiet:
            self._say(f"[{event.done:,}/{event.total:,}] {_described(event)}{_estimate(event, '; ')}")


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
            from rich.console import Console
            from rich.progress import BarColumn, MofNCompleteColumn, Progress, SpinnerColumn, TextColumn

            columns = (
                SpinnerColumn(),
                BarColumn(24),
                MofNCompleteColumn(),
                TextColumn("{task.description}", markup=False),
            )
            self._bar = Progress(*columns, console=Console(stderr=True), transient=True, refresh_per_second=4)
            self._bar.add_task("", total=event.total)
            self._bar.start()
        self._bar.update(self._bar.task_ids[0], completed=event.done, description=one_line(_estimate(event, "")))
        if _is_wrong(event) or event.reason in (ERROR, Reason.CRASH.value):
            self._say(_described(event))


def _is_wrong(run: Measured) -> bool:
    return judge(run.verdict, run.expected) is Category.WRONG


def _described(run: Measured) -> str:
    said = run.verdict.value + (f" ({run.reason})" if run.reason else ", which is WRONG" if _is_wrong(run) else "")
    said += f" after {run.cpu_time:.2f} s" if run.cpu_time is not None else ""
    return f"{run.verifier} on {run.task}: {said}" + (f": {run.detail}" if run.reason == ERROR else "")


def _estimate(run: Measured, before: str) -> str:
    return f"{before}about {duration(run.seconds_left)} left" if run.seconds_left else ""


def bench_display(quiet: bool) -> PlainProgress:
    return _Bar() if not quiet and has_terminal() else _Lines(quiet)
