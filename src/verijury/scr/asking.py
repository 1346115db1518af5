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


def property_option(options: BaseOptions) -> str:
    return os.fspath(ALL if options.property is None else options.property)


def chosen(options: BaseOptions, usual: Sequence[str], optional: Sequence[str], path: Path) -> list[str]:
    """The properties that the options name. `all` stands for the `usual` ones. Raises `NotAsked`."""
    known = [*usual, *optional]
    option = property_option(options)
    # A property of SMV may go by its formula, which can have a comma.
    words = [option] if option in known else [word.strip() for word in option.split(",")]
    names: list[str] = []
    for word in words:
        if word == ALL:
            names += usual
        elif word in known:
            names.append(word)
        else:
            from verijury.core.spelling import nearest

            raise NotAsked(f"it has no property {word!r}{nearest(word, known)}", str(path))
    return list(dict.fromkeys(names))
