"""Small actors that route, combine and supply artifacts."""

from collections.abc import Iterable, Mapping
from functools import reduce

from verijury.compose.operators import Function
from verijury.core.actor import Actor, Artifacts, Context, Ports
from verijury.core.errors import CompositionError


class Rename(Actor):
    """Gives each input under a new name, and nothing else. `types` may state the types of the inputs."""

    def __init__(self, names: Mapping[str, str], types: Ports | None = None) -> None:
        self.name = f"{type(self).__name__.lower()}({', '.join(names)})"
        stated_types = types or {}
        self.inputs = {old: stated_types.get(old, object) for old in names}
        self.passes = {new: old for old, new in names.items()}
        self.outputs = {new: self.inputs[old] for new, old in self.passes.items()}
        if len(self.outputs) < len(names):
            raise CompositionError(f"{self.name} gives two artifacts the same name")

    def act(self, artifacts: Artifacts, context: Context) -> Artifacts:
        return {new: artifacts[old] for new, old in self.passes.items()}


class Identity(Rename):
    """Gives its inputs unchanged."""

    def __init__(self, /, *names: str, **types: type) -> None:
        super().__init__({name: name for name in (*names, *types)}, types)


class Setter(Function):
    """Gives a fixed artifact."""

    def __init__(self, name: str, artifact: object) -> None:
        super().__init__(
            f"setter({name})", inputs={}, outputs={name: type(artifact)}, function=lambda artifacts: {name: artifact}
        )


class Joiner(Function):
    """Joins artifacts of one type, in the order of `names`."""

    def __init__(self, kind: type, names: Iterable[str], result: str) -> None:
        if not is_joinable(kind):
            raise CompositionError(f"artifacts of the type {kind.__name__} cannot be joined")

        def joined(artifacts: Artifacts) -> Artifacts:
            return {result: reduce(lambda first, second: first.join(second), artifacts.values())}

        super().__init__(f"joiner({result})", _inputs_of_type(kind, names), {result: kind}, joined)


class Comparator(Function):
    """Gives the greatest of several artifacts of one type."""

    def __init__(self, kind: type, names: Iterable[str], result: str) -> None:
        if not _is_ordered(kind):
            raise CompositionError(f"artifacts of the type {kind.__name__} cannot be compared")

        def greatest(artifacts: Artifacts) -> Artifacts:
            return {result: max(artifacts.values())}

        super().__init__(f"comparator({result})", _inputs_of_type(kind, names), {result: kind}, greatest)


def is_joinable(kind: type) -> bool:
    """Whether two artifacts of the type have a union. The `join` of a text is something else."""
    return hasattr(kind, "join") and not issubclass(kind, str)


def _is_ordered(kind: type) -> bool:
    """`hasattr` would not do, as `object` itself has a `__gt__`, which compares nothing."""
    return any("__gt__" in vars(base) for base in kind.__mro__ if base is not object)


def _inputs_of_type(kind: type, names: Iterable[str]) -> Ports:
    inputs = dict.fromkeys(names, kind)
    if not inputs:
        raise CompositionError("at least one artifact must be named")
    return inputs
