"""The result of verifying one task."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from verijury.app.evidence import Evidence
from verijury.app.sources import Linked
from verijury.c.definition import Subject
from verijury.c.properties import UNREACH
from verijury.core.evidence import Counterexample, Location, Proof
from verijury.core.outcome import Outcome, Run
from verijury.core.plan import Plan
from verijury.core.verdict import Reason, Verdict

FORMAT = 1
_ADVICE = {
    Reason.TIMEOUT: "allow more time with --time and --cpu-time",
    Reason.OUT_OF_MEMORY: "allow more memory with --memory",
    Reason.CRASH: "keep the verifiers' output with --logs FOLDER",
    Reason.UNSUPPORTED: "keep the verifiers' output with --logs FOLDER",
    Reason.OUTPUT_LIMIT: "keep the verifiers' output with --logs FOLDER",
    Reason.GUARD: "rewrite or remove the construct that a guard names",
}


@dataclass(frozen=True, kw_only=True)
class Result(Outcome, Evidence):
    """An outcome with its task and cost. Times are seconds over all processes, and memory is peak bytes."""

    task: str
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
    subjects: Mapping[str, Subject] = field(default_factory=dict, repr=False, compare=False)

    @cached_property
    def parts(self) -> Mapping[str, Outcome]:
        """The runs on each property. An answer about one says nothing about another."""
        names = dict.fromkeys(run.property_name for run in self.runs)
        return {n or self.property_name: Outcome(tuple(r for r in self.runs if r.property_name == n)) for n in names}

    @property
    def properties(self) -> Mapping[str, Verdict]:
        return {name: part.verdict for name, part in self.parts.items()}

    @property
    def verdict(self) -> Verdict:
        return Verdict.of_all(self.properties.values())

    @property
    def settled(self) -> bool:
        return self.confirmed or all(part.settled for part in self.parts.values())

    def witnessed_proof(self) -> tuple[Subject, Proof] | None:
        part, subject = self.parts.get(UNREACH), self.subjects.get(UNREACH)
        if not (part and subject and part.verdict is Verdict.TRUE) or self.function or self.confirmed:
            return None
        return subject, max((run.proof for run in part.runs if run.proof), key=lambda proof: len(proof.invariants))

    @property
    def alarms(self) -> tuple[Run, ...]:
        return tuple(run for part in self.parts.values() for run in part.alarms)

    @property
    def overruled(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys(name for part in self.parts.values() for name in part.overruled))

    @property
    def subject(self) -> Subject | None:
        """That of the counterexample."""
        failing = (run for run in self.runs if run.counterexample and run.counterexample is self.counterexample)
        return self.subjects.get(next((run.property_name or "" for run in failing), next(iter(self.subjects), "")))

    @property
    def warnings(self) -> tuple[str, ...]:
        """Where a proof says less than it seems to, and the flaws of a specification."""
        proofs = (run.proof for part in self.parts.values() if part.verdict is Verdict.TRUE for run in part.runs)
        return self.remarks + tuple(dict.fromkeys(warning for proof in proofs if proof for warning in proof.warnings))

    @property
    def bounds(self) -> tuple[str, ...]:
        """Those on a function's arguments, within which the proofs hold."""
        return next((run.proof.bounds for run in self.runs if run.proof), ())

    @property
    def advice(self) -> tuple[str, ...]:
        """What to try next, if the task is undecided or the harness may have guessed wrongly."""
        if self.verdict is Verdict.CONFLICT:
            return ("check the alarm's inputs against what the proof assumed",)
        if (found := self.counterexample) and found.arguments and "outside a heap block" in (found.fault or ""):
            return ("if no caller gives such arguments, say what it gives with --assume or --length",)
        if self.verdict is not Verdict.UNKNOWN:
            return ()
        runs = [run for part in self.parts.values() if part.verdict is Verdict.UNKNOWN for run in part.runs]
        runs = [run for run in runs if run.reason is Reason.VACUOUS] or runs
        steps = [run.reason and _ADVICE.get(run.reason) if run.advice is None else run.advice for run in runs]
        if self.function and any(run.reason is Reason.TIMEOUT for run in runs):
            steps.append("narrow the arguments with --max-length or --assume")
        return tuple(dict.fromkeys(filter(None, steps))) or ("add other verifiers; `verijury tools` lists them",)

    def to_json(self) -> dict[str, Any]:
        """The object that `--json` prints."""
        return {
            "format": FORMAT,
            "task": self.task,
            "verdict": self.verdict.value,
            "confirmed": self.confirmed,
            "cpu_time": round(self.cpu_time, 3),
            "wall_time": round(self.wall_time, 3),
            "memory": self.memory,
            "properties": {name: verdict.value for name, verdict in self.properties.items()},
            "runs": [_run_json(run) for run in self.runs],
            "counterexample": counterexample_json(self.counterexample) if self.counterexample else None,
            "overruled": list(self.overruled),
            "advice": list(self.advice),
            "counterexamples": {
                name: counterexample_json(part.counterexample)
                for name, part in self.parts.items()
                if part.counterexample
            },
            "function": self.function,
            "bounds": list(self.bounds),
            "warnings": list(self.warnings),
            "cached": self.cached,
            "configuration": list(self.configuration),
            "linked": [{"file": one.file, "called": one.is_called} for one in self.linked],
            "plans": {name: plan.to_json() for name, plan in self.plans.items()},
        }


def _run_json(run: Run) -> dict[str, Any]:
    return {
        "verifier": run.verifier,
        "property": run.property_name,
        "verdict": run.verdict.value,
        "reason": run.reason.value if run.reason else None,
        "detail": run.detail,
        "confirmed": run.confirmed,
        "proof": _proof(run.proof) if run.proof else None,
        "cpu_time": round(run.cpu_time, 3),
        "wall_time": round(run.wall_time, 3),
        "memory": run.memory,
        "phases": {name: round(seconds, 3) for name, seconds in run.phases.items()},
    }


def counterexample_json(found: Counterexample) -> dict[str, Any]:
    inputs = [
        {"source": one.source, "value": one.value, "bits": hex(one.bits), "location": _place(one.location)}
        for one in found.inputs
    ]
    stack = [_place(frame) for frame in found.stack]
    return {"location": _place(found.location), "stack": stack, "inputs": inputs, "note": found.note} | {
        "confirmed": found.confirmed,
        "fault": found.fault,
        "arguments": [one._asdict() for one in found.arguments],
        "steps": [{"action": step.action, "state": dict(step.values)} for step in found.steps],
        "failures": [one._asdict() | {"location": _place(one.location)} for one in found.failures],
    }


def _proof(proof: Proof) -> dict[str, Any]:
    invariants = [{"location": _place(one.location), "kind": one.kind, "text": one.text} for one in proof.invariants]
    return {"method": proof.method, "assumptions": list(proof.assumptions), "invariants": invariants}


def _place(location: Location | None) -> dict[str, Any] | None:
    return location._asdict() if location else None
