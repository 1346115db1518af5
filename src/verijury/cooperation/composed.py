"""A composition as a verifier, for any language."""

import copy
from typing import Any

from verijury.compose.answer import Answer
from verijury.compose.artifacts import Program, Specification, Witness
from verijury.compose.ports import End, connect
from verijury.cooperation.judging import task_of
from verijury.cooperation.verifier import prepare
from verijury.core.actor import Actor, Artifacts, Context
from verijury.core.errors import CompositionError
from verijury.core.events import Observer
from verijury.core.evidence import Counterexample, Overruled, Proof
from verijury.core.options import BaseOptions
from verijury.core.outcome import Outcome
from verijury.core.task import Task
from verijury.core.verdict import Reason, Undecided, Verdict
from verijury.jury.exchange import Exchange
from verijury.jury.external import Reply
from verijury.jury.verifier import Verifier
from verijury.process.processors import some_processors
from verijury.registry.languages import DEFAULT, language_named
from verijury.tools.find import described_version

_GIVEN = {"program": Program, "spec": Specification}


class Composed(Verifier[Any]):
    """Its verdict stands on the evidence of the member that gave it. Without such evidence it is an external tool's."""

    def __init__(self, actor: Actor, name: str | None = None) -> None:
        _check_ports(actor)
        self.name = name or actor.name
        self.language = DEFAULT.name
        self._actor = actor

    @property
    def is_own(self) -> bool:
        """It may have users' functions among its parts. Each of its verifiers has a juror of its own."""
        return False

    def for_language(self, language: str) -> "Composed":
        bound = copy.copy(self)
        bound.language = language
        bound.properties = language_named(language).exchange().properties
        return bound

    def versions(self) -> list[str]:
        """Which verifiers it runs may depend on the task, so the versions of all count."""
        verifiers = language_named(self.language).verifiers
        return [described_version(verifier.tool) for verifier in verifiers if verifier.tool]

    def prepare(self, options: BaseOptions, observer: Observer) -> None:
        prepare(self._actor, language_named(self.language), options, observer)

    def verify(self, task: Task, context: Context) -> Proof | Counterexample | Overruled:
        exchange = language_named(task.language).exchange()
        program, specification, options = exchange.restate(task, context)
        cpus = context.cpus
        if not cpus and options.cores:
            cpus = some_processors(options.cores)
        inner = context._replace(cpus=cpus, common=context.workspace.under(options))
        outputs = self._actor.act({"program": program, "spec": specification}, inner)
        answer = self._decided(outputs)
        # An answer that came late in a turn is still checked.
        restated = task_of(program, specification, inner.within(context.whole))
        # The members' runs are on the restated task. They count only if that asks the same question.
        equivalent = restated if exchange.is_faithful(restated, task) else task
        members = Outcome(tuple(equivalent.runs))
        evidence = _backing(answer, members) or self._unbacked(answer, outputs, equivalent, task, exchange, context)
        return evidence if isinstance(evidence, Overruled) else members.against(evidence)

    def _decided(self, outputs: Artifacts) -> Answer:
        """Raises `Undecided` unless the verdict is true or false."""
        answer = outputs["verdict"]
        if not isinstance(answer, Answer):
            raise CompositionError(f"{self.name} gave 'verdict' as {type(answer).__name__}, but verify needs Answer")
        if answer.verdict in (Verdict.TRUE, Verdict.FALSE):
            return answer
        reason = answer.reason or Reason.INCONCLUSIVE
        detail = answer.detail or "it gave up"
        if answer.run:
            raise Undecided(reason, f"{answer.run.verifier}: {detail}", answer.run.advice)
        raise Undecided(reason, detail)

    def _unbacked(
        self,
        answer: Answer,
        outputs: Artifacts,
        equivalent: Task,
        task: Task,
        exchange: Exchange[Any],
        context: Context,
    ) -> Proof | Counterexample | Overruled:
        """The evidence for a verdict that no member gave about this task, such as a verdict from a function."""
        holds = answer.verdict is Verdict.TRUE
        other_task = None if answer.task in (equivalent, task) else answer.task
        if holds and other_task:
            exchange.check_stands_for(other_task, task)
        witness = outputs.get("witness")
        reply = Reply(holds, witness.content if isinstance(witness, Witness) else b"")
        evidence = exchange.checked(self.name, reply, task, context)
        if other_task and isinstance(evidence, Counterexample) and not evidence.confirmed:
            raise Undecided(Reason.GUARD, "its alarm is about another program or other terms, and was not confirmed")
        return evidence


def _check_ports(actor: Actor) -> None:
    for port, kind in actor.inputs.items():
        if port not in _GIVEN:
            raise CompositionError(f"{actor.name} needs {port!r}, but a verifier is given only 'program' and 'spec'")
        connect(port, End(_GIVEN[port], "verify"), End(kind, actor.name))
    if "verdict" not in actor.outputs:
        raise CompositionError(f"a verifier must give 'verdict', but {actor.name} gives {sorted(actor.outputs)}")
    connect("verdict", End(actor.outputs["verdict"], actor.name), End(Answer, "verify"))


def _backing(answer: Answer, members: Outcome) -> Proof | Counterexample | None:
    """The evidence of the member's run behind the answer. A function may have put another verdict on that run."""
    run = answer.run
    if run is None or run.verdict is not answer.verdict:
        return None
    # By identity, as a run on another task may be equal to a run on this task.
    if not any(run is member_run for member_run in members.runs):
        return None
    if run.proof:
        return run.proof._replace(method=f"{run.verifier}: {run.proof.method}")
    return run.counterexample
