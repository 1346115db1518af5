"""Runs, proofs and counterexamples as lines of text. Only lines of the `quotable` files are shown."""

from collections.abc import Container, Iterator, Sequence
from itertools import groupby

from verijury.core.evidence import Counterexample, Location, Proof
from verijury.core.outcome import Outcome, Run
from verijury.report.findings import arguments_of, source_line
from verijury.report.steps import step_table

_HEADINGS = {"loop": "Invariant of the loop", "lemma": "Before the statement"}
_CLAUSES = {"precondition": "requires ", "postcondition": "ensures "}
_SHOWN_INPUTS = 20
_LONGEST_QUOTE = 200


def describe_run(run: Run) -> str:
    if run.proof:
        is_a_reason = run.proof.method.startswith("the program has")
        return f"true, {'as' if is_a_reason else 'by'} {run.proof.method}"
    if run.counterexample and run.counterexample.failures:
        lines = dict.fromkeys(str(failure.location.line) for failure in run.counterexample.failures)
        return f"no proof, at line {', '.join(lines)}"
    if run.counterexample:
        return "false, confirmed by replay" if run.confirmed else "false, not confirmed"
    return f"unknown ({run.reason.value if run.reason else 'no reason'}): {run.detail}"


def listed(heading: str, points: Sequence[str]) -> list[str]:
    return [f"  {heading}", *(f"    - {point}" for point in points)] if points else []


def describe_part(part: Outcome, quotable: Container[str]) -> Iterator[str]:
    """The evidence on one property."""
    alarm = part.strongest_alarm
    if alarm and alarm.counterexample:
        yield _origin(alarm.verifier, alarm.counterexample)
        yield from describe_counterexample(alarm.counterexample, quotable)
    if part.overruled:
        yield f"  This overrules the proof of {', '.join(part.overruled)}."
        return
    proofs = [(run.verifier, run.proof) for run in part.runs if run.proof]
    for verifier, proof in proofs:
        heading = f"Proved by {verifier} ({proof.method})"
        yield from listed(f"{heading}, assuming that", proof.assumptions) or [f"  {heading}."]
        yield from describe_invariants(proof, quotable)
    if proofs:
        _, first = proofs[0]
        yield from listed("Bounds:", first.bounds)
        yield from (f"  Warning: {warning}." for warning in first.warnings)


def _origin(verifier: str, counterexample: Counterexample) -> str:
    if counterexample.failures:
        return f"  No variant has a proof; {counterexample.note}. According to {verifier}:"
    if not counterexample.confirmed:
        return f"  Found by {verifier}, but not confirmed: {counterexample.note}."
    how = "replaying its steps" if counterexample.steps else "running the program"
    return f"  Found by {verifier}, and confirmed by {how}."


def describe_invariants(proof: Proof, quotable: Container[str]) -> Iterator[str]:
    for place, group in groupby(proof.invariants, lambda invariant: invariant.location):
        invariants = list(group)
        yield f"  {_HEADINGS.get(invariants[0].kind, 'Summary of the function')} at {place}"
        yield from _quoted(place, quotable)
        yield from (f"      {_CLAUSES.get(invariant.kind, '')}{invariant.text}" for invariant in invariants)


def describe_counterexample(counterexample: Counterexample, quotable: Container[str]) -> Iterator[str]:
    if counterexample.failures:
        for failure in counterexample.failures:
            yield f"  {failure.location}: {failure.message}"
            yield from _quoted(failure.location, quotable)
        return
    yield from _where(counterexample, quotable)
    if not counterexample.steps:
        yield from _inputs(counterexample)
        return
    yield from (f"  {line}" for line in step_table(counterexample.steps))
    if counterexample.note and counterexample.confirmed:
        yield f"  Note: {counterexample.note}."


def _where(counterexample: Counterexample, quotable: Container[str]) -> Iterator[str]:
    place, fault = counterexample.location, counterexample.fault
    if place and fault:
        yield f"  Fails at {place}: {fault}"
        yield from _quoted(place, quotable)
    elif place:
        yield f"  Fails at {place}"
    elif fault:
        yield f"  The failure is {fault}."
    yield from (f"    called from {caller}" for caller in counterexample.stack[1:])


def _inputs(counterexample: Counterexample) -> Iterator[str]:
    inputs = counterexample.inputs
    if counterexample.calls:
        yield "  Calls, from the start of the program:"
        yield from (f"    {call}" for call in counterexample.calls)
    elif counterexample.arguments:
        yield f"  Arguments: {arguments_of(counterexample)}"
    if inputs:
        yield "  Inputs, in order:"
    elif not (counterexample.arguments or counterexample.calls) and counterexample.confirmed:
        yield "  It reads no input."
    for read in inputs[:_SHOWN_INPUTS]:
        place = f"  at {read.location.file}:{read.location.line}" if read.location else ""
        yield f"    {read.source} = {read.value}{place}"
    if len(inputs) > _SHOWN_INPUTS:
        yield f"    and {len(inputs) - _SHOWN_INPUTS:,} more, which --json lists"


def _quoted(place: Location, quotable: Container[str]) -> list[str]:
    line = source_line(place, quotable)
    return [f"    {place.line} | {line[:_LONGEST_QUOTE]}"] if line else []
