"""The files and other artifacts that verifiers, validators and testers hand to each other."""

import hashlib
import os
import re
from collections.abc import Iterator, Mapping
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
        if self.path:
            content = read_raw(self.path, SIZE_LIMIT)
        self.content = content.encode() if isinstance(content, str) else content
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
        if self.path:
            return str(self.path)
        return f"{self.name}, {len(self.content):,} bytes" if self.content else "none"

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
        """Two witnesses describe different runs or proofs, so the later one stands, unless it is empty."""
        return other if other.content else self


class TestGoals(Document):
    """Names of test goals, one on each line."""

    __test__ = False
    default_name = "covered_goals.txt"

    def __eq__(self, other: object) -> bool:
        return isinstance(other, TestGoals) and set(self.content.split()) == set(other.content.split())

    def __hash__(self) -> int:
        return hash(frozenset(self.content.split()))

    def join(self, other: Self) -> Self:
        lines = dict.fromkeys(self.content.splitlines() + other.content.splitlines())
        return type(self)(content=b"".join(line + b"\n" for line in lines if line.strip()))


class Predicates(Document):
    """CPAchecker's predicate map: declarations, then blocks of assertions that each begin with a place."""

    default_name = "predmap.txt"

    def join(self, other: Self) -> Self:
        """The declarations of both, and for each place the assertions of both."""
        if not self.content:
            return other
        if not other.content:
            return self
        # The declarations come before any place, so they are the block without one.
        blocks: dict[str, list[str]] = {"": []}
        for predicates in (self, other):
            place = ""
            for line in predicates._canonical_lines():
                if line.rstrip().endswith(":"):
                    place = line
                blocks.setdefault(place, []).append(line)
        texts = ["".join(f"{line}\n" for line in dict.fromkeys(lines)) for lines in blocks.values()]
        return type(self)(content="\n".join(texts))

    def _canonical_lines(self) -> Iterator[str]:
        """Each file numbers its abbreviations anew, so here they are named after what they stand for."""
        new_names: dict[str, str] = {}
        for line in as_text(self.content).splitlines():
            if definition := re.match(r"\(define-fun (?P<name>\.\w+) (?P<meaning>.*)", line):
                meaning = _renamed(definition["meaning"], new_names)
                new_names[definition["name"]] = ".def_" + hashlib.sha256(meaning.encode()).hexdigest()[:16]
            if line.strip():
                yield _renamed(line, new_names)


def _renamed(line: str, new_names: Mapping[str, str]) -> str:
    """An abbreviation starts with a dot, after a space or a bracket."""
    return re.sub(r"(?<![^\s(])\.\w+", lambda name: new_names.get(name[0], name[0]), line)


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
