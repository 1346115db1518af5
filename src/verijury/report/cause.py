"""Why a task is undecided, in one sentence, and the one thing that is most worth trying."""

from collections import Counter
from typing import NamedTuple

from verijury.app.result import REASONS, Result, advice_of
from verijury.core.outcome import Run
from verijury.core.verdict import Reason, Verdict

_CAUSES = {
    Reason.VACUOUS: "A proof would say nothing",
    Reason.PRECONDITION: "It needs a precondition",
    Reason.BOUNDED: "The proof has a bound",
    Reason.GUARD: "An answer could not be trusted",
    Reason.OUT_OF_MEMORY: "The memory ran out",
    Reason.TIMEOUT: "The time ran out",
    Reason.CRASH: "A verifier failed",
    Reason.OUTPUT_LIMIT: "A verifier printed too much",
    Reason.REFUTED: "An alarm proved to be false",
    Reason.MISSING: "A tool is missing",
    Reason.INCONCLUSIVE: "No verifier found a proof or a failure",
    Reason.UNSUPPORTED: "The task is not supported",
    Reason.CANCELLED: "No verifier had a turn",
}
_OTHER_VERIFIERS = "add other verifiers; `verijury tools` lists them"
_REWRITE = "rewrite that part of the program, or name other verifiers with --use"


class Cause(NamedTuple):
    sentence: str
    step: str


def cause_of(result: Result) -> Cause:
    """For a result whose verdict is unknown. The first property with its reason stands for all."""
    parts = [part for part in result.parts.values() if part.verdict is Verdict.UNKNOWN]
    part = next((part for part in parts if any(run.reason is result.reason for run in part.runs)), parts[0])
    # A verifier's later turn does not take back a proof with a limit.
    last_runs = list(
        {run.verifier: run for run in sorted(part.runs, key=lambda run: bool(run.hint and run.hint.proof))}.values()
    )
    runs = _most_telling(last_runs, result)
    run = runs[0]
    assert run.reason is not None
    names = ", ".join(other.verifier for other in runs)
    fallback = _REWRITE if run.reason is Reason.UNSUPPORTED else _OTHER_VERIFIERS
    return Cause(f"{_CAUSES[run.reason]} ({names}: {run.detail}).", advice_of(run) or fallback)


def _most_telling(runs: list[Run], result: Result) -> list[Run]:
    """Those that give the most telling reason, and of them those with the most common detail."""
    # A search that finds nothing is what a correct program leads to, so what is wanting is a proof.
    searches = {verifier.name for verifier in result.language.verifiers if not verifier.proves}
    runs = [run for run in runs if run.verifier not in searches] or runs
    # If the provers that are there cannot read the program, it would not help to install another.
    present = [run for run in runs if run.reason is not Reason.MISSING]
    if present and all(run.reason is Reason.UNSUPPORTED for run in present):
        runs = present
    reason = next(reason for reason in REASONS if any(run.reason is reason for run in runs))
    runs = [run for run in runs if run.reason is reason]
    ((detail, _),) = Counter(run.detail for run in runs).most_common(1)
    return [run for run in runs if run.detail == detail]
