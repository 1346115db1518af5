"""Checking an argument: provers race on the cut program, and the facts that fail are dropped until the rest hold."""

import threading
import time
from collections.abc import Sequence as Listing
from typing import NamedTuple

from verijury.c.analysis import library
from verijury.c.analysis.lexer import arguments_at
from verijury.c.analysis.program import Program
from verijury.c.compiler import complaint
from verijury.c.invariants.facts import READABLE, shown
from verijury.c.invariants.plan import Plan
from verijury.c.invariants.provers import CbmcWithZ3, CutCbmc, CutEsbmc
from verijury.c.invariants.transform import BLAME, FORGET, FORGET_ARRAY, Argument, cut_program
from verijury.c.properties import UNREACH
from verijury.c.task import CTask
from verijury.c.tree.expression import Unreadable
from verijury.c.verifiers.builtin import BuiltIn
from verijury.c.verifiers.endings import is_about_calls
from verijury.c.verifiers.prover import describe
from verijury.c.verifiers.source import original_name
from verijury.compose.concurrent import Portfolio
from verijury.compose.operators import Function, Repeat, Sequence
from verijury.compose.perform import perform
from verijury.core.actor import Actor, Artifacts, Context
from verijury.core.verdict import Reason, Undecided
from verijury.process.pool import scratch_folder
from verijury.tools.catalogue import absence

#: The failure of a check, if the property is not about calls.
_VIOLATED = "__vj_violated"
#: The first prover mostly answers within this time, so the second starts no sooner.
_HEAD_START = 0.7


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


class Ruling(NamedTuple):
    """A proof by `prover`, or the numbers of facts that failed, or `why` there is neither."""

    prover: str = ""
    bodyless: frozenset[str] = frozenset()
    blamed: frozenset[int] = frozenset()
    why: Undecided | None = None
    #: Whether a prover has shown that this argument does not do.
    is_refused: bool = False

    def __str__(self) -> str:
        failed = f"the facts {sorted(self.blamed)} fail" if self.blamed else "the facts are too weak"
        return f"proved by {self.prover}" if self.prover else str(self.why or failed)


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
            return {
                "cut": CutTasks(
                    (), Undecided(Reason.UNSUPPORTED, f"it declines {describe(task, (why.offset, why.what))}", "")
                )
            }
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
        checks = task.checks._replace(properties=(property_name,))
        return CTask(
            task.subject, Program(text, error), task.compiler, task.options, task.scratch, task.resized_pointer, checks
        )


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


class Checker(Actor):
    """One prover, with its usual guards. Its alarm says which facts fail, and nothing about the original program."""

    def __init__(self, prover: BuiltIn, has_ended: threading.Event, patience: float) -> None:
        """It starts when another `has_ended`, or after `patience` seconds."""
        self.name, self.inputs, self.outputs = prover.name, {"cut": CutTasks}, {"ruling": Ruling}
        self._prover, self._has_ended, self._patience = prover, has_ended, patience

    def act(self, artifacts: Artifacts, context: Context) -> Artifacts:
        start = time.monotonic() + self._patience
        while time.monotonic() < start and not context.budget.stop() and not self._has_ended.wait(0.005):
            pass
        try:
            context.budget.check()
            ruling = self._rule(artifacts["cut"].tasks, context._replace(actor=f"{context.actor}-{self.name}"))
        except Undecided as why:
            ruling = Ruling(why=Undecided(why.reason, f"{self.name} on the cut program: {why.detail}", why.advice))
            self._has_ended.set()
        return {"ruling": ruling}

    def _rule(self, tasks: tuple[CTask, ...], context: Context) -> Ruling:
        bodyless: set[str] = set()
        for task in tasks:
            claim = self._prover.analyse(task.program, task, context)
            if claim.method is None:
                sites = {site.number for site in task.sites if site.function == BLAME}
                blamed = (one.bits for one in claim.inputs if one.site in sites and task is tasks[0])
                return Ruling(blamed=frozenset(blamed), is_refused=True)
            self._prover.guard({original_name(name) for name in claim.bodyless}, task, context)
            bodyless |= claim.bodyless
        return Ruling(self.name, frozenset(bodyless))


class Race(Actor):
    """The provers that suit the cut program."""

    name = "race"

    def __init__(self) -> None:
        self.inputs, self.outputs = {"case": Case, "cut": CutTasks}, {"ruling": Ruling}

    def act(self, artifacts: Artifacts, context: Context) -> Artifacts:
        cut: CutTasks = artifacts["cut"]
        if cut.why_none:
            return {"ruling": Ruling(why=cut.why_none)}
        provers = [one for one in _provers(artifacts["case"], cut.tasks[0].program) if not absence(one)]
        has_ended, head_start = threading.Event(), _HEAD_START
        if isinstance(provers[0], CbmcWithZ3):
            head_start = max(head_start, min(context.budget.left * 0.6, 6 * head_start))

        def join(results: Listing[Artifacts]) -> Artifacts:
            return min(reversed(results), key=lambda one: (one["ruling"].why is not None, _is_late(one["ruling"])))

        members = [Checker(one, has_ended, head_start * place) for place, one in enumerate(provers)]
        return perform(
            Portfolio(*members, success=lambda made: made["ruling"].why is None, join=join), artifacts, context
        )


def _is_late(ruling: Ruling) -> bool:
    return ruling.why is not None and ruling.why.reason is not Reason.TIMEOUT


def _provers(case: Case, program: Program) -> list[BuiltIn]:
    roots = [one for function in case.plan.functions for one in function.expressions]
    parts = [part for one in (*roots, *(fact.claim for fact in case.argument.facts)) for part in one.walk()]
    has_products = any(part.op == "*" and all(one.variables for one in part.args) for part in parts)
    is_used = {name: len(program.uses.get(name, ())) > 1 for name in (FORGET, FORGET_ARRAY, READABLE)}
    # CBMC gives Z3 one NaN for all.
    has_reals = any(part.type.is_number and not part.type.is_integer for part in parts)
    wants_z3 = (
        has_products or is_used[FORGET] or is_used[FORGET_ARRAY] or any(fact.dimensions for fact in case.argument.facts)
    )
    provers = [CutCbmc()] * (has_reals or not wants_z3) + [CbmcWithZ3(has_products, case.is_patient)] * (not has_reals)
    can_forget = not (is_used[FORGET] or is_used[READABLE] or any(cut.declined for cut in case.plan.cuts))
    return [*provers, *[CutEsbmc()] * can_forget]


def _dropped(artifacts: Artifacts) -> Artifacts:
    case, ruling = artifacts["case"], artifacts["ruling"]
    facts = tuple(fact for number, fact in enumerate(case.argument.facts) if number not in ruling.blamed)
    if len(facts) == len(case.argument.facts) or min(ruling.blamed) < case.required:
        return {"case": case, "ruling": ruling, "is_settled": True}
    return {"case": case._replace(argument=case.argument._replace(facts=facts)), "ruling": ruling, "is_settled": False}


def checking() -> Actor:
    """From a `case` to that case with fewer facts, and the last `ruling`."""
    ports = {"case": Case, "ruling": Ruling}
    drop = Function("drop", ports, {**ports, "is_settled": bool}, _dropped)
    return Repeat(lambda artifacts: artifacts["is_settled"], Sequence(Cutter(), Race(), drop))
