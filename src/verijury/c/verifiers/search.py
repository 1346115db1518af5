"""Seeded random search on the natively compiled program. It finds failures and never proves."""

import itertools
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from verijury.c.properties import DEFINED, MEMORY, PROPERTIES
from verijury.c.task import LANGUAGE, CTask
from verijury.core.actor import Context
from verijury.core.evidence import Counterexample
from verijury.core.verdict import Reason, Undecided
from verijury.jury.verifier import Verifier
from verijury.tools.gcc import GCC

if TYPE_CHECKING:
    from verijury.c.native.build import Binary

#: A failure that turns out to depend on uninitialised memory is set aside this many times.
_ATTEMPTS = 3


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
        context.progress("compiling")
        reasons = []
        for binary, briefly in _turns(task, context):
            try:
                return self._search(task, binary, briefly, context)
            except Undecided as why:
                if why.reason is not Reason.INCONCLUSIVE:
                    raise
                reasons.append(why)
        raise reasons[0]

    def _search(self, task: CTask, binary: "Binary", briefly: bool, context: Context) -> Counterexample:
        from verijury.c.native.execute import explore
        from verijury.c.native.faults import OUT_OF_STACK
        from verijury.c.native.replay import replay

        doubt = ""
        for _ in range(_ATTEMPTS):
            turn = next(task.state(_Searches).counters[task.property_name])
            context.progress("running random inputs")
            # Compiled core C tells whether the program's own frames would have exhausted the stack too.
            crashes = OUT_OF_STACK if task.property_name == MEMORY and task.checks.stack and not doubt else 0
            report = explore(task, binary, task.options.seed * 1000 + turn, context, briefly, crashes=crashes)
            if report.ending != "failed" and not report.has_crashed:
                runs = f"{report.runs:,} runs, and no new coverage" if report.runs > 1 else "its only run"
                cut = f"; runs were cut short by {report.note}" if report.note else ""
                raise Undecided(Reason.INCONCLUSIVE, doubt or f"no failure in {runs}{cut}")
            try:
                alarm = replay(task, report.inputs, context.within(context.whole))
            except Undecided as why:
                if why.reason not in (Reason.REFUTED, Reason.GUARD):
                    raise
                doubt = "it saw a failure that a replay did not reproduce"
                continue
            if alarm.confirmed:
                return alarm
            doubt = f"it saw a failure, but {alarm.note}"
        raise Undecided(Reason.INCONCLUSIVE, doubt)


def _turns(task: CTask, context: Context) -> Iterator[tuple["Binary", bool]]:
    """Each binary to search, and whether only briefly."""
    from verijury.c.native.build import binaries

    # Once another property has failed, most runs that get far end at that failure.
    briefly = bool(task.learnt.failed)
    if task.property_name == DEFINED:
        # Each shows other faults, so each has a brief turn before any has a long one.
        yield from ((binary, True) for binary in binaries(task, context))
        yield from ((binary, False) for binary in reversed([*binaries(task, context)]) if not briefly)
    else:
        yield from ((binary, briefly or binary.is_core) for binary in binaries(task, context))
