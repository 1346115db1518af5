"""An SCR specification, ready to be verified."""

from collections.abc import Sequence
from pathlib import Path

from verijury.core.actor import Context
from verijury.core.description import Description
from verijury.core.task import JointTask
from verijury.scr.asking import SCR
from verijury.scr.checking import NO_STEP, look_for_flaws
from verijury.scr.description import ScrDescription
from verijury.scr.flaws import FlawKind
from verijury.scr.spec import Spec

_WARNING_LIMIT = 20
#: Looking for overlaps and gaps may take this share of the time.
_CHECKING_SHARE = 0.2
#: What the verifiers make of each kind of flaw.
_CONSEQUENCES = {FlawKind.OVERLAP: "so each is a possible step", FlawKind.GAP: "in which it keeps its value"}


class ScrTask(JointTask):
    def __init__(self, spec: Spec, asked: Sequence[str]) -> None:
        super().__init__(SCR, Path(spec.file), asked)
        self.spec = spec

    def description(self) -> Description:
        return ScrDescription(self.spec)

    def warnings(self, context: Context) -> list[str]:
        flaws, can_start, stop = look_for_flaws(self.spec, context.within(context.budget.part(share=_CHECKING_SHARE)))
        warnings = [f"{flaw.message(self.spec)}, {_CONSEQUENCES[flaw.kind]}" for flaw in flaws[:_WARNING_LIMIT]]
        if len(flaws) > _WARNING_LIMIT:
            warnings.append(f"`verijury scr check` lists {len(flaws) - _WARNING_LIMIT:,} more overlaps and gaps")
        if not can_start:
            warnings.append(NO_STEP)
        if stop:
            warnings.append(f"the search for overlaps and gaps did not end ({stop.detail})")
        return warnings
