"""Seeded random search on the natively compiled program. It finds failures and never proves.

The native build is imported only when the search has a turn, as many tasks are decided before that.
"""

import itertools
from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, NamedTuple

from verijury.c.harness.scenario import REALISTIC
from verijury.c.properties import DEFINED, MEMORY, PROPERTIES
from verijury.c.task import LANGUAGE, CTask
from verijury.core.actor import Context
from verijury.core.evidence import Counterexample
from verijury.core.verdict import Reason, Undecided
from verijury.jury.verifier import Verifier
from verijury.tools.gcc import GCC

if TYPE_CHECKING:
    from verijury.c.native.build import Binary
    from verijury.c.native.execute import Report

#: A failure may turn out to depend on uninitialised memory. So many searches are made for one that a replay confirms.
_ATTEMPTS = 3
#: Each of the user's seeds stands for so many of the runtime's, so that neighbouring seeds share no search.
_SEARCHES_PER_SEED = 1000


class _Stage(NamedTuple):
    binary: "Binary"
    is_brief: bool


@dataclass
class _Searches:
    """Numbers the searches for each property, so that a later turn tries other inputs."""

    counters: defaultdict[str, Iterator[int]] = field(default_factory=lambda: defaultdict(itertools.count))


class Search(Verifier[CTask]):
    name = "search"
    language = LANGUAGE
    tool = GCC
    proves = False
    properties = PROPERTIES

    def verify(self, task: CTask, context: Context) -> Counterexample:
        if task.learnt.vacuity:
            raise task.learnt.vacuity
        if task.harness and task.harness.may_mislead:
            with suppress(Undecided):
                realistic = task.in_scenario(REALISTIC, context, task.learnt.first_calls)
                task = realistic if realistic.harness and not realistic.harness.doubts else task
        context.progress("compiling")
        inconclusive = []
        for stage in _stages(task, context):
            try:
                return _search(stage, task, context)
            except Undecided as undecided:
                if undecided.reason is not Reason.INCONCLUSIVE:
                    raise
                inconclusive.append(undecided)
        # The first stage is on the program's own text, so its reason means the most to the user.
        raise inconclusive[0]


def _stages(task: CTask, context: Context) -> Iterator[_Stage]:
    """A binary is built only when its stage begins."""
    from verijury.c.native.build import binaries

    # Once another property has failed, most runs that get far end at that failure.
    are_all_brief = bool(task.learnt.failed)
    if task.property_name != DEFINED:
        for binary in binaries(task, context):
            yield _Stage(binary, is_brief=are_all_brief or binary.is_core)
        return
    # Each binary shows other faults, so each has a brief stage before any has a long one.
    for binary in binaries(task, context):
        yield _Stage(binary, is_brief=True)
    if not are_all_brief:
        for binary in reversed(list(binaries(task, context))):
            yield _Stage(binary, is_brief=False)


def _search(stage: _Stage, task: CTask, context: Context) -> Counterexample:
    """A confirmed failure. Raises `Undecided` without one."""
    from verijury.c.native.execute import explore
    from verijury.c.native.faults import Fault
    from verijury.c.native.replay import replay

    checks_the_stack = task.property_name == MEMORY and task.checks.stack > 0
    # Why the last failure that was seen does not count.
    doubt = ""
    for _ in range(_ATTEMPTS):
        seed = _next_seed(task)
        context.progress("running random inputs")
        # A run that exhausts the real stack is worth one replay. Compiled core C then tells whether the program's own
        # frames, which are smaller than the instrumented ones, would have exhausted it too.
        crashes = Fault.OUT_OF_STACK if checks_the_stack and not doubt else Fault.NONE
        report = explore(task, stage.binary, seed, context, briefly=stage.is_brief, crashes=crashes)
        if not report.has_failed and not report.has_crashed:
            raise Undecided(Reason.INCONCLUSIVE, doubt or _no_failure(report))
        try:
            alarm = replay(task, report.inputs, context.within(context.whole))
        except Undecided as undecided:
            if undecided.reason not in (Reason.REFUTED, Reason.GUARD):
                raise
            doubt = "it saw a failure that a replay did not reproduce"
            continue
        if alarm.confirmed:
            return alarm
        doubt = f"it saw a failure, but {alarm.note}"
    raise Undecided(Reason.INCONCLUSIVE, doubt)


def _next_seed(task: CTask) -> int:
    number = next(task.state(_Searches).counters[task.property_name])
    return task.options.seed * _SEARCHES_PER_SEED + number


def _no_failure(report: "Report") -> str:
    runs = f"{report.runs:,} runs, and no new coverage" if report.runs > 1 else "its only run"
    cut_short = f"; runs were cut short by {report.note}" if report.note else ""
    return f"no failure in {runs}{cut_short}"
