"""The files that a file names, and those that they name."""

import hashlib
import os
from collections.abc import Callable, Iterable
from pathlib import Path

from verijury.core.errors import InputError
from verijury.files.read import read_raw

FILE_LIMIT = 2_000


def with_mentioned(
    first: Path, limit: int, mentions: Callable[[Path, bytes], Iterable[Path]]
) -> tuple[tuple[Path, ...], str]:
    """The files, and a digest of their contents that does not depend on where they are.

    Each file may have `limit` bytes.
    """
    files = [first]
    seen = {_identity(first)}
    digest = hashlib.sha256()
    # The list grows while it is walked.
    for file in files:
        content = read_raw(file, limit)
        digest.update(b"%d\n%b" % (len(content), content))
        for mentioned in mentions(file, content):
            if not os.path.isfile(mentioned) or mentioned in files:
                continue
            identity = _identity(mentioned)
            if identity not in seen:
                seen.add(identity)
                files.append(mentioned)
        if len(files) > FILE_LIMIT:
            raise InputError(f"it names more than the limit of {FILE_LIMIT:,} files", str(first))
    return tuple(files), digest.hexdigest()


def _identity(path: Path) -> tuple[str, str, frozenset[str]]:
    """Two paths count as one file only if the names in it lead to the same files.

    So a link to a file counts as another file, as other files lie beside it. So does a path through other folders.
    """
    return os.path.normpath(path), os.path.realpath(path.parent), frozenset(map(os.path.normpath, path.parents))
