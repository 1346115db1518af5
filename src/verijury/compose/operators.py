"""The general operators. Each makes one actor of several, and knows nothing of verdicts."""

import math
import queue
import threading
import time
from collections.abc import Callable, Iterable
from collections.abc import Sequence as Listing

from verijury.core.actor import Actor, Artifacts, Context, Ports
from verijury.core.budget import Budget
from verijury.core.errors import CompositionError

Condition = Callable[[Artifacts], bool]


class Function(Actor):
    """A Python function as an actor."""

    def __init__(self, name: str, inputs: Ports, outputs: Ports, function: Callable[[Artifacts], Artifacts]) -> None:
        self.name, self.inputs, self.outputs = name, inputs, outputs
        self._function = function

    def act(self, artifacts: Artifacts, context: Context) -> Artifacts:
        return self._function(artifacts)


class Sequence(Actor):
    """One step after another. A step sees the composition's inputs and the previous step's outputs."""

    def __init__(self, *steps: Actor) -> None:
        self.name = _name("sequence", steps)
        self._steps = steps
        inputs: dict[str, type] = {}
        previous: Actor | None = None
        for step in steps:
            for port, kind in step.inputs.items():
                if previous is None or port not in previous.outputs:
                    inputs.setdefault(port, kind)
                elif not issubclass(previous.outputs[port], kind):
                    raise CompositionError(
                        f"{previous.name} gives {port!r} as {previous.outputs[port].__name__}, "
                        f"but {step.name} needs {kind.__name__}"
                    )
            previous = step
        self.inputs, self.outputs = inputs, steps[-1].outputs

    def act(self, artifacts: Artifacts, context: Context) -> Artifacts:
        outputs: Artifacts = {}
        for step in self._steps:
            outputs = step.act({**artifacts, **outputs}, context)
        return outputs


class Ite(Actor):
    """If the condition holds `then`, else `otherwise`. Without the latter, inputs are passed on."""

    def __init__(self, condition: Condition, then: Actor, otherwise: Actor | None = None) -> None:
        arms = [then, otherwise] if otherwise else [then]
        self.name = _name("ite", arms)
        self._condition, self._then, self._otherwise = condition, then, otherwise
        self.outputs = _same_outputs(arms)
        self.inputs = {**({} if otherwise else self.outputs), **_all_inputs(arms)}

    def act(self, artifacts: Artifacts, context: Context) -> Artifacts:
        arm = self._then if self._condition(artifacts) else self._otherwise
        return arm.act(artifacts, context) if arm else {port: artifacts[port] for port in self.outputs}


class Limit(Actor):
    """An actor within a part of the budget, which `part` cuts when the actor's turn comes."""

    def __init__(self, actor: Actor, part: Callable[[Budget, Artifacts], Budget]) -> None:
        self.name, self.inputs, self.outputs = actor.name, actor.inputs, actor.outputs
        self._actor, self._part = actor, part

    def act(self, artifacts: Artifacts, context: Context) -> Artifacts:
        return self._actor.act(artifacts, context.within(self._part(context.budget, artifacts)))


class Delay(Actor):
    """An actor that starts after some seconds, or as soon as its budget ends."""

    def __init__(self, actor: Actor, seconds: float) -> None:
        self.name, self.inputs, self.outputs = actor.name, actor.inputs, actor.outputs
        self._actor, self._seconds = actor, seconds

    def act(self, artifacts: Artifacts, context: Context) -> Artifacts:
        start = time.monotonic() + self._seconds
        while time.monotonic() < start and not context.budget.stop():
            time.sleep(0.005)
        return self._actor.act(artifacts, context)


class Portfolio(Actor):
    """All members at once, until one's outputs meet `success`. The others are then cancelled and awaited.

    The result is `join` of all members' outputs, where the one that succeeded or else ended last comes last.
    By default that one is the result. `patience` may say, of outputs that are no success, for how many more
    seconds the others may run.
    """

    def __init__(
        self,
        *members: Actor,
        success: Condition,
        join: Callable[[Listing[Artifacts]], Artifacts] = lambda results: results[-1],
        patience: Callable[[Artifacts, Budget], float] = lambda outputs, budget: math.inf,
    ) -> None:
        self.name = _name("portfolio", members)
        self.inputs, self.outputs = _all_inputs(members), _same_outputs(members)
        self._members, self._success, self._join, self._patience = members, success, join, patience

    def act(self, artifacts: Artifacts, context: Context) -> Artifacts:
        # Members check their answers under `whole`. A loser's check is left to end, as it may overrule the winner.
        inner = context._replace(budget=context.budget.part(), whole=context.whole.part())
        ended: queue.SimpleQueue[Artifacts | BaseException] = queue.SimpleQueue()

        def work(member: Actor) -> None:
            try:
                ended.put(member.act(artifacts, inner))
            except BaseException as error:
                ended.put(error)

        threads = [threading.Thread(target=work, args=(member,), daemon=True) for member in self._members]
        results: list[Artifacts] = []
        deadline = math.inf
        try:
            for thread in threads:
                thread.start()
            while len(results) < len(threads) and time.monotonic() < deadline:
                try:
                    results.append(_unwrap(ended.get(timeout=0.05)))
                except queue.Empty:
                    continue
                if self._success(results[-1]):
                    break
                deadline = min(deadline, time.monotonic() + self._patience(results[-1], context.budget))
            inner.budget.cancel()
            for thread in threads:
                thread.join()
        finally:
            inner.budget.cancel()
            inner.whole.cancel()
            for thread in threads:
                if thread.ident:
                    thread.join()
        late = [_unwrap(ended.get()) for _ in range(len(threads) - len(results))]
        return self._join(results[:-1] + late + results[-1:])


def _unwrap(result: Artifacts | BaseException) -> Artifacts:
    if isinstance(result, BaseException):
        raise result
    return result


def _name(operator: str, parts: Listing[Actor]) -> str:
    if not parts:
        raise CompositionError(f"a {operator} needs at least one actor")
    return f"{operator}({', '.join(part.name for part in parts)})"


def _all_inputs(parts: Iterable[Actor]) -> Ports:
    return {port: kind for part in parts for port, kind in part.inputs.items()}


def _same_outputs(parts: Listing[Actor]) -> Ports:
    for part in parts[1:]:
        if part.outputs != parts[0].outputs:
            raise CompositionError(
                f"{parts[0].name} gives {sorted(parts[0].outputs)} and {part.name} gives "
                f"{sorted(part.outputs)}, but they must give the same artifacts, of the same types"
            )
    return parts[0].outputs
