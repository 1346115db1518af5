"""A prover that reads core C, and so needs few guards."""

from verijury.c.analysis import library
from verijury.c.analysis.program import Program
from verijury.c.core import core_of
from verijury.c.frontend.protocol import GAP, Core
from verijury.c.guards.calls import Uses
from verijury.c.guards.pragmas import meaningful_pragmas
from verijury.c.guards.properties import calls_only_known_functions
from verijury.c.properties import DEFINED, MEMORY
from verijury.c.task import CTask
from verijury.c.verifiers.definedness import has_checks
from verijury.c.verifiers.prover import Prover
from verijury.core.actor import Context
from verijury.core.verdict import Reason, Undecided


class CoreProver(Prover):
    models = library.PROVERS_OWN
    #: The names of the guards in `frontend/guards.py` that its answers must pass.
    guards: tuple[str, ...] = ()
    guards_of_memory: tuple[str, ...] = ()
    guards_of_definedness: tuple[str, ...] = ()
    #: False for programs whose order of evaluation was checked before code was put in.
    minds_order = True

    def core(self, program: Program, task: CTask, context: Context) -> Core:
        return core_of(program, task, context, self.minds_order)

    def absent_construct(self, task: CTask, context: Context) -> str | None:
        if task.property_name != DEFINED:
            return super().absent_construct(task, context)
        core = self.core(task.program, task, context)
        is_plain = calls_only_known_functions(task.program) and not any(meaningful_pragmas(task.program))
        return "value, access or conversion in doubt" if is_plain and not core.gaps and not has_checks(core) else None

    def check_program(self, answer: str, reached: set[str], task: CTask, context: Context) -> None:
        core = self.core(task.program, task, context)
        gaps = sorted(int(name.removeprefix(GAP)) for name in reached if name.startswith(GAP))
        guards = [*self.guards, "special-mutexes", "resized-in-place"]
        if task.property_name == MEMORY:
            guards += [*self.guards_of_memory, "reused-addresses"]
        if task.property_name == DEFINED:
            guards += self.guards_of_definedness
        findings = [
            *(core.gaps[number] for number in gaps),
            *(core.findings[guard] for guard in guards if guard in core.findings),
            *meaningful_pragmas(task.program),
        ]
        if findings:
            raise Undecided(Reason.GUARD, f"{answer} does not cover {task.program.describe(findings[0])}")

    def uses(self, task: CTask, context: Context) -> Uses:
        """Core C has a gap before a `printf` that may write. An `atexit` that is left has an odd declaration."""
        core = self.core(task.program, task, context)
        return Uses(frozenset(core.addressed_functions), frozenset(core.given_functions), frozenset({"atexit"}))
