"""What the external C verifiers share: no answer of theirs leaves here without its guards."""

import re
from abc import abstractmethod
from typing import NamedTuple

from verijury.c.analysis import library
from verijury.c.analysis.program import Program
from verijury.c.guards import calls
from verijury.c.guards.properties import absent_construct, find_gaps
from verijury.c.properties import CLEANUP, DEFINED, DIVISION, MEMORY, OVERFLOW, RACES, SHIFTS, UNREACH
from verijury.c.task import LANGUAGE, CTask
from verijury.c.verifiers.source import original_name
from verijury.core.actor import Context
from verijury.core.evidence import Counterexample, Input, Invariant, Overruled, Proof
from verijury.core.verdict import Reason, Undecided
from verijury.jury.verifier import Verifier

#: Anything but integer variables, their operators, and calls of the program's own functions.
_BEYOND_INTEGERS = re.compile(
    r"""[\["']|->|\.|\(\s*\{|(?:[(,=]|\b(?:void|char|short|int|long|unsigned))\s*[*&]"""
    r"|\b(?:struct|union|enum|float|double|sizeof|typeof|_Generic|__(?!VERIFIER)\w+)\b"
)


class Claim(NamedTuple):
    """A tool's own answer: a proof by `method`, or else an alarm with `inputs`.

    `bodyless` are the functions without a body that it met, under the names of its copy of the program.
    """

    method: str | None
    bodyless: frozenset[str]
    inputs: tuple[Input, ...] = ()
    #: An outside tool's alarm comes with a witness in place of inputs, which may count lines in a `copy`.
    witness: bytes = b""
    copy: str | None = None
    #: Whether an alarm counts only if a replay confirms it, as the tool's check is stricter than the property.
    is_tentative: bool = False
    #: Whether it is an overflow among constants, which the compiler works out before any run.
    is_folded: bool = False
    #: The tool's own words for the check that failed.
    about: str = ""
    invariants: tuple[Invariant, ...] = ()


class Prover(Verifier[CTask]):
    language = LANGUAGE
    properties: tuple[str, ...] = (UNREACH,)
    #: Whether the guards were written for this tool and its flags.
    is_known = True
    #: The functions of the library for which it uses models of its own.
    models = library.MODELLED

    @abstractmethod
    def analyse(self, program: Program, task: CTask, context: Context) -> Claim:
        """Run the tool on `program`, which is the task's own or a probe. A probe is about its error function."""

    @abstractmethod
    def check_program(self, answer: str, reached: set[str], task: CTask, context: Context) -> None:
        """Raises `Undecided` if the program has what the tool is not trusted with. `answer` begins the reason."""

    @abstractmethod
    def uses(self, task: CTask, context: Context) -> calls.Uses: ...

    def verify(self, task: CTask, context: Context) -> Proof | Counterexample | Overruled:
        if hindrance := self.absence() or task.learnt.vacuity:
            raise hindrance
        if construct := self.absent_construct(task, context):
            proof = Proof(f"the program has no {construct}")
            return self._qualified(proof, task, context.within(context.whole))
        claim = self.analyse(task.program, task, context)
        context = context.within(context.whole)
        reached = {original_name(name) for name in claim.bodyless}
        if claim.method is not None:
            context.progress("checking its proof")
            return self.checked_proof(Proof(claim.method, invariants=claim.invariants), reached, task, context)
        context.progress("replaying its alarm")
        about = f" (it was about: {claim.about})" if claim.about else ""
        try:
            alarm = self.replay(claim, task, context)
        except Undecided as why:
            raise Undecided(why.reason, why.detail + about, why.advice) from None
        if not alarm.confirmed and claim.is_tentative:
            raise Undecided(Reason.INCONCLUSIVE, f"its alarm could not be confirmed{about}")
        if not alarm.confirmed:
            self.check_program("its unconfirmed alarm", reached, task, context)
            calls.check_alarm(reached, task.program)
        return alarm

    def absent_construct(self, task: CTask, context: Context) -> str | None:
        """What the property is about, if the program has none of it."""
        return absent_construct(task)

    def replay(self, claim: Claim, task: CTask, context: Context) -> Counterexample:
        """The alarm, confirmed or not. Raises `Undecided` if it is refuted."""
        from verijury.c.native.replay import confirmed_failure, replay

        if not claim.is_folded:
            return replay(task, claim.inputs, context)
        # No run computes the initial value of a static variable.
        return confirmed_failure(task, claim.inputs, context) or Counterexample(
            note="no run shows it, as the compiler computes it", fault="an overflow of constants"
        )

    def guard(self, reached: set[str], task: CTask, context: Context) -> list[str]:
        """What a proof assumes of the bodyless functions that it `reached`. Raises `Undecided` if it does not count."""
        self.check_program("its proof", reached, task, context)
        uses = self.uses(task, context)
        assumed = calls.check_proof(reached, task.program, uses, task.options.assume_harmless)
        if gap := next(find_gaps(task, reached, uses.addressed), None):
            raise Undecided(Reason.GUARD, f"its proof does not cover {task.program.describe(gap)}")
        self.double_check(task, context)
        return assumed

    def checked_proof(self, proof: Proof, reached: set[str], task: CTask, context: Context) -> Proof | Overruled:
        assumed = self.guard(reached, task, context)
        elementary = _is_elementary(task.program)
        assumed += [f"{self.name} is sound as it was set up"] * (not self.is_known)
        proof = proof._replace(assumptions=(*_assumptions(task, reached, self.models, elementary), *assumed))
        if not (elementary and self.is_known and task.property_name == UNREACH):
            from verijury.c.native.scrutiny import contradiction

            if failure := contradiction(task, context):
                return Overruled(proof, "search", failure)
        return self._qualified(proof, task, context)

    def _qualified(self, proof: Proof, task: CTask, context: Context) -> Proof:
        """With its bounds and warnings. Raises `Undecided` if it is vacuous."""

        def proves(probe: Program, brief: Context) -> bool:
            return self.analyse(probe, task, brief).method is not None

        if not task.checks.competition and library.ABORTING & task.program.externals:
            from verijury.c.verifiers.aborting import check_that_a_run_survives

            check_that_a_run_survives(task, proves, context)
        if library.ASSERTED in task.program.uses or library.ASSUMED in task.program.uses:
            from verijury.c.native.scrutiny import reached_marks
            from verijury.c.verifiers.vacuity import warnings_about

            proof = proof._replace(warnings=warnings_about(task, reached_marks(task, context), proves, context))
        return proof._replace(bounds=task.harness.bounds) if task.harness else proof

    def double_check(self, task: CTask, context: Context) -> None:
        """Whatever else this tool's proof needs. Raises `Undecided` if that does not hold."""


