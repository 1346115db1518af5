"""An argument about a task, and the cut programs that check it."""

from typing import NamedTuple

from verijury.c.analysis import library
from verijury.c.analysis.lexer import arguments_at
from verijury.c.analysis.program import Program
from verijury.c.compiler import complaint
from verijury.c.invariants.facts import shown
from verijury.c.invariants.plan import Plan
from verijury.c.invariants.transform import Argument, cut_program
from verijury.c.properties import UNREACH
from verijury.c.task import CTask
from verijury.c.tree.expression import Unreadable
from verijury.c.verifiers.endings import is_about_calls
from verijury.core.actor import Actor, Artifacts, Context
from verijury.core.verdict import Reason, Undecided
from verijury.process.pool import scratch_folder

#: The failure of a check, if the property is not about calls.
_VIOLATED = "__vj_violated"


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


class CutTasks(NamedTuple):
    """The first is about the facts, and about the property if that is about calls. Else a second is."""

    tasks: tuple[CTask, ...] = ()
    why_none: Undecided | None = None

    def __str__(self) -> str:
        return str(self.why_none or f"{len(self.tasks)} cut programs")


class Cutter(Actor):
    name = "cut"

    def __init__(self) -> None:
        self.inputs, self.outputs = {"case": Case}, {"cut": CutTasks}

    def act(self, artifacts: Artifacts, context: Context) -> Artifacts:
        case: Case = artifacts["case"]
        task = case.task
        context.progress(f"checking {len(case.argument.facts)} facts")
        try:
            tasks = [self._variant(case, error_of_checks(task), UNREACH, context)]
            if not is_about_calls((task.property_name,)):
                tasks.append(self._variant(case, task.program.error_function, task.property_name, context))
            return {"cut": CutTasks(tuple(tasks))}
        except Unreadable as why:
            return {"cut": CutTasks((), declined(task, why.offset, why.what))}
        except Undecided as why:
            return {"cut": CutTasks((), why)}

    def _variant(self, case: Case, error: str, property_name: str, context: Context) -> CTask:
        task = case.task
        is_narrow = task.compiler.data_model == "ILP32" and task.checks.competition and task.property_name == UNREACH
        failure = failing_call(task.program, error) if property_name == UNREACH else None
        text, asserting = (cut_program(case.plan, case.argument, failure, is_narrow, flag) for flag in (False, True))
        with scratch_folder(task.scratch) as folder:
            checked = task.compiler.run(
                ["-fsyntax-only", "cut.i"], folder, context, {"cut.i": asserting.encode("latin-1")}
            )
        if checked.code:
            raise Undecided(Reason.UNSUPPORTED, f"it cannot cut this program: {complaint(checked)}", "")
        return task.variant(text, task.scratch, error, property_name)


def declined(task: CTask, offset: int, what: str) -> Undecided:
    return Undecided(Reason.UNSUPPORTED, f"it declines {task.program.describe((offset, what))}", "")


def error_of_checks(task: CTask) -> str:
    """The function that a failed check calls. For other properties, to call the task's own only ends a run."""
    error = task.program.error_function
    is_opaque = error in task.program.externals and error not in library.HALTING
    return error if is_opaque or is_about_calls((task.property_name,)) else _VIOLATED


def failing_call(program: Program, error: str) -> str:
    """A call of the error function, with as many arguments as it is declared with."""
    item = next((item for item in program.items if any(one.name == error for one in item.declarators)), None)
    if item is None:
        parameters = library.HALTING.get(error, "void")
        return (
            f"void {error}({parameters}); {error}({', '.join('0' * (parameters.count(',') + (parameters != 'void')))})"
        )
    name = next(one.offset for one in item.declarators if one.name == error)
    spelled = [program.plain[a:b].strip() for a, b in arguments_at(program.plain, name)]
    return f"{error}({', '.join('0' for one in spelled if one not in ('', 'void', '...'))})"
