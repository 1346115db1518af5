"""A verifier as an actor: its answer is measured and added to the outcome."""

import traceback
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from typing import Any

from verijury.core.actor import Actor, Artifacts, Context, Ports
from verijury.core.errors import VerijuryError
from verijury.core.events import Answered, Finished, Started
from verijury.core.evidence import Counterexample, Overruled, Proof
from verijury.core.faults import InternalFault, internal_fault
from verijury.core.outcome import JointOutcome, Outcome, Run
from verijury.core.task import JointTask, Task
from verijury.core.verdict import GaveUp, Reason, Undecided, Verdict
from verijury.jury.verifier import Finding, JointVerifier, Verifier
from verijury.process.meter import interruptible, metered

JURY_INPUTS: Ports = {"task": Task, "outcome": Outcome}
JURY_OUTPUTS: Ports = {"outcome": Outcome}


class Juror(Actor):
    """Whatever goes wrong in the verifier becomes an `unknown` run, so the rest of the jury goes on.

    Of several properties it is asked those that are not settled, or all if it is `thorough`. They share its cost.
    """

    def __init__(self, verifier: Verifier[Any], thorough: bool = False) -> None:
        self.name = verifier.name
        self.inputs = JURY_INPUTS
        self.outputs = JURY_OUTPUTS
        self._verifier = verifier
        self._thorough = thorough

    def act(self, artifacts: Artifacts, context: Context) -> Artifacts:
        task, outcome = artifacts["task"], artifacts["outcome"]
        if context.budget.stop():
            return {"outcome": outcome}
        working, checking = context.budget.part(), context.whole.part()
        phases: dict[str, float] = {}
        context = context._replace(budget=working, whole=checking, actor=self.name, phases=phases)
        context.observer(Started(self.name))
        findings: dict[str | None, Finding] = {}
        with metered(working):
            if isinstance(outcome, JointOutcome):
                findings.update(self._findings(task, outcome, context).items())
            else:
                findings[None] = self._finding(task, context)
        runs, overruling = [], []
        for name, finding in findings.items():
            if isinstance(finding, Overruled):
                overruling.append(Run.of(finding.by, finding.counterexample, name))
                finding = finding.proof
            run = replace(
                Run.of(self.name, finding, name),
                cpu_time=(working.cpu_time + checking.cpu_time) / len(findings),
                wall_time=working.wall_time / len(findings),
                memory=max(working.peak_memory, checking.peak_memory),
                phases=phases,
            )
            runs.append(run)
        runs += overruling
        for run in runs:
            context.observer(Finished(run))
        if isinstance(outcome, JointOutcome):
            context.observer(Answered(self.name, tuple(runs)))
        return {"outcome": outcome + Outcome(tuple(runs))}

    def _finding(self, task: Task, context: Context) -> Finding:
        def weighed() -> Finding:
            finding = _checked(self._verifier.verify(task, context))
            return finding if isinstance(finding, Undecided) else task.weighed(finding)

        return self._guarded(weighed, context)

    def _findings(self, task: JointTask, outcome: JointOutcome, context: Context) -> dict[str, Finding]:
        parts = outcome.parts
        if self._thorough:
            names, proved = list(parts), []
        else:
            names = [name for name, part in parts.items() if not part.settled]
            proved = [name for name, part in parts.items() if part.verdict is Verdict.TRUE]
        found: dict[str, Finding] = {}

        def collect() -> Undecided:
            for name, finding in self._each(task, names, proved, context):
                if context.budget.abandoned:
                    break
                found[name] = _checked(finding)
            return Undecided(Reason.TIMEOUT, "out of time")

        on_the_rest = self._guarded(collect, context)
        return {name: found.get(name, on_the_rest) for name in names}

    def _each(
        self, task: JointTask, names: Sequence[str], proved: Sequence[str], context: Context
    ) -> Iterator[tuple[str, Finding]]:
        if isinstance(self._verifier, JointVerifier):
            yield from self._verifier.verify_all(task, names, proved, context)
            return
        for index, name in enumerate(names):
            context.budget.check()
            equal_share = context.budget.part(share=1 / (len(names) - index))
            yield name, self._finding(task.about(name), context.within(equal_share))

    def _guarded(self, work: Callable[[], object], context: Context) -> Finding:
        """What `work` finds, or the reason that its exception stands for."""
        try:
            with interruptible(context.budget):
                return _checked(work())
        except Undecided as undecided:
            return undecided
        except GaveUp as gave_up:
            return Undecided(Reason.INCONCLUSIVE, str(gave_up) or "it gave up")
        except RecursionError:
            return Undecided(Reason.UNSUPPORTED, "the program is nested too deeply for it")
        except MemoryError:
            return Undecided(Reason.OUT_OF_MEMORY, "it ran out of memory")
        except (VerijuryError, OSError) as error:
            # A bad file of the user's, or a machine whose disk is full.
            return Undecided(Reason.CRASH, str(error))
        except InternalFault:
            raise
        except (Exception, SystemExit) as error:
            if self._verifier.is_own:
                return internal_fault(traceback.format_exc(), context)
            place = traceback.extract_tb(error.__traceback__)[-1]
            return Undecided(Reason.CRASH, f"fault in its adapter: {error!r}, at {place.filename}:{place.lineno}")


def _checked(finding: object) -> Finding:
    """A plug-in may answer anything."""
    if isinstance(finding, Proof | Counterexample | Overruled | Undecided):
        return finding
    return Undecided(Reason.CRASH, f"fault in its adapter: it answered {finding!r}")
