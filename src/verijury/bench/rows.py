"""One run as a row of a table, whichever file it came from."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from enum import Enum
from typing import NamedTuple

from verijury.core.verdict import Reason, Verdict

#: The reason of a run whose task could not be read, or of another tool's run that failed in some way.
ERROR = "error"
TIMEOUT = Reason.TIMEOUT.value
OUT_OF_MEMORY = Reason.OUT_OF_MEMORY.value
RESOURCES = ("cpu_time", "wall_time", "memory", "energy")


class Category(Enum):
    """How an answer relates to the expected verdict."""

    CORRECT = "correct"
    #: Right, but SV-COMP's validators did not confirm its witness.
    UNCONFIRMED = "correct-unconfirmed"
    WRONG = "wrong"
    #: An answer to a task without an expected verdict.
    UNCHECKED = "unchecked"
    UNSOLVED = "unsolved"


@dataclass(eq=False)
class Setup:
    """A verifier in one version, with its options and limits: a column. `name` is unique in a table."""

    verifier: str
    version: str = ""
    settings: Mapping[str, object] = field(default_factory=dict)
    cpu_limit: float | None = None
    source: str = ""
    name: str = ""
    #: The time that was taken for a timeout, in a source that states no limit.
    guessed_limit: float | None = None


class Spread(NamedTuple):
    """What the repetitions of a run came to. The deviations are those of a sample, in seconds."""

    outcomes: tuple[str, ...]
    cpu_time: float | None
    wall_time: float | None

    @property
    def flips(self) -> bool:
        return len(set(self.outcomes)) > 1


@dataclass(slots=True, eq=False)
class Row:
    """Times are seconds, memory is bytes and energy is joules. Each is None if it was not measured.

    `verdict` is None if the source says only that the task was solved. `log` is its sheet, and its key there.
    """

    task: str
    property_name: str
    setup: Setup
    verdict: Verdict | None
    category: Category
    expected: Verdict | None = None
    reason: str | None = None
    detail: str | None = None
    cpu_time: float | None = None
    wall_time: float | None = None
    memory: float | None = None
    energy: float | None = None
    confirmed: bool = False
    repetition: int = 1
    host: str | None = None
    log: tuple["Sheet", int | str] | None = field(default=None, repr=False)
    spread: Spread | None = None

    @property
    def bare_task(self) -> str:
        """The task's name without the property that a table may have added."""
        return self.task.removesuffix(f" [{self.property_name}]")

    @property
    def solved(self) -> bool:
        """Whether it has an answer that counts and is not known to be wrong."""
        return self.category is Category.CORRECT or self.category is Category.UNCHECKED

    @property
    def answered(self) -> bool:
        return self.category is not Category.UNSOLVED

    @property
    def score(self) -> int:
        """SV-COMP's points. A solved task of unknown kind is worth one."""
        if self.category is Category.CORRECT:
            return 2 if self.verdict is Verdict.TRUE else 1
        if self.category is Category.WRONG:
            return -32 if self.verdict is Verdict.TRUE else -16
        return 0

    @property
    def outcome(self) -> str:
        """The verdict, in a word."""
        if self.verdict:
            return self.verdict.value
        return "wrong" if self.category is Category.WRONG else "solved"

    @property
    def status(self) -> str:
        """The verdict, or the reason for having none."""
        return self.reason if self.reason and self.verdict is Verdict.UNKNOWN else self.outcome

    def time_out(self, detail: str | None) -> None:
        """Make it a timeout, whatever it answered."""
        self.verdict = Verdict.UNKNOWN
        self.category = Category.UNSOLVED
        self.reason = TIMEOUT
        self.detail = detail
        self.confirmed = False


@dataclass(eq=False)
class Sheet:
    """What one file holds. `read_logs` gives the logs that it can find, by their keys."""

    path: str
    rows: list[Row] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    read_logs: Callable[[list[int | str]], Mapping[int | str, str]] = lambda keys: {}
    #: Whether a time alone stands for a solved task, so that a timeout may look like one.
    has_bare_times: bool = False


def judge(verdict: Verdict | None, expected: Verdict | None) -> Category:
    if verdict is None:
        return Category.CORRECT
    if verdict is not Verdict.TRUE and verdict is not Verdict.FALSE:
        return Category.UNSOLVED
    if expected is None:
        return Category.UNCHECKED
    return Category.CORRECT if verdict is expected else Category.WRONG


def late_answer(verdict: Verdict | None, cpu_time: float | None, limit: float | None) -> str | None:
    """An answer after the CPU limit is a timeout, as in BenchExec. This gives the detail of such a run."""
    if verdict in (Verdict.TRUE, Verdict.FALSE, None) and cpu_time and limit and cpu_time > limit:
        return f"it answered {verdict.value}, but after the limit" if verdict else "it answered, but after the limit"
    return None
