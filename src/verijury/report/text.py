"""Results and tools as plain text."""

from collections import defaultdict
from collections.abc import Container, Iterator, Sequence
from itertools import groupby
from typing import TYPE_CHECKING

from verijury.app.result import Result
from verijury.core.evidence import Counterexample, Proof
from verijury.core.outcome import Outcome, Run
from verijury.core.verdict import Reason, Verdict
from verijury.process.sandbox import Support
from verijury.report.escaping import joined
from verijury.report.escaping import printable as printable
from verijury.report.findings import Answer, arguments_of, provenance, reasons_of, source_line, title_of
from verijury.report.steps import step_table
from verijury.tools.status import ToolStatus

if TYPE_CHECKING:
    from verijury.app.validate import Validation

_HEADINGS = {"loop": "Invariant of the loop", "lemma": "Before the statement"}
_CLAUSES = {"precondition": "requires ", "postcondition": "ensures "}
_SHOWN_INPUTS, _NAMED = 20, 8


def describe_run(run: Run) -> str:
    if run.proof:
        return f"true, {'as' if run.proof.method.startswith('the program has') else 'by'} {run.proof.method}"
    if run.counterexample and run.counterexample.failures:
        lines = dict.fromkeys(str(one.location.line) for one in run.counterexample.failures)
        return f"no proof, at line {', '.join(lines)}"
    if run.counterexample:
        return "false, confirmed by replay" if run.confirmed else "false, not confirmed"
    return f"unknown ({run.reason.value if run.reason else 'no reason'}): {run.detail}"


def describe_result(result: Result, everyone: bool) -> str:
    """`everyone` lists each verifier's answer even when the verdict needs no explaining."""
    failing = [name for name, verdict in result.properties.items() if verdict is result.verdict]
    scope = ", within the bounds below" if result.verdict is Verdict.TRUE and result.bounds else ""
    scope += ", but see the warnings" if result.verdict is Verdict.TRUE and result.warnings else ""
    named = ", ".join(failing) if len(failing) <= _NAMED else f"{len(failing)} of {len(result.parts)} properties"
    lines = [f"{title_of(result)}: {result.verdict.value} ({named}){scope}"]
    if len(result.parts) == 1:
        lines += describe_part(result, result.quotable)
        lines += _jury(result, everyone)
        lines += [f"  Warning: {remark}." for remark in result.remarks]
    else:
        lines += _several(result, everyone)
    if result.advice:
        lines += ["  What to try:", *(f"    - {step}" for step in result.advice)]
    lines += [f"  {sentence}" for sentence in provenance(result)]
    if result.cached:
        lines.append("  This answer is from the cache, as nothing has changed; --no-cache verifies again.")
    return joined([*lines, _cost(result)])


def _jury(part: Outcome, everyone: bool) -> list[str]:
    if everyone or part.verdict in (Verdict.UNKNOWN, Verdict.CONFLICT):
        return ["  Verifiers:", *_table(part.runs), *_disagreements(part)]
    return _set_aside(part)


def _set_aside(part: Outcome) -> list[str]:
    if part.verdict is Verdict.UNKNOWN:
        return []
    dropped = [run for run in part.runs if run.reason in (Reason.REFUTED, Reason.CRASH)]
    return ["  Set aside:", *_table(dropped)] if dropped else []


def _several(result: Result, everyone: bool) -> Iterator[str]:
    """What the proofs assume is said once for all."""
    width, proofs = max(map(len, result.parts)), []
    said: dict[tuple[str, ...], str] = {}
    for name, part in result.parts.items():
        own = [run for run in part.runs if run.proof and part.verdict is Verdict.TRUE][:1]
        proofs += [run.proof for run in own if run.proof]
        how = "".join(f"  {run.verifier}: {run.proof.method}" for run in own if run.proof)
        yield f"  {name:<{width}}  {part.verdict.value}{how}"
        if own:
            lines = [line for run in own if run.proof for line in _invariants(run.proof, result.quotable)]
        else:
            lines = list(describe_part(part, result.quotable))
        if part.verdict is Verdict.UNKNOWN and not everyone:
            lines = [f"  {reason}" for reason in reasons_of(part)]
            lines = lines if said.setdefault(tuple(lines), name) == name else [f"  as for {said[tuple(lines)]}"]
        yield from (f"  {line}" for line in lines + (_jury(part, everyone) if everyone else _set_aside(part)))
    yield from _listed("Bounds:", result.bounds)
    assumed = dict.fromkeys(one for proof in proofs for one in proof.assumptions)
    if "the program has no other undefined behaviour" in assumed:
        assumed.pop("the program has no undefined behaviour", None)
    yield from _listed("The proofs assume that", list(assumed))
    yield from (f"  Warning: {warning}." for warning in result.warnings)


def _listed(heading: str, points: Sequence[str]) -> list[str]:
    return [f"  {heading}", *(f"    - {point}" for point in points)] if points else []


def describe_batch(answers: Sequence[Answer]) -> str:
    """The counts, and the tasks that are not true."""
    words = [answer.verdict.value if isinstance(answer, Result) else "bad" for answer in answers]
    counts = ", ".join(
        f"{words.count(word):,} {word}" for word in ("true", "false", "conflict", "unknown", "bad") if word in words
    )
    cached = sum(isinstance(answer, Result) and answer.cached for answer in answers)
    lines = [f"{len(answers):,} tasks: {counts}" + f" ({cached:,} from the cache)" * bool(cached)]
    for answer, word in zip(answers, words, strict=True):
        lines += [f"  {word:<8} {title_of(answer) if isinstance(answer, Result) else answer.file}"] * (word != "true")
    return joined(lines)


