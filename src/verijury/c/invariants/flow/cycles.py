"""The loops of a function and the recursions of a program, as nested strongly connected components."""

from collections.abc import Callable, Hashable, Iterable, Iterator
from typing import NamedTuple, TypeVar

from verijury.c.invariants.flow.graph import Function, Point, Step

T = TypeVar("T", bound=Hashable)


class Cycle(NamedTuple):
    """A run that leaves `steps` can get back to `head` only through the head of a cycle around this one."""

    head: Point
    steps: frozenset[Step]


def cycles_of(function: Function) -> Iterator[Cycle]:
    """Outer ones come first. This covers loops that are made of gotos, or entered in the middle."""
    pending = [function.steps]
    while pending:
        for steps in components(pending.pop(), lambda step: step.successors):
            head = next(point for point in function.heads if point.step in steps)
            yield Cycle(head, steps)
            pending.append([step for step in function.steps if step in steps and step is not head.step])


def components(nodes: list[T], successors: Callable[[T], Iterable[T]]) -> Iterator[frozenset[T]]:
    """Those with a cycle among `nodes`, by Kosaraju's algorithm."""
    before: dict[T, list[T]] = {node: [] for node in nodes}
    for node in nodes:
        for other in successors(node):
            if other in before:
                before[other].append(node)
    placed: set[T] = set()
    for node in in_order(nodes, lambda one: (other for other in successors(one) if other in before)):
        if node not in placed:
            found = in_order([node], lambda one: (other for other in before[one] if other not in placed))
            placed.update(found)
            if found[1:] or node in before[node]:
                yield frozenset(found)


def in_order(starts: Iterable[T], successors: Callable[[T], Iterable[T]]) -> list[T]:
    """All that can be reached, each before its successors but for cycles."""
    finished: list[T] = []
    seen: set[T] = set()
    for start in starts:
        stack = [] if start in seen else [(start, iter(successors(start)))]
        seen.add(start)
        while stack:
            for other in stack[-1][1]:
                if other not in seen:
                    seen.add(other)
                    stack.append((other, iter(successors(other))))
                    break
            else:
                finished.append(stack.pop()[0])
    return finished[::-1]
