"""Where the files of a build are now, if it was described at another path: in a container, or on Windows."""

import os
from collections import defaultdict
from collections.abc import Collection
from pathlib import Path, PurePosixPath
from typing import NamedTuple


class Move(NamedTuple):
    """What was below the folder `old` is below `new`."""

    old: PurePosixPath
    new: Path

    def apply(self, path: str) -> str:
        parts, depth = PurePosixPath(path).parts, len(self.old.parts)
        start, old = "/".join(parts[:depth]), "/".join(self.old.parts)
        # Windows ignores case, and its tools spell one folder in several ways.
        is_below = start.lower() == old.lower() if ":" in old[:4] else start == old
        return str(self.new.joinpath(*parts[depth:])) if is_below else path


def best_moves(listed: Collection[str], roots: Collection[Path]) -> list[Move]:
    """The moves to one of the `roots` that find the most `listed` files, and at least half. One is unambiguous.

    Of moves that find the same files in the same places, that of the outermost root is kept, as it moves most headers.
    """
    found: dict[Move, set[tuple[str, str]]] = defaultdict(set)
    for root in sorted(roots, key=lambda root: len(root.parts)):
        for file in listed:
            for old in PurePosixPath(file).parents:
                if os.path.isfile(now := Move(old, root).apply(file)):
                    found[Move(old, root)].add((file, os.path.realpath(now)))
    most = max(map(len, found.values()), default=0)
    distinct: dict[frozenset[tuple[str, str]], Move] = {}
    # A move of `/` would take /usr/include along, so it is the last resort.
    for move in sorted(found, key=lambda move: len(move.old.parts) == 1):
        if len(found[move]) == most and 2 * most >= len(listed):
            distinct.setdefault(frozenset(found[move]), move)
    return list(distinct.values())
