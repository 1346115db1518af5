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
        parts = PurePosixPath(path).parts
        depth = len(self.old.parts)
        start = "/".join(parts[:depth])
        old = "/".join(self.old.parts)
        # The first part is the root, so a drive is `//c:` here.
        is_on_a_drive = ":" in old[: len("//c:")]
        if is_on_a_drive:
            # Windows ignores case, and its tools spell one folder in several ways.
            start, old = start.lower(), old.lower()
        return str(self.new.joinpath(*parts[depth:])) if start == old else path


def best_moves(listed: Collection[str], roots: Collection[Path]) -> list[Move]:
    """The moves to one of the `roots` that find the most `listed` files, and at least half. Several mean a tie.

    Of moves that find the same files in the same places, only the move to the outermost root is kept, as it moves the
    most headers.
    """
    # For each move, the files that it finds, each with its real path.
    found: dict[Move, set[tuple[str, str]]] = defaultdict(set)
    for root in sorted(roots, key=lambda root: len(root.parts)):
        for file in listed:
            for old in PurePosixPath(file).parents:
                move = Move(old, root)
                moved = move.apply(file)
                if os.path.isfile(moved):
                    found[move].add((file, os.path.realpath(moved)))
    most = max(map(len, found.values()), default=0)
    if 2 * most < len(listed):
        return []
    distinct: dict[frozenset[tuple[str, str]], Move] = {}
    # A move of `/` would take /usr/include along, so it is the last resort.
    for move in sorted(found, key=lambda move: len(move.old.parts) == 1):
        if len(found[move]) == most:
            distinct.setdefault(frozenset(found[move]), move)
    return list(distinct.values())
