"""What each verifier answered, and the one verdict that follows. Answers are weighed here and nowhere else."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from functools import cached_property

from verijury.core.evidence import Counterexample, Hint, Hinted, Overruled, Proof
from verijury.core.verdict import Reason, Undecided, Verdict


def weigh(*, has_proof: bool, has_alarm: bool, is_confirmed: bool) -> Verdict:
    """A confirmed failure outweighs a proof, as it was seen to happen. An alarm that is not confirmed does not."""
    if is_confirmed:
        return Verdict.FALSE
    if has_proof and has_alarm:
        return Verdict.CONFLICT
    if has_proof:
        return Verdict.TRUE
    return Verdict.FALSE if has_alarm else Verdict.UNKNOWN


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
    hint: Hint | None = None

    @staticmethod
    def of(verifier: str, finding: Proof | Counterexample | Undecided, property_name: str | None = None) -> "Run":
        match finding:
            case Proof():
                return Run(verifier, Verdict.TRUE, proof=finding, property_name=property_name)
            case Counterexample():
                return Run(verifier, Verdict.FALSE, counterexample=finding, property_name=property_name)
            case Undecided(reason=reason, detail=detail, advice=advice):
                hint = finding.hint if isinstance(finding, Hinted) else None
                return Run(verifier, Verdict.UNKNOWN, reason, detail, advice, property_name=property_name, hint=hint)

    @property
    def confirmed(self) -> bool:
        return self.counterexample is not None and self.counterexample.confirmed

    @property
    def failed_obligations(self) -> int:
        """How many things a deductive verifier could not prove. With any, the run is a failed proof."""
        return len(self.counterexample.failures) if self.counterexample else 0


@dataclass(frozen=True)
class Outcome:
    """The runs on one property. Everything else is derived, so every strategy weighs answers in the same way."""

    runs: tuple[Run, ...] = ()

    def __add__(self, other: "Outcome") -> "Outcome":
        # The lanes of a race start from the same runs. Two turns may also give runs that are equal, and both count.
        known = {id(run) for run in self.runs}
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
        """A failed proof is no alarm beside a proof that succeeded, as a deductive verifier is incomplete."""
        alarms = self.saying(Verdict.FALSE)
        if self.saying(Verdict.TRUE):
            return tuple(run for run in alarms if not run.failed_obligations)
        return alarms

    @property
    def confirmed(self) -> bool:
        return any(run.confirmed for run in self.runs)

    @property
    def verdict(self) -> Verdict:
        has_proof = bool(self.saying(Verdict.TRUE))
        return weigh(has_proof=has_proof, has_alarm=bool(self.alarms), is_confirmed=self.confirmed)

    @property
    def settled(self) -> bool:
        """Whether to stop asking: there is a confirmed failure or a proof."""
        return self.confirmed or bool(self.saying(Verdict.TRUE))

    @property
    def pending(self) -> "Outcome":
        """The runs on what is not settled."""
        return Outcome() if self.settled else self

    @property
    def strongest_alarm(self) -> Run | None:
        """A confirmed failure if there is one, else the first alarm. Of failed proofs, the one that got furthest."""
        return min(self.alarms, key=lambda run: (not run.confirmed, run.failed_obligations), default=None)

    @property
    def counterexample(self) -> Counterexample | None:
        alarm = self.strongest_alarm
        return alarm.counterexample if alarm else None

    @property
    def deciding(self) -> Run | None:
        """The run on which a verdict of true or false rests."""
        if self.verdict is Verdict.TRUE:
            return self.saying(Verdict.TRUE)[0]
        return self.strongest_alarm if self.verdict is Verdict.FALSE else None

    @property
    def overruled(self) -> tuple[str, ...]:
        """The verifiers whose proof a confirmed failure shows to be wrong."""
        return tuple(run.verifier for run in self.saying(Verdict.TRUE)) if self.confirmed else ()

    def with_failures_among(self, earlier: Iterable[Run]) -> "Outcome":
        """If this is a proof, with the confirmed failures of earlier runs on the same task, which overrule it.

        An earlier alarm that is not confirmed stays out, so that a validator's proof can be told from a conflict.
        """
        if self.verdict is not Verdict.TRUE:
            return self
        return self + Outcome(tuple(run for run in earlier if run.confirmed))

    def against(self, evidence: Proof | Counterexample) -> Proof | Counterexample | Overruled:
        """What is left of a composition's evidence beside the runs of its members, even those that it passed over.

        Raises `Undecided` for an alarm that a member's proof opposes.
        """
        together = Outcome((Run.of("", evidence), *self.runs))
        alarm = together.strongest_alarm
        if isinstance(evidence, Proof):
            if alarm and alarm.counterexample:
                return Overruled(evidence, alarm.verifier, alarm.counterexample)
            return evidence
        if together.verdict is not Verdict.FALSE:
            prover = together.saying(Verdict.TRUE)[0].verifier
            raise Undecided(Reason.INCONCLUSIVE, f"its alarm is not confirmed, and its member {prover} has a proof")
        assert alarm is not None
        assert alarm.counterexample is not None
        return alarm.counterexample if alarm.confirmed else evidence


@dataclass(frozen=True)
class JointOutcome(Outcome):
    """The runs on several properties. Each run names its own, and says nothing about another."""

    #: The properties, if some of them may have no run yet.
    asked: tuple[str, ...] = ()

    def __add__(self, other: Outcome) -> "JointOutcome":
        return JointOutcome(super().__add__(other).runs, self.asked)

    @cached_property
    def parts(self) -> Mapping[str, Outcome]:
        """The runs on each property."""
        by_property: dict[str, list[Run]] = defaultdict(list)
        for run in self.runs:
            assert run.property_name is not None
            by_property[run.property_name].append(run)
        return {name: Outcome(tuple(by_property[name])) for name in self.asked or list(by_property)}

    @property
    def alarms(self) -> tuple[Run, ...]:
        return tuple(run for part in self.parts.values() for run in part.alarms)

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

    @property
    def overruled(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys(name for part in self.parts.values() for name in part.overruled))
