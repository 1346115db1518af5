"""The files that a program is made of."""

import os
import re
from collections.abc import Iterator
from pathlib import Path

from verijury.files.read import as_text

SIZE_LIMIT = 2_000_000
#: What comes before the name of an imported file, and that name.
IMPORT = re.compile(r'(\bimport(?:\s|//[^\n]*\n|/\*.{0,10000}?\*/)*+")([^"\n\0]+)"', re.DOTALL)


def files_of(path: Path) -> tuple[tuple[Path, ...], str]:
    """The file, then those that it imports, and a digest of all."""
    from verijury.files.mentions import with_mentioned

    return with_mentioned(path, SIZE_LIMIT, _imported)


def _imported(file: Path, content: bytes) -> Iterator[Path]:
    named = (file.parent / name for _, name in IMPORT.findall(as_text(content)))
    return filter(os.path.isfile, named)
