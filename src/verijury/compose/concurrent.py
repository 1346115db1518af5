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

#: Each member is a thread.
WIDTH_LIMIT = 256
#: Seconds between two looks at the deadline, while no member ends.
_TICK = 0.05


class Parallel(Composition):
    """All members at once, each to its end. The result has the outputs of all, whose names must differ."""

    def __init__(self, *members: Actor) -> None:
        super().__init__("parallel", members)
        _check_width(members)
        givers: dict[str, Actor] = {}
        for member in members:
            for port in member.outputs:
                if port in givers:
                    raise CompositionError(f"{givers[port].name} and {member.name} both give {port!r}; rename one")
                givers[port] = member
        self.inputs = all_inputs(ends(member, member.inputs) for member in members)
        self.outputs = {port: member.outputs[port] for port, member in givers.items()}
        self.passes = {output: port for member in members for output, port in member.passes.items()}

    def act(self, artifacts: Artifacts, context: Context) -> Artifacts:
        results = _together(self.parts, artifacts, context, grace=lambda outputs: math.inf)
        merged = {port: artifact for outputs in results for port, artifact in outputs.items()}
        # In the order of the members, and not in the order in which they ended.
        return {port: merged[port] for port in self.outputs}


class Portfolio(Composition):
    """All members at once, until one's outputs meet `success`. The others are then cancelled and awaited.

    `join` makes the result from the list of all members' outputs. The winner's come last in that list. If no member
    succeeds, the winner is the last that ended before the rest were cancelled. By default, its outputs are the result.

    `patience` is asked about outputs that are no success. It says for how many more seconds the others may run.

    With `jointly`, `success` and `patience` are asked about the `join` of all outputs so far.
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
        self._success = Condition.of(success)
        self._join = join
        self._patience = patience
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
        so_far: list[Artifacts] = []

        def grace(outputs: Artifacts) -> float:
            so_far.append(outputs)
            judged = self._join(so_far) if self._jointly else outputs
            if self._success({**artifacts, **judged}):
                return 0
            return self._patience(judged, context.budget)

        return self._join(_together(self.parts, artifacts, context, grace))


def _check_width(members: Sequence[Actor]) -> None:
    if len(members) > WIDTH_LIMIT:
        raise CompositionError(f"{len(members):,} actors at once are over the limit of {WIDTH_LIMIT}")


def _together(
    members: Sequence[Actor], artifacts: Artifacts, context: Context, grace: Callable[[Artifacts], float]
) -> list[Artifacts]:
    """Run the members in threads, and give the outputs of all. An exception in a member is raised here.

    Whenever a member ends, `grace` is given its outputs, and says for how many more seconds the others may run.
    The outputs that it was given last come last in the result, even after those of the members that were cancelled.
    """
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
                results.append(_unwrap(ended.get(timeout=_TICK)))
            except queue.Empty:
                continue
            deadline = min(deadline, time.monotonic() + grace(results[-1]))
        inner.budget.cancel()
        for thread in threads:
            thread.join()
    finally:
        # After an exception or an interrupt no result is wanted, so the checks are cancelled too.
        inner.budget.cancel()
        inner.whole.cancel()
        for thread in threads:
            has_started = thread.ident is not None
            if has_started:
                thread.join()
    cancelled = [_unwrap(ended.get()) for _ in range(len(threads) - len(results))]
    *earlier, winner = results
    return [*earlier, *cancelled, winner]


def _unwrap(result: Artifacts | BaseException) -> Artifacts:
    if isinstance(result, BaseException):
        raise result
    return result
