"""Having the worker process look for overlaps and gaps."""

from typing import NamedTuple

from verijury.core.actor import Context
from verijury.core.verdict import Undecided
from verijury.scr.delegation import delegate
from verijury.scr.flaws import Flaw
from verijury.scr.jobs import FindFlaws, NoFirstStep, ProveClaims
from verijury.scr.spec import Spec

NO_STEP = "the initial state has no step, so nothing else is ever judged"


class Findings(NamedTuple):
    flaws: list[Flaw]
    #: False only if it is proved that the initial state has no step.
    can_start: bool
    #: Why the search did not end, if it did not. There may then be more flaws.
    stop: Undecided | None


def look_for_flaws(spec: Spec, context: Context) -> Findings:
    results, stop = delegate(FindFlaws(), spec, context)
    flaws = [result for result in results if isinstance(result, Flaw)]
    is_stuck = any(isinstance(result, NoFirstStep) for result in results)
    return Findings(flaws, can_start=not is_stuck, stop=stop)


def with_reachability(spec: Spec, flaws: list[Flaw], context: Context) -> list[Flaw]:
    """The flaws, with a mark on each that induction proves unreachable within the budget."""
    if not flaws:
        return []
    absences = [flaw.absence(spec) for flaw in flaws]
    answers = delegate(ProveClaims(absences), spec, context).results
    unreachable = {index for index, is_proved in enumerate(answers) if is_proved}
    return [flaw._replace(is_unreachable=index in unreachable) for index, flaw in enumerate(flaws)]
