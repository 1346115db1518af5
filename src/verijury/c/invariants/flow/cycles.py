"""The loops of a function and the recursions of a program, as nested strongly connected components."""

from collections.abc import Callable, Hashable, Iterable, Iterator
from typing import NamedTuple, TypeVar

from verijury.c.invariants.flow.graph import Function, Point, Step

Node = TypeVar("Node", bound=Hashable)


class Cycle(NamedTuple):
    """A run that leaves `steps` can get back to `head` only through the head of a cycle around this one."""

    head: Point
    steps: frozenset[Step]


def cycles_of(function: Function) -> Iterator[Cycle]:
    """Outer ones come first. This covers loops that are made of gotos, or entered in the middle.

    The cycles that are left of a component when its head is taken out are its inner ones.
    """
    pending = [function.steps]
    while pending:
        for component in cyclic_components(pending.pop(), lambda step: step.successors):
            heads = [point for point in function.heads if point.step in component]
            assert heads, "each cycle has a jump backwards, and each such jump leads to a head"
            outermost = heads[0]
            yield Cycle(outermost, component)
            pending.append([step for step in function.steps if step in component and step is not outermost.step])


def cyclic_components(nodes: list[Node], successors: Callable[[Node], Iterable[Node]]) -> Iterator[frozenset[Node]]:
    """The strongly connected components among `nodes` that have a cycle, by Kosaraju's algorithm."""
    predecessors: dict[Node, list[Node]] = {node: [] for node in nodes}
    assigned: set[Node] = set()

    def successors_among_nodes(node: Node) -> Iterator[Node]:
        return (successor for successor in successors(node) if successor in predecessors)

    def unassigned_predecessors(node: Node) -> Iterator[Node]:
        return (predecessor for predecessor in predecessors[node] if predecessor not in assigned)

    for node in nodes:
        for successor in successors_among_nodes(node):
            predecessors[successor].append(node)
    for node in reverse_postorder(nodes, successors_among_nodes):
        if node not in assigned:
            component = reverse_postorder([node], unassigned_predecessors)
            assigned.update(component)
            if len(component) > 1 or node in predecessors[node]:
                yield frozenset(component)


def reverse_postorder(starts: Iterable[Node], successors: Callable[[Node], Iterable[Node]]) -> list[Node]:
    """All nodes that can be reached. Each comes before its successors, except along a cycle."""
    finished: list[Node] = []
    seen: set[Node] = set()
    for start in starts:
        if start in seen:
            continue
        seen.add(start)
        stack = [(start, iter(successors(start)))]
        while stack:
            node, remaining = stack[-1]
            for successor in remaining:
                if successor not in seen:
                    seen.add(successor)
                    stack.append((successor, iter(successors(successor))))
                    break
            else:
                stack.pop()
                finished.append(node)
    return finished[::-1]
