"""An attempt to prove a task with some candidate invariants, and the cut programs that check it."""

from typing import NamedTuple

from verijury.c.core import options_for_a_tree
from verijury.c.frontend.output import as_core
from verijury.c.frontend.protocol import Core
from verijury.c.frontend.tree import NOWHERE
from verijury.c.invariants.candidates import Annotation, Candidate, shown
from verijury.c.invariants.loading import TOO_DEEP, declined
from verijury.c.invariants.plan import Plan
from verijury.c.invariants.terms.expression import Unreadable
from verijury.c.invariants.transform import BLAME_AT, Failures, cut_program
from verijury.c.properties import UNREACH
from verijury.c.task import CTask
from verijury.c.verifiers.endings import is_about_calls
from verijury.core.actor import Actor, Artifacts, Context
from verijury.core.verdict import Undecided

_SHOWN_IN_A_TRACE = 30


class ProofAttempt(NamedTuple):
    task: CTask
    plan: Plan
    annotation: Annotation
    #: So many of the first candidates may not be dropped, as they are the claims of a witness.
    required: int = 0
    #: If not, the solver soon gives up on a candidate with products that algebra does not prove.
    is_patient: bool = True

    @property
    def candidates(self) -> tuple[Candidate, ...]:
        return self.annotation.candidates

    def __str__(self) -> str:
        candidates = [shown(self.plan, candidate) for candidate in self.candidates[:_SHOWN_IN_A_TRACE]]
        return "; ".join([f"{len(self.plan.cycle_cuts)} cuts", *candidates])


class CutProgram(NamedTuple):
    #: It has the question that a prover is asked about `core`.
    task: CTask
    core: Core
    #: The functions without a body that `core` declares.
    bodyless: frozenset[str]


class CutPrograms(NamedTuple):
    """A proof needs all of the `programs` to be safe. There are none if there is an `obstacle`."""

    programs: tuple[CutProgram, ...] = ()
    obstacle: Undecided | None = None

    def __str__(self) -> str:
        return str(self.obstacle) if self.obstacle else f"{len(self.programs)} cut programs"


class Cutter(Actor):
    name = "cut"

    def __init__(self) -> None:
        self.inputs = {"attempt": ProofAttempt}
        self.outputs = {"cut": CutPrograms}

    def act(self, artifacts: Artifacts, context: Context) -> Artifacts:
        attempt: ProofAttempt = artifacts["attempt"]
        context.progress(f"checking {len(attempt.candidates)} candidate invariants")
        try:
            return {"cut": CutPrograms(_cut_programs(attempt))}
        except Unreadable as unreadable:
            return {"cut": CutPrograms(obstacle=declined(attempt.task, unreadable.offset, unreadable.what))}
        except RecursionError:
            return {"cut": CutPrograms(obstacle=declined(attempt.task, NOWHERE, TOO_DEEP))}


def _cut_programs(attempt: ProofAttempt) -> tuple[CutProgram, ...]:
    """A candidate that fails calls the error function, so one program does if the property is about that call too."""
    property_name = attempt.task.property_name
    if is_about_calls((property_name,)):
        return (_cut_program(attempt, Failures(of_candidates=True, of_the_program=True), UNREACH),)
    of_candidates = _cut_program(attempt, Failures(of_candidates=True, of_the_program=False), UNREACH)
    of_the_property = _cut_program(attempt, Failures(of_candidates=False, of_the_program=False), property_name)
    return of_candidates, of_the_property


def _cut_program(attempt: ProofAttempt, failures: Failures, property_name: str) -> CutProgram:
    task = attempt.task
    # Only ILP32 needs the arrays. They are valid only if malloc cannot fail and the use of memory is not checked.
    blocks_as_arrays = task.compiler.data_model == "ILP32" and task.checks.competition and task.property_name == UNREACH
    unit = cut_program(attempt.plan, attempt.annotation, failures, blocks_as_arrays=blocks_as_arrays)
    core = as_core(unit, None, options_for_a_tree(task)._replace(sites=(BLAME_AT,)))
    # A prover keeps its answers with the task, so each cut program has a task of its own.
    question = task.variant(task.program.text, task.scratch, only=property_name)
    bodyless = frozenset(name for name, function in unit.functions.items() if function.body is None)
    return CutProgram(question, core, bodyless)
