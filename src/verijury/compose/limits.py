"""Actors that are another actor with a budget or a start of its own. The trace shows the two as one."""

import math
import time
from collections.abc import Callable

from verijury.compose.ports import Composition
from verijury.core.actor import Actor, Artifacts, Context
from verijury.core.budget import Budget
from verijury.core.errors import CompositionError
from verijury.core.options import parse_size

#: Seconds between two looks at the budget, while a delayed actor waits.
_TICK = 0.005


class Named(Composition):
    """An actor under another name, or with None under its own."""

    def __init__(self, name: str | None, actor: Actor) -> None:
        super().__init__(type(self).__name__.lower(), [actor])
        self.name = name or actor.name
        self.inputs = actor.inputs
        self.outputs = actor.outputs
        self.passes = actor.passes

    def act(self, artifacts: Artifacts, context: Context) -> Artifacts:
        # Not by `perform`, which would give the actor a second step in the trace.
        (actor,) = self.parts
        return actor.act(artifacts, context)


class Rationed(Named):
    """An actor within a part of the budget, which `part` cuts when the actor's turn comes."""

    def __init__(self, actor: Actor, part: Callable[[Budget, Artifacts], Budget]) -> None:
        super().__init__(None, actor)
        self._part = part

    def act(self, artifacts: Artifacts, context: Context) -> Artifacts:
        return super().act(artifacts, context.within(self._part(context.budget, artifacts)))


class Limit(Rationed):
    """An actor with at most `seconds` of wall time, `cpu_seconds`, `memory`, and `share` of the time that is left."""

    def __init__(
        self,
        actor: Actor,
        seconds: float | None = None,
        *,
        share: float | None = None,
        cpu_seconds: float | None = None,
        memory: int | str | None = None,
    ) -> None:
        _check_limit("seconds", seconds)
        _check_limit("cpu_seconds", cpu_seconds)
        _check_limit("share", share, most=1)
        wall = math.inf if seconds is None else seconds
        cpu = math.inf if cpu_seconds is None else cpu_seconds
        size = math.inf if memory is None else parse_size(memory)

        def part(budget: Budget, artifacts: Artifacts) -> Budget:
            return Budget(wall, cpu, size, budget.part(share=share))

        super().__init__(actor, part)


def _check_limit(name: str, value: object, most: float = math.inf) -> None:
    if value is None or (isinstance(value, int | float) and 0 < value <= most):
        return
    bounds = "above 0" if most == math.inf else f"above 0 and at most {most}"
    raise CompositionError(f"{name} must be {bounds}, not {value!r}")


class Delay(Named):
    """An actor that starts after some seconds, or as soon as its budget ends."""

    def __init__(self, actor: Actor, seconds: float) -> None:
        super().__init__(None, actor)
        self._seconds = seconds

    def act(self, artifacts: Artifacts, context: Context) -> Artifacts:
        start = time.monotonic() + self._seconds
        while time.monotonic() < start and not context.budget.stop():
            time.sleep(_TICK)
        return super().act(artifacts, context)
