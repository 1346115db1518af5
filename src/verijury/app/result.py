"""The result of verifying one task."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from verijury.app.evidence_json import counterexample_json, run_json
from verijury.app.saving import Saving
from verijury.app.sources import Linked
from verijury.core.evidence import Hint, Proof
from verijury.core.outcome import JointOutcome, Run
from verijury.core.plan import Plan
from verijury.core.verdict import Reason, Verdict
from verijury.jury.language import Language
from verijury.jury.witnessing import Witnessing

FORMAT = 1
_ADVICE = {
    Reason.TIMEOUT: "allow more time with --time and --cpu-time",
    Reason.OUT_OF_MEMORY: "allow more memory with --memory",
    Reason.CRASH: "keep the verifiers' output with --logs FOLDER",
    Reason.UNSUPPORTED: "keep the verifiers' output with --logs FOLDER",
    Reason.OUTPUT_LIMIT: "keep the verifiers' output with --logs FOLDER",
    Reason.GUARD: "rewrite or remove the construct that a guard names",
}
#: The most telling first. A proof with a limit says more than an answer that was dropped, that more than a limit, and a
#: limit more than a verifier that never had a chance, as the one that ran out of time might have had an answer.
REASONS = (
    Reason.VACUOUS,
    Reason.PRECONDITION,
    Reason.BOUNDED,
    Reason.GUARD,
    Reason.OUT_OF_MEMORY,
    Reason.TIMEOUT,
    Reason.CRASH,
    Reason.OUTPUT_LIMIT,
    Reason.REFUTED,
    Reason.MISSING,
    Reason.INCONCLUSIVE,
    Reason.UNSUPPORTED,
    Reason.CANCELLED,
)
_QUALIFIED = (Reason.PRECONDITION, Reason.BOUNDED)


@dataclass(frozen=True, kw_only=True)
class Result(JointOutcome, Saving):
    """An outcome with its task and cost. Times are seconds over all processes, and memory is peak bytes."""

    task: str
    language: Language[Any] = field(repr=False, compare=False)
    property_name: str
    cpu_time: float
    wall_time: float
    memory: int
    #: The function that a harness called, if one did.
    function: str | None = None
    #: Whether the runs are those of an earlier call.
    cached: bool = False
    #: The `verijury.toml` and `compile_commands.json` that gave options or flags.
    configuration: tuple[str, ...] = ()
    #: The program's other sources, such as those without `main` that were given beside it.
    linked: tuple[Linked, ...] = ()
    #: The real paths of the files from which a report may show a line.
    quotable: frozenset[str] = field(default=frozenset(), repr=False, compare=False)
    #: With the option `explain`, the plan for each property.
    plans: Mapping[str, Plan] = field(default_factory=dict, compare=False)
    #: The warnings that hold whatever the verdict.
    remarks: tuple[str, ...] = field(default=(), repr=False)
    #: What the language suggests to try next.
    own_advice: tuple[str, ...] = field(default=(), repr=False)
    #: For each property that has them, what writes its witnesses.
    witnessing: Mapping[str, Witnessing] = field(default_factory=dict, repr=False, compare=False)
    #: The traceback of each internal fault. The other members went on.
    faults: tuple[str, ...] = field(default=(), repr=False)

    @property
    def properties(self) -> Mapping[str, Verdict]:
        return {name: part.verdict for name, part in self.parts.items()}

    @property
    def settled(self) -> bool:
        """One confirmed failure settles the task, whatever becomes of its other properties."""
        return self.confirmed or super().settled

    @property
    def warnings(self) -> tuple[str, ...]:
        """Where a proof says less than it seems to, and the flaws of a specification."""
        proofs = [run.proof for run in self._runs_on(Verdict.TRUE) if run.proof]
        proofs += [run.hint.proof for run in self.runs if run.hint and run.hint.proof and run.reason is self.reason]
        return self.remarks + tuple(dict.fromkeys(warning for proof in proofs for warning in proof.warnings))

    @property
    def bounds(self) -> tuple[str, ...]:
        """Those on a function's arguments, within which the proofs hold."""
        proofs = [self.hint.proof] if self.hint and self.hint.proof else [run.proof for run in self.runs if run.proof]
        return proofs[0].bounds if proofs else ()

    @property
    def reason(self) -> Reason | None:
        """Why the verdict is unknown. It is `bounded` or `precondition` only if that goes for each open property."""
        if self.verdict is not Verdict.UNKNOWN:
            return None
        parts = [part for part in self.parts.values() if part.verdict is Verdict.UNKNOWN]
        reasons = [
            min((run.reason for run in part.runs if run.reason), key=REASONS.index, default=Reason.CANCELLED)
            for part in parts
        ]
        unproved = [reason for reason in reasons if reason not in _QUALIFIED]
        return unproved[0] if unproved else min(reasons, key=REASONS.index, default=Reason.CANCELLED)

    @property
    def hint(self) -> Hint | None:
        """For an unknown result: the proof that its reason stands for, or else a failure that may rest on a guess."""
        hinted = [(run.reason, run.hint) for run in self._runs_on(Verdict.UNKNOWN) if run.hint]
        failure = next((hint.failure for _, hint in hinted if hint.failure), None)
        proofs = [hint for reason, hint in hinted if reason is self.reason and reason in _QUALIFIED]
        if proofs:
            return proofs[0]._replace(failure=proofs[0].failure or failure)
        return Hint(failure) if failure and self.verdict is Verdict.UNKNOWN else None

    @property
    def advice(self) -> tuple[str, ...]:
        """What to try next, if the task is undecided or the harness may have guessed wrongly."""
        if self.verdict is Verdict.CONFLICT:
            return ("check the alarm's inputs against what the proof assumed",)
        if self.verdict is not Verdict.UNKNOWN:
            return self.own_advice
        runs = self._runs_on(Verdict.UNKNOWN)
        # If the assumptions are contradictory, nothing else is worth trying first.
        runs = [run for run in runs if run.reason is Reason.VACUOUS] or runs
        steps = dict.fromkeys(filter(None, [*map(advice_of, runs), *self.own_advice]))
        return tuple(steps) or ("add other verifiers; `verijury tools` lists them",)

    def witnessed_proof(self) -> tuple[Witnessing, Proof] | None:
        if self.function or self.confirmed:
            return None
        for name, witnessing in self.witnessing.items():
            part = self.parts.get(name)
            if witnessing.witnesses_proofs and part and part.verdict is Verdict.TRUE:
                proofs = (run.proof for run in part.runs if run.proof)
                return witnessing, max(proofs, key=lambda proof: len(proof.invariants))
        return None

    def failure_witnessing(self) -> Witnessing | None:
        alarm = self.strongest_alarm
        if alarm is None or alarm.property_name is None or self.function:
            return None
        return self.witnessing.get(alarm.property_name)

    def to_json(self) -> dict[str, Any]:
        """The object that `--json` prints."""
        hint = self.hint
        return {
            "format": FORMAT,
            "task": self.task,
            "verdict": self.verdict.value,
            "reason": self.reason.value if self.reason else None,
            "confirmed": self.confirmed,
            "cpu_time": round(self.cpu_time, 3),
            "wall_time": round(self.wall_time, 3),
            "memory": self.memory,
            "properties": {name: verdict.value for name, verdict in self.properties.items()},
            "runs": [run_json(run) for run in self.runs],
            "counterexample": counterexample_json(self.counterexample) if self.counterexample else None,
            "overruled": list(self.overruled),
            "advice": list(self.advice),
            "counterexamples": {
                name: counterexample_json(part.counterexample)
                for name, part in self.parts.items()
                if part.counterexample
            },
            "hint": counterexample_json(hint.failure) if hint and hint.failure else None,
            "precondition": [demand._asdict() for demand in hint.demands] if hint else [],
            "function": self.function,
            "bounds": list(self.bounds),
            "warnings": list(self.warnings),
            "cached": self.cached,
            "configuration": list(self.configuration),
            "linked": [{"file": file, "called": is_called} for file, is_called in self.linked],
            "plans": {name: plan.to_json() for name, plan in self.plans.items()},
            "faults": list(self.faults),
        }

    def _runs_on(self, verdict: Verdict) -> list[Run]:
        """Those on the properties that have this verdict."""
        return [run for part in self.parts.values() if part.verdict is verdict for run in part.runs]


def advice_of(run: Run) -> str | None:
    """A run whose advice is empty says that nothing would help, not even what usually does."""
    if run.advice is None and run.reason:
        return _ADVICE.get(run.reason)
    return run.advice
