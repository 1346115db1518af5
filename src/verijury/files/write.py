"""Writing a file whole or not at all."""

import os
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from verijury.core.errors import UsageError

#: So many bytes at the start of a file tell its kind.
_START_BYTES = 4096


def write_file(
    path: Path, content: bytes, kind: str = "", is_same_kind: Callable[[bytes], bool] = lambda start: True
) -> None:
    """A file that is there is replaced only if it is empty or `is_same_kind`, going by its first bytes."""
    # A link stays, and the file behind it is replaced.
    target = Path(os.path.realpath(path))
    partial = target.parent / f".verijury-{os.urandom(6).hex()}"
    try:
        if path.is_file():
            check_replaceable(path, kind, is_same_kind)
        elif path.exists():
            # A device or a pipe, such as /dev/stdout, is written to and not replaced.
            path.write_bytes(content)
            return
        target.parent.mkdir(parents=True, exist_ok=True)
        partial.write_bytes(content)
        partial.replace(target)
    except OSError as error:
        raise UsageError(f"cannot write {path}: {error.strerror}") from None
    finally:
        with suppress(OSError):
            partial.unlink()


def check_replaceable(path: Path, kind: str, is_same_kind: Callable[[bytes], bool]) -> None:
    """Raises `UsageError` if the file has content of another kind, as a slip in a name must not destroy that."""
    with path.open("rb") as file:
        start = file.read(_START_BYTES)
    if start and not is_same_kind(start):
        raise UsageError(f"{path} exists and is not {kind}; choose another name")
