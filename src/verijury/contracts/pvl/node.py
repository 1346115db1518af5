"""What all nodes of the syntax tree share: a place in the source, and ways to search and to rebuild them."""

import operator
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, fields, replace
from functools import cache
from itertools import islice
from typing import Any, Self, TypeVar

from verijury.contracts.cursor import NOWHERE, Mistake, Span
from verijury.contracts.pvl.types import VOID, Type

#: The passes recurse over the tree, so it must not be as deep as Python's stack.
DEPTH_LIMIT = 160
_Node = TypeVar("_Node", bound="Node")


@dataclass(frozen=True)
class Node:
    """A subclass only declares its fields. Nodes that differ only in their spans are equal."""

    span: Span = field(default=NOWHERE, compare=False, kw_only=True)
    #: The nodes in its fields, whether alone or in a tuple, in the order of the fields.
    children: "tuple[Node, ...]" = field(init=False, compare=False, repr=False)
    depth: int = field(init=False, compare=False, repr=False)

    def __post_init__(self) -> None:
        children: list[Node] = []
        for name in self._positional_fields():
            value = getattr(self, name)
            if isinstance(value, Node):
                children.append(value)
            elif _is_tuple_of_nodes(value):
                children += value
        depth = 1 + max([child.depth for child in children], default=0)
        if depth > DEPTH_LIMIT:
            raise Mistake(f"operators and blocks nest deeper than the limit of {DEPTH_LIMIT}", self.span)
        object.__setattr__(self, "children", tuple(children))
        object.__setattr__(self, "depth", depth)

    @classmethod
    @cache
    def _positional_fields(cls) -> tuple[str, ...]:
        return tuple(declared.name for declared in fields(cls) if declared.init and not declared.kw_only)

    def walk(self) -> "Iterator[Node]":
        """This node and all below it, in preorder."""
        pending: list[Node] = [self]
        while pending:
            node = pending.pop()
            yield node
            pending += reversed(node.children)

    def find(self, kind: type[_Node]) -> list[_Node]:
        """The nodes of this class, in preorder."""
        return [node for node in self.walk() if isinstance(node, kind)]

    def has(self, *kinds: "type[Node]") -> bool:
        return any(isinstance(node, kinds) for node in self.walk())

    def mapped(self, change: "Callable[[Expression], Expression]") -> Self:
        """With the outermost expressions below it changed. In an expression, those are its operands."""
        return self.with_children(
            [change(child) if isinstance(child, Expression) else child.mapped(change) for child in self.children]
        )

    def with_children(self, children: "Sequence[Node]") -> Self:
        """Each new child must be of a class that the old child's field can hold."""
        assert len(children) == len(self.children)
        if all(map(operator.is_, children, self.children)):
            return self
        remaining = iter(children)
        changes: dict[str, Any] = {}
        for name in self._positional_fields():
            value = getattr(self, name)
            if isinstance(value, Node):
                changes[name] = next(remaining)
            elif _is_tuple_of_nodes(value):
                changes[name] = tuple(islice(remaining, len(value)))
        return replace(self, **changes)


@dataclass(frozen=True)
class Expression(Node):
    #: It means nothing until the checker has been over the expression.
    type: Type = field(default=VOID, kw_only=True)

    @property
    def operands(self) -> "list[Expression]":
        return [child for child in self.children if isinstance(child, Expression)]


@dataclass(frozen=True)
class Statement(Node):
    pass


def _is_tuple_of_nodes(value: object) -> bool:
    return isinstance(value, tuple) and len(value) > 0 and isinstance(value[0], Node)
