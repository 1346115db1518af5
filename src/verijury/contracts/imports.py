"""The files that a program is made of."""

import os
from collections.abc import Iterator
from itertools import pairwise
from pathlib import Path

from verijury.contracts.cursor import Source, Token
from verijury.contracts.viper.words import Edit, edited, tokens
from verijury.core.errors import InputError
from verijury.files.read import as_text

#: For a file together with all that it imports.
SIZE_LIMIT = 2_000_000
VIPER_SUFFIXES = (".vpr", ".sil")


def files_of(path: Path) -> tuple[tuple[Path, ...], str]:
    """The file, then those that it imports, and a digest of all. Raises `InputError`."""
    from verijury.files.mentions import with_mentioned

    size = 0

    def imported(file: Path, content: bytes) -> Iterator[Path]:
        nonlocal size
        size += len(content)
        if size > SIZE_LIMIT:
            raise InputError(f"with its imports, it is over the limit of {SIZE_LIMIT:,} bytes", str(path))
        return _imported(file, as_text(content))

    return with_mentioned(path, SIZE_LIMIT, imported)


def with_imports_from(folder: str, text: str) -> str:
    """The text, which can then be read in any other folder."""
    edits = []
    for name in _quoted_names(text):
        absolute = os.path.normpath(os.path.join(folder, name.text[1:-1]))
        edits.append(Edit(name.start, name.end, f'"{absolute}"'))
    return edited(text, edits)


def is_viper(file: str | Path) -> bool:
    """By the name of what a link leads to, as a link of any name may lead to any file."""
    return "\0" not in str(file) and os.path.realpath(file).lower().endswith(VIPER_SUFFIXES)


def _quoted_names(text: str) -> list[Token]:
    words = tokens(text) if "import" in text else []
    return [name for keyword, name in pairwise(words) if keyword.text == "import" and name.kind == "string"]


def _imported(file: Path, text: str) -> Iterator[Path]:
    """Viper quotes what it cannot parse, so it is given no other kind of file."""
    for name in _quoted_names(text):
        # Viper drops `link/..` from a path, where the system would follow the link.
        named = Path(os.path.normpath(file.parent / name.text[1:-1]))
        if not is_viper(named):
            line = Source(text, str(file)).line(name.start)
            raise InputError(f"only a .vpr or .sil file can be imported, and {name.text} is none", str(file), line)
        yield named
