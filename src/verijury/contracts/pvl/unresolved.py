"""The nodes that the parser makes and the checker replaces, as their meaning depends on declarations."""

from dataclasses import dataclass

from verijury.contracts.pvl.node import Expression, Node


@dataclass(frozen=True)
class Name(Expression):
    name: str


@dataclass(frozen=True)
class This(Expression):
    pass


@dataclass(frozen=True)
class Result(Expression):
    pass


@dataclass(frozen=True)
class Member(Expression):
    """`base.name`."""

    base: Expression
    name: str


@dataclass(frozen=True)
class IfPresent(Expression):
    """`base?.P()`, where `member` is `base.P()`."""

    base: Expression
    member: Expression


@dataclass(frozen=True)
class EveryCell(Expression):
    """`array[*]`."""

    array: Expression


@dataclass(frozen=True)
class Given(Node):
    """`given { parameter = value }`."""

    parameter: str
    value: Expression


@dataclass(frozen=True)
class Yields(Node):
    """`yields { target = source }`."""

    target: str
    source: Expression


Ghost = Given | Yields


@dataclass(frozen=True)
class Call(Expression):
    """It calls a method, a function or a predicate, or is a built-in form such as `Perm(x, write)`."""

    name: str
    receiver: Expression | None
    arguments: tuple[Expression, ...] = ()
    ghosts: tuple[Ghost, ...] = ()
    #: Whether it is `new C(...)`. Then `name` is the class.
    is_new: bool = False
