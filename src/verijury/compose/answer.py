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
    def undecided(why: Undecided) -> "Answer":
        return Answer(Verdict.UNKNOWN, why.reason, why.detail)

    @property
    def confirmed(self) -> bool:
        return self.run is not None and self.run.confirmed

    def __eq__(self, other: object) -> bool:
        return self.verdict is (other.verdict if isinstance(other, Answer) else other)

    def __hash__(self) -> int:
        return hash(self.verdict)

    def __str__(self) -> str:
        run = self.run
        why = ": ".join(filter(None, [self.reason and self.reason.value, self.detail]))
        if run and run.counterexample:
            why = "confirmed" if run.confirmed else f"not confirmed: {run.counterexample.note}"
        about = ", ".join(filter(None, [run.verifier if run else "", why]))
        return self.verdict.value + (f" ({about})" if about else "")
