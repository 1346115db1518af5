"""What a study has measured so far, so that the same command goes on from there."""

import json
import threading
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any

from verijury.core.errors import InputError, StoreError
from verijury.files.read import read_text
from verijury.files.write import write_file

FORMAT = 1
_HEADER = {"kind": "verijury mutation study", "format": FORMAT}
_LIMIT = 500_000_000


class Journal:
    """A line of JSON for each measurement. Without a folder, nothing outlasts the call."""

    def __init__(self, folder: Path | None) -> None:
        self._file = folder and folder / "journal.jsonl"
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

    def measured(self, key: str, measure: Callable[[], Any]) -> Any:
        if key in self._known:
            return self._known[key]
        value = measure()
        with self._lock:
            self._known[key] = value
            try:
                if self._file:
                    with self._file.open("a") as file:
                        file.write("\n" + json.dumps([key, value]))
            except OSError as error:
                raise StoreError(f"cannot write {self._file}: {error.strerror}") from None
        return value
