"""Trying a proof against the compiled program.

Guards know the corners of C that provers are known to get wrong. A short native search catches many that
nobody has listed, as a wrong model of the language tends to show on the first runs.
"""

from verijury.c.native.build import build
from verijury.c.native.execute import Report, explore
from verijury.c.native.replay import confirmed_failure
from verijury.c.native.source import marks_of
from verijury.c.task import CTask
from verijury.core.actor import Context
from verijury.core.evidence import Counterexample
from verijury.core.verdict import Reason, Undecided

#: A search that does not end by itself gets a share of the CPU time that is left, within these bounds.
#: Wall time plays no part, so that a busy machine does not shorten it.
_SHARE, _LEAST_SECONDS, _MOST_SECONDS = 0.4, 0.25, 2.0
#: As `await_worker` in runtime.c says it.
_FORBIDDEN_CALL = "a system call that the sandbox forbids"
THE_END = -1


def contradiction(task: CTask, context: Context) -> Counterexample | None:
    """A confirmed failure, if a short search finds one. Raises `Undecided` if the search could not be made."""

    def attempt() -> Counterexample | None:
        report = _search(task, context, of_all=True)
        if report and report.ending == "failed" and len(task.checks.properties) > 1:
            report = _search(task, context, of_all=False)
        return confirmed_failure(task, report.inputs, context) if report and report.ending == "failed" else None

    try:
        return task.shared(("contradiction", task.property_name), context.budget, attempt)
    except Undecided as why:
        if why.reason is Reason.CANCELLED:
            raise
        detail = f"its proof could not be tried against a native run: {why.detail}"
        raise Undecided(why.reason, detail, why.advice) from None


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
            report = explore(task, binary, task.options.seed, context.within(brief), briefly=True, of_all=of_all)
        except Undecided as why:
            if why.reason is Reason.TIMEOUT and brief.cpu_time >= seconds:
                return None
            raise
        if report.note == _FORBIDDEN_CALL:
            raise Undecided(Reason.UNSUPPORTED, f"runs were cut short by {report.note}")
        return report

    return task.shared(("brief search", of_all or task.property_name), context.budget, attempt)
