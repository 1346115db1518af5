"""A verifier as an actor from a program and a specification to a verdict and a witness."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any

from verijury.compose.roles import ROLES
from verijury.cooperation.judging import judge, task_of, undecided, with_witness
from verijury.core.actor import Actor, Artifacts, Context
from verijury.core.errors import CompositionError
from verijury.core.events import Observer
from verijury.core.options import BaseOptions
from verijury.core.verdict import Undecided
from verijury.jury.language import Language
from verijury.jury.verifier import Verifier
from verijury.registry.languages import DEFAULT, language_named
from verijury.registry.tools import provide
from verijury.registry.verifiers import fitted

#: In the place of a verifier's name, it stands for the default jury of the program's language.
AUTO = "auto"


class WithJury(Actor):
    """An actor of one of the `ROLES` that has verifiers do its work. Without any, it has the default jury."""

    def __init__(self, role: str, name: str, verifiers: Sequence[Verifier[Any]]) -> None:
        self.name = name
        self.inputs = ROLES[role].inputs
        self.outputs = ROLES[role].outputs
        self.verifiers = verifiers

    def jury(self, language: Language[Any]) -> list[Verifier[Any]]:
        return [fitted(verifier, language) for verifier in self.verifiers] or language.default_jury()


class VerifierActor(WithJury):
    """`parameters` are set now. Each of `varying` is a parameter that becomes an input of the actor."""

    def __init__(
        self, verifier: Verifier[Any] | None, varying: Iterable[str] = (), parameters: Mapping[str, object] = {}
    ) -> None:
        self._varying = list(varying)
        # Without a verifier, the parameters are only checked. The jury is chosen later, by the program's language.
        members = _configured([verifier] if verifier else DEFAULT.verifiers, parameters)
        for member in members:
            if lacking := [name for name in self._varying if name not in member.parameters]:
                known = list(member.parameters)
                raise CompositionError(f"{lacking[0]!r} is to vary, but the parameters of {member.name} are {known}")
        if verifier:
            super().__init__("ProgramVerifier", verifier.name, members)
        else:
            super().__init__("ProgramVerifier", AUTO, ())
        self.inputs = {**dict.fromkeys(self._varying, object), **self.inputs}

    def act(self, artifacts: Artifacts, context: Context) -> Artifacts:
        try:
            task = task_of(artifacts["program"], artifacts["spec"], context)
        except Undecided as cause:
            return undecided(cause)
        parameters = {name: artifacts[name] for name in self._varying}
        jury = _configured(self.jury(language_named(task.language)), parameters)
        return with_witness(judge(jury, task, context))


def _configured(verifiers: Sequence[Verifier[Any]], parameters: Mapping[str, object]) -> Sequence[Verifier[Any]]:
    return [verifier.configured(parameters) for verifier in verifiers] if parameters else verifiers


def prepare(actor: Actor, language: Language[Any], options: BaseOptions, observer: Observer) -> None:
    """Get what a composition needs for programs of this language, before the clock starts."""
    actor.prepare(options, observer)
    for part in _parts(actor):
        if isinstance(part, WithJury):
            provide((), part.jury(language), options, observer)


def _parts(actor: Actor) -> Iterator[Actor]:
    """The actor and all that it is made of, each once."""
    seen = {actor}
    waiting = [actor]
    while waiting:
        part = waiting.pop()
        yield part
        unseen = [inner for inner in dict.fromkeys(part.parts) if inner not in seen]
        seen.update(unseen)
        waiting += reversed(unseen)
