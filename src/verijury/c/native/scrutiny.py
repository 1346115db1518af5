"""Trying a proof against the compiled program.

Guards know the corners of C that provers are known to get wrong. A short native search catches many that
nobody has listed, as a wrong model of the language tends to show on the first runs.
"""

from verijury.c.native.build import build
from verijury.c.native.execute import Report, explore
from verijury.c.native.faults import CRASH, OUT_OF_STACK
from verijury.c.native.replay import confirmed_failure
from verijury.c.native.source import marks_of
from verijury.c.properties import DIVISION, MEMORY
from verijury.c.task import CTask
from verijury.core.actor import Context
from verijury.core.evidence import Counterexample
from verijury.core.sharing import Memo
from verijury.core.verdict import Reason, Undecided

#: A search that does not end by itself gets a share of the CPU time that is left, within these bounds.
#: Wall time plays no part, so that a busy machine does not shorten it.
_SHARE, _LEAST_SECONDS, _MOST_SECONDS = 0.4, 0.25, 2.0
#: As `await_worker` in runtime.c says it.
_FORBIDDEN_CALL = "a system call that the sandbox forbids"
THE_END = -1
#: Both are by the property. One search, with the key None, is for a failure of any.
_CONTRADICTIONS = Memo[str, Counterexample | None]()
_SEARCHES = Memo[str | None, Report | None]()


def contradiction(task: CTask, context: Context) -> Counterexample | None:
    """A confirmed failure, if a short search finds one. Raises `Undecided` if the search could not be made."""

    def attempt() -> Counterexample | None:
        report = _search(task, context, of_all=True)
        if report and report.has_crashed:
            return _failure_behind(report, task, context)
        if report and report.ending == "failed" and len(task.checks.properties) > 1:
            report = _search(task, context, of_all=False)
        return confirmed_failure(task, report.inputs, context) if report and report.ending == "failed" else None

    try:
        return task.once(_CONTRADICTIONS, task.property_name, context.budget, attempt)
    except Undecided as why:
        if why.reason is Reason.CANCELLED:
            raise
        how = "is contradicted by" if why.reason is Reason.GUARD else "could not be tried against"
        detail = f"its proof {how} a native run: {why.detail}"
        raise Undecided(why.reason, detail, why.advice) from None


def _failure_behind(crash: Report, task: CTask, context: Context) -> Counterexample | None:
    """No proof stands beside a crash, unless a confirmed failure of another property accounts for that."""
    if failure := confirmed_failure(task, crash.inputs, context):
        return failure
    if not task.learnt.failed:
        advice = "" if MEMORY in task.checks.properties else f"check {MEMORY} and {DIVISION} too"
        raise Undecided(Reason.GUARD, f"the run meets {crash.note}", advice)
    report = _search(task, context, of_all=False)
    return confirmed_failure(task, report.inputs, context) if report and report.ending == "failed" else None


def every_run_aborts(task: CTask, context: Context) -> bool:
    """Of those that the search makes. Raises `Undecided` if it cannot be made."""
    report = _search(task, context, of_all=True)
    return report is not None and report.only_aborts and report.ending != "failed"


def reached_marks(task: CTask, context: Context) -> frozenset[int]:
    """The offsets of the marks that the search passes, and `THE_END` if a run gets there.

    Without a search no mark is known to be reached, and a prover is asked about each.
    """
    marks = list(marks_of(task.program))
    try:
        report = _search(task, context, of_all=True) if marks else None
    except Undecided:
        context.budget.check()
        report = None
    if report is None:
        return frozenset()
    reached = {marks[number] for number in report.marks}
    return frozenset(reached | {THE_END} if report.has_finished else reached)


def _search(task: CTask, context: Context, of_all: bool) -> Report | None:
    """None if it used all its time without a failure."""

    def attempt() -> Report | None:
        binary = build(task, context)
        seconds = min(max(_SHARE * context.budget.left, _LEAST_SECONDS), _MOST_SECONDS)
        brief = context.budget.part(seconds)
        try:
            # Under the competition's rules the stack has no end.
            crashes = CRASH | (OUT_OF_STACK if task.checks.stack else 0) if of_all else 0
            seed = task.options.seed
            report = explore(task, binary, seed, context.within(brief), briefly=True, of_all=of_all, crashes=crashes)
        except Undecided as why:
            if why.reason is Reason.TIMEOUT and brief.cpu_time >= seconds:
                return None
            raise
        if report.note == _FORBIDDEN_CALL:
            raise Undecided(Reason.UNSUPPORTED, f"runs were cut short by {report.note}")
        return report

    return task.once(_SEARCHES, None if of_all else task.property_name, context.budget, attempt)
