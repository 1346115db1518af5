"""Running one actor: its artifacts are checked, and its cost is measured and reported."""

import itertools
import time
from collections.abc import Mapping

from verijury.core.actor import Actor, Artifacts, Context, Ports
from verijury.core.errors import CompositionError
from verijury.core.events import Acted
from verijury.process.meter import metered

_step_numbers = itertools.count(1)


def perform(actor: Actor, artifacts: Artifacts, context: Context) -> Artifacts:
    """The outputs that the actor declares. The observer gets its step, even if it raises an exception."""
    inputs = _declared(artifacts, actor.inputs, f"{actor.name} needs", "was given")
    # Each is a part without a limit of its own, which only tells this actor's cost from that of its siblings.
    working = context.budget.part()
    checking = context.whole.part()
    step = next(_step_numbers)
    started = time.monotonic()
    outputs: Artifacts = {}
    try:
        with metered(working):
            returned = actor.act(artifacts, context._replace(budget=working, whole=checking, step=step))
        if not isinstance(returned, Mapping):
            raise CompositionError(f"{actor.name} must return its outputs by name, not {type(returned).__name__}")
        outputs = _declared(returned, actor.outputs, f"{actor.name} promises", "gave")
        return outputs
    finally:
        acted = Acted(
            step=step,
            parent=context.step,
            actor=actor.name,
            started=started,
            wall_time=working.wall_time,
            cpu_time=working.cpu_time + checking.cpu_time,
            memory=max(working.peak_memory, checking.peak_memory),
            inputs=inputs,
            outputs=outputs,
        )
        context.observer(acted)


def _declared(artifacts: Artifacts, ports: Ports, expects: str, got: str) -> Artifacts:
    """The artifacts of the ports. If one is missing or has another type, the error says "`expects` X, but `got` Y"."""
    for port, kind in ports.items():
        if port not in artifacts:
            raise CompositionError(f"{expects} {port!r}, but {got} {', '.join(map(repr, artifacts)) or 'nothing'}")
        if not isinstance(artifacts[port], kind):
            actual = type(artifacts[port]).__name__
            raise CompositionError(f"{expects} {port!r} as {kind.__name__}, but {got} {actual}")
    return {port: artifacts[port] for port in ports}
