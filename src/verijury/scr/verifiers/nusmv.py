"""NuSMV or nuXmv on the translation to SMV."""

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

from verijury.core.actor import Context
from verijury.scr.tools import NUSMV
from verijury.scr.verifiers.base import ScrVerifier

if TYPE_CHECKING:
    from verijury.scr.answers import Answer
    from verijury.scr.spec import Spec
    from verijury.scr.task import ScrTask
    from verijury.scr.translate.smv import Smv


class Nusmv(ScrVerifier):
    name = "nusmv"
    tool = NUSMV

    def translation(self, spec: "Spec", names: Sequence[str]) -> "Smv":
        from verijury.scr.translate.smv import Smv

        return Smv(spec, names)

    def answers(
        self, task: "ScrTask", names: Sequence[str], proved: Sequence[str], context: Context
    ) -> "Iterator[tuple[str, Answer]]":
        from verijury.scr.answers import Proved
        from verijury.scr.checkers.nusmv import checked, session

        model = self.translation(task.spec, names)
        command = "check_invar" if model.keyword == "INVARSPEC" else "check_ctlspec"
        ran = session(model.text(), "go", [f"{command} {{}} -n {n}" for n in range(len(names))], context)
        codes = {"FALSE": 0, "TRUE": 1} | {literal: code for code, literal in enumerate(model.literals)}
        for name, output in zip(names, ran.outputs, strict=True):
            if not (found := checked(output)) or not (found.holds or found.states):
                raise ran.stop
            rows = ([state[variable] for variable in model.variables] for state in found.states)
            trace = [tuple(codes[word] if word in codes else int(word) for word in row) for row in rows]
            yield name, Proved("symbolic model checking") if found.holds else trace