def asked(program: Program, task: CTask) -> str:
    """The property for which a prover is given this program."""
    return task.property_name if program is task.program else UNREACH


def _is_elementary(program: Program) -> bool:
    """Whether the program keeps to what every prover is known to model exactly. Prototypes do not count."""
    items = (item for item in program.live if item.body or not all(d.function for d in item.declarators))
    library_calls = program.externals - library.HALTING.keys() - {library.ASSUME, program.error_function}
    if any(not name.startswith(library.NONDET) for name in library_calls):
        return False
    return not any(_BEYOND_INTEGERS.search(program.code, *program.span(item)) for item in items)


def _assumptions(task: CTask, reached: set[str], models: frozenset[str], elementary: bool) -> list[str]:
    program = task.program
    called = {library.base_name(name) for name in program.externals}
    other = "other " * (task.property_name in (MEMORY, OVERFLOW, DIVISION, SHIFTS, DEFINED, RACES))
    assumed = [f"the data model is {task.compiler.data_model}", f"the program has no {other}undefined behaviour"]
    if task.property_name == MEMORY and (program.records or any(program.search(re.compile(r"\]\s*\[")))):
        assumed.append("a pointer into a struct or an array of arrays may be moved within the whole of it")
    if task.property_name == MEMORY and not task.checks.stack:
        assumed.append("the stack does not run out, and an array of variable length has a size above 0")
    if task.property_name == MEMORY and not task.checks.tracks and f"{library.FAILING}malloc" in called:
        assumed.append(f"a leak is no failure; --property {CLEANUP} looks for those")
    if called & library.ALLOCATING and task.checks.competition:
        assumed.append("allocation never returns a null pointer")
    if "pthread_create" in called:
        assumed.append("threads are sequentially consistent")
    if not elementary:
        assumed.append("no branch depends on the numeric value of an address, or on the sign of a NaN")
    if "volatile" in program.uses:
        assumed.append("nothing outside the program changes a volatile variable")
    if modelled := sorted((called & models) - reached):
        assumed.append(f"the verifier's models are right for {', '.join(modelled)}")
    if harmless := sorted(reached & library.HARMLESS):
        assumed.append(f"{', '.join(harmless)}: no effect on the program's memory")
    if program.error_function not in program.uses and task.property_name == UNREACH:
        assumed.append(f"only a call of {program.error_function} is a failure, and the program has none")
    return assumed
