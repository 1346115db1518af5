"""Keeping each command with its files and output, so that it can be read and run again."""

import itertools
import os
import re
import shlex
from pathlib import Path

from verijury.core.errors import UsageError
from verijury.core.events import Event, Executed, Notice, Observer

#: A file's name may have 255 bytes, and a number may be added to the task's.
_LONGEST_NAME = 200


class LogKeeper:
    """An observer that writes `FOLDER/TASK/NNN-ACTOR/` for each process, and passes every event on."""

    def __init__(self, folder: Path, task: Path, observer: Observer) -> None:
        self._observer = observer
        self._numbers = itertools.count(1)
        # A listing of the folder may end up in a terminal or a log, where control characters do harm.
        name = "".join(character if character.isprintable() else "_" for character in task.name[:_LONGEST_NAME])
        try:
            self._folder = _new_folder(folder, name)
        except OSError as error:
            raise UsageError(f"cannot keep logs in {folder}: {error.strerror}") from None

    def __call__(self, event: Event) -> None:
        if isinstance(event, Executed):
            try:
                self._keep(event)
            except OSError as error:
                self._observer(Notice(f"A log could not be written: {error.strerror}"))
        self._observer(event)

    def _keep(self, event: Executed) -> None:
        actor = re.sub(r"[^\w.-]", "_", event.actor)
        folder = self._folder / f"{next(self._numbers):03}-{actor}"
        folder.mkdir()
        files = {
            **event.files,
            "command.sh": os.fsencode(_script(event)),
            "stdout.txt": event.stdout,
            "stderr.txt": event.stderr,
        }
        for name, content in files.items():
            (folder / name).write_bytes(content)


def _new_folder(parent: Path, name: str) -> Path:
    """Make the first of `name`, `name.2`, `name.3` and so on that does not exist."""
    parent.mkdir(parents=True, exist_ok=True)
    folder = parent / name
    attempt = 1
    while True:
        try:
            folder.mkdir()
            return folder
        except FileExistsError:
            attempt += 1
            folder = parent / f"{name}.{attempt}"


def _script(event: Executed) -> str:
    """The command for a shell, and a comment that says how it ended."""
    assignments = [f"{name}={shlex.quote(value)}" for name, value in event.environment.items()]
    command = " ".join([*assignments, shlex.join(event.argv)])
    status = " ".join(event.status.split())
    return f"{command}\n# {status}\n"
