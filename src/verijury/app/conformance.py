"""The conformance suite: does a verifier keep to the conventions that its verdicts are read by?"""

import codecs
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from verijury.app.members import resolve
from verijury.app.result import Result
from verijury.app.verify import verify
from verijury.core.errors import UsageError
from verijury.core.events import Observer, ignore
from verijury.core.verdict import Reason, Verdict
from verijury.jury.language import Probe
from verijury.process.pool import scratch_folder
from verijury.registry.languages import Member, Options, language_named, languages

SECONDS = 10.0
#: How long a verifier may go on past its limit.
_LENIENCE = 10.0
#: So many of the first probes are trivial.
_TRIVIAL = 2


@dataclass(frozen=True)
class Check:
    """One trial of a verifier. `problem` is None if it passed."""

    name: str
    answer: str
    problem: str | None = None


def check_verifier(
    member: Member, options: Options | None = None, *, observer: Observer = ignore, **changes: Any
) -> list[Check]:
    """Try a verifier on small programs. `unknown` passes, but an answer that Verijury had to correct does not."""
    return list(checks(member, replace(options or Options(time=SECONDS), **changes), observer))


def checks(member: Member, options: Options, observer: Observer) -> Iterator[Check]:
    verifier = resolve(member)
    probes = language_named(verifier.language).probes()
    if not probes:
        covered = " and ".join(language.name for language in languages() if language.probes())
        cause = f"the conformance suite is for verifiers of {covered}, and {verifier.name} takes {verifier.language}"
        raise UsageError(cause)
    options = replace(options, use=[verifier], property=None)
    results = []
    with scratch_folder() as folder:
        for probe in probes:
            path = folder / f"program{probe.suffix}"
            path.write_text(probe.source)
            result = verify(path, options, observer=observer, property=_property_file(probe, folder), **probe.options)
            results.append(result)
            yield Check(probe.lesson, result.runs[0].verdict.value, _problem(result, probe.expected, options))
            if result.runs[0].reason is Reason.MISSING:
                return
        trivial = list(zip(probes[:_TRIVIAL], results, strict=False))
        yield _check_trivial(trivial, verifier.promises)
        decided = [(probe, result) for probe, result in trivial if result.verdict is not Verdict.UNKNOWN]
        if decided:
            probe, result = decided[0]
            path = folder / f"-a b's{probe.suffix}"
            path.write_bytes(codecs.BOM_UTF8 + probe.source.replace("\n", "\r\n").encode())
            again = verify(path, options, observer=observer, **probe.options).verdict
            problem = None if again is result.verdict else "its answer changed"
            yield Check("the same answer again, with a BOM, CRLF and an odd name", again.value, problem)


def _property_file(probe: Probe, folder: Path) -> Path | None:
    if probe.specification is None:
        return None
    file = folder / "property.prp"
    file.write_text(probe.specification)
    return file


def _check_trivial(trivial: Sequence[tuple[Probe, Result]], promises: Sequence[Verdict]) -> Check:
    """It must decide one of them, and each whose verdict it says it can give."""
    undecided = [(probe, result) for probe, result in trivial if result.verdict is Verdict.UNKNOWN]
    if len(undecided) < len(trivial):
        undecided = [(probe, result) for probe, result in undecided if probe.expected in promises]
    problem = "; ".join(f"on {probe.lesson}, {result.runs[0].detail}" for probe, result in undecided)
    return Check("it decides trivial programs", "no" if problem else "yes", problem or None)


def _problem(result: Result, expected: Verdict, options: Options) -> str | None:
    run = result.runs[0]
    if run.reason is Reason.REFUTED and expected is Verdict.TRUE:
        return "it answered false, but the program is safe"
    if run.verdict not in (expected, Verdict.UNKNOWN):
        return f"it answered {run.verdict.value}, but the answer is {expected.value}"
    if run.reason in (Reason.REFUTED, Reason.CRASH, Reason.MISSING):
        return f"{run.detail}; {run.advice}" if run.advice else run.detail
    if result.wall_time > options.time + _LENIENCE:
        return f"it took {result.wall_time:.0f} s of a limit of {options.time:g} s"
    return None
