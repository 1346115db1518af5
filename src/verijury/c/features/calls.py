"""What a call graph says of recursion and depth."""

from collections.abc import Iterator, Mapping, Set


def recursion_and_depth(callees: Mapping[str, Set[str]]) -> tuple[int, int]:
    """How many functions lie on a cycle, and the longest chain of calls, in which a cycle counts once."""
    recursive = 0
    depths: dict[str, int] = {}
    for component in _components(callees):
        called = set().union(*(callees[function] for function in component))
        deepest_callee = max((depths.get(callee, 0) for callee in called), default=0)
        depths.update(dict.fromkeys(component, deepest_callee + 1))
        if not called.isdisjoint(component):
            recursive += len(component)
    return recursive, max(depths.values(), default=0)


def _components(callees: Mapping[str, Set[str]]) -> Iterator[list[str]]:
    """The strongly connected components, each after all that it calls. By Tarjan's algorithm, without recursion."""
    index: dict[str, int] = {}
    #: Only for the functions on the `stack`, whose components are not complete.
    low_link: dict[str, int] = {}
    stack: list[str] = []
    #: The functions that are being visited, each with the callees that are left.
    path: list[tuple[str, Iterator[str]]] = []

    def enter(function: str) -> None:
        index[function] = low_link[function] = len(index)
        stack.append(function)
        path.append((function, iter(callees[function])))

    for root in callees:
        if root not in index:
            enter(root)
        while path:
            function, remaining = path[-1]
            callee = next(remaining, None)
            if callee is not None:
                if callee not in index:
                    enter(callee)
                continue
            path.pop()
            low_link[function] = min(low_link[other] for other in (function, *callees[function]) if other in low_link)
            if low_link[function] == index[function]:
                component: list[str] = []
                while function in low_link:
                    component.append(stack.pop())
                    del low_link[component[-1]]
                yield component
