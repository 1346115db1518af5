"""The conformance suite: does a verifier keep to the conventions that its verdicts are read by?"""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

from verijury.app.members import resolve
from verijury.app.result import Result
from verijury.app.verify import verify
from verijury.c.conformance import PROBES
from verijury.compose.goals import unreachable
from verijury.core.errors import UsageError
from verijury.core.events import Observer, ignore
from verijury.core.options import Options
from verijury.core.verdict import Reason, Verdict
from verijury.process.pool import scratch_folder

if TYPE_CHECKING:
    from verijury.core.options import Member

SECONDS = 10.0
#: How long a verifier may go on past its limit.
_LENIENCE = 10.0


@dataclass(frozen=True)
class Check:
    """One trial of a verifier. `problem` is None if it passed."""

    name: str
    answer: str
    problem: str | None = None


def check_verifier(
    member: "Member", options: Options | None = None, *, observer: Observer = ignore, **changes: Any
) -> list[Check]:
    """Try a verifier on small programs. `unknown` passes, but an answer that Verijury had to correct does not."""
    return list(checks(member, replace(options or Options(time=SECONDS), **changes), observer))


def checks(member: "Member", options: Options, observer: Observer) -> Iterator[Check]:
    verifier = resolve(member)
    if verifier.language != "C":
        raise UsageError(f"the conformance suite is for verifiers of C, and {verifier.name} takes {verifier.language}")
    options = replace(options, use=[verifier], property=None)
    results = []
    with scratch_folder() as folder:
        path = folder / "program.c"
        for probe in PROBES:
            path.write_text(probe.source)
            (asked := folder / "property.prp").write_text(unreachable(probe.error_function))
            results.append(verify(path, options, observer=observer, data_model=probe.data_model, property=asked))
            run = results[-1].runs[0]
            yield Check(probe.lesson, run.verdict.value, _problem(results[-1], probe.expected, options))
            if run.reason is Reason.MISSING:
                return
        decided = [index for index in (0, 1) if results[index].verdict is not Verdict.UNKNOWN]
        owed = [i for i in (0, 1) if i not in decided and (PROBES[i].expected in verifier.promises or not decided)]
        why = "; ".join(f"on {PROBES[index].lesson}, {results[index].runs[0].detail}" for index in owed)
        yield Check("it decides trivial programs", "no" if why else "yes", why or None)
        for index in decided[:1]:
            (path := folder / "-a b's.c").write_bytes(
                b"\xef\xbb\xbf" + PROBES[index].source.replace("\n", "\r\n").encode()
            )
            again = verify(path, options, observer=observer, data_model="LP64").verdict
            problem = None if again is results[index].verdict else "its answer changed"
            yield Check("the same answer again, with a BOM, CRLF and an odd name", again.value, problem)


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
