"""The base class of the provers of C. No answer of a tool leaves here without its checks.

The native build is imported only when an answer needs it, as the proof of a simple program does not.
"""

from abc import abstractmethod
from typing import NamedTuple

from verijury.c.analysis import library
from verijury.c.analysis.program import Program
from verijury.c.core import core_of
from verijury.c.frontend.protocol import Core
from verijury.c.guards import calls
from verijury.c.guards.properties import absent_construct, find_gaps
from verijury.c.properties import UNREACH
from verijury.c.task import LANGUAGE, CTask
from verijury.c.verifiers.assumptions import assumptions_of, is_elementary
from verijury.c.verifiers.source import original_name
from verijury.core.actor import Context
from verijury.core.evidence import Counterexample, Input, Invariant, Overruled, Proof
from verijury.core.verdict import Reason, Undecided
from verijury.jury.verifier import Verifier


class Claim(NamedTuple):
    """What a tool says, before anything has checked it: a proof or an alarm."""

    #: How the tool proved the property. None for an alarm.
    method: str | None
    #: The functions without a body that the tool reached, under their names in its copy of the program.
    bodyless: frozenset[str]
    #: The inputs of the failing run.
    inputs: tuple[Input, ...] = ()
    #: An external tool's alarm comes with a witness in place of inputs.
    witness: bytes = b""
    #: The text whose lines the witness counts, if that is not the user's file.
    copy: str | None = None
    #: Whether the alarm counts only if a replay confirms it, as the tool's check is stricter than the property.
    needs_confirmation: bool = False
    #: Whether the alarm is an overflow among constants, which the compiler works out before any run.
    is_among_constants: bool = False
    #: The tool's own words for the check that failed.
    failed_check: str = ""
    invariants: tuple[Invariant, ...] = ()

    @property
    def is_proof(self) -> bool:
        return self.method is not None


