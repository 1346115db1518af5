"""The files behind a result: those that a report may quote, and those that were linked."""

import os
from pathlib import Path
from typing import NamedTuple

from verijury.files.repository import is_inside, project_root
from verijury.jury.language import Sources


class Linked(NamedTuple):
    """A further source of the program. `is_called` says whether a function of it may run; None if that is not known."""

    file: str
    is_called: bool | None


def quotable_files(task: Path, sources: Sources) -> frozenset[str]:
    """The real paths of the sources that were really read, and that lie in the project or in a folder of `-I`.

    A place may name any other file through `#line`, and a link in the repository may lead to any.
    """
    roots = {project_root(task), *sources.roots}
    suffixes = (task.suffix.lower(), *sources.suffixes)
    read = {os.path.realpath(file) for file in (task, *sources.read)}
    named_like_sources = (file for file in read if Path(file).suffix.lower() in suffixes)
    return frozenset(file for file in named_like_sources if any(is_inside(file, root) for root in roots))
