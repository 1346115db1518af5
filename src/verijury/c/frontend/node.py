"""The base of the tree's nodes and types.

They are named tuples, which are the quickest to make and to compare. Mypy compares tuples by their items, which takes
it many minutes for types as recursive as these, so it is shown a plain class.

Two things follow from their being tuples. Each node has at least one field, so that `if node` tells it from None.
And `==` ignores the class, so `Goto(at, label) == Mark(at, label)`; ask `isinstance` or `match` for the kind of a node.
"""

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from collections.abc import Iterator
    from typing import Any, Self, dataclass_transform

    @dataclass_transform(frozen_default=True)
    class Node:
        def _replace(self, **changes: Any) -> Self: ...

        def __getitem__(self, place: int) -> Any: ...

        def __iter__(self) -> Iterator[Any]: ...

else:
    from typing import NamedTuple as Node

__all__ = ["Node"]
