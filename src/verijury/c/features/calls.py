"""What a call graph says of recursion and depth."""

from collections.abc import Mapping, Set


def recursion_and_depth(callees: Mapping[str, Set[str]]) -> tuple[int, int]:
    """How many functions lie on a cycle, and the longest chain of calls, in which a cycle counts once.

    This is Tarjan's algorithm, without recursion.
    """
    numbers: dict[str, int] = {}
    lowest: dict[str, int] = {}
    depths: dict[str, int] = {}
    unfinished: list[str] = []
    recursive = 0
    for root in callees:
        path = [(root, iter(callees[root]))] if root not in numbers else []
        while path:
            name, waiting = path[-1]
            if name not in numbers:
                numbers[name] = lowest[name] = len(numbers)
                unfinished.append(name)
            if (callee := next((one for one in waiting if one not in numbers), None)) is not None:
                path.append((callee, iter(callees[callee])))
                continue
            path.pop()
            lowest[name] = min([lowest[name], *(lowest[one] for one in callees[name] if one not in depths)])
            if lowest[name] == numbers[name]:
                cycle = [unfinished.pop()]
                while cycle[-1] != name:
                    cycle.append(unfinished.pop())
                below = max((depths.get(one, 0) for member in cycle for one in callees[member]), default=0)
                depths.update(dict.fromkeys(cycle, below + 1))
                recursive += len(cycle) if len(cycle) > 1 or name in callees[name] else 0
    return recursive, max(depths.values(), default=0)
