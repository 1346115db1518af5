"""The program with its side effects as statements, and with no other pass, for questions about the original text."""

from collections.abc import Iterator, Sequence

from verijury.c.frontend.effects import Effects
from verijury.c.frontend.importer.program import Importer
from verijury.c.frontend.passes.order import Operand, Order, Verdict
from verijury.c.frontend.passes.sequence import sequence
from verijury.c.frontend.protocol import Finding
from verijury.c.frontend.survey import Survey
from verijury.c.frontend.tree import Gap, Unit
from verijury.c.frontend.types import MACHINES


def imported(text: str, models: str, data_model: str, error_function: str) -> Unit:
    with Importer(text.encode("latin-1"), models.encode("latin-1"), MACHINES[data_model], error_function) as importer:
        return importer.unit


def surveyed(unit: Unit, error_function: str) -> Survey:
    """It changes the unit."""
    endless = sequence(unit, _AnyOrder(Effects(unit, error_function), anything_may_fail=False))
    return Survey(unit, list(unit.functions.values()), Effects(unit, error_function), endless)


def gaps(survey: Survey) -> Iterator[Finding]:
    yield from (Finding(*gap) for gap in survey.unit.gaps)
    yield from (Finding(*gap) for _, gap in survey.all(Gap))


class _AnyOrder(Order):
    """Core C evaluates an operand last if it may not return. Whoever reads the original text need not."""

    def judge(self, unordered: Sequence[Operand]) -> Verdict:
        verdict = super().judge(unordered)
        return verdict._replace(matters=verdict.matters or verdict.last is not None)
