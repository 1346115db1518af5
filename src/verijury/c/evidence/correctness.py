"""Whether the invariants of a correctness witness hold, and the program is safe.

It is confirmed only by a guarded proof of both. It is refuted only by a faithful run that breaks one of them.
"""

import math
from pathlib import Path

from verijury.c.analysis import library
from verijury.c.analysis.lexer import arguments_at
from verijury.c.analysis.program import Program
from verijury.c.core import core_of
from verijury.c.evidence.claims import Located, read_claims, with_code
from verijury.c.evidence.locations import find_spots, is_dead, spots_of
from verijury.c.evidence.machine import machine_fault
from verijury.c.evidence.places import Places
from verijury.c.evidence.validation import Finding, Jury, hash_notes
from verijury.c.evidence.witness import Assertion, Correctness
from verijury.c.frontend.passes.order import ORDER_MATTERS
from verijury.c.invariants.attempt import ProofAttempt
from verijury.c.invariants.candidates import Candidate
from verijury.c.invariants.houdini import houdini
from verijury.c.invariants.inference import infer_invariants
from verijury.c.invariants.loading import declined
from verijury.c.invariants.terms.constructors import TRUE
from verijury.c.invariants.terms.expression import Expr, Readable
from verijury.c.invariants.terms.printing import printed
from verijury.c.invariants.verifier import Invariants
from verijury.c.native.replay import confirmed_failure
from verijury.c.properties import UNREACH
from verijury.c.queries import Refused
from verijury.c.task import CTask
from verijury.c.verifiers.endings import is_about_calls
from verijury.c.verifiers.source import original_name
from verijury.compose.perform import perform
from verijury.core.actor import Context
from verijury.core.evidence import Counterexample, Overruled, Proof
from verijury.core.verdict import Confirmation, Reason, Undecided, Verdict
from verijury.process.meter import interruptible
from verijury.process.pool import scratch_folder

#: The copy that asserts the invariants has a function for each, with this prefix and the invariant's index.
_BROKEN = "__vj_broken"
#: The error function of that copy, if the property is not about calls.
_VIOLATED = "__vj_violated"
#: The seconds in which most wrong witnesses are refuted.
_BRIEFLY = 2.5
#: How many inputs a message shows.
_SHOWN_INPUTS = 20


def validate_correctness(task: CTask, witness: Correctness, places: Places, jury: Jury, context: Context) -> Finding:
    if witness.obstacle:
        return Finding(Confirmation.UNKNOWN, witness.obstacle)
    try:
        with interruptible(context.budget):
            finding = _Validation(task, witness, places, jury, context).decide()
    except Undecided as undecided:
        if undecided.reason is Reason.CANCELLED:
            raise
        finding = Finding(Confirmation.UNKNOWN, undecided.detail)
    return finding._replace(notes=(*finding.notes, *hash_notes(task, witness.metadata)))


