"""What is asked of a file: which of its properties, and within what size."""

import os
from collections.abc import Sequence
from pathlib import Path

from verijury.core.errors import NotAsked
from verijury.core.options import BaseOptions

SCR = "SCR"
PROMELA = "Promela"
SMV = "SMV"
#: Stands for the properties that a file asks by itself.
ALL = "all"
SIZE_LIMIT = 2_000_000


def chosen(options: BaseOptions, usual: Sequence[str], further: Sequence[str], path: Path) -> list[str]:
    """`all` stands for the `usual` ones. Raises `NotAsked` for a name that the file lacks."""
    given, known = os.fspath(ALL if options.property is None else options.property), [*usual, *further]
    words = [given] if given in known else [word.strip() for word in given.split(",")]
    if stray := next(([word] for word in words if word not in (*known, ALL)), None):
        from verijury.core.spelling import nearest

        raise NotAsked(f"it has no property {stray[0]!r}{nearest(stray[0], known)}", str(path))
    return list(dict.fromkeys(name for word in words for name in (usual if word == ALL else [word])))
