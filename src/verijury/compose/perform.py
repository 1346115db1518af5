"""Running one actor: its artifacts are checked, and its cost is measured and reported."""

import itertools
import time
from collections.abc import Mapping

from verijury.core.actor import Actor, Artifacts, Context, Ports
from verijury.core.errors import CompositionError
from verijury.core.events import Acted
from verijury.process.meter import metered

_steps = itertools.count(1)


def perform(actor: Actor, artifacts: Artifacts, context: Context) -> Artifacts:
    inputs = _declared(artifacts, actor.inputs, f"{actor.name} needs", "was given")
    own, checking = context.budget.part(), context.whole.part()
    step, started = next(_steps), time.monotonic()
    outputs: Artifacts = {}
    try:
        with metered(own):
            made = actor.act(artifacts, context._replace(budget=own, whole=checking, step=step))
        if not isinstance(made, Mapping):
            raise CompositionError(f"{actor.name} must return its outputs by name, not {type(made).__name__}")
        outputs = _declared(made, actor.outputs, f"{actor.name} promises", "gave")
        return outputs
    finally:
        cost = own.wall_time, own.cpu_time + checking.cpu_time, max(own.peak_memory, checking.peak_memory)
        context.observer(Acted(step, context.step, actor.name, started, *cost, inputs, outputs))


def _declared(artifacts: Artifacts, ports: Ports, claim: str, fact: str) -> Artifacts:
    for port, kind in ports.items():
        if port not in artifacts:
            raise CompositionError(f"{claim} {port!r}, but {fact} {', '.join(map(repr, artifacts)) or 'nothing'}")
        if not isinstance(artifacts[port], kind):
            raise CompositionError(f"{claim} {port!r} as {kind.__name__}, but {fact} {type(artifacts[port]).__name__}")
    return {port: artifacts[port] for port in ports}
