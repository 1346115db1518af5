"""The operators that run actors at the same time. No thread of theirs outlives them."""

import math
import queue
import threading
import time
from collections.abc import Callable, Sequence

from verijury.compose.conditions import DECIDED, Condition, Test
from verijury.compose.perform import perform
from verijury.compose.ports import Composition, all_inputs, connect, ends, same_outputs
from verijury.core.actor import Actor, Artifacts, Context
from verijury.core.budget import Budget
from verijury.core.errors import CompositionError

WIDTH_LIMIT = 256


class Parallel(Composition):
    """All members at once, each to its end. The result has the outputs of all, whose names must differ."""

    def __init__(self, *members: Actor) -> None:
        super().__init__("parallel", members)
        _check_width(members)
        givers: dict[str, Actor] = {}
        for member, port in ((one, port) for one in members for port in one.outputs):
            if port in givers:
                raise CompositionError(f"{givers[port].name} and {member.name} both give {port!r}; rename one")
            givers[port] = member
        self.inputs = all_inputs(ends(member, member.inputs) for member in members)
        self.outputs = {port: member.outputs[port] for port, member in givers.items()}
        self.passes = {out: port for member in members for out, port in member.passes.items()}

    def act(self, artifacts: Artifacts, context: Context) -> Artifacts:
        results = _together(self.parts, artifacts, context, lambda outputs: math.inf)
        made = {port: artifact for outputs in results for port, artifact in outputs.items()}
        return {port: made[port] for port in self.outputs}


class Portfolio(Composition):
    """All members at once, until one's outputs meet `success`. The others are then cancelled and awaited.

    The result is `join` of all members' outputs, where the one that succeeded or else ended last comes last.
    By default that one is the result. `patience` may say, of outputs that are no success, for how many more
    seconds the others may run. With `jointly`, it is the `join` of all outputs so far that must meet `success`.
    """

    def __init__(
        self,
        *members: Actor,
        success: Test = DECIDED,
        join: Callable[[Sequence[Artifacts]], Artifacts] = lambda results: results[-1],
        patience: Callable[[Artifacts, Budget], float] = lambda outputs, budget: math.inf,
        jointly: bool = False,
    ) -> None:
        super().__init__("portfolio", members)
        _check_width(members)
        self._success, self._join, self._patience = Condition.of(success), join, patience
        self._jointly = jointly
        self.inputs = all_inputs(ends(member, member.inputs) for member in members)
        self.outputs = same_outputs(members)
        for port, needed in self._success.ends("the success condition").items():
            if port in self.outputs:
                connect(port, ends(members[0], self.outputs)[port], needed)
            elif port not in self.inputs:
                raise CompositionError(
                    f"the success condition needs {port!r}, but {members[0].name} gives {sorted(self.outputs)}"
                )

    def act(self, artifacts: Artifacts, context: Context) -> Artifacts:
        seen: list[Artifacts] = []

        def grace(outputs: Artifacts) -> float:
            seen.append(outputs)
            outputs = self._join(seen) if self._jointly else outputs
            return 0 if self._success({**artifacts, **outputs}) else self._patience(outputs, context.budget)

        return self._join(_together(self.parts, artifacts, context, grace))


def _check_width(members: Sequence[Actor]) -> None:
    if len(members) > WIDTH_LIMIT:
        raise CompositionError(f"{len(members):,} actors at once are over the limit of {WIDTH_LIMIT}")


def _together(
    members: Sequence[Actor], artifacts: Artifacts, context: Context, grace: Callable[[Artifacts], float]
) -> list[Artifacts]:
    """Every member's outputs. After each, `grace` says how long the rest may run; the last one asked comes last."""
    # Members check their answers under `whole`. A loser's check is left to end, as it may overrule the winner.
    inner = context._replace(budget=context.budget.part(), whole=context.whole.part())
    ended: queue.SimpleQueue[Artifacts | BaseException] = queue.SimpleQueue()

    def work(member: Actor) -> None:
        try:
            ended.put(perform(member, artifacts, inner))
        except BaseException as error:
            ended.put(error)

    threads = [threading.Thread(target=work, args=(member,), daemon=True) for member in members]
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
            deadline = min(deadline, time.monotonic() + grace(results[-1]))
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
    return results[:-1] + late + results[-1:]


def _unwrap(result: Artifacts | BaseException) -> Artifacts:
    if isinstance(result, BaseException):
        raise result
    return result
