"""C tasks and their evidence as the files that a composition's actors hand to each other."""

from dataclasses import replace

from verijury.c.evidence.invariant_set import write_invariants
from verijury.c.evidence.sequence import write_sequence
from verijury.c.external.prover import ExternalWitnesses, UnbackedAnswer
from verijury.c.properties import UNREACH
from verijury.c.task import CTask
from verijury.compose.artifacts import Program, Specification
from verijury.compose.goals import unreachable
from verijury.core.actor import Context
from verijury.core.evidence import Counterexample, Overruled, Proof
from verijury.core.outcome import Run
from verijury.core.task import Task
from verijury.core.verdict import Reason, Undecided
from verijury.jury.exchange import Exchange, Restated
from verijury.jury.external import Reply


class CExchange(Exchange[CTask]):
    properties = (UNREACH,)

    def restate(self, task: CTask, context: Context) -> Restated:
        if task.options.describes_a_project():
            raise Undecided(Reason.UNSUPPORTED, "a composition takes a whole program in one file, without flags", "")
        subject = task.subject
        if task.content is None:
            program = Program(subject.path, subject.data_model)
        else:
            program = Program(None, subject.data_model, content=task.content, name=subject.path.name)
        specification = Specification(content=unreachable(subject.error_function))
        stated = specification.file(context.workspace.scratch)
        return Restated(program, specification, replace(task.options, data_model=subject.data_model, property=stated))

    def is_faithful(self, restated: CTask, task: CTask) -> bool:
        """A property file asks for the competition's reading of the source, which may give another text."""
        return restated.subject == task.subject

    def check_stands_for(self, proved: Task, task: CTask) -> None:
        """A transformed program may stand for the task. The same program under other terms may not."""
        if not isinstance(proved, CTask):
            raise Undecided(Reason.GUARD, f"its proof is about a program in {proved.language}")
        other, asked = proved.subject, task.subject
        if other.data_model != asked.data_model:
            raise Undecided(Reason.GUARD, f"its proof is for {other.data_model}, but the task is {asked.data_model}")
        if other.raw == asked.raw and other.error_function != asked.error_function:
            raise Undecided(Reason.GUARD, f"its proof is about {other.error_function}, not {asked.error_function}")

    def checked(self, name: str, reply: Reply, task: CTask, context: Context) -> Proof | Counterexample | Overruled:
        return UnbackedAnswer(name, reply).verify(task, context)

    def witness(self, task: CTask, run: Run) -> bytes:
        """A confirmed failure and a proof by invariants have Verijury's own. Other answers have their tool's."""
        if run.counterexample and run.confirmed:
            return write_sequence(task.subject, run.counterexample)
        if run.proof and run.proof.invariants:
            return write_invariants(task.subject, run.proof.invariants)
        return task.state(ExternalWitnesses).by_verifier.get(run.verifier, b"")