def describe_validation(validation: "Validation") -> str:
    lines = [f"{validation.witness}: {validation.result.value} ({validation.detail})"]
    if validation.counterexample:
        lines += _counterexample(validation.counterexample, validation.quotable)
    lines += [f"  Note: {note}." for note in validation.notes]
    return joined([*lines, _cost(validation)])


def _cost(result: "Result | Validation") -> str:
    phases: dict[str, float] = defaultdict(float)
    for name, seconds in (one for run in getattr(result, "runs", ()) for one in run.phases.items()):
        phases[name] += seconds
    parts = "; " * bool(phases) + ", ".join(
        f"{name.replace('_', ' ')} {seconds:.2f} s" for name, seconds in phases.items()
    )
    return f"  {result.wall_time:.2f} s, {result.cpu_time:.2f} s of CPU time, {result.memory / 1e6:.0f} MB{parts}"


def describe_part(part: Outcome, quotable: Container[str]) -> Iterator[str]:
    """The evidence on one property. Only lines of the `quotable` files are shown."""
    if found := part.counterexample:
        finder = next(run.verifier for run in part.runs if run.counterexample is found)
        if found.failures:
            yield f"  No variant has a proof; {found.note}. According to {finder}:"
        elif found.confirmed:
            how = "replaying its steps" if found.steps else "running the program"
            yield f"  Found by {finder}, and confirmed by {how}."
        else:
            yield f"  Found by {finder}, but not confirmed: {found.note}."
        yield from _counterexample(found, quotable)
    if part.overruled:
        yield f"  This overrules the proof of {', '.join(part.overruled)}."
        return
    proofs = [(run.verifier, run.proof) for run in part.runs if run.proof]
    for verifier, proof in proofs:
        yield f"  Proved by {verifier} ({proof.method})" + (", assuming that" if proof.assumptions else ".")
        yield from (f"    - {assumption}" for assumption in proof.assumptions)
        yield from _invariants(proof, quotable)
    for _, proof in proofs[:1]:
        yield from _listed("Bounds:", proof.bounds)
        yield from (f"  Warning: {warning}." for warning in proof.warnings)


def _invariants(proof: Proof, quotable: Container[str]) -> Iterator[str]:
    for place, facts in groupby(proof.invariants, lambda fact: fact.location):
        own = list(facts)
        yield f"  {_HEADINGS.get(own[0].kind, 'Summary of the function')} at {place}"
        if line := source_line(place, quotable):
            yield f"    {place.line} | {line[:200]}"
        yield from (f"      {_CLAUSES.get(fact.kind, '')}{fact.text}" for fact in own)


def _counterexample(found: Counterexample, quotable: Container[str]) -> Iterator[str]:
    for at, message, _ in found.failures:
        yield f"  {at}: {message}"
        yield from (f"    {at.line} | {line[:200]}" for line in [source_line(at, quotable)] if line)
    if found.failures:
        return
    for depth, frame in enumerate(found.stack):
        yield f"    called from {frame}" if depth else f"  Fails at {frame}" + f": {found.fault}" * bool(found.fault)
        if not depth and found.fault and (line := source_line(frame, quotable)):
            yield f"    {frame.line} | {line[:200]}"
    if found.fault and not found.stack:
        yield f"  The failure is {found.fault}."
    if found.steps:
        yield from (f"  {line}" for line in step_table(found.steps))
        yield from [f"  Note: {found.note}."] * bool(found.note and found.confirmed)
        return
    if found.arguments:
        yield f"  Arguments: {arguments_of(found)}"
    if found.inputs or not found.arguments:
        yield "  Inputs, in order:" if found.inputs else "  It reads no input."
    for one in found.inputs[:_SHOWN_INPUTS]:
        place = f"  at {one.location.file}:{one.location.line}" if one.location else ""
        yield f"    {one.source} = {one.value}{place}"
    if len(found.inputs) > _SHOWN_INPUTS:
        yield f"    and {len(found.inputs) - _SHOWN_INPUTS:,} more, which --json lists"


def _table(runs: Sequence[Run]) -> Iterator[str]:
    width = max((len(run.verifier) for run in runs), default=0)
    return (f"    {run.verifier:<{width}} {run.cpu_time:6.2f} s  {describe_run(run)}" for run in runs)


def _disagreements(result: Outcome) -> Iterator[str]:
    provers = [run.verifier for run in result.saying(Verdict.TRUE)]
    alarms = dict.fromkeys(run.verifier for run in result.alarms)
    refuted = [run.verifier for run in result.runs if run.reason is Reason.REFUTED]
    if provers and alarms:
        yield f"  Disagreement: true from {', '.join(provers)}; false from {', '.join(alarms)}."
    if provers and refuted:
        yield f"  Disagreement: true from {', '.join(provers)}; a refuted alarm from {', '.join(refuted)}."


def describe_tools(tools: Sequence[ToolStatus]) -> str:
    lines = []
    width = max(len(tool.name) for tool in tools) + 1
    for tool in tools:
        lines.append(f"{tool.name:<{width}} {tool.state:<8} {tool.version or '':<8} for {tool.purpose}")
        origin = tool.origin and f"from {tool.origin}" + (f": {tool.path}" if tool.path else "")
        remarks = (origin, tool.problem, tool.advice, *(f"passed over {copy}" for copy in tool.passed_over))
        lines += [f"{'':<{width}} {remark}" for remark in remarks if remark]
    return printable("\n".join(lines))


def describe_sandbox(support: Support) -> str:
    mechanisms = [
        "seccomp" if support.seccomp else "no seccomp",
        f"Landlock ABI {support.landlock}" if support.landlock else "no Landlock",
    ]
    gaps = "; ".join(support.gaps) or "nothing is lacking"
    return f"Sandbox ({', '.join(mechanisms)}): {gaps}"