class Prover(Verifier[CTask]):
    """A subclass runs a tool and says what the tool gets wrong. This class decides what the tool's claim is worth.

    `verify` calls the other methods in this order. Any of them may raise `Undecided`, which ends the turn.

    1. `absent_construct`. If the program has nothing that could violate the property, that is the proof, and only
       step 6 follows.
    2. `analyse`, on the task's own program.
    3. For an alarm: `replay`. If that leaves the alarm unconfirmed, `check_program` follows. Nothing else does.
    4. For a proof: `check_program`, then the guards that all provers share, then `double_check`.
    5. A short native search tries to contradict the proof. Only a built-in prover's proof of unreach-call on an
       elementary program is spared this.
    6. If the proof may be vacuous, `analyse` is called again on probes.

    A subclass may rely on these points:

    - The tool is installed, and the task's property is among its `properties`.
    - Step 2 is paid for by the turn. The later steps are paid for by the whole run, so that an answer which comes late
      in its turn is not lost.
    - Turns run in several threads, so what a subclass wants to remember belongs in `task.once` or `task.state`.

    A caller may rely on these points:

    - A proof has passed every guard, and lists what it assumes. A guard that a limit cuts short leaves no proof.
    - An alarm has been replayed, and the replay did not refute it.
    """

    language = LANGUAGE
    properties: tuple[str, ...] = (UNREACH,)
    #: Whether the guards were written for this tool and its flags.
    is_built_in = True
    #: The functions of the C library for which the tool uses models of its own.
    modelled_functions = library.MODELLED

    @abstractmethod
    def analyse(self, program: Program, task: CTask, context: Context) -> Claim:
        """Run the tool on `program`, and read its claim. Raises `Undecided` if it makes none.

        `program` is the task's own, or a *probe*: another program, of which the tool is asked whether it can call its
        error function. `property_of` gives the question in both cases.
        """

    @abstractmethod
    def check_program(self, answer: str, reached: set[str], task: CTask, context: Context) -> None:
        """Raises `Undecided` if the program has a construct that the tool is not trusted with.

        `answer` begins the reason, as "its proof" does. `reached` are the bodyless functions that the tool reached.
        """

    def double_check(self, task: CTask, context: Context) -> None:
        """Whatever else a proof by this tool needs. Raises `Undecided` if that does not hold."""

    def absent_construct(self, task: CTask, context: Context) -> str | None:
        """What the property is about, such as "division", if the program has none of it."""
        return absent_construct(task)

    def replay(self, claim: Claim, task: CTask, context: Context) -> Counterexample:
        """The alarm, confirmed or not. Raises `Undecided` if it is refuted."""
        from verijury.c.native.replay import confirmed_failure, replay

        if not claim.is_among_constants:
            return replay(task, claim.inputs, context)
        if failure := confirmed_failure(task, claim.inputs, context):
            return failure
        # No run computes the initial value of a static variable, so no run can refute this alarm.
        return Counterexample(note="no run shows it, as the compiler computes it", fault="an overflow of constants")

    def core(self, program: Program, task: CTask, context: Context) -> Core:
        """The program's core C, on which the guards are decided. Raises `Undecided` if it has none."""
        return core_of(program, task, context)

    def verify(self, task: CTask, context: Context) -> Proof | Counterexample | Overruled:
        if absence := self.absence():
            raise absence
        if task.learnt.vacuity:
            raise task.learnt.vacuity
        if limited := task.learnt.limited.get(task.property_name):
            raise limited
        whole_run = context.within(context.whole)
        if construct := self.absent_construct(task, context):
            proof = self._qualified(Proof(f"the program has no {construct}"), task, whole_run)
            # It holds for every length and state, but a stub may hide the construct.
            if not (task.harness and task.harness.stubs):
                task.learnt.accepted.append(proof)
            return proof
        claim = self.analyse(task.program, task, context)
        reached = {original_name(name) for name in claim.bodyless}
        if claim.method is None:
            context.progress("replaying its alarm")
            return self._checked_alarm(claim, reached, task, whole_run)
        context.progress("checking its proof")
        return self.checked_proof(Proof(claim.method, invariants=claim.invariants), reached, task, whole_run)

    def _checked_alarm(self, claim: Claim, reached: set[str], task: CTask, context: Context) -> Counterexample:
        """A confirmed alarm was seen to happen. Any other rests on the tool's reading, and so faces its guards."""
        about = f" (it was about: {claim.failed_check})" if claim.failed_check else ""
        try:
            alarm = self.replay(claim, task, context)
        except Undecided as undecided:
            raise Undecided(undecided.reason, undecided.detail + about, undecided.advice) from None
        if alarm.confirmed:
            return alarm
        if claim.needs_confirmation:
            raise Undecided(Reason.INCONCLUSIVE, f"its alarm could not be confirmed{about}")
        self.check_program("its unconfirmed alarm", reached, task, context)
        calls.check_alarm(reached, task.program)
        return alarm

    def checked_proof(self, proof: Proof, reached: set[str], task: CTask, context: Context) -> Proof | Overruled:
        """Steps 4 to 6. The proof comes back with its assumptions, bounds and warnings."""
        assumed_of_calls = self.guard(reached, task, context)
        elementary = is_elementary(task.program)
        assumptions = assumptions_of(task, reached, self.modelled_functions, is_elementary=elementary)
        assumptions += assumed_of_calls
        if not self.is_built_in:
            assumptions.append(f"{self.name} is sound as it was set up")
        proof = proof._replace(assumptions=tuple(assumptions))

        is_spared_the_search = elementary and self.is_built_in and task.property_name == UNREACH
        if not is_spared_the_search:
            from verijury.c.native.scrutiny import contradiction

            if failure := contradiction(task, context):
                return Overruled(proof, "search", failure)
        return self._qualified(proof, task, context)

    def guard(self, reached: set[str], task: CTask, context: Context) -> list[str]:
        """Step 4. Gives what the proof assumes of the bodyless functions that it `reached`."""
        self.check_program("its proof", reached, task, context)
        core = self.core(task.program, task, context)
        assumptions = calls.check_proof(reached, task.program, core, assume_harmless=task.options.assume_harmless)
        if gap := next(find_gaps(task, reached, set(core.addressed_functions)), None):
            raise Undecided(Reason.GUARD, f"its proof does not cover {task.program.describe(gap)}")
        self.double_check(task, context)
        return assumptions

    def _qualified(self, proof: Proof, task: CTask, context: Context) -> Proof:
        """Step 6. Gives the proof with its bounds and warnings, or raises `Undecided` if it is vacuous."""

        def proves(probe: Program, brief: Context) -> bool:
            return self.analyse(probe, task, brief).is_proof

        program = task.program
        # Under the competition's rules, a program that always aborts is correct.
        if not task.checks.competition and library.ABORTING & program.externals:
            from verijury.c.verifiers.vacuity import check_that_a_run_survives

            check_that_a_run_survives(task, proves, context)
        if library.ASSERTED in program.uses or library.ASSUMED in program.uses:
            from verijury.c.verifiers.vacuity import check_marks

            proof = proof._replace(warnings=check_marks(task, proves, context))
        if task.harness:
            proof = proof._replace(bounds=task.harness.bounds)
        return proof


def property_of(program: Program, task: CTask) -> str:
    """The property for which a prover is given this program. That of a probe is always unreach-call."""
    return task.property_name if program is task.program else UNREACH
