"""What a CoVeriTeam program has made, and saving that in a folder."""

import os
import re
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from verijury.compose.answer import Answer
from verijury.compose.artifacts import Document
from verijury.compose.suite import TestSuite
from verijury.core.actor import Artifacts
from verijury.core.errors import UsageError
from verijury.core.verdict import Verdict
from verijury.files.read import read_text
from verijury.files.write import write_file

FORMAT = 1
#: In an output folder, the list of what Verijury wrote there.
_RECORD = ".verijury-outputs"


@dataclass(frozen=True)
class ScriptResult:
    """`answer` is the verdict that was last printed or returned, or else made. `artifacts` came with it."""

    answer: Answer | None
    artifacts: Artifacts
    printed: tuple[str, ...]
    cpu_time: float
    wall_time: float

    @property
    def verdict(self) -> Verdict | None:
        return self.answer.verdict if self.answer else None

    def save(self, folder: str | os.PathLike[str]) -> list[Path]:
        """Write the artifacts that actors made, and return their paths. It replaces only what it wrote earlier."""
        files = self._files()
        record = Path(folder, _RECORD)
        earlier = set(read_text(record).split()) if record.exists() else set()
        for name in files:
            if name not in earlier and Path(folder, name).exists():
                raise UsageError(f"{Path(folder, name)} exists and is no earlier output; choose another folder")
        if files:
            write_file(record, "".join(f"{name}\n" for name in sorted(earlier | files.keys())).encode())
        for name, artifact in files.items():
            artifact.save(Path(folder, name))
        return [Path(folder, name) for name in files]

    def _files(self) -> dict[str, Document | TestSuite]:
        """The artifacts to save, by the name of each file. An artifact with a path is the user's own file."""
        files = {}
        for port, artifact in self.artifacts.items():
            if isinstance(artifact, Document | TestSuite) and artifact and not artifact.path:
                suffix = Path(artifact.name).suffix if isinstance(artifact, Document) else ""
                files[re.sub(r"\W", "_", str(port)) + suffix] = artifact
        return files

    def to_json(self) -> dict[str, Any]:
        return {
            "format": FORMAT,
            "verdict": self.verdict.value if self.verdict else None,
            "confirmed": bool(self.answer and self.answer.confirmed),
            "artifacts": {str(name): str(artifact) for name, artifact in self.artifacts.items()},
            "printed": list(self.printed),
            "cpu_time": round(self.cpu_time, 3),
            "wall_time": round(self.wall_time, 3),
        }
