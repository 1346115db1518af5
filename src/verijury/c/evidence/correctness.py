"""Whether the invariants of a correctness witness hold, and the program is safe.

It is confirmed only by a guarded proof of both. It is refuted only by a faithful run that breaks one of them.
"""

import math
from contextlib import suppress
from functools import partial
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
from verijury.c.evidence.witness import Violation
from verijury.c.frontend.passes.order import ORDER_MATTERS
from verijury.c.invariants.argue import argue
from verijury.c.invariants.case import Case, declined
from verijury.c.invariants.check import checking
from verijury.c.invariants.facts import Fact
from verijury.c.invariants.terms.expression import TRUE, Expr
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

_BROKEN = "__vj_broken"
#: The error function of the copy that asserts the invariants, if the property is not about calls.
_VIOLATED = "__vj_violated"
#: The seconds in which most wrong witnesses are refuted.
_BRIEFLY = 2.5


def validate_correctness(task: CTask, witness: Violation, places: Places, jury: Jury, context: Context) -> Finding:
    if witness.obstacle:
        return Finding(Confirmation.UNKNOWN, witness.obstacle)
    try:
        with interruptible(context.budget):
            finding = _Validation(task, witness, places, jury, context).decide()
    except Undecided as why:
        if why.reason is Reason.CANCELLED:
            raise
        finding = Finding(Confirmation.UNKNOWN, why.detail)
    return finding._replace(notes=(*finding.notes, *hash_notes(task, witness)))


