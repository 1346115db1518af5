"""One round of checking: the provers that suit the cut programs race on them."""

import threading
import time
from collections.abc import Sequence
from typing import NamedTuple

from verijury.c.invariants.attempt import CutProgram, CutPrograms, ProofAttempt
from verijury.c.invariants.provers import CbmcWithZ3, CutCbmc, CutEsbmc, CutProver
from verijury.c.invariants.rewriting import READABLE
from verijury.c.invariants.terms.expression import Arithmetic, Expr, Index
from verijury.c.invariants.transform import HAVOC_ARRAY, HAVOC_OBJECT
from verijury.c.verifiers.source import original_name
from verijury.compose.concurrent import Portfolio
from verijury.compose.perform import perform
from verijury.core.actor import Actor, Artifacts, Context
from verijury.core.verdict import Reason, Undecided
from verijury.process.meter import interruptible

#: In seconds. The first prover mostly answers within this time, so the second starts no sooner.
_HEAD_START = 0.7
#: Where Z3 goes first, the others seldom succeed. It then gets this share of the time, up to so many head starts.
_Z3_SHARE, _Z3_HEAD_STARTS = 0.6, 6
_POLL_SECONDS = 0.005


class CheckResult(NamedTuple):
    """A proof, an alarm in a cut program, or the reason why there is neither."""

    #: The name of the prover that has a proof, if one has.
    prover: str = ""
    #: The functions without a body that the proof has reached.
    bodyless: frozenset[str] = frozenset()
    #: Whether the attempt is known to fail: some of its candidates are not inductive, or they are too weak.
    is_refuted: bool = False
    #: The numbers of the candidates that are false in the prover's trace.
    failed_candidates: frozenset[int] = frozenset()
    undecided: Undecided | None = None

    def __str__(self) -> str:
        if self.prover:
            return f"proved by {self.prover}"
        if self.undecided:
            return str(self.undecided)
        if self.failed_candidates:
            return f"the candidates {sorted(self.failed_candidates)} fail"
        return "the candidates are too weak"


class Race(Actor):
    name = "race"

    def __init__(self) -> None:
        self.inputs = {"attempt": ProofAttempt, "cut": CutPrograms}
        self.outputs = {"result": CheckResult}

    def act(self, artifacts: Artifacts, context: Context) -> Artifacts:
        cut: CutPrograms = artifacts["cut"]
        if cut.obstacle:
            return {"result": CheckResult(undecided=cut.obstacle)}
        suitable = _suitable_provers(artifacts["attempt"], cut.programs[0])
        provers = [prover for prover in suitable if not prover.absence()]
        head_start = _HEAD_START
        if isinstance(provers[0], CbmcWithZ3):
            head_start = max(_HEAD_START, min(context.budget.left * _Z3_SHARE, _Z3_HEAD_STARTS * _HEAD_START))
        has_given_up = threading.Event()
        checkers = [_Checker(prover, head_start * rank, has_given_up) for rank, prover in enumerate(provers)]
        race = Portfolio(*checkers, success=lambda outputs: outputs["result"].undecided is None, join=_most_telling)
        return perform(race, artifacts, context)


def _most_telling(outputs: Sequence[Artifacts]) -> Artifacts:
    """An answer if there is one, else a timeout, as more time may then help. Of equals, the one that ended last."""

    def rank(output: Artifacts) -> int:
        undecided = output["result"].undecided
        if undecided is None:
            return 0
        return 1 if undecided.reason is Reason.TIMEOUT else 2

    return min(reversed(outputs), key=rank)


class _Checker(Actor):
    """One prover, with its usual guards. Its alarm says which candidates fail, and nothing about the user's program."""

    def __init__(self, prover: CutProver, delay: float, has_given_up: threading.Event) -> None:
        """It starts after `delay` seconds, or as soon as another checker `has_given_up`."""
        self.name = prover.name
        self.inputs = {"cut": CutPrograms}
        self.outputs = {"result": CheckResult}
        self._prover = prover
        self._delay = delay
        self._has_given_up = has_given_up

    def act(self, artifacts: Artifacts, context: Context) -> Artifacts:
        self._await_turn(context)
        try:
            context.budget.check()
            with interruptible(context.budget):
                result = self._check(artifacts["cut"].programs, context._replace(actor=f"{context.actor}-{self.name}"))
        except Undecided as undecided:
            detail = f"{self.name} on the cut program: {undecided.detail}"
            result = CheckResult(undecided=Undecided(undecided.reason, detail, undecided.advice))
            self._has_given_up.set()
        return {"result": result}

    def _await_turn(self, context: Context) -> None:
        start = time.monotonic() + self._delay
        while time.monotonic() < start and not context.budget.stop():
            if self._has_given_up.wait(_POLL_SECONDS):
                return

    def _check(self, programs: tuple[CutProgram, ...], context: Context) -> CheckResult:
        assert programs
        bodyless: set[str] = set()
        for task, core, _ in programs:
            prover = self._prover.reading(core)
            claim = prover.analyse(task.program, task, context)
            if claim.method is None:
                # The only inputs that a trace shows are the numbers of the candidates that fail.
                return CheckResult(is_refuted=True, failed_candidates=frozenset(blame.bits for blame in claim.inputs))
            prover.guard({original_name(name) for name in claim.bodyless}, task, context)
            bodyless |= claim.bodyless
        return CheckResult(self.name, frozenset(bodyless))


def _suitable_provers(attempt: ProofAttempt, program: CutProgram) -> list[CutProver]:
    """In the order in which they start."""
    terms = [*attempt.plan.unit.expressions, *(candidate.condition for candidate in attempt.candidates)]
    parts = [part for term in terms for part in term.walk()]
    has_products = any(map(_is_a_product_of_variables, parts))
    has_large_arrays = bool(program.bodyless & {HAVOC_OBJECT, HAVOC_ARRAY})
    has_quantifiers = any(candidate.dimensions for candidate in attempt.candidates)

    provers: list[CutProver]
    if any(part.type.is_real for part in parts):
        # CBMC gives Z3 one NaN for all.
        provers = [CutCbmc()]
    else:
        with_z3 = CbmcWithZ3(has_products=has_products, is_patient=attempt.is_patient)
        provers = [with_z3] if has_products or has_large_arrays or has_quantifiers else [CutCbmc(), with_z3]

    # ESBMC has no definition of these two functions, and is not used to unwind the loops that stay.
    if not program.bodyless & {HAVOC_OBJECT, READABLE} and not attempt.plan.declined_cuts:
        has_matrices = any(isinstance(part, Index) and part.type.is_array for part in parts)
        provers.append(CutEsbmc(has_matrices=has_matrices))
    return provers


def _is_a_product_of_variables(term: Expr) -> bool:
    return isinstance(term, Arithmetic) and term.operator == "*" and bool(term.left.variables and term.right.variables)
