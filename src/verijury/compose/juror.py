"""A verifier as an actor: its answer is measured and added to the outcome."""

from dataclasses import replace
from typing import Any, cast

from verijury.core.actor import Actor, Artifacts, Context, Ports
from verijury.core.errors import VerijuryError
from verijury.core.events import Answered, Finished, Started
from verijury.core.evidence import Counterexample, Overruled, Proof
from verijury.core.language import Finding, JointVerifier, Task, Verifier
from verijury.core.outcome import JointOutcome, Outcome, Run
from verijury.core.verdict import Reason, Undecided, Verdict
from verijury.process.meter import interruptible, metered

JURY_INPUTS: Ports = {"task": Task, "outcome": Outcome}
JURY_OUTPUTS: Ports = {"outcome": Outcome}


class Juror(Actor):
    """Whatever goes wrong in the verifier becomes an `unknown` run, so the rest of the jury goes on.

    Of several properties it is asked those that are not settled, or all if it is `thorough`. They share its cost.
    """

    def __init__(self, verifier: Verifier[Any], thorough: bool = False) -> None:
        self.name, self.inputs, self.outputs = verifier.name, JURY_INPUTS, JURY_OUTPUTS
        self._verifier, self._thorough = verifier, thorough

    def act(self, artifacts: Artifacts, context: Context) -> Artifacts:
        task, outcome = artifacts["task"], artifacts["outcome"]
        if context.budget.stop():
            return {"outcome": outcome}
        own, checking = context.budget.part(), context.whole.part()
        context = context._replace(budget=own, whole=checking, actor=self.name, phases=(phases := dict[str, float]()))
        context.observer(Started(self.name))
        is_joint = isinstance(outcome, JointOutcome)
        with metered(own):
            runs = self._answers(task, outcome, context) if is_joint else self._answer(task, context)
        count, memory = len(runs) if is_joint else 1, max(own.peak_memory, checking.peak_memory)
        cpu, wall = (own.cpu_time + checking.cpu_time) / count, own.wall_time / count
        runs[:count] = (
            replace(run, cpu_time=cpu, wall_time=wall, memory=memory, phases=phases) for run in runs[:count]
        )
        for one in runs:
            context.observer(Finished(one))
        if is_joint:
            context.observer(Answered(self.name, tuple(runs)))
        return {"outcome": outcome + Outcome(tuple(runs))}

    def _answer(self, task: Task, context: Context) -> list[Run]:
        """The verifier's own run, which bears the cost, and that of a verifier that overruled it."""
        try:
            with interruptible(context.budget):
                answer = self._verifier.verify(task, context)
        except (Exception, SystemExit) as error:
            return [self._run(_as_undecided(error))]
        if isinstance(answer, Overruled):
            return [self._run(answer.proof), Run(answer.by, Verdict.FALSE, counterexample=answer.counterexample)]
        return [self._run(answer)]

    def _answers(self, task: Task, outcome: JointOutcome, context: Context) -> list[Run]:
        parts = outcome.parts
        names = [name for name, part in parts.items() if self._thorough or not part.settled]
        proved = [name for name, part in parts.items() if part.verdict is Verdict.TRUE and not self._thorough]
        found: dict[str, Finding] = {}
        rest = Undecided(Reason.TIMEOUT, "out of time")
        try:
            with interruptible(context.budget):
                for name, finding in cast(JointVerifier[Any], self._verifier).verify_all(task, names, proved, context):
                    if context.budget.abandoned:
                        break
                    found[name] = finding
        except (Exception, SystemExit) as error:
            rest = _as_undecided(error)
        return [replace(self._run(found.get(name, rest)), property_name=name) for name in names]

    def _run(self, answer: object) -> Run:
        if isinstance(answer, Undecided):
            return undecided_run(self.name, answer)
        if isinstance(answer, Proof):
            return Run(self.name, Verdict.TRUE, proof=answer)
        if isinstance(answer, Counterexample):
            return Run(self.name, Verdict.FALSE, counterexample=answer)
        return Run(self.name, Verdict.UNKNOWN, Reason.CRASH, f"fault in its adapter: it answered {answer!r}")


def _as_undecided(error: BaseException) -> Undecided:
    if isinstance(error, Undecided):
        return error
    return Undecided(
        Reason.CRASH, str(error) if isinstance(error, VerijuryError) else f"fault in its adapter: {error!r}"
    )


def undecided_run(verifier: str, why: Undecided) -> Run:
    return Run(verifier, Verdict.UNKNOWN, why.reason, why.detail, why.advice)
