"""An actor turns named artifacts into named artifacts within a budget."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from typing import Any, NamedTuple

from verijury.core.budget import Budget
from verijury.core.errors import UsageError
from verijury.core.events import Observer, Progress, ignore
from verijury.core.options import BaseOptions
from verijury.core.workspace import Workspace

Artifacts = Mapping[str, Any]
Ports = Mapping[str, type]


class Context(NamedTuple):
    """An actor's surroundings."""

    #: The actor's own budget.
    budget: Budget
    #: The budget of the whole composition. It pays for checking an answer that came late in a slice.
    whole: Budget
    observer: Observer = ignore
    #: The name under which the actor's events are reported.
    actor: str = "verijury"
    #: If set, the only processors that the actor's processes may use.
    cpus: frozenset[int] | None = None
    #: The number that the actor has in the trace.
    step: int | None = None
    #: The `workspace`, or None outside a run.
    common: Workspace | None = None
    #: The wall time of each phase of a verifier that tells them apart.
    phases: dict[str, float] | None = None

    @staticmethod
    def of(budget: Budget, observer: Observer = ignore, workspace: Workspace | None = None) -> "Context":
        return Context(budget=budget, whole=budget, observer=observer, common=workspace)

    @property
    def workspace(self) -> Workspace:
        if self.common is None:
            raise UsageError("this actor must be run by `execute` or `verify`")
        return self.common

    def within(self, budget: Budget) -> "Context":
        return self._replace(budget=budget)

    def spent(self, phase: str, seconds: float) -> None:
        if self.phases is not None:
            self.phases[phase] = self.phases.get(phase, 0) + seconds

    def progress(self, message: str) -> None:
        self.observer(Progress(self.actor, message))


class Actor(ABC):
    """Anything that can be composed. An actor keeps no state between calls."""

    name: str
    inputs: Ports
    outputs: Ports
    #: The outputs that are one of its inputs unchanged, each with the name of that input.
    passes: Mapping[str, str] = {}
    #: The actors that it is made of, how deep they nest, and how many there are at all depths.
    parts: "tuple[Actor, ...]" = ()
    depth = 0
    size = 1

    @abstractmethod
    def act(self, artifacts: Artifacts, context: Context) -> Artifacts:
        """Produce every output from the inputs, and return soon after the budget says to stop."""

    def prepare(self, options: BaseOptions, observer: Observer) -> None:
        """Get what it needs, such as a tool, before the clock starts."""
        for part in dict.fromkeys(self.parts):
            part.prepare(options, observer)

    def __str__(self) -> str:
        return f"{self.name}: ({_signature(self.inputs)}) -> ({_signature(self.outputs)})"


def _signature(ports: Ports) -> str:
    return ", ".join(f"{name}: {kind.__name__}" for name, kind in ports.items())
