"""A prover that reads core C, and so needs few guards."""

from verijury.c.analysis import library
from verijury.c.frontend.protocol import GAP
from verijury.c.guards.pragmas import meaningful_pragmas
from verijury.c.guards.properties import calls_only_known_functions
from verijury.c.properties import DEFINED, MEMORY
from verijury.c.task import CTask
from verijury.c.verifiers.definedness import has_checks
from verijury.c.verifiers.prover import Prover
from verijury.core.actor import Context
from verijury.core.verdict import Reason, Undecided

#: What every prover gets wrong.
_GUARDS_OF_ALL = ("special-mutexes", "resized-in-place")
_GUARDS_OF_ALL_FOR_MEMORY = ("reused-addresses",)


class CoreProver(Prover):
    """A subclass names the guards that its answers must pass. `frontend/guards.py` defines them."""

    modelled_functions = library.PROVERS_OWN
    guards: tuple[str, ...] = ()
    #: The further guards for valid-memsafety, and for defined-behaviour.
    guards_of_memory: tuple[str, ...] = ()
    guards_of_definedness: tuple[str, ...] = ()

    def absent_construct(self, task: CTask, context: Context) -> str | None:
        """For defined-behaviour, core C spells out every check. If it needs none, no prover is needed either."""
        if task.property_name != DEFINED:
            return super().absent_construct(task, context)
        core = self.core(task.program, task, context)
        if core.gaps or has_checks(core):
            return None
        if not calls_only_known_functions(task.program) or meaningful_pragmas(task.program):
            return None
        return "value, access or conversion in doubt"

    def check_program(self, answer: str, reached: set[str], task: CTask, context: Context) -> None:
        core = self.core(task.program, task, context)
        # A gap is a call of a function without a body, so it counts only if the tool reached it.
        reached_gaps = sorted(int(name.removeprefix(GAP)) for name in reached if name.startswith(GAP))
        findings = [core.gaps[number] for number in reached_gaps]
        findings += [core.findings[guard] for guard in self._guards_for(task) if guard in core.findings]
        findings += meaningful_pragmas(task.program)
        if findings:
            raise Undecided(Reason.GUARD, f"{answer} does not cover {task.program.describe(findings[0])}")

    def _guards_for(self, task: CTask) -> tuple[str, ...]:
        guards = self.guards + _GUARDS_OF_ALL
        if task.property_name == MEMORY:
            guards += self.guards_of_memory + _GUARDS_OF_ALL_FOR_MEMORY
        if task.property_name == DEFINED:
            guards += self.guards_of_definedness
        return guards
