"""The files and other artifacts that verifiers, validators and testers hand to each other."""

import hashlib
import os
import re
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import ClassVar, Self

from verijury.core.data_models import DATA_MODELS
from verijury.core.errors import UsageError
from verijury.files.read import as_text, read_raw
from verijury.files.write import write_file

SIZE_LIMIT = 32_000_000


class Document:
    """An artifact that is one file: the user's at `path`, or `content` that an actor made. It may be empty."""

    default_name: ClassVar[str] = "artifact.txt"

    def __init__(
        self, path: str | os.PathLike[str] | None = None, *, content: bytes | str = b"", name: str | None = None
    ) -> None:
        self.path = Path(path) if path else None
        made = content.encode() if isinstance(content, str) else content
        self.content = read_raw(self.path, SIZE_LIMIT) if self.path else made
        self.name = Path(name or self.path or self.default_name).name

    def file(self, scratch: Path) -> Path:
        """Its path. If it has none, it is written below `scratch`."""
        if self.path:
            return self.path
        path = scratch / hashlib.sha256(self.content).hexdigest()[:16] / self.name
        if not path.exists():
            self.save(path)
        return path

    def save(self, path: str | os.PathLike[str]) -> None:
        write_file(Path(path), self.content)

    def __bool__(self) -> bool:
        return bool(self.content)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Document) and type(other) is type(self) and other.content == self.content

    def __hash__(self) -> int:
        return hash(self.content)

    def __str__(self) -> str:
        return str(self.path or (f"{self.name}, {len(self.content):,} bytes" if self else "none"))

    def __repr__(self) -> str:
        return f"<{type(self).__name__} {self}>"


class Program(Document):
    """A source file or a task definition. Without a `data_model`, the options or the task decide."""

    default_name = "program.c"

    def __init__(
        self,
        path: str | os.PathLike[str] | None = None,
        data_model: str | None = None,
        *,
        content: bytes | str = b"",
        name: str | None = None,
    ) -> None:
        if data_model not in (None, *DATA_MODELS):
            raise UsageError(f"the data model must be one of {', '.join(DATA_MODELS)}, not {data_model!r}")
        super().__init__(path, content=content, name=name)
        self.data_model = data_model


class Specification(Document):
    """A property file. An empty one stands for the property of the options or the task."""

    default_name = "property.prp"


class TestSpecification(Document):
    """A Test-Comp coverage goal. An empty one asks for a test that calls the error function."""

    __test__ = False
    default_name = "goal.prp"


class Witness(Document):
    """A witness in format 2.x or GraphML."""

    default_name = "witness.yml"

    def join(self, other: Self) -> Self:
        """Two witnesses describe different runs or proofs, so the later one stands."""
        return other or self


class TestGoals(Document):
    """Names of test goals, one on each line."""

    __test__ = False
    default_name = "covered_goals.txt"

    def __eq__(self, other: object) -> bool:
        return isinstance(other, TestGoals) and set(self.content.split()) == set(other.content.split())

    def __hash__(self) -> int:
        return hash(frozenset(self.content.split()))

    def join(self, other: Self) -> Self:
        lines = dict.fromkeys(line for goals in (self, other) for line in goals.content.splitlines() if line.strip())
        return type(self)(content=b"".join(line + b"\n" for line in lines))


class Predicates(Document):
    """CPAchecker's predicate map: declarations, then blocks of assertions that each begin with a place."""

    default_name = "predmap.txt"

    def join(self, other: Self) -> Self:
        if not self or not other:
            return self or other
        blocks: dict[str, dict[str, None]] = {"": {}}
        for predicates in (self, other):
            place, names = "", dict[str, str]()
            for line in filter(str.strip, as_text(predicates.content).splitlines()):
                # Each file numbers its abbreviations anew, so they are named after what they stand for.
                if defined := re.match(r"\(define-fun (\.\w+) (.*)", line):
                    meaning = _renamed(defined[2], names).encode()
                    names[defined[1]] = ".def_" + hashlib.sha256(meaning).hexdigest()[:16]
                if line.rstrip().endswith(":"):
                    place = line
                blocks.setdefault(place, {})[_renamed(line, names)] = None
        return type(self)(content="\n".join("\n".join([*lines, ""]) for lines in blocks.values()).encode())


def _renamed(line: str, names: Mapping[str, str]) -> str:
    return re.sub(r"(?<![^\s(])\.\w+", lambda name: names.get(name[0], name[0]), line)


class ConditionAutomaton(Document):
    """The part of a program that is already verified, as conditional model checking writes it."""

    default_name = "AssumptionAutomaton.txt"


class FeatureVector(Document):
    """What an encoder says of a program, for a classifier."""

    default_name = "feature_vector.json"


@dataclass(frozen=True, order=True)
class Classification:
    """A classifier's label. Of several, the one with the highest confidence is the greatest."""

    confidence: float
    label: str

    def __str__(self) -> str:
        return f"{self.label} ({self.confidence:g})"


@dataclass(frozen=True)
class ActorDefinition:
    """An actor's name, and the folder that may hold its file."""

    name: str
    folder: Path | None = None

    def __str__(self) -> str:
        return str(self.folder / self.name if self.folder else self.name)


@dataclass(frozen=True)
class ActorDirectory:
    path: Path

    def __str__(self) -> str:
        return str(self.path)
