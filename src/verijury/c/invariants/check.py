"""Checking an argument: provers race on the cut program, and the facts that fail are dropped until the rest hold."""

import threading
import time
from collections.abc import Sequence as Listing
from typing import NamedTuple

from verijury.c.invariants.case import Case, CutProgram, CutPrograms, Cutter
from verijury.c.invariants.facts import READABLE
from verijury.c.invariants.provers import CbmcWithZ3, CutCbmc, CutEsbmc, CutProver
from verijury.c.invariants.terms.types import Kind
from verijury.c.invariants.transform import FORGET, FORGET_ARRAY
from verijury.c.verifiers.source import original_name
from verijury.compose.concurrent import Portfolio
from verijury.compose.operators import Function, Repeat, Sequence
from verijury.compose.perform import perform
from verijury.core.actor import Actor, Artifacts, Context
from verijury.core.verdict import Reason, Undecided
from verijury.process.meter import interruptible

#: The first prover mostly answers within this time, so the second starts no sooner.
_HEAD_START = 0.7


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


class Checker(Actor):
    """One prover, with its usual guards. Its alarm says which facts fail, and nothing about the original program."""

    def __init__(self, prover: CutProver, has_ended: threading.Event, patience: float) -> None:
        """It starts when another `has_ended`, or after `patience` seconds."""
        self.name, self.inputs, self.outputs = prover.name, {"cut": CutPrograms}, {"ruling": Ruling}
        self._prover, self._has_ended, self._patience = prover, has_ended, patience

    def act(self, artifacts: Artifacts, context: Context) -> Artifacts:
        start = time.monotonic() + self._patience
        while time.monotonic() < start and not context.budget.stop() and not self._has_ended.wait(0.005):
            pass
        try:
            context.budget.check()
            with interruptible(context.budget):
                ruling = self._rule(artifacts["cut"].programs, context._replace(actor=f"{context.actor}-{self.name}"))
        except Undecided as why:
            ruling = Ruling(why=Undecided(why.reason, f"{self.name} on the cut program: {why.detail}", why.advice))
            self._has_ended.set()
        return {"ruling": ruling}

    def _rule(self, programs: tuple[CutProgram, ...], context: Context) -> Ruling:
        bodyless: set[str] = set()
        for task, core, _ in programs:
            prover = self._prover.reading(core)
            claim = prover.analyse(task.program, task, context)
            if claim.method is None:
                # The only input that a trace shows is the number of a fact that fails.
                return Ruling(blamed=frozenset(one.bits for one in claim.inputs), is_refused=True)
            prover.guard({original_name(name) for name in claim.bodyless}, task, context)
            bodyless |= claim.bodyless
        return Ruling(self.name, frozenset(bodyless))


class Race(Actor):
    """The provers that suit the cut program."""

    name = "race"

    def __init__(self) -> None:
        self.inputs, self.outputs = {"case": Case, "cut": CutPrograms}, {"ruling": Ruling}

    def act(self, artifacts: Artifacts, context: Context) -> Artifacts:
        cut: CutPrograms = artifacts["cut"]
        if cut.why_none:
            return {"ruling": Ruling(why=cut.why_none)}
        provers = [one for one in _provers(artifacts["case"], cut.programs[0]) if not one.absence()]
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


def _provers(case: Case, program: CutProgram) -> list[CutProver]:
    roots = [one for function in case.plan.functions for one in function.expressions]
    parts = [part for one in (*roots, *(fact.claim for fact in case.argument.facts)) for part in one.walk()]
    has_products = any(part.op == "*" and all(one.variables for one in part.args) for part in parts)
    is_used = {name: name in program.bodyless for name in (FORGET, FORGET_ARRAY, READABLE)}
    # CBMC gives Z3 one NaN for all.
    has_reals = any(part.type.is_number and not part.type.is_integer for part in parts)
    wants_z3 = (
        has_products or is_used[FORGET] or is_used[FORGET_ARRAY] or any(fact.dimensions for fact in case.argument.facts)
    )
    provers = [CutCbmc()] * (has_reals or not wants_z3) + [CbmcWithZ3(has_products, case.is_patient)] * (not has_reals)
    can_forget = not (is_used[FORGET] or is_used[READABLE] or any(cut.declined for cut in case.plan.cuts))
    has_matrices = any(part.op == "index" and part.type.kind is Kind.ARRAY for part in parts)
    return [*provers, *[CutEsbmc(has_matrices)] * can_forget]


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
