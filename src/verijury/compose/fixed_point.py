"""The REPEAT of CoVeriTeam's older dialect."""

from typing import Any

from verijury.compose.operators import unfinished
from verijury.compose.perform import perform
from verijury.compose.ports import Composition, connect, ends
from verijury.compose.utilities import is_joinable
from verijury.core.actor import Actor, Artifacts, Context
from verijury.core.errors import CompositionError


class FixedPoint(Composition):
    """Repeats an actor until it leaves the artifact `port` unchanged. Outputs that are not fed back are joined."""

    def __init__(self, port: str, actor: Actor) -> None:
        super().__init__("repeat", [actor])
        given = ends(actor, actor.outputs)
        needed = ends(actor, actor.inputs)
        fed_back = given.keys() & needed.keys()
        if port not in fed_back:
            raise CompositionError(f"repeat watches {port!r}, but {actor.name} does not both need and give that")
        for name in fed_back:
            connect(name, given[name], needed[name])
        self.inputs = actor.inputs
        self.outputs = actor.outputs
        self._watched = port

    def act(self, artifacts: Artifacts, context: Context) -> Artifacts:
        (actor,) = self.parts
        gathered: dict[str, Any] = {}
        while True:
            outputs = perform(actor, artifacts, context)
            for name, artifact in outputs.items():
                if name in gathered and name not in self.inputs and is_joinable(type(artifact)):
                    gathered[name] = gathered[name].join(artifact)
                else:
                    gathered[name] = artifact
            if outputs[self._watched] == artifacts[self._watched]:
                return gathered
            if stop := context.budget.stop():
                return unfinished(gathered, stop)
            artifacts = {**artifacts, **outputs}
