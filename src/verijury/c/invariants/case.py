"""An argument about a task, and the cut programs that check it."""

from typing import NamedTuple

from verijury.c.core import options_for_a_tree
from verijury.c.frontend.output import as_core
from verijury.c.frontend.protocol import Core
from verijury.c.frontend.tree import NOWHERE
from verijury.c.invariants.facts import shown
from verijury.c.invariants.plan import Plan
from verijury.c.invariants.terms.expression import Unreadable
from verijury.c.invariants.transform import BLAME_AT, Argument, Failures, cut_program
from verijury.c.properties import UNREACH
from verijury.c.task import CTask
from verijury.c.verifiers.endings import is_about_calls
from verijury.core.actor import Actor, Artifacts, Context
from verijury.core.verdict import Reason, Undecided

TOO_DEEP = "code that is nested so deeply"


class Case(NamedTuple):
    """The first `required` facts of the argument may not be dropped.

    Unless it `is_patient`, a fact that algebra does not prove is soon given up.
    """

    task: CTask
    plan: Plan
    argument: Argument
    required: int = 0
    is_patient: bool = True

    def __str__(self) -> str:
        return "; ".join(
            [f"{len(self.plan.made)} cuts", *(shown(self.plan, fact) for fact in self.argument.facts[:30])]
        )


class CutProgram(NamedTuple):
    """`task` has the question that a prover is asked of `core`, which calls the `bodyless` functions."""

    task: CTask
    core: Core
    bodyless: frozenset[str]


class CutPrograms(NamedTuple):
    """The first is about the facts, and about the property if that is about calls. Else a second is."""

    programs: tuple[CutProgram, ...] = ()
    why_none: Undecided | None = None

    def __str__(self) -> str:
        return str(self.why_none or f"{len(self.programs)} cut programs")


class Cutter(Actor):
    name = "cut"

    def __init__(self) -> None:
        self.inputs, self.outputs = {"case": Case}, {"cut": CutPrograms}

    def act(self, artifacts: Artifacts, context: Context) -> Artifacts:
        case: Case = artifacts["case"]
        task = case.task
        context.progress(f"checking {len(case.argument.facts)} facts")
        is_all = is_about_calls((task.property_name,))
        try:
            programs = [self._program(case, Failures(of_facts=True, of_the_program=is_all), UNREACH)]
            if not is_all:
                programs.append(self._program(case, Failures(of_facts=False, of_the_program=False), task.property_name))
            return {"cut": CutPrograms(tuple(programs))}
        except Unreadable as why:
            return {"cut": CutPrograms((), declined(task, why.offset, why.what))}
        except RecursionError:
            return {"cut": CutPrograms((), declined(task, NOWHERE, TOO_DEEP))}

    def _program(self, case: Case, failures: Failures, property_name: str) -> CutProgram:
        task = case.task
        is_narrow = task.compiler.data_model == "ILP32" and task.checks.competition and task.property_name == UNREACH
        unit = cut_program(case.plan, case.argument, failures, is_narrow)
        core = as_core(unit, None, options_for_a_tree(task)._replace(sites=(BLAME_AT,)))
        # A prover keeps its answers with the task, so each cut program has one of its own.
        own = task.variant(task.program.text, task.scratch, only=property_name)
        return CutProgram(own, core, frozenset(name for name, one in unit.functions.items() if one.body is None))


def declined(task: CTask, offset: int, what: str) -> Undecided:
    return Undecided(Reason.UNSUPPORTED, f"it declines {task.program.describe((offset, what))}", "")