class _Validation:
    def __init__(self, task: CTask, witness: Correctness, places: Places, jury: Jury, context: Context) -> None:
        self._task = task
        self._witness = witness
        self._places = places
        self._jury = jury
        self._context = context
        #: The invariants that could be read.
        self._given: list[tuple[Located, Candidate]] = []
        #: Why an invariant is left out. The witness can then still be refuted, but not confirmed.
        self._obstacle: str | None = None
        #: Whether a verifier has an alarm that no replay could settle. A later proof then conflicts with it.
        self._has_open_alarm = False

    def decide(self) -> Finding:
        attempt = self._attempt()
        if attempt is None or self._obstacle:
            finding = self._by_the_jury(share=1)
        else:
            # The cheap attempts come first. Each has a share of the time that is left.
            finding = (
                self._by_cutting(attempt, share=0.3, may_guess=False)
                or self._by_the_jury(share=0.25, seconds=_BRIEFLY)
                or self._by_cutting(attempt, share=0.7, may_guess=True)
                or self._by_the_jury(share=1)
            )
        if finding is None:
            return Finding(Confirmation.UNKNOWN, self._why_undecided())
        if finding.result is Confirmation.CONFIRMED and (objection := self._objection()):
            return Finding(Confirmation.UNKNOWN, f"it has a proof, but {objection}")
        return finding

    def _why_undecided(self) -> str:
        if self._obstacle:
            return self._obstacle
        detail = "it was neither proved nor seen to be wrong"
        stop = self._context.budget.stop()
        return f"{detail} ({stop.detail})" if stop else detail

    def _objection(self) -> str | None:
        """Why a proof does not count. On a machine that runs no program, every alarm was lost for lack of a replay."""
        if self._has_open_alarm:
            return "also an alarm that could not be replayed"
        if machine_fault(self._task):
            return "this machine can make no run to check it"
        return None

    def _attempt(self) -> ProofAttempt | None:
        """The program with the witness's invariants. None if the program is not understood."""
        try:
            claims = read_claims(self._task, self._located(), self._context)
        except Undecided as undecided:
            if undecided.reason is not Reason.UNSUPPORTED:
                raise
            # A witness without invariants asks only for a proof of the program, which the jury may still find.
            self._obstacle = undecided.detail if self._witness.invariants else None
            return None
        self._given = claims.candidates
        self._obstacle = self._obstacle or claims.obstacle
        return claims.attempt

    def _located(self) -> list[Located]:
        """An invariant in a function that is never called holds trivially, and needs no place."""
        program = self._task.program
        try:
            spots = spots_of(self._task, self._context)
        except Refused as refusal:
            raise declined(self._task, *refusal.finding) from None
        located = []
        for invariant in self._witness.invariants:
            self._context.budget.check()
            if its_spots := find_spots(invariant, spots, program, self._places):
                located += [Located(invariant, spot) for spot in its_spots]
            elif not self._obstacle and not is_dead(invariant, program, self._places):
                what = "loop" if invariant.is_of_a_loop else "statement"
                self._obstacle = f"{invariant} cannot be tied to the start of one {what}"
        return located

    def _by_cutting(self, attempt: ProofAttempt, *, share: float, may_guess: bool) -> Finding | None:
        """Prove by induction on the invariants, to which guessed ones may be added."""
        context = self._context.within(self._context.budget.part(share=share))
        if may_guess:
            _, checked = infer_invariants(attempt, context)
        else:
            checked = perform(houdini(), {"attempt": attempt}, context)["result"]
        if not checked.prover or self._depends_on_order():
            return None
        bodyless = {original_name(name) for name in checked.bodyless}
        try:
            answer = Invariants().checked_proof(Proof(""), bodyless, self._task, self._context)
        except Undecided:
            # The proof does not count, as when a guard objects to it.
            return None
        if isinstance(answer, Overruled):
            return _refuted_by(answer.counterexample)
        how = "with further invariants that were guessed" if may_guess else "by induction on them"
        return Finding(Confirmation.CONFIRMED, f"its invariants hold, and {checked.prover} proves the program {how}")

    def _depends_on_order(self) -> bool:
        """Whether an invariant might hold in only one of the orders of evaluation that C allows."""
        copy = self._asserting_copy(self._task.scratch)
        core = core_of(copy.program, copy, self._context)
        return "endless-operands" in core.findings or any(gap.what == ORDER_MATTERS for gap in core.gaps)

    def _by_the_jury(self, *, share: float, seconds: float = math.inf) -> Finding | None:
        """The jury decides a copy that asserts each invariant.

        If the property is about calls, that copy fails wherever the program does. If not, the program is decided too.
        """
        context = self._context.within(self._context.budget.part(seconds, share))
        copy_has_the_property = is_about_calls((self._task.property_name,))
        with scratch_folder(self._task.scratch) as folder:
            copy = self._asserting_copy(folder)
            for_the_copy = context if copy_has_the_property else context.within(context.budget.part(share=0.5))
            of_the_copy = self._jury(copy, for_the_copy)
            if of_the_copy.confirmed and (failure := of_the_copy.counterexample):
                if invariant := self._invariant_broken_by(failure):
                    return Finding(Confirmation.REFUTED, f"{invariant} is false or undefined {_on_inputs(failure)}")
                if copy_has_the_property and (replayed := confirmed_failure(self._task, failure.script, self._context)):
                    return _refuted_by(replayed)
        of_the_program = of_the_copy
        if not copy_has_the_property:
            of_the_program = self._jury(self._task, context)
            if of_the_program.confirmed and of_the_program.counterexample:
                return _refuted_by(of_the_program.counterexample)
        if of_the_copy.counterexample or of_the_program.counterexample:
            self._has_open_alarm = True
        are_both_safe = of_the_copy.verdict is Verdict.TRUE and of_the_program.verdict is Verdict.TRUE
        if are_both_safe and self._copy_asserts_everything():
            prover = of_the_program.saying(Verdict.TRUE)[0].verifier
            return Finding(Confirmation.CONFIRMED, f"its invariants hold, and {prover} proves the program")
        return None

    def _invariant_broken_by(self, failure: Counterexample) -> Assertion | None:
        for frame in failure.stack:
            if frame.function and frame.function.startswith(_BROKEN):
                located, _ = self._given[int(frame.function.removeprefix(_BROKEN))]
                return located.invariant
        return None

    def _copy_asserts_everything(self) -> bool:
        conditions = [candidate.guarded for _, candidate in self._given]
        return not self._obstacle and all(_runnable(condition) == condition for condition in conditions)

    def _asserting_copy(self, folder: Path) -> CTask:
        """A copy of the task that fails where an invariant does."""
        program = self._task.program
        error_function = _error_function_of_checks(self._task)
        failing_call = _failing_call(program, error_function)
        prototypes = definitions = ""
        checks = []
        for index, (located, candidate) in enumerate(self._given):
            name = f"{_BROKEN}{index}"
            prototypes += f"void {name}(void); "
            definitions += f"void {name}(void) {{ {failing_call}; }}\n"
            checks.append((located.spot, f"({printed(_runnable(candidate.guarded))}) ? (void) 0 : {name}()"))
        # Without the line marker, these functions could pass for models, whose frames a stack leaves out.
        text = f'{prototypes}\n{with_code(program.text, checks)}\n# 1 "<witness>"\n{definitions}'
        return self._task.variant(text, folder, error_function, only=UNREACH)


