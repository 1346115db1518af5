"""What observers hear while a composition runs. Events come from several threads."""

from collections.abc import Callable, Mapping
from typing import NamedTuple

from verijury.core.outcome import Run
from verijury.core.verdict import Verdict


class Notice(NamedTuple):
    """Something that the user should be told, such as a step of an installation."""

    message: str


class Asked(NamedTuple):
    """Of a task's several properties, the runs that follow are about this one."""

    property_name: str


class Started(NamedTuple):
    verifier: str


class Progress(NamedTuple):
    verifier: str
    message: str


class Executed(NamedTuple):
    """A process has ended. `files` are those that Verijury wrote for it, by name."""

    actor: str
    argv: tuple[str, ...]
    environment: Mapping[str, str]
    files: Mapping[str, bytes]
    status: str
    stdout: bytes
    stderr: bytes


class Finished(NamedTuple):
    run: Run


class Answered(NamedTuple):
    """A verifier has ended on several properties at once. Each of the runs was `Finished` just before."""

    verifier: str
    runs: tuple[Run, ...]


class Acted(NamedTuple):
    """An actor has ended. `parent` is the `step` of the one that ran it, and `started` is by `time.monotonic`."""

    step: int
    parent: int | None
    actor: str
    started: float
    wall_time: float
    cpu_time: float
    memory: int
    inputs: Mapping[str, object]
    outputs: Mapping[str, object]


class Faulted(NamedTuple):
    """Verijury has met a bug of its own. The member that met it has no verdict, and the others go on."""

    traceback: str


class Measured(NamedTuple):
    """A benchmark has kept a run, and has `done` of `total`. The rest should take `seconds_left`."""

    task: str
    verifier: str
    verdict: Verdict
    expected: Verdict | None
    reason: str | None
    detail: str | None
    cpu_time: float | None
    done: int
    total: int
    seconds_left: float


Event = Notice | Asked | Started | Progress | Executed | Finished | Answered | Acted | Faulted | Measured
Observer = Callable[[Event], None]


def ignore(event: Event) -> None:
    """The observer that does nothing."""
