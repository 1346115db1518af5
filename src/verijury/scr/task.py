"""An SCR specification, ready to be verified."""

from collections.abc import Sequence
from pathlib import Path

from verijury.core.actor import Context
from verijury.core.description import Description
from verijury.core.task import JointTask
from verijury.scr.asking import SCR
from verijury.scr.spec import Spec

_WARNING_LIMIT = 20
#: Looking for overlaps and gaps may take this share of the time.
_CHECKING = 0.2


class ScrTask(JointTask):
    def __init__(self, spec: Spec, asked: Sequence[str]) -> None:
        super().__init__(SCR, Path(spec.file), asked)
        self.spec = spec

    def description(self) -> Description:
        from verijury.scr.description import ScrDescription

        return ScrDescription(self.spec)

    def warnings(self, context: Context) -> list[str]:
        from verijury.scr.checking import NO_STEP, look_for_flaws

        found = look_for_flaws(self.spec, context.within(context.budget.part(share=_CHECKING)))
        rules = {"overlap": "so each is a possible step", "gap": "in which it keeps its value"}
        said = [f"{flaw.message(self.spec)}, {rules[flaw.kind]}" for flaw in found.flaws]
        if len(said) > _WARNING_LIMIT:
            said[_WARNING_LIMIT:] = [
                f"`verijury scr check` lists {len(said) - _WARNING_LIMIT:,} more overlaps and gaps"
            ]
        unfinished = [f"the search for overlaps and gaps did not end ({found.stop.detail})"] if found.stop else []
        return [*said, *[NO_STEP] * (not found.can_start), *unfinished]