def _error_function_of_checks(task: CTask) -> str:
    """The function that a failed check calls.

    If the property is not about calls, a call of the task's own error function only ends a run, and so cannot serve.
    """
    error_function = task.program.error_function
    is_opaque = error_function in task.program.externals and error_function not in library.HALTING
    return error_function if is_opaque or is_about_calls((task.property_name,)) else _VIOLATED


def _failing_call(program: Program, function: str) -> str:
    """A call of the function, with a 0 for each parameter. It comes with a declaration if the program has none."""
    for item in program.items:
        if declarator := item.declarator_of(function):
            spans = arguments_at(program.plain, declarator.offset)
            return _call_with_zeros(function, [program.plain[start:end] for start, end in spans])
    parameters = library.HALTING.get(function, "void")
    return f"void {function}({parameters}); {_call_with_zeros(function, parameters.split(','))}"


def _call_with_zeros(function: str, parameters: list[str]) -> str:
    zeros = ["0" for parameter in parameters if parameter.strip() not in ("", "void", "...")]
    return f"{function}({', '.join(zeros)})"


def _runnable(condition: Expr) -> Expr:
    """Without the tests of what a pointer leads to. A native run needs none, as the sanitizer sees a bad read."""
    return TRUE if isinstance(condition, Readable) else condition.mapped(_runnable)


def _on_inputs(failure: Counterexample) -> str:
    values = ", ".join(read.value for read in failure.inputs[:_SHOWN_INPUTS] if read.site)
    if not values:
        return "on its only run"
    return f"on the inputs {values}, ..." if len(failure.inputs) > _SHOWN_INPUTS else f"on the inputs {values}"


def _refuted_by(failure: Counterexample) -> Finding:
    return Finding(Confirmation.REFUTED, "the program fails", failure)
