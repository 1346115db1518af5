"""Keeping each command with its files and output, so that it can be read and run again."""

import itertools
import os
import re
import shlex
from pathlib import Path

from verijury.core.errors import UsageError
from verijury.core.events import Event, Executed, Notice, Observer


class LogKeeper:
    """An observer that writes `FOLDER/TASK/NNN-ACTOR/` for each process, and passes every event on."""

    def __init__(self, folder: Path, task: Path, observer: Observer) -> None:
        self._observer = observer
        self._numbers = itertools.count(1)
        # A listing of the folder may end up in a log too.
        name = "".join(character if character.isprintable() else "_" for character in task.name[:200])
        try:
            folder.mkdir(parents=True, exist_ok=True)
            for attempt in itertools.count(1):
                self._folder = folder / (name + (f".{attempt}" if attempt > 1 else ""))
                try:
                    self._folder.mkdir()
                    break
                except FileExistsError:
                    continue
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
        words = [f"{name}={shlex.quote(value)}" for name, value in event.environment.items()]
        command = " ".join([*words, shlex.join(event.argv)])
        files = {
            **event.files,
            "command.sh": os.fsencode(f"{command}\n# {' '.join(event.status.split())}\n"),
            "stdout.txt": event.stdout,
            "stderr.txt": event.stderr,
        }
        for name, content in files.items():
            (folder / name).write_bytes(content)
