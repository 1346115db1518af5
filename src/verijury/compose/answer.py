"""The verdict as an artifact."""

from dataclasses import dataclass, field

from verijury.core.errors import UsageError
from verijury.core.outcome import Run
from verijury.core.task import Task
from verijury.core.verdict import Reason, Undecided, Verdict


@dataclass(frozen=True, eq=False)
class Answer:
    """The `verdict` artifact. It equals its `Verdict`, and says why.

    `run` is the verifier's run behind it, and `task` is what that run was about.
    """

    verdict: Verdict
    reason: Reason | None = None
    detail: str | None = None
    run: Run | None = field(default=None, repr=False)
    task: Task | None = field(default=None, repr=False)

    def __post_init__(self) -> None:
        if not isinstance(self.verdict, Verdict):
            raise UsageError(f"an Answer is made of a Verdict, not of {self.verdict!r}")

    @staticmethod
    def of(run: Run, task: Task) -> "Answer":
        return Answer(run.verdict, run.reason, run.detail, run, task)

    @staticmethod
    def undecided(cause: Undecided) -> "Answer":
        return Answer(Verdict.UNKNOWN, cause.reason, cause.detail)

    @property
    def confirmed(self) -> bool:
        return self.run is not None and self.run.confirmed

    def __eq__(self, other: object) -> bool:
        return self.verdict is (other.verdict if isinstance(other, Answer) else other)

    def __hash__(self) -> int:
        return hash(self.verdict)

    def __str__(self) -> str:
        verifier = self.run.verifier if self.run else ""
        remarks = ", ".join(filter(None, [verifier, self._explanation()]))
        return f"{self.verdict.value} ({remarks})" if remarks else self.verdict.value

    def _explanation(self) -> str:
        if self.run and self.run.counterexample:
            return "confirmed" if self.run.confirmed else f"not confirmed: {self.run.counterexample.note}"
        reason = self.reason.value if self.reason else ""
        return ": ".join(filter(None, [reason, self.detail]))
