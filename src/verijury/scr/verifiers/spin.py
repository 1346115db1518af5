"""SPIN on the translation to Promela."""

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

from verijury.core.actor import Context
from verijury.scr.tools import SPIN
from verijury.scr.verifiers.base import ScrVerifier
from verijury.tools.gcc import GCC

if TYPE_CHECKING:
    from verijury.scr.answers import Answer
    from verijury.scr.spec import Spec
    from verijury.scr.task import ScrTask


class Spin(ScrVerifier):
    name = "spin"
    tool = SPIN
    other_tools = (GCC,)

    def text(self, spec: "Spec", names: Sequence[str]) -> str:
        from verijury.scr.translate.promela import Promela

        return Promela(spec, names, for_one_search=True).text()

    def answers(
        self, task: "ScrTask", names: Sequence[str], proved: Sequence[str], context: Context
    ) -> "Iterator[tuple[str, Answer]]":
        from verijury.scr.verifiers.spin_search import search_translation

        yield from search_translation(self.text(task.spec, names), task.spec, names, context)
