"""Working out a composition's inputs and outputs, and finding what does not fit. `object` fits every type."""

from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

from verijury.core.actor import Actor, Ports
from verijury.core.errors import CompositionError

#: A composition runs by recursion, and Python's stack is limited.
DEPTH_LIMIT = 100
#: An actor counts each time that it is used, so a few lines can describe any number.
SIZE_LIMIT = 100_000
#: In the name of a composition, the names of its parts are cut to so many characters.
_NAME_LENGTH = 80


class End(NamedTuple):
    """One end of a connection: the type of an artifact, and the name of the actor that gives or needs it."""

    kind: type
    owner: str


class Composition(Actor):
    """An actor made of others."""

    def __init__(self, operator: str, parts: Sequence[Actor]) -> None:
        if not parts:
            raise CompositionError(f"{operator} needs at least one actor")
        for part in parts:
            if not isinstance(part, Actor):
                hint = f"; write verifier({part!r})" if isinstance(part, str) else ""
                raise CompositionError(f"{operator} takes actors, but was given {type(part).__name__}{hint}")
        self.parts = tuple(parts)
        self.depth = 1 + max(part.depth for part in parts)
        self.size = 1 + sum(part.size for part in parts)
        if self.depth > DEPTH_LIMIT:
            raise CompositionError(f"operators are nested deeper than the limit of {DEPTH_LIMIT}")
        if self.size > SIZE_LIMIT:
            raise CompositionError(f"the composition has more than the limit of {SIZE_LIMIT:,} actors")
        names = ", ".join(part.name for part in parts)
        if len(names) > _NAME_LENGTH:
            names = names[:_NAME_LENGTH] + "..."
        self.name = f"{operator}({names})"


def ends(actor: Actor, ports: Ports) -> dict[str, End]:
    return {port: End(kind, actor.name) for port, kind in ports.items()}


def connect(port: str, given: End, needed: End) -> None:
    """Raises `CompositionError` unless what is given fits. What is given as `object` is checked when it is there."""
    if given.kind is not object and not issubclass(given.kind, needed.kind):
        raise CompositionError(
            f"{given.owner} gives {port!r} as {given.kind.__name__}, but {needed.owner} needs {needed.kind.__name__}"
        )


def demand(inputs: dict[str, End], port: str, needed: End) -> None:
    """Add an input to those of a composition, under the narrowest type that is asked of it."""
    known = inputs.setdefault(port, needed)
    if issubclass(needed.kind, known.kind):
        inputs[port] = needed
    elif not issubclass(known.kind, needed.kind):
        raise CompositionError(
            f"{known.owner} needs {port!r} as {known.kind.__name__}, but {needed.owner} needs {needed.kind.__name__}"
        )


def all_inputs(needs: Iterable[Mapping[str, End]]) -> Ports:
    """The inputs of a composition that hands them to each of several actors or conditions."""
    inputs: dict[str, End] = {}
    for needs_of_a_part in needs:
        for port, needed in needs_of_a_part.items():
            demand(inputs, port, needed)
    return kinds(inputs)


def kinds(ports: Mapping[str, End]) -> Ports:
    return {port: end.kind for port, end in ports.items()}


def same_outputs(parts: Sequence[Actor]) -> Ports:
    """The outputs of actors of which any one may give the result."""
    first, *others = parts
    outputs = ends(first, first.outputs)
    for part in others:
        if part.outputs.keys() != outputs.keys():
            raise CompositionError(
                f"{first.name} gives {sorted(outputs)} and {part.name} gives {sorted(part.outputs)}, "
                "but they must give the same artifacts"
            )
        for port, given in ends(part, part.outputs).items():
            outputs[port] = _wider(port, outputs[port], given)
    return kinds(outputs)


def _wider(port: str, first: End, second: End) -> End:
    """The end whose type includes the other's. `object` says that the type is not known, so it yields to any other."""
    if first.kind is object:
        return second
    if second.kind is object:
        return first
    if issubclass(first.kind, second.kind):
        return second
    if issubclass(second.kind, first.kind):
        return first
    raise CompositionError(
        f"{first.owner} gives {port!r} as {first.kind.__name__}, but {second.owner} gives {second.kind.__name__}"
    )
