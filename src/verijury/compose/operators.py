"""The operators that run one actor at a time."""

from collections.abc import Callable, Mapping

from verijury.compose.answer import Answer
from verijury.compose.conditions import Condition, Test
from verijury.compose.perform import perform
from verijury.compose.ports import Composition, End, all_inputs, connect, demand, ends, kinds, same_outputs
from verijury.core.actor import Actor, Artifacts, Context, Ports
from verijury.core.errors import CompositionError
from verijury.core.verdict import Reason, Undecided, Verdict


class Function(Actor):
    """A Python function as an actor. It gets its inputs by name, and returns its outputs by name."""

    def __init__(self, name: str, inputs: Ports, outputs: Ports, function: Callable[[Artifacts], Artifacts]) -> None:
        for port, kind in (*inputs.items(), *outputs.items()):
            if not isinstance(kind, type):
                raise CompositionError(f"{name} must give a class as the type of {port!r}, not {kind!r}")
        self.name = name
        self.inputs = dict(inputs)
        self.outputs = dict(outputs)
        self._function = function

    def act(self, artifacts: Artifacts, context: Context) -> Artifacts:
        return self._function({port: artifacts[port] for port in self.inputs})


class Sequence(Composition):
    """One step after another. A step sees the composition's inputs and the previous step's outputs."""

    def __init__(self, *steps: Actor) -> None:
        super().__init__("sequence", steps)
        inputs: dict[str, End] = {}
        # The outputs of the previous step, and for each that is an input of the sequence unchanged, that input's name.
        given: dict[str, End] = {}
        origins: dict[str, str] = {}
        for step in steps:
            sources = _sources(step, given, origins)
            for port, needed in ends(step, step.inputs).items():
                if port in given:
                    connect(port, given[port], needed)
                if port in sources:
                    demand(inputs, sources[port], needed)
            origins = {output: sources[port] for output, port in step.passes.items() if port in sources}
            given = _outputs_after(step, given)
        self.inputs = kinds(inputs)
        self.outputs = kinds(given)
        self.passes = origins

    def act(self, artifacts: Artifacts, context: Context) -> Artifacts:
        outputs: Artifacts = {}
        for step in self.parts:
            outputs = perform(step, {**artifacts, **outputs}, context)
        return outputs


def _sources(step: Actor, given: Mapping[str, End], origins: Mapping[str, str]) -> dict[str, str]:
    """For each artifact that a step gets from the inputs of its sequence, the name of that input.

    It gets one directly if the previous step gives nothing of that name, or else if that step has only passed it on.
    """
    direct = {port: port for port in (*step.inputs, *step.passes.values()) if port not in given}
    return {**direct, **origins}


def _outputs_after(step: Actor, given: Mapping[str, End]) -> dict[str, End]:
    """What a step only passes on keeps its type, and the name of the actor that made it."""
    outputs = ends(step, step.outputs)
    for output, port in step.passes.items():
        if port in given and given[port].kind is not object:
            outputs[output] = given[port]
    return outputs


class Ite(Composition):
    """If the condition holds `then`, else `otherwise`. Without `otherwise`, inputs are passed on as the outputs."""

    def __init__(self, condition: Test, then: Actor, otherwise: Actor | None = None) -> None:
        super().__init__("ite", [then] if otherwise is None else [then, otherwise])
        self._condition = Condition.of(condition)
        self._then = then
        self._otherwise = otherwise
        self.outputs = same_outputs(self.parts)
        needs = [ends(arm, arm.inputs) for arm in self.parts]
        if otherwise is None:
            needs.append(ends(then, self.outputs))
        self.inputs = all_inputs([*needs, self._condition.ends()])

    def act(self, artifacts: Artifacts, context: Context) -> Artifacts:
        if self._condition(artifacts):
            return perform(self._then, artifacts, context)
        if self._otherwise is not None:
            return perform(self._otherwise, artifacts, context)
        return {port: artifacts[port] for port in self.outputs}


class Repeat(Composition):
    """An actor again and again, on its own outputs, until the condition holds of its inputs and outputs.

    If the budget or the `rounds` end first, the last outputs are the result, but no verdict among them stands
    unless it is a confirmed failure.
    """

    def __init__(self, until: Test, actor: Actor, rounds: int | None = None) -> None:
        super().__init__("repeat", [actor])
        if rounds is not None and not (isinstance(rounds, int) and rounds > 0):
            raise CompositionError(f"rounds must be a whole number above 0, not {rounds!r}")
        self._until = Condition.of(until)
        self._rounds = rounds
        given = ends(actor, actor.outputs)
        actor_needs = ends(actor, actor.inputs)
        condition_needs = self._until.ends()
        if given.keys().isdisjoint(actor_needs):
            raise CompositionError(
                f"{actor.name} gives {sorted(actor.outputs)} and needs {sorted(actor.inputs)}, "
                "so repeat has nothing to feed back"
            )
        for port, needed in (*actor_needs.items(), *condition_needs.items()):
            if port in given:
                connect(port, given[port], needed)
        # The condition is tested after a round, so it needs no input for what the actor gives.
        not_given = {port: needed for port, needed in condition_needs.items() if port not in given}
        self.inputs = all_inputs([actor_needs, not_given])
        self.outputs = actor.outputs

    def act(self, artifacts: Artifacts, context: Context) -> Artifacts:
        (actor,) = self.parts
        rounds = 0
        while True:
            outputs = perform(actor, artifacts, context)
            rounds += 1
            artifacts = {**artifacts, **outputs}
            if self._until(artifacts):
                return outputs
            if stop := context.budget.stop():
                return unfinished(outputs, stop)
            if rounds == self._rounds:
                detail = f"the condition did not hold after {rounds:,} rounds"
                return unfinished(outputs, Undecided(Reason.INCONCLUSIVE, detail))


def unfinished(outputs: Artifacts, stop: Undecided) -> Artifacts:
    """The outputs of a loop that was cut short.

    A verdict from an intermediate round may rest on a bound or an abstraction that a later round would have changed.
    So it becomes unknown, unless it is a confirmed failure.
    """
    result = dict(outputs)
    for port, artifact in outputs.items():
        if isinstance(artifact, Answer) and artifact.verdict is not Verdict.UNKNOWN and not artifact.confirmed:
            result[port] = Answer.undecided(stop)
    return result