class _Validation:
    def __init__(self, task: CTask, witness: Violation, places: Places, jury: Jury, context: Context) -> None:
        self._task, self._witness, self._places, self._jury, self._context = task, witness, places, jury, context
        self._given: list[tuple[Located, Fact]] = []
        #: Whether a verifier has an alarm that no replay could settle. A later proof then conflicts with it.
        self._has_open_alarm = False

    def decide(self) -> Finding:
        """A witness that cannot be checked in full may still be refuted."""
        try:
            case, obstacle = self._case()
        except Undecided as why:
            if why.reason is not Reason.UNSUPPORTED:
                raise
            case, obstacle = None, why.detail if self._witness.invariants else None
        if not case or obstacle:
            steps = [partial(self._by_the_jury, 1, math.inf, obstacle)]
        else:
            steps = [partial(self._by_cutting, case, 0.3, False), partial(self._by_the_jury, 0.25, _BRIEFLY, None)]
            steps += [partial(self._by_cutting, case, 0.7, True), partial(self._by_the_jury, 1, math.inf, None)]
        if finding := next(filter(None, (step() for step in steps)), None):
            if finding.result is Confirmation.CONFIRMED and (objection := self._objection()):
                return Finding(Confirmation.UNKNOWN, f"it has a proof, but {objection}")
            return finding
        stop = self._context.budget.stop()
        return Finding(
            Confirmation.UNKNOWN,
            obstacle or "it was neither proved nor seen to be wrong" + f" ({stop and stop.detail})" * bool(stop),
        )

    def _objection(self) -> str | None:
        """Why a proof does not count. On a machine that runs no program, every alarm was lost for lack of a replay."""
        if self._has_open_alarm:
            return "also an alarm that could not be replayed"
        if machine_fault(self._task):
            return "this machine can make no run to check it"
        return None

    def _case(self) -> tuple[Case, str | None]:
        """With why one of the invariants is left out, if one is."""
        task, obstacle, located = self._task, None, []
        try:
            spots = spots_of(task, self._context)
        except Refused as refusal:
            raise declined(task, *refusal.finding) from None
        for invariant in self._witness.invariants:
            self._context.budget.check()
            if own := find_spots(invariant, spots, task.program, self._places):
                located += [Located(invariant, spot) for spot in own]
            elif not is_dead(invariant, task.program, self._places):
                what = "loop" if invariant.is_of_a_loop else "statement"
                obstacle = obstacle or f"{invariant} cannot be tied to the start of one {what}"
        claims = read_claims(task, located, self._context)
        self._given = claims.facts
        return claims.case, obstacle or claims.obstacle

    def _by_cutting(self, case: Case, share: float, may_guess: bool) -> Finding | None:
        context = self._context.within(self._context.budget.part(share=share))
        ruling = argue(case, context)[1] if may_guess else perform(checking(), {"case": case}, context)["ruling"]
        if not ruling.prover or self._depends_on_order():
            return None
        with suppress(Undecided):
            reached = {original_name(name) for name in ruling.bodyless}
            answer = Invariants().checked_proof(Proof(""), reached, self._task, self._context)
            if isinstance(answer, Overruled):
                return _failure(answer.counterexample)
            how = "with further invariants that were guessed" if may_guess else "by induction on them"
            return Finding(Confirmation.CONFIRMED, f"its invariants hold, and {ruling.prover} proves the program {how}")
        return None

    def _depends_on_order(self) -> bool:
        """Whether an invariant might hold in only one of the orders of evaluation that C allows."""
        copy = self._asserting(self._task.scratch)
        core = core_of(copy.program, copy, self._context)
        return "endless-operands" in core.findings or any(gap.what == ORDER_MATTERS for gap in core.gaps)

    def _by_the_jury(self, share: float, seconds: float, obstacle: str | None) -> Finding | None:
        """It decides a copy that asserts each invariant, and the program itself if the property is not about calls."""
        task, context = self._task, self._context.within(self._context.budget.part(seconds, share))
        with scratch_folder(task.scratch) as folder:
            copy = self._asserting(folder)
            is_all = is_about_calls((task.property_name,))
            outcome = self._jury(copy, context if is_all else context.within(context.budget.part(share=0.5)))
            if (failure := outcome.counterexample) and outcome.confirmed:
                names = [frame.function or "" for frame in failure.stack if (frame.function or "").startswith(_BROKEN)]
                if names:
                    invariant = self._given[int(names[0].removeprefix(_BROKEN))][0].invariant
                    inputs = ", ".join(one.value for one in failure.inputs[:20] if one.site)
                    on = (
                        f"on the inputs {inputs}{', ...' * (len(failure.inputs) > 20)}" if inputs else "on its only run"
                    )
                    return Finding(Confirmation.REFUTED, f"{invariant} is false or undefined {on}")
                if is_all and (own := confirmed_failure(task, failure.script, self._context)):
                    return _failure(own)
        own_outcome = outcome if is_all else self._jury(task, context)
        if not is_all and own_outcome.confirmed and own_outcome.counterexample:
            return _failure(own_outcome.counterexample)
        self._has_open_alarm |= bool(outcome.counterexample or own_outcome.counterexample)
        is_whole = not obstacle and not any(_unchecked(fact.meaning) != fact.meaning for _, fact in self._given)
        if is_whole and outcome.verdict is own_outcome.verdict is Verdict.TRUE:
            prover = own_outcome.saying(Verdict.TRUE)[0].verifier
            return Finding(Confirmation.CONFIRMED, f"its invariants hold, and {prover} proves the program")
        return None

    def _asserting(self, folder: Path) -> CTask:
        """A copy of the task that fails where an invariant does."""
        program, error = self._task.program, _error_of_checks(self._task)
        call, names = _failing_call(program, error), [f"{_BROKEN}{number}" for number in range(len(self._given))]
        checks = [
            (located.spot, f"({printed(_unchecked(fact.meaning))}) ? (void) 0 : {name}()")
            for name, (located, fact) in zip(names, self._given, strict=True)
        ]
        prototypes = "".join(f"void {name}(void); " for name in names)
        # The marker keeps their frames from being taken for those of a model, which a stack leaves out.
        definitions = "".join(f"void {name}(void) {{ {call}; }}\n" for name in names)
        text = f'{prototypes}\n{with_code(program.text, checks)}\n# 1 "<witness>"\n{definitions}'
        return self._task.variant(text, folder, error, UNREACH)


def _error_of_checks(task: CTask) -> str:
    """The function that a failed check calls. For other properties, to call the task's own only ends a run."""
    error = task.program.error_function
    is_opaque = error in task.program.externals and error not in library.HALTING
    return error if is_opaque or is_about_calls((task.property_name,)) else _VIOLATED


def _failing_call(program: Program, error: str) -> str:
    """A call of the error function, with as many arguments as it is declared with."""
    item = next((item for item in program.items if any(one.name == error for one in item.declarators)), None)
    if item is None:
        parameters = library.HALTING.get(error, "void")
        count = 0 if parameters == "void" else parameters.count(",") + 1
        return f"void {error}({parameters}); {error}({', '.join('0' * count)})"
    name = next(one.offset for one in item.declarators if one.name == error)
    spelled = [program.plain[a:b].strip() for a, b in arguments_at(program.plain, name)]
    return f"{error}({', '.join('0' for one in spelled if one not in ('', 'void', '...'))})"


def _unchecked(meaning: Expr) -> Expr:
    """A native run needs no test of what a pointer leads to, as the sanitizer sees a bad read."""
    return TRUE if meaning.op == "call" else meaning.mapped(_unchecked)


def _failure(failure: Counterexample) -> Finding:
    return Finding(Confirmation.REFUTED, "the program fails", failure)
