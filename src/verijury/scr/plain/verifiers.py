"""SPIN and NuSMV on models in their own languages.

Every command imports these verifiers. So they import their checks only once they have a task.
"""

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

from verijury.core.actor import Context
from verijury.jury.verifier import Finding, JointVerifier
from verijury.scr.asking import PROMELA, SMV
from verijury.scr.tools import NUSMV, SPIN
from verijury.tools.gcc import GCC

if TYPE_CHECKING:
    from verijury.scr.plain.promela import PromelaTask
    from verijury.scr.plain.smv import SmvTask


class PlainSpin(JointVerifier["PromelaTask"]):
    name = "spin"
    tool = SPIN
    other_tools = (GCC,)
    language = PROMELA

    def verify_all(
        self, task: "PromelaTask", names: Sequence[str], proved: Sequence[str], context: Context
    ) -> Iterator[tuple[str, Finding]]:
        from verijury.scr.plain.promela_checks import check_all

        return check_all(task, names, context)


class PlainNusmv(JointVerifier["SmvTask"]):
    name = "nusmv"
    tool = NUSMV
    language = SMV

    def verify_all(
        self, task: "SmvTask", names: Sequence[str], proved: Sequence[str], context: Context
    ) -> Iterator[tuple[str, Finding]]:
        from verijury.scr.plain.smv_checks import check_all

        return check_all(task, names, context)
