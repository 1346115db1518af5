"""Runs and their evidence as `--json` prints them. docs/result.schema.json describes the format."""

from typing import Any

from verijury.core.evidence import Counterexample, Location, Proof
from verijury.core.outcome import Run


def run_json(run: Run) -> dict[str, Any]:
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


def counterexample_json(counterexample: Counterexample) -> dict[str, Any]:
    return {
        "location": _place(counterexample.location),
        "stack": [_place(frame) for frame in counterexample.stack],
        "inputs": [
            {"source": read.source, "value": read.value, "bits": hex(read.bits), "location": _place(read.location)}
            for read in counterexample.inputs
        ],
        "note": counterexample.note,
        "confirmed": counterexample.confirmed,
        "fault": counterexample.fault,
        "arguments": [argument._asdict() for argument in counterexample.arguments],
        "calls": list(counterexample.calls),
        "doubts": list(counterexample.doubts),
        "steps": [{"action": step.action, "state": dict(step.values)} for step in counterexample.steps],
        "failures": [
            {"location": _place(failure.location), "message": failure.message, "code": failure.code}
            for failure in counterexample.failures
        ],
    }


def _proof(proof: Proof) -> dict[str, Any]:
    invariants = [
        {"location": _place(invariant.location), "kind": invariant.kind, "text": invariant.text}
        for invariant in proof.invariants
    ]
    return {"method": proof.method, "assumptions": list(proof.assumptions), "invariants": invariants}


def _place(location: Location | None) -> dict[str, Any] | None:
    return location._asdict() if location else None
