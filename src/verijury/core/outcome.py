"""What each verifier answered, and the one verdict that follows."""

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property

from verijury.core.evidence import Counterexample, Proof
from verijury.core.verdict import Reason, Verdict


@dataclass(frozen=True)
class Run:
    """One verifier's answer on one task, after guards and replay. Times are seconds, memory is bytes."""

    verifier: str
    verdict: Verdict
    reason: Reason | None = None
    detail: str | None = None
    advice: str | None = None
    proof: Proof | None = None
    counterexample: Counterexample | None = None
    cpu_time: float = 0.0
    wall_time: float = 0.0
    memory: int = 0
    property_name: str | None = None
    #: The wall time of its `front_end` and `back_end`, if it tells them apart.
    phases: Mapping[str, float] = field(default_factory=dict, hash=False)

    @property
    def confirmed(self) -> bool:
        return self.counterexample is not None and self.counterexample.confirmed


@dataclass(frozen=True)
class Outcome:
    """The runs so far. Everything else is derived, so every strategy weighs answers in the same way."""

    runs: tuple[Run, ...] = ()

    def __add__(self, other: "Outcome") -> "Outcome":
        known = set(map(id, self.runs))
        return Outcome(self.runs + tuple(run for run in other.runs if id(run) not in known))

    def __str__(self) -> str:
        return f"{self.verdict.value} ({self.summary})"

    @property
    def summary(self) -> str:
        return ", ".join(f"{run.verifier}: {run.verdict.value}" for run in self.runs) or "no runs"

    def saying(self, verdict: Verdict) -> tuple[Run, ...]:
        return tuple(run for run in self.runs if run.verdict is verdict)

    @property
    def alarms(self) -> tuple[Run, ...]:
        """A proof that failed is none beside one that succeeded, as a deductive verifier is incomplete."""
        is_proved = bool(self.saying(Verdict.TRUE))
        own = self.saying(Verdict.FALSE)
        return tuple(run for run in own if not (is_proved and run.counterexample and run.counterexample.failures))

    @property
    def confirmed(self) -> bool:
        return any(run.confirmed for run in self.runs)

    @property
    def verdict(self) -> Verdict:
        proofs, alarms = self.saying(Verdict.TRUE), self.alarms
        if self.confirmed or (alarms and not proofs):
            return Verdict.FALSE
        if proofs:
            return Verdict.CONFLICT if alarms else Verdict.TRUE
        return Verdict.UNKNOWN

    @property
    def settled(self) -> bool:
        """Whether to stop asking: there is a confirmed failure or a proof."""
        return self.confirmed or bool(self.saying(Verdict.TRUE))

    @property
    def pending(self) -> "Outcome":
        """The runs on what is not settled."""
        return Outcome() if self.settled else self

    @property
    def counterexample(self) -> Counterexample | None:
        """A confirmed counterexample if there is one, else the first. Of failed proofs, the one that got furthest."""
        alarms = sorted(
            self.alarms,
            key=lambda run: (not run.confirmed, len(run.counterexample.failures if run.counterexample else ())),
        )
        return alarms[0].counterexample if alarms else None

    @property
    def overruled(self) -> tuple[str, ...]:
        """The verifiers whose proof a confirmed failure shows to be wrong."""
        return tuple(run.verifier for run in self.saying(Verdict.TRUE)) if self.confirmed else ()


@dataclass(frozen=True)
class JointOutcome(Outcome):
    """The runs on several properties that are asked together. Each run names its own."""

    asked: tuple[str, ...] = ()

    def __add__(self, other: Outcome) -> "JointOutcome":
        return JointOutcome(super().__add__(other).runs, self.asked)

    @cached_property
    def parts(self) -> Mapping[str, Outcome]:
        own: dict[str | None, list[Run]] = defaultdict(list)
        for run in self.runs:
            own[run.property_name].append(run)
        return {name: Outcome(tuple(own[name])) for name in self.asked}

    @property
    def verdict(self) -> Verdict:
        return Verdict.of_all(part.verdict for part in self.parts.values())

    @property
    def settled(self) -> bool:
        return all(part.settled for part in self.parts.values())

    @property
    def pending(self) -> Outcome:
        open_names = {name for name, part in self.parts.items() if not part.settled}
        return Outcome(tuple(run for run in self.runs if run.property_name in open_names))
