"""A Test-Comp test suite as an artifact."""

import hashlib
import io
import os
import zipfile
import zlib
from collections.abc import Iterator, Mapping
from pathlib import Path, PurePosixPath
from typing import Self

from verijury.compose.artifacts import SIZE_LIMIT
from verijury.core.errors import InputError, UsageError
from verijury.files.read import read_raw
from verijury.files.write import write_file

METADATA = "metadata.xml"
#: An archive has the files in this folder.
_FOLDER = "test-suite/"
#: In a zip archive, the name of the first member follows a header of so many bytes.
_ZIP_HEADER = 30
#: Each file of a suite names its format in its DOCTYPE, within so many bytes of its start.
_DOCTYPE_WITHIN = 400


class TestSuite:
    """The XML files of a folder or zip archive at `path`, or `files` that an actor made. It may be empty."""

    __test__ = False

    def __init__(self, path: str | os.PathLike[str] | None = None, *, files: Mapping[str, bytes] | None = None) -> None:
        self.path = Path(path) if path else None
        self.files: Mapping[str, bytes] = _by_plain_name(self.path) if self.path else dict(files or {})

    @property
    def tests(self) -> Mapping[str, bytes]:
        return {name: content for name, content in self.files.items() if name != METADATA}

    def join(self, other: Self) -> Self:
        """The tests of both, each once, with the metadata of the first suite that has any file."""
        if not self.files:
            return other
        known = set(self.files.values())
        added = {_name_by_content(content): content for content in other.tests.values() if content not in known}
        return type(self)(files={**self.files, **added})

    def zipped(self) -> bytes:
        packed = io.BytesIO()
        with zipfile.ZipFile(packed, "w", zipfile.ZIP_DEFLATED) as archive:
            for name, content in self.files.items():
                archive.writestr(_FOLDER + name, content)
        return packed.getvalue()

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write an archive if the name ends in `.zip`, else a folder. Only an earlier suite is replaced."""
        target = Path(path)
        if target.suffix.lower() == ".zip":
            write_file(target, self.zipped(), "a test suite", _starts_like_a_zipped_suite)
            return
        try:
            self._save_as_folder(target)
        except OSError as error:
            raise UsageError(f"cannot write {target}: {error.strerror}") from None

    def _save_as_folder(self, folder: Path) -> None:
        earlier = list(folder.iterdir()) if folder.exists() else []
        if not all(map(_is_file_of_a_suite, earlier)):
            raise UsageError(f"{folder} holds other files than a test suite; choose another name")
        for name, content in self.files.items():
            write_file(folder / name, content)
        for file in earlier:
            if file.name not in self.files:
                file.unlink()

    def __bool__(self) -> bool:
        return bool(self.tests)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, TestSuite) and set(self.tests.values()) == set(other.tests.values())

    def __hash__(self) -> int:
        return hash(frozenset(self.tests.values()))

    def __str__(self) -> str:
        if self.path:
            return str(self.path)
        return "1 test" if len(self.tests) == 1 else f"{len(self.tests):,} tests"

    def __repr__(self) -> str:
        return f"<TestSuite {self}>"


def _starts_like_a_zipped_suite(start: bytes) -> bool:
    return start[_ZIP_HEADER:].startswith(_FOLDER.encode())


def _is_file_of_a_suite(path: Path) -> bool:
    return path.is_file() and b"test-format" in path.read_bytes()[:_DOCTYPE_WITHIN]


def _name_by_content(content: bytes) -> str:
    return f"testcase-{hashlib.sha256(content).hexdigest()[:12]}.xml"


def _by_plain_name(path: Path) -> dict[str, bytes]:
    """The files without their folders. A test whose name is taken gets another, and only the first metadata counts."""
    files: dict[str, bytes] = {}
    total_size = 0
    members = _in_folder(path) if path.is_dir() else _in_archive(path)
    for name, content in members:
        total_size += len(content)
        if total_size > SIZE_LIMIT:
            raise InputError(f"the test suite is over the limit of {SIZE_LIMIT:,} bytes", str(path))
        if name not in files:
            files[name] = content
        elif name != METADATA:
            files[_name_by_content(content)] = content
    return files


def _is_visible_xml(name: str) -> bool:
    """macOS leaves a hidden `._NAME` beside each file of an archive."""
    return name.endswith(".xml") and not name.startswith(".")


def _in_folder(path: Path) -> Iterator[tuple[str, bytes]]:
    for file in sorted(path.rglob("*.xml")):
        if _is_visible_xml(file.name):
            yield file.name, read_raw(file, SIZE_LIMIT)


def _in_archive(path: Path) -> Iterator[tuple[str, bytes]]:
    try:
        with zipfile.ZipFile(io.BytesIO(read_raw(path, SIZE_LIMIT))) as archive:
            for member in archive.infolist():
                name = PurePosixPath(member.filename.replace("\\", "/")).name
                if _is_visible_xml(name):
                    with archive.open(member) as file:
                        # One byte over the limit is enough to refuse a member that would unpack to any size.
                        yield name, file.read(SIZE_LIMIT + 1)
    except (zipfile.BadZipFile, zlib.error, RuntimeError, EOFError) as error:
        # `zipfile` raises `RuntimeError` for a member that is encrypted, or packed by a method that it lacks.
        raise InputError(f"expected a folder or zip archive of tests: {error}", str(path)) from None
