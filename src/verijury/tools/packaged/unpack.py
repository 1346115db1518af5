"""Unpacking a zip or tar archive. No path or link in it may leave the folder."""

import lzma
import os
import stat
import tarfile
import time
import zipfile
import zlib
from collections.abc import Iterator
from pathlib import Path, PurePosixPath
from typing import IO, NamedTuple

from verijury.core.errors import InstallError

SIZE_LIMIT = 30_000_000_000
ENTRY_LIMIT = 500_000
#: What the readers of the standard library raise for a damaged archive. `RuntimeError` is for an encrypted one.
_DAMAGE = (
    zipfile.BadZipFile,
    tarfile.TarError,
    zlib.error,
    lzma.LZMAError,
    EOFError,
    RuntimeError,
    KeyError,
    OverflowError,
    ValueError,
)


class _File(NamedTuple):
    name: str
    mode: int
    content: IO[bytes]
    modified: float


class _Link(NamedTuple):
    name: str
    target: str


class _Folder(NamedTuple):
    name: str


_Entry = _File | _Link | _Folder


def unpack(archive: Path, folder: Path) -> None:
    """Links are made last, so that nothing is written through a link."""
    try:
        entries = _tar(archive) if tarfile.is_tarfile(archive) else _zip(archive)
        links = _unpack_all_but_links(entries, folder)
        for path, target in links.items():
            _make_link(path, target, folder)
    except _DAMAGE as error:
        raise InstallError(f"it is not a whole zip or tar archive: {error}") from None
    # A link whose text stays inside can still leave by way of other links.
    for path in links:
        if not Path(os.path.realpath(path)).is_relative_to(os.path.realpath(folder)):
            raise InstallError(f"the link {path.name!r} in the archive leaves its folder")


def _unpack_all_but_links(entries: Iterator[_Entry], folder: Path) -> dict[Path, str]:
    """Returns the links that are yet to be made, each with its target."""
    links = {}
    room = SIZE_LIMIT
    for count, entry in enumerate(entries, 1):
        path = folder / _checked_path(entry.name, f"the path {entry.name!r}")
        if count > ENTRY_LIMIT:
            raise InstallError(f"the archive has more than the limit of {ENTRY_LIMIT:,} entries")
        match entry:
            case _Folder():
                path.mkdir(parents=True, exist_ok=True)
            case _Link():
                path.parent.mkdir(parents=True, exist_ok=True)
                links[path] = entry.target
            case _File():
                path.parent.mkdir(parents=True, exist_ok=True)
                room -= _write(entry.content, path, room)
                path.chmod(0o755 if entry.mode & 0o111 else 0o644)
                # CPAchecker's tool-info module refuses a build that looks older than its sources.
                os.utime(path, (entry.modified, entry.modified))
    return links


def _make_link(path: Path, target: str, folder: Path) -> None:
    destination = os.path.normpath(os.path.join(path.parent.relative_to(folder), target))
    _checked_path(destination, f"the link {path.name!r}")
    if os.path.lexists(path):
        raise InstallError(f"the archive has {path.name!r} both as a link and as a file or folder")
    path.symlink_to(target)


def _checked_path(name: str, description: str) -> PurePosixPath:
    """Raises `InstallError` unless the path stays inside the folder that it starts from."""
    path = PurePosixPath(name.replace("\\", "/"))
    if path.is_absolute() or ".." in path.parts:
        raise InstallError(f"{description} in the archive leaves its folder")
    return path


def _write(content: IO[bytes], path: Path, room: int) -> int:
    """Returns the number of bytes, which may not pass `room`."""
    with path.open("wb") as file:
        while block := content.read(1 << 20):
            file.write(block)
            if file.tell() > room:
                raise InstallError(f"unpacked, the archive is over the limit of {SIZE_LIMIT:,} bytes")
        return file.tell()


def _zip(path: Path) -> Iterator[_Entry]:
    with zipfile.ZipFile(path) as archive:
        if sum(member.file_size for member in archive.infolist()) > SIZE_LIMIT:
            raise InstallError(f"unpacked, the archive is over the limit of {SIZE_LIMIT:,} bytes")
        for member in archive.infolist():
            # A zip archive from Unix has the file's mode in the upper half of these attributes.
            mode = member.external_attr >> 16
            with archive.open(member) as content:
                if member.is_dir():
                    yield _Folder(member.filename)
                elif stat.S_ISLNK(mode):
                    yield _Link(member.filename, os.fsdecode(content.read(4096)))
                else:
                    # The time is local. Its weekday, day of the year and daylight saving are left to `mktime`.
                    yield _File(member.filename, mode, content, time.mktime((*member.date_time, 0, 0, -1)))


def _tar(path: Path) -> Iterator[_Entry]:
    """A hard link becomes a copy of its file."""
    with tarfile.open(path) as archive:
        for member in archive:
            if member.islnk():
                _checked_path(member.linkname, f"the link {member.name!r}")
            if member.isdir():
                yield _Folder(member.name)
            elif member.issym():
                yield _Link(member.name, member.linkname)
            elif not (member.isfile() or member.islnk()):
                raise InstallError(f"{member.name!r} in the archive is a device or pipe")
            elif content := archive.extractfile(member):
                yield _File(member.name, member.mode, content, member.mtime)
            else:
                # A hard link to something without content.
                yield _Folder(member.name)
