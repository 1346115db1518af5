"""The arguments of a call, checked as a built-in function takes them."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, TypeVar

from verijury.compose.cvt.values import KINDS, kind_of, port_type
from verijury.core.actor import Actor
from verijury.core.errors import UsageError

T = TypeVar("T")


class WrongArgument(UsageError):
    """The interpreter gives it the place of the argument at `index`."""

    def __init__(self, index: int, cause: str) -> None:
        super().__init__(cause)
        self.index = index


class Arguments:
    """The values of one call of `function`. `script` is the program's file."""

    def __init__(self, function: str, values: Sequence[Any], script: Path) -> None:
        self.function = function
        self.values = values
        self.script = script

    def expect(self, least: int, most: int | None = None) -> None:
        """Raises `UsageError` unless there are so many."""
        if most is None:
            most = least
        if not least <= len(self.values) <= most:
            wanted = f"{least} to {most}" if most > least else str(least)
            noun = "argument" if most == 1 else "arguments"
            raise UsageError(f"{self.function} takes {wanted} {noun}, not {len(self.values)}")

    def get(self, index: int, kind: type[T]) -> T:
        value = self.values[index]
        if not isinstance(value, kind):
            raise self._wrong_kind(index, kind)
        return value

    def optional(self, index: int, kind: type[T]) -> T | None:
        return self.get(index, kind) if index < len(self.values) else None

    def actor(self, index: int) -> Actor:
        """As `get`, for which mypy takes no abstract class."""
        value = self.values[index]
        if not isinstance(value, Actor):
            raise self._wrong_kind(index, Actor)
        return value

    def actors(self) -> list[Actor]:
        return [self.actor(index) for index in range(len(self.values))]

    def _wrong_kind(self, index: int, kind: type) -> WrongArgument:
        given = kind_of(self.values[index])
        return WrongArgument(index, f"{self.function} needs {KINDS[kind]} here, but was given {given}")

    def ports(self, index: int) -> dict[str, type]:
        """Names of artifacts with their types, from `{'a', ('b', Type)}` or `{'a': Type}`."""
        value = self.values[index]
        members = value.items() if isinstance(value, dict) else self.get(index, list)
        return dict(self.port(index, member) for member in members)

    def port(self, index: int, member: object) -> tuple[str, type]:
        """From a member of the argument at `index`. A name without a type takes any artifact."""
        match member:
            case str():
                return member, object
            case (str() as name, type() as kind):
                return name, port_type(kind)
        raise WrongArgument(index, f"{self.function} needs names of artifacts in quotes, each perhaps with its type")


BuiltIn = Callable[[Arguments], object]
