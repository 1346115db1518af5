"""A verifier as an actor: its answer is measured and added to the outcome."""

from dataclasses import replace
from typing import Any

from verijury.core.actor import Actor, Artifacts, Context, Ports, metered
from verijury.core.events import Finished, Started
from verijury.core.evidence import Proof
from verijury.core.language import Task, Verifier
from verijury.core.outcome import Outcome, Run
from verijury.core.verdict import Reason, Undecided, Verdict

JURY_INPUTS: Ports = {"task": Task, "outcome": Outcome}
JURY_OUTPUTS: Ports = {"outcome": Outcome}


class Juror(Actor):
    """Whatever goes wrong in the verifier becomes an `unknown` run, so the rest of the jury goes on."""

    def __init__(self, verifier: Verifier[Any]) -> None:
        self.name, self.inputs, self.outputs = verifier.name, JURY_INPUTS, JURY_OUTPUTS
        self._verifier = verifier

    def act(self, artifacts: Artifacts, context: Context) -> Artifacts:
        stop = context.budget.stop()
        if stop and stop.reason is Reason.CANCELLED:
            return {"outcome": artifacts["outcome"]}
        own, checking = context.budget.part(), context.whole.part()
        context = context._replace(budget=own, whole=checking, actor=self.name)
        context.observer(Started(self.name))
        with metered(own):
            run = self._answer(artifacts["task"], context)
        run = replace(
            run,
            cpu_time=own.cpu_time + checking.cpu_time,
            wall_time=own.wall_time,
            memory=max(own.peak_memory, checking.peak_memory),
        )
        context.observer(Finished(run))
        return {"outcome": artifacts["outcome"] + Outcome((run,))}

    def _answer(self, task: Task, context: Context) -> Run:
        try:
            answer = self._verifier.verify(task, context)
            if isinstance(answer, Proof):
                return Run(self.name, Verdict.TRUE, proof=answer)
            return Run(self.name, Verdict.FALSE, counterexample=answer)
        except Undecided as why:
            return undecided_run(self.name, why)
        except Exception as error:
            return Run(self.name, Verdict.UNKNOWN, Reason.CRASH, f"fault in its adapter: {error!r}")


def undecided_run(verifier: str, why: Undecided) -> Run:
    return Run(verifier, Verdict.UNKNOWN, why.reason, why.detail, why.advice)
