"""Trying a proof against the compiled program.

Guards know the corners of C that provers are known to get wrong. A short native search catches many that
nobody has listed, as a wrong model of the language tends to show on the first runs.

One *joint* search looks for a failure of any of the task's checks, and serves the proofs of all of them.
"""

from typing import NamedTuple

from verijury.c.native.build import build
from verijury.c.native.execute import Report, explore
from verijury.c.native.faults import Fault
from verijury.c.native.replay import confirmed_failure
from verijury.c.native.source import marks_of
from verijury.c.properties import DIVISION, MEMORY
from verijury.c.task import CTask
from verijury.core.actor import Context
from verijury.core.evidence import Counterexample
from verijury.core.sharing import Memo
from verijury.core.verdict import Reason, Undecided

#: A search that does not end by itself gets this share of the CPU time that is left, within these bounds.
#: Wall time plays no part, so that a busy machine does not shorten it.
_SHARE = 0.4
_LEAST_SECONDS = 0.25
_MOST_SECONDS = 2.0
#: Both are by the property. The joint search has the key None.
_CONTRADICTIONS = Memo[str, Counterexample | None]()
_SEARCHES = Memo[str | None, Report | None]()


class Coverage(NamedTuple):
    """What the runs of a search have reached."""

    #: The offsets of the marks that a run has passed.
    marks: frozenset[int] = frozenset()
    #: Whether a run has returned from `main` or called `exit`.
    has_finished: bool = False


def contradiction(task: CTask, context: Context) -> Counterexample | None:
    """A confirmed failure, if a short search finds one. Raises `Undecided` if the search could not be made."""
    try:
        return task.once(_CONTRADICTIONS, task.property_name, context.budget, lambda: _find_failure(task, context))
    except Undecided as undecided:
        if undecided.reason is Reason.CANCELLED:
            raise
        how = "is contradicted by" if undecided.reason is Reason.GUARD else "could not be tried against"
        detail = f"its proof {how} a native run: {undecided.detail}"
        raise Undecided(undecided.reason, detail, undecided.advice) from None


def _find_failure(task: CTask, context: Context) -> Counterexample | None:
    joint = _search(task, context, is_joint=True)
    if joint is None:
        return None
    if joint.has_crashed:
        return _failure_behind(joint, task, context)
    if not joint.has_failed:
        return None
    if len(task.checks.properties) > 1:
        # The failure may be another property's, and hide one of this.
        return _failure_of_this_property(task, context)
    return confirmed_failure(task, joint.inputs, context)


def _failure_behind(crash: Report, task: CTask, context: Context) -> Counterexample | None:
    """No proof stands beside a crash, unless a confirmed failure of another property accounts for the crash."""
    if failure := confirmed_failure(task, crash.inputs, context):
        return failure
    if not task.learnt.failed:
        advice = "" if MEMORY in task.checks.properties else f"check {MEMORY} and {DIVISION} too"
        raise Undecided(Reason.GUARD, f"the run meets {crash.note}", advice)
    return _failure_of_this_property(task, context)


def _failure_of_this_property(task: CTask, context: Context) -> Counterexample | None:
    report = _search(task, context, is_joint=False)
    if report is None or not report.has_failed:
        return None
    return confirmed_failure(task, report.inputs, context)


def every_run_aborts(task: CTask, context: Context) -> bool:
    """Whether every run of the joint search does. Raises `Undecided` if the search cannot be made."""
    report = _search(task, context, is_joint=True)
    return report is not None and report.only_aborts and not report.has_failed


def coverage_of_search(task: CTask, context: Context) -> Coverage:
    """That of the joint search. If there can be none, nothing counts as reached, and a prover is asked instead."""
    offsets = list(marks_of(task.program))
    if not offsets:
        return Coverage()
    try:
        report = _search(task, context, is_joint=True)
    except Undecided:
        # If the budget was the cause, no prover can be asked either.
        context.budget.check()
        return Coverage()
    if report is None:
        return Coverage()
    return Coverage(frozenset(offsets[number] for number in report.marks), report.has_finished)


def _search(task: CTask, context: Context, *, is_joint: bool) -> Report | None:
    """None if it used all its time without a failure."""
    key = None if is_joint else task.property_name
    return task.once(_SEARCHES, key, context.budget, lambda: _run_search(task, context, is_joint=is_joint))


def _run_search(task: CTask, context: Context, *, is_joint: bool) -> Report | None:
    binary = build(task, context)
    crashes = Fault.NONE
    if is_joint:
        crashes = Fault.CRASH
        # Under the competition's rules the stack has no end, so to exhaust the real one is no crash.
        if task.checks.stack:
            crashes |= Fault.OUT_OF_STACK
    seconds = min(max(_SHARE * context.budget.left, _LEAST_SECONDS), _MOST_SECONDS)
    brief = context.within(context.budget.part(seconds))
    try:
        report = explore(task, binary, task.options.seed, brief, briefly=True, of_all=is_joint, crashes=crashes)
    except Undecided as undecided:
        # Any other limit has cut the search short, and then no proof counts.
        has_had_its_time = undecided.reason is Reason.TIMEOUT and brief.budget.cpu_time >= seconds
        if has_had_its_time:
            return None
        raise
    if report.is_forbidden_call:
        raise Undecided(Reason.UNSUPPORTED, f"runs were cut short by {report.note}")
    return report
