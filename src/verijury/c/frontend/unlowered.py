"""The program with its side effects as statements, and with no other pass, for questions about the original text."""

from collections.abc import Iterator, Sequence

from verijury.c.frontend.effects import Effects
from verijury.c.frontend.importer.program import Importer
from verijury.c.frontend.passes.order import Operand, Order, Ordering
from verijury.c.frontend.passes.sequence import sequence
from verijury.c.frontend.protocol import Finding
from verijury.c.frontend.survey import Survey
from verijury.c.frontend.tree import Gap, Unit
from verijury.c.frontend.types import MACHINES


def imported(text: str, models: str, data_model: str, error_function: str) -> Unit:
    with Importer(text, models, MACHINES[data_model], error_function) as importer:
        return importer.unit


def surveyed(unit: Unit, error_function: str) -> Survey:
    """The unit is sequenced in place."""
    endless = sequence(unit, _AnyOrder(Effects(unit, error_function), anything_may_fail=False))
    return Survey(unit, list(unit.functions.values()), Effects(unit, error_function), endless)


def gaps(survey: Survey) -> Iterator[Finding]:
    for gap in survey.unit.gaps:
        yield Finding(gap.at, gap.what)
    for _, gap in survey.all(Gap):
        yield Finding(gap.at, gap.what)


class _AnyOrder(Order):
    """Core C evaluates an operand last if it may not return. A reader of the original text need not, so it is a gap."""

    def judge(self, unordered: Sequence[Operand]) -> Ordering:
        ordering = super().judge(unordered)
        return ordering._replace(matters=ordering.matters or ordering.last is not None)
