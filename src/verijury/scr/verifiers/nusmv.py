"""NuSMV or nuXmv on the translation to SMV."""

from collections.abc import Iterator, Mapping, Sequence
from typing import TYPE_CHECKING

from verijury.core.actor import Context
from verijury.scr.tools import NUSMV
from verijury.scr.verifiers.base import ScrVerifier

if TYPE_CHECKING:
    from verijury.scr.answers import Answer, Trace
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
        from verijury.scr.checkers.nusmv import BUILD_MODEL, OUTPUT, parse_check, session

        model = self.translation(task.spec, names)
        check = "check_invar" if model.keyword == "INVARSPEC" else "check_ctlspec"
        # -n picks a property by its number. The translation has them in the order of `names`.
        commands = [f"{check} {OUTPUT} -n {number}" for number in range(len(names))]
        ran = session(model.text(), BUILD_MODEL, commands, context)
        for name, output in zip(names, ran.outputs, strict=True):
            checked = parse_check(output)
            if checked and checked.holds:
                yield name, Proved("symbolic model checking")
            elif checked and checked.states:
                yield name, _trace(model, checked.states)
            else:
                raise ran.stop


def _trace(model: "Smv", states: Sequence[Mapping[str, str]]) -> "Trace":
    codes = {"FALSE": 0, "TRUE": 1} | {literal: code for code, literal in enumerate(model.literals)}

    def value_of(word: str) -> int:
        return codes[word] if word in codes else int(word)

    return [tuple(value_of(state[variable]) for variable in model.variables) for state in states]
