"""What the external C verifiers share: no answer of theirs leaves here without its guards."""

import re
from abc import abstractmethod
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from verijury.c.analysis import library
from verijury.c.analysis.program import Program
from verijury.c.guards import calls, layout
from verijury.c.guards.constructs import Finding, find_constructs
from verijury.c.task import CTask
from verijury.c.verifiers.source import INPUT, original_name
from verijury.core.actor import Context
from verijury.core.evidence import Counterexample, Input, Proof
from verijury.core.language import Verifier
from verijury.core.verdict import Reason, Undecided
from verijury.process.pool import scratch_folder
from verijury.process.run import Command, Exit, run
from verijury.tools.catalogue import CATALOGUE, require
from verijury.tools.status import examine

_OUT_OF_MEMORY = re.compile(r"std::bad_alloc|[Oo]ut[ _]of[ _]memory|Cannot allocate memory")
_TRACED_INPUT = re.compile(rf"^\s+(?:\d+: )?{INPUT}(\d+) ?= ?(\S+)(?:.* \(([01 ]+)\))?", re.MULTILINE)
# Provers recurse on long chains of statements.
_STACK_BYTES = 512 << 20


class Claim(NamedTuple):
    """A tool's own answer: a proof by `method`, or else an alarm with `inputs`.

    `bodyless` are the functions without a body that it met, under the names of its copy of the program.
    """

    method: str | None
    bodyless: frozenset[str]
    inputs: tuple[Input, ...] = ()


class Prover(Verifier[CTask]):
    @abstractmethod
    def analyse(self, program: Program, task: CTask, context: Context) -> Claim:
        """Run the tool on `program`, which is the task's own or a probe."""

    def verify(self, task: CTask, context: Context) -> Proof | Counterexample:
        require(self.tool)
        claim = self.analyse(task.program, task, context)
        context = context.within(context.whole)
        reached = {original_name(name) for name in claim.bodyless}
        if claim.method is not None:
            context.progress("checking its proof")
            assumed = calls.check_proof(reached, task.effects(context.budget), task.options.assume_harmless)
            self._check_program(task, context, "its proof")
            return Proof(claim.method, (*_assumptions(task, reached), *assumed))
        from verijury.c.native.replay import replay

        context.progress("replaying its alarm")
        alarm = replay(task, claim.inputs, context)
        if not alarm.confirmed:
            calls.check_alarm(reached)
            self._check_program(task, context, "its unconfirmed alarm")
        return alarm

    def limits(self, task: CTask, context: Context) -> Finding | None:
        """The first thing in the program that this prover cannot be trusted with."""
        effects = task.effects(context.budget)
        return task.shared("constructs", context.budget, lambda: next(find_constructs(task.program, effects), None))

    def _check_program(self, task: CTask, context: Context, answer: str) -> None:
        if finding := self.limits(task, context):
            raise Undecided(Reason.GUARD, f"{answer} does not cover {describe(task, finding)}")
        if layout.is_in_doubt(task):
            try:
                agrees = self.analyse(layout.probe(task, context), task, context).method is not None
            except Undecided as why:
                if why.reason in (Reason.TIMEOUT, Reason.CANCELLED, Reason.OUT_OF_MEMORY):
                    raise
                raise Undecided(Reason.GUARD, f"{answer} may rest on a struct layout: {why.detail}") from None
            if not agrees:
                raise Undecided(Reason.GUARD, f"{answer} rests on a struct layout that differs from GCC's")

    def execute(
        self,
        arguments: Sequence[str],
        files: Mapping[str, bytes],
        task: CTask,
        context: Context,
        environment: Mapping[str, str] | None = None,
    ) -> Exit:
        program = require(self.tool)
        with scratch_folder(task.scratch) as folder:
            variables = {**program.environment, **(environment or {})}
            return run(Command([*program.argv, *arguments], folder, variables, files, _STACK_BYTES), context)

    def failure(self, result: Exit, rejection: re.Match[str] | None) -> Undecided:
        """Why the tool gave no answer. `rejection` has its complaint about the program, if any, as group 1."""
        if _OUT_OF_MEMORY.search(result.text[-2000:]):
            return Undecided(Reason.OUT_OF_MEMORY, "it ran out of memory")
        status = examine(CATALOGUE[self.tool], require(self.tool))
        if status.problem:
            return Undecided(Reason.CRASH, f"{self.tool} is broken: {status.problem}", status.advice)
        if rejection and result.code > 0:
            cause = re.sub(r"__vj_[fxh]_", "", " ".join(rejection[1].split()))
            return Undecided(Reason.UNSUPPORTED, f"it rejects the program: {cause[:160]}")
        last = " ".join(result.text.split())[-120:]
        return Undecided(Reason.CRASH, f"it ended without an answer ({result.status})" + (last and f": {last}"))


def describe(task: CTask, finding: Finding) -> str:
    place = task.program.location(finding[0])
    return f"{finding[1]} ({place.file}:{place.line})"


def traced_inputs(trace: str) -> tuple[Input, ...]:
    """The inputs in a trace of CBMC or ESBMC. The bits are read, as decimals are rounded."""
    inputs = []
    for site, value, bits in _TRACED_INPUT.findall(trace):
        number = int(bits.replace(" ", ""), 2) if bits.strip() else int(value in ("1", "TRUE", "true"))
        inputs.append(Input(int(site), number % 2**128, value))
    return tuple(inputs)


def _assumptions(task: CTask, reached: set[str]) -> list[str]:
    program = task.program
    called = {library.base_name(name) for name in program.externals}
    assumed = [f"the data model is {task.compiler.data_model}", "the program has no undefined behaviour"]
    if called & library.ALLOCATING:
        assumed.append("allocation never fails")
    if "pthread_create" in called:
        assumed.append("threads are sequentially consistent")
    if "volatile" in program.uses:
        assumed.append("nothing outside the program changes a volatile variable")
    if modelled := sorted((called & library.MODELLED) - reached):
        assumed.append(f"the verifier's models are right for {', '.join(modelled)}")
    if harmless := sorted(reached & library.HARMLESS):
        assumed.append(f"{', '.join(harmless)}: no effect on the program's memory")
    if program.error_function not in program.uses:
        assumed.append(f"only a call of {program.error_function} is a failure, and the program has none")
    return assumed
