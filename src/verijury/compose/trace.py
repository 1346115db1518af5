"""The trace of a run: which actor ran when, on what, with what result and cost."""

import json
import os
import time
from collections.abc import Mapping
from pathlib import Path
from typing import Any, NamedTuple

from verijury.core.events import Acted, Event, Observer
from verijury.files.write import write_file

FORMAT = 1
STEP_LIMIT = 100_000
#: An artifact is described in at most so many characters.
_TEXT_LIMIT = 500
#: Times are rounded to so many decimals.
_DECIMALS = 4


class Step(NamedTuple):
    """One actor's turn. `parent` is the `id` of the step that ran it, and `start` counts from the trace's making."""

    id: int
    parent: int | None
    actor: str
    start: float
    wall_time: float
    cpu_time: float
    memory: int
    inputs: Mapping[str, str]
    outputs: Mapping[str, str]


class Trace:
    """An observer that records the steps."""

    def __init__(self) -> None:
        #: How many steps came after the limit.
        self.omitted = 0
        self._began = time.monotonic()
        self._steps: list[Step] = []
        self._parents: set[int | None] = set()

    def __call__(self, event: Event) -> None:
        if not isinstance(event, Acted):
            return
        # A step ends before its parent, which is kept even past the limit.
        if len(self._steps) >= STEP_LIMIT and event.step not in self._parents:
            self.omitted += 1
            return
        step = Step(
            id=event.step,
            parent=event.parent,
            actor=event.actor,
            start=round(event.started - self._began, _DECIMALS),
            wall_time=round(event.wall_time, _DECIMALS),
            cpu_time=round(event.cpu_time, _DECIMALS),
            memory=event.memory,
            inputs=_described(event.inputs),
            outputs=_described(event.outputs),
        )
        self._steps.append(step)
        self._parents.add(event.parent)

    def before(self, observer: Observer) -> Observer:
        """An observer that records here, and passes every event on."""

        def both(event: Event) -> None:
            self(event)
            observer(event)

        return both

    @property
    def steps(self) -> list[Step]:
        """In the order in which they began, numbered from 1."""
        steps = sorted(self._steps, key=lambda step: step.id)
        numbers: dict[int | None, int] = {step.id: number for number, step in enumerate(steps, 1)}
        return [step._replace(id=numbers[step.id], parent=numbers.get(step.parent)) for step in steps]

    def to_json(self) -> dict[str, Any]:
        return {"format": FORMAT, "omitted": self.omitted, "steps": [step._asdict() for step in self.steps]}

    def save(self, path: str | os.PathLike[str]) -> None:
        text = json.dumps(self.to_json(), indent=1) + "\n"
        write_file(Path(path), text.encode(), "a trace", lambda start: b'"omitted"' in start)


def _described(artifacts: Mapping[str, object]) -> dict[str, str]:
    return {name: str(artifact)[:_TEXT_LIMIT] for name, artifact in artifacts.items()}
