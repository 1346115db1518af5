"""Which declarations name which, and which are recursive."""

from collections.abc import Collection, Hashable, Iterable, Mapping
from typing import TypeVar

_Key = TypeVar("_Key", bound=Hashable)


def reachable(graph: Mapping[_Key, Collection[_Key]], starts: Iterable[_Key]) -> set[_Key]:
    """The starts are among them."""
    found = set(starts)
    pending = list(found)
    while pending:
        for successor in graph[pending.pop()]:
            if successor not in found:
                found.add(successor)
                pending.append(successor)
    return found


def recursive_groups(graph: Mapping[_Key, Collection[_Key]]) -> list[list[_Key]]:
    """The strongly connected components that have a cycle, by Kosaraju's algorithm, each in the graph's order."""
    callers: dict[_Key, list[_Key]] = {key: [] for key in graph}
    for caller, callees in graph.items():
        for callee in callees:
            callers[callee].append(caller)
    leaders: dict[_Key, _Key] = {}
    for leader in reversed(_in_postorder(graph)):
        pending = [leader]
        while pending:
            if (key := pending.pop()) not in leaders:
                leaders[key] = leader
                pending += callers[key]
    groups: dict[_Key, list[_Key]] = {}
    for key in graph:
        groups.setdefault(leaders[key], []).append(key)
    return [group for group in groups.values() if len(group) > 1 or group[0] in graph[group[0]]]


def _in_postorder(graph: Mapping[_Key, Collection[_Key]]) -> list[_Key]:
    finished: list[_Key] = []
    seen: set[_Key] = set()
    pending = [(key, False) for key in graph]
    while pending:
        key, is_finished = pending.pop()
        if is_finished:
            finished.append(key)
        elif key not in seen:
            seen.add(key)
            pending.append((key, True))
            pending += [(callee, False) for callee in graph[key]]
    return finished
