"""What a study has measured so far, so that the same command goes on from there."""

import json
import threading
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any, TypeVar

from verijury.core.errors import InputError, StoreError
from verijury.files.read import read_text
from verijury.files.write import write_file

T = TypeVar("T")
FORMAT = 1
_HEADER = {"kind": "verijury mutation study", "format": FORMAT}
_LIMIT = 500_000_000


class Journal:
    """A line of JSON for each measurement. Without a folder, nothing outlasts the call."""

    def __init__(self, folder: Path | None) -> None:
        self._file = folder / "journal.jsonl" if folder else None
        self._known: dict[str, Any] = {}
        self._lock = threading.Lock()
        if self._file and self._file.exists():
            self._read(self._file)
        elif self._file:
            write_file(self._file, json.dumps(_HEADER).encode())

    def _read(self, file: Path) -> None:
        """A line that a kill has cut short is as good as none."""
        first, *lines = read_text(file, _LIMIT).split("\n")
        if first != json.dumps(_HEADER):
            raise InputError(f"expected the journal of a mutation study in format {FORMAT}", str(file), 1)
        for line in lines:
            with suppress(ValueError, TypeError, RecursionError):
                key, value = json.loads(line)
                self._known[key] = value

    def measured(self, key: str, measure: Callable[[], T]) -> T:
        """The value that the journal has for the key, or else a new one, which must be JSON."""
        if key in self._known:
            value: T = self._known[key]
            return value
        value = measure()
        with self._lock:
            self._known[key] = value
            if self._file:
                _append(self._file, json.dumps([key, value]))
        return value


def _append(path: Path, line: str) -> None:
    """The line break comes first, so that a line that a kill has cut short does not spoil the next."""
    try:
        with path.open("a") as file:
            file.write("\n" + line)
    except OSError as error:
        raise StoreError(f"cannot write {path}: {error.strerror}") from None
