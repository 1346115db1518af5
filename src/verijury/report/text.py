"""Results as plain text. A proof and an undecided task are told briefly, unless the user asks for all."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

from verijury.app.result import Result
from verijury.core.outcome import Outcome, Run
from verijury.core.verdict import Reason, Verdict
from verijury.report.cause import cause_of
from verijury.report.escaping import joined
from verijury.report.evidence_text import (
    describe_counterexample,
    describe_invariants,
    describe_part,
    describe_run,
    listed,
)
from verijury.report.findings import Answer, provenance, reasons_of, title_of
from verijury.report.hints import describe_hint

if TYPE_CHECKING:
    from verijury.app.validate import Validation

#: More properties than this are counted, and not named.
_NAMED = 8
#: A brief proof of several properties shows its invariants if they take at most so many lines, as one loop's do.
_BRIEF_INVARIANTS = 6


def describe_result(result: Result, verbose: bool) -> str:
    """`verbose` gives each property's proof or reasons, and each verifier's answer."""
    lines = [_headline(result)]
    if result.verdict is Verdict.TRUE and not verbose:
        lines += _brief_proof(result)
    elif result.verdict is Verdict.UNKNOWN and result.runs:
        lines += _cause(result)
        lines += describe_hint(result)
        lines += _in_full(result, verbose) if verbose else _brief_rest(result)
    else:
        lines += _in_full(result, verbose)
    lines += [f"  {sentence}" for sentence in provenance(result)]
    if result.cached:
        lines.append("  This answer is from the cache, as nothing has changed; --no-cache verifies again.")
    return joined([*lines, _cost(result, result.runs)])


def _headline(result: Result) -> str:
    headline = f"{title_of(result)}: {result.verdict.value} ({_named(result, result.verdict)})"
    if result.verdict is Verdict.TRUE and result.bounds:
        headline += ", within the bounds below"
    if result.verdict is Verdict.TRUE and result.warnings:
        headline += ", but see the warnings"
    return headline


def _named(result: Result, verdict: Verdict) -> str:
    """The properties that have this verdict."""
    names = [name for name, own in result.properties.items() if own is verdict]
    return ", ".join(names) if len(names) <= _NAMED else f"{len(names)} of {len(result.parts)} properties"


def _brief_proof(result: Result) -> Iterator[str]:
    """The bounds, the assumptions and the warnings say what `true` means, so they are never left out."""
    runs = _proving_runs(result)
    proofs = [run.proof for run in runs if run.proof]
    provers = " and ".join(dict.fromkeys(run.verifier for run in runs))
    proved = f"  Proved by {provers} ({proofs[0].method})" if len(proofs) == 1 else f"  Proved by {provers}"
    assumptions = _assumptions(runs)
    yield f"{proved}, assuming that {'; '.join(assumptions)}." if assumptions else f"{proved}."
    # Several properties are often proved by the same invariants.
    distinct = dict.fromkeys(tuple(describe_invariants(proof, result.quotable)) for proof in proofs)
    invariants = [line for lines in distinct for line in lines]
    if len(proofs) == 1 or len(invariants) <= _BRIEF_INVARIANTS:
        yield from invariants
    else:
        yield "  --verbose shows the invariants."
    yield from listed("Bounds:", result.bounds)
    yield from _warnings(result)


def _cause(result: Result) -> list[str]:
    sentence, step = cause_of(result)
    return [f"  {sentence}", f"  What to try: {step}."]


def _brief_rest(result: Result) -> Iterator[str]:
    if proved := _named(result, Verdict.TRUE):
        yield f"  Proved: {proved}."
    yield from _warnings(result)
    yield "  --verbose shows each verifier's answer."


def _in_full(result: Result, verbose: bool) -> Iterator[str]:
    if len(result.parts) == 1:
        (part,) = result.parts.values()
        yield from describe_part(part, result.quotable)
        yield from _jury(part) if verbose or part.verdict is Verdict.CONFLICT else _set_aside(part)
        yield from (f"  Warning: {remark}." for remark in result.remarks)
    else:
        yield from _by_property(result, verbose)
        yield from listed("Bounds:", result.bounds)
        yield from listed("The proofs assume that", _assumptions(_proving_runs(result)))
        yield from _warnings(result)
    if result.verdict is Verdict.UNKNOWN and result.runs:
        yield from listed("What else to try:", [step for step in result.advice if step != cause_of(result).step])
    else:
        yield from listed("What to try:", result.advice)


def _by_property(result: Result, verbose: bool) -> Iterator[str]:
    width = max(map(len, result.parts), default=0)
    #: The first property that was undecided for the same reasons.
    first_with: dict[tuple[str, ...], str] = {}
    for name, part in result.parts.items():
        heading = f"  {name:<{width}}  {part.verdict.value}"
        run = part.deciding
        if run and run.proof:
            heading += f"  {run.verifier}: {run.proof.method}"
            lines = list(describe_invariants(run.proof, result.quotable))
        elif part.verdict is Verdict.UNKNOWN and not verbose:
            reasons = tuple(reasons_of(part))
            first = first_with.setdefault(reasons, name)
            lines = [f"  {reason}" for reason in reasons] if first == name else [f"  as for {first}"]
        else:
            lines = list(describe_part(part, result.quotable))
        lines += _jury(part) if verbose else _set_aside(part)
        yield heading
        yield from (f"  {line}" for line in lines)


def _proving_runs(result: Result) -> list[Run]:
    """One for each property that is true."""
    return [run for part in result.parts.values() if (run := part.deciding) and run.proof]


def _assumptions(runs: Sequence[Run]) -> list[str]:
    assumed = dict.fromkeys(assumption for run in runs if run.proof for assumption in run.proof.assumptions)
    # The proof of one kind of undefined behaviour excepts that kind, and so covers the wider wording of another.
    if "the program has no other undefined behaviour" in assumed:
        assumed.pop("the program has no undefined behaviour", None)
    return list(assumed)


def _warnings(result: Result) -> list[str]:
    return [f"  Warning: {warning}." for warning in result.warnings]


def _jury(part: Outcome) -> list[str]:
    return ["  Verifiers:", *_table(part.runs), *_disagreements(part)]


def _set_aside(part: Outcome) -> list[str]:
    """Beside a verdict, the members whose answer was wrong or who broke."""
    dropped = [run for run in part.runs if run.reason in (Reason.REFUTED, Reason.CRASH)]
    if not dropped or part.verdict is Verdict.UNKNOWN:
        return []
    return ["  Set aside:", *_table(dropped)]


def _table(runs: Sequence[Run]) -> list[str]:
    width = max((len(run.verifier) for run in runs), default=0)
    return [f"    {run.verifier:<{width}} {run.cpu_time:6.2f} s  {describe_run(run)}" for run in runs]


def _disagreements(part: Outcome) -> Iterator[str]:
    provers = ", ".join(run.verifier for run in part.saying(Verdict.TRUE))
    alarms = ", ".join(dict.fromkeys(run.verifier for run in part.alarms))
    refuted = ", ".join(run.verifier for run in part.runs if run.reason is Reason.REFUTED)
    if provers and alarms:
        yield f"  Disagreement: true from {provers}; false from {alarms}."
    if provers and refuted:
        yield f"  Disagreement: true from {provers}; a refuted alarm from {refuted}."


def describe_batch(answers: Sequence[Answer]) -> str:
    """The counts, and the tasks that are not true."""
    words = [answer.verdict.value if isinstance(answer, Result) else "bad" for answer in answers]
    counts = Counter(words)
    tally = (f"{counts[word]:,} {word}" for word in ("true", "false", "conflict", "unknown", "bad") if counts[word])
    heading = f"{len(answers):,} tasks: {', '.join(tally)}"
    if cached := [answer for answer in answers if isinstance(answer, Result) and answer.cached]:
        heading += f" ({len(cached):,} from the cache)"
    lines = [heading]
    for answer, word in zip(answers, words, strict=True):
        if word != "true":
            lines.append(f"  {word:<8} {title_of(answer) if isinstance(answer, Result) else answer.file}")
    return joined(lines)


def describe_validation(validation: "Validation") -> str:
    lines = [f"{validation.witness}: {validation.result.value} ({validation.detail})"]
    if validation.counterexample:
        lines += describe_counterexample(validation.counterexample, validation.quotable)
    lines += [f"  Note: {note}." for note in validation.notes]
    return joined([*lines, _cost(validation, ())])


def _cost(result: "Result | Validation", runs: Sequence[Run]) -> str:
    cost = f"  {result.wall_time:.2f} s, {result.cpu_time:.2f} s of CPU time, {result.memory / 1e6:.0f} MB"
    phases: dict[str, float] = defaultdict(float)
    for run in runs:
        for phase, seconds in run.phases.items():
            phases[phase.replace("_", " ")] += seconds
    if phases:
        cost += "; " + ", ".join(f"{phase} {seconds:.2f} s" for phase, seconds in phases.items())
    return cost
