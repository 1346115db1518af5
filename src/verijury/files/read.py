"""A file's bytes or text."""

import os
import stat
from pathlib import Path

import webencodings

from verijury.core.errors import InputError

#: For files that people write by hand: tasks, properties, compositions and descriptions of tools.
TEXT_LIMIT = 100_000


def read_raw(path: Path, limit: int) -> bytes:
    """A regular file's content, byte for byte."""
    try:
        status = os.stat(path)
        if not stat.S_ISREG(status.st_mode):
            raise InputError("expected a file" + (", not a folder" if path.is_dir() else ""), str(path))
        if status.st_size > limit:
            raise InputError(f"the file has {status.st_size:,} bytes, over the limit of {limit:,}", str(path))
        return path.read_bytes()
    except (OSError, ValueError) as error:
        raise InputError(f"cannot read the file: {getattr(error, 'strerror', error)}", str(path)) from None


def as_text(data: bytes) -> str:
    """The text of a program or a description, in UTF-8 or by its BOM in UTF-16, with line feeds.

    A byte of another encoding becomes an escape such as `\\xe9`. It is harmless in a comment, and shows in a name.
    """
    return _with_line_feeds(_decoded(data, "backslashreplace"))


def exact_text(data: bytes, file: str) -> str:
    """As `as_text`, for a table or a list, where any byte may be part of a name. Raises `InputError`."""
    try:
        return _with_line_feeds(_decoded(data, "strict"))
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        cause = f"the byte 0x{error.object[error.start]:02X} is not {error.encoding.upper()}; save the file as UTF-8"
        raise InputError(cause, file, line) from None


def without_bom(data: bytes) -> bytes:
    """C as GCC can read it. Without a BOM, every byte stays as it is. With one, it is UTF-8 without the BOM."""
    try:
        return _decoded(data, "surrogateescape").encode(errors="surrogateescape")
    except UnicodeError:
        # It only begins like UTF-16. GCC will say where it stops being C.
        return data


def _decoded(data: bytes, errors: str) -> str:
    text: str = webencodings.decode(data, webencodings.UTF8, errors)[0]
    return text


def _with_line_feeds(text: str) -> str:
    return text.replace("\r\n", "\n").replace("\r", "\n")


def read_text(path: Path, limit: int = TEXT_LIMIT) -> str:
    return as_text(read_raw(path, limit))


def beside(file: Path, name: str) -> Path:
    """A file that another one names, perhaps with the backslashes of Windows."""
    exact = file.parent / name
    return exact if os.path.exists(exact) else file.parent / name.replace("\\", "/")
